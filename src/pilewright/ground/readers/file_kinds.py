"""What a file seems to be, when it is given as a log and is none."""

import re
from collections.abc import Sequence
from pathlib import Path

from pilewright.errors import InputError
from pilewright.inputs.sheets import Sheet
from pilewright.inputs.text import opening, unreadable
from pilewright.inputs.units import words

_WANTED = "give the log as AGS, GEF, BRO-XML or SGF, or as a table in CSV, text or Excel"
_SIGNATURES = {
    "a PDF": rb"%PDF-",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*",
    "a drawing": rb"AC10\d\d",
    "a database, such as a gINT project": rb".{4}Standard (?:Jet|ACE) DB|SQLite format",
    "a compressed archive": rb"\x1f\x8b|7z\xbc\xaf|Rar!",
    "a web page": rb"(?i)\W*<(?:!doctype html|html)",
    "a text document": rb"\{\\rtf",
    "JSON": rb'\W*?(?:\[\s*)?\{\s*"',
    "a well log in LAS": rb"(?i)(?:#.*?\n)*\s*~V",
}
_OF_ZIPS = {".docx": "a text document", ".odt": "a text document", ".zip": "a compressed archive"}
_TELLING_WORDS = {
    "a load test": ({"load", "force"}, {"settlement", "displacement", "movement", "gauge", "dial"}),
    "a schedule of piles or anchors": ({"diameter", "helix"}, {"length", "load", "installation"}),
    "a dissipation test": ({"time"}, {"u", "u2", "pore"}),
}


def refuse_other_formats(path: Path) -> None:
    """Refuse a file whose first bytes, or whose name, show a format that holds no log."""
    start = opening(path, as_written=True)
    kinds = [kind for kind, mark in _SIGNATURES.items() if re.match(mark, start, re.DOTALL)]
    if start.startswith(b"PK") and path.suffix.lower() in _OF_ZIPS:
        kinds.append(_OF_ZIPS[path.suffix.lower()])
    if kinds:
        raise unreadable(path, f"seems to be {kinds[0]}; {_WANTED}")


def refuse_other_tables(sheets: Sequence[Sheet], has_depths: bool) -> None:
    """Refuse a table with no tests, if it looks like another kind or has no column of depths."""
    first = sheets[0]
    opening_rows = [*first.preamble.values(), first.header, *list(first.rows.values())[:10]]
    for row in opening_rows:
        found = {word for cell in row for word in words(str(cell)[:200])}
        for kind, (some, others) in _TELLING_WORDS.items():
            if found & some and found & others:
                raise unreadable(Path(first.file), f"seems to be {kind}, and no log; {_WANTED}")
    if not has_depths:
        start = (first.separator or ",").join(map(str, first.header))
        raise InputError(
            f"{first.place} has no header row that names the columns of a log: Depth with its "
            f"unit, and N, su or qc. Its row {first.header_row} is {start[:60]!r}.",
            code="missing_column",
            file=first.file,
        )
