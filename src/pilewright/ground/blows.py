"""The blow count N of a standard penetration test, however the log records it.

A refusal is never read as soft ground, nor rods that sank as hard ground.
"""

import re
from dataclasses import dataclass, replace

from pilewright.ground import drives
from pilewright.ground.drives import INCREMENT_MM, SEATING_MM, TEST_MM, Drive

MAX_BLOW_COUNT = 100.0
REFUSAL_BLOWS = 50.0
SEATING_BLOWS = 25.0
_PLACEHOLDER = 999

_SANK = re.compile(
    r"(?<!no )(?<!not )\b(?:w\.?o\.?[rhc]|w/?[rh]|swp?(?= ?=? ?[3-9]\d\d)|s[au]nk|sinking"
    r"|(?:self|own)[ -]?(?:weight|wt)"
    r"|(?:weight|wt\.?) of (?:the )?(?:rod|hammer|casing)s?"
    r"|(?:rod|hammer|sampler)s? (?:fell|dropped))\b"
    r"(?![a-z :=]{0,16}(?:\d{1,2} ?mm|0(?![\d.])))",  # a few millimetres of bedding in are usual
    re.IGNORECASE,
)
_SANK_IN_SHORT = re.compile(r"(?:[rhs]w|push(?:ed)?)\b|<\s*[12]$", re.IGNORECASE)
_REFUSED = re.compile(r"(?<!no )(?<!not )\b(?:refus|bounc|no penetration|hb\b)", re.IGNORECASE)
_NOT_DONE = re.compile(
    r"\b(?:no (?:test|spt)|not (?:carried|done|tested|possible)|abandon|abort|obstruct)",
    re.IGNORECASE,
)
_OF_OTHER_TOOLS = re.compile(
    r"(?:^|(?<=[;.,] )|refusal of (?:the )?)(?:ut?100|shelby|casing|auger|cpt)\b"
    r"(?:(?![;.,] |\b(?:rods?|spt|hammer)\b).)*",
    re.IGNORECASE,
)
"""A tube or a casing that refused, or sank, says nothing of the count."""
_AT_LEAST = re.compile(
    r"(?:[>≥]=?|^\+)\s*(\d+)|(?<![\d+])(\d{2,3})\s*[+*r](?![\w+]| \d)"
    r"|^(50|100)\s*(?:/\s*(?:-*|\d*[.,]\d+)|-\s*\d)$"
    r"|^(?:n\s*=\s*)?(?:r|ref)\b(?!\.?\s*[a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Record:
    """What a log records of one test. Only `value` is in every kind of log."""

    value: str
    report: str = ""
    remark: str = ""
    seating_blows: float | None = None
    test_blows: float | None = None
    total_mm: float | None = None
    """The penetration of the seating and test drives together."""
    increments: tuple[tuple[float | None, float | None], ...] = ()
    """Blows and millimetres of each."""
    self_weight_mm: float | None = None


@dataclass(frozen=True)
class Count:
    """A test's blow count: `n` is None if it is missing, and `reading` explains an unplain one."""

    n: float | None
    refusal: bool = False
    reading: str = ""
    written: str = ""
    contradiction: str = ""
    """How the log's own figures for the test disagree, if they do. The lowest is then `n`."""


def read_count(record: Record) -> Count:
    """Read a test's N, taking "b blows for d mm" as min(100, 300 b / d) if d is under 300."""
    written = "; ".join(filter(None, (record.report or record.value, record.remark)))
    record = replace(record, remark=_OF_OTHER_TOOLS.sub("", record.remark))
    record = _in_long_steps(record)
    n, refusal, reading = _interpret(record)
    if _sank(record):
        if n is not None and n >= 30:
            return Count(None, False, "missing: both sunk rods and hard ground", written)
        return Count(n or 0.0, False, "the rods sank under their own weight", written)
    if n == 0 and (_NOT_DONE.search(written) or 0 < (record.total_mm or 0) < TEST_MM):
        return Count(None, False, "missing: a zero for a test that was not finished", written)
    figures = _figures(record, n, refusal) if n else {}
    if len(set(figures.values())) > 1:
        said = ", but ".join(f"{source} {blows:g}" for source, blows in figures.items())
        return Count(min(figures.values()), False, "the lowest of its figures", written, said)
    return Count(n, refusal, reading, written)


def _figures(record: Record, n: float, refusal: bool) -> dict[str, float]:
    """N by each part of a test's record that gives one.

    Logs give a refusal's N as its blows, as those scaled up, or as 0, so only a small N tells
    against it.
    """
    value = drives.stated_count(record.value)
    if refusal:
        _, test = _split(record)
        drive = drives.written_drive(record.report)
        own = (record.test_blows, sum(blows for blows, _ in test), drive and drive.blows)
        if value and value < SEATING_BLOWS and value not in own and record.value != record.report:
            return {"N is": value, "its record is of a refusal, with N of": round(n)}
        return {}
    _, test = _split(record)
    drive = drives.written_drive(record.report) or drives.written_drive(record.value)
    figures = {
        "N is": value,
        "its report says": drives.stated_count(record.report),
        "its blows add up to": drive.blows if drive and _is_whole(drive.mm) else None,
        "its test drive has": record.test_blows,
        "its increments add up to": (
            sum(blows for blows, _ in test) if _is_whole(sum(mm for _, mm in test)) else None
        ),
    }
    first_of_each: dict[float, str] = {}
    for source, blows in figures.items():
        if blows and blows < _PLACEHOLDER:
            first_of_each.setdefault(round(blows), source)
    return {source: blows for blows, source in first_of_each.items()}


def _is_whole(mm: float) -> bool:
    return TEST_MM <= mm < TEST_MM * 1.02


def given_n60(text: str, remark: str = "") -> float | None:
    """The N60 that a log states, at most 100. Spreadsheets work out 0 for that of a refusal."""
    given = read_count(Record(text, remark=remark)).n if drives.stated_count(text) != 0 else None
    return min(given, MAX_BLOW_COUNT) if text and given is not None else None


def _in_long_steps(record: Record) -> Record:
    """The record with its increments as 150 mm each, if they are too few to be of 75 mm."""
    driven = [k for k, (blows, _) in enumerate(record.increments, 1) if blows]
    count = max(driven, default=0)
    blows = [each or 0.0 for each, _ in record.increments[:count]]
    if count not in (2, 3) or any(
        mm not in (None, 0, 75) for _, mm in record.increments[: count - 1]
    ):
        return record
    stated = (record.test_blows, *map(drives.stated_count, (record.value, record.report)))
    if count == 3 and blows[2] in stated:
        return record  # the log itself counts two increments as the seating drive
    before_mm, last_mm = SEATING_MM * (count - 1), record.increments[count - 1][1] or 0
    if record.total_mm:
        last_mm = record.total_mm - before_mm
    elif last_mm <= INCREMENT_MM:
        whole = count == 3 and blows[2] < REFUSAL_BLOWS and not last_mm
        last_mm = SEATING_MM if whole else 0
    if not 0 < last_mm <= SEATING_MM * 1.05:
        return record
    steps = [*((each, SEATING_MM) for each in blows[:-1]), (blows[-1], last_mm)]
    return replace(record, increments=tuple(steps), seating_blows=None)


def _sank(record: Record) -> bool:
    said = _SANK.search(f"{record.value}; {record.report}; {record.remark}")
    measured = (record.self_weight_mm or 0) >= TEST_MM
    return bool(said or measured or _SANK_IN_SHORT.match(record.value))


def _interpret(record: Record) -> tuple[float | None, bool, str]:
    value, reported = drives.stated_count(record.value), drives.stated_count(record.report)
    stated = value or reported
    if stated and stated >= _PLACEHOLDER:
        stated = value = reported = None
    counted = record.test_blows or sum(blows or 0 for blows, _ in _split(record)[1])
    drive = (
        drives.written_drive(record.value)
        or drives.written_drive(record.report)
        or _remarked_drive(record.remark)
        or _recorded_drive(record, stated, counted)
    )
    if drive and drive.refused:
        reading = f"refusal: {drive.blows:g} blows for {drive.mm:.0f} mm"
        return min(MAX_BLOW_COUNT, drive.rate), True, reading
    if _stopped_in_seating(record, stated, counted, drive):
        return MAX_BLOW_COUNT, True, "refusal in the seating drive"
    if least := _least_blows(record, stated, counted, drive):
        return (
            min(MAX_BLOW_COUNT, least),
            True,
            f"refusal with no short penetration given: {least:g}",
        )
    if stated:
        return stated, False, ""
    if drive and drive.blows:
        n = drive.blows if drive.mm < TEST_MM * 1.02 else drive.rate
        return n, False, f"{drive.blows:g} blows for {drive.mm:.0f} mm"
    if counted:
        return counted, False, "the blows of the test drive"
    if 0 in (value, reported) or drive:
        return 0.0, False, "no blows"
    return None, False, "missing"


def _remarked_drive(remark: str) -> Drive | None:
    drive = drives.written_drive(
        remark, needs_unit="blow" not in remark.lower() and len(remark) > 8
    )
    return drive if drive and (drive.blows >= 10 or drive.mm >= TEST_MM) else None


def _split(record: Record) -> tuple[list[tuple[float, float]], list[tuple[float, float]]]:
    """The increments of the seating drive and of the test drive. Blank ones were not driven."""
    steps = record.increments
    seating = 1 if steps and (steps[0][1] or 0) >= SEATING_MM else 2
    seat, test = (
        [(blows, _step_mm(blows, mm)) for blows, mm in part if blows is not None]
        for part in (steps[:seating], steps[seating:])
    )
    return seat, test


def _step_mm(blows: float, mm: float | None) -> float:
    return (INCREMENT_MM if blows else 0.0) if mm is None else mm


def _recorded_drive(record: Record, stated: float | None, counted: float) -> Drive | None:
    """The test drive, from the penetration of each increment or else from the total."""
    blows = counted or stated or 0.0
    seating, test = _split(record)
    if not (blows or seating or test) and record.test_blows is None:
        return None
    each = [mm or 0 for _, mm in record.increments]
    total = record.total_mm or 0
    # Programs fill in 0 or 75 mm for increments that nobody measured.
    if set(each) - {0, INCREMENT_MM} or (any(each) and not 0 < total < sum(each)):
        mm = sum(mm for _, mm in test) if test else sum(each[2:])
        if not blows and sum(each) >= TEST_MM:
            return Drive(0, sum(each))
        drive = Drive(blows, mm)
    elif total:
        # A seating drive that used up its blows may be short, so then nothing is taken off.
        short_seat = (record.seating_blows or 0) >= SEATING_BLOWS and total < TEST_MM
        whole = total == TEST_MM and stated and stated < REFUSAL_BLOWS
        drive = Drive(blows, total if whole or short_seat else max(total - SEATING_MM, 0))
    else:
        return None
    if drive.mm < TEST_MM and stated and stated < SEATING_BLOWS and not counted:
        return None  # a small N on its own, beside a penetration that nothing bears out
    return drive if drive.blows or drive.mm >= TEST_MM else None


def _stopped_in_seating(
    record: Record, stated: float | None, counted: float, drive: Drive | None
) -> bool:
    seating, _ = _split(record)
    blows = record.seating_blows or sum(blows for blows, _ in seating)
    mm = record.total_mm or sum(mm for _, mm in seating) or SEATING_MM
    no_test_drive = not counted and not (drive and drive.blows) and stated in (None, 0, blows)
    return no_test_drive and (blows >= SEATING_BLOWS or Drive(blows, mm).refused)


def _least_blows(
    record: Record, stated: float | None, counted: float, drive: Drive | None
) -> float:
    """The least that N can be in a refusal of unknown penetration, or 0 if this is none."""
    blows = max(stated or 0, counted, drive.blows if drive else 0)
    whole = drive is not None and drive.mm >= TEST_MM
    for text in (record.value, record.report):
        if found := _AT_LEAST.search(text.strip()):
            least = float(found[1] or found[2] or found[3] or REFUSAL_BLOWS)
            if least >= SEATING_BLOWS:
                return max(least, blows)
    said = _REFUSED.search(f"{record.value}; {record.report}; {record.remark}")
    unfinished = blows >= REFUSAL_BLOWS and (
        drives.stated_count(record.value) == 0 or (not stated and not whole)
    )
    overlong = drive and drive.blows >= REFUSAL_BLOWS and TEST_MM * 1.02 < drive.mm < 450
    if (said and not (whole and 0 < blows < REFUSAL_BLOWS)) or unfinished or overlong:
        return max(REFUSAL_BLOWS, blows)
    return 0.0
