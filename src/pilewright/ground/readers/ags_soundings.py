"""The soundings of one hole of an AGS file: its groups SCPG and SCPT, or STCN in AGS3."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from pilewright.errors import Note
from pilewright.ground.logs import Hole
from pilewright.ground.readers.soundings import Recording, with_sounding
from pilewright.inputs.ags import AgsRow, column

Push = tuple[str, dict[str, np.ndarray]]
"""A test's reference, and its columns."""

_REPEAT_M = 1.0


def with_soundings(hole: Hole, rows: Sequence[AgsRow], general: Sequence[AgsRow]) -> list[Hole]:
    """The hole with its pushes as one sounding; and a copy for each test that repeats another."""
    by_test = defaultdict(list)
    for row in rows:
        by_test[row.text("SCPG_TESN")].append(row)
    pushes = [(test, _columns(found)) for test, found in by_test.items()]
    pushes = [push for push in pushes if Recording("", push[1]).has("depth_m")]
    measured = (p for p in pushes if any(map(Recording("", p[1]).has, ("qc_mpa", "qt_mpa"))))
    holes: list[Hole] = []
    for series in _series(sorted(measured, key=_span)):
        tests = {test for test, _ in series}
        own = [row for row in general if row.text("SCPG_TESN") in tests] or general
        ratios = [ratio for row in own if (ratio := row.detail("SCPG_CAR"))]
        name = f"{hole.name}/{series[0][0]}" if holes else hole.name
        recording = _joined(f"{rows[0].file}, {name}", series)
        recording = replace(recording, area_ratio=median(ratios) if ratios else None)
        holes.append(with_sounding(replace(hole, name=name), recording))
    if rows and not holes:
        note = Note("cone_left_out", "No cone reading has both a depth and a cone resistance.")
        return [replace(hole, assumptions=(*hole.assumptions, note))]
    return holes or [hole]


def _columns(rows: Sequence[AgsRow]) -> dict[str, np.ndarray]:
    """A push's columns. Where the file states no unit, that of its AGS dictionary is taken."""
    group, unit, to_kpa = (
        ("STCN", "kpa", 1) if "STCN_DPTH" in rows[0].cells else ("SCPT", "mpa", 1000)
    )
    columns = {
        "depth_m": column(rows, f"{group}_DPTH", "m"),
        "qc_mpa": column(rows, f"{group}_RES", "mpa"),
        "fs_kpa": (to_kpa * column(rows, f"{group}_FRES", unit)).round(9),
        "u2_kpa": (to_kpa * column(rows, f"{group}_PWP2", unit)).round(9),
    }
    unread, has = np.full(len(rows), np.nan), Recording("", columns).has
    columns["qt_mpa"] = unread if has("qc_mpa") else column(rows, f"{group}_QT", "mpa")
    columns["friction_ratio_pct"] = unread if has("fs_kpa") else column(rows, f"{group}_FRR", "pct")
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
