"""Classical predictions of a pile's curve from SPT blow counts. Nothing here is fitted.

A pile has the mean fines along its shaft and no layers, so the rules for clay, silt and sand are
mixed in the shares that give those fines, at the base too.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pilewright.ground.soil import USCS
from pilewright.piles.data.piles import Piles, Points
from pilewright.piles.mechanics.fleming import Fleming, base_half_mm
from pilewright.piles.mechanics.load_transfer import LoadTransfer

USUAL_SU_PER_BLOW_KPA = 6.0
"""Undrained strength for each blow: the top of the usual 4 to 6 (Stroud 1974)."""
PAPER_SU_PER_BLOW_KPA = 12.0
SHAFT_FLEXIBILITY = 0.002
"""Fleming's Ms."""


@dataclass(frozen=True)
class Resistance:
    """The limiting loads on the shaft and on the base."""

    shaft_kn: np.ndarray
    base_kn: np.ndarray


def paper_resistance(piles: Piles, su_per_blow_kpa: float = USUAL_SU_PER_BLOW_KPA) -> Resistance:
    """The paper's resistance: Meyerhof (1976) in sand and silt, and Skempton (1959) in clay.

    Meyerhof, driven: fs = 2 N up to 100 kPa (N for an H-pile), and qb = 40 N L / D up to 400 N
    (300 N in silt). Bored: fs = N up to 50, and a third of qb. Skempton: 0.45 su and 9 su.
    """
    driven = piles.kind == "driven"
    n_shaft, n_base = piles.soil.n_shaft, piles.soil.n_base
    per_blow = np.where(driven & (piles.material != "h_steel"), 2, 1)
    friction_kpa = np.minimum(per_blow * n_shaft, np.where(driven, 100, 50))
    slenderness = piles.soil.friction_length_m / piles.diameter_m
    silt, sand = (
        np.minimum(40 * slenderness, most) / np.where(driven, 1, 3) for most in (300, 400)
    )
    shaft_kpa = _mix(piles, 0.45 * su_per_blow_kpa * n_shaft, friction_kpa, friction_kpa)
    return _resistance(piles, shaft_kpa, _mix(piles, 9 * su_per_blow_kpa, silt, sand) * n_base)


def decourt_resistance(piles: Piles) -> Resistance:
    """Décourt's resistance: fs = 10 b (N / 3 + 1) with N held within 3 to 50, and qb = a C N.

    Décourt and Quaresma (1978), with the factors a and b of Décourt (1996). A pile that is only
    known to be bored takes the factors for dry boring, which are the lower.
    """
    driven, wet = (piles.installation == name for name in ("driven", "bored_wet"))
    b = np.select([driven, wet], [1, _mix(piles, 0.9, 0.75, 0.6)], _mix(piles, 0.8, 0.65, 0.5))
    a_c = np.where(
        driven, _mix(piles, 120, 250, 400), _mix(piles, 0.85 * 120, 0.6 * 250, 0.5 * 400)
    )
    shaft_kpa = 10 * b * (piles.soil.n_shaft.clip(3, 50) / 3 + 1)
    return _resistance(piles, shaft_kpa, a_c * piles.soil.n_base)


def soil_modulus_kpa(
    n: np.ndarray, piles: Piles, su_per_blow_kpa: float = USUAL_SU_PER_BLOW_KPA
) -> np.ndarray:
    """Bowles's (1997) modulus: 500 su in clay, 300 (N + 6) in silt and 500 (N + 15) in sand."""
    clay = 500 * su_per_blow_kpa * np.maximum(n, 1)
    return _mix(piles, clay, 300 * (n + 6), 500 * (n + 15))


def fleming_curve(
    piles: Piles, resistance: Resistance, su_per_blow_kpa: float = USUAL_SU_PER_BLOW_KPA
) -> Fleming:
    modulus_kpa = soil_modulus_kpa(piles.soil.n_base, piles, su_per_blow_kpa)
    diameter_m, rigidity_mn = piles.diameter_m, piles.axial_rigidity_mn
    return Fleming(
        resistance.shaft_kn,
        resistance.base_kn,
        1000 * SHAFT_FLEXIBILITY * diameter_m,
        base_half_mm(resistance.base_kn, diameter_m, modulus_kpa),
        _frictionless_m(piles) / rigidity_mn,
        piles.soil.friction_length_m / rigidity_mn,
    )


def load_transfer(
    piles: Piles, resistance: Resistance, su_per_blow_kpa: float = USUAL_SU_PER_BLOW_KPA
) -> LoadTransfer:
    """The t-z curve, with G = E / (2 (1 + nu)) and nu at 0.5 in clay and 0.3 in other soil."""
    poisson_ratio = _mix(piles, 0.5, 0.3, 0.3)
    shaft_kpa, base_kpa = (
        soil_modulus_kpa(n, piles, su_per_blow_kpa) / (2 * (1 + poisson_ratio))
        for n in (piles.soil.n_shaft, piles.soil.n_base)
    )
    return LoadTransfer(
        radius_m=piles.diameter_m / 2,
        length_m=piles.soil.friction_length_m,
        free_length_m=_frictionless_m(piles),
        perimeter_m=piles.perimeter_m,
        rigidity_kn=1000 * piles.axial_rigidity_mn,
        shaft_limit_kpa=resistance.shaft_kn / np.maximum(_shaft_area_m2(piles), 1e-12),
        base_limit_kn=resistance.base_kn,
        shaft_modulus_kpa=shaft_kpa,
        base_modulus_kpa=base_kpa,
        poisson_ratio=poisson_ratio,
    )


@dataclass(frozen=True)
class ClassicalMethod:
    """A published method: a `rule` for the resistance (by default the paper's), and a curve."""

    label: str
    curve: Callable[[Piles, Resistance, float], Fleming | LoadTransfer]
    su_per_blow_kpa: float = USUAL_SU_PER_BLOW_KPA
    rule: Callable[[Piles], Resistance] | None = None

    def resistance(self, piles: Piles) -> Resistance:
        return self.rule(piles) if self.rule else paper_resistance(piles, self.su_per_blow_kpa)

    def load_kn(self, points: Points) -> np.ndarray:
        curve = self.curve(points.piles, self.resistance(points.piles), self.su_per_blow_kpa)
        return curve.load_kn(points.settlement_mm)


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


def _mix(piles: Piles, clay: ArrayLike, silt: ArrayLike, sand: ArrayLike) -> np.ndarray:
    """Mix three soils' values in the shares of CL, ML and clean sand that give a pile's fines."""
    pure = [[USCS[name].silt_fraction, USCS[name].clay_fraction] for name in ("CL", "ML")]
    fines = np.column_stack([piles.soil.silt_fraction, piles.soil.clay_fraction])
    of_clay, of_silt = (fines @ np.linalg.inv(pure)).clip(0, 1).T
    of_silt = np.minimum(of_silt, 1 - of_clay)
    return of_clay * clay + of_silt * silt + (1 - of_clay - of_silt) * sand


def _resistance(piles: Piles, shaft_kpa: np.ndarray, base_kpa: np.ndarray) -> Resistance:
    return Resistance(shaft_kpa * _shaft_area_m2(piles), base_kpa * piles.base_area_m2)


def _shaft_area_m2(piles: Piles) -> np.ndarray:
    return piles.perimeter_m * piles.soil.friction_length_m


def _frictionless_m(piles: Piles) -> np.ndarray:
    return piles.free_length_m + piles.length_m - piles.soil.friction_length_m
