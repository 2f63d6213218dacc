"""Fit the layered model: textbook weights, and how far load tests may move them."""

import math

import numpy as np
import pandas as pd

from pilewright.learning.formulas import ProductUnit
from pilewright.learning.trainers import train
from pilewright.learning.workspace import Workspace
from pilewright.piles.data.layers import distinct
from pilewright.piles.data.piles import LoadTests
from pilewright.piles.mechanics.springs import SpringPile
from pilewright.piles.models.curve_loss import CurveLoss, Term, Weights
from pilewright.piles.models.layered.form import UNITS, Constants, PilesInGround
from pilewright.piles.models.settings import LayeredSettings

ORDINARY = {
    "cone_kpa": 8000.0,
    "su_kpa": 100.0,
    "diameter_m": 0.5,
    "solid_share": 1.0,
    "driven_slenderness": 1.0,
}
"""The quantities that enter as powers, at a driven concrete pile in medium ground."""

# The limits start from Meyerhof (1976), the α method and Lehane et al. (2020). The bounds keep each
# limit from falling as the ground gets stronger or the pile larger, from staying high in weak
# ground, and boring from gaining on driving.
TERMS = {
    "sand_friction_kpa": [
        Term("size", math.log(50), 0.4),
        Term("cone_kpa", 0.8, 0.15, 0.6, 1),
        Term("bored", -0.2, 0.3, high=0),
        Term("from_cone", 0, 0.2),
        Term("steel", -0.1, 0.2),
        Term("solid_share", 0.1, 0.1, 0, 0.3),
        Term("driven_slenderness", -0.15, 0.15, -0.4, 0),
    ],
    "clay_friction_kpa": [
        Term("size", math.log(56), 0.08),
        Term("su_kpa", 0.8, 0.05, 0.6, 1),
        Term("bored", -0.05, 0.08, high=0),
        Term("from_cone", 0.1, 0.2),
        Term("steel", -0.1, 0.2),
        Term("driven_slenderness", -0.15, 0.15, -0.4, 0),
    ],
    "sand_bearing_kpa": [
        Term("size", math.log(6000), 0.4),
        Term("cone_kpa", 1, 0.15, 0.7, 1),
        Term("bored", -1, 0.3, high=0),
        Term("from_cone", 0, 0.2),
        Term("solid_share", 0.4, 0.15, 0, 0.6),  # A plug of soil bears too: 0 is a full one.
    ],
    "clay_bearing_kpa": [
        Term("size", math.log(1100), 0.1),  # 9 su at 10% of the diameter
        Term("su_kpa", 1, 0.05, 0.9, 1),
        Term("from_cone", 0, 0.2),
        Term("solid_share", 0.3, 0.15, 0, 0.6),
    ],
    "shaft_half_mm": [
        Term("size", math.log(1), 0.7),
        Term("diameter_m", 0.5, 0.5, 0, 1),
    ],
    "base_half_mm": [
        Term("size", math.log(12), 0.5),
        Term("diameter_m", 1, 0.25, 0, 1),
        Term("bored", 0.7, 0.4, 0),  # Driving preloads the ground under the base.
        Term("clay_base", -0.7, 0.4),
    ],
    "shaft_spread": [Term("size", math.log(0.5), 0.5)],
    "base_spread": [Term("size", math.log(0.5), 0.5)],
}
_NUDGE = 1e-6
_VALUES_PER_BLOCK = 8000


class LayeredProblem:
    """The loss to minimise over the units' weights."""

    def __init__(self, tests: LoadTests, settings: LayeredSettings, constants: Constants) -> None:
        tests = tests[np.argsort(tests.pile, kind="stable")]
        piles, self._rows = distinct(tests.piles)
        self._ground, self._settlement_mm = PilesInGround(piles, constants), tests.settlement_mm
        quantities = {name: self._ground.quantities[UNITS[name][0]] for name in UNITS}
        self._weights = Weights(TERMS, ORDINARY, quantities)

        self.low, self.high, self.units = self._weights.low, self._weights.high, self._weights.units
        piles_at_site = pd.Series(tests.pile).groupby(tests.piles.site_id).transform("nunique")
        self._loss = CurveLoss(tests, settings, piles_at_site.to_numpy() ** -settings.site_discount)
        self._guess_mm = np.zeros(len(tests))

    def losses(self, positions: np.ndarray) -> np.ndarray:
        blocks = min(
            len(positions), math.ceil(len(positions) * len(self._rows) / _VALUES_PER_BLOCK)
        )
        return np.concatenate([self._losses(some) for some in np.array_split(positions, blocks)])

    def _losses(self, positions: np.ndarray) -> np.ndarray:
        _, state = self._springs(positions).settle(self._settlement_mm, self._guess_mm)
        return self._loss.of(np.log(state.load_kn), positions)

    def linearise(self, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each weight is nudged with the base held, and the head then brought back to its place."""
        base_mm, at = self._springs(position).settle(self._settlement_mm, self._guess_mm)
        self._guess_mm = base_mm
        nudged = self._springs(position + _NUDGE * np.eye(len(position)))
        moved = nudged.march(base_mm)
        stiffness = at.load_slope / at.settlement_slope
        gain_kn = moved.load_kn - at.load_kn - stiffness * (moved.settlement_mm - at.settlement_mm)
        slopes = gain_kn / at.load_kn / _NUDGE
        return self._loss.linearise(np.log(at.load_kn), slopes, position)

    def _springs(self, positions: np.ndarray) -> SpringPile:
        outputs = self._weights.outputs(positions)
        return self._ground.springs(outputs.__getitem__, self._rows)


def fit_units(
    tests: LoadTests,
    settings: LayeredSettings,
    constants: Constants,
    rng: np.random.Generator,
    workspace: Workspace,
) -> dict[str, ProductUnit]:
    """Train the units, starting from the textbook values."""
    problem = LayeredProblem(tests, settings, constants)
    textbook = np.zeros_like(problem.low)
    return problem.units(train(problem, settings.trainer, rng, workspace, textbook).position)
