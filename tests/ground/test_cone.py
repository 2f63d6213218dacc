import numpy as np
import pytest

from pilewright.ground.cone import behaviour_index, n60, soil_class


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
