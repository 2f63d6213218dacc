"""Notes on what was assumed in reading a load test, each with the rows that it is about."""

from collections.abc import Sequence

import numpy as np

from pilewright.errors import Note
from pilewright.inputs.checking import InputTable
from pilewright.inputs.sheets import Sheet
from pilewright.piles.data.gauges import Gauges

_MOST_RUNS = 12


def rows_note(source: Sheet | InputTable, code: str, text: str, rows: Sequence[int]) -> list[Note]:
    """A note that ends in its rows, as "rows 5 to 8, 12", or none if there are no rows."""
    if not len(rows):
        return []
    numbers = np.unique(rows)
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    named = [f"{run[0]} to {run[-1]}" if run[1:].size else str(run[0]) for run in runs]
    place = f"{'rows' if len(numbers) > 1 else 'row'} {', '.join(named[:_MOST_RUNS])}"
    if more := sum(map(len, runs[_MOST_RUNS:])):
        place += f" and {more:,} more"
    if sheet := source.name if isinstance(source, Sheet) else source.sheet:
        place = f"sheet {sheet!r}, {place}"
    return [Note(code, f"{text}: {place}.", file=source.file, row=int(numbers[0]))]


def gauge_notes(table: InputTable, headers: Sequence[str], gauges: Gauges) -> list[Note]:
    """A note on each gauge that was taken as reset or stuck, or that was not read."""
    events = {
        "gauge_reset": (gauges.reset, "falls back, and is taken to have been reset"),
        "gauge_stuck": (gauges.stuck, "stands still, and is taken to have stuck"),
        "gauge_blank": (gauges.missing, "is blank"),
    }
    notes = []
    for code, (mask, what) in events.items():
        for header, rows in zip(headers, mask.T, strict=True):
            text = f"{header!r} {what}, so the other gauges give its movement there"
            notes += rows_note(table, code, text, table.rows[rows].tolist())
    return notes


def unread_note(sheets: Sequence[Sheet]) -> list[Note]:
    """A note that names these sheets of a workbook, or none if there are none."""
    names = ", ".join(repr(sheet.name or sheet.file) for sheet in sheets)
    return [Note("unused_sheets", f"Sheets not read: {names}.")] if sheets else []


def hidden_note(sheets: Sequence[Sheet]) -> list[Note]:
    """A note that names the hidden sheets of these sheets' workbooks, if they have any."""
    names = ", ".join(dict.fromkeys(repr(name) for sheet in sheets for name in sheet.hidden))
    return [Note("unused_sheets", f"Hidden sheets not read: {names}.")] if names else []


def unloading_note(table: InputTable) -> list[Note]:
    """A note on the rows of a table that are not marked as `loading`."""
    text = "Taken as unloading or reloading, and set aside"
    return rows_note(table, "unloading", text, table.rows[~table["loading"]].tolist())
