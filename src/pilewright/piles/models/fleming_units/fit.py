"""Fit the default pile model: textbook weights, and how far load tests may move them."""

import math
from dataclasses import dataclass

import numpy as np

from pilewright.learning.formulas import ProductUnit
from pilewright.learning.trainers import train
from pilewright.learning.workspace import Workspace
from pilewright.piles.data.piles import LoadTests
from pilewright.piles.mechanics.fleming import Fleming
from pilewright.piles.models.fleming_units.formula import CONSTANTS, quantities
from pilewright.piles.models.settings import MechanicsSettings, ModelSettings

_REACH = 4  # A weight stays within this many spreads of its textbook value.
_ROBUST_LEVEL, _ROBUST_SHAPE = 0.3, 0.1  # Log errors past these count less than squared.
_VALUES_PER_BLOCK = 12_000  # Keeps a swarm's arrays in the processor's cache.

ORDINARY = {
    "diameter_m": 0.5,
    "perimeter_m": 1.5,
    "outline_m2": 0.2,
    "solid_share": 1.0,
    "friction_length_m": 15.0,
    "shaft_blows": 18.0,
    "base_blows": 26.0,
}
"""The quantities that enter as powers, at a driven concrete pile in clean, medium dense sand."""


@dataclass(frozen=True)
class Term:
    """One weight: a power of a quantity in `ORDINARY`, or else a rate.

    The term `size` is the logarithm of its unit's output for the ordinary pile.
    """

    quantity: str
    textbook: float
    spread: float
    low: float = -math.inf
    high: float = math.inf


# The limits start from Décourt and Quaresma (1978) and Décourt (1996), and the movements from
# Fleming (1992). The bounds keep each limit from falling as N, length or any width grows, and
# keep a wider pile from bearing more on each square metre, and boring from gaining on driving.
TERMS = {
    "shaft_limit_kn": [
        Term("size", math.log(60 * 1.5 * 15), 0.5),  # 10 (N / 3 + 1) kPa
        Term("perimeter_m", 1, 0.1, 0.5, 1),
        Term("friction_length_m", 1, 0.15, 0.5, 1.3),
        Term("shaft_blows", 1, 0.25, 0.2, 1),
        Term("bored_coarse", -0.5, 0.4, high=0),  # Boring loosens sand, and hardly weakens clay.
        Term("fines", 0, 0.4),
        Term("steel", 0, 0.25),
        Term("wetness", 0, 0.1),
        Term("high_plasticity", 0, 0.15),
    ],
    "base_limit_kn": [
        Term("size", math.log(8000 * 0.2), 0.5),  # about 300 N kPa
        Term("outline_m2", 1, 0.15, 0.6, 1),
        Term("solid_share", 0.5, 0.2, 0, 0.6),  # A plug of soil bears too: 0 is a full one.
        Term("base_blows", 1, 0.25, 0.2, 1),
        Term("bored", -1.1, 0.3, high=0),  # A third, as in Meyerhof (1976).
        Term("fines", -1, 0.5),
    ],
    "shaft_half_mm": [
        Term("size", math.log(0.002 * 500), 0.7),  # Ms Ds
        Term("diameter_m", 0.5, 0.5, 0, 1),  # Textbooks give both a share of D and a fixed slip.
    ],
    "base_half_mm": [
        Term("size", math.log(0.03 * 500), 0.7),
        Term("diameter_m", 1, 0.25, 0, 1.5),
        Term("bored", 0.7, 0.5),  # Driving preloads the ground under the base.
    ],
}


