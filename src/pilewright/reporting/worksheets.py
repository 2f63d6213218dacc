"""Write tables and formulas to a workbook's sheets, row by row. A user's text stays text."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from pilewright.errors import InputError

_MOST_ROWS = 1_048_575
_NAME = re.compile(r"\b[a-z]\w*")


def add_sheet(book: Any, name: str, header: list[str]) -> Any:
    sheet = book.add_worksheet(name)
    sheet.add_write_handler(str, _write_text)
    sheet.write_row(0, 0, header, book.add_format({"bold": True, "bottom": 1}))
    sheet.freeze_panes(1, 1)
    for column, title in enumerate(header):
        sheet.set_column(column, column, max(12, len(title) + 2))
    return sheet


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> Any:
    """Write text as text. Left to itself, the library would make formulas and links of some."""
    return sheet.write_string(row, column, text, *style) if text else None


def add_table(book: Any, name: str, table: pd.DataFrame) -> None:
    if len(table) > _MOST_ROWS:
        raise InputError(f"The {name.lower()} have more rows than Excel holds; write them as CSV.")
    sheet = add_sheet(book, name, [str(column) for column in table])
    for row, values in enumerate(table.itertuples(index=False, name=None), start=1):
        sheet.write_row(row, 0, [value if value == value else None for value in values])


def substitute(expression: str, meanings: Mapping[str, str]) -> str:
    return _NAME.sub(lambda name: meanings.get(name[0], name[0]), expression)


def write_formula(
    sheet: Any, row: int, column: int, expression: str, cells: Mapping[str, str]
) -> None:
    """Write a formula with no stored value, so that a reader that cannot calculate shows no 0."""
    sheet.write_formula(row, column, "=" + substitute(expression, cells).replace(" ", ""), None, "")
