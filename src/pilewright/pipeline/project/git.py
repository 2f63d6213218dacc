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
!/data.changes/
!/data.dvc
!/dvc.lock
!/dvc.yaml
!/mlruns/
/mlruns/*
!/mlruns/.gitkeep
!/params.yaml
"""
_OWN_RULES = b"# pilewright: own rules"
CHANGES = "data.changes"
_MERGED = ["data.dvc", "dvc.lock", "params.yaml", "dvc.yaml", "conf/config.yaml"]
_MOST_COMMITS = 500


def git(folder: Path, *words: str) -> bytes:
    """What a git command prints, or nothing if it fails, as it does outside a repository."""
    if not shutil.which("git"):
        return b""
    done = subprocess.run(["git", *words], cwd=folder, capture_output=True)
    return b"" if done.returncode else done.stdout


def committed(folder: Path, commit: str, name: str) -> bytes:
    """A file as a commit holds it, or with no commit the index; or nothing."""
    return git(folder, "cat-file", "blob", f"{commit}:./{name}")


def committed_versions(folder: Path, *revisions: str) -> list[str]:
    """The versions of the data that some commits name, latest first."""
    options = "--ignore-missing", "--full-history", f"--max-count={_MOST_COMMITS}"
    commits = git(folder, "rev-list", *options, *revisions, "--", "data.dvc").decode().split()
    if not commits:
        return []
    found = git(folder, "grep", "-h", "-o", "-E", r"[0-9a-f]{32}\.dir", *commits, "--", "data.dvc")
    return list(dict.fromkeys(found.decode().split()))


def allow_changes(root: Path) -> None:
    """Let git take the record of changes, in a project whose `.gitignore` is from before it."""
    path, rule = root / ".gitignore", f"!/{CHANGES}/".encode()
    rules = path.read_bytes().splitlines() if path.exists() else []
    if b"/*" in rules and rule not in rules:
        path.write_bytes(b"\n".join([*rules, rule, b""]))


def ignore_other_files(root: Path) -> bool:
    """Start `.gitignore` with `ALLOWED` unless it has that rule or opts out. True if done."""
    path = root / ".gitignore"
    rules = path.read_bytes() if path.exists() else b""
    if {b"/*", _OWN_RULES} & set(rules.splitlines()):
        return False
    path.write_bytes(ALLOWED.encode() + b"\n" + rules)
    return True


def set_merge_drivers(root: Path) -> None:
    """Have this clone merge the data, the lists of tasks, and the files that stages write.

    Git takes drivers only from a clone's own settings.
    """
    place = git(root, "rev-parse", "--git-path", "info/attributes", "--show-prefix")
    if not place:
        return
    program = f"{shlex.quote(sys.executable)} -m pilewright.pipeline.project.merge_driver"
    command = f"{program} %O %A %B %P"
    if git(root, "config", "merge.pilewright.driver").decode().strip() != command:
        git(root, "config", "merge.pilewright.driver", command)
    name, prefix = place.decode().split("\n")[:2]
    path = root / name
    rules = "".join(f'"/{prefix}{file}" merge=pilewright\n' for file in _MERGED)
    if rules.encode() not in (held := path.read_bytes() if path.exists() else b""):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(held + b"\n" + rules.encode())
