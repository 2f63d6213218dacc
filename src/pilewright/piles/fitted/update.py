"""Learn from load tests that stopped early, on the same pile or on others of its site.

A pile departs from the model by four shifts d, which scale the shaft's and the base's load and
stretch their settlement: P(s) = exp(d0) Qs(s exp(d2)) + exp(d1) Qb(s exp(d3)). Whatever they are,
a curve that starts at zero, rises and levels off still does. Their prior is normal, and Laplace's
approximation gives their posterior.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilewright.piles.fitted.capacity import Curve, Response, response
from pilewright.piles.fitted.tested_range import INSTALLATIONS, installations

SITE_CORRELATION = 0.5
"""Of the shifts of two piles that share a site and an installation."""

_SPREADS = np.array([0.45, 0.6, 0.6, 0.6])
_PRIOR = np.kron(np.eye(2), [[1, 0.4], [0.4, 1]]) * np.outer(_SPREADS, _SPREADS)

# A reading's log error grows with ln(the test's highest load / its own): early readings say
# little about the rest of the curve. Together a long test's readings count as `_READINGS` do.
_TOP_NOISE, _NOISE_GROWTH, _READINGS = 0.02, 0.3, 5
_MISFIT = 0.05  # What no shift can follow.
_NUDGE, _MOST_STEPS, _LONGEST_STEP, _SETTLED = 1e-4, 30, 0.5, 1e-3


@dataclass(frozen=True)
class Shifts:
    """For each of some piles: the `mean` (4) and `covariance` (4, 4) of its shifts.

    `tested` marks a pile that has a test of its own, and `informed` one that any test bears on.
    """

    mean: np.ndarray
    covariance: np.ndarray
    tested: np.ndarray
    informed: np.ndarray

    def apply(self, respond: Response) -> Response:
        return _shifted(respond, self.mean)

    def scatter(
        self, respond: Response, settlement_mm: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The standard deviation of log load, after the tests and before them."""
        slopes = _linearise(respond, self.mean, settlement_mm)[1]
        after = np.einsum("ni,nij,nj->n", slopes, self.covariance, slopes)
        before = ((slopes @ _PRIOR) * slopes).sum(axis=1)
        return np.sqrt(after + _MISFIT**2), np.sqrt(before + _MISFIT**2)


@dataclass(frozen=True)
class Update:
    """The shifts of each tested pile of `piles`, then of an untested one of each installation."""

    piles: pd.MultiIndex
    shifts: Shifts

    @classmethod
    def learn(
        cls, curve: Curve, tests: pd.DataFrame, correlation: float = SITE_CORRELATION
    ) -> "Update":
        """Gauss-Newton steps to the most likely shifts, given loading points with `load_kn`."""
        pile, piles = _identities(tests).factorize()
        first = np.unique(pile, return_index=True)[1]
        kinds = np.append(installations(tests)[first], INSTALLATIONS)
        related = np.where(np.eye(len(kinds)), 1, correlation * (kinds[:, None] == kinds))
        pull = np.kron(np.linalg.inv(related), np.linalg.inv(_PRIOR))

        respond, settlement_mm = response(curve, tests), tests["settlement_mm"].to_numpy()
        log_load = np.log(tests["load_kn"].to_numpy(dtype=float))
        below_top = pd.Series(log_load).groupby(pile).transform("max").to_numpy() - log_load
        crowding = np.sqrt(np.maximum(np.bincount(pile)[pile] / _READINGS, 1))
        noise = _TOP_NOISE + _NOISE_GROWTH * below_top * crowding
        owner = np.eye(len(kinds))[pile] / noise[:, None]

        mean = np.zeros((len(kinds), 4))
        for _ in range(_MOST_STEPS):
            predicted, slopes = _linearise(respond, mean[pile], settlement_mm)
            jacobian = (owner[:, :, None] * slopes[:, None, :]).reshape(len(tests), -1)
            precision = jacobian.T @ jacobian + pull
            gradient = jacobian.T @ ((log_load - predicted) / noise) - pull @ mean.ravel()
            step = np.linalg.solve(precision, gradient).reshape(mean.shape)
            longest = np.abs(step).max(axis=1, keepdims=True)
            mean += step / np.maximum(longest / _LONGEST_STEP, 1)
            if longest.max() < _SETTLED:
                break
        covariance = np.einsum("aiaj->aij", np.linalg.inv(precision).reshape(mean.shape * 2))
        tested = np.arange(len(kinds)) < len(piles)
        return cls(piles, Shifts(mean, covariance, tested, np.isin(kinds, kinds[tested])))

    def of(self, piles: pd.DataFrame) -> Shifts:
        """A pile is a tested one if its `pile_id`, installation, diameter and length match."""
        own = self.piles.get_indexer(_identities(piles))
        other = len(self.piles) + pd.Index(INSTALLATIONS).get_indexer(installations(piles))
        row, known = np.where(own >= 0, own, other), self.shifts
        return Shifts(
            known.mean[row], known.covariance[row], known.tested[row], known.informed[row]
        )


def first_half(points: pd.DataFrame) -> np.ndarray:
    """Marks the earlier half of each pile's loading points, rounded down."""
    loads = points.groupby("pile_id")["load_kn"]
    return (loads.rank(method="first") <= loads.transform("size") // 2).to_numpy()


def _identities(piles: pd.DataFrame) -> pd.MultiIndex:
    names = piles.get("pile_id", pd.Series("", piles.index)).fillna("").astype(str)
    sizes = [piles[name].round(3) for name in ("diameter_m", "length_m")]
    return pd.MultiIndex.from_arrays([names, installations(piles), *sizes])


def _shifted(respond: Response, shifts: np.ndarray) -> Response:
    shaft, base, shaft_stretch, base_stretch = np.exp(shifts).T
    return lambda s: (shaft * respond(s * shaft_stretch)[0], base * respond(s * base_stretch)[1])


def _linearise(
    respond: Response, shifts: np.ndarray, settlement_mm: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """ln P, and its derivatives by the four shifts."""
    shifted = _shifted(respond, shifts)
    parts = np.array(shifted(settlement_mm))
    growth = (np.array(shifted(settlement_mm * (1 + _NUDGE))) - parts) / _NUDGE
    load = parts.sum(axis=0)
    return np.log(load), (np.vstack([parts, growth]) / load).T
