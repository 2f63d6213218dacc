"""Flaws in a log. Each costs its own row or hole, and is told beside any answer from that log."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pilewright.errors import Fault, InputError, Note, place_name
from pilewright.ground.logs import Hole, list_names

_MOST_TOLD = 6


def warning(fault: Note, outcome: str, code: str = "row_left_out") -> Note:
    """A fault with its place, and what was done about it."""
    if isinstance(fault, Fault):
        fault = replace(fault, file=Path(fault.file).name)
    return Note(code, f"{fault} {outcome}", fault.field, fault.file, fault.row)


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


def told(holes: Sequence[Hole]) -> list[Hole]:
    """The holes of one file, each with a list of warnings that is short enough to be read.

    A hole that lost all its tests takes no part in an answer, so the others speak of it.
    """
    lost = [
        hole
        for hole in holes
        if not hole.tested and any(note.code == "test_left_out" for note in hole.warnings)
    ]
    holes = [replace(hole, warnings=_shortened(hole.warnings)) for hole in holes]
    if not lost:
        return holes
    cause = next(note for note in lost[0].warnings if note.code == "test_left_out")
    text = f"No test could be read in {list_names(lost)}, which may be weaker ground. {cause}"
    note = replace(cause, code="hole_left_out", text=text)
    return [warned(hole, note) if hole.tested else hole for hole in holes]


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
