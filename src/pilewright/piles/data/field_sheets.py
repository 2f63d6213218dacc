"""A load test's field sheet, from whose gauges, steps and means one curve's columns are chosen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from pilewright.errors import InputError, Note
from pilewright.inputs.checking import InputTable
from pilewright.inputs.columns import Column, is_remark, read_heading
from pilewright.inputs.sheets import Sheet
from pilewright.inputs.stacked_headers import is_word, joined_header
from pilewright.inputs.tables import parse_sheet
from pilewright.inputs.units import factor_to, is_unit, words
from pilewright.piles.data.columns import LOAD, PILE_ID, SETTLEMENT


def _any_of(names: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(names.split())})\b")


_MOVEMENT = _any_of("settlements? sett settl displacements? disp deflections? defl movements?")
_GAUGE = _any_of(r"ga?u?ges?\d? dials?\d? lvdts?\d? lvwdt\d? transducers? dg\d? [gs]\d")
_FORCE = _any_of("loads? force")
_MEAN = _any_of("mean average avg ave av")
_TOTAL = _any_of("cumulative cumul cum total accumulated gross")
_STEP = _any_of("step stage increments? incremental incr change difference diff delta")
_TIMED = _any_of(r"\d*(min|mins|minutes|hr|hrs|hours?) initial final start end")
_OTHER = _any_of(
    "toe tip base telltales? tell residual permanent rebound recovery elastic net creep rate "
    "lateral horizontal reference beam reaction anchor uplift pressure strain depth travel stroke "
    "allowable limit predicted max maximum working design service ultimate failure capacity "
    "davisson"
)
"""Words of a column that is not the load on the head, or the head's own settlement."""
_AGREEMENT, _LEAST_MM = 0.25, 0.3
_MOST_TILT = 4
"""Gauges on one head differ by less than this factor."""


@dataclass(frozen=True)
class FieldSheet:
    """A sheet with one column each of load and settlement, and what was done to get them."""

    sheet: Sheet
    notes: tuple[Note, ...] = ()
    unused: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Reading:
    """A column that may hold the load or the settlement."""

    position: int
    header: str
    unit: str

    def says(self, pattern: re.Pattern[str]) -> bool:
        return _says(self.header, pattern)


def _says(header: str, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.search(" ".join(words(header[:120]))))


def _spans(header: str) -> bool:
    return _says(header, _MOVEMENT) or _says(header, _GAUGE)


def field_sheet(sheet: Sheet) -> FieldSheet:
    """Choose a sheet's load and settlement. Any other kind of sheet comes back as it is."""
    joined = joined_header(sheet, _spans)
    loads, movements = _candidates(joined)
    if not loads or not movements:
        return FieldSheet(sheet)
    named = [each for each in loads if _is_named(each, LOAD)]
    loads = _prefer(loads, _TOTAL, default=named or _avoid(loads, _STEP))
    if loads[1:] or (not movements[1:] and named == loads and _is_named(movements[0], SETTLEMENT)):
        return FieldSheet(joined)

    table = _parse(joined, loads[0], movements)
    pile = pd.Series(table["pile_id"]).replace("", None).ffill().fillna("").to_numpy()
    load_kn = pd.Series(table["force_kn"])
    if loads[0].says(_STEP) and not loads[0].says(_TOTAL) and (load_kn.diff() <= 0).mean() > 0.5:
        raise InputError(
            f"{sheet.place}: {loads[0].header!r} seems to hold steps; add the total load.",
            field="load_kn",
            file=sheet.file,
        )
    values = pd.DataFrame({each: table[f"gauge{each.position}_mm"] for each in movements})
    used, settlement_mm = _settlement(values.dropna(axis=1, how="all"), load_kn, pile, sheet)

    chosen = [(loads[0].position, load_kn, "kN"), (used[0].position, settlement_mm, "mm")]
    header, rows = list(joined.header), {number: list(row) for number, row in joined.rows.items()}
    passed = [each for each in (*named, *movements) if each not in (*loads, *used)]
    for each in (*named, *movements):
        header[each.position] = ""
    header[loads[0].position], header[used[0].position] = LOAD.name, SETTLEMENT.name
    for position, column, unit in chosen:
        cells = dict(zip(table.rows, column.astype(object).fillna(""), strict=True))
        for number, row in rows.items():
            row += [""] * (position + 1 - len(row))
            row[position] = cells.get(number, unit)  # Only a row of units is not in the table.
    rows = {number: row for number, row in rows.items() if any(map(str, row))}
    source = ", ".join(repr(each.header) for each in used)
    source = f"the mean of {source}" if used[1:] else source
    source += ", summed" if _are_steps(used) else ""
    note = Note("columns_used", f"The load is {loads[0].header!r}, and the settlement {source}.")
    tidy = replace(joined, header=header, rows=dict(rows))
    return FieldSheet(tidy, (note,), tuple(each.header for each in passed))


