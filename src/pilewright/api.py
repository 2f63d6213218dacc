"""The public functions. `pilewright` hands them out, and the estimators, on first use."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pilewright.anchors.design import AnchorDesign
from pilewright.anchors.table import read_cases
from pilewright.errors import InputError
from pilewright.ground.readers.boreholes import read_boreholes
from pilewright.inputs.tables import Source
from pilewright.piles.design.answers import Calculator
from pilewright.piles.design.finished import PileDesign
from pilewright.piles.design.schedule import read_schedule
from pilewright.piles.design.site_tests import read_site_tests, require_plausible
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.registry.models import ModelChoice, model_in_use
from pilewright.studies.stored import StoredModel
from pilewright.studies.task import get_task


def build_model(task: str, overrides: Sequence[str] = ()) -> Any:
    """The unfitted scikit-learn estimator that `conf/` describes, search included.

    It has `fit(X, y)`, `predict(X)` and `predict_interval(X, level=0.9)`, where `X` is a
    DataFrame of the task's input columns. Nothing is tracked, and no range is checked. Outside a
    project the package's own `conf/` is used.
    """
    from pilewright.pipeline.project.config import compose, recipe  # Hydra is slow to import

    study = get_task(task).study()
    return study.build_model(recipe(task, compose(Project.find(), overrides).section(task)))


def load_model(
    task: str, version: ModelChoice = None, *, overrides: Sequence[str] = ()
) -> StoredModel:
    """The model in use: the project's champion, or else the packaged reference model.

    `version` picks a registered version, alias or run, "reference" or a model's folder instead.
    `overrides` choose the store, as ["tracking=team"] does. The model's `predict(cases)` gives
    intervals, and no number outside the tested range.
    """
    return model_in_use(task, version, overrides)


def design_piles(
    cases: Source,
    *,
    logs: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    hole: str | None = None,
    energy_ratio_pct: float | None = None,
    water_depth_m: float | None = None,
    load_tests: Source | None = None,
    confirm_load_tests: bool = False,
    factor_of_safety: float | None = None,
    model: ModelChoice = None,
    overrides: Sequence[str] = (),
    extrapolate: bool = False,
    units: Literal["si", "us"] = "si",
) -> PileDesign:
    """Design piles in compression: their curves, capacities and settlement under load.

    `cases` is a file, a DataFrame, a dict for one pile or a list of dicts. `logs` are borehole
    files that give the soil, and `load_tests` (a file or a DataFrame) update the answers. The rest
    are as the options of `pilewright predict pile`, but results are always in SI units: `units`
    only chooses those in which the settlements of the curves are round numbers.
    """
    paths: Any = logs if isinstance(logs, list | tuple) else [logs]
    paths = [] if logs is None else paths
    if not all(isinstance(path, str | PathLike) for path in paths):
        raise InputError("Give logs as a file's name, or as a list of names.", field="logs")
    for name, value in (
        ("energy_ratio_pct", energy_ratio_pct),
        ("water_depth_m", water_depth_m),
        ("factor_of_safety", factor_of_safety),
    ):
        if not isinstance(value, Real | None):
            raise InputError(f"{name} is {value!r}; give a number.", field=name)
    hole = None if hole is None else str(hole)
    if (hole or energy_ratio_pct or water_depth_m is not None) and not paths:
        text = "A hole, an energy ratio and a water depth are for a log; give it with --borehole."
        raise InputError(text, field="hole")
    holes = read_boreholes([Path(path) for path in paths], energy_ratio_pct, water_depth_m)
    chosen = model_in_use("pile", model, overrides)
    calculator = Calculator(chosen, extrapolate, factor_of_safety, units)
    fitted, tests = calculator.predictor.model, None
    schedule = read_schedule(cases, holes, hole, fitted, tested=load_tests is not None)
    if load_tests is not None:
        tests, notes = read_site_tests(load_tests, schedule, holes, hole)
        schedule = replace(schedule, notes=(*schedule.notes, *notes))
        if not confirm_load_tests:
            require_plausible(tests, fitted)
    return PileDesign.of(schedule, tests, calculator)


def design_anchors(
    cases: Source,
    *,
    model: ModelChoice = None,
    overrides: Sequence[str] = (),
    extrapolate: bool = False,
) -> AnchorDesign:
    """Design helical anchors in uplift. `design_piles` explains the arguments."""
    return AnchorDesign.of(model_in_use("anchor", model, overrides), read_cases(cases), extrapolate)
