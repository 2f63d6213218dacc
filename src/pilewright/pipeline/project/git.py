"""A project's git repository: what it may take, how it merges, and what it holds."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ALLOWED = """\
# Git takes only the files that are named here, so that no test, log, sheet or result leaks.
# To let it take one of your own, add a line such as !/notes.md at the end.
/*
!/.dvc/
/.dvc/*
!/.dvc/.gitignore
!/.dvc/config
!/.dvcignore
!/.gitattributes
!/.gitignore
!/conf/
/conf/**/*
!/conf/**/*/
!/conf/**/*.yaml
!/data.dvc
!/dvc.lock
!/dvc.yaml
!/mlruns/
/mlruns/*
!/mlruns/.gitkeep
!/params.yaml
"""
_OWN_RULES = b"# pilewright: own rules"


def git(folder: Path, *words: str) -> bytes:
    """What a git command prints, or nothing if it fails, as it does outside a repository."""
    if not shutil.which("git"):
        return b""
    done = subprocess.run(["git", *words], cwd=folder, capture_output=True)
    return b"" if done.returncode else done.stdout


def committed(folder: Path, commit: str, name: str) -> bytes:
    """A file as a commit holds it, or nothing."""
    return git(folder, "cat-file", "blob", f"{commit}:./{name}")


def ignore_other_files(root: Path) -> bool:
    """Start `.gitignore` with `ALLOWED` unless it has that rule or opts out. True if done."""
    path = root / ".gitignore"
    rules = path.read_bytes() if path.exists() else b""
    if {b"/*", _OWN_RULES} & set(rules.splitlines()):
        return False
    path.write_bytes(ALLOWED.encode() + b"\n" + rules)
    return True


def set_merge_drivers(root: Path) -> None:
    """Have this clone merge two versions of the data, and keep its own `dvc.lock`.

    Git takes drivers only from a clone's own settings. The next `dvc repro` rewrites the lock.
    """
    command = (
        f"{shlex.quote(sys.executable)} -m pilewright.pipeline.project.merge_driver %O %A %B %P"
    )
    place = git(root, "rev-parse", "--git-path", "info/attributes", "--show-prefix")
    if not place:
        return
    if git(root, "config", "merge.pilewright-data.driver").decode().strip() != command:
        git(root, "config", "merge.pilewright-data.driver", command)
        git(root, "config", "merge.pilewright-lock.driver", "true")
    name, prefix = place.decode().split("\n")[:2]
    path = root / name
    rules = (
        f'"/{prefix}data.dvc" merge=pilewright-data\n"/{prefix}dvc.lock" merge=pilewright-lock\n'
    )
    if rules.encode() not in (held := path.read_bytes() if path.exists() else b""):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(held + b"\n" + rules.encode())
