"""The update on measured curves, where they are at hand, as its benchmark scores it."""

import runpy
from dataclasses import asdict

import pytest

import pilewright
from pilewright.piles.fitted.update.constants import packaged_constants
from pilewright.piles.fitted.update.learning import learn_constants
from tests.commands import ROOT


@pytest.fixture(scope="module")
def benchmark():
    return runpy.run_path(str(ROOT / "benchmarks" / "site_tests.py"))


def test_the_packaged_constants_are_those_that_the_curves_give(benchmark, shared_data):
    model = pilewright.load_model("pile", "reference").predictor.model
    learned = asdict(learn_constants(model, benchmark["read"](shared_data / "piles")))
    for part, constants in asdict(packaged_constants()).items():
        assert constants == pytest.approx(learned[part], rel=0.02)


@pytest.mark.release
def test_held_out_sites_meet_the_targets(benchmark, shared_data):
    loads, capacities = benchmark["measure"](benchmark["read"](shared_data / "piles"))
    scores = loads.groupby(["given", "source"]).apply(benchmark["load_scores"])
    for case, error, width in (
        (("its first half", "site curves"), 0.075, 1.7),
        (("its first half", "97 curves"), 0.1, 2),
        (("three other piles", "site curves"), 0.14, 2.6),
    ):
        assert scores.loc[case, "value"] <= error
        assert scores.loc[case, "high / low"] <= width
        assert 0.85 <= scores.loc[case, "coverage"] <= 0.95
    designs = capacities.groupby(["given", "criterion", "source"])
    scores = designs.apply(benchmark["capacity_scores"])
    assert {"no test", "one other pile", "three other piles"} <= {*scores.index.levels[0]}
    assert scores["below allowable at 2"].max() <= 0.03
    assert scores["below factored"].max() < 0.01
