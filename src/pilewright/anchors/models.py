"""Estimators of an anchor's capacity and mobilisation: the default, the paper's and baselines."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import lsq_linear
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from pilewright.anchors import forms
from pilewright.anchors.columns import MOST_MOBILISATION
from pilewright.anchors.forms import CAPACITY, CONDITIONS, INPUTS, MOBILISATION, TARGETS, Form
from pilewright.anchors.predictor import AnchorPredictor, tested_spans
from pilewright.anchors.table import complete_inputs
from pilewright.errors import InputError
from pilewright.learning.boosting import BoostedTreesRegressor
from pilewright.learning.intervals import ErrorBand
from pilewright.learning.metrics import log_errors
from pilewright.learning.splits import group_folds
from pilewright.learning.trees import TreeEnsemble
from pilewright.learning.workspace import Workspace
from pilewright.studies.settings import SearchSettings
from pilewright.studies.trees import tune_trees

_RIDGE = 1e-3  # Just enough to give a term that never varied no weight.
_MOST_KNOTS = 16


def geometries(tests: pd.DataFrame) -> np.ndarray:
    """Each test's group. Tests of one shape are near-repeats, whatever their size or density."""
    shapes = tests[INPUTS[:3]].to_numpy(dtype=float)
    return np.array([f"n {n:g}, S/D {s:.3g}, H/D {h:.3g}" for n, s, h in shapes])


@dataclass(frozen=True)
class _Boosting:
    """A boosting problem: what the trees are to learn, and how a form is made from them."""

    X: np.ndarray
    y: np.ndarray
    logged: bool
    form_of: Callable[[TreeEnsemble], Form]

    def fit(self, settings: dict[str, Any]) -> Form:
        return self.form_of(BoostedTreesRegressor(**settings).fit(self.X, self.y).ensemble_)


def _after_trend(target: str, tests: pd.DataFrame, y: np.ndarray) -> _Boosting:
    depths = np.unique(tests["embedment_ratio"])
    knots = np.quantile(depths, np.linspace(0, 1, min(len(depths), _MOST_KNOTS))).tolist()
    known, terms = forms.trend_terms(target, tests, knots[-1])
    gap, count = np.log(y) - known, terms.shape[1]
    weights = lsq_linear(
        np.vstack([terms - terms.mean(axis=0), np.sqrt(_RIDGE) * np.eye(count)]),
        np.concatenate([gap - gap.mean(), np.zeros(count)]),
        # Neither term may make capacity fall with depth.
        bounds=([-forms.LEAST_GROWTH, 0] if target == CAPACITY else -np.inf, np.inf),
        method="bvls",
    ).x
    intercept = float(np.mean(gap - terms @ weights))
    form_of = partial(forms.CorrectedTrend, target, intercept, weights.tolist(), knots)
    remainder = gap - terms @ weights - intercept
    return _Boosting(tests[INPUTS].to_numpy(dtype=float), remainder, logged=True, form_of=form_of)


def _from_nothing(target: str, tests: pd.DataFrame, y: np.ndarray) -> _Boosting:
    # The paper's tests share one size and one dry sand. Others must be told apart.
    conditions = tests[CONDITIONS].to_numpy(dtype=float)
    mixed = (np.ptp(conditions, axis=0) > [0, 0.1 * conditions[:, 1].max()]).any()
    features = INPUTS + CONDITIONS if mixed else INPUTS
    form_of = partial(forms.PlainTrees, features, float(y.min()) / 10)
    return _Boosting(tests[features].to_numpy(dtype=float), y, logged=False, form_of=form_of)


_MODELS = {"mechanics": _after_trend, "paper": _from_nothing}


def require_geometries(target: str, groups: np.ndarray, needed: int) -> None:
    if (found := len(set(groups))) < needed:
        raise InputError(
            f"The tests that give {target} have {found} different geometries (helices, spacing "
            f"and depth), and the folds need {needed}; add tests or lower search.folds."
        )


