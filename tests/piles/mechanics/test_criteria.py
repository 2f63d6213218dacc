import numpy as np
import pytest

from pilewright.piles.mechanics.criteria import brinch_hansen, chin, davisson, ten_percent

# A hyperbola on a pile 0.4 m by 12 m of 30 GPa. Expected values are worked by hand.
SETTLEMENT = np.array([2, 5, 10, 20, 30, 40, 60.0])
LOAD = 3000 * SETTLEMENT / (10 + SETTLEMENT)
PILE = (0.4, 12, 3769.9)


def test_ten_percent_of_the_diameter():
    assert ten_percent(LOAD, SETTLEMENT, 0.4).load_kn == pytest.approx(2400)
    assert ten_percent(LOAD, SETTLEMENT, 0.15).load_kn == pytest.approx(1750)
    assert ten_percent(LOAD, SETTLEMENT, 0.6).load_kn == pytest.approx(LOAD[-1])


def test_davisson():
    found = davisson(LOAD, SETTLEMENT, *PILE)
    assert (found.load_kn, found.settlement_mm) == pytest.approx((1614.1, 12.281), rel=1e-4)
    assert not found.extrapolated


def test_chin_recovers_the_asymptote():
    found = chin(LOAD, SETTLEMENT)
    assert found.load_kn == pytest.approx(3000)
    assert found.extrapolated


def test_brinch_hansen_beyond_the_curve():
    found = brinch_hansen(LOAD, SETTLEMENT)
    assert (found.load_kn, found.settlement_mm) == pytest.approx((2637.8, 95.45), rel=1e-4)
    assert found.extrapolated


def test_brinch_hansen_recovers_the_peak_of_its_own_curve():
    found = brinch_hansen(np.sqrt(SETTLEMENT) / (1e-4 * SETTLEMENT + 25e-4), SETTLEMENT)
    assert (found.load_kn, found.settlement_mm) == pytest.approx((1000, 25))
    assert not found.extrapolated


def test_a_short_or_straight_curve_reaches_nothing():
    load, settlement = [100, 200, 300, 400], [0.3, 0.6, 0.9, 1.2]
    assert ten_percent(load, settlement, 0.4) is None
    assert davisson(load, settlement, *PILE) is None
    assert chin(load, settlement) is None
    assert brinch_hansen(load, settlement) is None
    assert chin(LOAD[:2], SETTLEMENT[:2]) is None
