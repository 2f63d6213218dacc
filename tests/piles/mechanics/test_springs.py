import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from pilewright.piles.mechanics.springs import SpringPile


def carried(moved, half, softness):
    """The mean of two hyperbolas, whose half movements are r and 1 / r times the spring's."""
    r = softness + np.sqrt(softness**2 - 1)
    return (moved / (moved + half * r) + moved / (moved + half / r)) / 2


@pytest.mark.parametrize("head_mm", [0.1, 5, 60])
def test_the_march_agrees_with_scipys_integration(head_mm):
    length_m, rigidity_mn, friction_kn_m = 30, 4000, 80

    def at_head(base_mm):
        def slopes(_, y):
            return y[1] / rigidity_mn, friction_kn_m * carried(y[0], 1.2, 1.6)

        start = base_mm, 900 * carried(base_mm, 15, 1.5)
        moved, load = solve_ivp(slopes, (0, length_m), start, rtol=1e-9, atol=1e-12).y[:, -1]
        return moved + load * 2 / rigidity_mn, load

    expected = at_head(brentq(lambda base_mm: at_head(base_mm)[0] - head_mm, 0, head_mm))[1]
    for segments, within in ((10, 0.04), (200, 2e-4)):
        each_m = length_m / segments
        limits = np.full(segments, friction_kn_m * each_m)
        pile = SpringPile(limits, 900, 1.2, 15, 1.6, 1.5, each_m / rigidity_mn, 2 / rigidity_mn)
        for guess_mm in (None, np.array([1000.0])):
            load_kn = pile.settle(np.array([head_mm]), guess_mm)[1].load_kn
            assert load_kn == pytest.approx([expected], rel=within)
