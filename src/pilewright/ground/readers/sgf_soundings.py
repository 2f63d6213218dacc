"""The soundings of a file in the format of the Swedish Geotechnical Society (SGF 3:2012E)."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from pilewright.errors import InputError, Note
from pilewright.ground.logs import Hole
from pilewright.ground.readers.flaws import set_aside, warning, without_tests
from pilewright.ground.readers.soundings import MOST_READINGS, Recording, with_sounding
from pilewright.ground.readers.water import Logged, WaterLevel
from pilewright.inputs import placeholders
from pilewright.inputs.ags import line_error
from pilewright.inputs.text import opening, read_text, too_large, unreadable

_CONE_METHODS = ("7", "07", "107A", "107B")
_OTHER_METHODS = {
    "a weight sounding": ("2", "101", "102"),
    "dynamic probing": ("8", "9", "108A", "108B", "108C", "108D", "108E"),
    "a rock or total sounding": ("12", "24", "41", "42", "71", "72", "73"),
    "a vane test": ("13",),
    "a rotary pressure sounding": ("23",),
    "a dissipation test": ("35",),
}
_HEADER_KEY = re.compile(r"(?:HM|HK|HO|HG|HZ|MA|IE)=")
_LIBRARY_ERRORS = (ValueError, ArithmeticError, IndexError, TypeError)


@dataclass
class _Section:
    """One test of a file: the line on which it starts, its header, and its numbered records."""

    line: int
    header: list[str] = field(default_factory=list)
    records: list[tuple[int, str]] = field(default_factory=list)

    @property
    def method(self) -> str:
        found = re.search(r"(?:^|,)HM=\s*(\w+)", ",".join(self.header))
        return found[1].upper() if found else ""

    @property
    def kind(self) -> str:
        names = (name for name, codes in _OTHER_METHODS.items() if self.method in codes)
        return next(
            names, f"a test of method {self.method}" if self.method else "a test with no HM"
        )


def is_sgf(path: Path) -> bool:
    return bool(re.match(rb"\W*?\$\s+[A-Z]{2}\w?=", opening(path)))


def read_sgf_holes(path: Path) -> list[Logged]:
    """Each cone test of a file. A second one at the same point is the hole NAME/2."""
    sections = list(_sections(read_text(path)))
    cones = [each for each in sections if each.method in _CONE_METHODS]
    others = ", ".join(f"{s.kind} on line {s.line}" for s in sections[:20] if s not in cones)
    if not cones:
        raise unreadable(path, f"has {others or 'no test'}; of SGF files, only cone tests are read")
    notes = (Note("unused_tests", f"Tests that are not read: {others}."),) if others else ()
    holes: list[Logged] = []
    seen: Counter[str] = Counter()
    for section in cones:
        hole = Hole(path.stem, path.name, 0, (), (), notes)
        faults: list[Note] = []
        with set_aside(faults):
            method = _method(path, section)
            name = (method.borehole_name or "").strip() or path.stem
            seen[name] += 1
            hole = replace(hole, name=f"{name}/{seen[name]}" if seen[name] > 1 else name)
            holes.append(_sounded(hole, method, section, path))
        if faults:
            holes.append((without_tests(hole, faults), []))
    return holes


def _sections(text: str) -> Iterator[_Section]:
    """A line of $ starts a test's header, one of # its records, and #$ ends them."""
    section, in_records = _Section(1), False
    for number, line in enumerate(map(str.strip, io.StringIO(text, newline=None)), start=1):
        if line == "$" or (line == "#" and in_records):
            if section.header:
                yield section
            section = _Section(number, [] if line == "$" else section.header)
            in_records = line == "#"
        elif line in ("#", "£", "€"):
            in_records = line == "#"
        elif line == "#$":
            if section.header:
                yield section
            section, in_records = _Section(number), True  # a key to the remarks may follow
        elif line.strip("\x1a") and in_records:
            section.records.append((number, line))
        elif line:
            section.header.append(line)
    if section.header:
        yield section


def _method(path: Path, section: _Section) -> Any:
    """The header, less the fields that are not used, so that a mistyped date costs nothing."""
    from sgf_parser import Parser

    fields = re.split(r",(?=[A-Za-z])", ",".join(section.header))
    used = ",".join(each.rstrip(", ") for each in fields if _HEADER_KEY.match(each))
    try:
        return Parser().parse(io.StringIO(f"$\n{used}\n#\n"))[0]
    except _LIBRARY_ERRORS:
        reason = f"the header has {used[:80]!r}; check that HO, HG, HZ and MA are numbers"
        raise line_error(path, section.line, reason) from None


def _sounded(hole: Hole, method: Any, section: _Section, path: Path) -> Logged:
    if len(section.records) > MOST_READINGS:
        raise too_large(path, f"has a sounding of over {MOST_READINGS:,} readings, the limit")
    faults: list[Note] = []
    values = _readings(method, section.records, path, faults)
    names = ("length_m", "qc_mpa", "fs_kpa", "u2_kpa", "tilt_deg")
    columns = dict(zip(names, placeholders.blanked(values).T, strict=True))
    stated = _number(method.cone_area_ratio), _number(method.predrilling_depth)
    warnings = tuple(warning(fault, "The row is left out.") for fault in faults)
    # Loggers write 0 for a level that nobody gave.
    hole = replace(hole, ground_level_m=_number(method.point_z) or None, warnings=warnings)
    hole = with_sounding(hole, Recording(f"{hole.file}, {hole.name}", columns, *stated))
    water_m = _number(method.water_level)
    return hole, [] if water_m is None else [WaterLevel(max(water_m, 0), "HG")]


def _readings(
    method: Any, records: Sequence[tuple[int, str]], path: Path, faults: list[Note]
) -> np.ndarray:
    """The length pushed, qc, fs, u2 and tilt of each sound record: (records, 5)."""
    from sgf_parser import Parser

    parser = Parser()
    rows = []
    if len(records) > 1 and _keys(records[-1][1]) < _keys(records[-2][1]) & _keys(records[0][1]):
        faults.extend(line_error(path, records[-1][0], "the last record is cut off").faults)
        records = records[:-1]
    for line, record in records:
        try:
            data = parser.parse_data(method, record)
        except _LIBRARY_ERRORS:
            reason = f"{record[:40]!r} is not a record of numbers with a depth D"
            faults.extend(line_error(path, line, reason).faults)
            continue
        # Where the sleeve is FS, the key F is a logger's flag, which must not stand in for it.
        flagged = data.fs is not None and "FS=" in records[0][1] and not _has_sleeve(record)
        rows.append((data.depth, data.qc, None if flagged else data.fs, data.u2, data.tilt))
    if faults and not rows:
        raise InputError(*faults[:3])
    return np.array(rows, dtype=float).reshape(-1, 5)


def _keys(record: str) -> set[str]:
    """Which of its depth, cone, sleeve and pore pressure a record has a key for."""
    return set(re.findall(r"(?:^|,)(D|QC?|FS?|U)=", record))


def _has_sleeve(record: str) -> bool:
    return bool(re.search(r"FS=[^,]", record))


def _number(value: Decimal | float | None) -> float | None:
    number = None if value is None else float(value)
    return None if number is None or number in placeholders.NUMBERS or np.isnan(number) else number
