"""Capacities that load tests have updated: how far they may be extrapolated, and their factors."""

from statistics import NormalDist

import numpy as np

from pilewright.piles.data.piles import NO_SOIL, Piles
from pilewright.piles.fitted.capacity import resistance_factor
from pilewright.piles.fitted.update.site import Evidence
from pilewright.studies.predictor import LEVEL, Estimate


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


def tested_factors(
    capacity_kn: np.ndarray,
    on_curve: Estimate,
    uncredited: np.ndarray,
    untested_kn: np.ndarray,
    untested_factor: np.ndarray,
    piles: Piles,
    evidence: Evidence,
) -> np.ndarray:
    """The factor that the lower end of the updated interval earns, by the usual formula.

    An unlike pile keeps the model's, `uncredited` for its bias. What was predicted, and is borne
    out, never gets a lower factor than it had. Nor does a load that the pile itself has carried
    get less than one with no scatter at all.
    """
    scatter = np.log(on_curve.value / on_curve.low) / NormalDist().inv_cdf((1 + LEVEL) / 2)
    earned = resistance_factor(1, np.sqrt(np.expm1(scatter**2)))
    factor = np.where(
        evidence.trust < 1, uncredited + evidence.trust * (earned - uncredited), earned
    )
    had = np.where(piles.soil.n_origin == NO_SOIL, np.nan, untested_factor)
    factor = np.fmax(factor, had * np.minimum(untested_kn / capacity_kn, 1))
    proved = resistance_factor(1, 0) * np.minimum(evidence.proved_kn / capacity_kn, 1)
    return np.where(evidence.informed, np.maximum(factor, proved), untested_factor)
