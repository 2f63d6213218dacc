"""Read a task's files of tests into one data set, in which each test counts once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pilewright.errors import Fault, Faults, InputError, Note, place_name
from pilewright.inputs.sheets import read_sheets
from pilewright.studies.datasets import CheckedTests, Dataset, read_about
from pilewright.studies.kinds import task_folder
from pilewright.studies.made_up import made_up_notes, made_up_rows
from pilewright.studies.task import get_task

REPEATED_TEST = "repeated_test"


def read_dataset(name: str, files: Sequence[Path], *, keep_made_up: bool = False) -> Dataset:
    """The tests of some files, with their credit and notes on all that was assumed or left out.

    A test with the numbers of an earlier one is left out, or it could be scored on itself. So are
    the made-up examples, unless they are kept to follow a run that learned from them.
    """
    task, about, faults, checked = get_task(name), read_about(files), Faults(), []
    for path in files:
        with faults.gather():
            checked.append(task.read_tests(read_sheets(path, task.test_columns), path.stem))
    faults.check()

    # Of two records of one test, the fuller one stays.
    order = sorted(range(len(files)), key=lambda k: _blanks(checked[k].rows))
    found = dict(zip(order, find_repeats([checked[k] for k in order]), strict=True))
    if not keep_made_up:
        _refuse_two_versions(checked, found)

    parts, notes = [], []
    for number, (path, tests) in enumerate(zip(files, checked, strict=True)):
        repeats = found[number]
        copies = [test for test, fault in repeats.items() if fault.code == REPEATED_TEST]
        left_out = tests.fingerprints["test"].isin(copies).to_numpy()
        if not keep_made_up:
            left_out = left_out | made_up_rows(name, tests)
        parts.append(tests.rows[~left_out])
        notes += tests.unused(path.name) + made_up_notes(name, tests, path.name)
        if copies:
            text = f"{task_folder(name).capitalize()} left out as repeats"
            place = place_name(path.name, rows=[repeats[test].row for test in copies])
            notes.append(Note(REPEATED_TEST, f"{text}: {len(copies)} ({place}).", file=path.name))
    if all(part.empty for part in parts):
        if not task.simulate:
            remedy = "run `dvc pull` or `pilewright data add`"
            raise InputError(f"data/{task_folder(name)} holds no measured tests; {remedy}.")
        simulated = task.simulate()
        return replace(simulated, notes=notes + simulated.notes)
    dataset = task.combine(parts, [path.stem for path in files])
    bundled = {path.name: task.bundled[path.name] for path in files if path.name in task.bundled}
    return replace(dataset, about=bundled | about, notes=notes + dataset.notes)


def _blanks(rows: pd.DataFrame) -> float:
    return float(rows.select_dtypes("number").isna().mean().sum())


def _refuse_two_versions(
    files: Sequence[CheckedTests], found: dict[int, dict[object, Fault]]
) -> None:
    """Refuse a test that two files give with one name and size, but with other measurements."""
    seen: dict[tuple, Fault | None] = {}
    for number in found:
        tests = files[number].fingerprints.assign(size=files[number].sizes).drop_duplicates("test")
        named = {
            (name, size): found[number].get(test)
            for test, _, name, size in tests.to_numpy()
            if name
        }
        clashes = (fault for key, fault in named.items() if fault and key in seen)
        Faults(fault for fault in clashes if fault.code != REPEATED_TEST).check()
        seen |= named


def find_repeats(files: Sequence[CheckedTests]) -> list[dict[object, Fault]]:
    """For each file, a fault for each test that has the numbers or the name of an earlier one."""
    first: dict[str, str] = {}
    found: list[dict[object, Fault]] = [{} for _ in files]
    for tests, repeats in zip(files, found, strict=True):
        for place, test, numbers, name in tests.fingerprints.drop_duplicates("test").itertuples():
            file, sheet, row = place
            if numbers in first:
                text = f"this test repeats {first[numbers]}; remove it"
                repeats[test] = Fault(REPEATED_TEST, text, "", file, row, sheet)
            elif name and name in first:
                text = f"{name} is also in {first[name]}; remove or rename it"
                repeats[test] = Fault("repeated_name", text, "", file, row, sheet)
            for key in (numbers, name):
                first.setdefault(key, place_name(file, sheet, [row]))
    return found
