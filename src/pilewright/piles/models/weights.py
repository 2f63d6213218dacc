"""The weights of product units, each with a prior at its textbook value."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pilewright.learning.formulas import ProductUnit

_REACH = 4  # A weight stays within this many spreads of its textbook value.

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
