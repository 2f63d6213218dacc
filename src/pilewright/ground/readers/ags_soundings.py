"""The soundings of one hole of an AGS file: its groups SCPG and SCPT, or STCN in AGS3."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pilewright.errors import Note
from pilewright.ground.logs import Hole
from pilewright.ground.readers.flaws import set_aside, unread_columns, warned, warning
from pilewright.ground.readers.soundings import MECHANICAL, Recording, with_sounding
from pilewright.inputs.ags import AgsRow, column

Push = tuple[str, dict[str, np.ndarray]]
"""A test's reference, and its columns."""

_REPEAT_M = 1.0


def with_soundings(hole: Hole, rows: Sequence[AgsRow], general: Sequence[AgsRow]) -> list[Hole]:
    """The hole with its pushes as one sounding; and a copy for each test that repeats another."""
    if not rows:
        return [hole]
    by_test = defaultdict(list)
    for row in rows:
        by_test[_test(row)].append(row)
    pushes: list[Push] = []
    of_cells: list[Note] = []
    of_tests: list[Note] = []
    for test, found in by_test.items():
        with set_aside(of_tests):
            ratios = np.full(len(found), _area_ratio(test, general))
            pushes.append((test, _columns(found, of_cells) | {"area_ratio": ratios}))
    hole = _with_remarks(hole, rows, general)
    hole = warned(hole, *(warning(fault, "The value is left out.") for fault in of_cells))

    holes: list[Hole] = []
    for series in _series(sorted(filter(_is_measured, pushes), key=_span)):
        name = f"{hole.name}/{series[0][0]}" if holes else hole.name
        with set_aside(of_tests):
            recording = _joined(f"{hole.file}, {name}", series)
            holes.append(with_sounding(replace(hole, name=name), recording))
    if not holes and not of_tests:
        note = Note("cone_left_out", "No cone reading has both a depth and a cone resistance.")
        return [replace(hole, assumptions=(*hole.assumptions, note))]
    lost = [warning(fault, "The sounding is left out.", "test_left_out") for fault in of_tests]
    return [warned(each, *lost) for each in holes or [hole]]


def _test(row: AgsRow) -> str:
    return row.cells.get("SCPG_TESN", "").strip()


def _is_measured(push: Push) -> bool:
    has = Recording("", push[1]).has
    return has("depth_m") and (has("qc_mpa") or has("qt_mpa"))


def _area_ratio(test: str, general: Sequence[AgsRow]) -> float:
    """A push's own area ratio or, with no row of SCPG, the one that the hole's others share."""
    own = [row for row in general if _test(row) == test] or general
    ratios = {ratio for row in own if (ratio := row.detail("SCPG_CAR"))}
    return ratios.pop() if len(ratios) == 1 else np.nan


def _has_values(rows: Sequence[AgsRow], heading: str) -> bool:
    cells = (row.cells.get(heading, "") for row in rows)
    return heading in rows[0].cells and any(cell.strip("0.- ") for cell in cells)


def _pore_heading(rows: Sequence[AgsRow]) -> str:
    """The heading of u2. AGS3 only numbers its sensors, so a lone first one is the usual u2."""
    if rows[0].group == "STCN" and not _has_values(rows, "STCN_PWP2"):
        return "STCN_PWP1"
    return f"{rows[0].group}_PWP2"


def _with_remarks(hole: Hole, rows: Sequence[AgsRow], general: Sequence[AgsRow]) -> Hole:
    """The hole with notes on its pore pressures, and a warning if its cone was mechanical."""
    pore = _pore_heading(rows)
    notes = []
    if pore == "STCN_PWP1" and _has_values(rows, pore):
        text = "STCN_PWP1 is taken as the pore pressure u2, behind the cone."
        notes.append(Note("cone_pore_pressure", text))
    others = [f"{rows[0].group}_{name}" for name in ("PWP1", "PWP3", "SLP1", "SLP2")]
    if not any(row.detail("SCPG_CAR") for row in general) and _has_values(rows, pore):
        others.append(f"{rows[0].group}_QT")
    notes += unread_columns([each for each in others if each != pore and _has_values(rows, each)])
    kinds = {row.cells.get("SCPG_TYPE", "") for row in general} | {
        rows[0].cells.get("STCN_TYP", "")
    }
    if any(kind.strip().upper() == "MC" or "mechani" in kind.lower() for kind in kinds):
        hole = warned(hole, MECHANICAL)
    return replace(hole, assumptions=(*hole.assumptions, *notes))


def _columns(rows: Sequence[AgsRow], faults: list[Note]) -> dict[str, np.ndarray]:
    """A push's columns. Where the file states no unit, that of its AGS dictionary is taken."""
    group = rows[0].group
    unit, to_kpa = ("kpa", 1) if group == "STCN" else ("mpa", 1000)
    columns = {
        "depth_m": column(rows, f"{group}_DPTH", "m", faults),
        "qc_mpa": column(rows, f"{group}_RES", "mpa", faults),
        "fs_kpa": (to_kpa * column(rows, f"{group}_FRES", unit, faults)).round(9),
        "u2_kpa": (to_kpa * column(rows, _pore_heading(rows), unit, faults)).round(9),
        "qt_mpa": np.full(len(rows), np.nan),
        "friction_ratio_pct": np.full(len(rows), np.nan),
    }
    has = Recording("", columns).has
    if not has("qc_mpa"):
        columns["qt_mpa"] = column(rows, f"{group}_QT", "mpa", faults)
    if not has("fs_kpa"):
        columns["friction_ratio_pct"] = column(rows, f"{group}_FRR", "pct", faults)
    return columns


def _span(push: Push) -> tuple[float, float]:
    depth_m = np.abs(push[1]["depth_m"])
    return np.nanmin(depth_m), np.nanmax(depth_m)


def _series(pushes: Sequence[Push]) -> list[list[Push]]:
    """Pushes that follow one another down the hole. One that repeats another starts anew."""
    series: list[list[Push]] = []
    for push in pushes:
        top_m, base_m = _span(push)
        for earlier in series:
            overlap_m = min(base_m, _span(earlier[-1])[1]) - top_m
            if overlap_m <= max(_REPEAT_M, (base_m - top_m) / 2):
                earlier.append(push)
                break
        else:
            series.append([push])
    return series


def _joined(place: str, series: Sequence[Push]) -> Recording:
    """One recording. Where pushes overlap, the later one is in disturbed ground and is left out."""
    parts, reached_m, overlapping = [], -1.0, 0
    for push in series:
        again = np.abs(push[1]["depth_m"]) <= reached_m
        parts.append({name: values[~again] for name, values in push[1].items()})
        reached_m, overlapping = max(reached_m, _span(push)[1]), overlapping + int(again.sum())
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    recording = Recording(place, columns)
    if len(series) > 1:
        recording.note("cone_pushes", f"The sounding is {len(series)} pushes, joined by depth.")
    if overlapping:
        text = f"Readings in ground that an earlier push went through, left out: {overlapping:,}."
        recording.note("cone_left_out", text)
    return recording
