"""Headers of several rows, such as "Settlement (mm)" over "Gauge 1" and "Gauge 2"."""

from collections.abc import Callable
from dataclasses import replace

from pilewright.inputs.cells import BLANKS, as_text
from pilewright.inputs.error_cells import is_error
from pilewright.inputs.sheets import Row, Sheet
from pilewright.inputs.units import is_unit


def is_word(cell: object) -> bool:
    """Whether a cell is text that is neither a number, a blank nor an error."""
    text = as_text(cell)
    return text.casefold() not in BLANKS and text[0] not in "0123456789+-." and not is_error(text)


def joined_header(sheet: Sheet, spans: Callable[[str], bool]) -> Sheet:
    """The sheet with its header as one row. A row of units stays under it.

    Only a name for which `spans` holds is taken to stand over others, in the columns after it too.
    """
    above = sheet.preamble.get(sheet.header_row - 1, ())
    if any(spans(as_text(cell)) for cell in above[1:]):
        sheet = replace(sheet, header=_join(above, sheet.header, spans, keep_upper=False))
    if not sheet.rows:
        return sheet
    first, *rest = sheet.rows
    below = [as_text(cell) for cell in sheet.rows[first]]
    names = ["" if is_unit(text) else text for text in below]
    tops = _spread(sheet.header, spans)
    under = [text for top, text in zip(tops, names, strict=False) if spans(top)]
    numbered = under[:2] == ["1", "2"] and tops != sheet.header
    numbers = any(
        text[:1].isdigit() for top, text in zip(tops, names, strict=False) if not spans(top)
    )
    if numbers or not (numbered or any(map(is_word, under))):
        return sheet
    rows: dict[int, Row] = {number: sheet.rows[number] for number in rest}
    if any(units := [text if is_unit(text) else "" for text in below]):
        rows = {first: units} | rows
    return replace(sheet, header=_join(sheet.header, names, spans, keep_upper=True), rows=rows)


def _spread(row: Row, spans: Callable[[str], bool]) -> list[str]:
    """A row in which each blank takes the name before it, if that spans."""
    spread = [""]
    for text in map(as_text, row):
        spread.append(text or (spread[-1] if spans(spread[-1]) else ""))
    return spread[1:]


def _join(upper: Row, lower: Row, spans: Callable[[str], bool], keep_upper: bool) -> list[str]:
    width = max(len(upper), len(lower))
    tops, lows = ([*map(as_text, row), *[""] * (width - len(row))] for row in (upper, lower))
    joined = []
    for own, top, low in zip(tops, _spread(tops, spans), lows, strict=True):
        if not low or low == top:
            joined.append(own)
        else:
            joined.append(f"{top} {low}".strip() if keep_upper or spans(top) else low)
    return joined
