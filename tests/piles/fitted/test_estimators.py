import numpy as np
import pandas as pd
import pytest

from pilewright.errors import InputError
from pilewright.learning.trials import FINAL
from pilewright.learning.workspace import Workspace
from pilewright.piles.fitted.notes import NO_PLASTICITY, NO_WETNESS
from pilewright.piles.models.simulation import simulate_piles
from tests.piles import made_up
from tests.piles.made_up import fit, piles, simulated

TESTS = simulated()


def first(column, count):
    return TESTS[TESTS[column].isin(TESTS[column].unique()[:count])]


@pytest.mark.parametrize("model", ["mechanics", "paper"])
@pytest.mark.parametrize(
    "table",
    [
        TESTS.drop(columns=["site_id", "pile_id", "source"]),
        TESTS.assign(site_id=np.nan),
        TESTS[TESTS["installation"] == "driven"],
        first("site_id", 1),
        first("pile_id", 1),
        TESTS.drop_duplicates("pile_id", keep="last"),
    ],
    ids=["no names", "blank sites", "driven only", "one site", "one pile", "one reading a pile"],
)
def test_sparse_tests_still_give_numbers_for_every_pile(table, model):
    fitted = fit(table, f"pile.model={model}")
    cases = piles(installation=["driven", "bored"], n_shaft=[0, 15], settlement_mm=10)
    (low, high), load = fitted.predict_interval(cases), fitted.predict(cases)
    assert ((low > 0) & (low < load) & (load < high) & np.isfinite(high)).all()
    assert fitted.predict(cases.iloc[:0]).shape == (0,)


def test_few_sites_cannot_narrow_the_interval():
    model = fit(first("site_id", 2))
    low, high = model.predict_interval(piles(settlement_mm=10))
    assert high / low >= np.exp(2 * 1.64 * 0.45)
    assert "rough guide" in made_up.answer(model.predictor_, piles(settlement_mm=10))["notes"][0]


def test_row_order_zero_rows_and_source_change_nothing():
    origins = TESTS.drop_duplicates("pile_id").assign(load_kn=0.0, settlement_mm=0.0)
    messy = pd.concat([TESTS, origins]).sample(frac=1, random_state=0).assign(source="other")
    clean, other = fit(TESTS).predictor_, fit(messy).predictor_
    assert other.to_dict() == clean.to_dict()


def test_a_negative_load_is_refused():
    with pytest.raises(InputError, match=r"y\[0\] is -"):
        fit(TESTS.assign(load_kn=-TESTS["load_kn"]))


def test_tests_with_no_loading_point_are_refused():
    with pytest.raises(InputError, match="add loading points"):
        fit(TESTS.assign(settlement_mm=0.0))


def test_what_never_varied_has_no_effect_and_the_model_says_so():
    tests = TESTS.assign(high_plasticity=0.0).replace({"bored_dry": "bored"})
    model = fit(tests).predictor_
    kinds = ["bored", "bored_wet", "bored_dry", "bored"]
    cases = piles(installation=kinds, high_plasticity=[0, 0, 0, 1], diameter_m=0.8, length_m=20)
    answer = made_up.answer(model, cases.assign(settlement_mm=10))
    assert answer["load_kn"].nunique(dropna=False) == 1
    own = answer["notes"].str.replace(answer["notes"][0], "").str.strip()
    assert own.tolist() == ["", NO_WETNESS.text, NO_WETNESS.text, NO_PLASTICITY.text]
    assert {NO_WETNESS.text, NO_PLASTICITY.text} <= set(model.limits())


def test_the_interval_covers_piles_of_new_sites():
    known, new = (simulate_piles(np.random.default_rng(seed), sites=50) for seed in (1, 2))
    low, high = fit(known, "pile.calibration.folds=5").predict_interval(new)
    assert 0.82 <= new["load_kn"].between(low, high).mean() <= 0.97


def test_a_calibration_fit_knows_nothing_of_the_sites_that_it_holds_out():
    def traces(table):
        workspace = Workspace()
        fit(table, workspace=workspace)
        trials = workspace.trials.pending().to_pandas()
        return trials.groupby("fold")["score"].agg(tuple)

    changed = TESTS["load_kn"].mask(TESTS["site_id"] == TESTS["site_id"].iloc[0], lambda y: 3 * y)
    same = traces(TESTS) == traces(TESTS.assign(load_kn=changed))
    assert not same[FINAL]
    assert same.sum() == 1
