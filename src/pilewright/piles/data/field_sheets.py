"""A load test's field sheet, from whose gauges, steps and means one curve's columns are chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from pilewright.errors import Faults, InputError, Note
from pilewright.inputs.cells import as_text
from pilewright.inputs.checking import InputTable
from pilewright.inputs.columns import Column, read_heading
from pilewright.inputs.sheets import Row, Sheet
from pilewright.inputs.stacked_headers import is_word, joined_header
from pilewright.inputs.tables import parse_sheet
from pilewright.inputs.units import factor_to, is_unit
from pilewright.piles.data.columns import LOAD, PILE_ID, READING, SETTLEMENT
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
from pilewright.piles.data.gauges import CLEAR_MM, Gauges
from pilewright.piles.data.reading_queries import CONFIRMED, Movement, SheetReadings
from pilewright.piles.data.sheet_notes import gauge_notes, rows_note

_AGREEMENT, _LEAST_MM = 0.25, 0.3
_MOST_TILT = 4
"""Gauges on one head differ by less than this factor."""
_PHASE = READING[-1]
_YES = {"yes", "y", "true", "1", "x"}


@dataclass(frozen=True)
class FieldSheet:
    """A sheet with one column each of load and settlement, and what was done to get them."""

    sheet: Sheet
    notes: tuple[Note, ...] = ()
    unused: tuple[str, ...] = ()
    confirmed: tuple[int, ...] = ()
    """The rows that its user vouches for."""
    sources: SheetReadings | None = None
    """The columns from which its load and settlement were worked out, if they were."""

    def as_written(self, table: InputTable) -> SheetReadings:
        """The readings to query, given the sheet's table before anything is filled in."""
        if self.sources:
            return self.sources
        unchanged = replace(table, values=dict(table.values), faults=Faults(table.faults))
        return SheetReadings(unchanged, table["pile_id"], table.rows.isin(self.confirmed))


def field_sheet(sheet: Sheet) -> FieldSheet:
    """Choose a sheet's load and settlement. Any other kind of sheet comes back as it is."""
    joined, confirmed = _take_confirmed(joined_header(sheet, is_movement))
    loads, movements = candidates(joined)
    if not loads or not movements:
        as_it_is, confirmed = _take_confirmed(sheet)
        return FieldSheet(as_it_is, confirmed=confirmed)
    notes = rows_note(sheet, "confirmed", "Readings confirmed, and so not queried", confirmed)
    unnamed = _unnamed_columns(joined)
    named = [each for each in loads if is_named(each, LOAD)]
    loads = prefer(loads, TOTAL, default=named or avoid(loads, STEP))
    if loads[1:] or (not movements[1:] and named == loads and is_named(movements[0], SETTLEMENT)):
        return FieldSheet(joined, tuple(notes), unnamed, confirmed)

    table = _parse(joined, loads[0], movements)
    pile = pd.Series(table["pile_id"]).replace("", None).ffill().fillna("").to_numpy()
    load_kn = pd.Series(table["force_kn"])
    if loads[0].says(STEP) and not loads[0].says(TOTAL) and (load_kn.diff() <= 0).mean() > 0.5:
        raise InputError(
            f"{sheet.place}: {loads[0].header!r} seems to hold steps; add the total load.",
            field="load_kn",
            file=sheet.file,
        )
    values = pd.DataFrame({each: table[_name(each)] for each in movements})
    values = values.dropna(axis=1, how="all")
    if values.empty:
        raise InputError(f"{sheet.place} has no settlements; fill them in.", file=sheet.file)
    moved = pd.DataFrame({each: _from_zero(each, values[each], load_kn, pile) for each in values})
    choice = _choose(values, moved, pile)
    if _repeats_a_faulty_gauge(choice, moved, pile):
        choice = _Choice(choice.gauges, [], choice.steps)
    sources = _sources(table, choice, pile, table.rows.isin(confirmed))
    used = choice.used

    if are_steps(used):
        settlement_mm = values[used].groupby(pile).cumsum().mean(axis=1, skipna=False)
    else:
        followed = _follow(moved[used], pile)
        settlement_mm = pd.Series(followed.mean_mm).round(9)
        if reason := _why_unclear(choice, followed, moved, pile):
            Faults(fault for _, fault in sources.queries()).check()
            text = f"{sheet.place}: {reason}."
            raise InputError(text, code="ambiguous_column", field="settlement_mm", file=sheet.file)
        notes += gauge_notes(table, [each.header for each in used], followed)

    chosen = {loads[0]: (LOAD, load_kn), used[0]: (SETTLEMENT, settlement_mm)}
    tidy = _rewritten(joined, table, chosen, [*named, *movements])
    passed = [each.header for each in (*named, *movements) if each not in (*loads, *used)]
    source = ", ".join(repr(each.header) for each in used)
    source = f"the mean of {source}" if used[1:] else source
    source += ", summed" if are_steps(used) else ""
    note = Note("columns_used", f"The load is {loads[0].header!r}, and the settlement {source}.")
    return FieldSheet(tidy, (note, *notes), (*passed, *unnamed), confirmed, sources)


