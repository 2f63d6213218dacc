"""A pile model as live cells of a workbook: its whole curve, or its capacity by layer."""

from typing import Any

import pandas as pd
from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

from pilewright.learning.formulas import CellFormula, Step
from pilewright.piles.design.finished import LIVE_PILES, LIVE_POINTS, PileDesign
from pilewright.reporting.worksheets import add_sheet, add_table, substitute, write_formula

_HALVINGS = 34
_BLUE = {"font_color": "#0000FF"}
_STRENGTHS = ("n60", "qt_kpa", "measured_su_kpa", "fines")


def add_live_cells(book: Any, design: PileDesign, names: pd.Series) -> str:
    """Add the sheets of whichever live cells the model has, and say what they hold."""
    if by_layer := design.layer_cells():
        index, cells = by_layer
        coefficients, piles = cells.coefficients, list(names[index])
        parts = {"Shaft": cells.shaft, "Base": cells.base}
        sums = [_add_pieces(book, name, *parts[name], piles, coefficients) for name in parts]
        _add_limits(book, piles, sums, cells.limit_kn.tolist())
        said = (
            f"Shaft, Base and Limits are live cells in SI units, for up to {LIVE_PILES} "
            "piles. They give the limit that a pile's curve tends to, which is above its capacity. "
            "Blue cells may be changed, with no range check."
        )
    elif live := design.live_model():
        coefficients = live.formula.coefficients
        columns = _add_steps(book, live.formula, live.inputs, list(names[live.inputs.index]))
        _add_live_curve(book, live.formula.curve, live.points.join(names), columns)
        said = (
            f"Formula and Live curve are live cells in SI units, for up to {LIVE_PILES} "
            f"piles and {LIVE_POINTS:,} points. Blue cells may be changed, with no range check. "
            "The section scales with the diameter, but the blow counts do not follow the length."
        )
    else:
        return "This model has no live cells. Any formula that it has is in the report of its run."
    add_table(book, "Coefficients", pd.DataFrame(coefficients.items(), columns=["name", "value"]))
    return (
        f"{said} They show the model before its update from load tests." if design.tests else said
    )


def _fitted(coefficients: dict[str, float]) -> dict[str, str]:
    return {name: f"Coefficients!$B${row}" for row, name in enumerate(coefficients, 2)}


def _add_pieces(
    book: Any,
    name: str,
    inputs: pd.DataFrame,
    steps: list[Step],
    piles: list[str],
    coefficients: dict[str, float],
) -> list[str]:
    """Add a row for each piece of ground, and return each pile's sum of the last step."""
    header = ["pile", *inputs, *(step.name for step in steps)]
    sheet, editable = add_sheet(book, name, header), book.add_format(_BLUE)
    for row, (pile, *values) in enumerate(inputs.itertuples(name=None), start=1):
        cells = _fitted(coefficients) | {n: xl_rowcol_to_cell(row, k) for k, n in enumerate(header)}
        sheet.write(row, 0, piles[pile])
        for column, value in enumerate(values, start=1):
            sheet.write(row, column, value, editable if header[column] in _STRENGTHS else None)
        for column, step in enumerate(steps, start=len(values) + 1):
            write_formula(sheet, row, column, step.expression, cells)
    rows = pd.Series(range(1, len(inputs) + 1)).groupby(inputs.index).agg(["min", "max"]).to_numpy()
    last = len(header) - 1
    return [f"SUM({name}!{xl_range(top, last, bottom, last)})" for top, bottom in rows]


def _add_limits(book: Any, piles: list[str], sums: list[list[str]], limits_kn: list[float]) -> None:
    header = ["pile", "shaft_limit_kn", "base_limit_kn", "limit_kn", "model_limit_kn"]
    sheet = add_sheet(book, "Limits", header)
    for row, (pile, shaft, base, limit_kn) in enumerate(
        zip(piles, *sums, limits_kn, strict=True), 1
    ):
        sheet.write(row, 0, pile)
        for column, expression in enumerate(["shaft", "1 / base", "shaft + 1 / base"], start=1):
            write_formula(sheet, row, column, expression, {"shaft": shaft, "base": base})
        sheet.write(row, 4, limit_kn)


