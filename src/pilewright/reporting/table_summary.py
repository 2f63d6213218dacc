"""The answers of a project's own task, as a table of text for the terminal."""

from pilewright.reporting import answers
from pilewright.reporting.quantities import BLANK, INTERVAL, number
from pilewright.studies.sections import Table
from pilewright.tables.design import TableDesign


def tables(design: TableDesign, units: str) -> list[Table]:
    target, rows = design.layout.target, []
    for case in design:
        value, low, high = (number(each, "", units) for each in case.estimate(target))
        interval = f"{low} to {high}" if case.has(target) else BLANK
        rows.append([answers.name(case), value, interval, case["range_status"]])
    return [Table("Predictions", ["Case", target, INTERVAL, "Range"], rows)]


def remarks(design: TableDesign) -> list[str]:
    return answers.remarks(design, lambda case: case.notes["notes"])
