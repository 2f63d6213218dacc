"""Blows and penetrations in the words of a log: `50/75mm`, `12-35-50/4"`, `N=17 (2,5/6,4,3,4)`."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

TEST_MM = 300.0
SEATING_MM = 150.0
INCREMENT_MM = 75.0

_MM_PER = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4, '"': 25.4, "ft": 304.8, "'": 304.8}
_WHOLE_IN_CM_OR_IN = (6, 12, 15, 18, 30, 45)
"""With no unit, 25/30 is as likely 25 blows for 30 cm as a refusal, and 30/12 a whole foot."""
_SPELLINGS: tuple[tuple[str, Any], ...] = (
    (r"[”″“]|''|\u2019{2}", '"'),
    (r"[\u2019′]", "'"),
    (r"inch(?:es)?|(?<=\d)\s*ins\b", "in"),
    (r"feet|foot", "ft"),
    # A fraction of an inch is rounded up, which can only lower N.
    (r"(?<=/)(\d+)(?:[ -][1357]/[248]|\s?[¼½¾])", r"\1.9"),
    (r"(?<=\d\d/)(?:[1357]/[248](?=\s*(?:\"|in))|[¼½¾])", "0.9"),
    (r"(?<=/)(\d+),(?=\d\s*cm)", r"\1."),
    (r"\b(?:no|nil|zero) pen(?:etration)?\b|(?<=/)\s*(?:nil|np)\b", "0mm"),
    (r"\bblows\s*,|\bover\b|(?<=50)\s*-(?=\s*\d+\s*(?:\"|mm))", "/"),
    (r"\bw\.?o\.?[rhc]\b|\bw/?[rh]\b|\b[rh]w\b", "0"),
    (r"^\d+(?:([ /])\d+)(?:\1\d{1,2}){4}$", lambda six: six[0].replace(six[1], ",")),
    (r"\b0,(?=\d+\s*m\b)", "0."),
    (r"\s*([,/+-])\s*", r"\1"),
    (r"\*|\bblows?\b", " "),
    # Three increments, of which the last is cut short.
    (r"^(\d+)([ /]|; ?)(\d+)\2(?=\d+\s*(?:/|for)\s*[\d.]+\s*(?:[cm]m|in|\"))", r"\1,\3,"),
    (r"^(\d+[,+-]\d+[,+-]\d+\s*(?:/|for)\s*(?:[2-9]\d|1[0-4]\d))$", r"\1mm"),
    (r"^(\d+[,+-]\d+[,+-](?:[5-9]\d|100)\s*(?:/|for)\s*[1-5])$", r"\1in"),
)
_WITH_UNIT = re.compile(
    r"(?P<slash>/)?(?<![\d.])(?P<before>(?:\d{1,3}[,+-]){0,5})(?P<blows>\d{1,3})"
    r"\s*(?:/|for|in|per|@|\()\s*(?P<length>\d*\.?\d+)\s*"
    r"(?P<unit>(?:mm|cm|m|in|ft)\b|[\"'])"
)
_WITHOUT_UNIT = re.compile(r"(?<![\d.])(?=(\d{1,3})\s*(?:/|for)\s*(\d{1,3})(?![\d/]|[.,]\d))")
_THREE = re.compile(r"(?<![\d,/.+-])\d{1,3}([,/+ -])(\d{1,3})\1(\d{1,3})(?:-\d+)?(?![\d,/.+-])")
_WHOLE = re.compile(r"(?:\d+[,-]\d+[,/-]|\dmm/)(\d+)[,-](\d+)[,-](\d+)[,-](\d+)(?!\s*(?:\d|for|/))")
_CUT_SHORT = re.compile(r"\d,\d+/(?=\d+,)([1-9]\d?(?:,[1-9]\d?){0,2})(?:,0?)*(?:\)|$)")
_STATED = re.compile(
    r"(?:\bn(?:\(c\)|[36]0(?=\s*[=:]))?|^[cs])\s*[=:]?\s*(\d+(?:\.\d+)?)"
    r"|^(\d+(?:[.,]\d+)?)\s*(?:(?:blows)?$|\((?![\d.]+\s*\D\w?\)))"
)


@dataclass(frozen=True)
class Drive:
    blows: float
    mm: float

    @property
    def rate(self) -> float:
        """Blows per 300 mm."""
        return TEST_MM * self.blows / self.mm if self.mm else float("inf")

    @property
    def refused(self) -> bool:
        """Whether hard ground stopped the drive short, as against its being cut short in soft."""
        return self.mm < TEST_MM and self.blows > 0 and (self.blows >= 25 or self.rate >= 50)


@lru_cache(maxsize=4096)
def _tidy(text: str) -> str:
    text = text.lower()
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    return text.strip()


def written_drive(text: str, *, needs_unit: bool = False) -> Drive | None:
    """The test drive that a text gives or, if the test stopped before it, the seating drive."""
    text = _tidy(text)
    if not needs_unit and (found := _CUT_SHORT.search(text)):
        counts = [int(blows) for blows in found[1].split(",")]
        if sum(counts) == 50:  # stopped at the limit; whole increments give the least N
            return Drive(50, INCREMENT_MM * len(counts))
    if not needs_unit and (found := _WHOLE.search(text)):
        return Drive(sum(map(int, found.groups())), TEST_MM)
    drives = [_measured(found) for found in _WITH_UNIT.finditer(text)]
    if not drives and not needs_unit:
        if (found := _THREE.search(text)) and not re.search(r"\d/[5-9]\d/|/\d{3}/", text):
            return Drive(int(found[2]) + int(found[3]), TEST_MM)
        # With no unit, only a refusal's count or a long drive tells 50/75 from two increments.
        pairs = (Drive(float(blows), float(mm)) for blows, mm in _WITHOUT_UNIT.findall(text))
        drives = [drive for drive in pairs if drive.blows >= 25 or drive.mm >= SEATING_MM]
        doubtful = (*_WHOLE_IN_CM_OR_IN, stated_count(text))
        drives = [drive for drive in drives if drive.blows >= 50 or drive.mm not in doubtful]
    drives = [drive for drive in drives if drive.blows or drive.mm]
    return max(drives, key=lambda drive: (drive.mm >= TEST_MM, drive.blows), default=None)


def _measured(found: re.Match[str]) -> Drive:
    """The drive of a match: the test drive's whole increments and its last, partial one."""
    mm = float(found["length"]) * _MM_PER[found["unit"]]
    before = [int(blows) for blows in re.findall(r"\d+", found["before"])]
    three_steps = len(before) == 2 and mm <= SEATING_MM
    if found["slash"]:
        step = INCREMENT_MM
    elif three_steps or _MM_PER[found["unit"]] > 1 or "," not in found["before"]:
        before, step = before[1:], SEATING_MM
    else:
        before, step = before[2:], INCREMENT_MM
    whole_mm = step * len(before) if mm <= step * 1.02 else 0
    return Drive(sum(before) + int(found["blows"]), whole_mm + mm)


def stated_count(text: str) -> float | None:
    """The N of `17`, `N = 17` or `17 (2,5/6,4,3,4)`."""
    found = _STATED.search(text.lower().strip())
    return float((found[1] or found[2]).replace(",", ".")) if found else None
