"""Users' files of tests: check them, and put them into `data/`, all or none and over nothing."""

import filecmp
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from filelock import FileLock

from pilewright.errors import Faults, InputError, Note, PilewrightError
from pilewright.ground.readers.boreholes import read_boreholes
from pilewright.inputs.ags import is_ags
from pilewright.inputs.notes import worded
from pilewright.inputs.sheets import Sheet, read_sheets
from pilewright.inputs.text import unreadable
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.project.seed import seed_data
from pilewright.studies.datasets import About, CheckedTests, table_files, write_table
from pilewright.studies.kinds import TASKS
from pilewright.studies.made_up import made_up_notes
from pilewright.studies.reading import find_repeats
from pilewright.studies.task import get_task


@dataclass(frozen=True)
class CheckedFile:
    """The checked tests of one file, or of a file of piles with its file of readings."""

    task: str
    file: Path
    tests: CheckedTests

    @property
    def counts(self) -> dict[str, int]:
        return get_task(self.task).count(self.tests.rows)

    @property
    def notes(self) -> list[Note]:
        name, described = self.file.name, get_task(self.task).describe(self.tests.rows)
        return made_up_notes(self.task, self.tests, name) + self.tests.unused(name) + described


def read_files(
    files: Sequence[Path], logs: Sequence = (), energy: float | None = None, adding: bool = False
) -> tuple[list[CheckedFile], Faults]:
    """The files that are sound, and all that is wrong with the others. `logs` give piles' soil."""
    holes, faults = read_boreholes(logs, energy), Faults()
    any_column = tuple(column for task in TASKS for column in get_task(task).test_columns)
    halves: dict[str, tuple[Path, list[Sheet]]] = {}
    checked = []
    for file in files:
        with faults.gather():
            if is_ags(file):
                raise unreadable(file, "is a borehole log; name it after --borehole")
            sheets = read_sheets(file, any_column)
            task = _recognise(sheets, file)
            if get_task(task).is_whole(sheets):
                tests = get_task(task).read_tests(sheets, file.stem, holes=holes, adding=adding)
                checked.append(CheckedFile(task, file, tests))
            else:
                halves.setdefault(task, (file, []))[1].extend(sheets)
    for task, (file, sheets) in halves.items():
        with faults.gather():
            tests = get_task(task).read_tests(sheets, file.stem, holes=holes, adding=adding)
            checked.append(CheckedFile(task, file, tests))
    return checked, faults


def read_project(
    project: Project, new: Sequence[CheckedFile], besides: Collection[Path] = ()
) -> list[CheckedFile]:
    """The tests that `data/` holds for the tasks of some new files."""
    tasks = sorted({each.task for each in new})
    files = [file for task in tasks for file in table_files(project.data(task))]
    held, faults = read_files([file for file in files if file.resolve() not in besides])
    if faults:
        raise InputError("The project's own tests must be mended first.", *faults)
    return held


def repeats_in(new: Sequence[CheckedFile], held: Sequence[CheckedFile]) -> list[Note]:
    """A fault for each new test that repeats one of the project's, or an earlier new one."""
    found = find_repeats([each.tests for each in (*held, *new)])
    return [fault for repeats in found[len(held) :] for fault in repeats.values()]


def _recognise(sheets: Sequence[Sheet], file: Path) -> str:
    """The task with the larger share of its required columns in the file."""
    columns = {task: get_task(task).test_columns for task in TASKS}
    required = {task: [c.name for c in columns[task] if c.required] for task in TASKS}
    found = {
        task: sum(any(name in sheet.names(columns[task]) for sheet in sheets) for name in names)
        for task, names in required.items()
    }
    if max(found.values()) < 2:
        needs = "; ".join(f"{task} tests need {', '.join(required[task])}" for task in required)
        raise unreadable(file, f"has no header row that names the columns of tests: {needs}")
    if all(found[task] == len(required[task]) for task in found):
        raise unreadable(file, "holds both anchor and pile tests; save each kind in its own file")
    return max(found, key=lambda task: found[task] / len(required[task]))


@dataclass(frozen=True)
class NewTable:
    path: Path
    table: pd.DataFrame
    about: About


def add_files(project: Project, files: Sequence[CheckedFile], faults: Faults) -> list[Path]:
    """Store each file's tests under a free name, unless there are `faults` or repeated tests."""
    with _lock(project):
        _ensure_data(project)
        with faults.gather():
            faults.extend(repeats_in(files, read_project(project, files)))
        faults.check()
        tables: list[NewTable] = []
        for each in files:
            path = _free_path(project.data(each.task), each.file, [new.path for new in tables])
            rows = each.tests.rows.drop(columns="assumed_conditions", errors="ignore")
            rows = worded(rows, *rows.filter(["assumptions"]))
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
