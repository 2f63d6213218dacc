"""Learn from load tests that stopped early, on the same pile or on others of its site.

A pile departs from the model by four shifts d, which scale the shaft's and the base's load and
stretch their settlement: P(s) = exp(d0) Qs(s exp(d2)) + exp(d1) Qb(s exp(d3)). Whatever they are,
a curve that starts at zero, rises and levels off still does. Their prior is normal, and Laplace's
approximation gives their posterior.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilewright.inputs.checking import Batch
from pilewright.piles.data.piles import KINDS, LoadTests, Piles
from pilewright.piles.models.protocol import PileModel, Response

SITE_CORRELATION = 0.5
"""The correlation between the shifts of two piles of one site and kind."""

_SPREADS = np.array([0.45, 0.6, 0.6, 0.6])
_PRIOR = np.kron(np.eye(2), [[1, 0.4], [0.4, 1]]) * np.outer(_SPREADS, _SPREADS)

# A reading's log error grows with ln(the test's highest load / its own): early readings say
# little about the rest of the curve. Together a long test's readings count as `_READINGS` do.
_TOP_NOISE, _NOISE_GROWTH, _READINGS = 0.02, 0.3, 5
_MISFIT = 0.05  # What no shift can follow.
_NUDGE, _MOST_STEPS, _LONGEST_STEP, _SETTLED = 1e-4, 30, 0.5, 1e-3


@dataclass(frozen=True, eq=False)
class Shifts(Batch):
    """How some piles depart from the model: for each, a `mean` (4) and a `covariance` (4, 4).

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
    """What load tests taught: the shifts of each tested pile, then of any other of each kind."""

    tested: pd.Index
    """The `Piles.identity` of each tested pile."""
    shifts: Shifts

    @classmethod
    def learn(
        cls, model: PileModel, tests: LoadTests, correlation: float = SITE_CORRELATION
    ) -> "Update":
        """Find the most likely shifts by Gauss-Newton steps."""
        pile, first = tests.pile, np.unique(tests.pile, return_index=True)[1]
        kinds = np.append(tests.piles.kind[first], KINDS)
        related = np.where(np.eye(len(kinds)), 1, correlation * (kinds[:, None] == kinds))
        prior = np.kron(np.linalg.inv(related), np.linalg.inv(_PRIOR))
        respond, settlement_mm = model.response(tests.piles), tests.settlement_mm
        log_load = np.log(tests.load_kn)
        below_top = pd.Series(log_load).groupby(pile).transform("max").to_numpy() - log_load
        crowding = np.sqrt(np.maximum(np.bincount(pile)[pile] / _READINGS, 1))
        noise = _TOP_NOISE + _NOISE_GROWTH * below_top * crowding
        owner = np.eye(len(kinds))[pile] / noise[:, None]

        mean = np.zeros((len(kinds), 4))
        for _ in range(_MOST_STEPS):
            predicted, slopes = _linearise(respond, mean[pile], settlement_mm)
            jacobian = (owner[:, :, None] * slopes[:, None, :]).reshape(len(tests), -1)
            precision = jacobian.T @ jacobian + prior
            gradient = jacobian.T @ ((log_load - predicted) / noise) - prior @ mean.ravel()
            step = np.linalg.solve(precision, gradient).reshape(mean.shape)
            longest = np.abs(step).max(axis=1, keepdims=True)
            mean += step / np.maximum(longest / _LONGEST_STEP, 1)
            if longest.max() < _SETTLED:
                break
        covariance = np.einsum("aiaj->aij", np.linalg.inv(precision).reshape(mean.shape * 2))
        tested = np.arange(len(kinds)) < len(first)
        shifts = Shifts(mean, covariance, tested, np.isin(kinds, kinds[tested]))
        return cls(pd.Index(tests.piles.identity[first]), shifts)

    def of(self, piles: Piles) -> Shifts:
        """The shifts of some piles: their own if they were tested, or else their kind's."""
        own = self.tested.get_indexer(piles.identity)
        other = len(self.tested) + pd.Index(KINDS).get_indexer(piles.kind)
        return self.shifts[np.where(own >= 0, own, other)]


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
