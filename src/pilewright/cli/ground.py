"""Commands that show what was read from a borehole log or a load test."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pilewright.cli import cases
from pilewright.cli.output import AsJson, note, print_json, show

app = typer.Typer()


@app.command()
def borehole(
    file: Annotated[Path, typer.Argument(help="An AGS4 or AGS3 file, or a depth table.")],
    hole: Annotated[str | None, typer.Option(help="Show this hole alone.")] = None,
    energy_ratio: cases.EnergyRatio = None,
    units: cases.Units = "si",
    as_json: AsJson = False,
) -> None:
    """Show the layers and SPT tests of a log, and each assumption made in reading them."""
    from pilewright.ground.logs import find_hole
    from pilewright.ground.readers.boreholes import read_boreholes
    from pilewright.reporting import log_summary

    holes = read_boreholes([file], energy_ratio)
    holes = (find_hole(holes, hole),) if hole else holes
    if as_json:
        print_json(log_summary.as_json(holes, units))
    else:
        for each in holes:
            show(log_summary.tables(each, units), log_summary.assumptions(each))
    if not any(each.tests for each in holes):
        note(f"{file} has no SPT tests{' in this hole' if hole else ''}, so it can answer no pile.")


@app.command()
@cases.with_case(cases.SECTION_OPTIONS)
def loadtest(
    file: Annotated[Path, typer.Argument(help="Loads and settlements, in the order of the test.")],
    *,
    case: dict[str, Any],
    units: cases.Units = "si",
    as_json: AsJson = False,
) -> None:
    """Give the ultimate capacity of a measured curve by Davisson, 10% D, Chin and Brinch Hansen.

    The first two need the pile, from these options or from the file's own columns.
    """
    from pilewright.piles.design.interpretation import interpret
    from pilewright.reporting import loadtest_summary

    tests = interpret(file, case)
    if as_json:
        print_json({"tests": [loadtest_summary.as_json(test, units) for test in tests]})
    else:
        for test in tests:
            show([loadtest_summary.table(test, units)], test.notes)
