"""Tables of tests as they lie in `data/`, and a task's whole data set."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from pilewright.errors import Fault, Note, require_format
from pilewright.studies.kinds import ABOUT

FORMAT = 2
TOO_FEW = "too_few_tests"
"""The code of a fault or a note that the tests are too few to hold any out."""


@dataclass(frozen=True)
class About:
    """What is stored beside a table that Pilewright wrote: its credit, and how it was made."""

    credit: str = ""
    terms: str = ""
    changes: dict[str, int] = field(default_factory=dict)
    """Each correction or conversion, and the number of times that it applied."""
    format: int = FORMAT

    @property
    def citation(self) -> str:
        return f"{self.credit} {self.terms}".strip()


@dataclass(frozen=True)
class CheckedTests:
    """The checked rows of one file of tests, indexed by file, sheet and row.

    `fingerprints` has the same index. It gives each row's `test`, and what would show that test to
    be a repeat: its `numbers`, and its `name` if it has one. `ignored` lists the unused headers.
    """

    rows: pd.DataFrame
    fingerprints: pd.DataFrame
    ignored: list[str]
    notes: Sequence[Note] = ()
    """On how its columns were read."""
    query_readings: Callable[[], list[tuple[str, Fault]]] = list
    """Finds cells that look mistyped, each with its test's id. Only new tests are asked."""
    ids_are_groups: bool = False
    """Whether the column of ids is the task's group, so that no name may be written into it."""

    @property
    def ids(self) -> pd.Series:
        """The id that the file gives each row's test, which may be blank."""
        return self.rows.filter(["test_id", "pile_id"]).iloc[:, 0]

    @property
    def sizes(self) -> np.ndarray:
        """A number that rows share if their foundations have the same dimensions."""
        sizes = self.rows.filter(["helix_count", "embedment_ratio", "diameter_m", "length_m"])
        sizes = sizes.select_dtypes("number").round(3).assign(any=0)
        return pd.util.hash_pandas_object(sizes, index=False).astype("str").to_numpy()

    def unused(self, file: str) -> list[Note]:
        text = f"Columns of {file} that are not used: {', '.join(dict.fromkeys(self.ignored))}."
        return [*self.notes, *([Note("unused_columns", text, file=file)] if self.ignored else [])]


@dataclass(frozen=True)
class Dataset:
    """All of a task's checked tests. `table` has a row for each observation to learn from."""

    table: pd.DataFrame
    about: dict[str, About] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    simulated: bool = False
    names: list[str] = field(default_factory=list)
    """The name of each row's test, if the tests came from files."""
    places: list[str] = field(default_factory=list)
    """Likewise, each row's file and its row there, in words."""

    @property
    def cases(self) -> np.ndarray:
        """A name for each row's test, which no other test has."""
        numbered = [f"row {k}" for k in range(1, len(self.table) + 1)]
        return np.array(self.names or numbered, dtype=object)

    @property
    def hash(self) -> str:
        """SHA-256 of the values, whatever files they came from."""
        return hashlib.sha256(table_text(self.table).encode()).hexdigest()


def table_text(table: pd.DataFrame) -> str:
    return table.to_csv(index=False, float_format="%.10g", lineterminator="\n")


def data_files(folder: Path) -> list[Path]:
    """Every file under a data folder but hidden ones and Excel's lock files."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )


def table_files(folder: Path) -> list[Path]:
    return [path for path in data_files(folder) if not path.name.endswith(ABOUT)]


def write_table(table: pd.DataFrame, about: About, path: Path) -> None:
    path.write_bytes(table_text(table).encode())
    text = json.dumps(asdict(about), indent=2) + "\n"
    path.with_suffix(ABOUT).write_text(text, encoding="utf-8", newline="\n")


def read_about(tables: Sequence[Path]) -> dict[str, About]:
    """What is stored beside each table, by the table's name. Users' own files have nothing."""
    found = {}
    for table in tables:
        if (path := table.with_suffix(ABOUT)).exists():
            stored = json.loads(path.read_bytes())
            require_format(stored.get("format"), FORMAT, f"The table {table}")
            found[table.name] = About(**stored)
    return found
