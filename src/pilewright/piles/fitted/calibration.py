"""How wrong a pile model is on sites that it did not see: its intervals and capacities' bias."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pilewright.learning.intervals import ErrorBand
from pilewright.learning.metrics import log_errors, shares
from pilewright.piles.data.piles import KINDS, LoadTests, Piles
from pilewright.piles.fitted.capacity import CapacityBias, capacity_ratios, total
from pilewright.piles.fitted.tested_range import PileRange
from pilewright.piles.fitted.update import Update
from pilewright.piles.models.failure import CRITERIA, LoadAt
from pilewright.piles.models.protocol import PileModel

LEAST_SITES = 10
"""An installation with fewer sites uses the pooled errors. Fewer in all cannot narrow a band."""

USUAL_SCATTER = 0.45  # Of log load between piles, on the public tests.
_USUAL_UPDATE_ERROR = 1.4  # Of an updated curve, in its own standard deviations, likewise.
_PILES_AT_ONCE = 25
CONE_SCATTER = 0.3
"""The log standard deviation allowed for a blow count converted from a cone: a convention.

Models of format 1 use it and do not store it, so it may not change.
"""

HeldOut = Sequence[tuple[PileModel, Any]]
Folds = Sequence[tuple[PileModel, LoadTests]]
Widths = Callable[[np.ndarray], np.ndarray]
"""From a settlement for each pile, to how far its interval reaches below and above its log load."""


def normal_half_width(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


@dataclass(frozen=True)
class Calibration:
    """A model's errors on held-out sites, which give an interval of one ratio at every settlement.

    `bands` has the errors below and above the prediction: `pooled`, for each kind of pile with
    enough sites, and `updated` (on a curve's second half, given its first, in the update's standard
    deviations). Their groups are piles. `capacities` is by criterion, then by kind of pile.
    """

    bands: dict[str, list[ErrorBand]]
    capacities: dict[str, dict[str, CapacityBias]]
    sites: int

    @classmethod
    def of(cls, tests: LoadTests, held_out: HeldOut) -> "Calibration":
        """Calibrate on some models, each with the rows of `tests` that it was not fitted to."""
        folds = [(model, tests[rows]) for model, rows in held_out]
        errors = np.concatenate([point_errors(*fold) for fold in folds])
        piles = tests.piles[np.concatenate([rows for _, rows in held_out])]
        bands = {"pooled": sides(errors, piles.identity, by_pile=False)}
        for kind in KINDS:
            rows = piles.kind == kind
            if len(set(piles.site_id[rows])) >= LEAST_SITES:
                bands[kind] = sides(errors[rows], piles.identity[rows], by_pile=False)
        bands |= updated_bands(folds, by_pile=False)
        return cls(bands, capacity_biases(folds, levels=[0]), len(set(piles.site_id)))

    def widths(self, piles: Piles, level: float, known: PileRange, load_at: LoadAt) -> Widths:
        """The interval of some piles, whose curves are `load_at`."""
        driven, bored = (
            self._widths(self.bands.get(kind, self.bands["pooled"]), level, USUAL_SCATTER)
            for kind in KINDS
        )
        conversion = CONE_SCATTER * normal_half_width(level) * self.borrows(piles, known)
        widths = np.hypot(np.where(piles.kind == "driven", driven, bored), conversion)
        return lambda _: widths

    def factors(
        self, criterion: str, piles: Piles, known: PileRange, updated: ArrayLike
    ) -> np.ndarray:
        """Each pile's resistance factor, or NaN where too few piles reached the criterion."""
        factors, scatter = np.full(len(piles), np.nan), CONE_SCATTER * self.borrows(piles, known)
        for kind, bias in self.capacities[criterion].items():
            factors = np.where(piles.kind == kind, bias.factor(scatter, updated), factors)
        return factors

    def borrows(self, piles: Piles, known: PileRange) -> np.ndarray:
        """A mask of the piles whose errors are taken from tests with other kinds of ground data."""
        return known.lacks_spt(piles)

    def updated_widths(self, level: float) -> np.ndarray:
        """The widths for a pile with a test of its own, in the update's standard deviations."""
        return self._widths(self.bands.get("updated", []), level, _USUAL_UPDATE_ERROR)

    def _widths(self, bands: list[ErrorBand], level: float, usual_scatter: float) -> np.ndarray:
        measured = np.array([[side.half_width(level)] for side in bands] or [[0.0], [0.0]])
        if bands and self.sites >= LEAST_SITES:
            return measured
        return np.maximum(measured, usual_scatter * normal_half_width(level))


def point_errors(model: PileModel, tests: LoadTests) -> np.ndarray:
    """The log errors of load at the tests' own settlements, which for a capacity is on its line."""
    return log_errors(tests.load_kn, total(model.response(tests.piles))(tests.settlement_mm))


def sides(errors: np.ndarray, piles: ArrayLike, by_pile: bool = True) -> list[ErrorBand]:
    """One band for the errors below the prediction, and one for those above, which are larger."""
    weights = shares(piles) if by_pile else np.ones(len(errors))
    masks = (side | (not side.any()) for side in (errors < 0, errors > 0))
    return [ErrorBand.from_errors(errors[side], piles, weights[side]) for side in masks]


def capacity_biases(folds: Folds, levels: Sequence[int]) -> dict[str, dict[str, CapacityBias]]:
    """By criterion, the bias of each kind of pile (level 0) or of each `evidence` (level 1)."""
    ratios = {c: pd.concat([capacity_ratios(*fold, c) for fold in folds]) for c in CRITERIA}
    return {
        criterion: {
            str(name): CapacityBias.of(some)
            for at in levels
            for name, some in found.groupby(level=at)
        }
        for criterion, found in ratios.items()
    }


def updated_bands(folds: Folds, by_pile: bool = True) -> dict[str, list[ErrorBand]]:
    if not (found := [errors for fold in folds for errors in _updated_errors(*fold)]):
        return {}
    late = pd.concat(found)
    return {"updated": sides(late.to_numpy(), late.index, by_pile)}


def _updated_errors(model: PileModel, tests: LoadTests) -> list[pd.Series]:
    """Standardised errors by pile, when each pile is updated from its own first half alone."""
    tests, found = tests[tests.has_curve], []
    for block in np.unique(tests.pile // _PILES_AT_ONCE):
        some = tests[tests.pile // _PILES_AT_ONCE == block]
        early, late = some[some.first_half()], some[~some.first_half()]
        shifts = Update.learn(model, early, correlation=0).of(late.piles)
        respond = model.response(late.piles)
        errors = log_errors(late.load_kn, total(shifts.apply(respond))(late.settlement_mm))
        scatter, _ = shifts.scatter(respond, late.settlement_mm)
        found.append(pd.Series(errors / scatter, late.piles.identity))
    return found
