"""The undrained strengths of one hole of an AGS file: triaxial, unconfined and vane tests."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pilewright.errors import Note
from pilewright.ground.descriptions import is_remoulded
from pilewright.ground.logs import SU_RANGE_KPA, Hole, Strength
from pilewright.ground.readers.flaws import set_aside, warned, warning
from pilewright.inputs.ags import AgsRow

Abbreviations = Mapping[tuple[str, str], str]
"""What a file says that each code under a heading means."""


@dataclass(frozen=True)
class _Result:
    """A heading that holds a test's result, and what turns that into su."""

    test: str
    heading: str
    factor: float = 1.0


_RESULTS = {
    "TRIT": (_Result("triaxial", "TRIT_CU"), _Result("triaxial", "TRIT_DEVF", 0.5)),
    "TRIX": (_Result("triaxial", "TRIX_CU"), _Result("triaxial", "TRIX_DEVF", 0.5)),
    "TRIG": (_Result("triaxial", "TRIG_CU"),),
    "LUCT": (_Result("unconfined", "LUCT_UCS", 0.5),),
    "IVAN": (_Result("field vane", "IVAN_IVAN"),),
    "LVAN": (_Result("laboratory vane", "LVAN_VNPK"),),
    "CLSS": (_Result("laboratory vane", "CLSS_VNPK"), _Result("laboratory vane", "CLSS_HVP")),
}
GROUPS = tuple(_RESULTS)

_LONGEST_SAMPLE_M = 3.0
_BULK_SAMPLES = ("B", "LB", "D", "AMAL")
_REMOULDED = re.compile(r"\b(?:re-?mou?ld|(?:re-?)?compacted|reconstitut|disturbed$)|^rem?$")
_CONSOLIDATED = re.compile(r"^(?:c[aik]?0?[ud]|[eu]?d\b)|\b(?:consolidated|drained|effective)")
_NEGATION = re.compile(r"\b(?:un|non|not)[- ]+(?=consol|drain|disturb|remou?ld)")
_VANES = Note("vane_uncorrected", "Vane strengths are used as reported, with no correction.")


def with_strengths(
    hole: Hole, rows: Mapping[str, Sequence[AgsRow]], abbreviations: Abbreviations
) -> Hole:
    """The hole with the peak strengths of its intact samples and its vane tests.

    Stages and repeats of one kind of test at one depth count once, as the lowest of them.
    """
    general = {_specimen(row): row for row in rows["TRIG"]}
    general |= {_specimen(row)[:1]: row for row in rows["TRIG"]}
    strengths: dict[tuple[str, float], Strength] = {}
    left_out: Counter[str] = Counter()
    faults: list[Note] = []
    warnings: list[Note] = []
    for group, results in _RESULTS.items():
        for row in rows[group]:
            if not any(row.cells.get(result.heading) for result in results):
                continue
            about = row
            if group in ("TRIT", "TRIX"):
                about = general.get(_specimen(row)) or general.get(_specimen(row)[:1], row)
            with set_aside(faults):
                if why := _unfit(row, about, abbreviations):
                    left_out[why] += 1
                elif strength := _strength(row, results, warnings):
                    key = strength.test, strength.depth_m
                    same = strengths.get(key, strength)
                    strengths[key] = min(same, strength, key=lambda each: each.su_kpa)
    notes = [
        Note("strengths_left_out", f"Strengths of {why}, left out: {count}.")
        for why, count in left_out.items()
    ]
    if any(test.endswith("vane") for test, _ in strengths):
        notes.append(_VANES)
    warnings += [warning(fault, "The test is left out.", "test_left_out") for fault in faults]
    hole = replace(hole, strengths=(*strengths.values(),), assumptions=(*hole.assumptions, *notes))
    return warned(hole, *warnings)


def _specimen(row: AgsRow) -> tuple[object, ...]:
    """What ties a test to its row of TRIG: the sample's depth, and then the rest of its key."""
    references = (row.cells.get(key, "").strip() for key in ("SAMP_REF", "SAMP_TYPE", "SPEC_REF"))
    return row.detail("SAMP_TOP", "m"), row.detail("SPEC_DPTH", "m"), *references


def _unfit(row: AgsRow, about: AgsRow, abbreviations: Abbreviations) -> str:
    """Why a test does not give the ground's own undrained strength, or "" if it does."""

    def meaning(heading: str) -> str:
        code = about.text(heading)
        words = f"{code} {abbreviations.get((heading, code), '')}".strip().lower()
        return _NEGATION.sub("un", words)

    if _CONSOLIDATED.search(meaning("TRIG_TYPE")) or row.detail("TRIX_PWPF"):
        return "consolidated or drained tests"
    condition = meaning("TRIG_COND")
    from_bulk = row.text("SAMP_TYPE").upper() in _BULK_SAMPLES and "undist" not in condition
    prepared = (condition, meaning("TRIG_TYPE"), about.text("SPEC_PREP").lower())
    headings = (f"{row.group}_{name}" for name in ("REM", "TYPE", "TESN"))
    remarks = "; ".join([*map(row.text, headings), about.text("TRIG_REM")])
    if from_bulk or any(map(_REMOULDED.search, prepared)) or is_remoulded(remarks):
        return "remoulded or disturbed soil"
    return ""


def _strength(row: AgsRow, results: Sequence[_Result], warnings: list[Note]) -> Strength | None:
    """A row's strength: the lower, if it gives two."""
    found = {each: value for each in results if (value := _su_kpa(row, each))}
    if not found:
        return None
    su_kpa = min(found.values())
    low, high = SU_RANGE_KPA
    if not low <= su_kpa <= high:
        reason = f"su is {su_kpa:g} kPa, where soils have {low:g} to {high:,g}; check its unit"
        raise row.error(reason, next(iter(found)).heading)
    if results[0].test == "triaxial" and max(found.values()) > 1.1 * su_kpa + 1:
        reason = f"{results[0].heading} is not half of {results[1].heading}"
        outcome = f"The lower strength, {su_kpa:g} kPa, is used."
        warnings.append(warning(row.fault(reason), outcome, "contradiction"))
    return Strength(_depth_m(row), su_kpa, test=results[0].test, line=row.line)


def _su_kpa(row: AgsRow, result: _Result) -> float | None:
    """A result beyond the vane's range, as ">120", counts as that, and "<10" as half of it."""
    text = row.text(result.heading)
    bare = replace(row, cells={result.heading: text.strip("<>=≤≥+ ")})
    share = 0.5 if text.startswith(("<", "≤")) else 1.0
    value = bare.number(result.heading, "kpa")
    return value and value * share * result.factor


def _depth_m(row: AgsRow) -> float:
    """The specimen's depth, if that lies within its sample. Some files give an offset, or 0."""
    depth_m = row.depth("IVAN_DPTH" if row.group == "IVAN" else "SAMP_TOP")
    specimen_m = row.detail("SPEC_DPTH", "m")
    if specimen_m and (depth_m is None or 0 <= specimen_m - depth_m <= _LONGEST_SAMPLE_M):
        return specimen_m
    if depth_m is None:
        raise row.error("the test has no depth")
    return depth_m
