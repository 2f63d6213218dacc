"""The capacities of the measured curves in a file."""

from dataclasses import dataclass, replace
from typing import Any

from pilewright.errors import InputError, Note
from pilewright.inputs.checking import InputTable
from pilewright.inputs.notes import measured
from pilewright.inputs.tables import Source, read_table
from pilewright.piles.data import columns
from pilewright.piles.data.curves import MeasuredCurve, read_curves
from pilewright.piles.data.geometry import derive_section
from pilewright.piles.data.tested_piles import merged
from pilewright.piles.mechanics import criteria
from pilewright.piles.mechanics.criteria import UltimateLoad

NOT_REACHED = "not reached"
READ_FROM_A_TEST = {
    "davisson": "Davisson",
    "aashto": "AASHTO (wide piles)",
    "10pct": "10% of the diameter",
    "chin": "Chin",
    "brinch_hansen": "Brinch Hansen (80%)",
}
_PILE = [replace(c, required=False) for c in (*columns.SECTION, *columns.LENGTHS)]
_PILE.append(replace(columns.INSTALLATION, required=False, choices={}, minor=True))
_MOST_TESTS = 1000
_WIDE = measured(
    "wide_pile",
    lambda q: (
        f"Davisson's line runs low for a pile over {q(criteria.WIDE_M, 'm')} wide. AASHTO's "
        f"has an offset of D / 30 from {q(1.5 * criteria.WIDE_M, 'm')}, and is a blend below that."
    ),
)
_SIZES = {"diameter_m", "flange_width_m"}


@dataclass(frozen=True)
class Interpretation:
    """One test's capacities: by each criterion, an ultimate load or the reason for none."""

    curve: MeasuredCurve
    pile: dict[str, Any]
    """What is known of the pile, by column."""
    capacities: dict[str, UltimateLoad | str]
    lines: dict[str, tuple[float, float]]
    """Each criterion that is a line, as its settlement with no load and its mm for each kN."""
    notes: list[Note]


def interpret(source: Source, pile: dict[str, Any]) -> tuple[list[Interpretation], list[Note]]:
    """Interpret each test in a file, with notes on how it was read.

    `pile` overrules what the file says of its piles, with a note wherever they differ.
    """
    curves, notes = read_curves(source, (columns.SITE_ID, *_PILE))
    if len(curves) > _MOST_TESTS:
        raise InputError(f"The file has over {_MOST_TESTS:,} piles; split it.", code="too_large")
    return [_interpret(curve, pile) for curve in curves], notes


def _interpret(curve: MeasuredCurve, typed: dict[str, Any]) -> Interpretation:
    points, lines = curve.envelope, {}
    found: dict[str, UltimateLoad | str | None] = {
        "davisson": "needs the pile's diameter and length",
        "10pct": "needs the pile's diameter",
        "chin": criteria.chin(*points),
        "brinch_hansen": criteria.brinch_hansen(*points),
    }
    pile, notes = merged("", {"the file": curve.described, "what was typed": typed})
    if len(criteria.ends_of_holds(*points)[0]) < len(points[0]):
        notes.append(Note("holds", "A load that was held is read at the end of its hold."))
    if _SIZES & pile.keys():
        section = _section(pile)
        diameter_m, rigidity_mn = section["diameter_m"][0], section["axial_rigidity_mn"][0]
        found["10pct"], lines["10pct"] = (
            criteria.ten_percent(*points, diameter_m),
            (100 * diameter_m, 0.0),
        )
        if "length_m" in pile:
            width_m = pile.get("flange_width_m", diameter_m)
            total_m = pile["length_m"] + pile.get("free_length_m", 0)
            terms, mm_per_kn = (width_m, total_m, rigidity_mn), total_m / rigidity_mn
            found["davisson"] = criteria.davisson(*points, *terms)
            lines["davisson"] = criteria.davisson_line_mm(0, *terms), mm_per_kn
            if width_m > criteria.WIDE_M + 0.001:
                found["aashto"] = criteria.aashto(*points, *terms)
                lines["aashto"] = criteria.aashto_line_mm(0, *terms), mm_per_kn
                notes.append(_WIDE)
            line = measured(
                "davisson_line",
                lambda q: (
                    f"Davisson's line is for a pile {q(width_m, 'm', '.4g')} wide and "
                    f"{q(total_m, 'm', '.4g')} long in all, with EA = {q(rigidity_mn, 'mn')}."
                ),
            )
            notes += [line, *section.assumed]
    capacities = {name: found[name] or NOT_REACHED for name in READ_FROM_A_TEST if name in found}
    return Interpretation(curve, pile, capacities, lines, notes)


def _section(pile: dict[str, Any]) -> InputTable:
    """The checked section. A flange makes it an H-pile, and a wall makes it a pipe."""
    if "flange_width_m" in pile and "section_depth_m" not in pile:
        pile = {"diameter_m": pile["flange_width_m"]} | pile
    steel = "h_steel" if "flange_width_m" in pile else "wall_thickness_m" in pile and "steel_pipe"
    table = read_table({"material": steel or "concrete"} | pile, columns.SECTION)
    derive_section(table, base=False)
    table.faults.check()
    return table
