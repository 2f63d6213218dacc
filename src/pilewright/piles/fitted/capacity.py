"""A predicted curve's capacity, and its resistance factor from the capacities of held-out piles."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pilewright.piles.data.piles import LoadTests, Piles
from pilewright.piles.mechanics import criteria
from pilewright.piles.mechanics.criteria import davisson_line_mm
from pilewright.piles.models.protocol import PileModel, Response

LoadAt = Callable[[np.ndarray], np.ndarray]
"""Piles' curves: from a settlement in mm for each, to the load in kN on its head."""

CRITERIA = {"10pct": "10% of the diameter", "davisson": "Davisson"}
"""The failure criteria by which a capacity is predicted."""

_SCAN_MM = 10.0 ** np.arange(-3, 4.5, 0.5)
_HALVINGS = 30


def total(respond: Response) -> LoadAt:
    return lambda settlement_mm: np.add(*respond(settlement_mm))


def first_reached(reached: Callable[[np.ndarray], np.ndarray], count: int) -> np.ndarray:
    """The settlement at which each of `count` piles meets a condition: infinite if not in 10 m."""
    low, high = np.zeros(count), np.full(count, np.inf)
    for settlement_mm in _SCAN_MM:
        waiting = np.isinf(high)
        if not waiting.any():
            break
        met = reached(np.full(count, settlement_mm))
        high[waiting & met], low[waiting & ~met] = settlement_mm, settlement_mm
    never = np.isinf(high)
    high[never] = low[never]
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        met = reached(middle)
        low, high = np.where(met, low, middle), np.where(met, middle, high)
    return np.where(never, np.inf, high)


def failure_mm(criterion: str, piles: Piles, load_at: LoadAt) -> np.ndarray:
    """The settlement at which each curve meets one of `CRITERIA`, or 10 m if it never does."""
    if criterion == "10pct":
        return 100 * piles.diameter_m
    line = piles.davisson_terms()
    crossing = first_reached(lambda s: s >= davisson_line_mm(load_at(s), *line), len(piles))
    return np.minimum(crossing, _SCAN_MM[-1])


RELIABILITY = 3.0
LEAST_PILES = 10
"""If fewer piles reached a criterion it has no factor, and its capacity is extrapolated."""


def resistance_factor(bias: ArrayLike, cov: ArrayLike, beta: float = RELIABILITY) -> np.ndarray:
    """The first-order second-moment form of Barker et al. (1991), NCHRP Report 343.

    `bias` and `cov` are of measured / predicted capacity. The loads are those of Paikowsky (2004),
    NCHRP Report 507, with twice as much dead load as live: dead load has factor 1.25, bias 1.05
    and COV 0.1, and live load 1.75, 1.15 and 0.2.
    """
    factored, mean, load_spread = 2 * 1.25 + 1.75, 2 * 1.05 + 1.15, 1 + 0.1**2 + 0.2**2
    spread = 1 + np.square(cov)
    margin = np.exp(beta * np.sqrt(np.log(spread * load_spread)))
    return np.asarray(bias) * factored * np.sqrt(load_spread / spread) / (mean * margin)


@dataclass(frozen=True)
class CapacityBias:
    """The mean and COV of measured / predicted capacity, over `piles` held-out piles."""

    piles: int
    mean: float
    cov: float

    @classmethod
    def of(cls, ratios: pd.Series) -> "CapacityBias":
        spread = ratios.std() if len(ratios) > 1 else 0
        return cls(len(ratios), float(ratios.mean()), float(spread / ratios.mean()))

    def factor(self, log_scatter: ArrayLike = 0, updated: ArrayLike = False) -> np.ndarray:
        """The factor, at most 1, with a further lognormal scatter. Blank if too few piles.

        A capacity `updated` from load tests takes no credit for the model's running low: the
        tests have already corrected that.
        """
        cov = np.sqrt((1 + self.cov**2) * np.exp(np.square(log_scatter)) - 1)
        mean = np.where(updated, min(self.mean, 1), self.mean)
        factor = np.minimum(resistance_factor(mean, cov), 1)
        return np.where(self.piles >= LEAST_PILES, factor, np.nan)


def capacity_ratios(model: PileModel, tests: LoadTests, criterion: str) -> pd.Series:
    """Measured / predicted capacity of each pile that reached the criterion, indexed by kind."""
    piles = tests.piles[np.unique(tests.pile, return_index=True)[1]]
    load_at = total(model.response(piles))
    predicted = load_at(failure_mm(criterion, piles, load_at))
    rows_of, measured = pd.Series(tests.pile).groupby(tests.pile).indices, []
    sizes = zip(piles.diameter_m, *piles.davisson_terms(), strict=True)
    for pile, (diameter_m, *line) in enumerate(sizes):
        rows = rows_of[pile][np.argsort(tests.settlement_mm[rows_of[pile]], kind="stable")]
        points = tests.load_kn[rows], tests.settlement_mm[rows]
        reached = (
            criteria.ten_percent(*points, diameter_m)
            if criterion == "10pct"
            else criteria.davisson(*points, *line)
        )
        measured.append(reached.load_kn if reached else np.nan)
    return pd.Series(measured / predicted, piles.kind).dropna()
