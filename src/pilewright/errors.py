"""Notes, faults and errors as data. They become a message only where they are shown."""

import dataclasses
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

_ROWS_SHOWN, _FAULTS_SHOWN = 10, 60


@dataclass(frozen=True)
class Note:
    """Something to tell a user about an input or an answer.

    A program goes by `code`, and a person reads `text`. `field` (a column), `file` and `row` say
    what the note is about, where they apply.
    """

    code: str
    text: str
    field: str = ""
    file: str = ""
    row: Hashable | None = None
    us_text: str = dataclasses.field(default="", kw_only=True, repr=False, compare=False)
    """The text in US units, if it has any quantity."""

    def __str__(self) -> str:
        return self.text

    def in_units(self, units: str) -> Self:
        return (
            dataclasses.replace(self, text=self.us_text) if units == "us" and self.us_text else self
        )


@dataclass(frozen=True)
class Fault(Note):
    """A note on what is wrong at one place in a table or a log. `text` gives cause and remedy."""

    sheet: str = ""
    more_rows: tuple[Hashable, ...] = ()
    header: str = ""
    """What the input calls `field`."""
    value: str = ""
    """The cell as it was written, or "blank"."""
    mentions: tuple[str, ...] = ()
    """Columns that `text` names, which a command or a form may know by other names."""
    row_word: str = "row"

    def __str__(self) -> str:
        rows = () if self.row is None else (self.row, *self.more_rows)
        cell = f"{self.header} is {self.value}: " if self.value else ""
        place = place_name(self.file, self.sheet, rows, self.row_word)
        return f"{place}: {cell}{self.text.removesuffix('.')}."


def place_name(file: str, sheet: str = "", rows: Sequence[Hashable] = (), word: str = "row") -> str:
    """A place in a user's input, in words: "site.xlsx, sheet 'Piles', rows 3, 7"."""
    place = f"{file}, sheet {sheet!r}" if sheet else file or "The table"
    if len(rows) < 2:
        return f"{place}, {word} {rows[0]}" if rows else place
    more = f" and {len(rows) - _ROWS_SHOWN:,} more" if len(rows) > _ROWS_SHOWN else ""
    return f"{place}, {word}s {', '.join(map(str, rows[:_ROWS_SHOWN]))}{more}"


class PilewrightError(Exception):
    """An error that the user can put right. Commands print its message with no traceback."""


class InputError(PilewrightError, ValueError):
    """A file, table, setting or value that cannot be used. `faults` lists all that is wrong.

    A plain sentence becomes a note with the given `code`, `field` and `file`.
    """

    def __init__(
        self, *faults: Note | str, code: str = "invalid", field: str = "", file: object = ""
    ) -> None:
        notes = (Note(code, f, field, str(file)) if isinstance(f, str) else f for f in faults)
        self.faults = tuple(dict.fromkeys(notes))
        lines = [str(fault) for fault in self.faults]
        if len(lines) > _FAULTS_SHOWN + 1:
            lines[_FAULTS_SHOWN:] = [f"There are {len(lines) - _FAULTS_SHOWN} more faults."]
        super().__init__("\n".join(lines))


def require_format(found: object, newest: int, what: str) -> None:
    """Refuse a stored file whose format version this release does not know."""
    if found not in range(1, newest + 1):
        raise InputError(
            f"{what} has format version {found}, and this release reads up to {newest}; "
            "upgrade Pilewright to open it.",
            code="newer_format",
        )


class Faults(list[Note]):
    """The faults found so far."""

    @contextmanager
    def gather(self) -> Iterator[None]:
        """Keep the faults of a step that fails, so that the next step is checked too."""
        try:
            yield
        except InputError as error:
            self.extend(error.faults)

    def check(self) -> None:
        if self:
            raise InputError(*self)
