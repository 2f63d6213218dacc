"""Run the installed programs as a user would."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "cases"
"""Small made-up files, each of which stands for a kind of fault."""


def environment(extra=None):
    identity = {
        f"GIT_{role}_{field}": value
        for role in ("AUTHOR", "COMMITTER")
        for field, value in (("NAME", "test"), ("EMAIL", "test@example.org"))
    }
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return os.environ | identity | {"PATH": path} | (extra or {})


def run(*args, cwd=None, ok=True, env=None):
    """With `ok=False` the program must fail, with a message and no traceback."""
    done = subprocess.run(
        list(map(str, args)), cwd=cwd, env=environment(env), capture_output=True, text=True
    )
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def choose_experiment(root, name):
    path = root / "conf" / "config.yaml"
    path.write_text(path.read_text().replace("experiment: default", f"experiment: {name}"))
