"""The holes of an AGS file: its groups LOCA (or HOLE), GEOL and ISPT."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from pilewright.errors import Faults, InputError, Note
from pilewright.ground.blows import Record, read_count
from pilewright.ground.descriptions import MADE_GROUND, classify
from pilewright.ground.drives import SEATING_MM, TEST_MM
from pilewright.ground.logs import (
    ENERGY_RANGE_PCT,
    Hole,
    Layer,
    Spt,
    assemble,
    require_at_most,
)
from pilewright.ground.soil import USCS
from pilewright.inputs.ags import AgsRow, line_error, read_ags


def read_ags_holes(path: Path, energy_ratio_pct: float | None) -> list[Hole]:
    groups = read_ags(path, ("LOCA", "HOLE", "GEOL", "ISPT", "ABBR"))
    require_at_most(max(len(groups["ISPT"]), len(groups["GEOL"])), str(path))
    legends = {
        row.text("ABBR_CODE"): row.text("ABBR_DESC")
        for row in groups["ABBR"]
        if row.text("ABBR_HDNG") == "GEOL_LEG"
    }
    depths = {
        _hole(row): _detail(row, "LOCA_FDEP", "m") or _detail(row, "HOLE_FDEP", "m")
        for row in groups["LOCA"] + groups["HOLE"]
    }
    totals = {_total_mm(row) or 0 for row in groups["ISPT"]}
    # Where no total passes 300 mm, the file leaves the seating drive out of it.
    unseated_mm = SEATING_MM if max(totals, default=0) == TEST_MM else 0
    layers, tests, notes, faults = defaultdict(list), defaultdict(list), defaultdict(list), Faults()
    for row in groups["GEOL"]:
        with faults.gather():
            if layer := _layer(row, legends):
                layers[_hole(row)].append(layer)
            else:
                notes[_hole(row)].append(_left_out(row, "layer", "thickness"))
    for row in groups["ISPT"]:
        with faults.gather():
            if test := _test(row, unseated_mm):
                tests[_hole(row)].append(test)
            else:
                notes[_hole(row)].append(_left_out(row, "test", "depth"))
    faults.check()
    holes = []
    for name in filter(None, dict.fromkeys([*depths, *layers, *tests])):
        hole = Hole(name, path.name, depths.get(name) or 0, (*layers[name],), (), (*notes[name],))
        holes.append(assemble(hole, tests[name], energy_ratio_pct))
    return holes


def _left_out(row: AgsRow, what: str, lacking: str) -> Note:
    text = f"The {what} on line {row.line} has no {lacking}."
    return Note("row_left_out", text, file=str(row.file), row=row.line)


def _hole(row: AgsRow) -> str:
    return row.text("LOCA_ID") or row.text("HOLE_ID")


def _depth(row: AgsRow, heading: str) -> float | None:
    depth_m = row.number(heading, "m")
    if depth_m is not None and depth_m < 0:
        reason = f"{heading} is {depth_m:g}; give the depth below ground"
        raise line_error(row.file, row.line, reason, heading)
    return depth_m


def _detail(row: AgsRow, heading: str, unit: str = "") -> float | None:
    """A supporting number, or None for the dashes, words and -1 that logs put for "none"."""
    with suppress(InputError):
        value = row.number(heading, unit)
        return value if value is not None and value >= 0 else None
    return None


def _layer(row: AgsRow, legends: dict[str, str]) -> Layer | None:
    top_m, base_m = _depth(row, "GEOL_TOP"), _depth(row, "GEOL_BASE")
    if top_m is None or base_m is None or base_m <= top_m:
        return None
    description, legend = row.text("GEOL_DESC"), row.text("GEOL_LEG")
    soil, basis = classify(description, legend, legends.get(legend, ""))
    geology = row.text("GEOL_GEOL")
    if soil in USCS and re.fullmatch(r"MGR?|MADE ?GROUND|FILL", geology, re.IGNORECASE):
        soil, basis = MADE_GROUND, f"geology code {geology}"
    return Layer(top_m, base_m, description, soil, basis)


def _total_mm(row: AgsRow) -> float | None:
    """A test's whole penetration, though some files mix up metres and millimetres."""
    total = _detail(row, "ISPT_NPEN", "mm")
    if total and not 1 <= total <= 5000:
        total *= 1000 if total < 1 else 0.001
    return total and round(total, 1)


def _test(row: AgsRow, unseated_mm: float) -> Spt | None:
    if (depth_m := _depth(row, "ISPT_TOP")) is None:
        return None
    total_mm = _total_mm(row)
    record = Record(
        row.text("ISPT_NVAL"),
        row.text("ISPT_REP"),
        row.text("ISPT_REM"),
        seating_blows=_detail(row, "ISPT_SEAT"),
        test_blows=_detail(row, "ISPT_MAIN"),
        total_mm=total_mm and total_mm + unseated_mm,
        increments=_increments(row),
        self_weight_mm=_detail(row, "ISPT_SWP", "mm"),
    )
    energy = _detail(row, "ISPT_ERAT") or 0
    energy *= 100 if energy <= 1 else 1
    low, high = ENERGY_RANGE_PCT
    return Spt(depth_m, read_count(record), row.line, energy if low <= energy <= high else None)


def _increments(row: AgsRow) -> tuple[tuple[float | None, float | None], ...]:
    blows = [_detail(row, f"ISPT_INC{step}") for step in range(1, 7)]
    mm = [_detail(row, f"ISPT_PEN{step}", "mm") for step in range(1, 7)]
    driven = [step for step, count in enumerate(blows) if count]
    if driven and not any(mm) and (last_mm := _detail(row, "ISPT_LAST", "mm")):
        mm[driven[-1]] = last_mm  # AGS3 may give the last increment's penetration alone
    return tuple(zip(blows, mm, strict=True))
