"""Measured pile tests: one flat table, or a sheet of piles joined to a sheet of readings."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pilewright.errors import InputError
from pilewright.ground.logs import HOLE
from pilewright.inputs.checking import Measured
from pilewright.inputs.faults import Faults
from pilewright.inputs.sheets import Sheet
from pilewright.inputs.tables import Table, parse_sheet, sheets_with
from pilewright.piles.data import columns
from pilewright.piles.data.completion import COMPLETED, complete_pile, complete_soil
from pilewright.piles.data.curves import mark_loading

_PILE_ID = replace(columns.PILE_ID, required=True)
_PILES = (_PILE_ID, columns.SITE_ID, columns.SOURCE, HOLE, *columns.PILE)
_READINGS = (_PILE_ID, *columns.READING)
TEST_COLUMNS = (*_PILES, *columns.READING)
_OF_A_PILE = ["pile_id", "site_id", "source", *COMPLETED]
_MOST_STRAIN = 0.02
"""Some ten times the strain at which steel yields or concrete crushes."""

AddSoil = Callable[[Table], None]
"""Fills in the soil of piles whose sections are complete, or rejects their rows."""


def read_measured(
    sheets: Sequence[Sheet], source: str, add_soil: AddSoil | None = None
) -> Measured:
    """Every reading with its `phase` and its pile's inputs. Other sheets are passed over."""
    faults, parts, ignored = Faults(), [], []
    for piles, readings in _pair(sheets, faults):
        with faults.gather():
            parts.append(_check(piles, readings, source, add_soil))
        ignored += [name for table in (piles, readings) for name in table.ignored]
    faults.check()
    if len(parts) > 1:
        parts = tell_apart(parts, [f"{source} {count}" for count in range(1, len(parts) + 1)])
    return Measured(pd.concat(parts), ignored)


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
    """The points to learn from."""
    moved = (readings["load_kn"] > 0) & (readings["settlement_mm"] > 0)
    return moved & (readings["phase"] == "loading")


def is_whole(sheets: Sequence[Sheet]) -> bool:
    """Whether the sheets hold both piles and readings, and so need no other file."""
    return any(map(_has_piles, sheets)) and any(map(_has_readings, sheets))


def _has_piles(sheet: Sheet) -> bool:
    return len(sheet.names(TEST_COLUMNS) & {*COMPLETED, "hole"}) > 1


def _has_readings(sheet: Sheet) -> bool:
    """A sheet of piles may well give each test's load, so there it takes both columns."""
    found = sheet.names(TEST_COLUMNS) & {"load_kn", "settlement_mm"}
    return len(found) == 2 or bool(found and not _has_piles(sheet))


def _pair(sheets: Sequence[Sheet], faults: Faults) -> list[tuple[Table, Table]]:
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
            table = parse_sheet(sheet, TEST_COLUMNS)
            pairs.append((table, table))
    return pairs


def _check(piles: Table, readings: Table, source: str, add_soil: AddSoil | None) -> pd.DataFrame:
    _check_agreement(piles)
    complete_pile(piles)
    if add_soil:
        add_soil(piles)
    complete_soil(piles)
    _check_proportions(piles)
    piles.fill("source", source)
    order = np.concatenate(list(mark_loading(readings).values()))
    for table, other in ((piles, readings), (readings, piles)):
        if other.sound("pile_id").all():
            alone = ~pd.Series(table["pile_id"]).isin(other["pile_id"]).to_numpy()
            table.reject(
                alone, "pile_id", f"{other.place} has no such pile; add it, or mend the id"
            )
    _check_strain(piles, readings)
    Faults(piles.faults + readings.faults).check()

    readings["phase"] = np.where(readings["loading"], "loading", "unloading")
    points = readings.frame(["pile_id", "phase", "settlement_mm", "load_kn"]).iloc[order]
    by_id = piles.frame(_OF_A_PILE).drop_duplicates("pile_id")
    joined = points.merge(by_id, on="pile_id", how="left")[[*_OF_A_PILE, *points.columns[1:]]]
    return joined.set_axis(readings.places[order])


def _check_agreement(table: Table) -> None:
    """All the rows of a pile must describe it alike."""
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


def _check_strain(piles: Table, readings: Table) -> None:
    rigidity_mn = pd.Series(piles["axial_rigidity_mn"]).where(piles.sound("axial_rigidity_mn"))
    of_reading = rigidity_mn.groupby(piles["pile_id"]).max().reindex(readings["pile_id"])
    crushing = readings["load_kn"] > _MOST_STRAIN * 1000 * of_reading.to_numpy()
    readings.reject(crushing, "load_kn", "that would crush this pile; check the unit")


def _check_proportions(table: Table) -> None:
    """A wrong unit in a test would be learned, with no range check to stop it."""
    diameter = np.where(table.sound("diameter_m"), table["diameter_m"], np.nan)
    for name, ratio, low, high in (
        ("perimeter_m", table["perimeter_m"] / diameter, 2, 8),
        ("base_area_m2", table["base_area_m2"] / diameter**2, 0.005, 12),
        ("axial_rigidity_mn", table["axial_rigidity_mn"] / diameter**2, 200, 250_000),
        ("length_m", table["length_m"] / diameter, 0.5, 1000),
    ):
        unlikely = (ratio < low) | (ratio > high)
        table.reject(unlikely, name, "no pile of this diameter has that; check the units of both")
