"""The pile study: what is compared, and on which held-out tests."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pilewright.errors import InputError
from pilewright.learning.splits import group_folds
from pilewright.learning.workspace import Workspace
from pilewright.piles.data.cases import complete_inputs, read_dataset
from pilewright.piles.fitted.baselines import classical_methods
from pilewright.piles.fitted.estimators import PileRegressor, PileTrees, network_settings
from pilewright.piles.models.simulation import simulate_piles
from pilewright.piles.report.findings import (
    breakdown_section,
    curves_section,
    formula_section,
    resistance_section,
)
from pilewright.piles.report.paper_protocol import paper_protocol
from pilewright.piles.report.parametric import parametric_section
from pilewright.piles.report.update_gain import update_section
from pilewright.piles.settings import TaskSettings
from pilewright.studies.datasets import Dataset
from pilewright.studies.evaluation import HELD_OUT, Method, Scheme
from pilewright.studies.sections import Section
from pilewright.studies.settings import Recipe
from pilewright.studies.task import Plan, Results

_MODELS = {"mechanics": "Product units in Fleming's curve", "paper": "Product-unit network (paper)"}
_TARGETS = {"load_kn": "Load (kN)"}
_METRICS = ["id", "r_rmse", "median_error_pct", "bias", "cov", "coverage"]
_LEAST_TRAINING_SITES = 3


def load(files: Sequence[Path]) -> Dataset:
    if files:
        return read_dataset(files)
    table = complete_inputs(simulate_piles(np.random.default_rng(0)), settlement=True)
    note = (
        "SIMULATED: data/piles holds no tests, so these curves come from the t-z method with "
        "scatter. Run `pilewright data fetch` or `pilewright data add` for measured ones."
    )
    return Dataset(table.assign(site_unknown=False), notes=[note], simulated=True)


def build_model(recipe: Recipe[TaskSettings]) -> PileRegressor:
    return PileRegressor(recipe.task, recipe.seed)


def plan(dataset: Dataset, recipe: Recipe[TaskSettings]) -> Plan:
    table, holdout = dataset.table, recipe.task.holdout
    sites, needed = table["site_id"], max(holdout.folds, 2 * _LEAST_TRAINING_SITES - 2)
    if sites.nunique() < needed:
        raise InputError(
            f"The pile tests come from {sites.nunique()} sites ({', '.join(sorted(set(sites)))}), "
            f"and {holdout.folds} folds of whole sites need {needed}; add tests of other sites, "
            "or lower pile.holdout.folds."
        )
    rng = np.random.default_rng(recipe.evaluation.seed)
    repeats = [group_folds(sites, holdout.folds, rng) for _ in range(holdout.repeats)]
    schemes = [Scheme(HELD_OUT, "Sites held out", repeats), *_across_sources(table)]
    summary = (
        f"{table['pile_id'].nunique()} {'simulated ' * dataset.simulated}piles at "
        f"{sites.nunique()} sites, with {len(table)} loading points"
    )
    return Plan(_methods(recipe), schemes, sites.to_numpy(), _TARGETS, _METRICS, summary)


def _across_sources(table: pd.DataFrame) -> list[Scheme]:
    """Each data set predicted from the others, less any site that they share with it."""
    splits = []
    for _, rows in sorted(table.groupby("source").indices.items()):
        elsewhere = ~table["site_id"].isin(table["site_id"].iloc[rows])
        if table["site_id"][elsewhere].nunique() >= _LEAST_TRAINING_SITES:
            splits.append((np.flatnonzero(elsewhere), rows))
    return [Scheme("source", "Each data set predicted from the others", [splits])] if splits else []


def _methods(recipe: Recipe[TaskSettings]) -> list[Method]:
    task, targets = recipe.task, tuple(_TARGETS)
    learned = [
        Method(
            name,
            _MODELS[name],
            "learned",
            PileRegressor(task.model_copy(update={"model": name}), recipe.seed),
            targets,
        )
        for name in sorted(_MODELS, key=lambda name: name != task.model)
    ]
    trees = PileTrees(task.trees, recipe.search, recipe.seed)
    return [*learned, Method("trees", "GBDT-PSO", "baseline", trees, targets), *classical_methods()]


def explain(results: Results, recipe: Recipe[TaskSettings], workspace: Workspace) -> list[Section]:
    sections = [
        breakdown_section(results),
        curves_section(results, recipe.evaluation.level),
        update_section(results, recipe, workspace),
        resistance_section(results),
        parametric_section(results),
        formula_section(results),
    ]
    if recipe.evaluation.paper_protocol:
        table, task = results.dataset.table, recipe.task
        sections += paper_protocol(
            table, network_settings(task), recipe.seed, workspace, task.protocol_seeds
        )
    return sections
