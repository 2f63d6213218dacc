"""What the headers of a load test's field sheet say of its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pilewright.errors import InputError
from pilewright.inputs.columns import Column, is_remark, read_heading
from pilewright.inputs.sheets import Sheet
from pilewright.inputs.stacked_headers import is_word
from pilewright.inputs.units import factor_to, is_unit, words
from pilewright.piles.data.columns import LOAD, SETTLEMENT


def _any_of(names: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(names.split())})\b")


MOVEMENT = _any_of("settlements? sett settl displacements? disp deflections? defl movements?")
GAUGE = _any_of(r"ga?u?ges?\d? dials?\d? lvdts?\d? lvwdt\d? transducers? dg\d? [gs]\d")
_FORCE = _any_of("loads? force")
MEAN = _any_of("mean average avg ave av")
TOTAL = _any_of("cumulative cumul cum total accumulated gross")
STEP = _any_of("step increments? incremental incr change difference diff delta")
STAGE = _any_of("stage")
AT = _any_of("at after under for end")
TIMED = _any_of(
    r"\d+\s?(min|mins|minutes|h|hr|hrs|hours?) initial immediate final start end before after "
    "max maximum"
)
CORRECTED = _any_of("corrected adjusted")
_LABEL = _any_of(r"\d+ [a-z] no ne nw se sw north south east west left right front back reading")
_OTHER = _any_of(
    "toe tip base telltales? tell residual permanent rebound recovery elastic net creep rate "
    "lateral horizontal reference beam reaction anchor uplift pressure strain depth travel stroke "
    "allowable limit working design service ultimate failure capacity davisson "
    "predicted calculated computed theoretical expected estimated"
)
"""Words of a column that is not the load on the head, or the head's own settlement."""


@dataclass(frozen=True)
class Candidate:
    """A column that may hold the load or the settlement."""

    position: int
    header: str
    unit: str

    def says(self, pattern: re.Pattern[str]) -> bool:
        return _says(self.header, pattern)

    @property
    def time(self) -> str:
        """The words that say when in a hold it was read."""
        return [found[0] for found in TIMED.finditer(" ".join(words(self.header)))][-1]


def _says(header: str, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.search(" ".join(words(header[:120]))))


def is_movement(header: str) -> bool:
    return _says(header, MOVEMENT) or _says(header, GAUGE)


def candidates(sheet: Sheet) -> tuple[list[Candidate], list[Candidate]]:
    """The columns that may be the load, and those that may be the settlement."""
    first = next(iter(sheet.rows.values()), ())
    units = {k: str(cell) for k, cell in enumerate(first) if is_word(cell) and is_unit(str(cell))}
    loads, movements, sums = [], [], []
    for position, header in enumerate(sheet.header):
        reading = Candidate(position, header, _unit_in(header) or units.get(position, ""))
        if is_remark(header) or reading.says(_OTHER):
            continue
        rest = " ".join(word for word in words(header[:120]) if not is_unit(word))
        if is_named(reading, LOAD) or (reading.says(_FORCE) and _fits(reading.unit, "kn")):
            loads += [] if reading.says(_any_of("max maximum")) else [reading]
        elif is_named(reading, SETTLEMENT) or (
            is_movement(header) and (_fits(reading.unit, "mm") or not reading.unit)
        ):
            movements.append(reading)
        elif rest and not TOTAL.sub("", MEAN.sub("", rest)).replace("reading", "").strip():
            sums += [reading] if _fits(reading.unit, "mm") else []
    measured = [each for each in movements if each.unit] or movements
    if unitless := [each for each in movements if each not in measured and each.says(MOVEMENT)]:
        measured += [each for each in unitless if each.says(MEAN) or each.says(TOTAL)]
    return loads, measured and measured + sums


def _unit_in(header: str) -> str:
    """A header's unit: in brackets, or else its last word."""
    for part in reversed(re.findall(r"[(\[]([^()\[\]]*)[)\]]", header[:120])):
        if is_unit(part) or any(is_unit(word) for word in words(part) if len(word) > 1):
            return part
    return next((w for w in words(header[:120])[:0:-1] if is_unit(w) and w != "no"), "")


def _fits(written: str, unit: str) -> bool:
    """Whether a unit is of the right kind. One that is unclear fits, to be refused by name."""
    try:
        return bool(factor_to(unit, written))
    except InputError:
        return written.casefold().startswith("t") if unit == "kn" else unit in words(written)


def is_named(reading: Candidate, column: Column) -> bool:
    heading = read_heading(reading.header, (column,))
    return bool(
        heading and (heading.rank or not reading.unit or heading.unit == reading.unit)
    ) and (not reading.unit or _fits(reading.unit, column.unit))


def prefer(
    readings: list[Candidate], pattern: re.Pattern[str], default: list[Candidate] | None = None
) -> list[Candidate]:
    return [each for each in readings if each.says(pattern)] or default or readings


def avoid(readings: list[Candidate], pattern: re.Pattern[str]) -> list[Candidate]:
    return [each for each in readings if not each.says(pattern)] or readings


def are_steps(readings: Sequence[Candidate]) -> bool:
    others = TOTAL, TIMED, AT
    return all(each.says(STEP) and not any(map(each.says, others)) for each in readings)


def are_gauges(readings: Sequence[Candidate]) -> bool:
    """Whether columns are gauges on one head: so named, or alike but for a label."""
    names = [" ".join(w for w in words(each.header) if not is_unit(w)) for each in readings]
    if any(re.search(r"\b(t?p|pile|test) ?\d", name) for name in names) and not all(
        each.says(GAUGE) for each in readings
    ):
        return False
    stems = {"".join(_LABEL.sub("", name).split()) for name in names}
    return len(stems) == 1 or all(each.says(GAUGE) for each in readings)
