"""A plain depth table as checked rows: each a test, a layer, or both."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pilewright.ground.drives import SEATING_MM, TEST_MM
from pilewright.ground.logs import (
    ENERGY_RANGE_PCT,
    HOLE,
    MOST_IN_A_FILE,
    require_at_most,
)
from pilewright.inputs.columns import Column, read_heading
from pilewright.inputs.sheets import Sheet
from pilewright.inputs.tables import Table, only_sheet, parse_sheet
from pilewright.inputs.units import is_unit

_RANGE = re.compile(r"\s*([\d.,]+)\s*(?:-|–|to)\s*([\d.,]+\s*(\D*))")


def _depth(name: str, *aliases: str) -> Column:
    return Column(name, aliases, "m", low=0, high=1000, remedy="give the depth below ground")


_COLUMNS = (
    replace(HOLE, aliases=(*HOLE.aliases, "location", "location id", "LOCA_ID")),
    _depth("depth_m", "test depth", "sample depth", "SPT depth", "z"),
    _depth("top_m", "from", "depth from", "top depth", "depth top", "layer top"),
    _depth("base_m", "to", "depth to", "bottom", "base depth", "depth base", "bottom depth"),
    Column("n", ("SPT", "SPT N", "N SPT", "N value", "SPT N value", "N30"), kind="text"),
    Column(
        "blows", ("blow count", "blow counts", "blows/ft", "main blows"), kind="text", minor=True
    ),
    Column("refusal", kind="text", minor=True),
    Column(
        "sampler", ("type", "sample type", "test type", "sampler type"), kind="text", minor=True
    ),
    Column("n60", ("SPT N60", "N 60"), kind="text"),
    Column("penetration_mm", ("pen", "test drive"), "mm", low=0, high=2000),
    Column(
        "energy_ratio_pct",
        ("ER", "hammer efficiency", "hammer energy", "energy"),
        "pct",
        low=ENERGY_RANGE_PCT[0],
        high=ENERGY_RANGE_PCT[1],
    ),
    Column(
        "description",
        ("soil", "soil type", "stratum", "strata", "material", "lithology", "geology"),
        kind="text",
    ),
    Column("soil_class", ("USCS", "class", "USCS symbol", "group symbol"), kind="text"),
    Column("remark", ("remarks", "note", "notes", "comment", "comments"), kind="text"),
)


def read_depth_table(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """The rows, of which those with some count are `counted`, and the headers that are not read.

    A row that names no hole belongs to the one above it, or else to one named as the file.
    """
    table = parse_sheet(_split_ranges(only_sheet(path, _COLUMNS)), _COLUMNS)
    require_at_most(len(table), MOST_IN_A_FILE, str(path))
    _check(table)
    rows = table.frame()
    names = rows["hole"].mask(rows["hole"] == "").ffill().fillna(path.stem)
    rows["hole"] = names.groupby(names.str.casefold()).transform("first")
    rows["counted"] = (rows[["n", "n60", "blows"]] != "").any(axis=1)
    if rows["penetration_mm"].max() >= TEST_MM + SEATING_MM:  # so it includes the seating drive
        rows.loc[rows["penetration_mm"] > SEATING_MM, "penetration_mm"] -= SEATING_MM
    return rows, table.ignored


def _split_ranges(sheet: Sheet) -> Sheet:
    """Give depths such as 1.5-1.95 a second column, for their bases."""
    headings = [read_heading(header, _COLUMNS) for header in sheet.header]
    depths = [(k, each) for k, each in enumerate(headings) if each and each.column.unit == "m"]
    if len(depths) != 1:
        return sheet
    at, heading = depths[0]
    rows, ranged = dict(sheet.rows), False
    for number, row in sheet.rows.items():
        top = row[at] if at < len(row) else ""
        base = top if isinstance(top, str) and is_unit(top) else ""
        if found := _RANGE.fullmatch(str(top)):
            top, base, ranged = found[1] + found[3], found[2], True
        rows[number] = (*row[:at], top, base, *row[at + 1 :])
    to = f"To ({heading.unit})" if heading.unit else "To"
    header = [*sheet.header[: at + 1], to, *sheet.header[at + 1 :]]
    return replace(sheet, header=header, rows=rows) if ranged else sheet


def _check(table: Table) -> None:
    if not any(map(table.has, ("n", "n60", "blows"))):
        table.faults.append(f"{table.place}: there is no column N (or N60) of blow counts; add it.")
    if not (table.has("depth_m") or table.has("top_m")):
        table.faults.append(f"{table.place}: there is no column depth_m (or top_m); add it.")
    table.faults.check()
    if not table.has("top_m") and table.has("base_m"):
        table["top_m"], table["depth_m"] = table["depth_m"], table["top_m"]
    table.fill("depth_m", table["top_m"], table.blank("base_m"))
    unplaced = table.blank("top_m") & (table.blank("depth_m") | ~table.blank("base_m"))
    table.reject(unplaced, "top_m" if table.has("top_m") else "depth_m", "give the row's depth")
    table.reject(table["base_m"] <= table["top_m"], "base_m", "a base must lie below its top")
    if not table.has("hole"):
        _refuse_several_holes(table)


def _refuse_several_holes(table: Table) -> None:
    """Runs of tests that each go down from near the top would be shuffled into one false log."""
    counted = np.flatnonzero(~(table.blank("n") & table.blank("n60") & table.blank("blows")))
    depth_m = np.fmax(table["depth_m"], table["top_m"])[counted]
    starts = np.flatnonzero(np.diff(depth_m) < 0) + 1
    runs = np.split(depth_m, starts)
    if len(starts) and min(map(len, runs)) >= 3 and runs[1][-1] > runs[0][0]:
        table.faults.append(
            f"{table.locate(counted[starts])}: the depths start again, as if in another hole; "
            "name each hole in a column Hole or, if there is only one, sort its rows by depth."
        )
