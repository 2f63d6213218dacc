"""`pilewright predict`: answers for a file of cases, or for one case given as options."""

from pathlib import Path
from typing import Annotated, Any

import typer

import pilewright
from pilewright.cli import cases
from pilewright.cli.destination import Destination
from pilewright.cli.output import AsJson, Model
from pilewright.errors import InputError
from pilewright.pipeline.project.logins import key_of

app = typer.Typer()
predict = typer.Typer(help="Predict an anchor's uplift or a pile's curve.", no_args_is_help=True)
app.add_typer(predict, name="predict")

Words = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[FILE] [tracking=team]",
        help="A table of cases, in place of the options; the store whose champion answers.",
    ),
]
Out = Annotated[Path | None, typer.Option(help="Write the results as .csv, .json or .xlsx.")]
SheetFile = Annotated[Path | None, typer.Option(help="Write a calculation sheet as .html.")]
Extrapolate = Annotated[
    bool, typer.Option("--extrapolate", help="Answer outside the tested range too, marked.")
]


@predict.command()
@cases.with_case(cases.ANCHOR_OPTIONS)
def anchor(
    words: Words = None,
    *,
    case: dict[str, Any],
    out: Out = None,
    sheet: SheetFile = None,
    model: Model = None,
    extrapolate: Extrapolate = False,
    units: cases.Units = "si",
    as_json: AsJson = False,
) -> None:
    """Ultimate uplift capacity and mobilisation distance of helical anchors in sand."""
    file, overrides = _file_and_overrides(words or [])
    destination = Destination(units, as_json, out, sheet, [file])
    design = pilewright.design_anchors(
        _source(file, case), model=model, overrides=overrides, extrapolate=extrapolate
    )
    destination.present(design)


@predict.command()
@cases.with_case(cases.PILE_OPTIONS)
def pile(
    words: Words = None,
    *,
    case: dict[str, Any],
    borehole: Annotated[
        list[Path] | None,
        typer.Option(help="A log or a cone sounding that gives the soil. May be repeated."),
    ] = None,
    hole: Annotated[
        str | None, typer.Option(help="A hole's name, or pooled. By default the weakest.")
    ] = None,
    energy_ratio: cases.EnergyRatio = None,
    water_depth: cases.WaterDepth = None,
    factor_of_safety: Annotated[
        float | None, typer.Option(help="Give an allowable load: the 10% D capacity over this.")
    ] = None,
    load_test: Annotated[
        Path | None, typer.Option(help="Update from tests on this pile, or on others of its site.")
    ] = None,
    confirm_load_test: Annotated[
        bool, typer.Option("--confirm-load-test", help="Use a test that looks like a wrong unit.")
    ] = False,
    out: Out = None,
    sheet: SheetFile = None,
    model: Model = None,
    extrapolate: Extrapolate = False,
    units: cases.Units = "si",
    as_json: AsJson = False,
) -> None:
    """Load-settlement curve, capacities and settlement of piles in compression."""
    file, overrides = _file_and_overrides(words or [])
    destination = Destination(units, as_json, out, sheet, [file, *(borehole or ()), load_test])
    design = pilewright.design_piles(
        _source(file, case),
        logs=borehole,
        hole=hole,
        energy_ratio_pct=energy_ratio,
        water_depth_m=cases.water_depth_m(water_depth, units),
        load_tests=load_test,
        confirm_load_tests=confirm_load_test,
        factor_of_safety=factor_of_safety,
        model=model,
        overrides=overrides,
        extrapolate=extrapolate,
        units=units,
    )
    destination.present(design)


def _file_and_overrides(words: list[str]) -> tuple[Path | None, list[str]]:
    """A word such as key=value is an override, unless a file has that name."""
    overrides = [word for word in words if key_of(word) and not Path(word).exists()]
    files = [word for word in words if word not in overrides]
    if len(files) > 1:
        raise InputError(f"Give one file of cases, not {' and '.join(files)}.")
    return Path(files[0]) if files else None, overrides


def _source(file: Path | None, case: dict[str, Any]) -> Path | dict[str, Any]:
    if file and case:
        raise InputError(
            f"Give a file or one case as options, not both; put {', '.join(case)} in {file}."
        )
    if not file and not case:
        raise InputError("Give a file of cases, or one case as options; --help lists them.")
    return file or case
