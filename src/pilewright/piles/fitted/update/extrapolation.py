"""How far a capacity may be extrapolated beyond the load that its tests reached."""

import numpy as np

from pilewright.piles.data.piles import NO_SOIL, Piles
from pilewright.studies.predictor import Estimate


def earned_capacity(
    capacity: Estimate,
    reached_kn: np.ndarray,
    share: float,
    untested_kn: np.ndarray,
    piles: Piles,
    borne_out: np.ndarray,
) -> Estimate:
    """Hold back a capacity that lies beyond the load which its tests reached.

    It rises above the untested one only by the `share` of its extrapolated gain that curves which
    went on to fail did earn. Where the tests have `borne_out` the prediction so far, it falls below
    the untested one only if its whole interval does.
    """
    gain = np.where(reached_kn > 0, capacity.value / reached_kn.clip(1e-9), 1).clip(1)
    earned_kn = capacity.value * gain ** (share - 1)
    most_kn = np.maximum(earned_kn, np.where(piles.soil.n_origin == NO_SOIL, 0, untested_kn))
    value = np.minimum(capacity.value, most_kn)
    kept = borne_out & (gain > 1) & (piles.soil.n_origin != NO_SOIL)
    value = np.where(kept, np.maximum(value, np.minimum(untested_kn, capacity.high)), value)
    return Estimate(value, np.minimum(capacity.low, value), capacity.high)
