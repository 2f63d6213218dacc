"""The anchor study: what is compared, and on which held-out tests."""

import math
from functools import partial

import numpy as np

from pilewright.anchors import classical
from pilewright.anchors.forms import CAPACITY, TARGETS
from pilewright.anchors.influence import TARGET_LABELS, influence_section
from pilewright.anchors.models import AnchorRegressor, FixedTrees, geometries, require_geometries
from pilewright.anchors.protocol import TABLE_5, protocol_section
from pilewright.anchors.settings import AnchorSettings
from pilewright.anchors.table import test_names
from pilewright.learning.splits import group_folds
from pilewright.learning.workspace import Workspace
from pilewright.studies import evaluation
from pilewright.studies.datasets import Dataset
from pilewright.studies.evaluation import HELD_OUT, Method, Observations, Plan, Results, Scheme
from pilewright.studies.sections import Section
from pilewright.studies.settings import Recipe

_MODELS = {"mechanics": "Mechanics + GBDT-PSO", "paper": "GBDT-PSO (paper)"}
_METRICS = ["evs", "mse", "mae", "r", "a20", "p30", "mean_error_pct", "bias", "cov", "coverage"]


def build_model(recipe: Recipe[AnchorSettings]) -> AnchorRegressor:
    task = recipe.task
    return AnchorRegressor(task.model, recipe.search, task.calibration_folds, recipe.seed)


def plan(dataset: Dataset, recipe: Recipe[AnchorSettings]) -> Plan:
    table, holdout = dataset.table, recipe.task.holdout
    groups = geometries(table)
    measured = {target: table[target].notna().to_numpy() for target in TARGETS}
    # A small table cannot spare a whole fold, and a large one cannot afford a fold each.
    folds = holdout.folds or (len(set(groups)) if len(set(groups)) <= 30 else 10)
    # The search's folds must still fit once the largest fold is held out.
    held = math.ceil(len(set(groups)) / folds)
    for target, rows in measured.items():
        require_geometries(target, groups[rows], recipe.search.folds + held)
    rng = np.random.default_rng(recipe.evaluation.seed)
    repeats = [group_folds(groups, folds, rng) for _ in range(holdout.repeats)]
    schemes = [Scheme(HELD_OUT, "Geometries held out", repeats)]

    def trainable(rows: np.ndarray) -> bool:
        return all(len(set(groups[rows & m])) >= recipe.search.folds for m in measured.values())

    # An anchor test names no site, so its source stands for one.
    schemes += evaluation.source_schemes(table["source"], table["source"], trainable)
    inputs = table.drop(columns=list(TARGETS))
    observations = Observations(inputs, table[list(TARGETS)], test_names(table))
    summary = f"{len(table)} tests of {len(set(groups))} geometries"
    return Plan(observations, _methods(recipe), schemes, groups, TARGET_LABELS, _METRICS, summary)


def _methods(recipe: Recipe[AnchorSettings]) -> list[Method]:
    learned = [
        Method(name, _MODELS[name], "learned", build_model(recipe).set_params(model=name), TARGETS)
        for name in sorted(_MODELS, key=lambda name: name != recipe.task.model)
    ]
    rules = {
        name: evaluation.FixedRule(partial(classical.capacity_kn, name))
        for name in classical.METHODS
    }
    return [
        *learned,
        Method("table_5", "GBDT, paper's settings", "baseline", FixedTrees(TABLE_5), TARGETS),
        *(Method(n, classical.METHODS[n], "classical", rules[n], (CAPACITY,)) for n in rules),
    ]


def explain(
    results: Results, recipe: Recipe[AnchorSettings], workspace: Workspace
) -> list[Section]:
    sections = [influence_section(results, np.random.default_rng(recipe.seed))]
    if recipe.evaluation.paper_protocol:
        sections.append(protocol_section(results.dataset.table, recipe, workspace))
    return sections
