"""Flaws in a log. Each costs its own row or hole, and is told beside any answer from that log."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from pilewright.errors import InputError, Note, place_name
from pilewright.ground.logs import Hole, list_names

_MOST_TOLD = 6


@dataclass(frozen=True)
class Flaw(Note):
    """A warning that words a `fault` with its place, and with what was done about it."""

    fault: Note = field(kw_only=True, repr=False, compare=False)


def warning(fault: Note, outcome: str, code: str = "row_left_out") -> Flaw:
    placed = replace(fault, file=Path(fault.file).name)
    return Flaw(code, f"{placed} {outcome}", fault.field, placed.file, fault.row, fault=fault)


@contextmanager
def set_aside(faults: list[Note]) -> Iterator[None]:
    """Keep the faults of one row or hole and go on. A file that is too large is still refused."""
    try:
        yield
    except InputError as error:
        if error.faults[0].code == "too_large":
            raise
        faults.extend(error.faults)


def warned(hole: Hole, *warnings: Note) -> Hole:
    return replace(hole, warnings=(*hole.warnings, *warnings)) if warnings else hole


def without_tests(hole: Hole, faults: Sequence[Note]) -> Hole:
    """A hole that its faults leave with nothing to go by."""
    warnings = (warning(fault, "The hole is left out.", "test_left_out") for fault in faults)
    return warned(replace(hole, layers=(), tests=(), strengths=(), assumptions=()), *warnings)


def unread_columns(headers: Sequence[str]) -> tuple[Note, ...]:
    text = f"Columns that are not read: {', '.join(headers)}."
    return (Note("unused_columns", text),) if headers else ()


def told(holes: Sequence[Hole]) -> list[Hole]:
    """The holes of one file, each with a list of warnings that is short enough to be read.

    A hole that lost all its tests takes no part in an answer, so the others speak of it. If there
    are no others, its flaws refuse the file.
    """
    lost = [hole for hole in holes if not hole.tested and _lost_tests(hole)]
    if lost and not any(hole.tested for hole in holes):
        raise InputError(*(note.fault for hole in lost for note in _lost_tests(hole)))
    holes = [replace(hole, warnings=_shortened(hole.warnings)) for hole in holes]
    if not lost:
        return holes
    cause = _lost_tests(lost[0])[0]
    text = f"No test could be read in {list_names(lost)}, which may be weaker ground. {cause}"
    note = replace(cause, code="hole_left_out", text=text)
    return [warned(hole, note) if hole.tested else hole for hole in holes]


def _lost_tests(hole: Hole) -> list[Flaw]:
    flaws = (note for note in hole.warnings if isinstance(note, Flaw))
    return [flaw for flaw in flaws if flaw.code == "test_left_out"]


def _shortened(warnings: Sequence[Note]) -> tuple[Note, ...]:
    """The first few warnings on rows in full, and the rows of the rest."""
    warnings = list(dict.fromkeys(warnings))
    of_rows = [note for note in warnings if note.code in ("row_left_out", "test_left_out")]
    rest = of_rows[_MOST_TOLD:]
    if len(rest) < 2:
        return tuple(warnings)
    place = place_name(rest[0].file, rows=[note.row for note in rest if note.row], word="line")
    summary = replace(rest[0], text=f"{len(rest):,} more rows are left out: {place}.")
    untold = set(rest)
    return (*(note for note in warnings if note not in untold), summary)
