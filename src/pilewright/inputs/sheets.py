"""CSV files and workbooks as sheets of cells, cut at the row that holds the header."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from pilewright.errors import Fault, InputError, place_name
from pilewright.inputs.aligned import split_aligned
from pilewright.inputs.columns import Column, Heading, read_heading
from pilewright.inputs.error_cells import is_error
from pilewright.inputs.text import decode, read_bytes, too_large, unreadable

MAX_ROWS = 500_000
MAX_COLUMNS = 500
MAX_CELLS = 20_000_000
MAX_UNPACKED_BYTES = 400_000_000
_TOO_LONG = f"has more than the limit of {MAX_ROWS:,} rows; split it"
_HEADER_WITHIN = 100
_SEPARATORS = ",;\t|"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_QUANTITY = re.compile(r"\d[\d.,]*\s*[^\d\s]{0,8}\d?")
_NUMBERED_LINE = re.compile(r" *[-+]?\d")
_SPACED_NUMBERS = re.compile(r" *[-+]?[\d.,]*\d +[-+]?\d")
_QUOTED = re.compile(r'(?:^| )"[^"\n]*"(?: |\r?$)', re.MULTILINE)
_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')

Row = Sequence[Any]


@dataclass(frozen=True, eq=False)
class Sheet:
    """A CSV file or one sheet of a workbook: its header, and the rows below by their number."""

    file: str
    name: str
    header: list[str]
    header_row: int
    rows: dict[int, Row]
    separator: str
    preamble: dict[int, Row] = field(default_factory=dict)
    """The titles and comments above the header."""
    hidden: tuple[str, ...] = ()
    """The names of its workbook's hidden sheets, which are not read."""

    @property
    def place(self) -> str:
        return place_name(self.file, self.name)

    def names(self, columns: tuple[Column, ...]) -> set[str]:
        return {heading.column.name for heading in _headings(self.header, columns)}

    def renamed(self, position: int, name: str) -> "Sheet":
        return replace(self, header=[*self.header[:position], name, *self.header[position + 1 :]])

    def passing_over(self, position: int) -> "Sheet":
        """The sheet with one column marked as a note, which is not read."""
        return self.renamed(position, f"note {self.header[position]}")


def read_sheets(path: Path, columns: tuple[Column, ...]) -> list[Sheet]:
    """Every visible sheet that is not empty. Its header is the row that names the `columns`."""
    data = read_bytes(path)
    hidden: tuple[str, ...] = ()
    if data.startswith(_WORKBOOKS):
        grids, hidden = _workbook(data, path)
        separator = ""
    else:
        text = decode(data, path)
        separator = _separator(text[:30_000], columns)
        grids = {"": _delimited(text, separator, columns, path)}
    sheets = [s for name in grids if (s := _cut(path, name, grids[name], columns, separator))]
    if not sheets:
        raise unreadable(path, "is empty; it needs a header row and rows of values")
    return [replace(sheet, hidden=hidden) for sheet in sheets]


def sheets_named(sheets: Sequence[Sheet], names: Sequence[str]) -> list[Sheet]:
    """The sheets of one file that have these names, in any letter case; with no names, all."""
    known = {sheet.name.strip().casefold(): sheet for sheet in sheets}
    wanted = {name.strip().casefold(): name for name in names}
    for name in (wanted[key] for key in wanted if key not in known):
        choices = ", ".join(repr(sheet.name) for sheet in sheets if sheet.name)
        remedy = f"choose from {choices}" if choices else "it is no workbook"
        text = f"{sheets[0].file} has no sheet {name!r}; {remedy}."
        raise InputError(text, code="unreadable", file=sheets[0].file)
    return [sheet for key, sheet in known.items() if key in wanted or not wanted]


def _headings(row: Row, columns: tuple[Column, ...]) -> list[Heading]:
    texts = [cell for cell in row[:MAX_COLUMNS] if isinstance(cell, str)]
    names = {column.name for column in columns}
    texts = [text for text in texts if not text[:1].isdigit() or text in names]
    return [heading for text in texts if (heading := read_heading(text, columns))]


def _score(row: Row, columns: tuple[Column, ...]) -> int:
    """How much a row looks like the header. A name with its unit counts twice."""
    return sum({each.column: 1 + (each.rank > 1) for each in _headings(row, columns)}.values())


def _cut(
    path: Path, name: str, grid: list[Row], columns: tuple[Column, ...], separator: str
) -> Sheet | None:
    rows = {number: row for number, row in enumerate(grid, 1) if _has_values(row)}
    if not rows:
        return None
    if max(map(len, rows.values())) > MAX_COLUMNS:
        raise too_large(path, f"has more than {MAX_COLUMNS} columns; remove those not needed")
    scores = {number: _score(rows[number], columns) for number in islice(rows, _HEADER_WITHIN)}
    for number in _titles({number: rows[number] for number in scores}, columns):
        del scores[number]
    top = next(number for number in scores if scores[number] >= 0.75 * max(scores.values()))
    below = {number: row for number, row in rows.items() if number > top and row != rows[top]}
    header = [str(cell).strip() for cell in rows[top]]
    above = {number: row for number, row in enumerate(grid[: top - 1], 1) if any(row)}
    return Sheet(str(path), name, header, top, below, separator, above)


