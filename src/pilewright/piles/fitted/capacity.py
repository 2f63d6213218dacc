"""How given piles respond to settlement under either model's curve, and where they meet a line."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pilewright.learning.unit_layer import unit_outputs
from pilewright.piles.mechanics.criteria import davisson_line_mm
from pilewright.piles.models.fleming_units.model import MechanicsCurve
from pilewright.piles.models.network.model import FEATURES, PileNetwork, features

Curve = MechanicsCurve | PileNetwork
Response = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From a settlement in mm for each pile to the loads on its shaft and on its base, in kN."""

LoadAt = Callable[[np.ndarray], np.ndarray]

CRITERIA = {"10pct": "10% of the diameter", "davisson": "Davisson"}

_SCAN_MM = 10.0 ** np.arange(-3, 4.5, 0.5)
_HALVINGS = 30


def response(curve: Curve, piles: pd.DataFrame) -> Response:
    if isinstance(curve, MechanicsCurve):
        return curve.fleming(piles).parts_kn
    # Each unit of the network is its output at 1 mm times a power of the settlement.
    at_1_mm, power = features(piles.assign(settlement_mm=1.0)), FEATURES.index("s")
    shaft, base = unit_outputs(curve.shaft, at_1_mm), unit_outputs(curve.base, at_1_mm)
    return lambda s: (
        (shaft * s ** curve.shaft[:, [power]]).sum(axis=0),
        (base * s ** curve.base[:, [power]]).sum(axis=0),
    )


def total(respond: Response) -> LoadAt:
    return lambda settlement_mm: np.add(*respond(settlement_mm))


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


def davisson_terms(piles: pd.DataFrame) -> list[np.ndarray]:
    """The width (an H-pile's flange, where given), whole length and rigidity of Davisson's line."""
    width_m = piles.get("flange_width_m", piles["diameter_m"]).fillna(piles["diameter_m"])
    terms = width_m, piles["length_m"] + piles["free_length_m"], piles["axial_rigidity_mn"]
    return [term.to_numpy(dtype=float) for term in terms]


def failure_mm(criterion: str, piles: pd.DataFrame, load_at: LoadAt) -> np.ndarray:
    """The settlement at which each curve meets one of `CRITERIA`, or 10 m if it never does."""
    if criterion == "10pct":
        return 100 * piles["diameter_m"].to_numpy(dtype=float)
    line = davisson_terms(piles)
    crossing = first_reached(lambda s: s >= davisson_line_mm(load_at(s), *line), len(piles))
    return np.minimum(crossing, _SCAN_MM[-1])
