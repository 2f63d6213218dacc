"""The soil of tested piles, from borehole logs, derived as it is for a prediction."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pilewright.ground.logs import Hole
from pilewright.inputs.tables import Table
from pilewright.piles.data.completion import SOIL
from pilewright.piles.data.ground import COLUMNS, Ground, with_soil
from pilewright.piles.data.sections import assume


def add_soil(holes: Sequence[Hole], table: Table) -> None:
    """Piles that give their own blow counts and name no hole keep their soil."""
    logged = ~table.blank("hole") | (table.blank("n_shaft") & table.blank("n_base"))
    for name in (*SOIL, "soil_class"):
        reason = "this pile's soil comes from the log; remove the value, or give all of the soil"
        table.reject(logged & ~table.blank(name), name, f"{reason} and no hole")

    sized = logged & (table["diameter_m"] > 0) & (table["length_m"] > 0)
    piles = pd.DataFrame({name: table[name][sized] for name in ("diameter_m", "length_m", "hole")})
    soil, grounds = with_soil(piles, holes)
    for name in COLUMNS:
        table[name][sized] = soil[name]
    refusals, used = np.full((2, len(table)), "", dtype=object)
    refusals[sized] = ["" if isinstance(ground, Ground) else ground for ground in grounds]
    used[sized] = soil["hole"]
    for refusal in dict.fromkeys(refusals[refusals != ""]):
        table.faults.append(f"{table.locate(np.flatnonzero(refusals == refusal))}: {refusal}")
    for name in SOIL:
        table.excuse(logged & (~sized | (refusals != "")), name)
    for hole in dict.fromkeys(used[used != ""]):
        assume(table, used == hole, f"The soil is from the log of {hole}.")
    if len(holes) > 1:
        assume(table, sized & table.blank("hole"), "No hole is named, so the weakest is used.")
