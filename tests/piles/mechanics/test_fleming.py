from dataclasses import astuple, replace

import numpy as np
import pytest
from scipy.optimize import brentq

from pilewright.piles.mechanics.fleming import Fleming, base_half_mm

RIGIDITY_MN = 3e4 * np.pi * 0.3**2
WORKED = Fleming(2000, 1000, 1.2, base_half_mm(1000, 0.6, 50000), 2 / RIGIDITY_MN, 13 / RIGIDITY_MN)


def random_piles(count):
    """Far wider than real piles: each quantity spans several orders of magnitude."""
    low, high = np.log([[1, 1, 0.01, 0.01, 1e-6, 1e-5], [1e5, 1e5, 100, 1000, 0.01, 0.3]])
    return Fleming(*np.exp(np.random.default_rng(0).uniform(low, high, (count, 6))).T)


@pytest.mark.parametrize(("load_kn", "settlement_mm"), [(1000, 2.0082), (2500, 30.636)])
def test_worked_case_on_each_side_of_the_shaft_limit(load_kn, settlement_mm):
    # By hand from Fleming (1992): D 0.6 m, L0 2 m, LF 13 m, Ms 0.002, Eb 50 MPa, Ep 30 GPa.
    assert WORKED.load_kn(settlement_mm) == pytest.approx(load_kn, rel=1e-4)


def test_parts_match_a_bracketed_root_of_flemings_equations():
    piles, settlement_mm = random_piles(300), np.geomspace(0.01, 300, 300)

    def parts(us, ub, a, b, free, embedded, s):
        def head(w):
            load = us * w / (a + w) + ub * w / (b + w)
            if load <= us:
                return w + load * (free + 0.45 * embedded)
            return w + load * (free + embedded) - embedded * us * 0.55

        w = brentq(lambda w: head(w) - s, 0, s, xtol=1e-20)
        return us * w / (a + w), ub * w / (b + w)

    expected = [parts(*pile) for pile in zip(*astuple(piles), settlement_mm, strict=True)]
    np.testing.assert_allclose(np.transpose(piles.parts_kn(settlement_mm)), expected, rtol=1e-8)


def test_curves_start_at_zero_and_rise_to_the_limit():
    piles, settlement_mm = random_piles(200), np.array([0, 0.1, 1, 10, 100, 1e9])[:, None]
    load_kn = piles.load_kn(settlement_mm)
    assert (load_kn[0] == 0).all()
    assert (np.diff(load_kn, axis=0) > 0).all()
    np.testing.assert_allclose(load_kn[-1], piles.shaft_limit_kn + piles.base_limit_kn, rtol=1e-5)


def test_gradient_matches_central_differences():
    piles, settlement_mm = random_piles(200), np.geomspace(0.1, 100, 200)
    load_kn, gradient = piles.gradient(settlement_mm)
    for axis, name in enumerate(list(vars(piles))[:4]):
        up, down = (
            replace(piles, **{name: getattr(piles, name) * np.exp(step)}).load_kn(settlement_mm)
            for step in (1e-5, -1e-5)
        )
        np.testing.assert_allclose(
            gradient[:, axis] / load_kn, (up - down) / 2e-5 / load_kn, atol=1e-6
        )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("shaft_kn", "base_kn"), [(0, 1000), (2000, 0), (0, 0)])
def test_a_missing_resistance_carries_nothing(shaft_kn, base_kn):
    pile = Fleming(shaft_kn, base_kn, 1.2, base_half_mm(base_kn, 0.6, 50 * base_kn), 0, 0)
    settlement_mm = np.array([0, 20])
    shaft, base = pile.parts_kn(settlement_mm)
    assert shaft == pytest.approx([0, shaft_kn * 20 / 21.2])
    assert base == pytest.approx([0, base_kn / 2])
    assert np.isfinite(pile.gradient(settlement_mm)[1]).all()
