import html
import json
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pilewright
from pilewright.errors import InputError
from tests.commands import CASES
from tests.predictions import EXAMPLES, invoke

MODEL, SITE = pilewright.load_model("pile", "reference"), EXAMPLES / "site.ags"
PILE = {"installation": "bored", "diameter_m": 0.6}
LOGS = [SITE, EXAMPLES / "sounding.gef", CASES / "ground" / "london_clay.csv"]


def size(pile, logs=SITE, **options):
    return pilewright.size_piles(
        pile, logs=logs, model=MODEL, **{"factor_of_safety": 2.5} | options
    )


@settings(max_examples=15)
@given(
    st.sampled_from(LOGS),
    st.sampled_from(["bored", "driven"]),
    st.sampled_from(["working_load_kn", "factored_load_kn", "tension_load_kn"]),
    st.floats(150, 350),
    st.sampled_from([0, 2]),
)
def test_a_sized_pile_passes_and_one_a_step_shorter_does_not(
    logs, installation, load, load_kn, cutoff_m
):
    pile = PILE | {"installation": installation, load: load_kn, "cutoff_depth_m": cutoff_m}
    [sized] = size(pile, logs)
    length_m = sized["best_length_m"]
    cases = pd.DataFrame(pile | {"material": "RC", "length_m": [length_m, length_m - 0.1]})
    found = pilewright.design_piles(cases, logs=logs, model=MODEL, factor_of_safety=2.5).results
    assert found["verdict"][0] == sized["verdict"] == ("pass" if sized.has("length_m") else "fail")
    assert found["utilisation"][0] == pytest.approx(sized["utilisation"])
    assert found["verdict"][1] != "pass"


def test_it_says_where_a_longer_pile_would_fail():
    logs = CASES / "ground" / "sand_over_soft.csv"
    design = size(PILE | {"working_load_kn": 500}, logs, settling_depth_m=0)
    [pile], scan = design, design.by_size.set_index("length_m")["verdict"]
    start, end = map(float, re.search(r"FAIL from (\S+) to (\S+) m", pile["sizing_note"]).groups())
    assert pile["length_m"] < start
    assert set(scan[start:end]) == {"fail"}
    assert set(scan[pile["length_m"] : start - 0.05]) == {"pass"}


def test_if_none_passes_it_says_what_stops_it():
    [pile] = size(PILE | {"working_load_kn": 9000})
    assert (pile.has("length_m"), pile["verdict"], pile["best_length_m"]) == (False, "fail", 24)
    assert "BH1 ends at 24.00 m" in pile["sizing_note"]


def test_a_limit_on_settlement_and_a_good_test_move_the_length():
    pile = PILE | {"working_load_kn": 700}
    test = pd.read_csv(EXAMPLES / "load_test.csv", comment="#").assign(diameter_m=0.6, length_m=15)
    test["Load (kN)"] *= 1.6
    options = {"load_tests": test}, {}, {"max_settlement_mm": 3}
    lengths = [size(pile, **each).results["length_m"].iloc[0] for each in options]
    assert lengths[0] < lengths[1] < lengths[2]


def test_a_schedule_at_several_diameters(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Pile,Method,Material,Working load (kN)\nA,CFA,RC,400\nB,CFA,RC,700\n"
    )
    options = "--borehole", SITE, "--diameter", "0.45,0.6", "--diameter", "750mm", "--json"
    files = "--sheet", tmp_path / "a.html", "--out", tmp_path / "a.xlsx"
    shown = invoke("size", "pile", tmp_path / "a.csv", *options, *files)
    found = pd.DataFrame(json.loads(shown.stdout)["results"])
    lengths = found.pivot_table("length_m", "pile_id", "diameter_m")
    assert list(lengths) == [0.45, 0.6, 0.75]
    assert (lengths.diff(axis=1).iloc[:, 1:] < 0).all(axis=None)
    assert (lengths.loc["A"] < lengths.loc["B"]).all()
    assert "No factor of safety is given" in (tmp_path / "a.html").read_text()
    assert (
        len(pd.read_excel(tmp_path / "a.xlsx", "By size", engine="calamine"))
        == found["by_size"].map(len).sum()
    )


@pytest.mark.parametrize(
    ("pile", "cause"),
    [
        (PILE, "give the load to size for"),
        (PILE | {"working_load_kn": 9, "hole": "X"}, "no hole 'X'"),
    ],
)
def test_what_cannot_be_sized_is_refused(pile, cause):
    with pytest.raises(InputError, match=cause):
        size(pile)


def sheet(path, *words):
    invoke(*words, "--sheet", path)
    page = re.sub(r"(?s)<style.*?</style>|<img[^>]*>", "", path.read_text())
    return html.unescape(re.sub(r"(\s*<[^>]+>\s*)+", "|", page))


def test_the_sheets_layers_add_up_under_its_verdict(tmp_path):
    pile = "--installation", "bored", "--diameter", "0.6", "--working-load", "700"
    text = sheet(tmp_path / "a.html", "size", "pile", *pile, "--borehole", SITE, "--job", "<i>Mill")
    assert text.index("|<i>Mill") < text.index("|PASS") < text.index("Published ultimate")
    rows = re.findall(
        r"\|([\d,.]+)\|[\d,.]+\|([\d,.]+)\|(?=[\d.]+–|Base|Capacity)",
        text[text.index("Published force") : text.index("|Capacity|") + 10],
    )
    totals = re.search(r"\|Capacity\|([\d,]+)\|([\d,]+)", text).groups()
    for column, total in zip(zip(*rows, strict=True), totals, strict=True):
        forces = [float(each.replace(",", "")) for each in (*column, total)]
        assert sum(forces[:-1]) == pytest.approx(forces[-1], abs=3)
    assert not re.search(r"\d\.\d\d+ mm", text)


@pytest.mark.parametrize("log", [SITE, EXAMPLES / "sounding.gef"])
def test_a_sheet_in_us_units_has_no_other(tmp_path, log):
    pile = "--installation driven --material steel_pipe --section closed_pipe --diameter 16in"
    pile += " --wall-thickness 0.5in --working-load 90kips --cutoff-depth 3ft --units us"
    text = sheet(tmp_path / "a.html", "size", "pile", *pile.split(), "--borehole", log)
    assert "steel pipe pile, 16 in × " in text
    assert (
        re.findall(r".{20}[\d(] ?(?:m|mm|kN|MN|[kMG]Pa)\b", re.sub(r"\|[^|]*50[^|]*\|", "|", text))
        == []
    )
