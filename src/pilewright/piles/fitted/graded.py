"""The default calibration: by installation and kind of ground data, narrowing toward failure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilewright.learning.metrics import shares
from pilewright.piles.data.piles import LoadTests, Piles
from pilewright.piles.fitted import calibration
from pilewright.piles.fitted.calibration import Calibration, HeldOut, Widths, normal_half_width
from pilewright.piles.fitted.capacity import CapacityBias, total
from pilewright.piles.fitted.tested_range import PileRange
from pilewright.piles.models.failure import LoadAt

_WIDENINGS = np.linspace(0, 1, 21)
_STEEPEST = 0.9
"""An interval that widened as fast as the load fell would have an upper edge that falls."""


@dataclass(frozen=True)
class GradedCalibration(Calibration):
    """A model's errors on held-out sites, for each `Piles.evidence` and for all together.

    An error is divided by 1 + widening × shortfall, where the shortfall is the log of the load at
    10% of the diameter over the load, up to `most_shortfall`. A class without enough sites, or
    piles at a criterion, leans on the others in proportion, and takes a further scatter for that.
    """

    widening: list[float]
    """Below and above the prediction."""
    class_sites: dict[str, int]
    enough_sites: int = 15
    enough_piles: int = 20
    borrowed_scatter: float = 0.3
    usual_scatter: float = calibration.USUAL_SCATTER
    most_shortfall: float = 2.5

    @classmethod
    def of(cls, tests: LoadTests, held_out: HeldOut) -> "GradedCalibration":
        folds = [(model, tests[rows]) for model, rows in held_out]
        piles = tests.piles[np.concatenate([rows for _, rows in held_out])]
        errors = np.concatenate([calibration.point_errors(*fold) for fold in folds])
        shortfall = np.concatenate(
            [
                _shortfall(t.piles, total(m.response(t.piles)), cls.most_shortfall)(t.settlement_mm)
                for m, t in folds
            ]
        )
        weights, above = shares(piles.identity), errors > 0
        parts = errors, shortfall, weights, piles.evidence
        widening = [_likeliest(*(each[side] for each in parts)) for side in (~above, above)]
        errors = errors / (1 + np.take(widening, above) * shortfall)

        bands = {"pooled": calibration.sides(errors, piles.identity)}
        sites = pd.Series(piles.site_id).groupby(piles.evidence).nunique().to_dict()
        for name in sites:
            rows = piles.evidence == name
            bands[name] = calibration.sides(errors[rows], piles.identity[rows])
        capacities = calibration.capacity_biases(folds, levels=[0, 1])
        return cls(bands, capacities, len(set(piles.site_id)), widening, sites)

    def widths(self, piles: Piles, level: float, known: PileRange, load_at: LoadAt) -> Widths:
        names, which = np.unique(piles.evidence, return_inverse=True)
        at_failure = np.reshape([self._at_failure(name, level) for name in names], (-1, 2))[which].T
        growth = np.minimum(at_failure * np.c_[self.widening], _STEEPEST)
        shortfall = _shortfall(piles, load_at, self.most_shortfall)
        return lambda settlement_mm: at_failure + growth * shortfall(settlement_mm)

    def _at_failure(self, name: str, level: float) -> np.ndarray:
        pooled, own = (
            np.array([side.half_width(level) for side in self.bands.get(key, self.bands["pooled"])])
            for key in ("pooled", name)
        )
        z, sites = normal_half_width(level), self.class_sites.get(name, 0)
        rough = np.maximum(pooled, self.usual_scatter * z)
        pooled = _blend(self.sites, self.enough_sites, pooled, rough)
        others = 1 - sites / sum(self.class_sites.values())
        borrowed = np.hypot(pooled, self.borrowed_scatter * z * np.sqrt(others))
        return _blend(sites, self.enough_sites, own, borrowed)

    def factors(self, criterion: str, piles: Piles, known: PileRange) -> np.ndarray:
        factors = np.full(len(piles), np.nan)
        for name in np.unique(piles.evidence):
            if bias := self.bias(criterion, name):
                factors = np.where(piles.evidence == name, bias.factor(), factors)
        return factors

    def bias(self, criterion: str, evidence: str) -> CapacityBias | None:
        """A class's bias, if any pile of its kind reached the criterion.

        With few piles of its own, it leans on those that reached the other criterion, and then on
        all the piles of its kind.
        """
        found = self.capacities[criterion]
        if not (kind := found.get(evidence.partition(",")[0])):
            return None
        others = 1 - (found[evidence].piles if evidence in found else 0) / kind.piles
        moments = np.array([kind.mean, np.log1p(kind.cov**2) + self.borrowed_scatter**2 * others])
        for name in sorted(self.capacities, key=lambda name: name == criterion):
            if own := self.capacities[name].get(evidence):
                measured = np.array([own.mean, np.log1p(own.cov**2)])
                moments = _blend(own.piles, self.enough_piles, measured, moments)
        return CapacityBias(kind.piles, moments[0], np.sqrt(np.expm1(moments[1])))

    def borrows(self, piles: Piles, known: PileRange) -> np.ndarray:
        few = [
            name
            for name in np.unique(piles.evidence)
            if self.class_sites.get(name, 0) < calibration.LEAST_SITES
        ]
        return np.isin(piles.evidence, few)


def _blend(count: int, enough: int, own: np.ndarray, borrowed: np.ndarray) -> np.ndarray:
    """One site or pile says nothing of scatter, and each further one counts for a little."""
    return borrowed + np.clip((count - 1) / (enough - 1), 0, 1) * (own - borrowed)


def _shortfall(piles: Piles, load_at: LoadAt, most: float) -> LoadAt:
    failure_kn = load_at(100 * piles.diameter_m)
    return lambda s: np.log(failure_kn / load_at(s).clip(failure_kn * np.exp(-most), failure_kn))


def _likeliest(
    errors: np.ndarray, shortfall: np.ndarray, weights: np.ndarray, classes: np.ndarray
) -> float:
    """The widening under which some errors are likeliest, as half-normal with a scale by class."""
    if not errors.any():
        return 0.0
    scales, by_class = 1 + _WIDENINGS[:, None] * shortfall, classes[:, None] == np.unique(classes)
    squares = (errors / scales) ** 2 @ (weights[:, None] * by_class) + 1e-12
    misfit = np.log(squares) @ (weights @ by_class) / 2 + np.log(scales) @ weights
    return float(_WIDENINGS[misfit.argmin()])
