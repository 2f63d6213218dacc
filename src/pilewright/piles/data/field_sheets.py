"""A load test's field sheet, from whose gauges, steps and means one curve's columns are chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from pilewright.errors import InputError, Note
from pilewright.inputs.checking import InputTable
from pilewright.inputs.columns import Column, read_heading
from pilewright.inputs.sheets import Sheet
from pilewright.inputs.stacked_headers import is_word, joined_header
from pilewright.inputs.tables import parse_sheet
from pilewright.inputs.units import factor_to, is_unit
from pilewright.piles.data.columns import LOAD, PILE_ID, SETTLEMENT
from pilewright.piles.data.field_columns import (
    AT,
    CORRECTED,
    GAUGE,
    MEAN,
    MOVEMENT,
    STAGE,
    STEP,
    TIMED,
    TOTAL,
    Candidate,
    are_gauges,
    are_steps,
    avoid,
    candidates,
    is_movement,
    is_named,
    prefer,
)

_AGREEMENT, _LEAST_MM = 0.25, 0.3
_RESET_MM = 1.0
_MOST_TILT = 4
"""Gauges on one head differ by less than this factor."""


@dataclass(frozen=True)
class FieldSheet:
    """A sheet with one column each of load and settlement, and what was done to get them."""

    sheet: Sheet
    notes: tuple[Note, ...] = ()
    unused: tuple[str, ...] = ()


def field_sheet(sheet: Sheet) -> FieldSheet:
    """Choose a sheet's load and settlement. Any other kind of sheet comes back as it is."""
    joined = joined_header(sheet, is_movement)
    loads, movements = candidates(joined)
    if not loads or not movements:
        return FieldSheet(sheet)
    named = [each for each in loads if is_named(each, LOAD)]
    loads = prefer(loads, TOTAL, default=named or avoid(loads, STEP))
    if loads[1:] or (not movements[1:] and named == loads and is_named(movements[0], SETTLEMENT)):
        return FieldSheet(joined)

    table = _parse(joined, loads[0], movements)
    pile = pd.Series(table["pile_id"]).replace("", None).ffill().fillna("").to_numpy()
    load_kn = pd.Series(table["force_kn"])
    if loads[0].says(STEP) and not loads[0].says(TOTAL) and (load_kn.diff() <= 0).mean() > 0.5:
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
    source += ", summed" if are_steps(used) else ""
    note = Note("columns_used", f"The load is {loads[0].header!r}, and the settlement {source}.")
    tidy = replace(joined, header=header, rows=dict(rows))
    return FieldSheet(tidy, (note,), tuple(each.header for each in passed))


def _parse(sheet: Sheet, load: Candidate, movements: Sequence[Candidate]) -> InputTable:
    """The numbers of these columns, in kN and mm, checked as those of any table are."""
    names = {load: "force_kn"} | {each: f"gauge{each.position}_mm" for each in movements}
    columns = [Column(name, (each.header,)) for each, name in names.items()]
    header = [text if read_heading(text, (PILE_ID,)) else "" for text in sheet.header]
    units = [""] * len(header)
    for each in names:
        if header.count(each.header):
            text = f"{sheet.place} has two columns {each.header!r}; number them, or remove one."
            raise InputError(text, code="ambiguous_column", file=sheet.file)
        header[each.position], units[each.position] = each.header, each.unit
        try:
            factor_to("kn" if each is load else "mm", each.unit or ("kn" if each is load else "mm"))
        except InputError as error:
            text = f"{sheet.place}: in the column {each.header!r}, {error}."
            raise InputError(text, code="unclear_unit", file=sheet.file) from None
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
) -> tuple[list[Candidate], pd.Series]:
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
    gauges = [each for each in values if each.says(GAUGE) and not each.says(MEAN)]
    if gauges[1:]:  # A "total" may be the sum of the gauges.
        summed = values[gauges].sum(axis=1)
        totals = [e for e in totals if not (e.says(TOTAL) and _agree(values[e], summed, 0.02))]
    used = prefer(totals or list(values), TOTAL)
    used = [each for each in used if not are_steps([each])] or used
    used = prefer(avoid(used, STAGE), CORRECTED)
    if all(each.says(TIMED) for each in used):
        latest = max(used, key=lambda each: moved[each].sum())
        used = [each for each in used if each.time == latest.time]
    alike = used
    used = prefer(avoid(prefer(used, MEAN), GAUGE), MOVEMENT)
    if are_steps(used):
        return used, sums[used].mean(axis=1)

    # Summing the mean of the changes lets a gauge fail, or be reset, without a jump in the mean.
    changes = moved[used].groupby(pile).ffill().fillna(0)
    changes = (changes - changes.groupby(pile).shift(fill_value=0)).where(moved[used].notna())
    reset = (changes < -_RESET_MM) & (changes.max(axis=1) >= 0).to_numpy()[:, None]
    mean = changes.mask(reset).mean(axis=1).groupby(pile).cumsum().round(9)
    reach = changes.mask(reset).dropna().abs().sum()
    gauges = [each for each in alike if each not in used and not reset.any(axis=None)]
    staged = used[0].says(STAGE) and not used[0].says(AT) and not used[0].says(TOTAL)
    if (
        staged
        or not are_gauges(used)
        or reach.max() > _MOST_TILT * reach.min() + _LEAST_MM
        or (gauges[1:] and not _agree(mean, moved[gauges].mean(axis=1, skipna=False), _AGREEMENT))
    ):
        names = ", ".join(repr(each.header) for each in alike)
        text = (
            f"{names} may be a step or the total; put 'step' or 'total' in its name"
            if staged
            else f"the columns {names} do not agree on one pile's settlement; put "
            "'note' before the "
            "name of each that is not to be used, or give each pile rows of its own"
        )
        raise InputError(
            f"{sheet.place}: {text}.",
            code="ambiguous_column",
            field="settlement_mm",
            file=sheet.file,
        )
    return used, mean


def _from_zero(
    reading: Candidate, values: pd.Series, load_kn: pd.Series, pile: np.ndarray
) -> pd.Series:
    """A gauge's movement from its reading with no load, whichever way its dial turns.

    If the first reading is under load, that one is found along the first step of the curve.
    """
    if reading.says(MOVEMENT) and not reading.says(GAUGE):
        return values
    rows = pd.DataFrame({"load": load_kn, "value": values})
    start = rows.groupby(pile).transform("first")
    step = rows.where(load_kn > 1.1 * start["load"]).groupby(pile).transform("first") - start
    seated = (step["value"] / step["load"] * start["load"]).fillna(0)
    zero = start["value"] - seated
    moved = values - zero.where((seated == 0) | (zero.abs() > seated.abs() + _RESET_MM), 0)
    changes = np.sign(values.groupby(pile).diff() * load_kn.ffill().groupby(pile).diff())
    falling = changes.groupby(pile).transform("sum") < 0
    return moved * np.where(falling, -1, 1)


def _agree(one: pd.Series, other: pd.Series, share: float) -> bool:
    gap = (one - other).abs()
    return bool(gap.notna().any() and gap.max() <= share * other.abs().max() + share * _LEAST_MM)
