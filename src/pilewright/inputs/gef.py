"""Files in the Geotechnical Exchange Format (GEF): a header of keywords, then rows of numbers."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from pilewright.errors import InputError, Note
from pilewright.inputs import placeholders
from pilewright.inputs.ags import line_error
from pilewright.inputs.sheets import MAX_COLUMNS, MAX_ROWS
from pilewright.inputs.text import opening, read_text, too_large, unreadable
from pilewright.inputs.units import factor_to, squash

_KEYWORD = re.compile(r"\s*#\s*(\w+)\s*=?(.*)")


@dataclass(frozen=True)
class GefFile:
    """A file's header, as the lines of each keyword, and its rows. Both have their line numbers."""

    path: Path
    header: dict[str, list[tuple[int, str]]]
    rows: list[tuple[int, list[str]]]
    faults: list[Note] = field(default_factory=list)
    """Those of the rows that were left out, and of the values that were read as voids."""

    def text(self, keyword: str) -> str:
        return next((text for _, text in self.header.get(keyword, ())), "")

    def entries(self, keyword: str) -> list[tuple[int, list[str]]]:
        """Each line of a keyword, as its values."""
        found = self.header.get(keyword, ())
        return [(line, [value.strip() for value in text.split(",")]) for line, text in found]

    def variable(self, number: int, unit: str = "") -> float | None:
        """A numbered #MEASUREMENTVAR in `unit`, or None if it is absent or a dash."""
        for line, (key, *values) in self.entries("MEASUREMENTVAR"):
            if as_number(key) == number and values and (value := as_number(values[0])) is not None:
                return value * self._factor(unit, "".join(values[1:2]), line) if unit else value
        return None

    def column(self, quantity: int, unit: str) -> np.ndarray:
        """The column of a quantity number in `unit`, with NaN for its voids or if there is none.

        A column that states no unit is taken to be in `unit`.
        """
        for line, values in self.entries("COLUMNINFO"):
            if len(values) > 3 and as_number(values[-1] or values[-2]) == quantity:
                if not values[0].isdecimal() or not 0 < float(values[0]) <= MAX_COLUMNS:
                    raise line_error(self.path, line, "#COLUMNINFO starts with a column's number")
                return self._numbers(int(values[0])) * self._factor(unit, values[1], line)
        return np.full(len(self.rows), np.nan)

    def _numbers(self, position: int) -> np.ndarray:
        texts = [cells[position - 1] for _, cells in self.rows]
        numbers = pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce").to_numpy(
            float, copy=True
        )
        for at in np.flatnonzero(~np.isfinite(numbers)):
            line, text = self.rows[at][0], texts[at].strip()
            numbers[at] = np.nan
            if (number := as_number(text.replace(",", "."))) is not None:
                numbers[at] = number
            elif text.lower() not in ("", "-", "nan"):
                reason = f"column {position} is {text!r}; give a number"
                self.faults.extend(line_error(self.path, line, reason).faults)
        for _, (key, *void) in self.entries("COLUMNVOID"):
            if as_number(key) == position and void and (value := as_number(void[0])) is not None:
                numbers[np.isclose(numbers, value, rtol=1e-6, atol=0)] = np.nan
        return placeholders.blanked(numbers)

    def _factor(self, unit: str, written: str, line: int) -> float:
        symbol = written.partition("(")[0].strip()
        if not squash(symbol) or unit == "deg":  # degrees are spelt in too many ways to check
            return 1.0
        try:
            return factor_to(unit, symbol)
        except InputError as error:
            raise line_error(self.path, line, str(error)) from None


def as_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if np.isfinite(number) else None


def is_gef(path: Path) -> bool:
    return path.suffix.lower() == ".gef" or bool(re.match(rb"\W*#\s*GEFID", opening(path)))


def read_gef(path: Path) -> GefFile:
    lines = enumerate(re.split(r"\r*\n|\r", read_text(path).replace("\x1a", "")), start=1)
    header = defaultdict(list)
    for line, text in lines:
        if found := _KEYWORD.match(text):
            if found[1].upper() == "EOH":
                break
            header[found[1].upper()].append((line, found[2].strip()))
    else:
        raise unreadable(path, "has no line #EOH=, which ends the header of a GEF file")
    gef = GefFile(path, dict(header), [])
    between, end = gef.text("COLUMNSEPARATOR") or None, gef.text("RECORDSEPARATOR") or "\n"
    width = int(max((as_number(each[0]) or 0 for _, each in gef.entries("COLUMNINFO")), default=0))
    has_text = bool(gef.text("COLUMNTEXT"))
    stated_width = MAX_COLUMNS if has_text else int(as_number(gef.text("COLUMN")) or MAX_COLUMNS)
    for line, text in lines:
        for record in filter(str.strip, text.split(end)):
            cells = record.strip().split(between)
            if len(cells) < width or "".join(cells[max(width, stated_width) :]).strip():
                reason = f"the row has {len(cells)} values for the {width} columns of the header"
                remedy = "mend it, or #COLUMNSEPARATOR"
                gef.faults.extend(line_error(path, line, f"{reason}; {remedy}").faults)
            else:
                gef.rows.append((line, cells))
        if len(gef.rows) > MAX_ROWS:
            raise too_large(path, f"has more than the limit of {MAX_ROWS:,} rows")
    if len(gef.faults) > len(gef.rows):
        raise InputError(*gef.faults[:3])
    return gef