def _candidates(sheet: Sheet) -> tuple[list[_Reading], list[_Reading]]:
    """The columns that may be the load, and those that may be the settlement."""
    first = next(iter(sheet.rows.values()), ())
    units = {k: str(cell) for k, cell in enumerate(first) if is_word(cell) and is_unit(str(cell))}
    loads, movements, sums = [], [], []
    for position, header in enumerate(sheet.header):
        reading = _Reading(position, header, _unit_in(header) or units.get(position, ""))
        if is_remark(header) or reading.says(_OTHER):
            continue
        rest = " ".join(word for word in words(header[:120]) if not is_unit(word))
        if _is_named(reading, LOAD) or (reading.says(_FORCE) and _fits(reading.unit, "kn")):
            loads.append(reading)
        elif _is_named(reading, SETTLEMENT) or (
            _spans(header) and (_fits(reading.unit, "mm") or not reading.unit)
        ):
            movements.append(reading)
        elif rest and not _TOTAL.sub("", _MEAN.sub("", rest)).replace("reading", "").strip():
            sums += [reading] if _fits(reading.unit, "mm") else []
    measured = [each for each in movements if each.unit] or movements
    if unitless := [each for each in movements if each not in measured and each.says(_MOVEMENT)]:
        measured += [each for each in unitless if each.says(_MEAN) or each.says(_TOTAL)]
    return loads, measured and measured + sums


def _unit_in(header: str) -> str:
    """A header's unit: in brackets, or else its last word."""
    for part in reversed(re.findall(r"[(\[]([^()\[\]]*)[)\]]", header[:120])):
        if is_unit(part) or any(is_unit(word) for word in words(part) if len(word) > 1):
            return part
    return next((w for w in words(header[:120])[:0:-1] if is_unit(w) and w != "no"), "")


def _fits(written: str, unit: str) -> bool:
    """Whether a unit is of the right kind. One that is unclear fits, to be refused by name."""
    try:
        return bool(factor_to(unit, written))
    except InputError:
        return written.casefold().startswith("t") if unit == "kn" else unit in words(written)


def _is_named(reading: _Reading, column: Column) -> bool:
    heading = read_heading(reading.header, (column,))
    return bool(
        heading and (heading.rank or not reading.unit or heading.unit == reading.unit)
    ) and (not reading.unit or _fits(reading.unit, column.unit))


def _prefer(
    readings: list[_Reading], pattern: re.Pattern[str], default: list[_Reading] | None = None
) -> list[_Reading]:
    return [each for each in readings if each.says(pattern)] or default or readings


def _avoid(readings: list[_Reading], pattern: re.Pattern[str]) -> list[_Reading]:
    return [each for each in readings if not each.says(pattern)] or readings


def _are_steps(readings: Sequence[_Reading]) -> bool:
    return all(r.says(_STEP) and not r.says(_TOTAL) and not r.says(_TIMED) for r in readings)


