"""How wrong a pile model is on sites that it did not see: its intervals and capacities' bias."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pilewright.learning.intervals import ErrorBand
from pilewright.learning.metrics import log_errors
from pilewright.piles.fitted.capacity import CRITERIA, Curve, response, total
from pilewright.piles.fitted.resistance import CapacityBias, capacity_ratios
from pilewright.piles.fitted.tested_range import INSTALLATIONS, installations
from pilewright.piles.fitted.update import Update, first_half

LEAST_SITES = 10
"""An installation with fewer sites uses the pooled errors. Fewer in all cannot narrow a band."""

_USUAL_SCATTER = 0.45  # Of log load between piles, on the public tests.
_USUAL_UPDATE_ERROR = 1.4  # Of an updated curve, in its own standard deviations, likewise.
_PILES_AT_ONCE = 25


def normal_half_width(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


@dataclass(frozen=True)
class Calibration:
    """`bands` holds the `pooled` errors, and those of each installation with enough sites.

    Its `updated` band is of the errors on the second half of a curve after seeing the first, in
    the update's own standard deviations. `capacities` is by criterion, then installation. A
    band's groups are piles, because most of the error is one factor for each pile.
    """

    bands: dict[str, list[ErrorBand]]
    capacities: dict[str, dict[str, CapacityBias]]
    sites: int

    @classmethod
    def of(cls, folds: Sequence[tuple[Curve, pd.DataFrame]]) -> "Calibration":
        """From curves, each with loading points that it was not fitted to."""
        tests = pd.concat([points for _, points in folds], ignore_index=True)
        predicted = np.concatenate([np.add(*curve.parts_kn(points)) for curve, points in folds])
        errors = log_errors(tests["load_kn"].to_numpy(), predicted)
        sites, piles = tests["site_id"], tests["pile_id"]
        bands = {"pooled": _sides(errors, piles)}
        for kind in INSTALLATIONS:
            rows = installations(tests) == kind
            if sites[rows].nunique() >= LEAST_SITES:
                bands[kind] = _sides(errors[rows], piles[rows])
        if updated := [found for fold in folds for found in _updated_errors(*fold)]:
            late = pd.concat(updated)
            bands["updated"] = _sides(late.to_numpy(), late.index)
        capacities = {}
        for criterion in CRITERIA:
            ratios = pd.concat([capacity_ratios(*fold, criterion) for fold in folds])
            by_kind = ratios.groupby(level=0)
            capacities[criterion] = {str(kind): CapacityBias.of(some) for kind, some in by_kind}
        return cls(bands, capacities, sites.nunique())

    def widths(self, piles: pd.DataFrame, level: float) -> np.ndarray:
        """How far the interval reaches below and above each row's log load: (2, rows)."""
        driven, bored = (
            self._widths(self.bands.get(kind, self.bands["pooled"]), level, _USUAL_SCATTER)
            for kind in INSTALLATIONS
        )
        return np.where(installations(piles) == "driven", driven, bored)

    def updated_widths(self, level: float) -> np.ndarray:
        """The same for a pile with a test of its own, in the update's standard deviations."""
        return self._widths(self.bands.get("updated", []), level, _USUAL_UPDATE_ERROR)

    def _widths(self, sides: list[ErrorBand], level: float, usual_scatter: float) -> np.ndarray:
        measured = np.array([[side.half_width(level)] for side in sides] or [[0.0], [0.0]])
        if sides and self.sites >= LEAST_SITES:
            return measured
        return np.maximum(measured, usual_scatter * normal_half_width(level))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Calibration":
        return cls(
            {
                name: [ErrorBand(**side) for side in sides]
                for name, sides in stored["bands"].items()
            },
            {
                criterion: {kind: CapacityBias(**bias) for kind, bias in by_kind.items()}
                for criterion, by_kind in stored["capacities"].items()
            },
            stored["sites"],
        )


def _sides(errors: np.ndarray, piles: ArrayLike) -> list[ErrorBand]:
    """The errors below the prediction, and those above it: piles beat it by more than they miss."""
    sides = errors[errors < 0], errors[errors > 0]
    return [ErrorBand.from_errors(side if len(side) else errors, piles) for side in sides]


def _updated_errors(curve: Curve, points: pd.DataFrame) -> list[pd.Series]:
    """Standardised errors by pile, when each pile is updated from its own first half alone."""
    points = points[points.duplicated("pile_id", keep=False)]
    found = []
    for _, some in points.groupby(pd.factorize(points["pile_id"])[0] // _PILES_AT_ONCE):
        early = first_half(some)
        late = some[~early]
        shifts = Update.learn(curve, some[early], correlation=0).of(late)
        respond, settlement_mm = response(curve, late), late["settlement_mm"].to_numpy()
        errors = log_errors(late["load_kn"].to_numpy(), total(shifts.apply(respond))(settlement_mm))
        found.append(pd.Series(errors / shifts.scatter(respond, settlement_mm)[0], late["pile_id"]))
    return found
