"""A log's header as one row, where its file stacks several or explains short names in a key."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pilewright.ground.readers.increments import with_increments_joined
from pilewright.inputs.cells import as_text
from pilewright.inputs.columns import Column, read_heading
from pilewright.inputs.sheets import Row, Sheet
from pilewright.inputs.stacked_headers import is_word
from pilewright.inputs.units import is_unit, squash

_MOST_ROWS_BESIDE = 2
_PART_OF_DRIVE = re.compile(r"\d(?:st|nd|rd|th).*|\d+ ?- ?\d+ ?(?:mm|cm|in|\")?")
_KEY = re.compile(r"\W*(?P<name>[^:=|]{1,30}?)\s*(?:[:=|]|\s-\s)(?P<meaning>.{1,200})")


def unstacked(sheet: Sheet, columns: tuple[Column, ...]) -> Sheet:
    """The sheet with rows of names, symbols and units joined, as "Tip" over "qc" over "(MPa)"."""
    first = sheet.header_row + 1
    if first in sheet.rows and not squash("".join(map(str, sheet.rows[first]))):  # a rule of dashes
        sheet = replace(sheet, rows={n: row for n, row in sheet.rows.items() if n != first})
    above = _word_rows(sheet.preamble, sheet.header_row, -1)
    below = _word_rows(sheet.rows, sheet.header_row, 1)
    if len(below) == 1 and all(map(_is_bare_unit, map(as_text, sheet.rows[below[0]]))):
        joined = sheet  # a plain row of units is read where it stands
    else:
        joined = _joined(sheet, [], below, columns) if below else sheet
    if not above:
        return joined
    whole = _joined(sheet, above, below, columns)
    return whole if whole.names(columns) - joined.names(columns) else joined


def with_key(sheet: Sheet, columns: tuple[Column, ...]) -> Sheet:
    """The sheet with its columns named as a key above it says: "Cone: Cone resistance [MPa]"."""
    between = " " if sheet.separator == " " else "|"
    places = {squash(name): at for at, name in enumerate(sheet.header) if squash(name)}
    for row in sheet.preamble.values():
        entry = _KEY.fullmatch(between.join(filter(None, map(as_text, row))))
        if not entry or (at := places.get(squash(entry["name"]))) is None:
            continue
        own = read_heading(sheet.header[at], columns)
        meaning = entry["meaning"].strip(" :=|")
        parts = [meaning, *reversed(re.split(r"\s*[,|]\s*", meaning))]
        for part in parts:
            heading = read_heading(part, columns)
            if heading and heading.column.numeric and heading.rank:
                if heading.unit or not own or own.column is not heading.column:
                    sheet = sheet.renamed(at, part)
                break
    return sheet


def _word_rows(rows: dict[int, Row], header_row: int, step: int) -> list[int]:
    """The rows next to the header, on one side, that have words and no values."""
    found = []
    for number in range(header_row + step, header_row + step * (_MOST_ROWS_BESIDE + 1), step):
        texts = [text for cell in rows.get(number, ()) if squash(text := as_text(cell))]
        parts = sum(bool(_PART_OF_DRIVE.fullmatch(text)) for text in texts)
        named = sum(map(is_word, texts)) + (parts if parts >= 3 else 0)
        if len(texts) < 2 or named < len(texts):
            break
        found.append(number)
    return sorted(found)


def _is_bare_unit(text: str) -> bool:
    return is_unit(text) and squash(text) != "n"


def _joined(sheet: Sheet, above: list[int], below: list[int], columns: tuple[Column, ...]) -> Sheet:
    stack = [*(sheet.preamble[n] for n in above), sheet.header, *(sheet.rows[n] for n in below)]
    header = [
        _name([as_text(row[at]) for row in stack if at < len(row)], columns)
        for at in range(max(map(len, stack)))
    ]
    rows = {number: row for number, row in sheet.rows.items() if number not in below}
    joined = replace(sheet, header=header, rows=rows)
    found = with_increments_joined(replace(joined, rows={}), columns)[0].names(columns)
    return joined if len(found) >= max(len(sheet.names(columns)), 2) else sheet


def _name(cells: Sequence[str], columns: tuple[Column, ...]) -> str:
    """One column's name: all of its words if they are known, or else the last, its symbol."""
    cells = list(dict.fromkeys(cell for cell in cells if squash(cell)))
    units = [cell for cell in cells if _is_bare_unit(cell)]
    names = [cell for cell in cells if cell not in units]
    unit = f" ({units[-1].strip('()[]')})" if units else ""
    whole = " ".join(names) + unit
    candidates = [whole, *(name + unit for name in names[-1:])]
    if names and (top := read_heading(names[0], columns)) and not top.column.numeric:
        candidates.append(names[0])
    return next((name for name in candidates if read_heading(name, columns)), whole.strip())
