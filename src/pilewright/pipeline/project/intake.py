"""Users' files of tests: which task each is for, what it holds, and what it repeats."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from pilewright.anchors import table as anchors
from pilewright.errors import InputError
from pilewright.ground.readers.boreholes import read_boreholes
from pilewright.inputs.ags import is_ags
from pilewright.inputs.checking import Measured
from pilewright.inputs.faults import Faults
from pilewright.inputs.sheets import Sheet, read_sheets
from pilewright.piles.data import measured as piles
from pilewright.piles.data.soil import add_soil
from pilewright.pipeline.project.layout import Project
from pilewright.studies.datasets import table_files
from pilewright.studies.stored import task_module

_COLUMNS = {"anchor": anchors.TEST_COLUMNS, "pile": piles.TEST_COLUMNS}
_ANY_COLUMN = (*anchors.TEST_COLUMNS, *piles.TEST_COLUMNS)


@dataclass(frozen=True)
class Batch:
    """The checked tests of one file, or of a file of piles with its file of readings."""

    task: str
    file: Path
    measured: Measured

    @property
    def counts(self) -> dict[str, int]:
        return task_module(self.task, "table").summarise(self.measured.rows)

    @property
    def notes(self) -> list[str]:
        described = task_module(self.task, "table").describe(self.measured.rows)
        return self.measured.unused(self.file.name) + described


def read_batches(
    files: Sequence[Path],
    faults: Faults,
    *,
    boreholes: Sequence[Path] = (),
    energy_ratio_pct: float | None = None,
    stated: bool = False,
) -> list[Batch]:
    """The files that are sound. `faults` gains all that is wrong with the others."""
    soil = partial(add_soil, read_boreholes(boreholes, energy_ratio_pct)) if boreholes else None
    batches = []
    halves: dict[Path, list[Sheet]] = {}
    for file in files:
        with faults.gather():
            if is_ags(file):
                raise InputError(f"{file} is a borehole log; name it after --borehole.")
            sheets = read_sheets(file, _ANY_COLUMN)
            if _recognise(sheets, file) == "anchor":
                measured = anchors.read_measured(sheets, file.stem, stated=stated)
                batches.append(Batch("anchor", file, measured))
            elif piles.is_whole(sheets):
                batches.append(Batch("pile", file, piles.read_measured(sheets, file.stem, soil)))
            else:
                halves[file] = sheets
    if halves:
        with faults.gather():
            file, sheets = next(iter(halves)), [each for half in halves.values() for each in half]
            batches.append(Batch("pile", file, piles.read_measured(sheets, file.stem, soil)))
    return batches


def read_project(
    project: Project, batches: Sequence[Batch], besides: Collection[Path] = ()
) -> list[Batch]:
    """The tests that `data/` holds for the tasks of these batches."""
    faults, tasks = Faults(), {batch.task for batch in batches}
    files = [file for task in sorted(tasks) for file in table_files(project.data(task))]
    held = read_batches([file for file in files if file.resolve() not in besides], faults)
    if faults:
        Faults(["The project's own tests must be mended first.", *faults]).check()
    return held


def find_repeats(batches: Sequence[Batch], held: Sequence[Batch]) -> list[str]:
    """A sentence for each test of `batches` with the numbers or the name of an earlier one."""
    first: dict[str, str] = {}
    repeats = []
    for position, batch in enumerate([*held, *batches]):
        tests: pd.DataFrame = task_module(batch.task, "table").identities(batch.measured.rows)
        for place, numbers, name in tests[["numbers", "name"]].itertuples():
            if position >= len(held) and numbers in first:
                repeats.append(f"{place}: this test repeats {first[numbers]}; remove it.")
            elif position >= len(held) and name and name in first:
                repeats.append(f"{place}: {name} is also in {first[name]}; remove or rename it.")
            first.setdefault(numbers, place)
            first.setdefault(name, place)
    return repeats


def _recognise(sheets: Sequence[Sheet], file: Path) -> str:
    """The task with the larger share of its required columns in the file."""
    required = {task: [c.name for c in _COLUMNS[task] if c.required] for task in _COLUMNS}
    found = {
        task: sum(any(name in sheet.names(_COLUMNS[task]) for sheet in sheets) for name in names)
        for task, names in required.items()
    }
    if max(found.values()) < 2:
        needs = "; ".join(f"{task} tests need {', '.join(required[task])}" for task in required)
        raise InputError(f"{file} has no header row that names the columns of tests: {needs}.")
    if all(found[task] == len(required[task]) for task in found):
        raise InputError(
            f"{file} holds both anchor and pile tests; save each kind in its own file."
        )
    return max(found, key=lambda task: found[task] / len(required[task]))
