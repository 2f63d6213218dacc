"""The anchor study: what is compared, and on which held-out tests."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pilewright.anchors import classical
from pilewright.anchors.forms import CAPACITY, TARGETS
from pilewright.anchors.influence import LABELS, influence_section
from pilewright.anchors.models import (
    AnchorRegressor,
    ClassicalCapacity,
    FixedTrees,
    geometries,
    require_geometries,
)
from pilewright.anchors.protocol import TABLE_5, protocol_section
from pilewright.anchors.settings import TaskSettings
from pilewright.anchors.table import read_dataset
from pilewright.errors import InputError
from pilewright.learning.splits import group_folds
from pilewright.learning.workspace import Workspace
from pilewright.studies.datasets import About, Dataset
from pilewright.studies.evaluation import HELD_OUT, Method, Scheme
from pilewright.studies.sections import Section
from pilewright.studies.settings import Recipe
from pilewright.studies.task import Plan, Results

_MODELS = {"mechanics": "Mechanics + GBDT-PSO", "paper": "GBDT-PSO (paper)"}
_METRICS = ["evs", "mse", "mae", "r", "a20", "p30", "mean_error_pct", "bias", "cov", "coverage"]
_BUNDLED = {
    "hao2019_centrifuge.csv": About(
        credit="Centrifuge tests by Hao, Wang, O'Loughlin and Gaudin (2019), "
        "doi:10.1139/cgj-2018-0202."
    )
}


def load(files: Sequence[Path]) -> Dataset:
    if not files:
        raise InputError("data/anchors holds no tests; run `dvc pull` or `pilewright data add`.")
    dataset = read_dataset(files)
    bundled = {file.name: _BUNDLED[file.name] for file in files if file.name in _BUNDLED}
    return Dataset(dataset.table, bundled | dataset.about, dataset.notes)


def build_model(recipe: Recipe[TaskSettings]) -> AnchorRegressor:
    task = recipe.task
    return AnchorRegressor(task.model, recipe.search, task.calibration_folds, recipe.seed)


def plan(dataset: Dataset, recipe: Recipe[TaskSettings]) -> Plan:
    table, holdout = dataset.table, recipe.task.holdout
    groups = geometries(table)
    measured = {target: table[target].notna().to_numpy() for target in TARGETS}
    folds = holdout.folds_for(len(set(groups)))
    # The search's folds must still fit once the largest fold is held out.
    held = math.ceil(len(set(groups)) / folds)
    for target, rows in measured.items():
        require_geometries(target, groups[rows], recipe.search.folds + held)
    rng = np.random.default_rng(recipe.evaluation.seed)
    repeats = [group_folds(groups, folds, rng) for _ in range(holdout.repeats)]
    schemes = [Scheme(HELD_OUT, "Geometries held out", repeats)]

    def trainable(rows: np.ndarray) -> bool:
        return all(len(set(groups[rows & m])) >= recipe.search.folds for m in measured.values())

    sources = table["source"].to_numpy()
    by_source = [
        (np.flatnonzero(sources != source), np.flatnonzero(sources == source))
        for source in sorted(set(sources))
        if trainable(sources != source)
    ]
    if by_source:
        label = f"Sources held out ({len(by_source)} of {len(set(sources))})"
        schemes.append(Scheme("source", label, [by_source]))
    summary = f"{len(table)} tests of {len(set(groups))} geometries"
    return Plan(_methods(recipe), schemes, groups, LABELS, _METRICS, summary)


def _methods(recipe: Recipe[TaskSettings]) -> list[Method]:
    learned = [
        Method(name, _MODELS[name], "learned", build_model(recipe).set_params(model=name), TARGETS)
        for name in sorted(_MODELS, key=lambda name: name != recipe.task.model)
    ]
    return [
        *learned,
        Method("table_5", "GBDT, paper's settings", "baseline", FixedTrees(TABLE_5), TARGETS),
        *(
            Method(name, label, "classical", ClassicalCapacity(name), (CAPACITY,))
            for name, label in classical.METHODS.items()
        ),
    ]


def explain(results: Results, recipe: Recipe[TaskSettings], workspace: Workspace) -> list[Section]:
    sections = [influence_section(results, np.random.default_rng(recipe.seed))]
    if recipe.evaluation.paper_protocol:
        sections.append(protocol_section(results.dataset.table, recipe, workspace))
    return sections
