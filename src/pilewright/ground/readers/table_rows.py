"""The rows of a log's table, less its placeholders and any row that has lost a cell."""

from collections import Counter
from dataclasses import replace

from pilewright.errors import Fault, Note, place_name
from pilewright.ground.readers.flaws import warning
from pilewright.inputs import placeholders
from pilewright.inputs.cells import as_text
from pilewright.inputs.columns import Column, read_heading
from pilewright.inputs.sheets import Sheet
from pilewright.inputs.stacked_headers import is_word

_DEPTHS = ("depth_m", "top_m", "true_depth_m", "length_m")
_WORDS = ("hole", "description", "soil_class", "remark", "sampler", "refusal")
_FEW_ROWS, _FEW = 2, 0.02


def fault_at(sheet: Sheet, row: int, reason: str, *more_rows: int) -> Fault:
    return Fault("invalid_value", reason, "", sheet.file, row, sheet.name, more_rows)


def are_few(count: int, sheet: Sheet) -> bool:
    """Whether so many rows are slips in a sheet, and not the way in which it is written."""
    return count <= max(_FEW_ROWS, _FEW * len(sheet.rows)) and 4 * count < len(sheet.rows)


def without_placeholders(sheet: Sheet, columns: tuple[Column, ...]) -> tuple[Sheet, list[Note]]:
    """The sheet with blanks for such numbers as 9999. A row that loses its only depth goes too."""
    valued = _valued(sheet, columns)
    depths = [at for at, name in valued.items() if name in _DEPTHS]
    rows = dict(sheet.rows)
    changed = []
    for number, row in sheet.rows.items():
        if placeholders.CELLS.isdisjoint(row):
            continue
        void = [at for at in valued if at < len(row) and row[at] in placeholders.CELLS]
        rows[number] = tuple("" if at in void else cell for at, cell in enumerate(row))
        if depths and set(depths) <= set(void):
            del rows[number]
        if void:
            changed.append(number)
    if not changed:
        return sheet, []
    place = place_name("", rows=changed).removeprefix("The table, ")
    note = Note("placeholders", f"Placeholders such as 9999 are read as blanks, in {place}.")
    return replace(sheet, rows=rows), [note]


def without_short_rows(sheet: Sheet, columns: tuple[Column, ...]) -> tuple[Sheet, list[Note]]:
    """The sheet without rows whose numbers may have slipped into another column, or been cut off.

    Where many rows of a CSV file are short, its writer just leaves out blanks at their ends.
    """
    lengths = Counter(map(len, sheet.rows.values()))
    needed = min(max(_valued(sheet, columns), default=0) + 1, max(lengths, default=0))
    last = len(sheet.rows[max(sheet.rows)]) if sheet.rows else 0
    if len(lengths) == 2 and lengths[last] == 1 and last == min(lengths):
        needed = max(lengths)  # the last row alone is short, so even its words count
    if min(lengths, default=0) >= needed:
        return sheet, []
    short = [
        number
        for number, row in sheet.rows.items()
        if len(row) < needed and as_text(row[-1]) and not is_word(row[-1])
    ]
    if not short or not (are_few(len(short), sheet) or sheet.separator == " "):
        return sheet, []
    reason = f"the row has {len(sheet.rows[short[0]])} cells for {len(sheet.header)} columns"
    if short == [max(sheet.rows)]:
        reason += ", as if the file were cut off"
    note = warning(fault_at(sheet, short[0], reason, *short[1:]), "It is left out.")
    left_out = set(short)
    rows = {number: row for number, row in sheet.rows.items() if number not in left_out}
    return replace(sheet, rows=rows), [note]


def _valued(sheet: Sheet, columns: tuple[Column, ...]) -> dict[int, str]:
    """The column at each position that holds numbers or blow counts."""
    headings = {at: read_heading(header, columns) for at, header in enumerate(sheet.header)}
    names = {at: heading.column.name for at, heading in headings.items() if heading}
    return {at: name for at, name in names.items() if name not in _WORDS}
