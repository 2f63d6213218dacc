"""Load tests on a design's own piles, or on others of their site."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pilewright.errors import InputError
from pilewright.ground.logs import Hole
from pilewright.inputs.tables import Source, as_sheets
from pilewright.piles.data.curves import MeasuredCurve, read_curves
from pilewright.piles.data.measured import TEST_COLUMNS, is_loading, read_tests
from pilewright.piles.data.piles import LoadTests, Piles
from pilewright.piles.design.schedule import Schedule
from pilewright.piles.models.protocol import PileModel

_MOST_PILES, _MOST_READINGS = 100, 10_000
_MOST_DEPARTURE = 7
"""Tonnes taken for kN, or metres for millimetres, put a test further than this from the model."""


def read_site_tests(
    source: Source, schedule: Schedule, model: PileModel, holes: Sequence[Hole], hole: str | None
) -> LoadTests:
    """The loading points of a site's tests, each on its pile.

    A table may describe its piles, as for `data add`. Otherwise its `pile_id` says which of the
    schedule's piles was tested. Where the schedule has only one, a test with no id is on that
    pile, and a test with another id is on another pile just like it.
    """
    sheets, sites = as_sheets(source, TEST_COLUMNS), set(schedule.inputs.get("site_id", ()))
    file, distinct = sheets[0].file or "The load tests", schedule.without_points()
    piles = distinct.piles[distinct.answerable]
    if any(sheet.names(TEST_COLUMNS) >= {"pile_id", "installation"} for sheet in sheets):
        readings = read_tests(sheets, "site", holes=holes, hole=hole).rows
        sites |= set(readings["site_id"])
        tests = _in_soil_of(piles, LoadTests.of(readings[is_loading(readings)].assign(site_id="")))
    else:
        tests = _on_piles(piles, read_curves(source), file)
    if tests.pile.max() >= _MOST_PILES or len(tests) > _MOST_READINGS:
        raise InputError(
            f"{file} has more than {_MOST_PILES} piles or {_MOST_READINGS:,} readings; "
            "give the last reading of each load step, for the tests of one site.",
            code="too_large",
            file=file,
        )
    if (count := len({site.casefold() for site in sites if site})) > 1:
        raise InputError(
            f"The piles and load tests name {count} sites, and a test tells only of its own; "
            "predict one site at a time.",
            field="site_id",
        )
    _require_plausible(tests, model, file)
    return tests


def _in_soil_of(piles: Piles, tests: LoadTests) -> LoadTests:
    """Give a pile that both tables describe the schedule's soil, which its test is to correct."""
    rows = {identity: row for row, identity in enumerate(piles.identity)}
    row = np.array([rows.get(identity, -1) for identity in tests.piles.identity])
    ours, theirs = vars(piles.soil[row]), tests.piles.soil
    soil = replace(theirs, **{k: np.where(row >= 0, ours[k], vars(theirs)[k]) for k in ours})
    profile = np.where(row >= 0, piles.profile[row], tests.piles.profile)
    return replace(tests, piles=replace(tests.piles, soil=soil, profile=profile))


def _on_piles(piles: Piles, curves: Sequence[MeasuredCurve], file: str) -> LoadTests:
    rows, names = [], []
    for curve in curves:
        named = (piles.pile_id == curve.pile_id) & bool(curve.pile_id)
        row, *others = np.flatnonzero(named | (not named.any()))
        if others:
            raise InputError(
                f"{file}: it is not clear which pile the test {curve.pile_id!r} was on; give both "
                "files the same pile_id, or describe the tested pile in this one.",
                field="pile_id",
            )
        rows += [row] * len(curve.envelope[0])
        names += [curve.pile_id or piles.pile_id[row]] * len(curve.envelope[0])
    load_kn, settlement_mm = np.hstack([curve.envelope for curve in curves])
    tested = replace(piles[rows], pile_id=np.array(names, dtype=object))
    return LoadTests(tested, settlement_mm, load_kn)


def _require_plausible(tests: LoadTests, model: PileModel, file: str) -> None:
    tops = tests[pd.Series(tests.load_kn)[::-1].groupby(tests.pile[::-1]).idxmax().to_numpy()]
    for name, load_kn, settlement_mm, model_kn in zip(
        tops.piles.pile_id, tops.load_kn, tops.settlement_mm, model.load_kn(tops), strict=True
    ):
        if not 1 / _MOST_DEPARTURE <= load_kn / model_kn <= _MOST_DEPARTURE:
            raise InputError(
                f"{file}: {name or 'the pile'} carried {load_kn:,.0f} kN at "
                f"{settlement_mm:.3g} mm, where the model expects {model_kn:,.0f} kN; check "
                "the units, and the pile. If they are right, the model does not describe this "
                "pile: take its capacity from `pilewright loadtest`.",
                code="implausible_test",
                field="load_kn",
                file=file,
            )
