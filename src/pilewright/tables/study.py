"""The study of a project's own table: what is compared, and on which held-out tests."""

from functools import partial

import numpy as np
import pandas as pd

from pilewright.errors import InputError, Note
from pilewright.learning.splits import group_folds
from pilewright.learning.workspace import Workspace
from pilewright.studies.datasets import Dataset
from pilewright.studies.evaluation import HELD_OUT, Method, Observations, Plan, Results, Scheme
from pilewright.studies.failures import side_studies
from pilewright.studies.sections import Section
from pilewright.studies.settings import Recipe, SearchSettings
from pilewright.tables import findings
from pilewright.tables.candidates import BOOSTED, LABELS, MEDIAN
from pilewright.tables.choice import TableRegressor
from pilewright.tables.layout import Layout
from pilewright.tables.leakage import leaks, suspects
from pilewright.tables.settings import TableSettings

_METRICS = [
    "log_error",
    "median_error_pct",
    "mean_error_pct",
    "r",
    "a20",
    "bias",
    "cov",
    "coverage",
]
_LEAST_TESTS, _LEAST_GROUPS, _FEW_TESTS = 12, 4, 150
_UNGROUPED = Note(
    "no_groups",
    "No column names a group, so single tests are held out. Near-repeats, such as tests of one "
    "site, may then flatter every score and narrow the interval.",
)


def build_model(recipe: Recipe[TableSettings]) -> TableRegressor:
    return TableRegressor(recipe)


def require_enough(layout: Layout, groups: np.ndarray) -> None:
    if len(groups) < _LEAST_TESTS or len(set(groups)) < _LEAST_GROUPS:
        raise InputError(
            f"There are {len(groups)} different tests with a {layout.target}, in "
            f"{len(set(groups))} "
            f"groups. A score on held-out ones needs {_LEAST_TESTS} tests in "
            f"{_LEAST_GROUPS} groups."
        )


def _leak_warnings(layout: Layout, table: pd.DataFrame) -> list[Note]:
    inputs, target = table[layout.inputs], table[layout.target]
    found = leaks(inputs, target) or suspects(inputs, target)
    return [
        Note("giveaway", f"WARNING: the input {name} {why}. If so, the scores mean nothing.", name)
        for name, why in found.items()
    ]


def cautions(layout: Layout, table: pd.DataFrame) -> list[Note]:
    """What about a table's groups may flatter its scores, or spoil them."""
    if not layout.group:
        return [_UNGROUPED]
    if (share := pd.Series(layout.groups(table)).value_counts(normalize=True).max()) > 0.5:
        text = (
            f"One {layout.group} has {share:.0%} of the tests. It is scored by a model of the few "
            "others, so the scores and the choice of a model are unsure."
        )
        return [Note("large_group", text)]
    return []


def plan(dataset: Dataset, recipe: Recipe[TableSettings]) -> Plan:
    table, layout, holdout = dataset.table, recipe.task.layout, recipe.task.holdout
    groups = layout.groups(table)
    require_enough(layout, groups)
    rng = np.random.default_rng(recipe.evaluation.seed)
    count = holdout.repeats or (3 if len(table) < _FEW_TESTS else 1)
    repeats = [group_folds(groups, holdout.folds, rng) for _ in range(count)]

    targets = (layout.target,)
    methods = [
        Method(
            "chosen", "The choice made inside each fold", "learned", build_model(recipe), targets
        ),
        *(Method(name, label, "learned", None, targets) for name, label in LABELS.items()),
        Method(MEDIAN, "The median, with no inputs", "classical", None, targets),
    ]
    unused = f" Not used: {', '.join(layout.others)}." if layout.others else ""
    notes = [Note("columns", f"Inputs: {', '.join(layout.inputs)}.{unused}")]
    notes += _leak_warnings(layout, table) + cautions(layout, table)
    summary = f"{len(table):,} tests" + (
        f" in {len(set(groups)):,} groups of {layout.group}" if layout.group else ", with no groups"
    )
    inputs = table.filter([*layout.inputs, *filter(None, [layout.group])])
    observations = Observations(inputs, table[[layout.target]], dataset.cases)
    scheme = Scheme(HELD_OUT, "Groups held out" if layout.group else "Tests held out", repeats)
    return Plan(
        observations,
        methods,
        [scheme],
        groups,
        {layout.target: layout.target},
        _METRICS,
        summary,
        notes,
    )


def explain(results: Results, recipe: Recipe[TableSettings], workspace: Workspace) -> list[Section]:
    model = results.fitted[results.plan.methods[0].name]
    rng = np.random.default_rng(recipe.seed)
    return side_studies(
        {
            "The choice of a model": partial(findings.choice_section, results, model),
            "What the models learned": partial(findings.influence_section, results, model, rng),
            "Formulas": partial(findings.formula_section, model),
        }
    )


def unread_settings(recipe: Recipe[TableSettings]) -> dict[str, str]:
    """The settings that the model to register does not read, each with what does."""
    model = recipe.task.model
    unread = {"evaluation.paper_protocol": "only anchors and piles have a paper's protocol"}
    if model not in ("best", "punn"):
        unread["TASK.network"] = "it is for the models best and punn"
    if model not in ("best", *BOOSTED):
        searches = (f"search.{key}" for key in SearchSettings.model_fields if key != "folds")
        why = f"it is for the models best, {' and '.join(BOOSTED)}"
        unread |= dict.fromkeys(["TASK.trees", *searches], why)
    return unread
