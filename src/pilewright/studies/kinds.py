"""The kinds of foundation. A task's package and its folder in `data/` share one name."""

from pathlib import Path

from pilewright.errors import InputError

TASKS = {"anchor": "anchors", "pile": "piles"}
ABOUT = ".about.json"
"""Ends the name of the file that holds a table's credit."""


def task_folder(task: str) -> str:
    if task not in TASKS:
        raise InputError(f"There is no task {task!r}; choose {' or '.join(TASKS)}.")
    return TASKS[task]


def bundled_files(task: str) -> list[Path]:
    """The tables of tests that the package ships for a task."""
    return sorted((Path(__file__).parents[1] / task_folder(task)).glob("bundled/*.csv"))
