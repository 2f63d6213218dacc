"""Fit the pile paper's network to load tests."""

from itertools import cycle, islice

import numpy as np
import pandas as pd
from pydantic import Field

from pilewright.errors import InputError
from pilewright.learning.trainers import TrainerSettings, train
from pilewright.learning.unit_layer import point_blocks, unit_outputs
from pilewright.learning.workspace import Workspace
from pilewright.piles.models.network.model import (
    BASE_FEATURES,
    FEATURES,
    SHAFT_FEATURES,
    PileNetwork,
    features,
)
from pilewright.studies.settings import Settings

# The weight of "1" is the logarithm of a unit's size, beside an equal share of a typical load.
_BOUNDS = {"1": (-5, 2), "s": (0.05, 1.5), "R_s": (-0.5, 2.5), "R_b": (-0.5, 2.5), "K": (-1, 1)}
_RATE_BOUNDS = (-2, 2)

# The powers of the paper's Eq 8. Further units take them again, in turn.
_PUBLISHED_SHAFT = [
    {"R_s": 0.7228, "s": 0.6550, "K": 0.1438},
    {"R_s": 0.5997, "s": 1.1231, "K": -0.0662},
    {"R_s": -0.0719, "s": 0.5866, "K": 0.0650},
]
_PUBLISHED_BASE = [
    {"R_b": 0.8607, "s": 0.6034},
    {"R_b": 0.0141, "s": 0.5827},
    {"R_b": 2.1046, "s": 0.6106},
]


class NetworkSettings(Settings):
    """`ridge` pulls the powers toward the paper's, and the other weights toward zero."""

    shaft_units: int = Field(default=3, ge=1)
    base_units: int = Field(default=3, ge=1)
    ridge: float = Field(default=0.01, ge=0)
    trainer: TrainerSettings = TrainerSettings()


class NetworkProblem:
    """The squared error in log load, averaged within each pile and then over piles, plus a ridge.

    Features are centred. One that these tests never varied is cut off, and so has no effect.
    Points at zero load or settlement are left out: the curve starts at zero whatever the weights.
    """

    def __init__(self, piles: pd.DataFrame, load_kn: np.ndarray, settings: NetworkSettings) -> None:
        loaded = (load_kn > 0) & (piles["settlement_mm"].to_numpy() > 0)
        if not loaded.any():
            raise InputError("No point has both a load and a settlement; add loading points.")
        piles, log_load = piles[loaded], np.log(load_kn[loaded])
        pile = pd.factorize(piles["pile_id"])[0]
        self._shares = 1 / (np.bincount(pile)[pile] * (pile.max() + 1))
        self._shaft_units, self._ridge = settings.shaft_units, settings.ridge

        raw = features(piles)
        constant = np.equal(FEATURES, "1")
        self._centre = np.where(constant, 0, raw @ self._shares)
        self._features = raw - self._centre[:, None]
        units = [settings.shaft_units, settings.base_units]
        self._log_unit_kn = log_load @ self._shares - np.log(sum(units))
        self._target = log_load - self._log_unit_kn

        varied = constant | (np.ptp(raw, axis=1) > 1e-9)
        self._linked = np.repeat([SHAFT_FEATURES, BASE_FEATURES], units, axis=0) & varied
        self._unit_of, self._feature_of = np.nonzero(self._linked)
        bounds = np.array([_BOUNDS.get(name, _RATE_BOUNDS) for name in FEATURES], dtype=float)
        self.low, self.high = bounds[self._feature_of].T.copy()
        published = [
            *islice(cycle(_PUBLISHED_SHAFT), settings.shaft_units),
            *islice(cycle(_PUBLISHED_BASE), settings.base_units),
        ]
        usual = np.array([[unit.get(name, 0) for name in FEATURES] for unit in published])
        self._usual = usual[self._linked]

    def losses(self, positions: np.ndarray) -> np.ndarray:
        exponents = self._exponents(positions)
        losses = self._ridge * ((positions - self._usual) ** 2).sum(axis=1)
        for block in point_blocks(len(self._target)):
            loads = unit_outputs(exponents, self._features[:, block]).sum(axis=1)
            losses += (np.log(loads) - self._target[block]) ** 2 @ self._shares[block]
        return losses

    def linearise(self, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """d ln P / d weight = the weight's feature × its unit's share of the load."""
        outputs = unit_outputs(self._exponents(position), self._features)
        load, root, pull = outputs.sum(axis=0), np.sqrt(self._shares), np.sqrt(self._ridge)
        jacobian = (outputs * (root / load))[self._unit_of] * self._features[self._feature_of]
        return (
            np.concatenate([root * (np.log(load) - self._target), pull * (position - self._usual)]),
            np.hstack([jacobian, pull * np.eye(len(position))]).T,
        )

    def network(self, position: np.ndarray) -> PileNetwork:
        """The network of a position, on plain features and in kN."""
        weights = self._exponents(position)
        weights[:, 0] += self._log_unit_kn - weights @ self._centre
        return PileNetwork(weights[: self._shaft_units], weights[self._shaft_units :])

    def _exponents(self, positions: np.ndarray) -> np.ndarray:
        exponents = np.zeros((*positions.shape[:-1], *self._linked.shape))
        exponents[..., self._linked] = positions
        return exponents


def fit_network(
    piles: pd.DataFrame,
    load_kn: np.ndarray,
    settings: NetworkSettings,
    rng: np.random.Generator,
    workspace: Workspace | None = None,
) -> PileNetwork:
    """Train on the rows of a checked pile table."""
    problem = NetworkProblem(piles, np.asarray(load_kn, dtype=float), settings)
    return problem.network(train(problem, settings.trainer, rng, workspace).position)
