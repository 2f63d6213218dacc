"""The folder in which an unfinished training waits for the same command to come again."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from pilewright.pipeline.project.layout import Project


@contextmanager
def work_folder(project: Project, fingerprint: str) -> Iterator[Path]:
    """This training's own folder, removed only when the work ends well.

    An identical training that is running already is waited for.
    """
    folder = project.state / "unfinished" / fingerprint
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for an identical training to end.", file=sys.stderr)
        lock.acquire()
    try:
        if folder.exists():
            print("Resuming an interrupted training.", file=sys.stderr)
        folder.mkdir(exist_ok=True)
        yield folder
        # Renamed first, so that a kill cannot leave half of a finished run to be resumed.
        spent = folder.with_suffix(".spent")
        shutil.rmtree(spent, ignore_errors=True)
        shutil.rmtree(folder.rename(spent))
    finally:
        lock.release()
