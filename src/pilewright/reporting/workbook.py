"""Results as an Excel workbook. For piles it holds the model's formula as live cells."""

import re
from collections.abc import Mapping
from io import BytesIO
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from pilewright.errors import InputError
from pilewright.learning.formulas import CellFormula, Step
from pilewright.piles.design.finished import LIVE_PILES, LIVE_POINTS, PileDesign
from pilewright.reporting.answers import about
from pilewright.reporting.quantities import converted
from pilewright.studies.design import Design

_MOST_ROWS = 1_048_575
_HALVINGS = 34
_NAME = re.compile(r"\b[a-z]\w*")
_MEANINGS = (
    "Capacities are ultimate loads. A factored resistance is to be compared with factored loads, "
    "and an allowable load with working loads. The columns _low and _high are a 90% interval."
)


def workbook(design: Design, units: str) -> bytes:
    buffer, results = BytesIO(), design.results
    with Workbook(buffer, {"constant_memory": True}) as book:  # Rows must be written in order.
        _add_table(book, "Results", converted(results, units))
        notes = [_MEANINGS, *design.limits]
        if isinstance(design, PileDesign):
            names = pd.Series([f"row {row}" for row in results.index], results.index)
            names = results.get("pile_id", names).replace("", None).fillna(names).rename("pile")
            if design.curves is not None:
                curves = design.curves.join(names)[["pile", *design.curves]]
                _add_table(book, "Curves", converted(curves, units))
            notes.append(_add_formula(book, design, names))
        facts = [*about(design.model).items(), *(("note", note) for note in notes)]
        _add_table(book, "About", pd.DataFrame(facts, columns=["item", "value"]))
    return buffer.getvalue()


def _add_sheet(book: Any, name: str, header: list[str]) -> Any:
    sheet = book.add_worksheet(name)
    sheet.add_write_handler(str, _write_text)
    sheet.write_row(0, 0, header, book.add_format({"bold": True, "bottom": 1}))
    sheet.freeze_panes(1, 1)
    for column, title in enumerate(header):
        sheet.set_column(column, column, max(12, len(title) + 2))
    return sheet


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> Any:
    """Write text as text. Left to itself, the library would make formulas and links of some."""
    return sheet.write_string(row, column, text, *style) if text else None


def _add_table(book: Any, name: str, table: pd.DataFrame) -> None:
    if len(table) > _MOST_ROWS:
        raise InputError(f"The {name.lower()} have more rows than Excel holds; write them as CSV.")
    sheet = _add_sheet(book, name, [str(column) for column in table])
    for row, values in enumerate(table.itertuples(index=False, name=None), start=1):
        sheet.write_row(row, 0, [value if value == value else None for value in values])


def _add_formula(book: Any, design: PileDesign, names: pd.Series) -> str:
    """Add the sheets Formula, Live curve and Coefficients, and say what they hold."""
    if not (live := design.live_model()):
        return "This model has no live cells. Any formula that it has is in the report of its run."
    cells = _add_steps(book, live.formula, live.inputs, list(names[live.inputs.index]))
    _add_live_curve(book, live.formula.curve, live.points.join(names), cells)
    coefficients = pd.DataFrame(live.formula.coefficients.items(), columns=["name", "value"])
    _add_table(book, "Coefficients", coefficients)
    said = (
        f"Formula and Live curve hold the model as live cells in SI units, for up to {LIVE_PILES} "
        f"piles and {LIVE_POINTS:,} points. Blue cells may be changed, with no range check. "
        "The section scales with the diameter, but the blow counts do not follow the length."
    )
    return (
        f"{said} They show the model before its update from load tests." if design.tests else said
    )


def _add_steps(
    book: Any, formula: CellFormula, piles: pd.DataFrame, names: list[str]
) -> list[dict[str, str]]:
    """Add a column for each pile, from inputs to its curve's constants, and return its cells."""
    sheet = _add_sheet(book, "Formula", ["name", *names, "meaning", "formula"])
    sheet.set_column(0, 0, 22)
    sheet.set_column(len(names) + 1, len(names) + 1, 62)
    steps, editable = formula.steps, book.add_format({"font_color": "#0000FF"})
    rows = {name: row for row, name in enumerate([*piles, *(step.name for step in steps)], 1)}
    fitted = {name: f"Coefficients!$B${row}" for row, name in enumerate(formula.coefficients, 2)}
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
                _write_formula(sheet, row, column, expression, cells | fitted)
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
    sheet = _add_sheet(book, "Live curve", header + [f"w_{k + 1}" for k in range(_HALVINGS)])
    sheet.set_column(halvings[0], halvings[-1], None, None, {"level": 1, "hidden": True})
    editable = book.add_format({"font_color": "#0000FF"})
    expressions: dict[str, str] = {}
    for step in curve:
        expressions[step.name] = f"({_substitute(step.expression, expressions)})"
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
            _write_formula(sheet, row, column, closer, cells | {"w_mm": guess})
            guess = xl_rowcol_to_cell(row, column)
        steps = {"w_mm": guess} | {step.name: step.expression for step in curve}
        for name in shown:
            _write_formula(sheet, row, header.index(name), steps[name], cells)


def _substitute(expression: str, meanings: Mapping[str, str]) -> str:
    return _NAME.sub(lambda name: meanings.get(name[0], name[0]), expression)


def _write_formula(
    sheet: Any, row: int, column: int, expression: str, cells: Mapping[str, str]
) -> None:
    """Write a formula with no stored value, so that a reader that cannot calculate shows no 0."""
    sheet.write_formula(
        row, column, "=" + _substitute(expression, cells).replace(" ", ""), None, ""
    )
