"""Which model answers a prediction."""

from collections.abc import Sequence
from pathlib import Path

from pilewright.errors import InputError
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.project.stores import current_address, has_store, local_address
from pilewright.studies.kinds import task_folder
from pilewright.studies.stored import StoredModel, reference_folder
from pilewright.tracking.address import Address
from pilewright.tracking.embedded import find_model
from pilewright.tracking.names import CHALLENGER, CHAMPION


def model_in_use(
    task: str, choice: int | str | Path | None = None, overrides: Sequence[str] = ()
) -> StoredModel:
    """The store's champion or, while there is none, the package's reference model.

    `choice` may instead name a version, an alias, "reference" or a stored model's folder. A store
    that cannot be reached is an error, because another model would give other numbers.
    """
    task_folder(task)
    if choice is None:
        tracked = overrides or has_store()
        champion = _registered(current_address(overrides), task, CHAMPION) if tracked else None
        if champion and champion.card.simulated:
            raise InputError(
                f"The {task} {champion.origin} learned from simulated data; promote another, "
                "or ask for the model `reference`."
            )
        return champion or model_in_use(task, "reference")
    if choice == "reference":
        return StoredModel.load(reference_folder(task), "reference model")
    if isinstance(choice, Path) or _is_folder(str(choice)):
        model = StoredModel.load(Path(str(choice)).expanduser())
        if model.card.task != task:
            raise InputError(f"The model in {choice} is for {model.card.task}s, not {task}s.")
        return model
    address = current_address(overrides)
    if found := _registered(address, task, str(choice)):
        return found
    raise InputError(
        f"The store at {address} has no {task} model {choice!r}; give a version or alias that "
        f"`pilewright history {task}` lists, `reference`, or a model's folder."
    )


def _is_folder(choice: str) -> bool:
    if choice.isdigit() or choice in (CHAMPION, CHALLENGER):
        return False
    return Path(choice).name != choice or Path(choice).is_dir()


def _registered(address: Address, task: str, choice: str) -> StoredModel | None:
    def origin(number: int) -> str:
        return f"version {number}" if choice.isdigit() else f"{choice}, version {number}"

    if isinstance(address, Path):
        project = Project.find()
        if not address.exists() and not (project and address == local_address(project)):
            raise InputError(f"There is no store at {address}; check MLFLOW_TRACKING_URI.")
        found = find_model(address, task, choice)
        return StoredModel.load(found[1], origin(found[0])) if found else None
    from pilewright.tracking import registry, store  # MLflow is slow to import

    with store.open_store(address) as server:
        version = registry.find_version(server, task, choice)
        if version is None:
            if choice in registry.aliases(server, task):
                raise InputError(
                    f"The {task} {choice} at {address} is a model that Pilewright did not "
                    "register; give that alias to one that it did."
                )
            return None
        return registry.download_model(server, version, f"{origin(version.number)} at {address}")