def _take_confirmed(sheet: Sheet) -> tuple[Sheet, tuple[int, ...]]:
    """The sheet without the name of its column `confirmed`, and the rows that say yes there."""
    for position, header in enumerate(sheet.header):
        if read_heading(header, (CONFIRMED,)):
            cells = {number: row[position : position + 1] for number, row in sheet.rows.items()}
            rows = [n for n, cell in cells.items() if cell and as_text(cell[0]).casefold() in _YES]
            return sheet.renamed(position, ""), tuple(rows)
    return sheet, ()


def _unnamed_columns(sheet: Sheet) -> tuple[str, ...]:
    """The columns that have numbers and no header, as a second gauge may."""
    return tuple(
        f"column {position + 1} (no header)"
        for position, header in enumerate(sheet.header)
        if not header
        and any(
            as_text(cell)[:1].isdigit()
            for row in sheet.rows.values()
            for cell in row[position : position + 1]
        )
    )


def _name(movement: Candidate) -> str:
    return f"gauge{movement.position}_mm"


def _rewritten(
    sheet: Sheet,
    table: InputTable,
    chosen: dict[Candidate, tuple[Column, pd.Series]],
    replaced: Sequence[Candidate],
) -> Sheet:
    """The sheet with the `chosen` columns' names and values, and no names for those `replaced`."""
    header = list(sheet.header)
    rows = {number: list(row) for number, row in sheet.rows.items()}
    for each in replaced:
        header[each.position] = ""
    for each, (column, values) in chosen.items():
        header[each.position] = column.name
        cells = dict(zip(table.rows, values.astype(object).fillna(""), strict=True))
        for number, row in rows.items():
            row += [""] * (each.position + 1 - len(row))
            # Only a row of units is not in the table.
            row[each.position] = cells.get(number, column.unit)
    filled: dict[int, Row] = {number: row for number, row in rows.items() if any(map(str, row))}
    return replace(sheet, header=header, rows=filled)


def _parse(sheet: Sheet, load: Candidate, movements: Sequence[Candidate]) -> InputTable:
    """The numbers of these columns, in kN and mm, checked as those of any table are."""
    names = {load: "force_kn"} | {each: _name(each) for each in movements}
    columns = [Column(name, (each.header,), low=-1e7, high=1e7) for each, name in names.items()]
    header = [text if read_heading(text, (PILE_ID, _PHASE)) else "" for text in sheet.header]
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
    table = parse_sheet(replace(sheet, header=header, rows=rows), (PILE_ID, _PHASE, *columns))
    table.faults.check()
    return table