def _titles(rows: dict[int, Row], columns: tuple[Column, ...]) -> list[int]:
    """The rows that name some columns and are yet titles, as "Pile, TP1, Diameter, 600 mm" is.

    They stand above a row of names alone, of which one is required. Each gives a quantity after
    its name, or else stands clear of that row and has no required name.
    """

    def has_required(row: Row) -> bool:
        return any(heading.column.required for heading in _headings(row, columns))

    def gives_quantity(cells: list[str]) -> bool:
        names = [name for name, value in pairwise(cells) if _QUANTITY.fullmatch(value)]
        return any(heading.column.numeric for heading in _headings(names, columns))

    filled = {n: [text for cell in row if (text := str(cell).strip())] for n, row in rows.items()}
    for header, cells in filled.items():
        numbers = sum(text[0].isdigit() for text in cells)
        if 2 * numbers > len(cells) and not _headings(cells, columns):
            break  # The values have begun.
        if cells[1:] and not numbers and has_required(cells):
            return [
                number
                for number, above in filled.items()
                if number < header
                and (gives_quantity(above) or (number < header - 1 and not has_required(above)))
            ]
    return []


def _has_values(row: Row) -> bool:
    """Whether a row is neither empty nor a lone comment that starts with #."""
    cells = (text for cell in row if (text := str(cell).strip()))
    first = next(cells, None)
    if first is None:
        return False
    return not first.startswith("#") or is_error(first) or next(cells, None) is not None


def _separator(start: str, columns: tuple[Column, ...]) -> str:
    """The separator that makes the best header of some line. A space must part the numbers too."""

    def score(separator: str) -> int:
        top = islice(filter(any, _records(start, separator, columns)), _HEADER_WITHIN)
        return max((_score(row, columns) for row in top), default=0)

    separator = max(_SEPARATORS, key=score)
    numbered = [line for line in start.splitlines() if _NUMBERED_LINE.match(line)]
    spaced = [line for line in numbered if _SPACED_NUMBERS.match(line)]
    mostly_spaced = 2 * len(spaced) > len(numbered)
    if mostly_spaced and not set(_SEPARATORS) & set("".join(spaced)):
        return " "
    best = score(separator)
    return " " if (mostly_spaced or best < 2) and score(" ") > max(best, 1) else separator


def _delimited(text: str, separator: str, columns: tuple[Column, ...], path: Path) -> list[Row]:
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS + _HEADER_WITHIN:
        raise too_large(path, _TOO_LONG)
    if text.count(separator) > MAX_CELLS:
        raise too_large(path, f"has more than the limit of {MAX_CELLS:,} cells; split it")
    rows: list[Row] = []
    try:
        rows.extend(map(tuple, _records(text, separator, columns, strict=True)))
    except csv.Error:
        text = "a quotation mark is not closed at the end of its cell; close it or remove it"
        raise InputError(Fault("unreadable", text, file=str(path), row=len(rows) + 1)) from None
    return rows


def _records(
    text: str, separator: str, columns: tuple[Column, ...], strict: bool = False
) -> Iterable[Row]:
    lines: Iterable[str] = io.StringIO(text, newline="")
    if separator == " " and not _QUOTED.search(text):
        return split_aligned(list(lines), lambda cells: _score(cells, columns))
    if separator == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _workbook(data: bytes, path: Path) -> tuple[dict[str, list[Row]], tuple[str, ...]]:
    """The cells of each visible sheet, and the names of the hidden ones."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if data.startswith(b"PK"):
            _refuse_huge(zipfile.ZipFile(io.BytesIO(data)), path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        visible = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible]
        hidden = tuple(about.name for about in sheets if about.name not in visible)
        return {name: _cells(book, name, path) for name in visible}, hidden
    except (CalamineError, zipfile.BadZipFile) as error:
        remedy = "save it again as .xlsx, without a password"
        raise unreadable(path, f"cannot be opened as a workbook ({error}); {remedy}") from None


def _refuse_huge(archive: zipfile.ZipFile, path: Path) -> None:
    """Refuse a workbook by its stated sizes, since opening a sheet fills its whole extent."""
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise too_large(path, f"unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB; split it")
    for name in archive.namelist():
        with archive.open(name) as part:
            extent = _EXTENT.search(part.read(4096))
        if extent:
            width = sum((letter - 64) * 26**k for k, letter in enumerate(reversed(extent[1])))
            if width * int(extent[2]) > MAX_CELLS:
                raise too_large(
                    path,
                    f"has a sheet that reaches cell {(extent[1] + extent[2]).decode()}, "
                    f"over the limit of {MAX_CELLS:,} cells; copy the table to a new workbook",
                )


def _cells(book: Any, name: str, path: Path) -> list[Row]:
    """A sheet's rows as on screen: an error as its text, and a merged cell in each of its rows."""
    from python_calamine import CellError

    tells_merges = path.suffix.lower() != ".ods"
    sheet = book.get_sheet_by_name(name, load_merged_cells=tells_merges)
    if sheet.height > MAX_ROWS + _HEADER_WITHIN:
        raise too_large(path, f"(sheet {name!r}) {_TOO_LONG}")
    grid = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if tells_merges else ():
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return [
        tuple(_error_text(cell.value) if type(cell) is CellError else cell for cell in row)
        for row in grid
    ]


def _error_text(written: str) -> str:
    return written if is_error(written) else "#ERROR!"
