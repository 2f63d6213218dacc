"""What a cone penetration test says of the soil: its class, and an equal SPT blow count."""

import numpy as np

SOIL_KN_M3, SOFT_CLAY_INDEX = 18.0, 3.3
_ATMOSPHERE_KPA, _WATER_KN_M3 = 100.0, 9.81
_MOST_INDEX = 4.0  # The edge of the chart. Ic has no bound as the net resistance nears zero.
_ZONES = {2.05: "SP", 2.60: "SM", 2.95: "ML", np.inf: "CL"}


def behaviour_index(
    cone_kpa: np.ndarray, sleeve_kpa: np.ndarray, total_kpa: np.ndarray, effective_kpa: np.ndarray
) -> np.ndarray:
    """Ic = sqrt((3.47 - log Qtn)^2 + (log Fr + 1.22)^2), iterating on the stress exponent.

    Robertson (2009), Canadian Geotechnical Journal 46(11). Stresses are vertical. It is NaN
    unless the cone resistance passes the total stress and the sleeve friction is above zero.
    """
    net = np.where((cone_kpa > total_kpa) & (sleeve_kpa > 0), cone_kpa - total_kpa, np.nan)
    friction_ratio = 100 * sleeve_kpa / net
    exponent = np.ones_like(net)
    for _ in range(30):
        overburden = np.minimum(1.7, (_ATMOSPHERE_KPA / effective_kpa) ** exponent)
        resistance = net / _ATMOSPHERE_KPA * overburden
        index = np.hypot(3.47 - np.log10(resistance), np.log10(friction_ratio) + 1.22)
        exponent = np.minimum(1, 0.381 * index + 0.05 * effective_kpa / _ATMOSPHERE_KPA - 0.15)
    return index


def n60(cone_kpa: np.ndarray, index: np.ndarray) -> np.ndarray:
    """N60 = (qt / pa) / 10^(1.1268 - 0.2817 Ic) (Robertson 2012, Mitchell Lecture, ISC'4)."""
    return cone_kpa / _ATMOSPHERE_KPA / 10 ** (1.1268 - 0.2817 * index)


def soil_class(index: np.ndarray) -> np.ndarray:
    """A USCS symbol for each of Robertson's zones: sand, sand mixture, silt mixture and clay."""
    return np.array(list(_ZONES.values()))[np.searchsorted(list(_ZONES), index, side="right")]


def corrected_kpa(qc_mpa: np.ndarray, u2_kpa: np.ndarray, area_ratio: float | None) -> np.ndarray:
    """qt = qc + (1 - a) u2. With no area ratio or no pore pressure, qt is taken as qc."""
    return 1000 * qc_mpa + (1 - (area_ratio or 1)) * np.nan_to_num(u2_kpa)


def stresses_kpa(depth_m: np.ndarray, water_m: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The total and the effective vertical stress, in soil of the usual weight."""
    total = SOIL_KN_M3 * depth_m
    return total, total - _WATER_KN_M3 * np.maximum(depth_m - water_m, 0)


def index_at(
    depth_m: np.ndarray, cone_kpa: np.ndarray, sleeve_kpa: np.ndarray, water_m: float
) -> np.ndarray:
    """Ic at some depths. A reading below the overburden stress is soft clay."""
    total, effective = stresses_kpa(depth_m, water_m)
    index = behaviour_index(cone_kpa, sleeve_kpa, total, effective)
    return np.where(cone_kpa <= total, SOFT_CLAY_INDEX, np.minimum(index, _MOST_INDEX))
