"""The capacities of the measured curves in a file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from pilewright.inputs.tables import read_table
from pilewright.piles.data import columns
from pilewright.piles.data.cases import complete_section
from pilewright.piles.data.curves import Curve, read_curves
from pilewright.piles.mechanics import criteria
from pilewright.piles.mechanics.criteria import Capacity

NOT_REACHED = "not reached"
CRITERIA = {
    "davisson": "Davisson",
    "10pct": "10% of the diameter",
    "chin": "Chin",
    "brinch_hansen": "Brinch Hansen (80%)",
}
_PILE = tuple(
    replace(column, required=False)
    for column in (*columns.SECTION, *columns.PLACING)
    if column.name != "installation"
)
_SIZES = {"diameter_m", "flange_width_m"}


@dataclass(frozen=True)
class Interpretation:
    """`capacities` has each of `CRITERIA`: an ultimate load, or why there is none."""

    curve: Curve
    capacities: dict[str, Capacity | str]
    notes: list[str]


def interpret(path: Path, pile: dict[str, Any]) -> list[Interpretation]:
    """`pile` describes the pile by column, and comes before the file's own columns."""
    rows = read_table(path, (columns.PILE_ID, *columns.READING, *_PILE)).frame()
    described = rows.mask(rows == "").groupby(rows["pile_id"])[[c.name for c in _PILE]].first()
    return [
        _interpret(curve, described.loc[curve.pile_id].dropna().to_dict() | pile)
        for curve in read_curves(path)
    ]


def _interpret(curve: Curve, pile: dict[str, Any]) -> Interpretation:
    points = curve.envelope
    found: dict[str, Capacity | str | None] = {
        "davisson": "needs the pile's diameter and length",
        "10pct": "needs the pile's diameter",
        "chin": criteria.chin(*points),
        "brinch_hansen": criteria.brinch_hansen(*points),
    }
    notes = [f"Unloading and reloading readings set aside: {curve.set_aside}."] * bool(
        curve.set_aside
    )
    if _SIZES & pile.keys():
        section = _section(pile)
        found["10pct"] = criteria.ten_percent(*points, section["diameter_m"])
        if "length_m" in pile:
            width_m = pile.get("flange_width_m", section["diameter_m"])
            total_m = pile["length_m"] + pile.get("free_length_m", 0)
            found["davisson"] = criteria.davisson(
                *points, width_m, total_m, section["axial_rigidity_mn"]
            )
            notes.append(
                f"Davisson's line is for a pile {width_m:.4g} m wide and {total_m:.4g} m long in "
                f"all, with EA = {section['axial_rigidity_mn']:,.0f} MN."
            )
            notes += filter(None, [section["assumptions"]])
    capacities = {name: capacity or NOT_REACHED for name, capacity in found.items()}
    return Interpretation(curve, capacities, notes)


def _section(pile: dict[str, Any]) -> pd.Series:
    """A flange makes it an H-pile, whose diameter may be its flange's width; a wall, a pipe."""
    if "flange_width_m" in pile and "section_depth_m" not in pile:
        pile = {"diameter_m": pile["flange_width_m"]} | pile
    steel = "h_steel" if "flange_width_m" in pile else "wall_thickness_m" in pile and "steel_pipe"
    return complete_section(pd.DataFrame([{"material": steel or "concrete"} | pile])).iloc[0]
