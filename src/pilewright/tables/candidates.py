"""The models that compete for a table, simplest first, and how each is fitted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pilewright.learning.boosting import BoostedTreesRegressor
from pilewright.learning.trainers import train
from pilewright.learning.trials import FINAL
from pilewright.learning.unit_layer import unit_outputs
from pilewright.learning.workspace import Workspace
from pilewright.studies.settings import Budget, Recipe, SearchSettings
from pilewright.studies.trees import tune_trees
from pilewright.tables.encoding import Encoding, standardised
from pilewright.tables.forms import Fit, Linear, Product
from pilewright.tables.settings import TableSettings, TreeLimits

LABELS = {
    "power_law": "Power law",
    "linear": "Linear fit",
    "punn": "Product-unit network",
    "power_trees": "Power law + GBDT-PSO",
    "trees": "GBDT-PSO",
}
SIMPLE, BOOSTED, MEDIAN = ("power_law", "linear"), ("power_trees", "trees"), "median"
_RIDGE = 0.1  # A tenth of one test's weight: enough to settle inputs that move together.
_REACH = 100
"""No answer is further than this factor from the measurements. Nor a linear one under half."""
_MOST_NETWORK_TESTS, _LEAST_TUNING_TESTS, _FINAL_EFFORT = 3000, 2000, 3
_BOUND = 5


@dataclass(frozen=True)
class Tests:
    """Some tests' inputs, measurements and groups."""

    inputs: pd.DataFrame
    y: np.ndarray
    groups: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Tests":
        return Tests(self.inputs.iloc[rows], self.y[rows], self.groups[rows])

    def sample(self, most: int, seed: int) -> "Tests":
        rows = np.random.default_rng(seed).permutation(len(self.y))[:most]
        return self[np.sort(rows)]


def fit(
    name: str, tests: Tests, recipe: Recipe[TableSettings], trees: dict[str, Any], work: Workspace
) -> Fit:
    """One candidate, or the `MEDIAN`. `trees` are the settings of any that it has."""
    encoding = Encoding.of(recipe.task.layout, tests.inputs, recipe.task.zero_as_low)
    y = tests.y
    least, most = float(y.min()) / _REACH, float(y.max()) * _REACH
    if name == "linear":
        weights = _least_squares(encoding.features(tests.inputs, logs=False), y)
        return Fit(encoding, Linear(float(weights[0]), weights[1:]), float(y.min()) / 2, most)
    if name == "punn":
        tests = tests.sample(_MOST_NETWORK_TESTS, recipe.seed)
    features = encoding.features(tests.inputs, logs=True)
    form = _trend(name, features, tests.y)
    if name == "punn":
        form = _network(form, features, tests.y, recipe, work)
    elif name in BOOSTED:
        boosted = BoostedTreesRegressor(**trees).fit(features, np.log(y / form.predict(features)))
        form = Product(form.exponents, boosted.ensemble_)
    return Fit(encoding, form, least, most)


def tune(name: str, tests: Tests, recipe: Recipe[TableSettings], work: Workspace) -> dict[str, Any]:
    """The settings of a candidate's trees, from a search whose size suits the table's."""
    encoding, limits = Encoding.of(recipe.task.layout, tests.inputs), recipe.task.trees
    search, final = _capped(recipe.search, limits), work.fold == FINAL
    cells = 1e6 * limits.effort * (_FINAL_EFFORT if final else 1) / len(encoding.meanings())
    budget, rows = _scaled(
        search.final if final else search.inner, cells / search.folds, len(tests.y)
    )
    tests = tests.sample(rows, recipe.seed)
    features = encoding.features(tests.inputs, logs=True)
    left = np.log(tests.y / _trend(name, features, tests.y).predict(features))
    return tune_trees(
        features, left, tests.groups, search, recipe.seed, work, logged=True, budget=budget
    )


def _capped(search: SearchSettings, limits: TreeLimits) -> SearchSettings:
    most = {"n_estimators": limits.most_trees, "max_depth": limits.most_depth}
    ranges = {
        key: tuple(min(end, most[key]) for end in getattr(search.ranges, key)) for key in most
    }
    return search.model_copy(update={"ranges": search.ranges.model_copy(update=ranges)})


def _scaled(budget: Budget, rows_in_all: float, rows: int) -> tuple[Budget, int]:
    """A budget and a number of tests whose trials together see about so many rows.

    Repeats go first, then tests, and then trials, of which a dozen remain.
    """
    trials = budget.particles * budget.iterations
    repeats = int(np.clip(rows_in_all / rows / trials, 1, budget.repeats))
    rows = min(rows, max(int(rows_in_all / trials), _LEAST_TUNING_TESTS))
    share = min(np.sqrt(rows_in_all / rows / trials), 1)
    particles = max(round(share * budget.particles), min(4, budget.particles))
    iterations = max(round(share * budget.iterations), min(3, budget.iterations))
    return Budget(particles=particles, iterations=iterations, repeats=repeats), rows


def _least_squares(features: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A constant, and then each feature's weight."""
    x, mean, spread = standardised(features)
    weights = np.linalg.solve(x.T @ x + _RIDGE * np.eye(x.shape[1]), x.T @ (y - y.mean())) / spread
    return np.append(y.mean() - mean @ weights, weights)


def _trend(name: str, features: np.ndarray, y: np.ndarray) -> Product:
    """What a candidate starts from: a power law, or else the median."""
    if name in ("trees", MEDIAN):
        return Product(np.append(np.log(np.median(y)), np.zeros(features.shape[1]))[None])
    return Product(_least_squares(features, np.log(y))[None])


def _network(
    law: Product,
    features: np.ndarray,
    y: np.ndarray,
    recipe: Recipe[TableSettings],
    work: Workspace,
) -> Product:
    """Units that start as equal shares of a power law, and may depart from it."""
    settings, (x, mean, spread) = recipe.task.network, standardised(features)
    left = np.log(y / law.predict(features))
    problem = _Departures(x, left, settings.units, left.std() / settings.prior_spread)
    rng = np.random.default_rng(recipe.seed)
    found = train(problem, settings.trainer, rng, work, np.zeros(len(problem.low))).position
    found = found.reshape(settings.units, -1)
    powers = found[:, 1:] / spread
    constants = found[:, 0] - powers @ mean - np.log(settings.units)
    return Product(law.exponents + np.column_stack([constants, powers]))


class _Departures:
    """Least squares of ln(the mean of some units) on what a power law leaves, with a prior."""

    def __init__(self, x: np.ndarray, left: np.ndarray, units: int, prior_weight: float) -> None:
        self._x, self._left, self._units = np.vstack([np.ones(len(x)), x.T]), left, units
        self._prior_weight = max(prior_weight, 1e-6)
        self.high = np.full(units * len(self._x), _BOUND / np.sqrt(len(self._x)))
        self.low = -self.high

    def losses(self, positions: np.ndarray) -> np.ndarray:
        outputs = unit_outputs(positions.reshape(len(positions), self._units, -1), self._x)
        squares = ((np.log(outputs.mean(axis=1)) - self._left) ** 2).sum(axis=1)
        return (squares + self._prior_weight**2 * (positions**2).sum(axis=1)) / len(self._left)

    def linearise(self, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        outputs = unit_outputs(position.reshape(self._units, -1), self._x)
        slopes = ((outputs / outputs.sum(axis=0))[:, None] * self._x).reshape(len(position), -1)
        errors = np.log(outputs.mean(axis=0)) - self._left
        prior = self._prior_weight * np.eye(len(position))
        return np.concatenate([errors, prior @ position]), np.vstack([slopes.T, prior])
