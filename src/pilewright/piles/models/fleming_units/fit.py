"""Fit the units of Fleming's curve: textbook weights, and how far load tests may move them."""

import math

import numpy as np

from pilewright.learning.formulas import ProductUnit
from pilewright.learning.trainers import train
from pilewright.learning.workspace import Workspace
from pilewright.piles.data.piles import LoadTests
from pilewright.piles.mechanics.fleming import Fleming
from pilewright.piles.models.curve_loss import CurveLoss
from pilewright.piles.models.fleming_units.formula import CONSTANTS, quantities
from pilewright.piles.models.settings import LossSettings, ModelSettings
from pilewright.piles.models.weights import Quantities, Term, Weights, varies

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


class FlemingProblem:
    """The loss to minimise over the weights of the four units."""

    def __init__(self, tests: LoadTests, settings: LossSettings) -> None:
        tests = tests[np.argsort(tests.pile, kind="stable")]
        self._loss, self._settlement_mm = CurveLoss(tests, settings), tests.settlement_mm
        x = quantities(tests.piles)
        self._compliances = x["free_mm_per_kn"], x["embedded_mm_per_kn"]
        self._weights = Weights(TERMS, ORDINARY, dict.fromkeys(CONSTANTS, x), _learnable)
        self.low, self.high, self.units = self._weights.low, self._weights.high, self._weights.units

    def losses(self, positions: np.ndarray) -> np.ndarray:
        values = len(positions) * len(self._settlement_mm)
        blocks = np.array_split(
            positions, min(len(positions), math.ceil(values / _VALUES_PER_BLOCK))
        )
        loads = (self._fleming(some).load_kn(self._settlement_mm) for some in blocks)
        return np.concatenate(list(map(self._loss.of, map(np.log, loads), blocks)))

    def linearise(self, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """d ln P / d weight = feature × d ln P / d ln unit."""
        weights, (load, by_unit) = (
            self._weights,
            self._fleming(position).gradient(self._settlement_mm),
        )
        features = np.vstack(list(weights.features.values()))
        slopes = (by_unit.T[weights.unit_of] * features / load)[weights.free]
        return self._loss.linearise(np.log(load), slopes * weights.spread[:, None], position)

    def _fleming(self, positions: np.ndarray) -> Fleming:
        constants = [*self._weights.outputs(positions).values(), *self._compliances]
        return Fleming(*constants)


def _learnable(quantity: str, x: Quantities) -> bool:
    if quantity == "wetness":  # Boring of an unknown kind is no contrast to either.
        return bool(x["bored_wet"].any() and x["bored_dry"].any())
    return varies(quantity, x)


def fit_units(
    tests: LoadTests, settings: ModelSettings, rng: np.random.Generator, workspace: Workspace
) -> dict[str, ProductUnit]:
    """Train the four units, starting from the textbook values."""
    problem = FlemingProblem(tests, settings.mechanics)
    textbook = np.zeros_like(problem.low)
    return problem.units(train(problem, settings.trainer, rng, workspace, textbook).position)
