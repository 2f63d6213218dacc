"""Classical predictions of a pile's curve from SPT blow counts. Nothing here is fitted.

Each function takes the rows of a checked pile table. The table has the mean fines along the shaft
and no layers, so the rules for clay, silt and sand are mixed in the shares that give those fines,
at the base too.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pilewright.ground.soil import USCS
from pilewright.piles.mechanics.fleming import Fleming, base_half_mm
from pilewright.piles.mechanics.load_transfer import LoadTransfer

USUAL_SU_PER_BLOW_KPA = 6.0
"""Undrained strength for each blow: the top of the usual 4 to 6 (Stroud 1974)."""
PAPER_SU_PER_BLOW_KPA = 12.0
SHAFT_FLEXIBILITY = 0.002
"""Fleming's Ms."""


@dataclass(frozen=True)
class Resistance:
    """Limiting loads."""

    shaft_kn: np.ndarray
    base_kn: np.ndarray


def paper_resistance(
    piles: pd.DataFrame, su_per_blow_kpa: float = USUAL_SU_PER_BLOW_KPA
) -> Resistance:
    """Meyerhof (1976) in sand and non-plastic silt, and Skempton (1959) in clay.

    Meyerhof, driven: fs = 2 N up to 100 kPa (N for an H-pile), and qb = 40 N L / D up to 400 N
    (300 N in silt). Bored: fs = N up to 50, and a third of qb. Skempton: 0.45 su and 9 su.
    """
    driven = (piles["installation"] == "driven").to_numpy()
    n_shaft, n_base = _column(piles, "n_shaft"), _column(piles, "n_base")
    per_blow = np.where(driven & (piles["material"] != "h_steel"), 2, 1)
    friction_kpa = np.minimum(per_blow * n_shaft, np.where(driven, 100, 50))
    slenderness = _column(piles, "friction_length_m") / _column(piles, "diameter_m")
    silt, sand = (
        np.minimum(40 * slenderness, most) / np.where(driven, 1, 3) for most in (300, 400)
    )
    return _resistance(
        piles,
        _mix(piles, 0.45 * su_per_blow_kpa * n_shaft, friction_kpa, friction_kpa),
        _mix(piles, 9 * su_per_blow_kpa, silt, sand) * n_base,
    )


def decourt_resistance(piles: pd.DataFrame) -> Resistance:
    """fs = 10 b (N / 3 + 1) with N held within 3 to 50, and qb = a C N.

    Décourt and Quaresma (1978), with the factors a and b of Décourt (1996). A pile that is only
    known to be bored takes the factors for dry boring, which are the lower.
    """
    driven, wet = (piles["installation"] == name for name in ("driven", "bored_wet"))
    b = np.select([driven, wet], [1, _mix(piles, 0.9, 0.75, 0.6)], _mix(piles, 0.8, 0.65, 0.5))
    a_c = np.where(
        driven, _mix(piles, 120, 250, 400), _mix(piles, 0.85 * 120, 0.6 * 250, 0.5 * 400)
    )
    shaft_kpa = 10 * b * (_column(piles, "n_shaft").clip(3, 50) / 3 + 1)
    return _resistance(piles, shaft_kpa, a_c * _column(piles, "n_base"))


def soil_modulus_kpa(
    n: np.ndarray, piles: pd.DataFrame, su_per_blow_kpa: float = USUAL_SU_PER_BLOW_KPA
) -> np.ndarray:
    """Bowles (1997): 500 su in clay (N at least 1), 300 (N + 6) in silt, 500 (N + 15) in sand."""
    clay = 500 * su_per_blow_kpa * np.maximum(n, 1)
    return _mix(piles, clay, 300 * (n + 6), 500 * (n + 15))


def fleming_curve(
    piles: pd.DataFrame, resistance: Resistance, su_per_blow_kpa: float = USUAL_SU_PER_BLOW_KPA
) -> Fleming:
    modulus_kpa = soil_modulus_kpa(_column(piles, "n_base"), piles, su_per_blow_kpa)
    diameter_m, rigidity_mn = _column(piles, "diameter_m"), _column(piles, "axial_rigidity_mn")
    return Fleming(
        resistance.shaft_kn,
        resistance.base_kn,
        1000 * SHAFT_FLEXIBILITY * diameter_m,
        base_half_mm(resistance.base_kn, diameter_m, modulus_kpa),
        _frictionless_m(piles) / rigidity_mn,
        _column(piles, "friction_length_m") / rigidity_mn,
    )


