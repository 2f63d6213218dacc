"""What a file of load tests says of its piles, in columns or in the titles above them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np

from pilewright.errors import InputError, Note
from pilewright.inputs.cells import as_text
from pilewright.inputs.checking import InputTable
from pilewright.inputs.columns import Column, read_heading
from pilewright.inputs.notes import Wording, measured
from pilewright.inputs.numbers import split_number
from pilewright.inputs.sheets import Sheet
from pilewright.inputs.units import factor_to, is_unit, split_unit

OVERRULED = "overruled"
_SAME = 0.005
"""Sizes that differ by a smaller share are one size, rounded or in other units."""


def describe_piles(table: InputTable, columns: tuple[Column, ...]) -> dict[str, dict[str, Any]]:
    """What each pile's rows say of it. They may say it once, but may not disagree."""
    rows = table.frame(["pile_id", *(column.name for column in columns)])
    rows = rows.set_index("pile_id").replace("", None)
    for column in columns:
        values = rows[column.name].reset_index(drop=True)
        if not column.numeric and values.notna().any():
            values = values.map(lambda value: str(value).casefold(), na_action="ignore")
        times = values.groupby([table["pile_id"], values]).transform("size").fillna(0)
        commonest = values[times.groupby(table["pile_id"]).transform("idxmax")].to_numpy()
        reason = "other rows of this pile have something else; make them agree, or name each pile"
        table.reject((values.notna() & (values != commonest)).to_numpy(), column.name, reason)
    table.faults.check()
    first = rows.groupby(level=0, sort=False).first()
    return {str(name): pile.dropna().to_dict() for name, pile in first.iterrows()}


def merged(
    pile_id: str, sources: Mapping[str, Mapping[str, Any]]
) -> tuple[dict[str, Any], list[Note]]:
    """What several sources say of one pile, with a note on each value that a later one overrules.

    `sources` are keyed by what a note calls them.
    """
    pile, origins, notes = dict[str, Any](), dict[str, str](), []
    for origin, values in sources.items():
        for name, value in values.items():
            if name in pile and not _same(pile[name], value):
                notes.append(
                    _overruled(pile_id, name, (value, origin), (pile[name], origins[name]))
                )
            pile[name] = value
            origins[name] = origin
    return pile, notes


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, str) or isinstance(other, str):
        return str(one).casefold() == str(other).casefold()
    return bool(np.isclose(one, other, rtol=_SAME, atol=0))


def _overruled(pile_id: str, name: str, used: tuple[Any, str], unused: tuple[Any, str]) -> Note:
    stem, unit = split_unit(name)

    def given(q: Wording, value: Any, origin: str) -> str:
        is_quantity = unit and not isinstance(value, str)
        return f"{q(value, unit, '.4g') if is_quantity else value} from {origin}"

    def words(q: Wording) -> str:
        what = f"{pile_id or 'The pile'}'s {stem.replace('_', ' ')}"
        return f"{what} is taken as {given(q, *used)}, and NOT {given(q, *unused)}."

    return measured(OVERRULED, words, name)


def read_titles(sheet: Sheet, columns: tuple[Column, ...]) -> tuple[dict[str, float], list[Note]]:
    """The quantities that titles such as "Dia., 600 mm" or "Length (m): 15" give, with notes.

    One whose unit or value is unclear, or that is given twice, is named and not read.
    """
    titles = _titles(sheet, columns)
    found, read, unread = {}, [], []
    for column, given in titles.items():
        value, *others = {value for _, value in given}
        if value is None or others:
            unread += [repr(title) for title, _ in given]
        else:
            found[column.name] = value
            read.append(repr(given[0][0]))
    where = f" of sheet {sheet.name!r}" if sheet.name else ""
    notes = []
    if read:
        notes.append(Note("titles_read", f"Read from the titles{where}: {', '.join(read)}."))
    if unread:
        text = f"Titles{where} not read, as their value or unit is unclear: {', '.join(unread)}."
        notes.append(Note("unused_titles", text))
    return found, notes


def unread_titles(sheet: Sheet, columns: tuple[Column, ...]) -> list[Note]:
    """A note that names the titles which give a quantity, for a reader that takes columns alone."""
    titles = [repr(title) for given in _titles(sheet, columns).values() for title, _ in given]
    text = f"Titles of {sheet.place} not read, as columns give the piles: {', '.join(titles)}."
    return [Note("unused_titles", text)] if titles else []


def _titles(
    sheet: Sheet, columns: tuple[Column, ...]
) -> dict[Column, list[tuple[str, float | None]]]:
    """The titles that name each quantity, as written and with their values if those are clear."""
    quantities = tuple(column for column in columns if column.numeric and column.unit)
    titles = dict[Column, list[tuple[str, float | None]]]()
    for row in sheet.preamble.values():
        parts = [part.strip("# ") for cell in row for part in re.split("[:=;]", as_text(cell))]
        parts = [part for part in parts if part]
        for (label, text), after in zip(pairwise(parts), [*parts[2:], ""], strict=False):
            if text[0].isdigit() and (heading := read_heading(label, quantities)):
                unit = heading.unit or (after if is_unit(after) else "")
                value = _quantity(text, unit, heading.column)
                titles.setdefault(heading.column, []).append((f"{label} {text}", value))
    return titles


def _quantity(text: str, unit: str, column: Column) -> float | None:
    with suppress(InputError):
        number, written = split_number(text)
        value = number * factor_to(column.unit, written or unit)
        if 0 < value <= (column.high or value):
            return value
    return None
