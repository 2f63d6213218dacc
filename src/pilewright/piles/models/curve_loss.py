"""What the fits of product units to load tests share: weights with a prior, and a robust loss."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pilewright.learning.formulas import ProductUnit
from pilewright.piles.data.piles import LoadTests
from pilewright.piles.models.settings import LossSettings

_REACH = 4  # A weight stays within this many spreads of its textbook value.
_ROBUST_LEVEL, _ROBUST_SHAPE = 0.3, 0.1  # Log errors past these count less than squared.

Quantities = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Term:
    """One weight of a unit: a power of a quantity that has an ordinary value, or else a rate.

    The term `size` is the logarithm of the unit's output at the ordinary values.
    """

    quantity: str
    textbook: float
    spread: float
    low: float = -math.inf
    high: float = math.inf


def varies(quantity: str, x: Quantities) -> bool:
    return quantity == "size" or bool(np.ptp(x[quantity]) > 1e-9)


class Weights:
    """The weights of some product units, each of which has its own `quantities`.

    A position holds each free weight's distance from its textbook value, in spreads. A weight
    whose quantity the tests never varied is not free.
    """

    def __init__(
        self,
        terms: Mapping[str, Sequence[Term]],
        ordinary: Mapping[str, float],
        quantities: Mapping[str, Quantities],
        learnable: Callable[[str, Quantities], bool] = varies,
    ) -> None:
        self._terms, self._ordinary = terms, ordinary
        listed = [(unit, term) for unit in terms for term in terms[unit]]
        self.unit_of = np.array([list(terms).index(unit) for unit, _ in listed])
        self.features = {
            unit: np.array([self._feature(term.quantity, quantities[unit]) for term in terms[unit]])
            for unit in terms
        }
        self._textbook, spread, low, high = np.array(
            [[term.textbook, term.spread, term.low, term.high] for _, term in listed]
        ).T
        self.free = np.array([learnable(term.quantity, quantities[unit]) for unit, term in listed])
        self.spread = spread[self.free]
        self.low, self.high = (
            ((bound - self._textbook) / spread)[self.free].clip(-_REACH, _REACH)
            for bound in (low, high)
        )

    def outputs(self, positions: np.ndarray) -> dict[str, np.ndarray]:
        weights = self._weights(positions)
        return {
            unit: np.exp(weights[..., self.unit_of == number] @ features)
            for number, (unit, features) in enumerate(self.features.items())
        }

    def units(self, position: np.ndarray) -> dict[str, ProductUnit]:
        weights, units = iter(self._weights(position).tolist()), {}
        for unit, terms in self._terms.items():
            found = {term.quantity: next(weights) for term in terms}
            size = math.exp(found.pop("size"))
            powers = {name: weight for name, weight in found.items() if name in self._ordinary}
            rates = {name: w for name, w in found.items() if w and name not in self._ordinary}
            ordinary = math.prod(self._ordinary[name] ** power for name, power in powers.items())
            units[unit] = ProductUnit(size / ordinary, powers, rates)
        return units

    def _weights(self, positions: np.ndarray) -> np.ndarray:
        weights = np.tile(self._textbook, (*positions.shape[:-1], 1))
        weights[..., self.free] += positions * self.spread
        return weights

    def _feature(self, quantity: str, x: Quantities) -> np.ndarray:
        if quantity in self._ordinary:
            return np.log(np.maximum(x[quantity] / self._ordinary[quantity], 1e-30))
        return np.ones_like(x["diameter_m"]) if quantity == "size" else x[quantity]


class CurveLoss:
    """A loss that is robust in log load, with each pile counting once, plus a prior.

    It is pseudo-Huber, on each point's error and on its departure from its pile's mean error. The
    tests must be in the order of their piles. `discounts` lower what some points count for.
    """

    def __init__(
        self, tests: LoadTests, settings: LossSettings, discounts: np.ndarray | float = 1.0
    ) -> None:
        self._log_load, self._counts = np.log(tests.load_kn), np.bincount(tests.pile)
        self._settings, self._shares = settings, discounts / self._counts[tests.pile]

    def of(self, log_load: np.ndarray, positions: np.ndarray) -> np.ndarray:
        errors = log_load - self._log_load
        level, shape = _huber(errors, _ROBUST_LEVEL), _huber(self._within(errors), _ROBUST_SHAPE)
        misfit = (level + self._settings.shape * shape) @ self._shares
        return (misfit + self._settings.pull * (positions**2).sum(axis=1)) / len(self._counts)

    def linearise(
        self, log_load: np.ndarray, slopes: np.ndarray, position: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Reweighted residuals and their Jacobian, from the slopes of log load by the position."""
        rows = np.vstack([log_load - self._log_load, slopes])
        within = self._within(rows)
        level = self._shares / np.hypot(1, rows[0] / _ROBUST_LEVEL)
        shape = self._shares / np.hypot(1, within[0] / _ROBUST_SHAPE) * self._settings.shape
        prior = np.vstack([position, np.eye(len(position))]) * np.sqrt(self._settings.pull)
        system = np.hstack([rows * np.sqrt(level), within * np.sqrt(shape), prior])
        return system[0], system[1:].T

    def _within(self, values: np.ndarray) -> np.ndarray:
        """Each point's value less its pile's mean, along the last axis."""
        totals = np.add.reduceat(values, self._counts.cumsum() - self._counts, axis=-1)
        return values - np.repeat(totals / self._counts, self._counts, axis=-1)


def _huber(errors: np.ndarray, scale: float) -> np.ndarray:
    return 2 * scale * (np.sqrt(scale**2 + errors**2) - scale)