def load_transfer(
    piles: pd.DataFrame, resistance: Resistance, su_per_blow_kpa: float = USUAL_SU_PER_BLOW_KPA
) -> LoadTransfer:
    """G = E / (2 (1 + nu)), with Poisson's ratio nu at 0.5 in clay and 0.3 in other soil."""
    poisson_ratio = _mix(piles, 0.5, 0.3, 0.3)
    shaft_kpa, base_kpa = (
        soil_modulus_kpa(_column(piles, n), piles, su_per_blow_kpa) / (2 * (1 + poisson_ratio))
        for n in ("n_shaft", "n_base")
    )
    return LoadTransfer(
        radius_m=_column(piles, "diameter_m") / 2,
        length_m=_column(piles, "friction_length_m"),
        free_length_m=_frictionless_m(piles),
        perimeter_m=_column(piles, "perimeter_m"),
        rigidity_kn=1000 * _column(piles, "axial_rigidity_mn"),
        shaft_limit_kpa=resistance.shaft_kn / np.maximum(_shaft_area_m2(piles), 1e-12),
        base_limit_kn=resistance.base_kn,
        shaft_modulus_kpa=shaft_kpa,
        base_modulus_kpa=base_kpa,
        poisson_ratio=poisson_ratio,
    )


@dataclass(frozen=True)
class ClassicalMethod:
    """A curve on a rule's resistances. Without a `rule` it takes `paper_resistance`."""

    label: str
    curve: Callable[[pd.DataFrame, Resistance, float], Fleming | LoadTransfer]
    su_per_blow_kpa: float = USUAL_SU_PER_BLOW_KPA
    rule: Callable[[pd.DataFrame], Resistance] | None = None

    def resistance(self, piles: pd.DataFrame) -> Resistance:
        return self.rule(piles) if self.rule else paper_resistance(piles, self.su_per_blow_kpa)

    def load_kn(self, piles: pd.DataFrame) -> np.ndarray:
        """The load at each row's `settlement_mm`."""
        curve = self.curve(piles, self.resistance(piles), self.su_per_blow_kpa)
        return curve.load_kn(_column(piles, "settlement_mm"))


CLASSICAL = {
    "fleming": ClassicalMethod("Fleming (su = 6 N)", fleming_curve),
    "t_z": ClassicalMethod("t-z (su = 6 N)", load_transfer),
    "decourt": ClassicalMethod(
        "Décourt in Fleming's curve", fleming_curve, rule=decourt_resistance
    ),
}
"""The methods to show beside a prediction."""

AS_IN_PAPER = {
    "fleming": ClassicalMethod("Fleming (paper)", fleming_curve, PAPER_SU_PER_BLOW_KPA),
    "t_z": ClassicalMethod("t-z (paper)", load_transfer, PAPER_SU_PER_BLOW_KPA),
}
"""The paper's baselines. Its su = 12 N doubles the usual capacity in clay: not for design."""


def _mix(piles: pd.DataFrame, clay: ArrayLike, silt: ArrayLike, sand: ArrayLike) -> np.ndarray:
    """Weigh by the shares of lean clay (CL), silt (ML) and clean sand that give a pile's fines."""
    pure = [[USCS[name].silt_fraction, USCS[name].clay_fraction] for name in ("CL", "ML")]
    fines = piles[["silt_fraction", "clay_fraction"]].to_numpy(dtype=float)
    of_clay, of_silt = (fines @ np.linalg.inv(pure)).clip(0, 1).T
    of_silt = np.minimum(of_silt, 1 - of_clay)
    return of_clay * clay + of_silt * silt + (1 - of_clay - of_silt) * sand


def _resistance(piles: pd.DataFrame, shaft_kpa: np.ndarray, base_kpa: np.ndarray) -> Resistance:
    return Resistance(shaft_kpa * _shaft_area_m2(piles), base_kpa * _column(piles, "base_area_m2"))


def _shaft_area_m2(piles: pd.DataFrame) -> np.ndarray:
    return _column(piles, "perimeter_m") * _column(piles, "friction_length_m")


def _frictionless_m(piles: pd.DataFrame) -> np.ndarray:
    whole_m = _column(piles, "free_length_m") + _column(piles, "length_m")
    return whole_m - _column(piles, "friction_length_m")


def _column(piles: pd.DataFrame, name: str) -> np.ndarray:
    return piles[name].to_numpy(dtype=float)
