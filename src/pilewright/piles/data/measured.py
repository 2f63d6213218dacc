"""Measured pile tests: one flat table, or a sheet of piles joined to a sheet of readings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pilewright.errors import Fault, Faults, InputError, Note
from pilewright.ground.logs import HOLE, Hole
from pilewright.ground.strata import read_strata
from pilewright.inputs.checking import InputTable
from pilewright.inputs.sheets import Sheet
from pilewright.inputs.tables import parse_sheet, sheets_with
from pilewright.piles.data import columns
from pilewright.piles.data.capacities import LOAD_COLUMNS, take_capacities, with_settlements
from pilewright.piles.data.cases import completed_frame
from pilewright.piles.data.columns import COMPLETED
from pilewright.piles.data.curves import mark_loading, tidy_readings
from pilewright.piles.data.field_sheets import field_sheet
from pilewright.piles.data.geometry import complete_geometry
from pilewright.piles.data.ground import Ground
from pilewright.piles.data.reading_queries import SheetReadings, explained
from pilewright.piles.data.sheet_notes import hidden_note, unloading_note, unread_note
from pilewright.piles.data.soil import attach_soil
from pilewright.piles.data.tested_piles import unread_titles
from pilewright.studies.datasets import CheckedTests

_PILE_ID = replace(columns.PILE_ID, required=True)
_PILES = (_PILE_ID, columns.SITE_ID, columns.SOURCE, HOLE, *columns.PILE)
_READINGS = (_PILE_ID, *columns.READING, *columns.CAPACITY)
TEST_COLUMNS = (*_PILES, *columns.READING, *columns.CAPACITY)
_WITH_CAPACITIES = tuple(
    replace(c, required=False) if c in columns.READING else c for c in TEST_COLUMNS
)
_IF_GIVEN = ["flange_width_m", "profile", "criterion"]
"""Columns that a table of tests has only if some row needs them."""
_OF_A_PILE = ["pile_id", "site_id", "source", *COMPLETED]
_KEPT_DIAMETERS = 10
"""How far below its tip a tested pile's profile is kept."""
_MOST_STRAIN = 0.02
"""Some ten times the strain at which steel yields or concrete crushes."""


def read_tests(
    sheets: Sequence[Sheet],
    source: str,
    *,
    holes: Sequence[Hole] = (),
    adding: bool = False,
) -> CheckedTests:
    """Every reading, with its `phase` and its pile. Sheets of other things are only named.

    Readings that are out of line are not faults here, so that a stored table always loads. They
    are left for `query_readings`, unless the sheet is faulty, which one of them may explain.
    """
    fields = [field_sheet(sheet) for sheet in sheets]
    unread = {(each.sheet.file, each.sheet.name): each for each in fields}
    by_place = dict(unread)
    ignored = [name for each in fields for name in each.unused]
    notes = [note for each in fields for note in each.notes]
    notes += [note for sheet in sheets for note in unread_titles(sheet, _PILES)]
    faults, parts, written = Faults(), [], list[SheetReadings]()

    def query_readings() -> list[tuple[str, Fault]]:
        return [query for each in written for query in each.queries()]

    for piles, readings in _pair([each.sheet for each in fields], faults):
        written.append(by_place[readings.file, readings.sheet].as_written(readings))
        with faults.gather():
            _check_piles(piles, holes)
            piles.fill("source", source)
            stated = ~np.all([readings.blank(c.name) for c in columns.CAPACITY], axis=0)
            notes += tidy_readings(readings, rezero=adding, besides=stated)
            parts.append(_join(piles, readings))
            if adding:
                notes += unloading_note(readings)
        for table in (piles, readings):
            ignored += table.ignored
            unread.pop((table.file, table.sheet), None)
    if any(fault.field in ("load_kn", "settlement_mm") for fault in faults):
        faults = explained(faults, query_readings())
    faults.check()
    notes += dict.fromkeys(note for hole in holes for note in hole.warnings)
    notes += unread_note([each.sheet for each in unread.values()]) + hidden_note(sheets)
    rows = concatenate(tell_apart(parts, [f"{source} {k}" for k in range(1, len(parts) + 1)]))
    return CheckedTests(rows, _fingerprints(rows), ignored, notes, query_readings)


