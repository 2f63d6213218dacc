"""Estimators of a pile's load at a settlement: either product-unit model, and boosted trees."""

from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from pilewright.errors import InputError
from pilewright.learning.boosting import BoostedTreesRegressor
from pilewright.learning.splits import Split, group_folds
from pilewright.learning.trainers import TrainerSettings
from pilewright.learning.workspace import Workspace
from pilewright.piles.data.cases import complete_inputs
from pilewright.piles.fitted.calibration import Calibration
from pilewright.piles.fitted.capacity import Curve
from pilewright.piles.fitted.predictor import PilePredictor
from pilewright.piles.fitted.tested_range import Coverage
from pilewright.piles.models.fleming_units.fit import fit_mechanics
from pilewright.piles.models.fleming_units.model import inputs
from pilewright.piles.models.network.fit import NetworkSettings, fit_network
from pilewright.piles.models.network.model import features
from pilewright.piles.settings import TaskSettings, TreeBaseline
from pilewright.studies.settings import SearchSettings
from pilewright.studies.trees import tune_trees


def loading_points(X: pd.DataFrame, y: ArrayLike) -> pd.DataFrame:
    """The checked rows that have a load and a settlement, each with its pile and its site.

    Without a `pile_id`, rows that describe the same pile are one. A pile with no site is its own.
    """
    piles = complete_inputs(X, settlement=True).reset_index(drop=True)
    load_kn = np.asarray(y, dtype=float).ravel()
    if len(load_kn) != len(piles):
        raise InputError(f"X has {len(piles)} rows and y has {len(load_kn)}; give one load a row.")
    if len(bad := np.flatnonzero(~np.isfinite(load_kn) | (load_kn < 0))):
        raise InputError(f"y[{bad[0]}] is {load_kn[bad[0]]}; give each load in kN, 0 or more.")
    site, name = (
        piles.get(column, pd.Series("", piles.index)).astype(str).fillna("")
        for column in ("site_id", "pile_id")
    )
    described = pd.DataFrame(inputs(piles)).assign(site=site, name=name)
    pile = "pile " + described.groupby(list(described)).ngroup().astype(str)
    points = piles.assign(load_kn=load_kn, pile_id=pile, site_id=site.mask(site == "", pile))
    points = points[(load_kn > 0) & (points["settlement_mm"] > 0)]
    if points.empty:
        raise InputError("No row has both a load and a settlement; add loading points.")
    return points.sort_values(["pile_id", "load_kn", "settlement_mm"], ignore_index=True)


def network_settings(settings: TaskSettings) -> NetworkSettings:
    return NetworkSettings(**dict(settings.network), trainer=settings.trainer)


class PileRegressor(RegressorMixin, BaseEstimator):
    """The model that `settings.model` names. `X` has the pile table's columns, and `y` is in kN.

    The interval comes from further fits that each hold out some sites. They start afresh, and not
    from the weights that saw those sites.
    """

    def __init__(self, settings: TaskSettings, seed: int = 0) -> None:
        self.settings = settings
        self.seed = seed

    def fit(self, X: pd.DataFrame, y: ArrayLike, workspace: Workspace | None = None) -> Self:
        points, workspace = loading_points(X, y), workspace or Workspace()
        splits, quick = self._calibration_splits(points), by_bp_alone(self.settings)
        jobs = [(workspace, partial(_train, points, self.settings, self.seed))]
        for fold, (train, _) in enumerate(splits):
            within = workspace.within(fold=f"{workspace.fold}/calibration/{fold}")
            jobs.append((within, partial(_train, points.iloc[train], quick, self.seed)))
        curve, *others = workspace.run(f"Fit {workspace.search}", jobs)
        folds = [(fit, points.iloc[test]) for fit, (_, test) in zip(others, splits, strict=True)]
        calibration = Calibration.of(folds or [(curve, points)])
        self.predictor_ = PilePredictor(curve, calibration, Coverage.of(points))
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """The load in kN at each row's `settlement_mm`, with no range check."""
        check_is_fitted(self)
        return np.add(*self.predictor_.curve.parts_kn(complete_inputs(X, settlement=True)))

    def predict_interval(
        self, X: pd.DataFrame, level: float = 0.9
    ) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        piles = complete_inputs(X, settlement=True)
        curves = self.predictor_.forecast(piles, level).curves()
        settlement_mm = piles["settlement_mm"].to_numpy()
        return curves["_low"](settlement_mm), curves["_high"](settlement_mm)

    def _calibration_splits(self, points: pd.DataFrame) -> list[Split]:
        """Folds of sites; of piles if there is one site; and none if there is one pile."""
        groups = points["site_id" if points["site_id"].nunique() > 1 else "pile_id"]
        if groups.nunique() < 2:
            return []
        rng = np.random.default_rng(self.seed)
        return group_folds(groups, self.settings.calibration.folds, rng)


def _train(points: pd.DataFrame, settings: TaskSettings, seed: int, workspace: Workspace) -> Curve:
    load_kn, rng = points["load_kn"].to_numpy(), np.random.default_rng(seed)
    if settings.model == "paper":
        return fit_network(points, load_kn, network_settings(settings), rng, workspace)
    return fit_mechanics(points, load_kn, settings.mechanics, settings.trainer, rng, workspace)


def by_bp_alone(settings: TaskSettings) -> TaskSettings:
    """The same model, trained within the calibration's number of BP steps."""
    steps = settings.calibration.bp_steps
    trainer = TrainerSettings(
        method="bp", particles=2, cycles=1, swarm_iterations=1, bp_steps=steps
    )
    return settings.model_copy(update={"trainer": trainer})


class PileTrees(RegressorMixin, BaseEstimator):
    """GBDT-PSO on the logarithm of load, from the inputs of the paper's network and the pile's."""

    def __init__(self, baseline: TreeBaseline, search: SearchSettings, seed: int = 0) -> None:
        self.baseline = baseline
        self.search = search
        self.seed = seed

    def fit(self, X: pd.DataFrame, y: ArrayLike, workspace: Workspace | None = None) -> Self:
        points, baseline = loading_points(X, y), self.baseline
        columns, log_load = _tree_features(points), np.log(points["load_kn"].to_numpy())
        trees = tuple(min(end, baseline.most_trees) for end in self.search.ranges.n_estimators)
        ranges = self.search.ranges.model_copy(update={"n_estimators": trees})
        settings = tune_trees(
            columns,
            log_load,
            points["site_id"],
            self.search.model_copy(update={"folds": baseline.folds, "ranges": ranges}),
            self.seed,
            workspace or Workspace(),
            logged=True,
            budget=baseline.budget,
        )
        self.trees_ = BoostedTreesRegressor(**settings).fit(columns, log_load)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.exp(self.trees_.predict(_tree_features(X)))


def _tree_features(piles: pd.DataFrame) -> np.ndarray:
    sizes = piles[["diameter_m", "length_m", "n_shaft", "n_base"]].to_numpy()
    return np.column_stack([features(piles)[1:].T, sizes])
