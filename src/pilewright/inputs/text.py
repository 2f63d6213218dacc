"""A user's file as bytes or text, within the size limit."""

from os import PathLike
from pathlib import Path

from charset_normalizer import from_bytes

from pilewright.errors import InputError

MAX_BYTES = 50_000_000
_OPENING_BYTES = 400


class Upload(type(Path())):  # type: ignore[misc]
    """A file that is held in memory, under its name. Readers take it as they do a path."""

    content: bytes


def as_path(source: str | PathLike[str]) -> Path:
    """A file's name as a path. An `Upload` stays one."""
    return source if isinstance(source, Path) else Path(source)


def unreadable(path: Path, what: str) -> InputError:
    return InputError(f"{path} {what}.", code="unreadable", file=path)


def too_large(path: Path, what: str) -> InputError:
    return InputError(f"{path} {what}.", code="too_large", file=path)


def read_bytes(path: Path, most: int = MAX_BYTES + 1) -> bytes:
    if isinstance(path, Upload):
        data = path.content[:most]
    elif not path.exists():
        raise InputError(f"There is no file {path}; check its name and folder.", file=path)
    elif path.is_dir():
        raise unreadable(path, "is a folder; name a file in it")
    else:
        with path.open("rb") as file:
            data = file.read(most)
    if len(data) > MAX_BYTES:
        raise too_large(path, f"is larger than the limit of {MAX_BYTES // 10**6} MB; split it")
    return data


def opening(path: Path, *, as_written: bool = False) -> bytes:
    """A file's first bytes, by which its format is known. Those of UTF-16 lose their zeros."""
    start = read_bytes(path, _OPENING_BYTES)
    return start if as_written else start.replace(b"\0", b"")


def decode(data: bytes, path: Path) -> str:
    """Unicode or Windows Western text. Among all code pages, short tables are often mistaken."""
    encodings = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
    matches = from_bytes(data, cp_isolation=encodings, threshold=10)
    # Bytes are seldom valid UTF-8 by chance, though a rare sign makes the library rank it low.
    match = min(matches, key=lambda m: m.encoding != "utf_8", default=None)
    if match is None or "\0" in str(match):
        raise unreadable(path, "is not a text file; save it as CSV (UTF-8) or as .xlsx")
    return str(match)


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)
