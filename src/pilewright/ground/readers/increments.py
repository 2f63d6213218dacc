"""The blows of an SPT where a table gives each increment of the drive a column of its own."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pilewright.errors import Note
from pilewright.inputs import placeholders
from pilewright.inputs.cells import BLANKS, as_text
from pilewright.inputs.columns import Column
from pilewright.inputs.sheets import Row, Sheet
from pilewright.inputs.units import words

_SPELT = ("first", "second", "third", "fourth")
_ORDINAL = rf"(?:[1-6] ?(?:st|nd|rd|th)|{'|'.join(_SPELT)})"
_LENGTH = r"(?: ?(?:mm|cm|in|inch|inches))?"
_STEP = rf"(?:6|150|15|75){_LENGTH}"
_RANGE = rf"\d{{1,3}}{_LENGTH} (?:to )?\d{{1,3}}{_LENGTH}"
_BLOWS = r"(?:(?:spt|ispt) ?)?(?:blows?(?: counts?)?|inc(?:rement)?|n|b|spt)"
_INCREMENT = re.compile(
    rf"{_BLOWS}(?: per {_STEP})? ?(?:(?:{_ORDINAL}|[1-6])(?: {_STEP})?|{_RANGE})"
    rf"|{_ORDINAL}(?: {_STEP}| {_BLOWS})?(?: blows)?|{_RANGE}"
)
_OF_75_MM = re.compile(r"\b(?:75|225|375)(?!\d)")
_OF_100_MM = re.compile(r"\b(?:10|20|100|200)(?!\d)")
_OF_150_MM = re.compile(r"\b(?:6|12|18|15|45|150|450)(?!\d)")


def with_increments_joined(sheet: Sheet, columns: tuple[Column, ...]) -> tuple[Sheet, list[Note]]:
    """The sheet with such columns as one, which reads as a log words a test: 4-8-9.

    Three increments are of 150 mm and six of 75 mm. Four are of 150 mm, from a longer sampler,
    unless their names say 75 mm; beside a column N, four of no stated length are not read.
    """
    names = [" ".join(words(header)) for header in sheet.header]
    places = [at for at, name in enumerate(names) if _INCREMENT.fullmatch(name)]
    places.sort(key=lambda at: _position(names[at]))
    kept = [at for at in range(len(names)) if at not in places]
    beside = [sheet.header[at] for at in kept]
    others = replace(sheet, header=beside).names(columns)
    if "blows" in others:
        return sheet, []
    has_n = "n" in others
    said = " ".join(names[at] for at in places)
    short_steps = len(places) == 6 or bool(_OF_75_MM.search(said))
    unclear = len(places) == 4 and has_n and not short_steps and not _OF_150_MM.search(said)
    if len(places) not in ((4, 6) if short_steps else (3, 4)) or _OF_100_MM.search(said) or unclear:
        return sheet, []
    rows: dict[int, Row] = {}
    for number, row in sheet.rows.items():
        cells = (*row, *[""] * (len(names) - len(row)))
        blows = _worded([cells[at] for at in places], short_steps)
        rows[number] = (*(cells[at] for at in kept), blows, *cells[len(names) :])
    header = [*beside, "Blows"]
    counted = "last four" if short_steps else "second and third"
    text = (
        f"The columns {sheet.header[places[0]]!r} to {sheet.header[places[-1]]!r} are the "
        f"increments of a drive, and the {counted} make up N."
    )
    return replace(sheet, header=header, rows=rows), [Note("increments", text)]


def _position(name: str) -> int:
    """What orders an increment among the others: its number, or the start of its range."""
    name = re.sub(rf" per {_STEP}", "", name)
    spelt = [place for place, word in enumerate(_SPELT, start=1) if word in name]
    return spelt[0] if spelt else int(re.findall(r"\d+", name)[0])


def _worded(cells: Sequence[object], short_steps: bool) -> str:
    texts = ["" if cell in placeholders.CELLS else as_text(cell) for cell in cells]
    texts = ["" if text.casefold() in BLANKS else re.sub(r"[.,]0+$", "", text) for text in texts]
    if not any(texts):
        return ""
    if not short_steps:
        return "-".join(texts[:3]).rstrip("-")
    seating = texts[:-4] or ["0", "0"]
    return f"{','.join(seating)}/{','.join(texts[-4:])}".rstrip(",/")
