"""The column of a depth table that holds its soils, under a name that is not a usual one."""

import re

from pilewright.errors import Fault, InputError, Note
from pilewright.ground.descriptions import UNKNOWN, classify
from pilewright.inputs.columns import Column, is_remark, read_heading
from pilewright.inputs.sheets import Sheet

_OF_SOIL = re.compile(r"soil|lith|strat|desc|material|geol|uscs|class|legend|layer", re.IGNORECASE)
_MAIN = re.compile(r"major|main|primary|principal", re.IGNORECASE)
_LESSER = re.compile(r"minor|secondary", re.IGNORECASE)
_CELLS_TRIED = 200


def find_soil_column(sheet: Sheet, columns: tuple[Column, ...]) -> tuple[Sheet, tuple[Note, ...]]:
    """The sheet with such a column named as its description, and a note that says so.

    A column of soils is never passed over, or its peat would take the class given with the pile.
    """
    if sheet.names(columns) & {"description", "soil_class"}:
        return sheet, ()
    found = {
        at: header
        for at, header in enumerate(sheet.header)
        if (is_remark(header) or not read_heading(header, columns)) and _holds_soils(sheet, at)
    }
    if not found:
        return sheet, ()
    named = [at for at in found if _OF_SOIL.search(found[at]) and not _LESSER.search(found[at])]
    named = [at for at in named if _MAIN.search(found[at])] or named
    if len(named) != 1:
        names = " and ".join(
            repr(header) if header else f"column {at + 1}" for at, header in found.items()
        )
        text = (
            f"there is no column Soil, but the cells of {names} name soils; rename the right one "
            "to Soil or, if there is none, start each name with 'note '"
        )
        raise InputError(Fault("missing_column", text, "description", sheet.file, sheet=sheet.name))
    note = Note("soil_column", f"The soil is read from the column {found[named[0]]!r}.")
    return sheet.renamed(named[0], "description"), (note,)


def _holds_soils(sheet: Sheet, at: int) -> bool:
    """Whether half of a column's texts name a soil or, in one of remarks, half of its rows."""
    header = sheet.header[at]
    if re.match(r"note\W+\w", header, re.IGNORECASE):
        return False
    cells = [str(row[at]).strip() if at < len(row) else "" for row in sheet.rows.values()]
    cells = (cells if is_remark(header) else [*filter(None, cells)])[:_CELLS_TRIED]
    soils = sum(classify(cell)[0] != UNKNOWN for cell in cells)
    return soils > 0 and (2 * soils >= len(cells) or bool(_OF_SOIL.search(header)))
