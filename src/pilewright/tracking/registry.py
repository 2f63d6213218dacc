"""The versions of a task's registered model: one for each delivered training."""

from mlflow.entities.model_registry import RegisteredModel
from mlflow.exceptions import MlflowException

from pilewright.errors import InputError
from pilewright.studies.runs import RunFolder
from pilewright.studies.stored import StoredModel
from pilewright.tracking.names import STORED_MODEL, Version, registered_name, version_named
from pilewright.tracking.store import Store, all_pages


def registered_model(store: Store, task: str) -> RegisteredModel | None:
    try:
        return store.client.get_registered_model(registered_name(task))
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None


def aliases(store: Store, task: str) -> dict[str, int]:
    model = registered_model(store, task)
    return {alias: int(number) for alias, number in model.aliases.items()} if model else {}


def versions(store: Store, task: str) -> list[Version]:
    """Every version that Pilewright registered, oldest first."""
    named, condition = aliases(store, task), f"name = '{registered_name(task)}'"
    found = all_pages(store.client.search_model_versions, condition, 1000)
    ours = [Version.of(task, v.version, v.run_id, v.tags, named) for v in found if "key" in v.tags]
    return sorted(ours, key=lambda version: version.number)


def find_version(store: Store, task: str, name: str) -> Version | None:
    return version_named(versions(store, task), name)


def require_version(store: Store, task: str, name: str) -> Version:
    if version := find_version(store, task, name):
        return version
    raise InputError(
        f"The store at {store.address} has no {task} version or run {name!r}; "
        f"`pilewright history {task}` lists those that it has."
    )


def download(store: Store, version: Version, *paths: str) -> RunFolder:
    """The named parts of a version's run folder. The path "" is all of it."""
    folder = store.new_folder()
    for path in paths:
        store.client.download_artifacts(version.run_id, path, str(folder))
    return RunFolder(folder)


def download_results(store: Store, version: Version) -> RunFolder:
    """A run folder with only its record and its held-out predictions."""
    layout = RunFolder(store.new_folder())
    return download(store, version, layout.record_file.name, layout.predictions_file.name)


def download_model(store: Store, version: Version, origin: str = "") -> StoredModel:
    return StoredModel.load(download(store, version, STORED_MODEL).path / STORED_MODEL, origin)
