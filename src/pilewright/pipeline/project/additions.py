"""Put tables of tests into a project's `data/`: all of them or none, and over nothing."""

import filecmp
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from filelock import FileLock

from pilewright.errors import PilewrightError
from pilewright.inputs.faults import Faults
from pilewright.pipeline.project.intake import Batch, find_repeats, read_project
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.project.seed import seed_data
from pilewright.studies.datasets import About, write_table


@dataclass(frozen=True)
class NewTable:
    path: Path
    table: pd.DataFrame
    about: About


def add_batches(project: Project, batches: Sequence[Batch], faults: Faults) -> list[Path]:
    """Store each batch under a name that is free, unless there are `faults` or repeated tests."""
    with _lock(project):
        _ensure_data(project)
        with faults.gather():
            faults.extend(find_repeats(batches, read_project(project, batches)))
        faults.check()
        tables: list[NewTable] = []
        for batch in batches:
            path = _free_path(project.data(batch.task), batch.file, [new.path for new in tables])
            rows = batch.measured.rows.drop(columns="assumed_conditions", errors="ignore")
            tables.append(NewTable(path, _as_text(rows), About()))
        _store(project, tables)
    return [new.path for new in tables]


def add_public(project: Project, sets: dict[str, tuple[pd.DataFrame, About]]) -> list[Path]:
    """Store pile sets under their own names. Doing so again changes nothing."""
    tables = [NewTable(project.data("pile") / f"{name}.csv", *sets[name]) for name in sets]
    with _lock(project):
        _ensure_data(project)
        _store(project, tables)
    return [new.path for new in tables]


def _lock(project: Project) -> FileLock:
    project.state.mkdir(exist_ok=True)
    return FileLock(project.state / "data.lock")


def _ensure_data(project: Project) -> None:
    if not (project.root / "data").is_dir():
        seed_data(project)


def _free_path(folder: Path, original: Path, taken: Sequence[Path]) -> Path:
    stem = re.sub(r"[^\w-]+", "_", original.stem).strip("_")[:80] or "tests"
    used = {path.name.split(".")[0].casefold() for path in (*folder.glob("*"), *taken)}
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return folder / f"{next(name for name in names if name.casefold() not in used)}.csv"


def _as_text(rows: pd.DataFrame) -> pd.DataFrame:
    """An apostrophe stops a spreadsheet from running a name as a formula. The reader drops it."""
    texts = rows.select_dtypes("str")
    return rows.assign(**texts.replace(r"^([=+@-])", r"'\1", regex=True))


def _store(project: Project, tables: Sequence[NewTable]) -> None:
    """Write everything aside, then move it in. A failure takes back what was moved."""
    with TemporaryDirectory(dir=project.state) as aside:
        moves: dict[Path, Path] = {}
        for number, new in enumerate(tables):
            folder = Path(aside, str(number))
            folder.mkdir()
            write_table(new.table, new.about, folder / new.path.name)
            moves |= {file: new.path.parent / file.name for file in sorted(folder.iterdir())}
        for file, target in moves.items():
            if target.exists() and not filecmp.cmp(file, target, shallow=False):
                raise PilewrightError(
                    f"{target} is there already, with other contents; move it away to replace it."
                )
        absent = {file: target for file, target in moves.items() if not target.exists()}
        try:
            for file, target in absent.items():
                target.parent.mkdir(exist_ok=True)
                file.rename(target)
        except BaseException:
            for file, target in absent.items():
                if not file.exists():
                    target.unlink()
            raise
