"""The default model on the 97 public piles, where they are at hand."""

import pytest

from pilewright.learning.workspace import Workspace
from pilewright.piles import study
from pilewright.piles.data.piles import LoadTests
from pilewright.piles.data.public.sets import SETS, obtain
from pilewright.piles.report.update_gain import update_section
from pilewright.pipeline.project.config import compose, recipe
from pilewright.studies.datasets import table_files, write_table
from pilewright.studies.evaluation import predict_held_out, score_predictions
from pilewright.studies.reading import read_dataset
from tests.piles import made_up
from tests.piles.made_up import fit, piles


@pytest.fixture(scope="module")
def dataset(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("piles")
    for name, (table, about) in obtain(SETS, str(shared_data / "piles")).items():
        write_table(table, about, folder / f"{name}.csv")
    return read_dataset("pile", table_files(folder))


def test_ordinary_piles_get_an_answer(dataset):
    model = fit(dataset.table).predictor_
    cases = piles(
        installation=["bored", "bored_wet", "driven", "driven"],
        section=["round", "round", "square", "round"],
        diameter_m=[0.45, 0.45, 0.25, 0.6],
        length_m=[8, 8, 12, 20],
        friction_length_m=[5, 3, 12, 20],
        n_shaft=[50, 9, 4, 30],
        n_base=[100, 21, 10, 60],
        clay_fraction=[0, 0.6, 0.4, 0],
    )
    assert made_up.capacities(model, cases)["capacity_10pct_kn"].notna().all()
    assert all(check.passed for check in model.physical_checks())


@pytest.mark.release
def test_held_out_sites_meet_the_targets(dataset):
    settings = recipe("pile", compose(None).section("pile"))
    plan = study.plan(dataset, settings)
    methods = [method for method in plan.methods if method.name in ("mechanics", "fleming", "t_z")]
    rows = predict_held_out(methods, plan.observations, plan.schemes[0], 0.9, Workspace())
    scores = score_predictions(rows, ["method"])
    assert scores["id"].idxmax() == scores["median_error_pct"].idxmin() == "mechanics"
    assert scores.loc["mechanics", "id"] >= 0.74
    assert scores.loc["mechanics", "median_error_pct"] <= 29
    assert 0.85 <= scores.loc["mechanics", "coverage"] <= 0.95
    rows["kind"] = plan.observations.inputs.piles.kind[rows["row"]]
    assert score_predictions(rows, ["method", "kind"]).loc["mechanics", "coverage"].min() >= 0.8

    update = update_section(
        LoadTests.of(dataset.table), plan.schemes[0], settings, Workspace()
    ).metrics
    assert update["update.own_after.median_error_pct"] <= 11
    assert 0.85 <= update["update.own_after.coverage"] <= 0.95


def test_friction_in_soft_clay_is_at_most_about_its_strength(dataset):
    # su = 6 N kPa: the top of the range of Stroud (1974).
    soft = piles(n_shaft=[1.5, 2, 3], length_m=15, silt_fraction=0.4, clay_fraction=0.4)
    soft = made_up.checked(soft)
    shaft_kn = fit(dataset.table).predictor_.model.fleming(soft).shaft_limit_kn
    assert (shaft_kn / (soft.perimeter_m * 15) <= 1.1 * 6 * soft.soil.n_shaft).all()
