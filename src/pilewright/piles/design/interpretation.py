"""The capacities of the measured curves in a file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pilewright.errors import Note
from pilewright.inputs.checking import InputTable
from pilewright.inputs.tables import read_table
from pilewright.piles.data import columns
from pilewright.piles.data.curves import MeasuredCurve, read_curves
from pilewright.piles.data.geometry import derive_section
from pilewright.piles.mechanics import criteria
from pilewright.piles.mechanics.criteria import UltimateLoad

NOT_REACHED = "not reached"
READ_FROM_A_TEST = {
    "davisson": "Davisson",
    "10pct": "10% of the diameter",
    "chin": "Chin",
    "brinch_hansen": "Brinch Hansen (80%)",
}
_PILE = [replace(c, required=False) for c in (*columns.SECTION, *columns.LENGTHS)]
_SIZES = {"diameter_m", "flange_width_m"}


@dataclass(frozen=True)
class Interpretation:
    """One test's capacities: by each criterion, an ultimate load or the reason for none."""

    curve: MeasuredCurve
    capacities: dict[str, UltimateLoad | str]
    notes: list[Note]


def interpret(path: Path, pile: dict[str, Any]) -> list[Interpretation]:
    """Interpret each test in a file. `pile` describes it by column, over the file's own columns."""
    rows = read_table(path, (columns.PILE_ID, *columns.READING, *_PILE)).frame()
    described = rows.mask(rows == "").groupby(rows["pile_id"])[[c.name for c in _PILE]].first()
    return [
        _interpret(curve, described.loc[curve.pile_id].dropna().to_dict() | pile)
        for curve in read_curves(path)
    ]


def _interpret(curve: MeasuredCurve, pile: dict[str, Any]) -> Interpretation:
    points = curve.envelope
    found: dict[str, UltimateLoad | str | None] = {
        "davisson": "needs the pile's diameter and length",
        "10pct": "needs the pile's diameter",
        "chin": criteria.chin(*points),
        "brinch_hansen": criteria.brinch_hansen(*points),
    }
    unloading = f"Unloading and reloading readings set aside: {curve.set_aside}."
    notes = [Note("unloading", unloading)] if curve.set_aside else []
    if _SIZES & pile.keys():
        section = _section(pile)
        diameter_m, rigidity_mn = section["diameter_m"][0], section["axial_rigidity_mn"][0]
        found["10pct"] = criteria.ten_percent(*points, diameter_m)
        if "length_m" in pile:
            width_m = pile.get("flange_width_m", diameter_m)
            total_m = pile["length_m"] + pile.get("free_length_m", 0)
            found["davisson"] = criteria.davisson(*points, width_m, total_m, rigidity_mn)
            line = (
                f"Davisson's line is for a pile {width_m:.4g} m wide and {total_m:.4g} m long in "
                f"all, with EA = {rigidity_mn:,.0f} MN."
            )
            notes += [Note("davisson_line", line), *section.assumed]
    capacities = {name: capacity or NOT_REACHED for name, capacity in found.items()}
    return Interpretation(curve, capacities, notes)


def _section(pile: dict[str, Any]) -> InputTable:
    """The checked section. A flange makes it an H-pile, and a wall makes it a pipe."""
    if "flange_width_m" in pile and "section_depth_m" not in pile:
        pile = {"diameter_m": pile["flange_width_m"]} | pile
    steel = "h_steel" if "flange_width_m" in pile else "wall_thickness_m" in pile and "steel_pipe"
    table = read_table({"material": steel or "concrete"} | pile, columns.SECTION)
    derive_section(table, base=False)
    table.faults.check()
    return table