def _parse(sheet: Sheet, load: _Reading, movements: Sequence[_Reading]) -> InputTable:
    """The numbers of these columns, in kN and mm, checked as those of any table are."""
    names = {load: "force_kn"} | {each: f"gauge{each.position}_mm" for each in movements}
    columns = [Column(name, (each.header,), minor=True) for each, name in names.items()]
    header = [text if read_heading(text, (PILE_ID,)) else "" for text in sheet.header]
    units = [""] * len(header)
    for each in names:
        if header.count(each.header):
            text = f"{sheet.place} has two columns {each.header!r}; number them, or remove one."
            raise InputError(text, code="ambiguous_column", file=sheet.file)
        header[each.position], units[each.position] = each.header, each.unit
    rows = dict(sheet.rows)
    if rows and any(
        is_word(cell) and is_unit(str(cell)) for cell in compress(rows[min(rows)], units)
    ):
        del rows[min(rows)]
    rows = {min(rows, default=0) - 1: units} | rows if any(units) else rows
    table = parse_sheet(replace(sheet, header=header, rows=rows), (PILE_ID, *columns))
    table.faults.check()
    return table


def _settlement(
    values: pd.DataFrame, load_kn: pd.Series, pile: np.ndarray, sheet: Sheet
) -> tuple[list[_Reading], pd.Series]:
    """The columns that give the head's settlement, and that settlement.

    A total comes before a step, the end of a hold before its start, and a mean before its gauges.
    """
    if values.empty:
        raise InputError(f"{sheet.place} has no settlements; fill them in.", file=sheet.file)
    moved = pd.DataFrame({each: _from_zero(each, values[each], load_kn, pile) for each in values})
    sums = values.groupby(pile).cumsum()
    whole = [
        *(moved[each] for each in moved),
        *(moved.drop(columns=[e]).mean(axis=1) for e in moved),
    ]
    totals = [
        each
        for each in values
        if _agree(sums[each], moved[each], 0.02)
        or not any(_agree(sums[each], w, 0.02) for w in whole)
    ]
    used = _avoid(_prefer(totals or list(values), _TOTAL), _STEP)
    if all(each.says(_TIMED) for each in used):
        used = _prefer(used, _any_of("final end"), [max(used, key=lambda e: moved[e].sum())])
    alike = used
    used = _prefer(_avoid(_prefer(used, _MEAN), _GAUGE), _MOVEMENT)
    if _are_steps(used):
        return used, sums[used].mean(axis=1)

    # Summing the mean of the changes lets a gauge fail without a jump in the mean.
    changes = moved[used].groupby(pile).ffill().fillna(0)
    changes = (changes - changes.groupby(pile).shift(fill_value=0)).where(moved[used].notna())
    mean = changes.mean(axis=1).groupby(pile).cumsum().round(9)
    reach, gauges = moved[used].dropna().abs().max(), [each for each in alike if each not in used]
    if reach.max() > _MOST_TILT * reach.min() + _LEAST_MM or (
        gauges[1:] and not _agree(mean, moved[gauges].mean(axis=1, skipna=False), _AGREEMENT)
    ):
        raise InputError(
            f"{sheet.place}: the columns {', '.join(repr(each.header) for each in alike)} do not "
            "agree on the settlement; put 'note' before the name of each that is not to be used.",
            code="ambiguous_column",
            field="settlement_mm",
            file=sheet.file,
        )
    return used, mean


def _from_zero(
    reading: _Reading, values: pd.Series, load_kn: pd.Series, pile: np.ndarray
) -> pd.Series:
    """A gauge's movement from its reading with no load, whichever way its dial turns."""
    if reading.says(_MOVEMENT) and not reading.says(_GAUGE):
        return values
    start = pd.DataFrame({"load": load_kn, "value": values}).groupby(pile).transform("first")
    unloaded = start["load"].abs() <= 0.01 * load_kn.groupby(pile).transform("max")
    moved = values - start["value"].where(unloaded, 0)
    return moved * np.where(moved.groupby(pile).transform("sum") < 0, -1, 1)


def _agree(one: pd.Series, other: pd.Series, share: float) -> bool:
    gap = (one - other).abs()
    return bool(gap.notna().any() and gap.max() <= share * other.abs().max() + share * _LEAST_MM)
