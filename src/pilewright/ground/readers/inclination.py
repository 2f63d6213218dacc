"""The true depths in an inclined hole, whose log gives lengths along it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pilewright.errors import Note
from pilewright.ground.readers.water import Logged

_FROM_VERTICAL_DEG = 10
"""AGS measures from the horizontal, but many logs put 0, or a few degrees, for an upright hole."""
_FAR_M = 1e5


def upright(logged: Logged, stretches: Sequence[tuple[float, float]]) -> Logged:
    """A hole by vertical depth, from the top and the inclination of each of its stretches.

    A stretch goes on to the next, and the first starts at the surface.
    """
    dips = [(top_m, _dip_deg(angle)) for top_m, angle in sorted(stretches)]
    if all(dip > 88 for _, dip in dips):
        return logged
    along_m = np.array([0, *(top_m for top_m, _ in dips[1:]), _FAR_M])
    drops_m = np.diff(along_m) * [math.sin(math.radians(dip)) for _, dip in dips]
    down_m = np.append(0, np.cumsum(drops_m))

    def true(length_m: float) -> float:
        return round(float(np.interp(length_m, along_m, down_m)), 4) if length_m > 0 else length_m

    hole, levels = logged
    angles = " to ".join(dict.fromkeys(f"{pick(dip for _, dip in dips):g}" for pick in (min, max)))
    note = Note(
        "inclined_hole",
        f"The hole is inclined at {angles}° from the horizontal, so its lengths are turned into "
        "true depths. The layers are taken as level.",
    )
    sounding = hole.sounding and replace(
        hole.sounding, depth_m=np.interp(hole.sounding.depth_m, along_m, down_m)
    )
    hole = replace(
        hole,
        depth_m=true(hole.depth_m),
        layers=tuple(replace(x, top_m=true(x.top_m), base_m=true(x.base_m)) for x in hole.layers),
        tests=tuple(replace(test, depth_m=true(test.depth_m)) for test in hole.tests),
        strengths=tuple(replace(each, depth_m=true(each.depth_m)) for each in hole.strengths),
        sounding=sounding,
        assumptions=(*hole.assumptions, note),
    )
    return hole, [replace(level, depth_m=true(level.depth_m)) for level in levels]


def _dip_deg(angle: float) -> float:
    """The angle below the horizontal, from 0 to 90."""
    acute = 90 - abs(90 - abs(angle) % 180)
    return 90 - acute if acute < _FROM_VERTICAL_DEG else acute
