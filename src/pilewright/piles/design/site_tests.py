"""Load tests on a design's own piles, or on others of their site."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from pilewright.errors import Faults, InputError, Note
from pilewright.ground.logs import HOLE
from pilewright.inputs.checking import InputTable
from pilewright.inputs.tables import Source
from pilewright.piles.data import columns
from pilewright.piles.data.capacities import capacity_settlement_mm
from pilewright.piles.data.curves import MeasuredCurve, read_curves
from pilewright.piles.data.measured import check_proportions
from pilewright.piles.data.piles import NO_SOIL, LoadTests, Piles, Points
from pilewright.piles.data.tested_piles import merged
from pilewright.piles.design import levels
from pilewright.piles.design.schedule import Site, read_piles, schedule_of
from pilewright.piles.models.protocol import PileModel

_MOST_PILES, _MOST_READINGS = 100, 10_000
_SURPRISING, _ABSURD = 7, 20
"""Tonnes taken for kN, or metres for millimetres, put a test further than this from the model."""
_HARD_STRAIN = 0.0008
_AS_BUILT = 0.03
"""A pile with a scheduled one's name is that pile, if their sizes differ by no more than this."""
_DESCRIBED = tuple(
    replace(column, required=False)
    for column in (columns.SITE_ID, HOLE, *levels.COLUMNS, *columns.PILE)
    if column.name != "assumptions"
)
_SOIL = {column.name for column in (*columns.SOIL, HOLE)}
_SIZES = ("diameter_m", "length_m")
_OF_ITS_SIZE = {
    "perimeter_m",
    "base_area_m2",
    "axial_rigidity_mn",
    "section_area_m2",
    "friction_length_m",
}
_OF_ITS_MATERIAL = {column.name for column in columns.SECTION} - {"diameter_m"}


def read_site_tests(
    source: Source, scheduled: InputTable, site: Site, sizes: Mapping[str, float]
) -> tuple[LoadTests, list[Note]]:
    """The loading points of a site's tests, each on its pile, and notes on how they were read.

    A tested pile is as its file describes it, with any `sizes` that the file does not give.
    For the rest it is as the `scheduled` pile of its name or, failing that, as those nearest in
    size, which must agree.
    """
    file = fspath(source) if isinstance(source, str | PathLike) else "The load tests"
    curves, notes = read_curves(source, _DESCRIBED, capacities=True)
    for place, curve in enumerate(curves):
        sources = {"what was typed": sizes, "the file": curve.described}
        described, clashes = merged(curve.pile_id, sources)
        curves[place] = replace(curve, described=described)
        notes += clashes
    kept = [
        (c.criterion != "") | (c.loading & (c.load_kn > 0) & (c.settlement_mm > 0)) for c in curves
    ]
    if len(curves) > _MOST_PILES or sum(map(np.sum, kept)) > _MOST_READINGS:
        raise InputError(
            f"{file} has more than {_MOST_PILES} piles or {_MOST_READINGS:,} readings; "
            "give the last reading of each load step, for the tests of one site.",
            code="too_large",
            file=file,
        )
    names = ["pile_id", *(column.name for column in _DESCRIBED)]
    given = scheduled.frame(names).replace("", None).drop_duplicates()
    rows = [_tested_pile(curve, given, file) for curve in curves]
    sites = {*given["site_id"].dropna(), *(row.get("site_id") for row in rows)} - {None}
    if len({str(name).casefold() for name in sites}) > 1:
        raise InputError(
            f"The piles and load tests name {len(sites)} sites, and a test tells only of its own; "
            "predict one site at a time.",
            field="site_id",
        )
    piles = _placed(rows, curves, site, file)[
        np.arange(len(curves)).repeat([k.sum() for k in kept])
    ]
    load_kn, settlement_mm, criterion = (
        np.concatenate([getattr(curve, name)[own] for curve, own in zip(curves, kept, strict=True)])
        for name in ("load_kn", "settlement_mm", "criterion")
    )
    at_mm = capacity_settlement_mm(Points(piles, settlement_mm, criterion=criterion), load_kn)
    return LoadTests(piles, at_mm, load_kn, criterion=criterion), notes


