"""Capacity from a load-settlement curve, by four criteria.

Each takes the loading points in order, and gives None where the curve does not reach it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

HELD = 0.98
"""A jack that keeps this share of the highest load so far is holding it."""

_FURTHEST = 3
"""No capacity is extrapolated to more than this many times the highest load."""


@dataclass(frozen=True)
class UltimateLoad:
    """An ultimate load. It is `extrapolated` if it lies beyond the measured curve."""

    load_kn: float
    settlement_mm: float | None
    extrapolated: bool = False


def ten_percent(
    load_kn: ArrayLike, settlement_mm: ArrayLike, diameter_m: float
) -> UltimateLoad | None:
    """The load at a settlement of a tenth of the diameter (Terzaghi 1942)."""
    load, settlement = _from_origin(load_kn, settlement_mm)
    return _first_crossing(load, settlement, 100 * diameter_m)


def davisson_line_mm(
    load_kn: Any, diameter_m: Any, total_length_m: Any, axial_rigidity_mn: Any
) -> Any:
    """s = P L / (E A) + 3.81 mm + D / 120, where L includes any length above ground."""
    return load_kn * total_length_m / axial_rigidity_mn + 3.81 + 1000 * diameter_m / 120


def davisson(
    load_kn: ArrayLike,
    settlement_mm: ArrayLike,
    diameter_m: float,
    total_length_m: float,
    axial_rigidity_mn: float,
) -> UltimateLoad | None:
    """Where the curve first crosses the offset line (Davisson 1972). D is an H-pile's flange."""
    load, settlement = _from_origin(load_kn, settlement_mm)
    line = davisson_line_mm(load, diameter_m, total_length_m, axial_rigidity_mn)
    return _first_crossing(load, settlement, line)


def chin(load_kn: ArrayLike, settlement_mm: ArrayLike) -> UltimateLoad | None:
    """The asymptote 1 / c1 of the line s / P = c1 s + c2 (Chin 1970; Kondner 1963)."""
    line = _late_line(load_kn, settlement_mm, power=1)
    if not line or 1 / line[0] > _FURTHEST * np.max(load_kn):
        return None
    return UltimateLoad(1 / line[0], None, extrapolated=True)


def brinch_hansen(load_kn: ArrayLike, settlement_mm: ArrayLike) -> UltimateLoad | None:
    """The 80% criterion (Brinch Hansen 1963).

    With the line sqrt(s) / P = c1 s + c2, the load is 1 / (2 sqrt(c1 c2)), at s = c2 / c1.
    """
    if not (line := _late_line(load_kn, settlement_mm, power=0.5)):
        return None
    c1, c2 = line
    load = 0.5 / (c1 * c2) ** 0.5
    if load > _FURTHEST * np.max(load_kn):
        return None
    beyond = c2 / c1 > np.asarray(settlement_mm).max() or load > 1.05 * np.asarray(load_kn).max()
    return UltimateLoad(load, c2 / c1, extrapolated=bool(beyond))


def _from_origin(load_kn: ArrayLike, settlement_mm: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    return np.append(0.0, load_kn), np.append(0.0, settlement_mm)


def _first_crossing(load: np.ndarray, settlement: np.ndarray, limit_mm: Any) -> UltimateLoad | None:
    past = settlement - limit_mm
    reached = np.flatnonzero(past >= -1e-9)
    if not len(reached):
        return None
    pair = slice(reached[0] - 1, reached[0] + 1)
    at_kn, at_mm = (float(np.interp(0, past[pair], each[pair])) for each in (load, settlement))
    return UltimateLoad(at_kn, at_mm)


def _late_line(
    load_kn: ArrayLike, settlement_mm: ArrayLike, power: float
) -> tuple[float, float] | None:
    """Least-squares s^power / P = c1 s + c2 over the later half of the points, three at least.

    Of a held load only the last reading counts. None unless both constants are positive. A slope
    that is only rounding error counts as zero.
    """
    load, settlement = np.asarray(load_kn, dtype=float), np.asarray(settlement_mm, dtype=float)
    peak = np.maximum.accumulate(load)
    held_on = np.append((load[1:] <= peak[:-1]) & (load[1:] >= HELD * peak[:-1]), False)
    kept = (load > 0) & (settlement > 0) & ~held_on
    late = slice(-max(3, (int(kept.sum()) + 1) // 2), None)
    load, settlement = load[kept][late], settlement[kept][late]
    if len(set(settlement)) < 3:
        return None
    c1, c2 = map(float, np.polyfit(settlement, settlement**power / load, 1))
    return (c1, c2) if c2 > 0 and c1 * settlement.max() > 1e-9 * c2 else None
