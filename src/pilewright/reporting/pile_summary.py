"""A pile design as tables of text, for the terminal and the sheet."""

import pandas as pd

from pilewright.piles.data.ground import METHOD
from pilewright.piles.design.answers import BESIDE, PileDesign
from pilewright.piles.models.published import CLASSICAL
from pilewright.reporting import answers
from pilewright.reporting.quantities import BLANK, INTERVAL, interval, number, quantity, titled
from pilewright.studies.sections import Table

_CRITERIA = {"10pct": "10% D", "davisson": "Davisson"}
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


def title(pile: pd.Series, units: str) -> str:
    size = " × ".join(quantity(pile[each], each, units) for each in ("diameter_m", "length_m"))
    kind = f"{pile['installation']} {pile['material']} pile".replace("_", " ")
    kind = kind.replace("h steel pile", "steel H-pile")
    return (
        f"{pile['pile_id']}: {kind}, {size}"
        if pile.get("pile_id")
        else f"{kind[0].upper()}{kind[1:]}, {size}"
    )


def inputs(pile: pd.Series, units: str) -> Table:
    labels = _INPUTS | (
        {"diameter_m": "Equivalent diameter"} if pile["material"] == "h_steel" else {}
    )
    given = [column for column in labels if pd.notna(pile.get(column))]
    rows = [[labels[column], quantity(pile[column], column, units)] for column in given]
    rows.append(["Plasticity", "high" if pile["high_plasticity"] else "low"])
    rows += [["Borehole", pile["hole"]]] if pile.get("hole") else []
    return Table("Inputs", ["Input", "Value"], rows)


def results(pile: pd.Series, units: str) -> Table:
    """Each load is named as ultimate, factored, allowable or working."""
    rows = []
    for key, label in _CRITERIA.items():
        column = f"capacity_{key}_kn"
        at = quantity(pile[f"capacity_{key}_settlement_mm"], "settlement_mm", units)
        marked = "; extrapolated" if pile[f"capacity_{key}_extrapolated"] else ""
        rows.append(
            [
                f"Ultimate capacity, {label}",
                quantity(pile[column], column, units),
                interval(pile, column, units),
                f"at {at}; {_shares(pile[f'capacity_{key}_shaft_share'])}{marked}",
            ]
        )
    classical = quantity(pile["classical_10pct_kn"], "load_kn", units)
    rows.append(["Classical ultimate, 10% D", classical, "", CLASSICAL[BESIDE].label])
    for key, label in _CRITERIA.items():
        factor = pile[f"resistance_factor_{key}"]
        basis = (
            "no factor: under ten tests reached it"
            if pd.isna(factor)
            else (f"ultimate × {factor:.2f} (β = 3.0), for factored loads")
        )
        factored = quantity(pile[f"factored_{key}_kn"], "load_kn", units)
        rows.append([f"Factored resistance, {label}", factored, "", basis])
    if "allowable_kn" in pile:
        basis = f"ultimate at 10% D / {pile['capacity_10pct_kn'] / pile['allowable_kn']:.3g}"
        basis += "; extrapolated" if pile["capacity_10pct_extrapolated"] else ""
        rows.append(["Allowable load", quantity(pile["allowable_kn"], "load_kn", units), "", basis])
    if pd.notna(pile.get("working_load_kn")):
        column = "working_settlement_mm"
        working = quantity(pile["working_load_kn"], "load_kn", units)
        rows.append(
            [
                "Settlement at working load",
                quantity(pile[column], column, units),
                interval(pile, column, units),
                f"under {working}; {_shares(pile['working_shaft_share'])}",
            ]
        )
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


def schedule(design: PileDesign, units: str) -> Table:
    """One line a row."""
    piles = [pile for _, pile in design.results.iterrows()]
    if design.by_point:
        points = curve(design.results, units)
        rows = [[answers.name(pile), *row] for pile, row in zip(piles, points.rows, strict=True)]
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
    rows = [
        [
            answers.name(pile),
            number(pile["capacity_10pct_kn"], "load_kn", units) + _mark(pile, "capacity_10pct_kn"),
            interval(pile, "capacity_10pct_kn", units),
            *(number(pile[column], column, units) + _mark(pile, column) for column in columns),
            pile["range_status"],
        ]
        for pile in piles
    ]
    labels = [titled(label, column, units) for column, label in columns.items()]
    header = ["Pile", titled("Ultimate, 10% D", "load_kn", units), INTERVAL, *labels, "Range"]
    return Table("Capacities (* extrapolated: few such piles were loaded so far)", header, rows)


def tables(design: PileDesign, units: str) -> list[Table]:
    if design.curves is None or len(design.results) > 1:
        return [schedule(design, units)]
    pile = design.results.iloc[0]
    if pd.isna(pile["capacity_10pct_kn"]):
        return []
    return [results(pile, units), curve(design.curves, units), inputs(pile, units)]


def warnings(design: PileDesign, pile: pd.Series) -> list[str]:
    return [*getattr(design.grounds[pile.name], "flags", ()), *answers.sentences(pile["notes"])]


def assumptions(design: PileDesign, pile: pd.Series) -> list[str]:
    holes = getattr(design.grounds[pile.name], "holes", ())
    of_logs = dict.fromkeys(sentence for hole in holes for sentence in hole.assumptions)
    return [*answers.sentences(pile["assumptions"]), *of_logs, *[METHOD] * bool(holes)]


def remarks(design: PileDesign) -> list[str]:
    return answers.remarks(
        design.results, lambda pile: warnings(design, pile) + assumptions(design, pile)
    )


def _mark(pile: pd.Series, column: str) -> str:
    extrapolated = pile.get(column.removesuffix("_kn") + "_extrapolated")
    return "*" if pd.notna(pile[column]) and extrapolated else ""


def _shares(shaft: float) -> str:
    return BLANK if pd.isna(shaft) else f"shaft {shaft:.0%}, base {1 - round(shaft, 2):.0%}"
