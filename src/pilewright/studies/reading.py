"""Read a task's files of tests into one data set, in which each test counts once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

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

    parts, notes = [], []
    for path, tests, repeats in zip(files, checked, find_repeats(checked), strict=True):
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
