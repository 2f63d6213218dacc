"""The holes of a CSV file or a workbook, whose sheets are depth tables or cone readings."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from pilewright.errors import Faults, Note
from pilewright.ground.readers import cone_tables, depth_tables
from pilewright.ground.readers.water import Logged
from pilewright.inputs.sheets import Sheet, read_sheets

_EITHER = (
    *depth_tables.COLUMNS,
    *(each for each in cone_tables.COLUMNS if each.name not in ("hole", "depth_m", "area_ratio")),
)
_TESTS = {"n", "blows", "n60", "su_kpa"}


def read_table_holes(path: Path, energy_ratio_pct: float | None) -> list[Logged]:
    """The holes of every sheet of cone readings, and of the likeliest depth table.

    A hole with no name takes its file's or, if several sheets are read, its sheet's.
    """
    sheets = read_sheets(path, _EITHER)
    cones = [sheet for sheet in sheets if _is_cone(sheet)]
    cones = [sheet for sheet in cones if _has_depths(sheet)] or cones[:1]
    others = [sheet for sheet in sheets if not _is_cone(sheet)]
    logs = [sheet for sheet in others if _is_log(sheet)]
    if not logs and any(map(_has_depths, cones)):
        others = []
    elif logs and not any(map(_has_depths, cones)):
        cones = []
    likeliest = sorted(logs or others, key=lambda sheet: -len(sheet.names(depth_tables.COLUMNS)))
    read = [sheet for sheet in sheets if sheet in (*cones, *likeliest[:1])]
    found, faults = [], Faults()
    for sheet in read:
        name = sheet.name if len(read) > 1 else path.stem
        with faults.gather():
            if sheet in cones:
                holes = cone_tables.read_cone_table(sheet, name)
            else:
                holes = depth_tables.read_depth_table(sheet, name, energy_ratio_pct)
            found += [(sheet, *logged) for logged in holes]
    faults.check()
    unread = ", ".join(repr(sheet.name) for sheet in logs if sheet not in read)
    notes = (Note("unused_sheets", f"Sheets that are not read: {unread}."),) if unread else ()
    names = Counter(hole.name for _, hole, _ in found)
    return [
        (replace(hole, name=name, assumptions=(*hole.assumptions, *notes)), levels)
        for sheet, hole, levels in found
        for name in [f"{sheet.name}:{hole.name}" if names[hole.name] > 1 else hole.name]
    ]


def _is_cone(sheet: Sheet) -> bool:
    """Whether a sheet has cone readings. Programs derive N60 and su from those, but never N."""
    cone, tests = sheet.names(cone_tables.COLUMNS), sheet.names(depth_tables.COLUMNS) & _TESTS
    derived = tests <= {"n60", "su_kpa"} and "fs_kpa" in cone and _has_depths(sheet)
    return bool(cone & {"qc_mpa", "qt_mpa"}) and (not tests or derived)


def _has_depths(sheet: Sheet) -> bool:
    return bool(sheet.names(cone_tables.COLUMNS) & {"true_depth_m", "depth_m", "length_m"})


def _is_log(sheet: Sheet) -> bool:
    names = sheet.names(depth_tables.COLUMNS)
    return bool(names & _TESTS and names & {"depth_m", "top_m"})
