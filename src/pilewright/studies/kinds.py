"""The tasks: the two that are built in, and those that a project has made from its own tables."""

from pathlib import Path

from pilewright.errors import InputError

BUILT_IN = {"anchor": "anchors", "pile": "piles"}
"""Each one's package, which is also its folder in `data/`."""
ABOUT = ".about.json"
"""Ends the name of the file that holds a table's credit."""


def project_root() -> Path | None:
    """The project that holds the working folder, if any."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "conf" / "config.yaml").is_file() and (folder / "data.dvc").is_file():
            return folder
    return None


def own_tasks(root: Path | None = None) -> dict[str, Path]:
    """A project's own tasks, each with its config, which is known by its `columns`."""
    root = root or project_root()
    configs = sorted(root.glob("conf/*/default.yaml")) if root else []
    return {
        path.parent.name: path for path in configs if b"\ncolumns:" in b"\n" + path.read_bytes()
    }


def tasks(root: Path | None = None) -> dict[str, str]:
    """Every task of a project, by default the one at hand, with its folder in `data/`."""
    return BUILT_IN | {name: name for name in own_tasks(root)}


def require_task(task: str) -> None:
    if task not in BUILT_IN and task not in (known := tasks()):
        raise InputError(f"There is no task {task!r}; choose {' or '.join(known)}.")


def task_folder(task: str) -> str:
    return BUILT_IN.get(task, task)


def task_package(task: str) -> str:
    return BUILT_IN.get(task, "tables")


def bundled_files(task: str) -> list[Path]:
    """The tables of tests that the package ships for a task."""
    return sorted((Path(__file__).parents[1] / task_package(task)).glob("bundled/*.csv"))
