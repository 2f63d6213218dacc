import csv
import shutil
import subprocess

import openpyxl
import pandas as pd
import pytest

from tests.commands import ROOT
from tests.predictions import EXAMPLES, IN_LOG, IN_SAND, predict, results

MEANS_MODEL = "--model", ROOT / "tests/stored/format-1/pile/registered/data/stored"
needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="no LibreOffice")


def recalculate(folder, *books):
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = "--headless", "--convert-to", "xlsx", "--outdir", "done", *books
    subprocess.run(["soffice", profile, *convert], cwd=folder, check=True, capture_output=True)


@needs_libreoffice
def test_the_cells_by_layer_give_the_models_limits(tmp_path):
    strengths = tmp_path / "su.csv"
    strengths.write_text("From (m),To (m),su (kPa),N60,Soil\n0,6,40,,clay\n6,30,,35,sand\n")
    logs = {"spt": IN_LOG[-1], "cone": EXAMPLES / "sounding.gef", "su": strengths}
    for name, log in logs.items():
        pile = "--installation=driven", "--diameter=0.4", "--length=15", "--extrapolate"
        predict("pile", *pile, "--borehole", log, "--out", tmp_path / f"{name}.xlsx")
    book = openpyxl.load_workbook(tmp_path / "su.xlsx")
    for sheet in (book["Shaft"], book["Base"]):
        for [cell] in sheet.iter_rows(min_row=2, min_col=4, max_col=4):
            cell.value = 12 if cell.value == 35 else cell.value
    book.save(tmp_path / "edited.xlsx")
    strengths.write_text(strengths.read_text().replace("35", "12"))
    predict("pile", *pile, "--borehole", strengths, "--out", tmp_path / "looser.xlsx")

    recalculate(tmp_path, *(f"{name}.xlsx" for name in (*logs, "edited")))
    for cells, model in {**{name: name for name in logs}, "edited": "looser"}.items():
        live = pd.read_excel(tmp_path / "done" / f"{cells}.xlsx", "Limits", engine="openpyxl")
        given = pd.read_excel(tmp_path / f"{model}.xlsx", "Limits", engine="openpyxl")
        assert live["limit_kn"][0] == pytest.approx(given["model_limit_kn"][0], rel=1e-6)


@needs_libreoffice
def test_the_live_curve_of_a_model_of_means_gives_its_numbers(tmp_path):
    schedule = EXAMPLES / "pile_schedule.csv", *IN_LOG, *MEANS_MODEL
    piles = results("pile", *schedule, "--out", tmp_path / "schedule.xlsx")
    predict("pile", *IN_SAND, *MEANS_MODEL, "--out", tmp_path / "edited.xlsx")
    book = openpyxl.load_workbook(tmp_path / "edited.xlsx")
    inputs = {name.value: value for name, value, *_ in book["Formula"].iter_rows()}
    inputs["n_base"].value, book["Live curve"]["B2"].value = 12, 33
    inputs["diameter_m"].value, inputs["length_m"].value = 0.75, 18
    book.save(tmp_path / "edited.xlsx")

    recalculate(tmp_path, "schedule.xlsx", "edited.xlsx")
    live = pd.read_excel(tmp_path / "done" / "schedule.xlsx", "Live curve", engine="openpyxl")
    expected = [point["load_kn"] for pile in piles for point in pile["curve"]]
    assert live["load_kn"].tolist() == pytest.approx(expected, rel=1e-6)
    assert live["pile"].unique().tolist() == ["P1", "P2", "P3"]
    changes = "--n-base=12", "--settlement=33", "--diameter=0.75", "--length=18"
    (edited,) = results("pile", *IN_SAND, *MEANS_MODEL, *changes)
    live = pd.read_excel(tmp_path / "done" / "edited.xlsx", "Live curve", engine="openpyxl")
    assert live["load_kn"][0] == pytest.approx(edited["load_kn"], rel=1e-6)


def test_users_text_stays_text(tmp_path):
    names = ["=1+1", "{=1+1}", "@SUM(A1)", "-2+3", "https://example.org", "-3.5"]
    header = "pile,installation,material,diameter_m,length_m,n_shaft,n_base,soil_class,=A1"
    rows = [f"{name},bored,concrete,0.6,15,{20 + k},35,SM,=A2" for k, name in enumerate(names)]
    (tmp_path / "in.csv").write_text("\n".join([header, *rows]))
    for out in ("out.xlsx", "out.csv"):
        predict("pile", tmp_path / "in.csv", "--out", tmp_path / out)

    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    theirs = [cell for cell in cells if cell.value in (*names, "=A1", "=A2")]
    assert {cell.value for cell in theirs} == {*names, "=A1", "=A2"}
    assert {(cell.data_type, cell.hyperlink) for cell in theirs} == {("s", None)}
    written = {
        cell for row in csv.reader((tmp_path / "out.csv").read_text().splitlines()) for cell in row
    }
    assert written >= {"'=1+1", "'@SUM(A1)", "'-2+3", "-3.5", "'=A1", "'=A2"}


def test_anchors_are_under_the_tables_target_names(tmp_path):
    anchors = results("anchor", EXAMPLES / "anchor_schedule.csv", "--out", tmp_path / "a.xlsx")
    first = pd.read_excel(tmp_path / "a.xlsx", engine="openpyxl").iloc[0]
    for target in ("uplift_capacity_kn", "mobilisation_ratio"):
        assert first[target] == pytest.approx(anchors[0][target])