@dataclass(frozen=True)
class _Choice:
    """The columns that give the head's settlement, and others that show the same."""

    used: list[Candidate]
    passed_over: list[Candidate]
    """Those that would serve, but that `used` is their mean, or better named."""
    steps: list[Candidate]
    """Those that hold the steps of another column."""

    @property
    def gauges(self) -> list[Candidate]:
        """The gauges of which the column in use is the mean."""
        return [each for each in self.passed_over if each.says(GAUGE)]


def _choose(values: pd.DataFrame, moved: pd.DataFrame, pile: np.ndarray) -> _Choice:
    """A total comes before a step, a hold's end before its start, and a mean before its gauges."""
    sums = values.groupby(pile).cumsum()
    whole = [
        *(moved[each] for each in moved),
        *(moved.drop(columns=[e]).mean(axis=1) for e in moved),
    ]
    steps = [
        each
        for each in values
        if not _agree(sums[each], moved[each], 0.02)
        and any(
            _agree(sums[each], total, 0.02)
            or _mostly_equal(values[each], total.groupby(pile).diff())
            for total in whole
        )
    ]
    totals = [each for each in values if each not in steps]
    gauges = [each for each in values if each.says(GAUGE) and not each.says(MEAN)]
    if gauges[1:]:  # A "total" may be the sum of the gauges.
        summed = values[gauges].sum(axis=1)
        totals = [
            each
            for each in totals
            if not each.says(TOTAL)
            or not (_agree(values[each], summed, 0.02) or _mostly_equal(values[each], summed))
        ]
    used = prefer(totals or list(values), TOTAL)
    used = [each for each in used if not are_steps([each])] or used
    used = prefer(avoid(used, STAGE), CORRECTED)
    if all(each.says(TIMED) for each in used):
        ranks = moved[used].rank(axis=1).sum()
        latest = max(used, key=lambda each: ranks[each])
        used = [each for each in used if each.time == latest.time]
    alike = used
    used = prefer(avoid(prefer(used, MEAN), GAUGE), MOVEMENT)
    return _Choice(used, [each for each in alike if each not in used], steps)


def _repeats_a_faulty_gauge(choice: _Choice, moved: pd.DataFrame, pile: np.ndarray) -> bool:
    """Whether the sheet's own mean was taken with no regard to a gauge that stuck or was reset."""
    if choice.used[1:] or not choice.gauges[1:]:
        return False
    mean_mm = moved[choice.used[0]]
    followed = _follow(moved[choice.gauges], pile)
    off_plain_mm = (mean_mm - moved[choice.gauges].mean(axis=1)).abs().sum()
    off_followed_mm = (mean_mm - followed.mean_mm).abs().sum()
    return bool((followed.stuck | followed.reset).any() and off_plain_mm < off_followed_mm)


def _sources(
    table: InputTable, choice: _Choice, pile: np.ndarray, confirmed: np.ndarray
) -> SheetReadings:
    """The columns that are used, with any that they were worked out from."""
    load_kn = pd.Series(table["force_kn"])

    def movement(each: Candidate) -> Movement:
        if each in choice.steps or are_steps([each]):
            return Movement(_name(each), steps=True)
        return Movement(_name(each), _direction(each, pd.Series(table[_name(each)]), load_kn, pile))

    first = choice.used[0]
    gaps = table.blank(_name(first))
    whole_steps = [each for each in choice.steps if not (gaps | table.blank(_name(each)))[1:].any()]
    witnesses = choice.gauges or whole_steps[:1]
    zeroed = are_steps([first]) or not _is_dial(first)
    readings = SheetReadings(table, pile, confirmed, "force_kn", zeroed=zeroed)
    if witnesses and not choice.used[1:] and first not in witnesses:
        return replace(readings, gauges=list(map(movement, witnesses)), mean=movement(first))
    return replace(readings, gauges=list(map(movement, choice.used)))


