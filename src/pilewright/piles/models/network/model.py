"""The pile paper's network: load = shaft + base, each a sum of product units (its Eq 4 and 8)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pilewright.learning.formulas import Formula, Line, Unit
from pilewright.learning.unit_layer import unit_outputs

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


def features(piles: pd.DataFrame) -> np.ndarray:
    """`FEATURES` by row of a checked pile table, with the logarithms of `POWERS`.

    A blow count below 1 counts as 1, so that a negative power of it stays finite.
    """
    powers = [
        piles["settlement_mm"],
        np.maximum(piles["n_shaft"], 1) * piles["perimeter_m"] * piles["friction_length_m"],
        np.maximum(piles["n_base"], 1) * piles["base_area_m2"],
        piles["axial_rigidity_mn"] / (piles["length_m"] + piles["free_length_m"]),
    ]
    rates = [
        piles["silt_fraction"],
        piles["clay_fraction"],
        piles["high_plasticity"],
        piles["installation"] == "driven",
        piles["installation"] == "bored_wet",
        piles["material"] == "h_steel",
        piles["material"] == "steel_pipe",
    ]
    logarithms = np.log(np.maximum(np.array(powers, dtype=float), np.finfo(float).tiny))
    return np.vstack([np.ones(len(piles)), logarithms, np.array(rates, dtype=float)])


@dataclass(frozen=True)
class PileNetwork:
    """The weights of the shaft's units and of the base's, each shaped (units, `FEATURES`).

    Every unit is positive and has a positive power of settlement, so the curve starts at zero
    and rises. It has no limit load.
    """

    shaft: np.ndarray
    base: np.ndarray

    def load_kn(self, piles: pd.DataFrame) -> np.ndarray:
        shaft, base = self.parts_kn(piles)
        return shaft + base

    def parts_kn(self, piles: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The loads on the shaft and on the base, at each row's `settlement_mm`."""
        moved = piles["settlement_mm"].to_numpy(dtype=float) > 0
        outputs = unit_outputs(np.vstack([self.shaft, self.base]), features(piles)) * moved
        return outputs[: len(self.shaft)].sum(axis=0), outputs[len(self.shaft) :].sum(axis=0)

    def formula(self) -> Formula:
        """The paper's Eq 8. An input that the tests never varied has no weight, and no term."""
        sums = {"Q_s": [*map(_unit, self.shaft)], "Q_b": [*map(_unit, self.base)]}
        return Formula(_MEASURES | RATES | _LOADS, sums, _OPENING, [_TOTAL])

    def to_dict(self) -> dict[str, Any]:
        return {"shaft": self.shaft.tolist(), "base": self.base.tolist()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "PileNetwork":
        return cls(np.array(stored["shaft"]), np.array(stored["base"]))


def _unit(weights: np.ndarray) -> Unit:
    used = {name: float(weight) for name, weight in zip(FEATURES, weights, strict=True) if weight}
    return Unit(
        float(np.exp(weights[0])),
        powers={name: used[name] for name in POWERS if name in used},
        rates={name: used[name] for name in RATES if name in used},
    )
