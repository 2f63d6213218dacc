"""What a table's columns may hold, and which header means which column."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import Any, Literal, Self

from pilewright.inputs.units import is_unit, split_unit, squash, unit_of, without_datum, words

_BRACKETED = re.compile(r"(.+?)[(\[](.*)[)\]]\W*", re.DOTALL)
_LONGEST = 120
_REMARKS = ("note", "remark", "comment")
LOAD_REMEDY = "give it as a positive force, and check its unit"


@dataclass(frozen=True, eq=False)
class Column:
    """A column that a table may have. Its name ends in its unit; its aliases do not.

    A `required` column must be there, and filled unless it allows `blanks`. Numbers lie `above`
    one bound, or from `low`, up to `high`. `choices` maps each allowed text to its other
    spellings. `remedy` is added to the message for a value out of bounds. A `minor` column only
    supports others, so it is passed over where headers leave a doubt. The unit of a `level`
    may name its datum, as "mOD" does. A `listed` text holds numbers, so its header may have a
    unit. A `verbatim` name is a user's own header, with any unit that it had. An `unused` text is
    only kept, so nothing in it is a fault.
    """

    name: str
    aliases: tuple[str, ...] = ()
    kind: Literal["number", "whole", "text", "flag"] = "number"
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    required: bool = False
    blanks: bool = False
    above: float | None = None
    low: float | None = None
    high: float | None = None
    remedy: str = ""
    minor: bool = False
    level: bool = False
    listed: bool = False
    verbatim: bool = False
    unused: bool = False

    @classmethod
    def measure(
        cls, name: str, high: float, *aliases: str, zero: bool = False, **more: Any
    ) -> Self:
        """A column of numbers up to `high`, which are positive or, with `zero`, not negative."""
        return cls(name, aliases, above=None if zero else 0, low=0, high=high, **more)

    @classmethod
    def text(cls, name: str, *aliases: str, **more: Any) -> Self:
        return cls(name, aliases, "text", **more)

    @cached_property
    def unit(self) -> str:
        if self.verbatim:
            return split_unit(self.name)[1] if self.numeric else ""
        return unit_of(self.name)

    @property
    def numeric(self) -> bool:
        return self.kind in ("number", "whole") and not self.choices

    @property
    def stem(self) -> str:
        if self.verbatim:
            return split_unit(self.name)[0] if self.unit else self.name
        return self.name.removesuffix(f"_{self.unit}")

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(squash(name) for name in (self.stem, *self.aliases))

    @cached_property
    def spellings(self) -> dict[str, str]:
        return {
            squash(spelling): choice
            for choice, others in self.choices.items()
            for spelling in (choice, *others)
        }


@dataclass(frozen=True)
class Heading:
    """A header that names a column, with its unit as written, or None if it gives none.

    Of several for one column the highest `rank` is meant: the column's own name, then one with a
    unit, then a bare name, then one with something else in brackets.
    """

    column: Column
    unit: str | None
    rank: int


@lru_cache(maxsize=4096)
def read_heading(header: str, columns: tuple[Column, ...]) -> Heading | None:
    by_key, parts = _by_key(columns), words(header[:_LONGEST])
    for own in columns:
        if own.verbatim and header.removeprefix("'") in (own.name, *own.aliases):
            return Heading(own, own.unit or None, 3)
    for cut in range(len(parts), 0, -1):
        if not (column := by_key.get("".join(parts[:cut]))):
            continue
        unit = re.sub(r"^in (?=[a-z])", "", " ".join(parts[cut:]))
        if parts == words(column.name) and (not column.unit or "_" in header):
            return Heading(column, column.unit or None, 3)
        if not unit:
            return Heading(column, "" if re.search(r"[(\[]-[)\]]", header) else None, 1)
        if (column.numeric or column.listed) and is_unit(
            without_datum(unit) if column.level else unit
        ):
            return Heading(column, unit, 2)
    bracketed = _BRACKETED.fullmatch(header[:_LONGEST])
    if bracketed and (column := by_key.get(squash(bracketed[1]))):
        return Heading(column, bracketed[2], 0)
    return None


@lru_cache(maxsize=64)
def _by_key(columns: tuple[Column, ...]) -> dict[str, Column]:
    """The columns by each of their names, and by pairs of them, as in "Relative density, Dr"."""
    pairs = {a + b: each for each in columns for a in each.keys for b in each.keys if len(a) > 3}
    found = pairs | {key: column for column in reversed(columns) for key in column.keys}
    # A user's own "d" and "D" are told apart only as they were written.
    times = Counter(key for column in columns if column.verbatim for key in column.keys)
    return {key: column for key, column in found.items() if times[key] < 2}


def is_remark(header: str) -> bool:
    """Whether a header starts with "note" or the like, which says that it is no input."""
    return squash(header[:_LONGEST]).startswith(_REMARKS)


def near_miss(column: Column, headers: Sequence[str]) -> str | None:
    """An unknown header that looks like an attempt at this column's name."""
    return next((header for header in headers if _resembles(header, column)), None)


@lru_cache(maxsize=4096)
def _resembles(header: str, column: Column) -> bool:
    """Whether a header is a misspelling of a column's name, or has all of its telling words."""
    parts, name = words(header[:_LONGEST]), words(column.stem)
    if not parts or is_remark(header) or parts[0] == "moment":  # It is no slip for "movement".
        return False
    telling = column.required or column.kind == "flag" or (column.numeric and len(name) > 1)
    if telling and all(
        any(part == word or (len(part) > 2 and word.startswith(part)) for part in parts)
        for word in name
    ):
        return True
    stems = {"".join(parts[:cut]) for cut in range(1, len(parts)) if is_unit("".join(parts[cut:]))}
    return any(
        SequenceMatcher(None, stem, key).ratio() >= 0.83
        for stem in {"".join(parts), *stems}
        for key in column.keys
        if len(key) > 4
    )
