import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pilewright
from pilewright.errors import InputError
from tests.piles import made_up
from tests.piles.made_up import piles, predictor


def load_test(factor, settlement_mm=(1, 2, 4, 6), **given):
    """The model's own curve, times a factor."""
    points = piles(settlement_mm=list(settlement_mm), **given)
    loads = made_up.answer(predictor(), points, extrapolate=True)["load_kn"]
    return points.assign(load_kn=factor * loads)


@pytest.mark.parametrize("factor", [0.5, 1, 1.8])
def test_a_test_moves_its_own_pile_most_and_a_neighbour_part_of_the_way(factor):
    cases = piles(
        pile_id=["A", "B", "A", "C"],
        installation=["driven", "driven", "driven", "bored"],
        length_m=[12, 12, 14, 15],
        diameter_m=[0.4, 0.4, 0.4, 0.6],
        settlement_mm=10,
    )
    before = made_up.answer(predictor(), cases)
    after = made_up.answer(
        predictor().with_load_tests(made_up.load_tests(load_test(factor))), cases
    )
    moved = np.log(after["load_kn"] / before["load_kn"]).tolist()
    assert moved[0] == pytest.approx(np.log(factor), abs=0.08)
    assert moved[1:3] == pytest.approx([np.log(factor) / 2] * 2, abs=0.06)
    assert moved[3] == pytest.approx(0)
    was, now = (each["load_kn_high"] / each["load_kn_low"] for each in (before, after))
    assert now[0] < now[1] < was[1]
    assert now[3] == pytest.approx(was[3])
    said = ["own load test", "other piles", "other piles", "Not updated"]
    assert all(words in note for words, note in zip(said, after["notes"], strict=True))


def test_the_interval_widens_away_from_the_last_reading():
    answer = made_up.answer(
        predictor().with_load_tests(made_up.load_tests(load_test(1.2))),
        piles(settlement_mm=[6, 15, 40]),
    )
    assert (np.diff(answer["load_kn_high"] / answer["load_kn_low"]) > 0).all()


def test_reading_the_gauge_more_often_does_not_narrow_the_interval():
    def width(readings):
        model = predictor().with_load_tests(
            made_up.load_tests(load_test(1.2, np.linspace(1, 6, readings)))
        )
        answer = made_up.answer(model, piles(settlement_mm=40))
        return np.log(answer["load_kn_high"] / answer["load_kn_low"])[0]

    assert width(200) == pytest.approx(width(6), rel=0.25)


@given(st.floats(0.1, 10), st.floats(0.05, 10), st.integers(1, 6))
def test_an_updated_curve_starts_at_zero_rises_and_meets_the_last_reading(factor, step, count):
    test = load_test(factor, step * np.arange(1, count + 1))
    model = predictor().with_load_tests(made_up.load_tests(test))
    cases = piles(settlement_mm=[0, *np.geomspace(0.01, 1000, 12), step * count])
    *curve, last = made_up.answer(model, cases, extrapolate=True)["load_kn"]
    assert curve[0] == 0
    assert (np.diff(curve) > 0).all()
    assert last == pytest.approx(test["load_kn"].iloc[-1], rel=0.05)


def test_a_test_with_no_loading_point_is_refused():
    tests = pd.DataFrame({"settlement_mm": [0], "load_kn": [0]})
    with pytest.raises(InputError, match="no loading point"):
        pilewright.design_piles(piles(), load_tests=tests, model=made_up.stored())
