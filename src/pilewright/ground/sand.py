"""Weight and strength of the silica sand of Hao et al. (2019), from its relative density."""

import numpy as np
from numpy.typing import ArrayLike

_LOOSEST_VOID_RATIO, _DENSEST_VOID_RATIO = 0.703, 0.516
_SPECIFIC_GRAVITY = 2.65
_WATER_KN_M3 = 9.81


def unit_weight_kn_m3(relative_density_pct: ArrayLike, submerged: ArrayLike = False) -> np.ndarray:
    """Effective unit weight: Gs 9.81 / (1 + e) when dry, and (Gs - 1) 9.81 / (1 + e) in water."""
    density = np.asarray(relative_density_pct, dtype=float) / 100
    void_ratio = _LOOSEST_VOID_RATIO - density * (_LOOSEST_VOID_RATIO - _DENSEST_VOID_RATIO)
    gravity = _SPECIFIC_GRAVITY - np.asarray(submerged, dtype=float)
    return gravity * _WATER_KN_M3 / (1 + void_ratio)


def peak_angles_deg(
    relative_density_pct: np.ndarray, stress_kpa: np.ndarray, phi_cv_deg: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Peak friction angle phi = phi_cv + 3 IR, and dilation angle psi = 3 IR / 0.8.

    IR = Dr (10 - ln p) - 1, kept within 0 to 4: Bolton (1986), Geotechnique 36(1). Taking p as
    the vertical stress at the helix, and pairing the triaxial 3 with the plane-strain 0.8, are
    our conventions.
    """
    dilatancy = np.clip(relative_density_pct / 100 * (10 - np.log(stress_kpa)) - 1, 0, 4)
    return phi_cv_deg + 3 * dilatancy, 3 * dilatancy / 0.8
