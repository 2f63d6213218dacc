"""Which store a command uses."""

import os
from collections.abc import Sequence
from pathlib import Path

from pilewright.errors import InputError
from pilewright.pipeline.project.layout import Project
from pilewright.tracking.address import Address, parse_address


def local_address(project: Project) -> Path:
    return project.mlruns / "mlflow.db"


def chosen_address(project: Project, uri: str | None) -> Address:
    """MLFLOW_TRACKING_URI, else the config's `uri`, else the project's own store."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or uri
    return parse_address(uri) if uri else local_address(project)


def has_store() -> bool:
    return bool(os.environ.get("MLFLOW_TRACKING_URI") or Project.find())


def current_address(overrides: Sequence[str] = ()) -> Address:
    """The store of the working folder. With MLFLOW_TRACKING_URI, no project is needed."""
    if stray := [word for word in overrides if "=" not in word]:
        raise InputError(f"{stray[0]!r} is not a setting such as tracking=team; see --help.")
    if (uri := os.environ.get("MLFLOW_TRACKING_URI")) and not overrides:
        return parse_address(uri)
    from pilewright.pipeline.project.config import compose  # Hydra is slow to import

    project = Project.require()
    return chosen_address(project, compose(project, overrides).tracking.uri)
