"""Capacity from a load-settlement curve, by five criteria.

Each takes the loading points in order, reads them at the ends of holds, and gives None where the
curve does not reach it.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

HELD = 0.95
"""A jack that keeps this share of the highest load so far is holding it."""

WIDE_M = 0.6096
"""The widest pile that Davisson's line was meant for."""
_OVER = 1.02
_LOGGED_READINGS = 10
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


def aashto_line_mm(
    load_kn: Any, diameter_m: float, total_length_m: float, axial_rigidity_mn: float
) -> Any:
    """Davisson's line up to 24 in wide, s = P L / (E A) + D / 30 from 36 in, and a blend between.

    AASHTO LRFD Bridge Design Specifications, article 10.7.3.8.2.
    """
    if diameter_m <= WIDE_M:
        return davisson_line_mm(load_kn, diameter_m, total_length_m, axial_rigidity_mn)
    widest_m = max(diameter_m, 1.5 * WIDE_M)
    offsets_mm = davisson_line_mm(0, WIDE_M, 0, 1), 1000 * widest_m / 30
    offset_mm = np.interp(diameter_m, (WIDE_M, widest_m), offsets_mm)
    return load_kn * total_length_m / axial_rigidity_mn + offset_mm


def aashto(load_kn: ArrayLike, settlement_mm: ArrayLike, *pile: float) -> UltimateLoad | None:
    """Where the curve first crosses `aashto_line_mm` for this pile."""
    load, settlement = _from_origin(load_kn, settlement_mm)
    return _first_crossing(load, settlement, aashto_line_mm(load, *pile))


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


def ends_of_holds(load_kn: ArrayLike, settlement_mm: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The curve with the last reading of each hold, and none of its others.

    Readings of a later cycle are left out, and so are a logger's on the way up to a hold.
    """
    load, settlement = np.asarray(load_kn, dtype=float), np.asarray(settlement_mm, dtype=float)
    again = load < HELD * np.maximum.accumulate(load)
    again &= settlement < np.maximum.accumulate(settlement)
    load, settlement = load[~again], settlement[~again]
    holds = _holds(load.tolist())
    long = [(start, end) for start, end in holds if end - start >= _LOGGED_READINGS]
    kept = np.ones(len(load), dtype=bool)
    if len(long) > 2 and sum(end - start for start, end in long) > len(load) / 2:
        kept[: long[-1][0]], holds = False, [h for h in holds if h in long or h > long[-1]]
    for start, end in holds:
        kept[start:end], kept[end - 1] = False, True
    return load[kept], settlement[kept]


def _holds(loads: list[float]) -> list[tuple[int, int]]:
    """The start and end of each run of loads from 5% below its first to 2% above.

    A run that rises steadily, if only to a peak, is no hold, unless it is a small fraction of the
    step that led to it.
    """
    holds, start = [], 0
    for end in range(1, len(loads) + 1):
        if end < len(loads) and HELD <= loads[end] / (loads[start] or 1e-9) <= _OVER:
            continue
        run, step = loads[start:end], loads[start] - (loads[start - 1] if start else 0)
        top = run.index(max(run))
        steady = top > 0 and all(
            a < b for part in (run[: top + 1], run[: top - 1 : -1]) for a, b in pairwise(part)
        )
        slight = max(run) - min(run) < min(0.01 * run[0], step / 10)
        if run[1:] and (
            slight or not steady or (run[top + 1 :] and max(run) - min(run) < step / 2)
        ):
            holds.append((start, end))
        start = end
    return holds


def _from_origin(load_kn: ArrayLike, settlement_mm: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    load, settlement = ends_of_holds(load_kn, settlement_mm)
    return np.append(0.0, load), np.append(0.0, settlement)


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

    None unless both constants are positive. A slope that is only rounding error counts as zero.
    """
    load, settlement = ends_of_holds(load_kn, settlement_mm)
    kept = (load > 0) & (settlement > 0)
    late = slice(-max(3, (int(kept.sum()) + 1) // 2), None)
    load, settlement = load[kept][late], settlement[kept][late]
    if len(set(settlement)) < 3:
        return None
    c1, c2 = map(float, np.polyfit(settlement, settlement**power / load, 1))
    return (c1, c2) if c2 > 0 and c1 * settlement.max() > 1e-9 * c2 else None
