"""Tests that give a capacity, and tests that keep their profile."""

import pandas as pd
import pytest

import pilewright
from pilewright.piles.data.piles import Points
from pilewright.pipeline.training.preparation import prepare
from tests.commands import CASES
from tests.stores import as_json, command

PILE = "pile_id,installation,material,D (m),L (m),Ns,Nb,USCS"
A, B = "A,driven,RC,0.4,12,15,25,SM", "B,driven,RC,0.4,14,15,25,SM"
ON_THE_LINE_MM = 1200 * 12 / 3769.9 + 3.81 + 400 / 120


def added(project, text, *options):
    (project.root / "new.csv").write_text(text)
    command(project, "data", "add", "new.csv", *options)
    return prepare("pile", project.data("pile")).dataset.table


@pytest.mark.parametrize(
    "text",
    [
        f"{PILE},Capacity (kN),Criterion\n{A},1200,Davisson\n{B},1700,10% D\n",
        f"{PILE},Davisson (kN),capacity_10pct_kn\n{A},1200,\n{B},,1700\n",
        f"{PILE},load_kn,settlement_mm,criterion\n{A},1200,,davisson\n{B},1700,,10pct\n",
    ],
)
def test_a_capacity_is_the_point_at_which_its_curve_meets_the_criterion(project, text):
    table = added(project, text)
    assert table["criterion"].tolist() == ["davisson", "10pct"]
    assert table["settlement_mm"].tolist() == pytest.approx([ON_THE_LINE_MM, 40], rel=1e-4)
    assert as_json(project, "data", "list")["tables"][-1]["counts"]["capacities"] == 2

    model = pilewright.load_model("pile", "reference")
    results = pilewright.design_piles(
        table.drop(columns=["settlement_mm", "load_kn"]), model=model
    ).results
    expected = [results["capacity_davisson_kn"][0], results["capacity_10pct_kn"][1]]
    assert model.predictor.model.load_kn(Points.of(table)) == pytest.approx(expected)


def test_curves_and_capacities_share_a_file_and_a_pile_may_give_both_criteria(project):
    rows = f"{A},,,1200,1500\n{B},600,2,,\n{B},1100,6,,\n"
    table = added(project, f"{PILE},load_kn,settlement_mm,Davisson (kN),capacity_10pct_kn\n{rows}")
    found = table.sort_values("load_kn")[["pile_id", "criterion"]].agg(" ".join, axis=1)
    assert found.tolist() == ["B ", "B ", "A davisson", "A 10pct"]


@pytest.mark.parametrize(
    ("columns", "cells", "cause"),
    [
        ("Capacity (kN)", "1200", "needs the criterion"),
        ("Capacity (kN),Criterion", "1200,Chin", "choose one of davisson, 10pct"),
        ("Capacity (kN),Criterion", ",Davisson", "fill it in"),
        ("Davisson (kN),Criterion", "1200,10%", "make them agree"),
        ("Capacity (kN),Criterion,s (mm)", "1200,10%,6", "not that of its criterion"),
        ("Davisson (kN),capacity_10pct_kn", "1900,900", "far above"),
        ("Davisson (kN)", f"1200\n{A},2400", "already"),
        ("Davisson (kN)", "12000", "--accept A"),
        ("Davisson (kN),profile", "1200,sand", "from the top down"),
    ],
)
def test_an_unclear_capacity_is_refused(project, columns, cells, cause):
    (project.root / "new.csv").write_text(f"{PILE},{columns}\n{A},{cells}\n")
    assert cause in command(project, "data", "add", "new.csv", ok=False)


def test_an_h_piles_capacity_is_on_the_line_of_its_flange(project):
    header = "pile_id,installation,material,flange_width_m,section_depth_m,section_area_m2"
    row = "H,driven,H,0.3,0.3,0.01,20,20,30,SP,1500"
    table = added(project, f"{header},L (m),Ns,Nb,USCS,Davisson (kN)\n{row}\n")
    assert table["settlement_mm"][0] == pytest.approx(1500 * 20 / 2000 + 3.81 + 2.5)


def test_a_test_keeps_its_profile(project):
    log = CASES / "ground" / "sand_over_soft.csv"
    rows = "".join(
        f"P,bored,RC,0.6,20,{load},{mm}\n" for load, mm in ((700, 1), (1300, 5), (1600, 20))
    )
    header = "pile_id,installation,material,D (m),L (m),load_kn,settlement_mm"
    table = added(project, f"{header}\n{rows}", "--borehole", log)
    assert pd.read_csv(project.data("pile") / "new.csv")["profile"].count() == 1
    from_log = pilewright.design_piles(project.root / "new.csv", logs=log, model="reference")
    stored = pilewright.load_model("pile", "reference").predict(table)
    assert stored["load_kn"].tolist() == pytest.approx(from_log.results["load_kn"].tolist())


@pytest.mark.parametrize(("more", "cell"), [("", ""), (",capacity_kn", ",1300")])
def test_a_criterion_beside_every_reading_leaves_the_curve_as_it_is(project, more, cell):
    rows = "".join(f"{A},{point},davisson{cell}\n" for point in ("300,1", "600,3", "1200,9"))
    table = added(project, f"{PILE},load_kn,settlement_mm,criterion{more}\n{rows}")
    assert table["settlement_mm"].tolist() == [1, 3, 9]
    assert "criterion" not in table
