"""AGS4 and AGS3 files, as groups of rows that know their units and their lines."""

import csv
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest
from pathlib import Path

import numpy as np

from pilewright.errors import Fault, InputError
from pilewright.inputs import error_cells
from pilewright.inputs.numbers import split_number
from pilewright.inputs.text import read_bytes, read_text, unreadable
from pilewright.inputs.units import factor_to, squash

_BLANKS = ("", "-", "null", "n/a", "na")
_PLAIN = re.compile(r"-?\d+(?:\.\d+)?")


@dataclass(frozen=True)
class AgsRow:
    file: Path
    line: int
    cells: dict[str, str]
    units: dict[str, str]

    def text(self, heading: str) -> str:
        """The cell under a heading, on one line; "" if it is blank or the group lacks it."""
        text = " ".join(self.cells.get(heading, "").split())
        if error_cells.is_error(text):
            reason = f"{heading} is {text!r}: {error_cells.REASON}"
            raise line_error(self.file, self.line, reason, heading)
        return "" if text.lower() in _BLANKS else text

    def number(self, heading: str, unit: str = "") -> float | None:
        """A cell in `unit`, which is also assumed if the file states none. None if blank."""
        if not (text := self.text(heading)):
            return None
        try:
            number, written = split_number(text.replace(",", "."))
            written = written or self.units.get(heading, "")
            return number * factor_to(unit, written) if unit and squash(written) else number
        except InputError as error:
            reason = f"{heading} is {text!r}: {error}"
            raise line_error(self.file, self.line, reason, heading) from None

    def detail(self, heading: str, unit: str = "", *, signed: bool = False) -> float | None:
        """A supporting number, or None for the dashes, words and -1 that logs put for "none"."""
        if not self.text(heading):
            return None
        try:
            value = self.number(heading, unit)
        except InputError:
            return None
        return value if value is not None and (signed or value >= 0) else None


def column(rows: Sequence[AgsRow], heading: str, unit: str) -> np.ndarray:
    """`AgsRow.number` of many rows, with NaN for a blank."""
    values = np.full(len(rows), np.nan)
    factors: dict[str, float] = {}
    for position, row in enumerate(rows):
        text, written = row.cells.get(heading, ""), row.units.get(heading, "")
        plain = _PLAIN.fullmatch(text)
        if plain and written in factors:
            values[position] = float(text) * factors[written]
        elif text and (value := row.number(heading, unit)) is not None:
            values[position] = value
            if plain:
                factors[written] = factor_to(unit, written) if squash(written) else 1.0
    return values


@dataclass
class _Group:
    name: str = ""
    headings: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)

    def lacks_units(self, count: int) -> bool:
        """Whether a wrapped AGS3 row of units, which ends in a blank, has room for `count` more."""
        return 1 < len(self.units) <= len(self.headings) - count + 1


def line_error(path: Path, line: int, reason: str, heading: str = "") -> InputError:
    code = "invalid_value" if heading else "unreadable"
    return InputError(Fault(code, reason, heading, str(path), line, row_word="line"))


def is_ags(path: Path) -> bool:
    opening = read_bytes(path)[:40].replace(b"\0", b"")
    return path.suffix.lower() == ".ags" or bool(re.match(rb'\W*?"(GROUP",|\*\*)', opening))


def read_ags(
    path: Path, wanted: Collection[str], join: Callable[[str, str], str] = operator.add
) -> dict[str, list[AgsRow]]:
    """The rows of the wanted groups. A group that the file lacks has none.

    `join` adds to a cell the text with which an AGS3 row continues it.
    """
    rows: dict[str, list[AgsRow]] = defaultdict(list)
    group, version, previous = _Group(), 0, ""
    for line, record in _records(read_text(path)):
        first = record.partition(",")[0].strip('" ').upper()
        if first == "GROUP" and version != 3:
            group, version = _Group(_name(record.split(",")[1:2])), 4
        elif first.startswith("**"):
            group, version = _Group(_name([first])), 3
        elif group.name in wanted:
            cells = _cells(record, len(group.headings), path, line)
            if first == "HEADING" if version == 4 else first.startswith("*"):
                group.headings += [_name([cell]) for cell in cells if cell]
            elif first in ("UNIT", "<UNITS>"):
                group.units = cells
            elif version == 3 and previous.endswith(",") and group.lacks_units(len(cells)):
                group.units[-1:] = cells
            elif first == "<CONT>" and rows[group.name]:
                above = rows[group.name][-1].cells
                for heading, more in zip(group.headings[1:], cells[1:], strict=False):
                    above[heading] = join(above[heading], more)
            elif first == "DATA" or version == 3:
                rows[group.name].append(_row(path, line, group, cells))
            elif first != "TYPE":
                raise line_error(path, line, 'an AGS4 row starts with "DATA"; mend it')
        previous = record
    if not version:
        remedy = "give an AGS4 or AGS3 file, or a depth table named .csv or .xlsx"
        raise unreadable(path, f'has no AGS group, which starts with "GROUP", or "**; {remedy}')
    return rows


def _records(text: str) -> Iterator[tuple[int, str]]:
    """Each record and its first line. A line break within quotes belongs to its cell."""
    parts: list[str] = []
    start, quotes = 0, 0
    lines = (line.strip(" \t\x1a") for line in re.split(r"\r*\n|\r", text))
    filled = [(number, line) for number, line in enumerate(lines, start=1) if line]
    for (number, line), (_, following) in pairwise([*filled, (0, '"end"')]):
        if not parts and not line.strip(',"'):
            continue
        start, quotes = start if parts else number, quotes + line.count('"')
        parts.append(line)
        # An inch mark also leaves the quotes odd, but its line still ends by closing a cell.
        closed = quotes % 2 == 0 or re.search(r'[^,]",*$|,""$', line[-200:])
        if closed and not _broken_at_inches(line, following, quotes):
            yield start, "\n".join(parts)
            parts, quotes = [], 0
    if parts:
        yield start, "\n".join(parts)


def _broken_at_inches(line: str, following: str, quotes: int) -> bool:
    """Whether a line ends in an inch mark, and the following one goes on with the same cell."""
    if not re.search(r'[\d¼½¾] ?""?$', line[-4:]):
        return False
    if '"' not in following:
        return quotes % 2 == 1
    return bool(re.match(r'(?:[^"]*[^",])?"(?:,"|,*$)|[^"]*\d"', following))


def _cells(record: str, width: int, path: Path, line: int) -> list[str]:
    """A record's cells. If all are quoted, "," parts them even where an inner quote is single."""
    quoted = record[1:-1].split('","')
    if len(quoted) == width and record[0] == record[-1] == '"':
        return [cell.replace('""', '"') for cell in quoted]
    try:
        return next(csv.reader([record], skipinitialspace=True))
    except csv.Error as error:
        raise line_error(path, line, f"{error}; check the row's quotes") from None


def _name(cells: list[str]) -> str:
    """A group or heading, without the marks that AGS3 puts before it."""
    return "".join(cells).strip('"*? ').upper()


def _row(path: Path, line: int, group: _Group, cells: list[str]) -> AgsRow:
    width = len(group.headings)
    if any(cells[width:]) or not width:
        reason = f"the row has {len(cells)} cells for the {width} headings of {group.name}"
        raise line_error(path, line, f"{reason}; check its quotes and commas")
    by_heading = dict(zip_longest(group.headings, cells[:width], fillvalue=""))
    return AgsRow(path, line, by_heading, dict(zip(group.headings, group.units, strict=False)))
