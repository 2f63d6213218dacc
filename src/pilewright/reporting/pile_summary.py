"""A pile design as tables of text, for the terminal and the sheet."""

import pandas as pd

from pilewright.errors import Note
from pilewright.piles.design.finished import METHOD_LABELS, PileDesign
from pilewright.reporting import answers
from pilewright.reporting.quantities import (
    BLANK,
    INTERVAL,
    depth,
    interval,
    number,
    quantity,
    titled,
)
from pilewright.studies.design import Result
from pilewright.studies.sections import Table

CRITERION_LABELS = {"10pct": "10% D", "davisson": "Davisson"}
_INPUTS = {
    "diameter_m": "Diameter or width",
    "flange_width_m": "Flange width",
    "wall_thickness_m": "Wall thickness",
    "length_m": "Embedded length",
    "free_length_m": "Length above ground",
    "friction_length_m": "Length with friction",
    "perimeter_m": "Perimeter",
    "base_area_m2": "Base area",
    "axial_rigidity_mn": "Axial rigidity, EA",
    "n_shaft": "N60 along the shaft",
    "n_base": "N60 at the base",
    "silt_fraction": "Silt fraction",
    "clay_fraction": "Clay fraction",
}


def title(pile: Result, units: str) -> str:
    size = " × ".join(quantity(pile[each], each, units) for each in ("diameter_m", "length_m"))
    kind = f"{pile['installation']} {pile['material']} pile".replace("_", " ")
    kind = kind.replace("h steel pile", "steel H-pile")
    kind = f"{pile['pile_id']}: {kind}" if pile.has("pile_id") else kind[0].upper() + kind[1:]
    return f"{kind}, {size}"


def inputs(pile: Result, units: str) -> Table:
    labels = dict(_INPUTS)
    if pile["material"] == "h_steel":
        labels["diameter_m"] = "Equivalent diameter"
    given = [column for column in labels if pile.has(column)]
    rows = [[labels[column], quantity(pile[column], column, units)] for column in given]
    if pile.has("high_plasticity"):
        rows.append(["Plasticity", "high" if pile["high_plasticity"] else "low"])
    rows += [["Borehole", pile["hole"]]] if pile.has("hole") else []
    return Table("Inputs", ["Input", "Value"], rows)


def results(pile: Result, units: str) -> Table:
    """One pile's results, with each load named as ultimate, factored, allowable or working."""
    rows: list[list[str]] = []

    def add(label: str, column: str, basis: str) -> None:
        ends = interval(pile, column, units) if f"{column}_low" in pile.values else ""
        rows.append([label, quantity(pile[column], column, units), ends, basis])

    def marked(basis: str, key: str) -> str:
        return f"{basis}; extrapolated" if pile[f"capacity_{key}_extrapolated"] else basis

    for key, label in CRITERION_LABELS.items():
        at = quantity(pile[f"capacity_{key}_settlement_mm"], "settlement_mm", units)
        basis = _with_shares(f"at {at}", pile[f"capacity_{key}_shaft_share"])
        add(f"Ultimate capacity, {label}", f"capacity_{key}_kn", marked(basis, key))
    if pile.has("capacity_10pct_base_kpa"):
        add("Base pressure, 10% D", "capacity_10pct_base_kpa", "over the outline of the base")
    for key in sorted(METHOD_LABELS, key=lambda key: key != pile["classical_method"]):
        if pile.has(column := f"classical_{key}_10pct_kn"):
            add("Classical ultimate, 10% D", column, METHOD_LABELS[key])
    for key, label in CRITERION_LABELS.items():
        basis = "no factor: under ten tests reached it"
        if pile.has(factor := f"resistance_factor_{key}"):
            basis = f"ultimate × {pile[factor]:.2f} (β = 3.0), for factored loads"
        add(f"Factored resistance, {label}", f"factored_{key}_kn", basis)
    if pile.has("allowable_kn"):
        basis = f"ultimate at 10% D / {pile['capacity_10pct_kn'] / pile['allowable_kn']:.3g}"
        add("Allowable load", "allowable_kn", marked(basis, "10pct"))
    if pile.has("working_load_kn"):
        working = quantity(pile["working_load_kn"], "load_kn", units)
        basis = _with_shares(f"under {working}", pile["working_shaft_share"])
        add("Settlement at working load", "working_settlement_mm", basis)
    return Table(title(pile, units), ["Result", "Value", INTERVAL, "Basis"], rows)


