"""The candidates for a table, the choice among them, and their answers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from pilewright.learning.workspace import Workspace
from pilewright.studies.datasets import Dataset
from pilewright.studies.evaluation import predict_held_out
from pilewright.tables import study
from pilewright.tables.candidates import LABELS
from pilewright.tables.choice import simplest_good
from pilewright.tables.findings import formula_section
from tests.tables.made_up import BY_HAND, CASE, LOAD, NUMBERS, fitted, footings, recipe


@pytest.fixture(scope="module")
def model():
    return fitted(footings(scatter=0.02))


def answer(model, extrapolate=False, **changes):
    cases = pd.DataFrame([CASE | changes])
    return model.predictor_.answer(cases, extrapolate=extrapolate).table(cases.index).iloc[0]


def test_a_power_law_is_found_and_wins(model):
    found = answer(model)
    assert model.choice_ == "power_law"
    assert found[LOAD] == pytest.approx(BY_HAND, rel=0.015)
    # Ten groups ask for the 99th percentile of the errors, not the 90th.
    assert 1.645 < np.log(found[f"{LOAD}_high"] / found[LOAD]) / 0.02 < 4
    assert found[f"{LOAD}_low"] < BY_HAND < found[f"{LOAD}_high"]


def test_a_straight_line_wins_where_it_is_the_truth_and_is_least_squares():
    tests = footings()
    noise = np.random.default_rng(1).normal(0, 3, 60)
    tests[LOAD] = 500 + 200 * tests["Width (m)"] - 150 * tests["Depth (m)"] + noise
    model, X = fitted(tests), tests[NUMBERS].assign(sand=tests["Soil"] == "sand")
    assert model.choice_ == "linear"
    expected = LinearRegression().fit(X, tests[LOAD]).predict(X)
    assert model.predict(tests) == pytest.approx(expected, abs=1)


def test_trees_win_where_there_is_a_step():
    tests = footings(150)
    tests[LOAD] *= np.where(tests["Slope (deg)"].abs() > 8, 0.4, 1)
    assert fitted(tests).choice_ == "power_trees"


def test_a_gain_must_be_large_and_seen_in_many_groups():
    groups, base = np.arange(20), np.full(20, 0.2)
    errors = dict.fromkeys(LABELS, base)
    assert simplest_good(errors | {"trees": 0.96 * base}, groups) == "power_law"
    assert simplest_good(errors | {"trees": 0.9 * base}, groups) == "trees"
    lucky = base + np.where(groups < 11, -0.19, 0.19)  # a gain of 9.5%, within its noise
    assert simplest_good(errors | {"trees": lucky}, groups) == "power_law"


def test_a_held_out_site_has_no_say_in_its_own_predictions():
    def held_out(tests):
        plan = study.plan(Dataset(tests.rename(columns={"Test": "test_id"})), settings)
        found = predict_held_out(plan.methods, plan.observations, plan.schemes[0], 0.9, Workspace())
        return found.drop(columns="measured"), tests["Site"].to_numpy()[found["row"]] == "S3"

    tests, settings = footings(scatter=0.2), recipe(holdout={"folds": 3, "repeats": 1})
    before, own = held_out(tests)
    tests.loc[tests["Site"] == "S3", LOAD] *= 3
    after, _ = held_out(tests)
    pd.testing.assert_frame_equal(before[own], after[own])
    assert not np.allclose(before.loc[~own, "predicted"], after.loc[~own, "predicted"])


def test_one_wrong_number_is_not_learned_from():
    tests = footings(scatter=0.02)
    tests.loc[5, LOAD] *= 1000
    assert answer(fitted(tests))[LOAD] == pytest.approx(BY_HAND, rel=0.015)


@pytest.mark.parametrize(
    "change", [{"Width (m)": 4.0}, {"Slope (deg)": -20}, {"Soil": "peat"}, {"Depth (m)": None}]
)
def test_a_case_unlike_the_tests_has_no_number_unless_it_is_asked_for(model, change):
    found, anyway = answer(model, **change), answer(model, True, **change)
    assert (found["range_status"], np.isnan(found[LOAD])) == ("outside", True)
    assert [note.field for note in found["range_note"]] == list(change)
    assert (anyway["range_status"], anyway[LOAD] > 0) == ("extrapolated", True)


def test_a_case_that_differs_from_a_constant_is_outside():
    model = fitted(footings().assign(**{"Depth (m)": 1.44}))
    found = [answer(model, **{"Depth (m)": depth})["range_status"] for depth in (1.44, 1.5)]
    assert found == ["inside", "outside"]


def test_a_category_is_known_in_any_case(model):
    assert answer(model, Soil=" GRAVEL ")[LOAD] == answer(model)[LOAD]


def test_a_blank_that_some_tests_had_is_answered_at_the_margin():
    tests = footings()
    tests.loc[::6, "Depth (m)"] = np.nan
    found = answer(fitted(tests), **{"Depth (m)": None})
    assert (found["range_status"], found[LOAD] > 0) == ("margin", True)


@pytest.mark.parametrize("name", ["power_law", "linear", "punn"])
def test_a_formula_gives_what_its_model_does(model, name):
    known = {"exp": np.exp, "x_1": 2.0, "x_2": 1.44, "x_3": -10, "x_4": 1, "x_5": 0}
    text = formula_section(model).files[f"{name}_formula.txt"]
    assert "x_4: 1 if Soil is gravel" in text
    exec(text.replace("^", "**"), known)
    assert known["y"] == pytest.approx(model.parts_[name].predict(pd.DataFrame([CASE]))[0])
