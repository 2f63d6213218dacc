"""Read boreholes from AGS4, AGS3 or plain depth tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pilewright.errors import Faults, InputError
from pilewright.ground.logs import ENERGY_RANGE_PCT, Hole
from pilewright.ground.readers.ags_logs import read_ags_holes
from pilewright.ground.readers.depth_tables import read_table_holes
from pilewright.inputs.ags import is_ags
from pilewright.inputs.text import unreadable


def read_boreholes(
    paths: Sequence[Path], energy_ratio_pct: float | None = None
) -> tuple[Hole, ...]:
    """Every hole of some files, with holes that share a name told apart as FILE:NAME.

    `energy_ratio_pct` is for tests that give none.
    """
    low, high = ENERGY_RANGE_PCT
    if energy_ratio_pct is not None and not low <= energy_ratio_pct <= high:
        raise InputError(f"The energy ratio is {energy_ratio_pct:g}; give {low:g} to {high:g}%.")
    holes, faults = [], Faults()
    for path in dict.fromkeys(map(Path, paths)):
        with faults.gather():
            found = (read_ags_holes if is_ags(path) else read_table_holes)(path, energy_ratio_pct)
            if not found:
                raise unreadable(path, "has no holes: no rows in LOCA, HOLE, GEOL or ISPT")
            holes += [(path, hole) for hole in found]
    faults.check()
    names = Counter(hole.name for _, hole in holes)
    return tuple(
        replace(hole, name=f"{path}:{hole.name}") if names[hole.name] > 1 else hole
        for path, hole in holes
    )
