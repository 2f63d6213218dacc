"""A task's tests, read and checked, with the files that they came from."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from pilewright.pipeline.project.provenance import md5
from pilewright.studies.datasets import Dataset, data_files, table_files
from pilewright.studies.reading import read_dataset
from pilewright.studies.runs import RunRecord
from pilewright.studies.stored import from_plain


@dataclass(frozen=True)
class Prepared:
    task: str
    dataset: Dataset
    files: dict[str, str]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.dataset.table.to_parquet(folder / "table.parquet")
        facts = asdict(self)
        del facts["dataset"]["table"]
        (folder / "facts.json").write_text(json.dumps(facts), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Prepared":
        facts = json.loads((folder / "facts.json").read_bytes())
        facts["dataset"]["table"] = pd.read_parquet(folder / "table.parquet")
        return from_plain(cls, facts)


def prepare_as_recorded(record: RunRecord, data_folder: Path) -> Prepared:
    """A run's files, read as it read them. Runs of format 1 learned from the examples too."""
    return prepare(record.task, data_folder, keep_made_up=record.format == 1)


def prepare(task: str, data_folder: Path, *, keep_made_up: bool = False) -> Prepared:
    dataset = read_dataset(task, table_files(data_folder), keep_made_up=keep_made_up)
    names = sorted(path.relative_to(data_folder).as_posix() for path in data_files(data_folder))
    return Prepared(task, dataset, {name: md5((data_folder / name).read_bytes()) for name in names})