def concatenate(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Tables of tests as one. Text that only some of them have is blank in the others."""
    return pd.concat(parts).fillna({"profile": "", "criterion": ""})


def tell_apart(parts: Sequence[pd.DataFrame], names: Sequence[str]) -> list[pd.DataFrame]:
    """Put its table's name before a `pile_id` that several tables use."""
    ids = pd.concat([part["pile_id"].drop_duplicates() for part in parts])
    shared = set(ids[ids.duplicated()])
    return [
        part.assign(pile_id=ids.mask(ids.isin(shared), f"{name}/" + ids))
        for part, name in zip(parts, names, strict=True)
        for ids in [part["pile_id"]]
    ]


def is_loading(readings: pd.DataFrame) -> pd.Series:
    """A mask of the readings to learn from: first loading, with a load and a settlement."""
    moved = (readings["load_kn"] > 0) & (readings["settlement_mm"] > 0)
    return moved & (readings["phase"] == "loading")


def is_whole(sheets: Sequence[Sheet]) -> bool:
    """Whether the sheets hold both piles and readings, and so need no other file."""
    measured = any(map(_has_readings, sheets)) or any(map(_has_capacities, sheets))
    return any(map(_has_piles, sheets)) and measured


def _has_piles(sheet: Sheet) -> bool:
    return len(sheet.names(TEST_COLUMNS) & {*COMPLETED, "hole"}) > 1


def _has_readings(sheet: Sheet) -> bool:
    """Whether a sheet has readings. One of piles may give a test load, so it needs both columns."""
    found = sheet.names(TEST_COLUMNS) & {"load_kn", "settlement_mm"}
    return len(found) == 2 or bool(found and not _has_piles(sheet))


def _has_capacities(sheet: Sheet) -> bool:
    return bool(sheet.names(TEST_COLUMNS) & {*LOAD_COLUMNS, "criterion"})


def _pair(sheets: Sequence[Sheet], faults: Faults) -> list[tuple[InputTable, InputTable]]:
    """Each table of piles with its table of readings, which in a flat table is itself."""
    piles = [sheet for sheet in sheets if _has_piles(sheet) and not _has_readings(sheet)]
    readings = [sheet for sheet in sheets if _has_readings(sheet) and not _has_piles(sheet)]
    flat = [sheet for sheet in sheets if _has_piles(sheet) and _has_readings(sheet)]
    if readings and not piles:
        piles, flat = flat, []
    pairs = []
    if piles and readings:
        if len(piles) > 1 or len(readings) > 1:
            places = "; ".join(sheet.place for sheet in piles + readings)
            raise InputError(f"Give one sheet of piles and one of readings, not these: {places}.")
        with faults.gather():
            pairs.append((parse_sheet(piles[0], _PILES), parse_sheet(readings[0], _READINGS)))
    else:
        flat = flat + piles + readings or sheets_with(sheets, TEST_COLUMNS)
    for sheet in flat:
        with faults.gather():
            table = parse_sheet(sheet, _WITH_CAPACITIES if _has_capacities(sheet) else TEST_COLUMNS)
            pairs.append((table, table))
    return pairs


def _fingerprints(readings: pd.DataFrame) -> pd.DataFrame:
    """A test's `numbers` are its pile's size and its curve. With no site it has no `name`.

    Two piles may share a reading or two by chance, so such a short curve goes with its ground.
    """
    curves = defaultdict(list)
    sizes = ["pile_id", "diameter_m", "length_m", "load_kn", "settlement_mm"]
    for pile, *numbers in readings.loc[is_loading(readings), sizes].to_numpy():
        curves[pile].append("{:.3g} {:.3g} {:.4g} {:.3g}".format(*numbers))
    described = readings.drop_duplicates("pile_id")[
        ["pile_id", "installation", "n_shaft", "n_base"]
    ]
    for pile, *ground in described.to_numpy():
        if len(curves[pile]) < 3:
            curves[pile].append("{} {:.3g} {:.3g}".format(*ground))
    pile, site = readings["pile_id"], readings["site_id"]
    joined = {name: str(hash(tuple(sorted(curve)))) for name, curve in curves.items()}
    name = ("pile " + pile + " of site " + site).where(site != "", "")
    return pd.DataFrame({"test": pile, "numbers": pile.map(joined), "name": name})


def _check_piles(table: InputTable, holes: Sequence[Hole]) -> None:
    stated = pd.Series(table["profile"]).replace("", None)  # It is written once for each pile.
    table["profile"] = (
        stated.groupby(table["pile_id"]).transform("first").fillna("").to_numpy(object)
    )
    _check_agreement(table)
    complete_geometry(table)
    unnamed = table.blank("hole") & (len(holes) > 1)
    grounds = attach_soil(table, holes, mixed=True).found
    for refusal in dict.fromkeys(each for each in grounds if isinstance(each, Note)):
        rows = [row for row, each in enumerate(grounds) if each == refusal]
        table.add_fault(refusal.code, refusal.text, rows)
    logged = np.array([isinstance(each, Ground) for each in grounds])
    for name in dict.fromkeys(table["hole"][logged]):
        text = f"The soil is from the log of {name}."
        table.assume(logged & (table["hole"] == name), "hole", text)
    table.assume(logged & unnamed, "hole", "No hole is named, so the weakest is used.")
    check_proportions(table)


def _join(piles: InputTable, readings: InputTable) -> pd.DataFrame:
    capacity = take_capacities(readings)
    order = np.concatenate(list(mark_loading(readings, besides=capacity).values()))
    for table, other in ((piles, readings), (readings, piles)):
        if other.sound("pile_id").all():
            alone = ~pd.Series(table["pile_id"]).isin(other["pile_id"]).to_numpy()
            reason = f"{other.place} has no such pile; add it, or mend the id"
            table.reject(alone, "pile_id", reason)
    _check_strain(piles, readings)
    Faults(piles.faults + readings.faults).check()

    readings["phase"] = np.where(readings["loading"], "loading", "unloading")
    measured = ["phase", "settlement_mm", "load_kn", "criterion", "second_kn"]
    points = readings.frame(["pile_id", *measured]).iloc[order]
    by_id = completed_frame(piles, [*_OF_A_PILE, "flange_width_m"]).drop_duplicates("pile_id")
    by_id = by_id.filter([*_OF_A_PILE, "flange_width_m", "profile"])
    if "profile" in by_id:
        reach_m = by_id["length_m"] + _KEPT_DIAMETERS * by_id["diameter_m"] + 1
        cut = zip(by_id["profile"], reach_m, strict=True)
        by_id["profile"] = [
            text and read_strata(text).down_to(depth_m).text for text, depth_m in cut
        ]
    joined = points.merge(by_id, on="pile_id", how="left")[[*by_id, *measured]]
    joined = with_settlements(joined.set_axis(readings.places[order]))
    unused = [
        name for name in joined.filter(_IF_GIVEN) if joined[name].replace("", None).isna().all()
    ]
    return joined.drop(columns=unused)


def _check_agreement(table: InputTable) -> None:
    """Refuse rows of one pile that do not describe it alike."""
    codes, _ = pd.factorize(table["pile_id"])
    first = np.unique(codes, return_index=True)[1][codes]
    for name in [column.name for column in _PILES if table.has(column.name)]:
        values = table[name]
        if values.dtype == object:
            same = values == values[first]
        else:
            same = np.isclose(values, values[first], rtol=1e-6, atol=0, equal_nan=True)
        sound = table.sound(name, "pile_id")
        differs = ~same & sound & sound[first]
        for count, start in enumerate(np.unique(first[differs])):
            rows = differs & (first == start) if count < 10 else differs
            reason = (
                f"row {table.rows[start]} of the same pile, {table['pile_id'][start]!r}, "
                f"has {table.written(name, start)}"
                if count < 10
                else "the first row of the same pile has something else"
            )
            table.reject(rows, name, f"{reason}; make them agree, or give each pile its own id")
            if count == 10:
                break


def _check_strain(piles: InputTable, readings: InputTable) -> None:
    rigidity_mn = pd.Series(piles["axial_rigidity_mn"]).where(piles.sound("axial_rigidity_mn"))
    of_reading = rigidity_mn.groupby(piles["pile_id"]).max().reindex(readings["pile_id"])
    crushing = readings["load_kn"] > _MOST_STRAIN * 1000 * of_reading.to_numpy()
    readings.reject(crushing, "load_kn", "that would crush this pile; check the unit")


def check_proportions(table: InputTable) -> None:
    """Refuse sizes that only a wrong unit explains, since no range check guards training."""
    diameter = np.where(table.sound("diameter_m"), table["diameter_m"], np.nan)
    for name, ratio, low, high in (
        ("perimeter_m", table["perimeter_m"] / diameter, 2, 8),
        ("base_area_m2", table["base_area_m2"] / diameter**2, 0.005, 12),
        ("axial_rigidity_mn", table["axial_rigidity_mn"] / diameter**2, 200, 250_000),
        ("length_m", table["length_m"] / diameter, 0.5, 1000),
    ):
        unlikely = (ratio < low) | (ratio > high)
        table.reject(unlikely, name, "no pile of this diameter has that; check the units of both")
