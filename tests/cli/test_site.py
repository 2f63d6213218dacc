"""`pilewright loadtest` on the piles of a site."""

import json

import numpy as np
import pandas as pd
import pytest

from pilewright.errors import InputError
from pilewright.piles.mechanics.criteria import aashto_line_mm
from tests.commands import CASES
from tests.predictions import invoke

SIZE = "--diameter", "0.6", "--length", "15"


def site(path, **factors):
    at_mm = np.array([1, 2, 5, 10, 20])
    curves = [
        pd.DataFrame(
            {"Pile": name, "load_kn": factor * 2000 * at_mm / (4 + at_mm), "settlement_mm": at_mm}
        )
        for name, factor in factors.items()
    ]
    pd.concat(curves).to_csv(path, index=False)
    return path


def as_json(*args):
    return json.loads(invoke("loadtest", *args, "--json").stdout)


def test_the_scatter_and_the_pile_that_stands_apart(tmp_path):
    factors = {"A": 1, "B": 1.1, "C": 0.9, "D": 1.05, "E": 0.55}
    found = as_json(site(tmp_path / "a.csv", **factors), *SIZE)
    [group] = found["site"]
    assert group["scatter"] == pytest.approx(np.log(list(factors.values())).std(ddof=1))
    assert group["median_load_kn"] == pytest.approx(2000 * 20 / 24)
    assert [test["pile_id"] for test in found["tests"] if test["stands_apart"]] == ["E"]
    assert "E stands APART" in invoke("loadtest", tmp_path / "a.csv").stdout
    assert as_json(site(tmp_path / "b.csv", A=1, B=1.2, C=0.85))["site"][0]["apart"] == []


def test_piles_of_other_sizes_are_not_compared(tmp_path):
    table = pd.read_csv(site(tmp_path / "a.csv", A=1, B=1.1, C=0.9, D=3))
    table.assign(diameter_m=np.where(table["Pile"] == "D", 1.2, 0.6)).to_csv(
        tmp_path / "a.csv", index=False
    )
    [group] = as_json(tmp_path / "a.csv")["site"]
    assert (group["piles"], group["apart"]) == (["A", "B", "C"], [])


def test_each_sheet_of_a_workbook_may_be_a_pile(tmp_path):
    table = pd.read_csv(site(tmp_path / "a.csv", A=1, B=1.1))
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name, rows in table.groupby("Pile"):
            rows.drop(columns="Pile").to_excel(book, sheet_name=name, index=False)
    [group] = as_json(tmp_path / "a.xlsx")["site"]
    assert group["piles"] == ["A", "B"]
    assert group["scatter"] == pytest.approx(np.log(1.1) / 2**0.5)


def test_the_sheet_keeps_names_as_text_and_overwrites_no_input(tmp_path):
    path = site(tmp_path / "a.csv", **{"<b>$x": 1, "B": 1.1})
    invoke("loadtest", path, *SIZE, "--sheet", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text()
    assert "&lt;b&gt;$x" in page
    assert page.count("<img") == 1
    with pytest.raises(InputError, match="end its name"):
        invoke("loadtest", path, "--sheet", path)


def test_aashtos_line_for_a_wide_pile():
    [test] = as_json(CASES / "load-tests" / "wide_pile.csv", "--diameter", "1.2", "--length", "25")[
        "tests"
    ]
    loads = test["capacity_davisson_kn"], test["capacity_aashto_kn"]
    assert loads == pytest.approx((8253, 11029), abs=1)
    # At 30 in, half-way from 0.15 + 24 / 120 in to 36 / 30 in.
    assert aashto_line_mm(0, 30 * 0.0254, 20, 1e4) == pytest.approx(0.775 * 25.4)


@pytest.mark.parametrize("name", ["one_fails_late.csv", "letter_case.csv"])
def test_neither_a_late_failure_nor_letter_case_hides_a_pile(name):
    [group] = as_json(CASES / "load-tests" / name)["site"]
    assert (len(group["piles"]), group["apart"]) == (5, ["P5"])


@pytest.mark.parametrize(
    ("last_mm", "sizes", "apart"),
    # Under 1,800 kN Davisson's line is at 12.0 mm, and the others settle about 7.7 mm.
    [(11, SIZE, []), (14, SIZE, ["P5"]), (14, (), []), (25, (), ["P5"])],
)
def test_a_pile_that_alone_fails_in_the_last_step_stands_apart(tmp_path, last_mm, sizes, apart):
    table = pd.read_csv(CASES / "load-tests" / "one_fails_late.csv").iloc[:, [0, 3, 4]]
    table.iloc[-2:, -1] = 6.9, last_mm
    table["Site"] = np.where(table["Pile"] == "P5", "QUAY", "Quay")
    table.to_csv(tmp_path / "a.csv", index=False)
    [group] = as_json(tmp_path / "a.csv", *sizes)["site"]
    assert (len(group["piles"]), group["apart"]) == (5, apart)


def test_piles_that_all_fail_alike_do_not_stand_apart(tmp_path):
    found = as_json(site(tmp_path / "a.csv", A=1, B=1.04, C=0.95, D=1.08), *SIZE)
    assert {test["capacity_davisson_status"] for test in found["tests"]} == {"reached"}
    assert found["site"][0]["apart"] == []
