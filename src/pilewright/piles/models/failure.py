"""Where a predicted curve meets a failure criterion, or any other condition."""

from collections.abc import Callable

import numpy as np

from pilewright.piles.data.piles import Piles, Points
from pilewright.piles.mechanics.criteria import davisson_line_mm

LoadAt = Callable[[np.ndarray], np.ndarray]
"""Piles' curves: from a settlement in mm for each, to the load in kN on its head."""

CRITERIA = {"10pct": "10% of the diameter", "davisson": "Davisson"}
"""The failure criteria by which a capacity is predicted."""

_SCAN_MM = 10.0 ** np.arange(0, 4.5)
_MOST_STEPS, _TOLERANCE = 100, 1e-10


def first_reached(excess: Callable[[np.ndarray], np.ndarray], count: int) -> np.ndarray:
    """The settlement at which each of `count` piles' `excess` rises to 0: infinite if not in 10 m.

    A scan brackets it, and regula falsi in Anderson and Björck's (1973) form closes in.
    """
    a, at_a = np.zeros(count), excess(np.zeros(count))
    b, at_b = np.where(at_a >= 0, 0, np.inf), np.zeros(count)
    for settlement_mm in _SCAN_MM:
        if not (waiting := np.isinf(b)).any():
            break
        found = excess(np.where(waiting, settlement_mm, b))
        met, short = waiting & (found >= 0), waiting & ~(found >= 0)
        b[met], at_b[met], a[short], at_a[short] = (
            settlement_mm,
            found[met],
            settlement_mm,
            found[short],
        )
    never = np.isinf(b)
    b[never] = 0
    going = at_b != 0
    with np.errstate(invalid="ignore", divide="ignore"):
        for _ in range(_MOST_STEPS):
            step = np.where(going, at_b * (a - b) / (at_b - at_a), 0)
            if not (going := np.abs(step) > _TOLERANCE * b).any():
                break
            c = np.where(going, b + step, b)
            found = excess(c)
            crossed, shrink = found * at_b < 0, 1 - found / at_b
            at_a = np.where(crossed, at_b, at_a * np.where(shrink > 0.01, shrink, 0.5))
            a, b, at_b = np.where(crossed, b, a), c, found
    return np.where(never, np.inf, b)


def failure_mm(criterion: str, piles: Piles, load_at: LoadAt) -> np.ndarray:
    """The settlement at which each curve meets one of `CRITERIA`, or 10 m if it never does."""
    if criterion == "10pct":
        return 100 * piles.diameter_m
    line = piles.davisson_terms()
    crossing = first_reached(lambda s: s - davisson_line_mm(load_at(s), *line), len(piles))
    return np.minimum(crossing, _SCAN_MM[-1])


def load_at_points(points: Points, load_at: LoadAt) -> np.ndarray:
    """Each curve's load at its point: at the settlement, or where it meets the criterion."""
    settlement_mm = points.settlement_mm
    for criterion in CRITERIA:
        if (rows := points.criterion == criterion).any():
            settlement_mm = np.where(
                rows, failure_mm(criterion, points.piles, load_at), settlement_mm
            )
    return load_at(settlement_mm)
