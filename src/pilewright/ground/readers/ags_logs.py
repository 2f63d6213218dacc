"""The holes of an AGS file: their layers, penetration tests, water and inclination."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pilewright.errors import Faults, Note
from pilewright.ground.blows import Record, given_n60, read_count
from pilewright.ground.descriptions import CHALK, MADE_GROUND, classify, rejoin
from pilewright.ground.drives import SEATING_MM, TEST_MM
from pilewright.ground.logs import (
    ENERGY_RANGE_PCT,
    Hole,
    Layer,
    Spt,
    assemble,
    require_at_most,
)
from pilewright.ground.readers.ags_soundings import with_soundings
from pilewright.ground.readers.inclination import upright
from pilewright.ground.readers.water import Logged, WaterLevel
from pilewright.ground.soil import USCS
from pilewright.inputs.ags import AgsRow, line_error, read_ags

_OF_A_HOLE = ("LOCA", "HOLE", "HORN", "SCPG", "SCPT", "STCN", "WSTG", "WSTD", "WSTK")
_STRIKES = ("WSTG_DPTH", "WSTK_DEP", "SCPG_WAT")
_RISES = ("WSTD_POST", "WSTK_POST")
_PLACEHOLDER_M = 999


def read_ags_holes(path: Path, energy_ratio_pct: float | None) -> list[Logged]:
    groups = read_ags(path, (*_OF_A_HOLE, "GEOL", "ISPT", "ABBR"), rejoin)
    require_at_most(max(len(groups["ISPT"]), len(groups["GEOL"])), str(path))
    legends = {
        (row.text("ABBR_HDNG"), row.text("ABBR_CODE")): row.text("ABBR_DESC")
        for row in groups["ABBR"]
        if row.text("ABBR_HDNG") in ("GEOL_LEG", "GEOL_GEOL")
    }
    depths = {
        _hole(row): row.detail("LOCA_FDEP", "m") or row.detail("HOLE_FDEP", "m")
        for row in groups["LOCA"] + groups["HOLE"]
    }
    # A level of exactly 0 is what programs write for none.
    ground_levels = {
        _hole(row): row.detail("LOCA_GL", "m", signed=True)
        or row.detail("HOLE_GL", "m", signed=True)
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
    rows: dict[str, dict[str, list[AgsRow]]] = defaultdict(lambda: defaultdict(list))
    for group in _OF_A_HOLE:
        for row in groups[group]:
            rows[_hole(row)][group].append(row)
    sounded = [name for name, own in rows.items() if own["SCPT"] or own["STCN"]]
    holes = []
    for name in filter(None, dict.fromkeys([*depths, *layers, *tests, *sounded])):
        hole = Hole(name, path.name, depths.get(name) or 0, (*layers[name],), (), (*notes[name],))
        hole = replace(hole, ground_level_m=ground_levels.get(name) or None)
        with faults.gather():
            hole, own = assemble(hole, tests[name], energy_ratio_pct), rows[name]
            levels, stretches = [*_water(own)], _inclinations(own)
            for each in with_soundings(hole, own["SCPT"] or own["STCN"], own["SCPG"]):
                holes.append(upright((each, levels), stretches))
    faults.check()
    return holes


def _water(own: dict[str, list[AgsRow]]) -> Iterator[WaterLevel]:
    """A hole's water strikes, the levels to which they rose, and the level at a sounding.

    At sea, the water level of a sounding is often the depth of the sea.
    """
    for row in own["LOCA"]:
        if row.detail("LOCA_WDEP", "m"):
            yield WaterLevel(0, f"LOCA_WDEP on line {row.line} puts the ground under water")
    for row in (*own["WSTG"], *own["WSTD"], *own["WSTK"], *own["SCPG"]):
        for heading in (*_STRIKES, *_RISES):
            depth_m = row.detail(heading, "m", signed=True)
            if depth_m is None or abs(depth_m) >= _PLACEHOLDER_M:
                continue
            source = f"{heading} on line {row.line}"
            if (depth_m < 0 and heading in _RISES) or row.text("SCPG_ZLOC") == "SB":
                yield WaterLevel(0, f"{source} puts it above the ground")
            else:
                yield WaterLevel(depth_m, source)


def _inclinations(own: dict[str, list[AgsRow]]) -> list[tuple[float, float]]:
    """The top and the inclination of each stretch of a hole, or else of the whole of it."""
    for group in ("HORN", "LOCA", "HOLE"):
        if stretches := [
            (row.detail("HORN_TOP", "m") or 0, angle)
            for row in own[group]
            if (angle := row.detail(f"{group}_INCL", signed=True)) is not None and abs(angle) <= 180
        ]:
            return stretches
    return []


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


def _layer(row: AgsRow, legends: dict[tuple[str, str], str]) -> Layer | None:
    top_m, base_m = _depth(row, "GEOL_TOP"), _depth(row, "GEOL_BASE")
    if top_m is None or base_m is None or base_m <= top_m:
        return None
    description, legend = row.text("GEOL_DESC"), row.text("GEOL_LEG")
    soil, basis = classify(description, legend, legends.get(("GEOL_LEG", legend), ""))
    geology = row.text("GEOL_GEOL")
    if soil in USCS and re.fullmatch(r"MGR?|MADE ?GROUND|FILL", geology, re.IGNORECASE):
        soil, basis = MADE_GROUND, f"geology code {geology}"
    elif soil in USCS and classify(f"({legends.get(('GEOL_GEOL', geology), geology)})")[0] == CHALK:
        soil, basis = CHALK, f"geology code {geology}"
    return Layer(top_m, base_m, description, soil, basis)


def _total_mm(row: AgsRow) -> float | None:
    """A test's whole penetration, though some files mix up metres and millimetres."""
    total = row.detail("ISPT_NPEN", "mm")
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
        seating_blows=row.detail("ISPT_SEAT"),
        test_blows=row.detail("ISPT_MAIN"),
        total_mm=total_mm and total_mm + unseated_mm,
        increments=_increments(row),
        self_weight_mm=row.detail("ISPT_SWP", "mm"),
    )
    energy = row.detail("ISPT_ERAT") or 0
    energy *= 100 if energy <= 1 else 1
    low, high = ENERGY_RANGE_PCT
    count, n60 = read_count(record), given_n60(row.text("ISPT_N60"))
    if count.n is None and not (record.value or record.report) and row.text("ISPT_N60"):
        count = read_count(replace(record, value=row.text("ISPT_N60")))
    n60 = None if count.n is None else n60
    return Spt(depth_m, count, row.line, energy if low <= energy <= high else None, n60=n60)


def _increments(row: AgsRow) -> tuple[tuple[float | None, float | None], ...]:
    blows = [row.detail(f"ISPT_INC{step}") for step in range(1, 7)]
    mm = [row.detail(f"ISPT_PEN{step}", "mm") for step in range(1, 7)]
    driven = [step for step, count in enumerate(blows) if count]
    if driven and not any(mm) and (last_mm := row.detail("ISPT_LAST", "mm")):
        mm[driven[-1]] = last_mm  # AGS3 may give the last increment's penetration alone
    return tuple(zip(blows, mm, strict=True))
