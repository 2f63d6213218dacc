"""Fit the layered model to load tests."""

import math

import numpy as np
import pandas as pd

from pilewright.learning.formulas import ProductUnit
from pilewright.learning.trainers import train
from pilewright.learning.workspace import Workspace
from pilewright.piles.data.layers import distinct
from pilewright.piles.data.piles import LoadTests
from pilewright.piles.mechanics.springs import SpringPile
from pilewright.piles.models.curve_loss import CurveLoss
from pilewright.piles.models.layered.form import UNITS, Constants, PilesInGround
from pilewright.piles.models.layered.prior import ORDINARY, TERMS
from pilewright.piles.models.settings import LayeredSettings
from pilewright.piles.models.weights import Weights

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
