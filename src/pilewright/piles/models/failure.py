"""Where a predicted curve meets a failure criterion, or any other condition."""

from collections.abc import Callable

import numpy as np

from pilewright.piles.data.piles import Piles, Points
from pilewright.piles.mechanics.criteria import davisson_line_mm

LoadAt = Callable[[np.ndarray], np.ndarray]
"""Piles' curves: from a settlement in mm for each, to the load in kN on its head."""

CRITERIA = {"10pct": "10% of the diameter", "davisson": "Davisson"}
"""The failure criteria by which a capacity is predicted."""

_SCAN_MM = 10.0 ** np.arange(-3, 4.5, 0.5)
_HALVINGS = 30


def first_reached(reached: Callable[[np.ndarray], np.ndarray], count: int) -> np.ndarray:
    """The settlement at which each of `count` piles meets a condition: infinite if not in 10 m."""
    low, high = np.zeros(count), np.full(count, np.inf)
    for settlement_mm in _SCAN_MM:
        waiting = np.isinf(high)
        if not waiting.any():
            break
        met = reached(np.full(count, settlement_mm))
        high[waiting & met], low[waiting & ~met] = settlement_mm, settlement_mm
    never = np.isinf(high)
    high[never] = low[never]
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        met = reached(middle)
        low, high = np.where(met, low, middle), np.where(met, middle, high)
    return np.where(never, np.inf, high)


def failure_mm(criterion: str, piles: Piles, load_at: LoadAt) -> np.ndarray:
    """The settlement at which each curve meets one of `CRITERIA`, or 10 m if it never does."""
    if criterion == "10pct":
        return 100 * piles.diameter_m
    line = piles.davisson_terms()
    crossing = first_reached(lambda s: s >= davisson_line_mm(load_at(s), *line), len(piles))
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
