"""How wrong a pile model is on sites that it did not see: its intervals and capacities' bias."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pilewright.learning.intervals import ErrorBand
from pilewright.learning.metrics import log_errors, shares
from pilewright.piles.data.piles import KINDS, LoadTests, Piles
from pilewright.piles.fitted.capacity import CRITERIA, CapacityBias, capacity_ratios, total
from pilewright.piles.fitted.update import Update
from pilewright.piles.models.protocol import PileModel

LEAST_SITES = 10
"""An installation with fewer sites uses the pooled errors. Fewer in all cannot narrow a band."""

_USUAL_SCATTER = 0.45  # Of log load between piles, on the public tests.
_USUAL_UPDATE_ERROR = 1.4  # Of an updated curve, in its own standard deviations, likewise.
_PILES_AT_ONCE = 25


def normal_half_width(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


@dataclass(frozen=True)
class Calibration:
    """A model's errors on held-out sites, from which its intervals and factors come.

    `bands` has the errors below and above the prediction: `pooled`, for each kind of pile with
    enough sites, and `updated` (on a curve's second half, given its first, in the update's standard
    deviations). Their groups are piles. `capacities` is by criterion, then by kind of pile.
    """

    bands: dict[str, list[ErrorBand]]
    capacities: dict[str, dict[str, CapacityBias]]
    sites: int

    @classmethod
    def of(
        cls, tests: LoadTests, held_out: Sequence[tuple[PileModel, Any]], by_pile: bool = True
    ) -> "Calibration":
        """Calibrate on some models, each with the rows of `tests` that it was not fitted to.

        Each pile counts once if `by_pile`, and otherwise each reading does.
        """
        folds = [(model, tests[rows]) for model, rows in held_out]
        errors = np.concatenate([log_errors(t.load_kn, model.load_kn(t)) for model, t in folds])
        piles = tests.piles[np.concatenate([rows for _, rows in held_out])]
        bands = {"pooled": _sides(errors, piles.identity, by_pile)}
        for kind in KINDS:
            rows = piles.kind == kind
            if len(set(piles.site_id[rows])) >= LEAST_SITES:
                bands[kind] = _sides(errors[rows], piles.identity[rows], by_pile)
        if updated := [found for fold in folds for found in _updated_errors(*fold)]:
            late = pd.concat(updated)
            bands["updated"] = _sides(late.to_numpy(), late.index, by_pile)
        capacities = {}
        for criterion in CRITERIA:
            ratios = pd.concat([capacity_ratios(*fold, criterion) for fold in folds])
            by_kind = ratios.groupby(level=0)
            capacities[criterion] = {str(kind): CapacityBias.of(some) for kind, some in by_kind}
        return cls(bands, capacities, len(set(piles.site_id)))

    def widths(self, piles: Piles, level: float) -> np.ndarray:
        """How far the interval reaches below and above each row's log load: (2, rows)."""
        driven, bored = (
            self._widths(self.bands.get(kind, self.bands["pooled"]), level, _USUAL_SCATTER)
            for kind in KINDS
        )
        return np.where(piles.kind == "driven", driven, bored)

    def updated_widths(self, level: float) -> np.ndarray:
        """The widths for a pile with a test of its own, in the update's standard deviations."""
        return self._widths(self.bands.get("updated", []), level, _USUAL_UPDATE_ERROR)

    def _widths(self, sides: list[ErrorBand], level: float, usual_scatter: float) -> np.ndarray:
        measured = np.array([[side.half_width(level)] for side in sides] or [[0.0], [0.0]])
        if sides and self.sites >= LEAST_SITES:
            return measured
        return np.maximum(measured, usual_scatter * normal_half_width(level))


def _sides(errors: np.ndarray, piles: ArrayLike, by_pile: bool) -> list[ErrorBand]:
    """One band for the errors below the prediction, and one for those above, which are larger."""
    weights = shares(piles) if by_pile else np.ones(len(errors))
    sides = (side | (not side.any()) for side in (errors < 0, errors > 0))
    return [ErrorBand.from_errors(errors[side], piles, weights[side]) for side in sides]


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