class MechanicsProblem:
    """The loss to minimise: robust in log load, with each pile counting once, plus a prior.

    The loss is pseudo-Huber, on each point's error and on its departure from its pile's mean
    error. A position holds each free weight's distance from its textbook value, in spreads. A
    weight whose quantity these tests never varied is not free.
    """

    def __init__(self, tests: LoadTests, settings: MechanicsSettings) -> None:
        tests = tests[np.argsort(tests.pile, kind="stable")]
        self._log_load, self._settlement_mm = np.log(tests.load_kn), tests.settlement_mm
        self._counts = np.bincount(tests.pile)
        self._settings, self._shares = settings, 1 / self._counts[tests.pile]
        x = quantities(tests.piles)
        self._compliances = x["free_mm_per_kn"], x["embedded_mm_per_kn"]

        self._terms = [term for unit in CONSTANTS for term in TERMS[unit]]
        self._unit_of = np.repeat(
            np.arange(len(CONSTANTS)), [len(TERMS[unit]) for unit in CONSTANTS]
        )
        self._features = np.array([_feature(term.quantity, x) for term in self._terms])
        self._textbook, spread, low, high = np.array(
            [[term.textbook, term.spread, term.low, term.high] for term in self._terms]
        ).T
        self._free = np.array([_learnable(term.quantity, x) for term in self._terms])
        self._spread = spread[self._free]
        self.low, self.high = (
            ((bound - self._textbook) / spread)[self._free].clip(-_REACH, _REACH)
            for bound in (low, high)
        )

    def losses(self, positions: np.ndarray) -> np.ndarray:
        blocks = min(
            len(positions), math.ceil(len(positions) * len(self._shares) / _VALUES_PER_BLOCK)
        )
        misfit = np.concatenate([self._misfit(some) for some in np.array_split(positions, blocks)])
        return (misfit + self._settings.pull * (positions**2).sum(axis=1)) / len(self._counts)

    def _misfit(self, positions: np.ndarray) -> np.ndarray:
        errors = np.log(self._fleming(positions).load_kn(self._settlement_mm)) - self._log_load
        level, shape = _huber(errors, _ROBUST_LEVEL), _huber(self._within(errors), _ROBUST_SHAPE)
        return (level + self._settings.shape * shape) @ self._shares

    def linearise(self, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Reweighted residuals and Jacobian: d ln P / d weight = feature × d ln P / d ln unit."""
        load, by_unit = self._fleming(position).gradient(self._settlement_mm)
        slopes = (by_unit.T[self._unit_of] * self._features / load)[self._free]
        rows = np.vstack([np.log(load) - self._log_load, slopes * self._spread[:, None]])
        within = self._within(rows)
        level = self._shares / np.hypot(1, rows[0] / _ROBUST_LEVEL)
        shape = self._shares / np.hypot(1, within[0] / _ROBUST_SHAPE) * self._settings.shape
        prior = np.vstack([position, np.eye(len(position))]) * np.sqrt(self._settings.pull)
        system = np.hstack([rows * np.sqrt(level), within * np.sqrt(shape), prior])
        return system[0], system[1:].T

    def units(self, position: np.ndarray) -> dict[str, ProductUnit]:
        weights, units = iter(self._weights(position).tolist()), {}
        for unit in CONSTANTS:
            found = {term.quantity: next(weights) for term in TERMS[unit]}
            size = math.exp(found.pop("size"))
            powers = {name: weight for name, weight in found.items() if name in ORDINARY}
            rates = {name: w for name, w in found.items() if w and name not in ORDINARY}
            ordinary = math.prod(ORDINARY[name] ** power for name, power in powers.items())
            units[unit] = ProductUnit(size / ordinary, powers, rates)
        return units

    def _weights(self, positions: np.ndarray) -> np.ndarray:
        weights = np.tile(self._textbook, (*positions.shape[:-1], 1))
        weights[..., self._free] += positions * self._spread
        return weights

    def _fleming(self, positions: np.ndarray) -> Fleming:
        weights = self._weights(positions)
        owned = [self._unit_of == unit for unit in range(len(CONSTANTS))]
        constants = [np.exp(weights[..., own] @ self._features[own]) for own in owned]
        constants += self._compliances
        return Fleming(*constants)

    def _within(self, values: np.ndarray) -> np.ndarray:
        """Each point's value less its pile's mean, along the last axis."""
        totals = np.add.reduceat(values, self._counts.cumsum() - self._counts, axis=-1)
        return values - np.repeat(totals / self._counts, self._counts, axis=-1)


def _feature(quantity: str, x: dict[str, np.ndarray]) -> np.ndarray:
    if quantity in ORDINARY:
        return np.log(np.maximum(x[quantity] / ORDINARY[quantity], 1e-30))
    return np.ones_like(x["fines"]) if quantity == "size" else x[quantity]


def _learnable(quantity: str, x: dict[str, np.ndarray]) -> bool:
    if quantity == "wetness":  # Boring of an unknown kind is no contrast to either.
        return bool(x["bored_wet"].any() and x["bored_dry"].any())
    return quantity == "size" or bool(np.ptp(x[quantity]) > 1e-9)


def _huber(errors: np.ndarray, scale: float) -> np.ndarray:
    return 2 * scale * (np.sqrt(scale**2 + errors**2) - scale)


def fit_units(
    tests: LoadTests, settings: ModelSettings, rng: np.random.Generator, workspace: Workspace
) -> dict[str, ProductUnit]:
    """Train the four units, starting from the textbook values."""
    problem = MechanicsProblem(tests, settings.mechanics)
    textbook = np.zeros_like(problem.low)
    return problem.units(train(problem, settings.trainer, rng, workspace, textbook).position)
