"""A pile design as tables of text, for the terminal and the sheet."""

import math
from collections.abc import Callable, Iterator

import pandas as pd

from pilewright.errors import Note
from pilewright.piles.data.columns import SOIL_MEANS
from pilewright.piles.design.finished import METHOD_LABELS, PileDesign
from pilewright.reporting import answers, checks
from pilewright.reporting.layer_tables import layer_tables
from pilewright.reporting.quantities import (
    BLANK,
    INTERVAL,
    interval,
    number,
    quantity,
    titled,
    width,
)
from pilewright.studies.design import Result
from pilewright.studies.sections import Table

_CAPTION = "Capacities (* extrapolated: few such piles, or none, were loaded so far)"
_WIDTHS = ("diameter_m", "flange_width_m", "wall_thickness_m")
CRITERION_LABELS = {"10pct": "10% D", "davisson": "Davisson"}
_INPUTS = {
    "diameter_m": "Diameter or width",
    "flange_width_m": "Flange width",
    "wall_thickness_m": "Wall thickness",
    "length_m": "Embedded length",
    "best_length_m": "Embedded length",
    "free_length_m": "Length above ground",
    "ground_level_m": "Ground level",
    "cutoff_level_m": "Cut-off level",
    "cutoff_depth_m": "Cut-off depth",
    "toe_level_m": "Toe level",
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
    is_h = pile["material"] == "h_steel"
    size = width(
        pile["flange_width_m" if is_h and pile.has("flange_width_m") else "diameter_m"], units
    )
    if not pd.isna(length_m := checks.size_m(pile, "length")):
        size += f" × {quantity(length_m, 'length_m', units, figures=4)}"
    kind = f"{pile['installation']} {pile['material']} pile".replace("_", " ")
    kind = kind.replace("h steel pile", "steel H-pile").replace("bored cfa", "flight-auger")
    kind += " in tension" if is_pulled(pile) else ""
    kind = f"{pile['pile_id']}: {kind}" if pile.has("pile_id") else kind[0].upper() + kind[1:]
    return f"{kind}, {size}"


def is_pulled(pile: Result) -> bool:
    return pile.values.get("direction") == "tension"


def inputs(pile: Result, units: str) -> Table:
    labels = dict(_INPUTS)
    if "best_length_m" in pile.values:
        del labels["length_m"]
    if pile["material"] == "h_steel":
        labels["diameter_m"] = "Equivalent diameter"

    def cell(column: str) -> str:
        if column in _WIDTHS:
            return width(pile[column], units)
        figures = 2 if column in SOIL_MEANS else 4 if column.endswith("level_m") else 3
        return quantity(pile[column], column, units, figures=figures)

    rows = [[label, cell(column)] for column, label in labels.items() if pile.has(column)]
    if pile.has("high_plasticity"):
        rows.append(["Plasticity", "high" if pile["high_plasticity"] else "low"])
    rows += [["Borehole", pile["hole"]]] if pile.has("hole") else []
    return Table("Inputs", ["Input", "Value"], rows)


def results(design: PileDesign, pile: Result, units: str) -> Table:
    """One pile's results, with each load named as ultimate, factored, allowable or working."""
    rows: list[list[str]] = []

    def said(column: str) -> str:
        return quantity(pile[column], column, units)

    def add(label: str, column: str, basis: str) -> None:
        if pile.has(column):
            ends = interval(pile, column, units) if pile.has(f"{column}_low") else ""
            rows.append([label, said(column), ends, basis])

    if not is_pulled(pile):
        for row in _in_compression(design, pile, said):
            add(*row)
    governs = (
        checks.GOVERNS[pile["governed_by"]]
        if is_pulled(pile)
        else "the lesser of learned and published"
    )
    add("Ultimate capacity in tension", "capacity_tension_kn", f"not learned; {governs}")
    add("Allowable tension", "allowable_tension_kn", f"that / {design.factor_of_safety or 0:g}")
    if is_pulled(pile) and pile.has("factored_load_kn"):
        add(
            "Factored resistance in tension",
            "factored_tension_kn",
            "with the factor for compression",
        )
    add("Working load in tension", "tension_load_kn", "")
    add("Factored load", "factored_load_kn", "")
    return Table(title(pile, units), ["Result", "Value", INTERVAL, "Basis"], rows)


def _in_compression(
    design: PileDesign, pile: Result, said: Callable[[str], str]
) -> Iterator[tuple[str, str, str]]:
    """The label, the column and the basis of each result."""
    for key, label in CRITERION_LABELS.items():
        basis = _with_shares(
            f"at {said(f'capacity_{key}_settlement_mm')}", pile[f"capacity_{key}_shaft_share"]
        )
        basis += "; extrapolated" if pile[f"capacity_{key}_extrapolated"] else ""
        yield f"Ultimate capacity, {label}", f"capacity_{key}_kn", basis
    for key in sorted(METHOD_LABELS, key=lambda key: key != pile["classical_method"]):
        own = "; the method for this ground" if key == pile["classical_method"] else ""
        yield "Published ultimate, 10% D", f"classical_{key}_10pct_kn", METHOD_LABELS[key] + own
    for key, label in CRITERION_LABELS.items():
        if pile.has(factor := f"resistance_factor_{key}"):
            on = f"design_{key}_kn"
            governs = checks.GOVERNS[
                pile["governed_by" if key == "10pct" else f"governed_by_{key}"]
            ]
            if not math.isclose(pile[factor] * pile[on], pile[f"factored_{key}_kn"]):
                on, governs = f"capacity_{key}_kn", checks.GOVERNS["site tests"]
            yield (
                f"Factored resistance, {label}",
                f"factored_{key}_kn",
                f"{said(on)} × {pile[factor]:.2f} (β = 3.0); {governs}",
            )
    if design.factor_of_safety:
        basis = (
            f"{said('design_10pct_kn')} / {design.factor_of_safety:g}; "
            f"{checks.GOVERNS[pile['governed_by']]}"
        )
        beyond = pile["capacity_10pct_extrapolated"] and pile["governed_by"] != "published"
        yield "Allowable load", "allowable_kn", f"{basis}; extrapolated" if beyond else basis
    if pile.has("working_load_kn"):
        yield "Working load", "working_load_kn", ""
        basis = (
            f"limit {said('max_settlement_mm')} at the upper end"
            if pile.has("max_settlement_mm")
            else ""
        )
        yield "Settlement at working load", "working_settlement_mm", basis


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
        "governed_by": "Rests on",
        "working_load_kn": "Working load",
        "working_settlement_mm": "Settles",
        "tension_load_kn": "Tension",
        "factored_load_kn": "Factored load",
    }
    if "verdict" in design.table:
        del columns["capacity_davisson_kn"]
        if "factored_load_kn" not in design.table:
            del columns["factored_davisson_kn"]
    columns = {column: label for column, label in columns.items() if column in design.results}
    rows, ultimate = [], "capacity_10pct_kn"
    for pile in design:
        name = answers.name(pile)
        if design.by_size is not None:
            name = ", ".join(
                filter(None, [pile.values.get("pile_id"), width(pile["diameter_m"], units)])
            )
        first = (
            name + (" (tension)" if is_pulled(pile) else ""),
            _marked(pile, ultimate, units),
            interval(pile, ultimate, units),
        )
        rows.append([*first, *(_marked(pile, c, units) for c in columns), pile["range_status"]])
    labels = [
        titled(label, c, units) if c != "governed_by" else label for c, label in columns.items()
    ]
    header = ["Pile", titled("Ultimate, 10% D", "load_kn", units), INTERVAL, *labels, "Range"]
    return checks.with_verdicts(Table(_CAPTION, header, rows), design, units)


def tables(design: PileDesign, units: str) -> list[Table]:
    if design.curves is None or len(design) > 1:
        return [schedule(design, units)]
    [pile] = design
    if not pile.has("capacity_10pct_kn"):
        return []
    curves = [] if is_pulled(pile) or design.by_size is not None else [curve(design.curves, units)]
    return [
        results(design, pile, units),
        *checks.by_size(design, pile, units),
        *curves,
        *layer_tables(design, pile, units)[:1],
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
    if column == "governed_by":
        return pile[column] if pile.has(column) else BLANK
    extrapolated = pile.values.get(column.removesuffix("_kn") + "_extrapolated")
    return number(pile[column], column, units) + ("*" if pile.has(column) and extrapolated else "")


def _with_shares(text: str, shaft: float) -> str:
    return text if pd.isna(shaft) else f"{text}; {_shares(shaft)}"


def _shares(shaft: float) -> str:
    return BLANK if pd.isna(shaft) else f"shaft {shaft:.0%}, base {1 - round(shaft, 2):.0%}"
