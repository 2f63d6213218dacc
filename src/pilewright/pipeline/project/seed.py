"""Fill `data/` with the bundled tests, for as long as `data.dvc` names those alone."""

import json
import shutil
import sys
from pathlib import Path

import yaml

from pilewright.errors import PilewrightError
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.project.provenance import file_hashes, md5
from pilewright.studies.kinds import TASKS, bundled_files

MARKERS = ["outputs/seeded/a", "outputs/seeded/b"]
"""What `data.dvc` depends on. It takes two: with just one, DVC would treat `data/` as an import
and delete users' files from it."""


def _bundled() -> dict[str, Path]:
    """The package's tests, by their path under `data/`."""
    return dict(
        sorted((f"{TASKS[t]}/{file.name}", file) for t in TASKS for file in bundled_files(t))
    )


def _folder_hash(files: dict[str, str]) -> str:
    """DVC's hash of a folder, from its files' MD5s by sorted relative path."""
    entries = [{"md5": file_hash, "relpath": name} for name, file_hash in files.items()]
    return md5(json.dumps(entries, sort_keys=True).encode()) + ".dir"


def _bundled_hash() -> str:
    return _folder_hash({name: md5(file.read_bytes()) for name, file in _bundled().items()})


def _has_been_here(project: Project, version: str) -> bool:
    """Whether `data/` holds this version, or DVC's cache has held it since an earlier edit."""
    if version == _folder_hash(file_hashes(project.root / "data")):
        return True
    from dvc.repo import Repo  # DVC is slow to import, and seldom needed

    with Repo(str(project.home)) as repo:
        return bool(repo.cache.local.exists(version))


def bundled_pointer() -> dict[str, object]:
    """The `data.dvc` of a new project, as DVC itself would write it."""
    sizes = [file.stat().st_size for file in _bundled().values()]
    marker = {"hash": "md5", "md5": md5(b"seeded\n"), "size": 7}
    folder = {"hash": "md5", "md5": _bundled_hash(), "size": sum(sizes), "nfiles": len(sizes)}
    return {"deps": [{"path": p} | marker for p in MARKERS], "outs": [{"path": "data"} | folder]}


def seed_data(project: Project) -> None:
    """Copy in the bundled files that `data/` lacks, and make each task's folder."""
    pointer = yaml.safe_load((project.root / "data.dvc").read_bytes())
    data = project.root / "data"
    if [dep["path"] for dep in pointer.get("deps", [])] != MARKERS:
        raise PilewrightError(
            f"data.dvc must keep both of its deps, {' and '.join(MARKERS)}, or DVC may delete "
            "files from data/; restore them from git."
        )
    version = pointer["outs"][0].get("md5")
    if version == _bundled_hash():
        for name, file in _bundled().items():
            if not (data / name).exists():
                (data / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, data / name)
    elif not data.is_dir():
        raise PilewrightError("data.dvc names tests that are not here; run `dvc pull data.dvc`.")
    elif version and not _has_been_here(project, version):
        # DVC would rewrite data.dvc to match the stale folder, and drop a colleague's tests.
        raise PilewrightError(
            "data.dvc names tests that are not here; run `dvc pull data.dvc`, with any new files "
            "of your own moved aside, or `dvc add data` to give those tests up."
        )
    for task in TASKS:
        project.data(task).mkdir(exist_ok=True)
    for path in sorted(set(data.glob("[!.]*")) - set(map(project.data, TASKS))):
        folders = " and ".join(f"data/{name}" for name in TASKS.values())
        print(f"data/{path.name} is not trained on: only {folders} are.", file=sys.stderr)
    for marker in MARKERS:
        (project.root / marker).parent.mkdir(parents=True, exist_ok=True)
        (project.root / marker).write_bytes(b"seeded\n")
