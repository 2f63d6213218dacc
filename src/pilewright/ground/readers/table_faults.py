"""Faults in the rows of a log's table. Each costs its own reading or hole, and not the table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pilewright.errors import Fault, InputError, Note
from pilewright.ground.logs import Hole
from pilewright.ground.readers import cone_tables
from pilewright.ground.readers.flaws import warned, warning, without_tests
from pilewright.ground.readers.table_rows import are_few
from pilewright.ground.readers.water import Logged
from pilewright.inputs import error_cells
from pilewright.inputs.cells import as_text
from pilewright.inputs.columns import Column
from pilewright.inputs.sheets import Sheet
from pilewright.inputs.tables import written_units

_OF_ROWS = ("invalid_value", "missing_value", "stray_row", "several_holes")
_OF_A_READING = {each.name for each in cone_tables.COLUMNS} - {"hole", "area_ratio"}
_MOST_ROUNDS = 5
"""A table is checked in stages, and the faults of one stage hide those of the next."""


def read_around_faults(
    read: Callable[[Sheet], list[Logged]],
    sheet: Sheet,
    columns: tuple[Column, ...],
    *,
    is_cone: bool,
) -> list[Logged]:
    """The holes that `read` finds in a sheet, once what is faulty has been set aside.

    A few faulty readings of a cone cost themselves. Any other faulty row costs its hole, since the
    ground above it would otherwise take its place. With no hole left, the faults are raised.
    """
    named = {at: name for at, (name, _) in written_units(sheet, columns).items()}
    hole_of: dict[int, str] = {}
    lost: dict[str, list[Note]] = {}
    warnings: list[tuple[str, Note]] = []
    faults: list[Note] = []
    for _ in range(_MOST_ROUNDS):
        try:
            holes = read(sheet)
        except InputError as error:
            faults += error.faults
            hole_of = hole_of or _hole_of_each_row(sheet, named)
            by_row = _by_row(error.faults, sheet)
        else:
            return [*_warned(holes, warnings), *(_lost(sheet, *each) for each in lost.items())]
        if is_cone and _spoil_few_readings(by_row, sheet):
            warnings += [(hole_of[row], _left_out(fault)) for row, fault in by_row]
            sheet = _without_readings(sheet, {row for row, _ in by_row}, named)
            continue
        if not by_row or not all(hole_of[row] for row, _ in by_row):
            break
        for row, fault in by_row:
            lost.setdefault(hole_of[row], []).append(fault)
        rows = {row: cells for row, cells in sheet.rows.items() if hole_of[row] not in lost}
        if not any(hole_of[row] for row in rows):
            break
        sheet = replace(sheet, rows=rows)
    raise InputError(*faults)


def _hole_of_each_row(sheet: Sheet, named: dict[int, str]) -> dict[int, str]:
    """The hole that each row names or continues, spelt as it first is; "" if it has none."""
    places = [at for at, name in named.items() if name == "hole"]
    spelt: dict[str, str] = {}
    holes, hole = {}, ""
    for row, cells in sheet.rows.items():
        written = as_text(cells[places[0]]) if len(places) == 1 and places[0] < len(cells) else ""
        hole = "" if error_cells.is_error(written) else written or hole
        holes[row] = spelt.setdefault(hole.casefold(), hole)
    return holes


def _by_row(faults: Sequence[Note], sheet: Sheet) -> list[tuple[int, Fault]]:
    """Each faulty row with its fault, or none at all if any fault is the whole table's."""
    found = []
    for fault in faults:
        if not isinstance(fault, Fault) or fault.code not in _OF_ROWS:
            return []
        for row in (fault.row, *fault.more_rows):
            if not isinstance(row, int) or row not in sheet.rows:
                return []
            found.append((row, replace(fault, row=row, more_rows=())))
    return found


def _spoil_few_readings(by_row: Sequence[tuple[int, Fault]], sheet: Sheet) -> bool:
    of_readings = all(
        fault.field in _OF_A_READING or fault.code == "stray_row" for _, fault in by_row
    )
    return bool(by_row) and of_readings and are_few(len({row for row, _ in by_row}), sheet)


def _without_readings(sheet: Sheet, rows: set[int], named: dict[int, str]) -> Sheet:
    """The sheet with blanks for the readings of some rows, which keep their hole's name."""

    def kept(row: int) -> tuple[object, ...]:
        cells = sheet.rows[row][: len(sheet.header)]
        return tuple("" if named.get(at) in _OF_A_READING else c for at, c in enumerate(cells))

    return replace(sheet, rows=sheet.rows | {row: kept(row) for row in rows})


def _left_out(fault: Fault) -> Note:
    return warning(fault, "The reading is left out.")


def _warned(holes: Sequence[Logged], warnings: Sequence[tuple[str, Note]]) -> list[Logged]:
    """Each hole with the warnings on its own rows, and on rows that name no hole."""
    return [
        (warned(hole, *(note for name, note in warnings if name in ("", hole.name))), levels)
        for hole, levels in holes
    ]


def _lost(sheet: Sheet, name: str, faults: Sequence[Note]) -> Logged:
    return without_tests(Hole(name, Path(sheet.file).name, 0, (), ()), faults), []
