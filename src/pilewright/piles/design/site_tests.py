"""Update a design from load tests on its own piles, or on others of their site."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from pilewright.errors import InputError
from pilewright.ground.logs import Hole
from pilewright.inputs.sheets import read_sheets
from pilewright.inputs.tables import Table
from pilewright.piles.data.completion import COMPLETED
from pilewright.piles.data.curves import Curve, read_curves
from pilewright.piles.data.ground import COLUMNS
from pilewright.piles.data.measured import TEST_COLUMNS, is_loading, read_measured
from pilewright.piles.data.soil import add_soil
from pilewright.piles.design.answers import PileDesign

_MOST_PILES, _MOST_READINGS = 100, 10_000
_MOST_DEPARTURE = 7
"""Tonnes taken for kN, or metres for millimetres, put a test further than this from the model."""


def with_load_tests(
    design: PileDesign, path: Path, holes: Sequence[Hole] = (), hole: str | None = None
) -> PileDesign:
    """The design, updated from the tests in a file.

    A file may describe its piles, as for `data add`. Otherwise its `pile_id` says which of the
    design's piles was tested. Where the design has only one, a test with no id is on that pile,
    and a test with another id is on another pile just like it.
    """
    sheets = read_sheets(path, TEST_COLUMNS)
    piles = design.distinct().piles.dropna(subset="n_base")
    if any(sheet.names(TEST_COLUMNS) >= {"pile_id", "installation"} for sheet in sheets):
        soil = partial(_add_soil, holes, hole) if holes else None
        readings = read_measured(sheets, path.stem, soil).rows
        tests = _in_own_soil(readings[is_loading(readings)].reset_index(drop=True), piles)
    else:
        tests = pd.concat([_points(c, piles, path) for c in read_curves(path)], ignore_index=True)
    if tests["pile_id"].nunique() > _MOST_PILES or len(tests) > _MOST_READINGS:
        raise InputError(
            f"{path} has more than {_MOST_PILES} piles or {_MOST_READINGS:,} readings; "
            "give the last reading of each load step, for the tests of one site."
        )
    _require_one_site(design.piles, tests)
    _require_plausible(design, tests, path)
    model = replace(design.model, predictor=design.predictor.with_load_tests(tests))
    return replace(design, model=model, tests=tests)


def _add_soil(holes: Sequence[Hole], hole: str | None, table: Table) -> None:
    table.fill("hole", hole or "", table.blank("n_shaft"))
    add_soil(holes, table)


def _in_own_soil(tests: pd.DataFrame, piles: pd.DataFrame) -> pd.DataFrame:
    """Give a pile that both files describe the design's soil, which its test is to correct."""
    if "pile_id" not in piles:
        return tests
    sizes = ["diameter_m", "length_m"]
    for _, pile in piles[piles["pile_id"].isin(tests["pile_id"])].iterrows():
        alike = (tests[sizes].round(3) == pile[sizes].astype(float).round(3)).all(axis=1)
        same = alike & (tests["pile_id"] == pile["pile_id"])
        tests.loc[same, list(COLUMNS)] = pile[list(COLUMNS)].to_numpy(dtype=float)
    return tests


def _points(curve: Curve, piles: pd.DataFrame, path: Path) -> pd.DataFrame:
    ids = piles.get("pile_id", pd.Series("", piles.index))
    named = piles[ids == curve.pile_id] if curve.pile_id else piles[:0]
    tested = named if len(named) else piles
    if len(tested) != 1:
        raise InputError(
            f"{path}: it is not clear which pile the test {curve.pile_id!r} was on; give both "
            "files the same pile_id, or describe the tested pile in this one."
        )
    load_kn, settlement_mm = curve.envelope
    points = tested.loc[tested.index.repeat(len(load_kn)), list(COMPLETED)]
    pile_id = curve.pile_id or ids[tested.index[0]]
    return points.assign(pile_id=pile_id, load_kn=load_kn, settlement_mm=settlement_mm)


def _require_plausible(design: PileDesign, tests: pd.DataFrame, path: Path) -> None:
    tops = tests.sort_values("load_kn").drop_duplicates("pile_id", keep="last")
    expected_kn = design.predictor.answer(tops, extrapolate=True)["load_kn"]
    for (_, top), model_kn in zip(tops.iterrows(), expected_kn, strict=True):
        if not 1 / _MOST_DEPARTURE <= top["load_kn"] / model_kn <= _MOST_DEPARTURE:
            raise InputError(
                f"{path}: {top['pile_id'] or 'the pile'} carried {top['load_kn']:,.0f} kN at "
                f"{top['settlement_mm']:.3g} mm, where the model expects {model_kn:,.0f} kN; check "
                "the units, and the pile. If they are right, the model does not describe this "
                "pile: take its capacity from `pilewright loadtest`."
            )


def _require_one_site(*tables: pd.DataFrame) -> None:
    sites = {site.casefold() for table in tables for site in table.get("site_id", ()) if site}
    if len(sites) > 1:
        raise InputError(
            f"The piles and load tests name {len(sites)} sites, and a test tells only of its own; "
            "predict one site at a time."
        )