def _follow(moved: pd.DataFrame, pile: np.ndarray) -> Gauges:
    """The gauges of every pile, in the rows of their sheet."""
    readings_mm = moved.to_numpy(float)
    masks = (np.zeros(moved.shape, dtype=bool) for _ in range(3))
    whole = Gauges(readings_mm.copy(), *masks)
    for rows in moved.groupby(pile).indices.values():
        for name, values in vars(Gauges.of(readings_mm[rows])).items():
            getattr(whole, name)[rows] = values
    return whole


def _why_unclear(choice: _Choice, followed: Gauges, moved: pd.DataFrame, pile: np.ndarray) -> str:
    """Why the chosen columns may not be one pile's settlement, if there is a reason."""
    first = choice.used[0]
    columns = sorted([*choice.used, *choice.passed_over], key=lambda each: each.position)
    names = ", ".join(repr(each.header) for each in columns)
    if first.says(STAGE) and not first.says(AT) and not first.says(TOTAL):
        return f"{names} may be a step or the total; put 'step' or 'total' in its name"
    moved_mm = pd.DataFrame(followed.moved_mm)
    travel_mm = (moved_mm - moved_mm.groupby(pile).shift(fill_value=0)).dropna().abs().sum()
    agree = are_gauges(choice.used) and travel_mm.max() <= _MOST_TILT * travel_mm.min() + _LEAST_MM
    if choice.passed_over[1:]:
        gauges_mm = pd.Series(_follow(moved[choice.passed_over], pile).mean_mm)
        agree &= _agree(pd.Series(followed.mean_mm), gauges_mm, _AGREEMENT)
    if agree:
        return ""
    return (
        f"the columns {names} do not agree on one pile's settlement; put 'note' before the name "
        "of each that is not to be used, or give each pile rows of its own"
    )


def _is_dial(reading: Candidate) -> bool:
    """Whether a column has a zero and a direction of its own."""
    return reading.says(GAUGE) or not reading.says(MOVEMENT)


def _direction(
    reading: Candidate, values: pd.Series, load_kn: pd.Series, pile: np.ndarray
) -> np.ndarray:
    """For each row, -1 if the column's readings on its pile mostly fall as the load rises."""
    loaded = load_kn.ffill().groupby(pile).diff() > 0
    changes = np.sign(values.groupby(pile).diff()).where(loaded)
    falling = changes.groupby(pile).transform("sum") < 0
    return np.where(falling & _is_dial(reading), -1, 1)


def _from_zero(
    reading: Candidate, values: pd.Series, load_kn: pd.Series, pile: np.ndarray
) -> pd.Series:
    """A gauge's movement from its reading with no load, whichever way its dial turns.

    If the first reading is under load, that one is found along the first step of the curve.
    """
    if not _is_dial(reading):
        return values
    rows = pd.DataFrame({"load": load_kn.groupby(pile).ffill(), "value": values})
    rows = rows.where(values.notna())
    start = rows.groupby(pile).transform("first")
    step = rows.where(load_kn > 1.1 * start["load"]).groupby(pile).transform("first") - start
    seated = (step["value"] / step["load"] * start["load"]).fillna(0)
    zero = start["value"] - seated
    moved = values - zero.where((seated == 0) | (zero.abs() > seated.abs() + CLEAR_MM), 0)
    return moved * _direction(reading, values, load_kn, pile)


def _mostly_equal(one: pd.Series, other: pd.Series) -> bool:
    """Whether two columns are equal but for the two rows that one wrong cell can spoil."""
    gap = (one - other).abs()[other.abs() > _LEAST_MM]
    equal = gap <= 0.02 * (other[gap.index].abs() + 1)
    return bool(equal.sum() >= max(2, gap.count() - 2))


def _agree(one: pd.Series, other: pd.Series, share: float) -> bool:
    gap = (one - other).abs()
    return bool(gap.notna().any() and gap.max() <= share * other.abs().max() + share * _LEAST_MM)
