import numpy as np
import pytest

from pilewright.ground.cone import behaviour_index, is_sensitive, n60, soil_class


def test_a_sand_and_a_clay():
    # Robertson's (2009, 2012) equations by hand, at stresses of 150 kPa total and 80 effective.
    cone = np.array([10_000.0, 1000.0])
    index = behaviour_index(cone, np.array([60.0, 35.0]), 150.0, 80.0)
    assert index == pytest.approx([1.742, 3.056], abs=5e-4)
    assert n60(cone, index) == pytest.approx([23.11, 5.420], rel=1e-3)
    assert list(soil_class(index)) == ["SP", "CL"]


def test_readings_of_zero_have_no_index():
    index = behaviour_index(np.array([0.0, 5000.0]), np.array([10.0, 0.0]), 150.0, 80.0)
    assert np.isnan(index).all()


def test_the_stress_factor_has_no_cap():
    # A clay at 2 m under water, where n = 1: Qtn = 164 / 16.38 = 10.01, and Fr = 5%.
    index = behaviour_index(np.array([200.0]), np.array([8.2]), 36.0, 16.38)
    assert index == pytest.approx(np.hypot(3.47 - np.log10(10.01), np.log10(5) + 1.22), rel=1e-3)


@pytest.mark.parametrize(("sleeve_kpa", "sensitive"), [(1.0, True), (2.5, True), (2.6, False)])
def test_sensitive_clay_is_found_from_qt_and_ic(sleeve_kpa, sensitive):
    # At 10 m under water Qtn = 420 / 81.9 = 5.13, which is 12 exp(-1.4 Fr) at Fr = 0.607%.
    cone, sleeve = np.array([600.0]), np.array([sleeve_kpa])
    index = behaviour_index(cone, sleeve, 180.0, 81.9)
    assert is_sensitive(np.array([10.0]), cone, index, 0).tolist() == [sensitive]
