"""Fleming's hyperbolic load-settlement curve: Fleming (1992), Geotechnique 42(3), 411-425."""

from dataclasses import dataclass

import numpy as np

EFFECTIVE_COLUMN = 0.45
"""KE: the share of the embedded length that shortens as a free column while friction holds."""

_TINY = 1e-12  # keeps 0/0 away from a pile with no shaft or no base resistance
_TOLERANCE = 1e-6  # on a Newton step, which leaves an error of about its square
_MOST_STEPS = 60


def base_half_mm(
    base_limit_kn: np.ndarray, diameter_m: np.ndarray, modulus_kpa: np.ndarray
) -> np.ndarray:
    """The settlement at which the base carries half its limit: 0.6 Ub / (Db Eb)."""
    return 600 * base_limit_kn / (diameter_m * modulus_kpa + _TINY)


@dataclass(frozen=True)
class Fleming:
    """Fleming's curve: P = Us w / (a + w) + Ub w / (b + w), at a rigid pile's settlement w.

    Us and Ub are the limits, a = Ms Ds is `shaft_half_mm` and b is `base_half_mm`. The head also
    moves by the pile's shortening: s = w + P (L0 + KE LF) / EA + max(P - Us, 0) (1 - KE) LF / EA,
    where L0 / EA is `free_mm_per_kn` and LF / EA is `embedded_mm_per_kn` (m/MN is mm/kN).
    Fields and arguments broadcast together, and none may be negative.
    """

    shaft_limit_kn: np.ndarray
    base_limit_kn: np.ndarray
    shaft_half_mm: np.ndarray
    base_half_mm: np.ndarray
    free_mm_per_kn: np.ndarray
    embedded_mm_per_kn: np.ndarray

    def load_kn(self, settlement_mm: np.ndarray) -> np.ndarray:
        shaft, base = self.parts_kn(settlement_mm)
        return shaft + base

    def parts_kn(self, settlement_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loads on the shaft and on the base at a settlement of the head."""
        us, ub, a, b = self._hyperbolas()
        w = self.rigid_mm(settlement_mm)
        return us * w / (a + w), ub * w / (b + w)

    def gradient(self, settlement_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The load, and on a last axis its derivatives by ln Us, ln Ub, ln a and ln b.

        The head's settlement is held, so w gives way as the pile shortens.
        """
        us, ub, a, b = self._hyperbolas()
        w = self.rigid_mm(settlement_mm)
        shaft, base = us * w / (a + w), ub * w / (b + w)
        stiffness = us * a / (a + w) ** 2 + ub * b / (b + w) ** 2
        column, slipped = self._compliances()
        slipped = slipped * (shaft + base > us)
        rigid = [shaft + stiffness * slipped * us, base, -shaft * a / (a + w), -base * b / (b + w)]
        softening = 1 + stiffness * (column + slipped)
        return shaft + base, np.stack([part / softening for part in rigid], axis=-1)

    def rigid_mm(self, settlement_mm: np.ndarray) -> np.ndarray:
        """The rigid settlement w: the root of w + c P(w) = s, on its side of P = Us.

        The left side rises and is concave, so Newton's method climbs to the root from below.
        """
        us, ub, a, b = self._hyperbolas()
        column, slipped = self._compliances()
        w_at_us = settlement_mm - column * us
        reach = np.maximum(w_at_us, 0)
        slipped = slipped * (ub * reach * (a + reach) > us * a * (b + reach))
        target = settlement_mm + slipped * us
        shaft, base = (column + slipped) * us, (column + slipped) * ub
        # Start from the root with the base held at its initial stiffness: a quadratic.
        slope = 1 + base / b
        linear = slope * a + shaft - target
        w = np.maximum(np.sqrt(linear**2 + 4 * slope * a * target) - linear, 0) / (2 * slope)
        for _ in range(_MOST_STEPS):
            over_a, over_b = 1 / (a + w), 1 / (b + w)
            shaft_secant, base_secant = shaft * over_a, base * over_b
            step = target - w * (1 + shaft_secant + base_secant)
            step /= 1 + shaft_secant * over_a * a + base_secant * over_b * b
            w = np.maximum(w + step, 0)
            if not (np.abs(step) > _TOLERANCE * w).any():
                break
        return w

    def _hyperbolas(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        a, b = self.shaft_half_mm + _TINY, self.base_half_mm + _TINY
        return self.shaft_limit_kn, self.base_limit_kn, a, b

    def _compliances(self) -> tuple[np.ndarray, np.ndarray]:
        """Shortening in mm for each kN, and the extra for each kN past the shaft's limit."""
        held = EFFECTIVE_COLUMN * self.embedded_mm_per_kn
        return self.free_mm_per_kn + held, self.embedded_mm_per_kn - held
