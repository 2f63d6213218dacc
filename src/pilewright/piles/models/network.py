"""The pile paper's network: load = shaft + base, each a sum of product units (its Eq 4 and 8)."""

from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any, Self

import numpy as np

from pilewright.learning.formulas import Formula, Line, ProductUnit
from pilewright.learning.unit_layer import point_blocks, unit_outputs
from pilewright.piles.data.piles import LoadTests, Piles
from pilewright.piles.models.protocol import PileModel, Response

POWERS = ("s", "R_s", "R_b", "K")
RATES = {
    "f_silt": "silt fraction",
    "f_clay": "clay fraction",
    "f_P": "1 in soil of high plasticity, else 0",
    "T_1": "1 for a driven pile, else 0",
    "T_2": "1 for a pile bored wet, else 0",
    "M_1": "1 for a steel H-pile, else 0",
    "M_2": "1 for a steel pipe, else 0",
}
FEATURES = ("1", *POWERS, *RATES)
SHAFT_FEATURES = np.isin(FEATURES, ["R_b"], invert=True)
BASE_FEATURES = np.isin(FEATURES, ["R_s", "K"], invert=True)


def features(piles: Piles, settlement_mm: np.ndarray) -> np.ndarray:
    """The `FEATURES` of each pile, shaped (features, piles), with `POWERS` as logarithms.

    A blow count below 1 counts as 1, so that a negative power of it stays finite.
    """
    soil = piles.soil
    powers = [
        settlement_mm,
        np.maximum(soil.n_shaft, 1) * piles.perimeter_m * soil.friction_length_m,
        np.maximum(soil.n_base, 1) * piles.base_area_m2,
        piles.axial_rigidity_mn / (piles.length_m + piles.free_length_m),
    ]
    rates = [soil.silt_fraction, soil.clay_fraction, soil.high_plasticity]
    rates += [piles.installation == name for name in ("driven", "bored_wet")]
    rates += [piles.material == name for name in ("h_steel", "steel_pipe")]
    logarithms = np.log(np.maximum(np.array(powers, dtype=float), np.finfo(float).tiny))
    return np.vstack([np.ones(len(piles)), logarithms, np.array(rates, dtype=float)])


_MEASURES = {
    "s": "settlement of the head, mm",
    "N_s": "mean SPT blow count along the shaft",
    "N_b": "SPT blow count at the base",
    "A_s": "area of the shaft that carries friction, square metres",
    "A_b": "area of the base, square metres",
    "EA": "axial rigidity, MN",
    "L": "embedded and free length together, m",
}
_OPENING = [
    Line("R_s = max(N_s, 1) * A_s", r"R_\mathrm{s} = \max(N_\mathrm{s}, 1)\,A_\mathrm{s}"),
    Line("R_b = max(N_b, 1) * A_b", r"R_\mathrm{b} = \max(N_\mathrm{b}, 1)\,A_\mathrm{b}"),
    Line("K = EA / L", "K = EA / L"),
]
_TOTAL = Line("P = Q_s + Q_b", r"P = Q_\mathrm{s} + Q_\mathrm{b}")
_LOADS = {
    "Q_s": "load on the shaft, kN",
    "Q_b": "load on the base, kN",
    "P": "load on the head, kN",
}


@dataclass(frozen=True)
class PaperNetwork(PileModel):
    """The network: its shaft's and its base's weights, each shaped (units, `FEATURES`).

    Every unit is positive and has a positive power of settlement, so the curve starts at zero
    and rises. It has no limit load.
    """

    shaft: np.ndarray
    base: np.ndarray

    name = "paper"
    label = "Product-unit network (paper)"
    limits = ("The paper's network has no limit load: its curve never levels off.",)

    @classmethod
    def fit(cls, tests: LoadTests, settings: Any, rng: np.random.Generator, workspace: Any) -> Self:
        from pilewright.learning.trainers import train

        problem = NetworkProblem(tests, settings.network)
        return cls(*problem.weights(train(problem, settings.trainer, rng, workspace).position))

    def response(self, piles: Piles) -> Response:
        """The piles' curves: each unit's output at 1 mm, times a power of the settlement."""
        at_1_mm, power = features(piles, np.ones(len(piles))), FEATURES.index("s")
        shaft, base = unit_outputs(self.shaft, at_1_mm), unit_outputs(self.base, at_1_mm)
        return lambda s: (
            (shaft * s ** self.shaft[:, [power]]).sum(axis=0),
            (base * s ** self.base[:, [power]]).sum(axis=0),
        )

    def formula(self) -> Formula:
        """The paper's Eq 8. An input that the tests never varied has no weight, and no term."""
        sums = {"Q_s": [*map(_unit, self.shaft)], "Q_b": [*map(_unit, self.base)]}
        return Formula(_MEASURES | RATES | _LOADS, sums, _OPENING, [_TOTAL])

    def to_dict(self) -> dict[str, Any]:
        return {"shaft": self.shaft.tolist(), "base": self.base.tolist()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(np.array(stored["shaft"]), np.array(stored["base"]))


def _unit(weights: np.ndarray) -> ProductUnit:
    used = {name: float(weight) for name, weight in zip(FEATURES, weights, strict=True) if weight}
    return ProductUnit(
        float(np.exp(weights[0])),
        powers={name: used[name] for name in POWERS if name in used},
        rates={name: used[name] for name in RATES if name in used},
    )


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


class NetworkProblem:
    """The loss to minimise: squared error in log load, each pile counting once, plus a ridge.

    Features are centred. One that these tests never varied is cut off, and so has no effect.
    """

    def __init__(self, tests: LoadTests, settings: Any) -> None:
        pile, log_load = tests.pile, np.log(tests.load_kn)
        self._shares = 1 / (np.bincount(pile)[pile] * (pile.max() + 1))
        self._shaft_units, self._ridge = settings.shaft_units, settings.ridge

        raw = features(tests.piles, tests.settlement_mm)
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
        """Residuals and Jacobian: d ln P / d weight = its feature × its unit's share of load."""
        outputs = unit_outputs(self._exponents(position), self._features)
        load, root, prior = outputs.sum(axis=0), np.sqrt(self._shares), np.sqrt(self._ridge)
        jacobian = (outputs * (root / load))[self._unit_of] * self._features[self._feature_of]
        return (
            np.concatenate(
                [root * (np.log(load) - self._target), prior * (position - self._usual)]
            ),
            np.hstack([jacobian, prior * np.eye(len(position))]).T,
        )

    def weights(self, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The shaft's and base's weights at a position, for plain features and in kN."""
        weights = self._exponents(position)
        weights[:, 0] += self._log_unit_kn - weights @ self._centre
        return weights[: self._shaft_units], weights[self._shaft_units :]

    def _exponents(self, positions: np.ndarray) -> np.ndarray:
        exponents = np.zeros((*positions.shape[:-1], *self._linked.shape))
        exponents[..., self._linked] = positions
        return exponents
