"""Load transfer by McVay's t-z and q-z springs, for piles in uniform ground.

The springs are those of McVay et al. (1989), as in the pile paper's Eq 11. The radius of
influence is Randolph and Wroth's (1978), and the march up the pile Coyle and Reese's (1966).
"""

from dataclasses import dataclass

import numpy as np

FAILURE_RATIO = 0.9
"""Rf: the limiting stress as a share of the hyperbola's asymptote."""

_SEGMENTS = 30
_TIP_MOVEMENTS_MM = np.concatenate(
    [[0], np.geomspace(1e-9, 0.01, 30)[:-1], np.geomspace(0.01, 1e5, 150)]
)
_TOLERANCE, _MOST_STEPS = 1e-7, 50


@dataclass(frozen=True)
class LoadTransfer:
    """Piles on t-z and q-z springs, one to an entry. The moduli are positive shear moduli."""

    radius_m: np.ndarray
    length_m: np.ndarray
    """The length that carries friction."""
    free_length_m: np.ndarray
    perimeter_m: np.ndarray
    rigidity_kn: np.ndarray
    shaft_limit_kpa: np.ndarray
    base_limit_kn: np.ndarray
    shaft_modulus_kpa: np.ndarray
    base_modulus_kpa: np.ndarray
    poisson_ratio: np.ndarray

    def load_kn(self, settlement_mm: np.ndarray) -> np.ndarray:
        """Each entry's load at its own settlement, read off a curve traced once for like piles."""
        fields = np.column_stack(list(vars(self).values()))
        distinct, which = np.unique(fields, axis=0, return_inverse=True)
        loads, settlements = LoadTransfer(*distinct.T).head(_TIP_MOVEMENTS_MM[:, None])
        return np.array(
            [
                np.interp(settlement, settlements[:, pile], loads[:, pile])
                for settlement, pile in zip(settlement_mm, which, strict=True)
            ]
        )

    def head(self, tip_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The head's load in kN and settlement in mm, when the tip has moved by `tip_mm`."""
        movement_m = tip_mm / 1000
        force_kn = self.base_kn(movement_m)
        segment_m = self.length_m / _SEGMENTS
        give = segment_m / self.rigidity_kn
        limit_kn = self.shaft_limit_kpa * self.perimeter_m * segment_m
        for _ in range(_SEGMENTS):
            share = self._mobilised(movement_m + force_kn * give / 2, limit_kn * give / 8)
            movement_m = movement_m + (force_kn + share * limit_kn / 2) * give
            force_kn = force_kn + share * limit_kn
        return force_kn, 1000 * (movement_m + force_kn * self.free_length_m / self.rigidity_kn)

    def base_kn(self, tip_m: np.ndarray) -> np.ndarray:
        """The base's load Q, from zb = Q (1 - nu) / (4 r0 Gb (1 - Rf Q / Ub)^2), held at Ub."""
        elastic = 4 * self.radius_m * self.base_modulus_kpa * tip_m / (1 - self.poisson_ratio)
        k = FAILURE_RATIO * elastic / np.maximum(self.base_limit_kn, 1e-12)
        return np.minimum(2 * elastic / (1 + 2 * k + np.sqrt(1 + 4 * k)), self.base_limit_kn)

    def shaft_spring(self, share: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The movement z in m at which the stress t is `share` of its limit, and dz / d share.

        z = (t r0 / G) [ln((m - B) / (1 - B)) + B (m - 1) / ((1 - B) (m - B))], with B = Rf share
        and m = rm / r0. The radius rm = 2.5 rho L (1 - nu) is held at 2 r0 or more, and rho at 1
        or less.
        """
        rho = np.minimum(self.shaft_modulus_kpa / self.base_modulus_kpa, 1)
        m = np.maximum(2.5 * rho * self.length_m * (1 - self.poisson_ratio) / self.radius_m, 2)
        scale_m = np.maximum(self.shaft_limit_kpa, 1e-12) * self.radius_m / self.shaft_modulus_kpa
        b = FAILURE_RATIO * share
        near, far = 1 / (1 - b), 1 / (m - b)
        soft = b * (near - far)
        bracket = np.log(near / far) + soft
        return scale_m * share * bracket, scale_m * (bracket + soft * (2 + b * (near + far)))

    def _mobilised(self, movement_m: np.ndarray, own_m: np.ndarray) -> np.ndarray:
        """The share of a segment's friction at which z = movement + share × its own shortening.

        z is convex, so Newton's method comes down to the root from a start above it.
        """
        yield_m = self.shaft_spring(np.ones(1))[0] - own_m
        initial_m = self.shaft_spring(np.zeros(1))[1] - own_m
        holding = movement_m < yield_m
        share = np.minimum(movement_m / np.maximum(initial_m, 1e-30), 1)
        for _ in range(_MOST_STEPS):
            z, slope = self.shaft_spring(share)
            excess = z - own_m * share - movement_m
            step = np.divide(excess, slope - own_m, out=np.zeros_like(z), where=holding)
            share = share - step
            if not (np.abs(step) > _TOLERANCE).any():
                break
        return share
