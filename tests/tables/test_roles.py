"""What `task add` takes each column for."""

import numpy as np
import pandas as pd
import pytest

from pilewright.errors import InputError
from pilewright.tables.roles import Wishes, infer
from pilewright.tables.tests import read_tests
from tests.tables.made_up import LOAD, NUMBERS, footings

TESTS = footings(scatter=0.2).round(2)
load, width = TESTS[LOAD], TESTS["Width (m)"]


def inferred(tmp_path, table, *wishes, **named):
    table.to_csv(tmp_path / "tests.csv", index=False)
    return infer(tmp_path / "tests.csv", Wishes(*(wishes or ("load", "site")), **named))


def test_each_plain_column_gets_its_role(tmp_path):
    layout = inferred(tmp_path, TESTS)[0]
    assert (layout.target, layout.group, layout.label) == (LOAD, "Site", "Test")
    assert (layout.numbers, layout.categories, layout.others) == (NUMBERS, ["Soil"], [])


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("Q (kips)", (load / 4.448).round(1), "same measurement"),
        ("lnQ", np.log(load).round(3), "same measurement"),
        ("Pressure (kPa)", (load / width**2).round(1), "exactly"),
        ("Class", pd.qcut(load, 3, labels=["weak", "fair", "strong"]), "bands"),
        ("Row", np.arange(60) + 1, "a label"),
        ("Specimen ID", np.random.default_rng(0).permutation(900)[:60], "a label"),
        ("Year", 1990 + np.arange(60) % 9, "where or when"),
        ("Reference", np.arange(60) % 7, "where a test is from"),
        ("Remarks", ["ok", "wet"] * 30, "a remark"),
        ("Bias", (load / load.mean()).round(), "against the measurement"),
        ("q (kPa)", (load / width**2 / np.where(TESTS["Soil"] == "sand", 0.785, 1)), "exactly"),
        ("q (kPa)", (load / width**2).where(TESTS.index % 3 == 0), "exactly"),
    ],
)
def test_a_label_or_a_giveaway_is_left_out_with_the_reason(tmp_path, name, values, reason):
    layout, roles, _ = inferred(tmp_path, TESTS.assign(**{name: values}))
    assert layout.inputs == [*NUMBERS, "Soil"]
    assert (roles[-1].role, reason in roles[-1].detail) == ("not used", True), roles[-1]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Plasticity index", np.random.default_rng(0).permutation(90)[:60]),
        ("ID", np.random.default_rng(0).uniform(0.3, 0.9, 60).round(2)),
        ("Time", [1, 7, 28] * 20),
        ("Rig", "A"),
    ],
)
def test_an_honest_input_is_kept_and_so_is_a_constant(tmp_path, name, values):
    assert name in inferred(tmp_path, TESTS.assign(**{name: values}))[0].inputs


@pytest.mark.parametrize(("scatter", "depth"), [(0, "Depth (m)"), (0.01, "N")])
def test_a_clean_law_is_no_giveaway(tmp_path, scatter, depth):
    table = footings(scatter=scatter)
    table[LOAD] /= np.exp(0.02 * table.pop("Slope (deg)"))
    table[["Width (m)", "Depth (m)"]] *= 1.001
    assert inferred(tmp_path, table.rename(columns={"Depth (m)": depth}))[0].others == []


def test_a_stress_that_nearly_gives_the_target_is_warned_of(tmp_path):
    table = TESTS.assign(**{"q (kPa)": load / width / (width + 0.5 * TESTS["Depth (m)"])})
    assert "WARNING: it cuts the misfit" in inferred(tmp_path, table)[1][-1].detail


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Slope (deg)": [1, -999, *range(58)]}, "row 3: Slope .* a missing value"),
        ({"Site": [f"S{k}" if k % 6 == 0 else "" for k in range(60)]}, "row 3: Site .* fill it"),
    ],
)
def test_shorthand_is_not_taken_at_its_word(tmp_path, change, message):
    layout, _, sheets = inferred(tmp_path, TESTS.assign(**change))
    with pytest.raises(InputError, match=message):
        read_tests(layout, sheets, "")


def test_where_either_factor_may_be_worked_out_neither_is_used_in_any_order(tmp_path):
    stress = np.random.default_rng(1).uniform(20, 90, 60).round(1)
    table = TESTS.assign(**{"Nq": (load / width**2 / stress).round(4), "Overburden (kPa)": stress})
    for columns in (list(table), list(table)[::-1]):
        assert set(inferred(tmp_path, table[columns])[0].others) == {"Nq", "Overburden (kPa)"}


def test_a_typeset_minus_is_a_minus(tmp_path):
    table = TESTS.assign(**{"Slope (deg)": TESTS["Slope (deg)"].astype(str).str.replace("-", "−")})
    layout, _, sheets = inferred(tmp_path, table)
    found = read_tests(layout, sheets, "").rows["Slope (deg)"]
    assert found.tolist() == TESTS["Slope (deg)"].tolist()


def test_the_parts_of_the_target_are_left_out(tmp_path):
    base = (load * np.random.default_rng(1).uniform(0.2, 0.8, 60)).round(1)
    table = TESTS.assign(**{"Base (kN)": base, "Side (kN)": load - base})
    assert inferred(tmp_path, table)[0].others == ["Base (kN)", "Side (kN)"]


def test_a_giveaway_that_is_asked_for_is_used_with_a_warning(tmp_path):
    layout, roles, _ = inferred(tmp_path, TESTS.assign(Twice=2 * load), inputs=["width,twice"])
    assert layout.inputs == ["Width (m)", "Twice"]
    assert "WARNING" in roles[-1].detail


def test_numbers_may_be_codes(tmp_path):
    table = TESTS.assign(Shape=[1, 2, 3] * 20)
    assert inferred(tmp_path, table, categories=["shape"])[0].categories == ["Soil", "Shape"]


def test_a_file_as_people_save_it_gives_the_same_tests(tmp_path):
    layout, _, sheets = inferred(tmp_path, TESTS)
    header, *rows = TESTS.to_csv(index=False, sep=";", decimal=",").splitlines()
    messy = tmp_path / "messy.csv"
    messy.write_text("\r\n".join(["Footing tests", "", header, *rows[:9], "", *rows[9:]]), "utf-16")
    other, _, its_sheets = infer(messy, Wishes("LOAD", "SITE"))
    assert other == layout
    clean, found = (read_tests(layout, each, "").rows for each in (sheets, its_sheets))
    assert found.to_dict("list") == clean.to_dict("list")


@pytest.mark.parametrize(
    ("table", "wishes", "message"),
    [
        (TESTS, ("capacity",), "no column 'capacity'"),
        (TESTS, ("load", "load"), "two roles"),
        (TESTS.assign(**{"Load (kips)": 1}), ("load",), r"could be 'Load \(kN\)' or 'Load \(kips"),
        (TESTS.assign(**{"${oc.env:HOME}": width}), ("load",), "rename it"),
        (TESTS.assign(**{"Width (m)": ["1.2o", *width[1:]]}), ("load",), "row 2.*1.2o"),
        (TESTS[["Test", LOAD]], ("load",), "looks like an input"),
    ],
)
def test_a_slip_is_refused_by_name(tmp_path, table, wishes, message):
    with pytest.raises(InputError, match=message):
        inferred(tmp_path, table, *wishes)
