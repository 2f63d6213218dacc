"""A workbook's sheets of settings, which state for its holes what lines above a table may."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pilewright.errors import Note
from pilewright.ground.logs import HOLE_COLUMN
from pilewright.ground.readers import preamble
from pilewright.ground.readers.preamble import SettingLine
from pilewright.inputs.cells import as_text
from pilewright.inputs.columns import read_heading
from pilewright.inputs.sheets import Sheet
from pilewright.inputs.stacked_headers import is_word
from pilewright.inputs.units import is_unit

_MOST_ROWS = 2000


@dataclass
class SettingsSheets:
    """Some sheets that hold no tests. `read` gathers those from which a hole took something."""

    sheets: Sequence[Sheet] = ()
    named_holes: set[str] = field(default_factory=set)
    tested_sheets: int = 1
    read: set[str] = field(default_factory=set)

    @property
    def of_one_hole(self) -> bool:
        """Whether the workbook has one hole, so that a setting which names none is its own."""
        return len(self.named_holes) == 1 or (not self.named_holes and self.tested_sheets == 1)

    def of(self, hole: str) -> tuple[list[SettingLine], list[Note]]:
        """The settings of a hole, and notes on where they came from and what stood beside them."""
        found: list[SettingLine] = []
        notes = []
        for sheet in self.sheets:
            lines = self._lines(sheet, hole)
            known = [line for line in lines if preamble.is_setting(line)]
            if not known:
                continue
            found += known
            self.read.add(sheet.name)
            text = f"Read from the sheet {sheet.name!r}: {_labels(known)}."
            if others := _labels([line for line in lines if line not in known]):
                text += f" Not read there: {others}."
            notes.append(Note("settings_sheet", text))
        return found, notes

    def _lines(self, sheet: Sheet, hole: str) -> list[SettingLine]:
        """Each label with its value, which is beside it or else below it in the hole's row."""
        cells = {**sheet.preamble, sheet.header_row: sheet.header, **sheet.rows}
        if len(cells) > _MOST_ROWS:
            return []
        rows = {number: [as_text(cell) for cell in row] for number, row in cells.items()}
        top = next((number for number, row in rows.items() if _heads_settings(sheet, row)), None)
        if top is None:
            return preamble.lines(sheet, rows, elsewhere=True) if self.of_one_hole else []
        labels = rows[top]
        body = {number: row for number, row in rows.items() if number > top}
        if body and all(map(is_unit, body[min(body)])):
            units = body.pop(min(body))
            labels = [f"{a} ({b})" if b else a for a, b in zip(labels, units, strict=False)]
        own = [n for n, row in body.items() if hole.casefold() in map(str.casefold, row[:2])]
        names_another = self.named_holes and any(
            read_heading(each, (HOLE_COLUMN,)) for each in labels
        )
        if not own and len(body) == 1 and self.of_one_hole and not names_another:
            own = list(body)
        return [
            line
            for number in own
            for pair in zip(labels, body[number], strict=False)
            if all(pair) and pair[1].casefold() != hole.casefold()
            for line in preamble.lines(sheet, {number: pair}, elsewhere=True)
        ]


def _heads_settings(sheet: Sheet, row: Sequence[str]) -> bool:
    """Whether a row has labels alone, and that of a setting after its first."""
    texts = [text for text in row if text]
    if len(texts) < 2 or not all(map(is_word, texts)) or any(map(is_unit, texts)):
        return False
    labelled = preamble.lines(sheet, {at: (text, "1") for at, text in enumerate(texts[1:])})
    return any(map(preamble.is_setting, labelled))


def _labels(lines: Sequence[SettingLine]) -> str:
    return ", ".join(dict.fromkeys(line.label for line in lines[:20]))
