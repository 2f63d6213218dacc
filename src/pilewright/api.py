"""The public functions. `pilewright` hands them out, and the estimators, on first use."""

from collections.abc import Sequence
from typing import Any

from pilewright.studies.stored import StoredModel


def build_model(task: str, overrides: Sequence[str] = ()) -> Any:
    """The unfitted scikit-learn estimator that `conf/` describes, search included.

    It has `fit(X, y)`, `predict(X)` and `predict_interval(X, level=0.9)`, where `X` is a
    DataFrame of the task's input columns. Nothing is tracked, and no range is checked. Outside a
    project the package's own `conf/` is used.
    """
    from pilewright.pipeline.project.config import compose, recipe
    from pilewright.pipeline.project.layout import Project
    from pilewright.studies.task import get_task

    module = get_task(task)
    return module.build_model(recipe(task, compose(Project.find(), overrides).section(task)))


def load_model(task: str, version: int | str | None = None) -> StoredModel:
    """The model in use: the project's champion, or else the packaged reference model.

    `version` picks a registered version, an alias, "reference" or a model's folder instead. The
    model's `predict(cases)` gives a table with intervals, and no number outside the tested range.
    """
    from pilewright.pipeline.registry.models import model_in_use

    return model_in_use(task, version)
