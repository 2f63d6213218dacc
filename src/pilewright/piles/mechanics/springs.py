"""A compressible pile on springs, solved by marching up from its base (Coyle and Reese 1966).

A spring carries the share x (x + k) / (x² + 2 k x + 1) of its limit, where x is its movement over
that at half the limit. With a softness k of 1 that is a hyperbola. A larger k makes it the mean of
a stiffer and a softer hyperbola.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_MOST_STEPS, _SETTLED = 100, 1e-10


class State(NamedTuple):
    """A pile at one movement of its base, with the derivatives of two of its fields by that."""

    settlement_mm: np.ndarray
    load_kn: np.ndarray
    base_kn: np.ndarray
    settlement_slope: np.ndarray
    load_slope: np.ndarray


@dataclass(frozen=True)
class SpringPile:
    """Piles as equal segments, each on one spring at its middle, over a spring at the base.

    `shaft_limits_kn` has a first axis for the segments, from the top down. The arrays broadcast.
    """

    shaft_limits_kn: np.ndarray
    base_limit_kn: np.ndarray
    shaft_half_mm: np.ndarray
    base_half_mm: np.ndarray
    shaft_softness: np.ndarray
    base_softness: np.ndarray
    segment_mm_per_kn: np.ndarray
    free_mm_per_kn: np.ndarray

    def march(self, base_mm: np.ndarray, shares: list[np.ndarray] | None = None) -> State:
        """The head's state. `shares` collects the share of each segment's limit, going up."""
        share, rate = _spring(base_mm, self.base_half_mm, self.base_softness)
        load = base_kn = self.base_limit_kn * share
        stiffness, moved, slope = self.base_limit_kn * rate, base_mm, np.ones_like(base_mm)
        compliance = self.segment_mm_per_kn / 2
        for limit_kn in self.shaft_limits_kn[::-1]:
            moved, slope = moved + compliance * load, slope + compliance * stiffness
            share, rate = _spring(moved, self.shaft_half_mm, self.shaft_softness)
            load, stiffness = load + limit_kn * share, stiffness + limit_kn * rate * slope
            compliance = self.segment_mm_per_kn
            if shares is not None:
                shares.append(share)
        compliance = self.segment_mm_per_kn / 2 + self.free_mm_per_kn
        moved, slope = moved + compliance * load, slope + compliance * stiffness
        return State(moved, load, base_kn, slope, stiffness)

    def settle(
        self, head_mm: np.ndarray, guess_mm: np.ndarray | None = None
    ) -> tuple[np.ndarray, State]:
        """The base's movement, and the state, at a settlement of the head.

        The head's settlement is concave in the base's, so Newton's steps rise to the root from
        below, and one step brings any guess below it.
        """
        base_mm = np.zeros_like(head_mm, dtype=float) if guess_mm is None else guess_mm
        for _ in range(_MOST_STEPS):
            state = self.march(base_mm)
            miss_mm = head_mm - state.settlement_mm
            if not (np.abs(miss_mm) > _SETTLED * head_mm).any():
                break
            base_mm = np.maximum(base_mm + miss_mm / state.settlement_slope, 0) * (head_mm > 0)
        return base_mm, state


def _spring(
    moved_mm: np.ndarray, half_mm: np.ndarray, softness: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The share of its limit that a spring carries, and the derivative of that by its movement."""
    x = moved_mm / half_mm
    kx = softness * x
    above = x * x + kx
    inverse = 1 / (above + kx + 1)
    return above * inverse, ((kx + 2) * x + softness) * inverse * inverse / half_mm