def curve(points: pd.DataFrame, units: str) -> Table:
    header = [titled("Settlement", "settlement_mm", units), titled("Load", "load_kn", units)]
    rows = [
        [
            number(point["settlement_mm"], "settlement_mm", units),
            number(point["load_kn"], "load_kn", units),
            interval(point, "load_kn", units),
            _shares(point["shaft_share"]),
            number(point["classical_load_kn"], "load_kn", units),
            point["range_status"],
        ]
        for point in points.to_dict("records")
    ]
    more = [INTERVAL, "Shares", titled("Classical", "load_kn", units), "Range"]
    return Table("Load-settlement curve", header + more, rows)


def layers(design: PileDesign, pile: Result, units: str) -> list[Table]:
    """A table of what each layer carries, if the model can tell."""
    if design.layers is None:
        return []
    columns = {
        "limit_kpa": "Limiting friction",
        "friction_kpa": "Friction",
        "shaft_kn": "Carries",
        "load_below_kn": "Load below",
    }
    ground, rows = design.ground(pile), []
    for layer in design.layers.loc[[pile.row]].to_dict("records"):
        span = layer["top_m"], layer["base_m"]
        soil = ground.soil_at(sum(span) / 2) if ground else ""
        values = (number(layer[column], column, units) for column in columns)
        rows.append(["–".join(depth(each, units) for each in span), soil, *values])
    header = [titled(label, column, units) for column, label in columns.items()]
    caption = "Layer by layer, at 10% of the diameter"
    return [Table(caption, [titled("Depth", "depth_m", units), "Soil", *header], rows)]


def schedule(design: PileDesign, units: str) -> Table:
    """A table with one line for each row of the design."""
    if design.curves is None:
        points = curve(design.results, units)
        rows = [[answers.name(pile), *row] for pile, row in zip(design, points.rows, strict=True)]
        return Table("Loads", ["Pile", *points.header], rows)
    columns = {
        "capacity_davisson_kn": "Ultimate, Davisson",
        "classical_10pct_kn": "Classical, 10% D",
        "factored_davisson_kn": "Factored, Davisson",
        "allowable_kn": "Allowable",
        "working_load_kn": "Working load",
        "working_settlement_mm": "Settles",
    }
    columns = {column: label for column, label in columns.items() if column in design.results}
    rows, ultimate = [], "capacity_10pct_kn"
    for pile in design:
        first = answers.name(pile), _marked(pile, ultimate, units), interval(pile, ultimate, units)
        rows.append([*first, *(_marked(pile, c, units) for c in columns), pile["range_status"]])
    labels = [titled(label, column, units) for column, label in columns.items()]
    header = ["Pile", titled("Ultimate, 10% D", "load_kn", units), INTERVAL, *labels, "Range"]
    return Table(
        "Capacities (* extrapolated: few such piles, or none, were loaded so far)", header, rows
    )


def tables(design: PileDesign, units: str) -> list[Table]:
    if design.curves is None or len(design) > 1:
        return [schedule(design, units)]
    [pile] = design
    if not pile.has("capacity_10pct_kn"):
        return []
    return [
        results(pile, units),
        curve(design.curves, units),
        *layers(design, pile, units),
        inputs(pile, units),
    ]


def warnings(pile: Result) -> tuple[Note, ...]:
    """The flags and the notes, led by any of a failed test."""
    notes = pile.notes["flags"] + pile.notes["notes"]
    return tuple(sorted(notes, key=lambda note: note.code != "failed_test"))


def remarks(design: PileDesign) -> list[str]:
    return answers.remarks(design, lambda pile: [*warnings(pile), *design.assumptions(pile)])


def _marked(pile: Result, column: str, units: str) -> str:
    """A number, with a star if it is a capacity that is extrapolated."""
    extrapolated = pile.values.get(column.removesuffix("_kn") + "_extrapolated")
    return number(pile[column], column, units) + ("*" if pile.has(column) and extrapolated else "")


def _with_shares(text: str, shaft: float) -> str:
    return text if pd.isna(shaft) else f"{text}; {_shares(shaft)}"


def _shares(shaft: float) -> str:
    return BLANK if pd.isna(shaft) else f"shaft {shaft:.0%}, base {1 - round(shaft, 2):.0%}"
