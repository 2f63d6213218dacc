"""The default pile model: four product units that give the constants of Fleming's curve."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from pilewright.learning.formulas import Unit
from pilewright.piles.data.completion import MEASURES
from pilewright.piles.mechanics.fleming import EFFECTIVE_COLUMN, Fleming

UNITS = {
    "shaft_limit_kn": "limit of the load on the shaft, kN",
    "base_limit_kn": "limit of the load on the base, kN",
    "shaft_half_mm": "movement at which the shaft carries half its limit, mm",
    "base_half_mm": "movement at which the base carries half its limit, mm",
}

MOST_BLOWS = 50
"""A higher blow count adds no resistance, as in Décourt and Quaresma (1978)."""

_SOFT_BLOWS = 6
"""Below this, where few tests lie, the shaft's count tapers so that friction all but vanishes."""


def inputs(piles: pd.DataFrame) -> dict[str, np.ndarray]:
    """The numbers of a checked pile table, with its categories as flags of 0 or 1."""
    flags = {"bored": piles["installation"] != "driven"}
    flags |= {name: piles["installation"] == name for name in ("bored_wet", "bored_dry")}
    flags |= {name: piles["material"] == name for name in ("h_steel", "steel_pipe")}
    columns = {name: piles[name] for name in MEASURES} | flags
    return {name: values.to_numpy(dtype=float) for name, values in columns.items()}


def quantities(piles: pd.DataFrame) -> dict[str, np.ndarray]:
    """The inputs, and all that the units and the curve take from them."""
    x = inputs(piles)
    outline_m2 = np.maximum(np.pi * x["diameter_m"] ** 2 / 4, x["base_area_m2"])
    fines = x["silt_fraction"] + x["clay_fraction"]
    frictionless_m = x["free_length_m"] + x["length_m"] - x["friction_length_m"]
    taper = np.minimum((x["n_shaft"] + 0.5) / (_SOFT_BLOWS + 0.5), 1)
    return x | {
        "shaft_blows": (np.minimum(x["n_shaft"], MOST_BLOWS) + 3) * taper,
        "base_blows": np.minimum(x["n_base"], MOST_BLOWS) + 1,
        "outline_m2": outline_m2,
        "solid_share": x["base_area_m2"] / outline_m2,
        "fines": fines,
        "bored_coarse": x["bored"] * (1 - fines),
        "steel": x["h_steel"] + x["steel_pipe"],
        "wetness": x["bored_wet"] - x["bored_dry"],
        "free_mm_per_kn": np.maximum(frictionless_m, 0) / x["axial_rigidity_mn"],
        "embedded_mm_per_kn": x["friction_length_m"] / x["axial_rigidity_mn"],
    }


@dataclass(frozen=True)
class Step:
    """One line of the model as text, which a spreadsheet can evaluate once names are cells."""

    name: str
    label: str
    expression: str


PREPARATION = [
    Step(
        "shaft_blows",
        "blow count for the shaft",
        f"(MIN(n_shaft, {MOST_BLOWS}) + 3) * MIN((n_shaft + 0.5) / {_SOFT_BLOWS + 0.5}, 1)",
    ),
    Step("base_blows", "blow count for the base", f"MIN(n_base, {MOST_BLOWS}) + 1"),
    Step(
        "outline_m2",
        "area inside the outline of the base, square metres",
        f"MAX({np.pi / 4:.12f} * diameter_m^2, base_area_m2)",
    ),
    Step("solid_share", "share of that area that is pile", "base_area_m2 / outline_m2"),
    Step("fines", "fraction of silt and clay", "silt_fraction + clay_fraction"),
    Step("bored_coarse", "fraction of sand and gravel if bored, else 0", "bored * (1 - fines)"),
    Step("steel", "1 for a steel pile, else 0", "h_steel + steel_pipe"),
    Step("wetness", "1 if bored wet, -1 if bored dry, else 0", "bored_wet - bored_dry"),
    Step(
        "free_mm_per_kn",
        "shortening of the length with no friction, mm per kN",
        "(free_length_m + length_m - friction_length_m) / axial_rigidity_mn",
    ),
    Step(
        "embedded_mm_per_kn",
        "shortening of the length with friction as a free column, mm per kN",
        "friction_length_m / axial_rigidity_mn",
    ),
]
"""`quantities`, as text."""

CURVE = [
    Step("shaft_kn", "load on the shaft, kN", "shaft_limit_kn * w_mm / (shaft_half_mm + w_mm)"),
    Step("base_kn", "load on the base, kN", "base_limit_kn * w_mm / (base_half_mm + w_mm)"),
    Step("load_kn", "load on the head, kN", "shaft_kn + base_kn"),
    Step(
        "settlement_mm",
        "settlement of the head, mm",
        f"w_mm + free_mm_per_kn * load_kn + embedded_mm_per_kn * ({EFFECTIVE_COLUMN:g} * load_kn"
        f" + {1 - EFFECTIVE_COLUMN:g} * MAX(load_kn - shaft_limit_kn, 0))",
    ),
]
"""Fleming's equations: the point of the curve at which a rigid pile would move by `w_mm`."""


@dataclass(frozen=True)
class MechanicsCurve:
    """`units` has one product unit for each of `UNITS`, over the names of `quantities`."""

    units: dict[str, Unit]

    def fleming(self, piles: pd.DataFrame) -> Fleming:
        """The curve of each row of a checked pile table."""
        x = quantities(piles)
        constants = {name: _output(unit, x) for name, unit in self.units.items()}
        return Fleming(
            **constants,
            free_mm_per_kn=x["free_mm_per_kn"],
            embedded_mm_per_kn=x["embedded_mm_per_kn"],
        )

    def parts_kn(self, piles: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The loads on the shaft and on the base, at each row's `settlement_mm`."""
        return self.fleming(piles).parts_kn(piles["settlement_mm"].to_numpy(dtype=float))

    def coefficients(self) -> dict[str, float]:
        """Every fitted number, under its name in `formula`."""
        found = {}
        for name, unit in self.units.items():
            found[f"{name}_coefficient"] = unit.coefficient
            found |= {f"{name}_power_of_{x}": power for x, power in unit.powers.items()}
            found |= {f"{name}_rate_of_{x}": rate for x, rate in unit.rates.items()}
        return found

    def formula(self) -> list[Step]:
        """The steps from `inputs` and `coefficients` to all that `CURVE` needs but `w_mm`."""
        steps = list(PREPARATION)
        for name, unit in self.units.items():
            factors = [f"{name}_coefficient", *(f"{x}^{name}_power_of_{x}" for x in unit.powers)]
            if rates := " + ".join(f"{name}_rate_of_{x} * {x}" for x in unit.rates):
                factors.append(f"EXP({rates})")
            steps.append(Step(name, UNITS[name], " * ".join(factors)))
        return steps

    def to_dict(self) -> dict[str, Any]:
        return {name: asdict(unit) for name, unit in self.units.items()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "MechanicsCurve":
        return cls({name: Unit(**unit) for name, unit in stored.items()})


def _output(unit: Unit, x: dict[str, np.ndarray]) -> np.ndarray:
    powers = np.prod([x[name] ** power for name, power in unit.powers.items()], axis=0)
    rates = sum(rate * x[name] for name, rate in unit.rates.items())
    return unit.coefficient * powers * np.exp(rates)