def _tested_pile(curve: MeasuredCurve, given: pd.DataFrame, file: str) -> dict[str, Any]:
    own, name = dict(curve.described), curve.pile_id
    named = given["pile_id"].fillna("").str.casefold() == name.casefold()
    near = given[named] if name and named.any() else given
    for column in ("installation", "material"):
        near = (
            near[near[column] == own[column]] if (near[column] == own.get(column)).any() else near
        )
    gaps = sum(
        (np.abs(np.log(near[c] / own[c])).fillna(0) for c in _SIZES if c in own),
        pd.Series(0.0, near.index),
    )
    near, is_it = (
        near[gaps <= gaps.min() + 1e-9],
        (not name or named.any()) and gaps.min() <= _AS_BUILT,
    )
    first = near.iloc[0].dropna().to_dict()
    if (
        is_it
        and len(near) == 1
        and first["installation"] == own.get("installation", first["installation"])
    ):
        return _require_length({c: own[c] for c in _SIZES if c in own} | first, name, file)

    replaced = {"pile_id", "site_id", *own} | (_SOIL if own.keys() & _SOIL else set())
    replaced |= _OF_ITS_SIZE if gaps.min() > 0 else set()
    replaced |= (
        _OF_ITS_MATERIAL
        if own.get("material", "") not in ("", first.get("material", "concrete"))
        else set()
    )
    differing = [
        column
        for column in near.columns.difference(replaced)
        if near[column].nunique(dropna=False) > 1
    ]
    if differing or (not name and len(near) > 1):
        what = f", or give its {' and '.join(differing[:3])} in this one" if differing else ""
        raise InputError(
            f"{file}: it is not clear which pile the test {name!r} was on; give both files the "
            f"same pile_id{what}.",
            field="pile_id",
        )
    if not given[list(_SOIL - {"hole", "n_origin"})].notna().any(axis=None):
        own = {column: value for column, value in own.items() if column not in _SOIL - {"hole"}}
    rest = {column: value for column, value in first.items() if column not in replaced}
    return _require_length(rest | own | {"pile_id": name or "the tested pile"}, name, file)


def _require_length(pile: dict[str, Any], name: str, file: str) -> dict[str, Any]:
    if "length_m" not in pile:
        raise InputError(
            f"{file} must give the length of the tested pile {name}".strip()
            + ", or else give --tested-length.",
            field="tested_length_m",
        )
    return pile


def _placed(
    rows: list[dict[str, Any]], curves: Sequence[MeasuredCurve], site: Site, file: str
) -> Piles:
    """The tested piles in their ground, by the steps that any pile takes."""
    table = read_piles(pd.DataFrame(rows, [curve.pile_id or 1 for curve in curves]), ["material"])
    table.file = file
    schedule = schedule_of(table, site, mixed=True)
    check_proportions(table)
    for row in np.flatnonzero(~schedule.answerable).tolist():
        table.add_fault("refused", f"the test cannot be used. {schedule.grounds.found[row]}", [row])
    table.faults.check()
    return schedule.piles


def require_plausible(tests: LoadTests, model: PileModel) -> None:
    """Query a test that a wrong unit would explain better than the ground could.

    Where the soil is only a guess, a strong test is believed unless it also strains the pile hard.
    """
    tops = tests[pd.Series(tests.load_kn)[::-1].groupby(tests.pile[::-1]).idxmax().to_numpy()]
    model_kn, piles = model.load_kn(tops), tops.piles
    strained = tops.load_kn > _HARD_STRAIN * 1000 * piles.axial_rigidity_mn
    most = np.where(pd.notna(piles.profile) | strained, _SURPRISING, _ABSURD)
    least = 1 / np.where(piles.soil.n_origin == NO_SOIL, _ABSURD, _SURPRISING)
    ratio = tops.load_kn / model_kn
    Faults(
        Note(
            "implausible_test",
            f"{piles.pile_id[k] or 'The tested pile'} carried {tops.load_kn[k]:,.0f} kN at "
            f"{tops.settlement_mm[k]:.3g} mm, where the model expects {model_kn[k]:,.0f} kN; check "
            "the units, and the pile. If they are right, add --confirm-load-test.",
            "load_kn",
        )
        for k in np.flatnonzero((ratio > most) | (ratio < least))
    ).check()
