"""The resistance factor of load and resistance factor design, from held-out capacities."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pilewright.piles.fitted.capacity import Curve, davisson_terms, failure_mm, response, total
from pilewright.piles.fitted.tested_range import installations
from pilewright.piles.mechanics import criteria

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


def capacity_ratios(curve: Curve, tests: pd.DataFrame, criterion: str) -> pd.Series:
    """Measured / predicted capacity of each pile that reached the criterion, by installation."""
    piles = tests.drop_duplicates("pile_id")
    load_at = total(response(curve, piles))
    predicted = load_at(failure_mm(criterion, piles, load_at))
    load_kn, settlement_mm = tests[["load_kn", "settlement_mm"]].to_numpy(dtype=float).T
    rows_of = tests.groupby("pile_id").indices
    measured = []
    for name, diameter_m, *line in zip(
        piles["pile_id"], piles["diameter_m"], *davisson_terms(piles), strict=True
    ):
        rows = rows_of[name][np.argsort(settlement_mm[rows_of[name]], kind="stable")]
        points = load_kn[rows], settlement_mm[rows]
        reached = (
            criteria.ten_percent(*points, diameter_m)
            if criterion == "10pct"
            else criteria.davisson(*points, *line)
        )
        measured.append(reached.load_kn if reached else np.nan)
    return pd.Series(measured / predicted, installations(piles)).dropna()
