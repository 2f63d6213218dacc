"""Load tests on a design's own piles, or on others of their site."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pilewright.errors import Faults, InputError, Note
from pilewright.ground.logs import HOLE, Hole
from pilewright.inputs.sheets import Sheet
from pilewright.inputs.tables import Source, as_sheets
from pilewright.piles.data import columns
from pilewright.piles.data.capacities import LOAD_COLUMNS
from pilewright.piles.data.curves import MeasuredCurve, read_curves
from pilewright.piles.data.layers import distinct
from pilewright.piles.data.measured import TEST_COLUMNS, is_loading, read_tests
from pilewright.piles.data.piles import NO_SOIL, LoadTests, Piles
from pilewright.piles.data.soil import STAND_IN
from pilewright.piles.design.schedule import Schedule
from pilewright.piles.models.protocol import PileModel

_MOST_PILES, _MOST_READINGS = 100, 10_000
_SURPRISING, _ABSURD = 7, 20
"""Tonnes taken for kN, or metres for millimetres, put a test further than this from the model."""
_HARD_STRAIN = 0.0008
_SOIL = {column.name for column in (*columns.SOIL, HOLE)} - {"n_origin"}
_SIZES = {"diameter_m", "flange_width_m", "length_m"}
_SHARED = ("installation", "material", "diameter_m", "length_m")
_SHARED_SECTION = (
    "section",
    "wall_thickness_m",
    "flange_width_m",
    "section_depth_m",
    "section_area_m2",
    "pile_modulus_gpa",
    "free_length_m",
)


def read_site_tests(
    source: Source, schedule: Schedule, holes: Sequence[Hole], hole: str | None
) -> tuple[LoadTests, list[Note]]:
    """The loading points of a site's tests, each on its pile, and notes on how they were read.

    A table may describe its piles, as for `data add`; what it leaves out is as in the schedule.
    Otherwise its `pile_id` says which of the schedule's piles was tested. Where all of those are
    alike, a test with another id is on another pile just like them.
    """
    sheets, sites = as_sheets(source, TEST_COLUMNS), set(schedule.inputs.get("site_id", ()))
    file, whole = sheets[0].file or "The load tests", schedule.without_points()
    piles, named = (
        whole.piles[whole.answerable],
        set().union(*(s.names(TEST_COLUMNS) for s in sheets)),
    )
    if named & {"installation", *_SIZES, *LOAD_COLUMNS}:
        own_soil = bool(named & _SOIL) and not schedule.lacks_soil
        soil = {} if holes or named & (_SOIL - {"hole"}) else STAND_IN
        sheets = _completed(sheets, named, whole.inputs[whole.answerable], soil)
        checked = read_tests(sheets, "site", holes=holes, hole=hole, adding=True)
        readings, notes = checked.rows, checked.unused(file)
        sites |= set(readings["site_id"])
        tests = LoadTests.of(readings[is_loading(readings)].assign(site_id=""))
        if "pile_id" not in named:
            name = np.full(len(tests), piles.pile_id[0] if len(piles) == 1 else "", object)
            tests = replace(tests, piles=replace(tests.piles, pile_id=name))
        tests = _in_soil_of(piles, tests, own_soil, bool(holes))
    else:
        curves, notes = read_curves(source, (columns.SITE_ID,))
        sites |= {curve.described.get("site_id", "") for curve in curves}
        tests = _on_piles(piles, curves, file)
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
    return tests, notes


def _completed(
    sheets: list[Sheet], named: set[str], inputs: pd.DataFrame, soil: Mapping[str, float]
) -> list[Sheet]:
    """Give the sheet that describes the piles what it lacks, where the schedule's piles agree."""
    shared = _SHARED + (() if "material" in named else _SHARED_SECTION)
    agreed = {n: inputs[n].iloc[0] for n in shared if n in inputs and inputs[n].nunique() == 1}
    lacking = agreed | dict(soil) | {"pile_id": "the test"}
    fullest = max(sheets, key=lambda sheet: len(sheet.names((*columns.PILE, *columns.CAPACITY))))
    defaults = {name: value for name, value in lacking.items() if name not in named}
    return [replace(sheet, constants=defaults) if sheet is fullest else sheet for sheet in sheets]


def _in_soil_of(piles: Piles, tests: LoadTests, own_soil: bool, logged: bool) -> LoadTests:
    """Give tested piles the schedule's soil, which their tests are to correct.

    A pile that both tables describe takes its own row's. One that states no soil takes that of the
    pile nearest in size or, in a log, of one that is the same size.
    """
    rows = {identity: row for row, identity in enumerate(piles.identity)}
    row = np.array([rows.get(identity, -1) for identity in tests.piles.identity])
    if not own_soil:
        tested = tests.piles[np.unique(tests.pile, return_index=True)[1]]
        gaps = np.abs(np.log(tested.length_m[:, None] / piles.length_m))
        gaps += np.abs(np.log(tested.diameter_m[:, None] / piles.diameter_m))
        nearest = np.where(logged & (gaps.min(axis=1) > 1e-3), -1, gaps.argmin(axis=1))
        row = np.where(row >= 0, row, nearest[tests.pile])
    ours, theirs = vars(piles.soil[row]), tests.piles.soil
    ours = ours | {
        "friction_length_m": ours["friction_length_m"] * tests.piles.length_m / piles.length_m[row]
    }
    soil = replace(theirs, **{k: np.where(row >= 0, ours[k], vars(theirs)[k]) for k in ours})
    profile = np.where(row >= 0, piles.profile[row], tests.piles.profile)
    return replace(tests, piles=replace(tests.piles, soil=soil, profile=profile))


def _on_piles(piles: Piles, curves: Sequence[MeasuredCurve], file: str) -> LoadTests:
    rows, names, kinds = [], [], distinct(piles)[1]
    for curve in curves:
        named = (np.char.lower(piles.pile_id.astype(str)) == curve.pile_id.lower()) & bool(
            curve.pile_id
        )
        row, *others = np.flatnonzero(named | (not named.any()))
        if others and (not curve.pile_id or named.any() or kinds.any()):
            raise InputError(
                f"{file}: it is not clear which pile the test {curve.pile_id!r} was on; give both "
                "files the same pile_id, or give the tested pile's size in this one.",
                field="pile_id",
            )
        rows += [row] * len(curve.envelope[0])
        names += [piles.pile_id[row] if named.any() else curve.pile_id or piles.pile_id[row]] * len(
            curve.envelope[0]
        )
    load_kn, settlement_mm = np.hstack([curve.envelope for curve in curves])
    tested = replace(piles[rows], pile_id=np.array(names, dtype=object))
    return LoadTests(tested, settlement_mm, load_kn)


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
