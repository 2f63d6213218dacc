"""Pile models and baselines as scikit-learn estimators of the load in kN at a settlement."""

from functools import partial
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from pilewright.errors import InputError
from pilewright.learning.boosting import BoostedTreesRegressor
from pilewright.learning.outliers import within_reach
from pilewright.learning.splits import Split, group_folds
from pilewright.learning.trainers import TrainerSettings
from pilewright.learning.workspace import Workspace
from pilewright.piles.data.capacities import capacity_settlement_mm
from pilewright.piles.data.cases import check_points
from pilewright.piles.data.piles import LoadTests, Points
from pilewright.piles.fitted.calibration import Calibration
from pilewright.piles.fitted.graded import GradedCalibration
from pilewright.piles.fitted.predictor import PilePredictor
from pilewright.piles.fitted.screening import gross_load_errors
from pilewright.piles.fitted.tested_range import PileRange
from pilewright.piles.models.catalogue import MODELS
from pilewright.piles.models.network import features
from pilewright.piles.models.protocol import PileModel
from pilewright.piles.models.published import published_load_kn
from pilewright.piles.settings import PileSettings, TreeBaseline
from pilewright.studies.settings import SearchSettings
from pilewright.studies.trees import tune_trees

Inputs: TypeAlias = pd.DataFrame | Points
"""A user's table of piles and settlements, which is checked, or points that have been."""


def _points(X: Inputs) -> Points:
    return X if isinstance(X, Points) else check_points(X)


def _load_tests(X: Inputs, y: ArrayLike) -> LoadTests:
    points, load_kn = _points(X), np.array(y, dtype=float).ravel()
    if len(load_kn) != len(points):
        raise InputError(f"X has {len(points)} rows and y has {len(load_kn)}; give one load a row.")
    if len(bad := np.flatnonzero(~np.isfinite(load_kn) | (load_kn < 0))):
        raise InputError(f"y[{bad[0]}] is {load_kn[bad[0]]}; give each load in kN, 0 or more.")
    at_mm = capacity_settlement_mm(points, load_kn)
    tests = LoadTests(points.piles, at_mm, load_kn, criterion=points.criterion).for_fitting()
    if not len(tests):
        raise InputError("No row has both a load and a settlement; add loading points.")
    return tests


class PileRegressor(RegressorMixin, BaseEstimator):
    """The pile model that `settings.model` names, with an interval.

    The interval comes from further fits that each hold out some sites. They start afresh, and not
    from the weights that saw those sites. If `settings.robust`, gross errors are set aside.
    """

    def __init__(self, settings: PileSettings, seed: int = 0) -> None:
        self.settings = settings
        self.seed = seed

    def fit(self, X: Inputs, y: ArrayLike, workspace: Workspace | None = None) -> Self:
        given, workspace = _load_tests(X, y), workspace or Workspace()
        off = gross_load_errors(given) if self.settings.robust else np.zeros(len(given))
        if not len(tests := given[off == 0]):
            raise InputError("The loads of each curve contradict each other; check them.")
        splits, quick = self._calibration_splits(tests), without_swarm(self.settings)
        jobs = [(workspace, partial(_train, tests, self.settings, self.seed))]
        for fold, (train, _) in enumerate(splits):
            within = workspace.within(fold=f"{workspace.fold}/calibration/{fold}")
            jobs.append((within, partial(_train, tests[train], quick, self.seed)))
        model, *others = workspace.run(f"Fit {workspace.search}", jobs)
        held_out = [(other, rows) for other, (_, rows) in zip(others, splits, strict=True)]
        held_out = held_out or [(model, np.arange(len(tests)))]
        calibration = (GradedCalibration if self.settings.calibration.graded else Calibration).of(
            tests, held_out
        )
        # A pile that was set aside vouches for piles like it only if it erred on the safe side,
        # and if the slip is not in an input.
        near = within_reach(_sizes(given), _sizes(tests)).all(axis=1)
        self.predictor_ = PilePredictor(model, calibration, PileRange.of(given[near & (off >= 0)]))
        return self

    def predict(self, X: Inputs) -> np.ndarray:
        """The load in kN at each row's `settlement_mm`, with no range check."""
        check_is_fitted(self)
        return self.predictor_.model.load_kn(_points(X))

    def predict_interval(self, X: Inputs, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        points = _points(X)
        return self.predictor_.forecast(points.piles, level).load_kn(points)[1:]

    def _calibration_splits(self, tests: LoadTests) -> list[Split]:
        """Folds of sites; of piles if there is one site; and none if there is one pile."""
        for groups in (tests.piles.site_id, tests.piles.pile_id):
            if len(set(groups)) > 1:
                rng = np.random.default_rng(self.seed)
                return group_folds(groups, self.settings.calibration.folds, rng)
        return []


def _train(tests: LoadTests, settings: PileSettings, seed: int, workspace: Workspace) -> PileModel:
    return MODELS[settings.model].fit(tests, settings, np.random.default_rng(seed), workspace)


def without_swarm(settings: PileSettings) -> PileSettings:
    """The same settings, but training by the calibration's few Levenberg-Marquardt steps alone."""
    steps = settings.calibration.bp_steps
    trainer = TrainerSettings(
        method="bp", particles=2, cycles=1, swarm_iterations=1, bp_steps=steps
    )
    layered = settings.layered.model_copy(
        update={
            "trainer": trainer.model_copy(
                update={"bp_steps": min(steps, settings.layered.trainer.bp_steps)}
            )
        }
    )
    return settings.model_copy(update={"trainer": trainer, "layered": layered})


class PileTrees(RegressorMixin, BaseEstimator):
    """The GBDT-PSO baseline: boosted trees on log load, from the network's inputs and the sizes."""

    def __init__(self, baseline: TreeBaseline, search: SearchSettings, seed: int = 0) -> None:
        self.baseline = baseline
        self.search = search
        self.seed = seed

    def fit(self, X: Inputs, y: ArrayLike, workspace: Workspace | None = None) -> Self:
        tests, baseline = _load_tests(X, y), self.baseline
        columns, log_load = _tree_features(tests), np.log(tests.load_kn)
        trees = tuple(min(end, baseline.most_trees) for end in self.search.ranges.n_estimators)
        ranges = self.search.ranges.model_copy(update={"n_estimators": trees})
        search = self.search.model_copy(update={"folds": baseline.folds, "ranges": ranges})
        data, work = (columns, log_load, tests.piles.site_id), workspace or Workspace()
        settings = tune_trees(*data, search, self.seed, work, logged=True, budget=baseline.budget)
        self.trees_ = BoostedTreesRegressor(**settings).fit(columns, log_load)
        return self

    def predict(self, X: Inputs) -> np.ndarray:
        return np.exp(self.trees_.predict(_tree_features(_points(X))))


def _sizes(points: Points) -> np.ndarray:
    piles = points.piles
    return np.column_stack(
        [piles.diameter_m, piles.length_m, piles.soil.n_shaft, piles.soil.n_base]
    )


def _tree_features(points: Points) -> np.ndarray:
    piles = points.piles
    # A capacity's own settlement would give its load away.
    at_mm = capacity_settlement_mm(points, published_load_kn(points))
    return np.column_stack([*features(piles, at_mm)[1:], _sizes(points)])
