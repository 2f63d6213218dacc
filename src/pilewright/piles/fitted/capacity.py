"""Resistance factors, from the measured and predicted capacities of held-out piles."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pilewright.piles.data.piles import LoadTests
from pilewright.piles.mechanics import criteria
from pilewright.piles.models.failure import LoadAt, failure_mm
from pilewright.piles.models.protocol import PileModel, Response


def total(respond: Response) -> LoadAt:
    return lambda settlement_mm: np.add(*respond(settlement_mm))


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

    def factor(self, log_scatter: ArrayLike = 0) -> np.ndarray:
        """The factor, at most 1, with a further lognormal scatter. Blank if too few piles."""
        cov = np.sqrt((1 + self.cov**2) * np.exp(np.square(log_scatter)) - 1)
        factor = np.minimum(resistance_factor(self.mean, cov), 1)
        return np.where(self.piles >= LEAST_PILES, factor, np.nan)


def capacity_ratios(model: PileModel, tests: LoadTests, criterion: str) -> pd.Series:
    """Measured / predicted capacity of the piles that reached it, by kind and evidence."""
    piles = tests.piles[np.unique(tests.pile, return_index=True)[1]]
    load_at = total(model.response(piles))
    predicted = load_at(failure_mm(criterion, piles, load_at))
    return pd.Series(
        measured_capacities(tests, criterion) / predicted, [piles.kind, piles.evidence]
    ).dropna()


def measured_capacities(tests: LoadTests, criterion: str) -> np.ndarray:
    """Each pile's capacity by one of `CRITERIA`, or NaN if its test did not reach that."""
    piles = tests.piles[np.unique(tests.pile, return_index=True)[1]]
    rows_of, measured = pd.Series(tests.pile).groupby(tests.pile).indices, []
    sizes = zip(piles.diameter_m, *piles.davisson_terms(), strict=True)
    for pile, (diameter_m, *line) in enumerate(sizes):
        rows = rows_of[pile][np.argsort(tests.settlement_mm[rows_of[pile]], kind="stable")]
        if len(stated := rows[tests.criterion[rows] == criterion]):
            measured.append(tests.load_kn[stated[0]])
            continue
        rows = rows[tests.criterion[rows] == ""]
        points = tests.load_kn[rows], tests.settlement_mm[rows]
        reached = (
            criteria.ten_percent(*points, diameter_m)
            if criterion == "10pct"
            else criteria.davisson(*points, *line)
        )
        measured.append(reached.load_kn if reached else np.nan)
    return np.array(measured)