def _add_steps(
    book: Any, formula: CellFormula, piles: pd.DataFrame, names: list[str]
) -> list[dict[str, str]]:
    """Add a column for each pile, from inputs to its curve's constants, and return its cells."""
    sheet = add_sheet(book, "Formula", ["name", *names, "meaning", "formula"])
    sheet.set_column(0, 0, 22)
    sheet.set_column(len(names) + 1, len(names) + 1, 62)
    steps, editable = formula.steps, book.add_format(_BLUE)
    rows = {name: row for row, name in enumerate([*piles, *(step.name for step in steps)], 1)}
    fitted = _fitted(formula.coefficients)
    derived, given = {step.name: step for step in steps}, list(piles.itertuples(index=False))
    columns = [
        {name: xl_rowcol_to_cell(row, column, True, True) for name, row in rows.items()}
        for column in range(1, len(given) + 1)
    ]
    for name, row in rows.items():
        step = derived.get(name)
        sheet.write(row, 0, name)
        for column, (pile, cells) in enumerate(zip(given, columns, strict=True), start=1):
            if expression := step.expression if step else _following(pile).get(name):
                write_formula(sheet, row, column, expression, cells | fitted)
            else:
                sheet.write(row, column, getattr(pile, name), editable)
        if step:
            sheet.write_row(row, len(names) + 1, [step.label, step.expression])
    return [{name: f"Formula!{cell}" for name, cell in cells.items()} for cells in columns]


def _following(pile: Any) -> dict[str, str]:
    """Formulas for the inputs that must follow when the diameter or the length is changed."""
    scale = f"(diameter_m / {pile.diameter_m:.12f})"
    return {
        "perimeter_m": f"{pile.perimeter_m:.12f} * {scale}",
        "base_area_m2": f"{pile.base_area_m2:.12f} * {scale}^2",
        "axial_rigidity_mn": f"{pile.axial_rigidity_mn:.8f} * {scale}^2",
        "friction_length_m": f"MAX(length_m - {pile.length_m - pile.friction_length_m:.12f}, 0)",
    }


def _add_live_curve(
    book: Any, curve: list[Step], points: pd.DataFrame, piles: list[dict[str, str]]
) -> None:
    """Add the load at each settlement. Hidden columns find the rigid movement w by bisection."""
    shown = ["w_mm", *(step.name for step in curve if step.name != "settlement_mm")]
    header = ["pile", "settlement_mm", *shown, "model_load_kn"]
    halvings = range(len(header), len(header) + _HALVINGS)
    sheet = add_sheet(book, "Live curve", header + [f"w_{k + 1}" for k in range(_HALVINGS)])
    sheet.set_column(halvings[0], halvings[-1], None, None, {"level": 1, "hidden": True})
    editable = book.add_format(_BLUE)
    expressions: dict[str, str] = {}
    for step in curve:
        expressions[step.name] = f"({substitute(step.expression, expressions)})"
    for row, point in enumerate(points.itertuples(), start=1):
        cells = piles[point.which] | {
            name: xl_rowcol_to_cell(row, column) for column, name in enumerate(header)
        }
        sheet.write(row, 0, point.pile)
        sheet.write(row, 1, point.settlement_mm, editable)
        sheet.write(row, len(header) - 1, point.load_kn)
        guess = f"({cells['settlement_mm']} / 2)"
        for power, column in enumerate(halvings, start=2):
            miss = f"SIGN({expressions['settlement_mm']} - settlement_mm)"
            closer = f"w_mm - {miss} * settlement_mm / 2^{power}"
            write_formula(sheet, row, column, closer, cells | {"w_mm": guess})
            guess = xl_rowcol_to_cell(row, column)
        steps = {"w_mm": guess} | {step.name: step.expression for step in curve}
        for name in shown:
            write_formula(sheet, row, header.index(name), steps[name], cells)
