"""The cautious line through the undrained strengths of one layer.

At each depth it is the mean of the weaker half of the tests within 3 m. For tests that scatter
normally, that lies 0.56 to 0.8 standard deviations below their mean. A fitted straight line would
not serve, nor would the mean less a share of the deviation: either can rise when a test is lowered.
"""

from collections.abc import Sequence

import numpy as np

from pilewright.ground.logs import LONGEST_GAP_M, Strength


def weaker_half_mean(values: np.ndarray) -> float:
    """The mean of the lower half of some values. Of an odd number, the median counts as half."""
    half = len(values) / 2
    weights = np.clip(half - np.arange(len(values)), 0, 1)
    return float(np.sort(values) @ weights / half)


class StrengthLine:
    """The line through some strengths, from 3 m above the first to 3 m below the last."""

    def __init__(self, strengths: Sequence[Strength]) -> None:
        tests = sorted((each.middle_m, each.su_kpa) for each in strengths)
        self._depth_m = np.array([depth_m for depth_m, _ in tests])
        self._su_kpa = np.array([su_kpa for _, su_kpa in tests])

    @property
    def steps_m(self) -> list[float]:
        """The depths at which the line may change."""
        steps = np.add.outer(self._depth_m, [-LONGEST_GAP_M, 0, LONGEST_GAP_M])
        return steps.round(6).ravel().tolist()

    def tests_near(self, depth_m: float) -> int:
        """How many tests lie within 3 m of a depth."""
        return int(self._near(depth_m).sum())

    def at(self, depth_m: float) -> float | None:
        """The strength in kPa at a depth, or None beyond the line's ends.

        The tests just above and just below always count, however far off they are. Beyond the
        first or the last test, the two nearest do.
        """
        counted = self._near(depth_m)
        below = int(np.searchsorted(self._depth_m, depth_m))
        if not counted.any() and below in (0, len(counted)):
            return None
        first_of_pair = max(min(below - 1, len(counted) - 2), 0)
        counted[first_of_pair : first_of_pair + 2] = True
        return weaker_half_mean(self._su_kpa[counted])

    def _near(self, depth_m: float) -> np.ndarray:
        return np.abs(self._depth_m - depth_m) <= LONGEST_GAP_M
