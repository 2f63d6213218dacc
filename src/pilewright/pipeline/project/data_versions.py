"""Get back the very tables that a run was trained on, without touching the working tree."""

import shutil
from pathlib import Path

from pilewright.errors import PilewrightError
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.project.provenance import file_hashes, md5
from pilewright.studies.runs import RunRecord


def keep_data(project: Project, task: str) -> None:
    """Copy a task's files aside, for a training outside DVC, whose cache will not hold them."""
    data, kept = project.data(task), _kept(project)
    kept.mkdir(parents=True, exist_ok=True)
    for name, found in file_hashes(data).items():
        shutil.copyfile(data / name, kept / found)


def _kept(project: Project) -> Path:
    return project.state / "data"


def restore_data(project: Project, record: RunRecord, folder: Path) -> Path:
    """Fill `folder` by the recorded MD5s, from this project, DVC's cache or its default remote."""
    places = _kept(project), project.data(record.task)
    present = {found: at / name for at in places for name, found in file_hashes(at).items()}
    folder.mkdir(parents=True, exist_ok=True)
    for name, wanted in record.data_files.items():
        path = folder / name
        if not path.resolve().is_relative_to(folder.resolve()):
            raise PilewrightError(f"The run names a data file outside its data folder: {name}.")
        try:
            content = (
                present[wanted].read_bytes() if wanted in present else _from_dvc(project, wanted)
            )
        except LookupError as error:
            raise PilewrightError(
                f"The run's data file {name} (MD5 {wanted}) is not in data/ or in DVC's cache, and "
                f"{error}. Whoever trained it must `dvc add data` and `dvc push`."
            ) from error
        if md5(content) != wanted:
            raise PilewrightError(f"DVC's copy of {name} is damaged: its MD5 is not {wanted}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return folder


def _from_dvc(project: Project, wanted: str) -> bytes:
    from dvc.config import NoRemoteError  # DVC is slow to import, and seldom needed
    from dvc.repo import Repo

    try:
        with Repo(str(project.home)) as repo:
            objects = repo.cache.local
            if not objects.exists(wanted):
                objects = repo.cloud.get_remote_odb()
            return objects.fs.cat_file(objects.oid_to_path(wanted))
    except NoRemoteError as error:
        raise LookupError("no default DVC remote is set") from error
    except FileNotFoundError as error:
        raise LookupError("the DVC remote does not have it") from error
    except Exception as error:  # each kind of remote has its own errors, which may quote a token
        raise LookupError(f"the DVC remote cannot be read ({type(error).__name__})") from error
