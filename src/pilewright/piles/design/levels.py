"""A pile's ground and cut-off levels, which a schedule may give as elevations or as depths."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pilewright.errors import InputError
from pilewright.ground.logs import Hole, find_hole
from pilewright.ground.readers.preamble import GROUND_LEVEL
from pilewright.inputs.checking import InputTable
from pilewright.inputs.columns import Column
from pilewright.inputs.units import squash, without_datum

_CUTOFF = (
    "cut-off",
    "COL",
    "cut-off elevation",
    "pile cut-off level",
    "pile cut-off",
    "trim level",
    "PCOL",
    "pile top",
    "pile top level",
    "top of pile",
    "top of pile level",
    "pile head level",
)
COLUMNS = (
    replace(
        GROUND_LEVEL, aliases=(*GROUND_LEVEL.aliases, "EGL", "existing ground level"), minor=False
    ),
    Column("cutoff_level_m", _CUTOFF, low=-1000, high=9000, level=True),
    Column(
        "cutoff_depth_m", ("depth to cut-off", "depth of cut-off"), low=-200, high=200, level=True
    ),
)
_BELOW_GROUND = ("bgl", "bgs", "belowg")


def settle_levels(table: InputTable, holes: Sequence[Hole], hole: str | None) -> None:
    """Give each row that has a cut-off its `cutoff_depth_m` below the ground."""
    _as_its_unit_says(table)
    levelled = ~np.isnan(table["cutoff_level_m"])
    for name in set(table["hole"][levelled & table.blank("ground_level_m")]):
        try:
            own = [find_hole(holes, name or hole or "")]
        except InputError:
            own = list(holes)
        if levels := [each.ground_level_m for each in own if each.ground_level_m is not None]:
            rows = table.fill(
                "ground_level_m", round(np.mean(levels), 2), levelled & (table["hole"] == name)
            )
            table.assume(
                rows,
                "ground_level_m",
                "The ground is taken to be at the mean level of the holes used.",
            )
    reason = "a cut-off level needs it; give it, or else cutoff_depth_m"
    table.reject(
        levelled & table.blank("ground_level_m"), "ground_level_m", reason, "cutoff_depth_m"
    )

    depth_m = (table["ground_level_m"] - table["cutoff_level_m"]).round(9)
    reason = "that is not the ground level less the cut-off level; give one of the two"
    table.reject(np.abs(depth_m - table["cutoff_depth_m"]) > 0.01, "cutoff_depth_m", reason)
    table.fill("cutoff_depth_m", depth_m)
    text = (
        "The length runs from ground level to the tip. Nothing above the cut-off carries friction."
    )
    table.assume(table["cutoff_depth_m"] > 0, "cutoff_depth_m", text)
    if any(each.ground_level_m is None for each in holes):
        text = "A hole with no level of its own is taken to start at the pile's ground level."
        table.assume(~np.isnan(table["ground_level_m"]), "ground_level_m", text)


def _as_its_unit_says(table: InputTable) -> None:
    """A "cut-off (m bgl)" is a depth, and a "cut-off depth (mOD)" a level."""
    for name, other in (("cutoff_level_m", "cutoff_depth_m"), ("cutoff_depth_m", "cutoff_level_m")):
        if not table.has(name):
            continue
        header, unit = squash(table.headers[name]), table.units.get(name, "")
        below = any(word in squash(unit) for word in _BELOW_GROUND)
        datum = not below and without_datum(unit) != unit
        if (below if name == "cutoff_level_m" else datum) and not table.has(other):
            table[other], table[name] = table[name], table[other]
        elif (
            name == "cutoff_level_m"
            and not datum
            and not any(w in header for w in ("level", "elev", "col"))
        ):
            reason = (
                "that may be a level or a depth; name the column 'Cut-off level' or 'Cut-off depth'"
            )
            table.reject(~table.blank(name), name, reason)