def _measured(X: pd.DataFrame, y: ArrayLike) -> dict[str, tuple[pd.DataFrame, np.ndarray]]:
    """The tests that measured each target, with their checked values."""
    frame = pd.DataFrame(y)
    named = set(TARGETS) <= set(frame.columns)
    values = (frame[list(TARGETS)] if named else frame).to_numpy(float, na_value=np.nan)
    if values.shape != (len(X), 2):
        raise InputError(
            f"y has shape {values.shape}; give {len(X)} rows of two columns: {', '.join(TARGETS)}."
        )
    given = ~np.isnan(values) | [True, False]
    for row, column in np.argwhere(given & ~(np.isfinite(values) & (values > 0)))[:1]:
        raise InputError(
            f"y, row {row}: {TARGETS[column]} is {values[row, column]}; give a positive number."
        )
    for row in np.flatnonzero(values[:, 1] > MOST_MOBILISATION)[:1]:
        raise InputError(
            f"y, row {row}: {MOBILISATION} is {values[row, 1]}; give capacity first, "
            "then the movement over the diameter."
        )
    return {t: (X[given[:, k]], values[given[:, k], k]) for k, t in enumerate(TARGETS)}


class AnchorRegressor(RegressorMixin, BaseEstimator):
    """GBDT-PSO for capacity and mobilisation, with intervals from held-out geometries.

    `model="mechanics"` boosts what a mechanics trend leaves; `model="paper"` boosts the targets
    themselves. `y` has two columns, capacity then mobilisation, which may be blank.
    """

    def __init__(
        self, model: str, search: SearchSettings, calibration_folds: int, random_state: int
    ) -> None:
        self.model = model
        self.search = search
        self.calibration_folds = calibration_folds
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: ArrayLike, workspace: Workspace | None = None) -> Self:
        X = complete_inputs(X)
        measured = _measured(X, y)
        fitted, bands, self.best_params_ = {}, {}, {}
        with nullcontext(workspace) if workspace else Workspace.on_all_cores() as work:
            for target, (tests, values) in measured.items():
                groups = geometries(tests)
                require_geometries(target, groups, self.search.folds)
                task = _MODELS[self.model](target, tests, values)
                data = task.X, task.y, groups, self.search, self.random_state
                self.best_params_[target] = tune_trees(
                    *data, work.within(target), logged=task.logged
                )
                fitted[target] = task.fit(self.best_params_[target])
                bands[target] = self._calibrate(target, tests, values, groups)
        support = {f"{n:.0f}": int(k) for n, k in X["helix_count"].value_counts().items()}
        spans, narrower = tested_spans(X), tested_spans(measured[MOBILISATION][0])
        self.predictor_ = AnchorPredictor(
            self.model, fitted, bands, spans, support, narrower if narrower != spans else []
        )
        return self

    def _calibrate(
        self, target: str, tests: pd.DataFrame, y: np.ndarray, groups: np.ndarray
    ) -> ErrorBand:
        """Refit trend and trees without each group, reusing the search's winning settings."""
        predicted = np.empty(len(y))
        rng = np.random.default_rng([self.random_state, 1])
        for train, test in group_folds(groups, self.calibration_folds, rng):
            task = _MODELS[self.model](target, tests.iloc[train], y[train])
            predicted[test] = task.fit(self.best_params_[target]).predict(tests.iloc[test])
        return ErrorBand.from_errors(log_errors(y, predicted), groups)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Capacity (kN) and mobilisation (up/D), shaped (rows, 2), with no range check."""
        check_is_fitted(self)
        cases = complete_inputs(X)
        return np.column_stack([self.predictor_.forms[t].predict(cases) for t in TARGETS])

    def predict_interval(
        self, X: pd.DataFrame, level: float = 0.9
    ) -> tuple[np.ndarray, np.ndarray]:
        predicted = self.predict(X)
        factors = np.exp([self.predictor_.bands[t].half_width(level) for t in TARGETS])
        return predicted / factors, predicted * factors


class FixedTrees(RegressorMixin, BaseEstimator):
    """The paper's form with given settings for each target, and no search."""

    def __init__(self, settings: dict[str, dict[str, Any]]) -> None:
        self.settings = settings

    def fit(self, X: pd.DataFrame, y: ArrayLike, workspace: Workspace | None = None) -> Self:
        self.forms_ = [
            _from_nothing(target, *measured).fit(self.settings[target])
            for target, measured in _measured(X, y).items()
        ]
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.column_stack([form.predict(X) for form in self.forms_])
