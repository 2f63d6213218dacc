"""One pile or anchor as options. Each option is declared here, once, by its column."""

import inspect
import re
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any, Literal

import typer

from pilewright.cli.terminal import as_typed
from pilewright.errors import Fault, InputError, Note
from pilewright.inputs.units import UNITS, parse_quantity, shown, unit_of

SECTION_OPTIONS = {
    "diameter_m": "Diameter or width, such as 0.45 or 18in.",
    "length_m": "Embedded length, from ground level to the tip.",
    "free_length_m": "Length above the ground.",
    "material": "concrete (the default), h_steel or steel_pipe.",
    "section": "round, square, closed_pipe, open_pipe or h.",
    "wall_thickness_m": "Of a pipe.",
    "flange_width_m": "Of an H-pile.",
    "section_depth_m": "Of an H-pile.",
    "section_area_m2": "Area of the steel or concrete.",
    "pile_modulus_gpa": "By default 30 for concrete, 200 for steel.",
    "axial_rigidity_mn": "EA, in place of area and modulus.",
}
PILE_OPTIONS = {
    "installation": "driven, bored, bored_dry, bored_wet or bored_cfa.",
    **SECTION_OPTIONS,
    "base_area_m2": "By default from the section.",
    "perimeter_m": "By default from the section.",
    "pile_id": "The pile's name, as in its load test.",
    "n_shaft": "With no log: mean N60 along the shaft.",
    "n_base": "With no log: N60 at the base.",
    "soil_class": "With no log: USCS, such as SM.",
    "silt_fraction": "0 to 1, in place of a class.",
    "clay_fraction": "0 to 1, in place of a class.",
    "high_plasticity": "With the fractions.",
    "settlement_mm": "Give only the load at this.",
    "working_load_kn": "Give the settlement under this, and a verdict with a factor of safety.",
    "factored_load_kn": "Check this against the factored resistance.",
    "tension_load_kn": "A working load in tension.",
    "direction": "compression (the default) or tension, of the working and factored loads.",
    "ground_level_m": "The ground's elevation at the pile. Holes then stand at their own levels.",
    "cutoff_level_m": "The elevation above which nothing carries friction.",
    "cutoff_depth_m": "The same, as a depth.",
}
ANCHOR_OPTIONS = {
    "helix_count": "Number of helices.",
    "spacing_ratio": "S/D, between several helices.",
    "embedment_ratio": "H/D of the lowest helix.",
    "relative_density_pct": "Of the sand.",
    "helix_diameter_m": "Such as 0.4 or 16in. Repeat it for helices of several sizes.",
    "unit_weight_kn_m3": "Effective unit weight.",
    "submerged": "In place of a unit weight.",
    "phi_cv_deg": "Critical state friction angle.",
    "working_load_kn": "Give a verdict on this pull, with a factor of safety.",
    "shaft_diameter_m": "Of a screwed-in anchor.",
    "helix_diameters": "Its helices from the lowest up, such as '0.3 0.35' or '10/12/14 in'.",
    "helix_spacing_m": "Between them, in place of a ratio.",
    "depth_m": "Of its lowest helix, in place of a ratio.",
    "qc_mpa": "Cone resistance of uniform sand, in place of a sounding.",
    "torque_knm": "Its final torque, which gives a capacity.",
}
_HELIX = "helix_diameter_m"
_SWITCHES = {"high_plasticity": "--high-plasticity", "submerged": "--submerged/--dry"}

_LIST = re.compile(r"\s*;\s*|,\s+|(?<=[a-z]),|,(?=\d*\.)")
"""What parts the values of one option. A comma between bare digits is a decimal mark."""

EnergyRatio = Annotated[
    float | None,
    typer.Option("--energy-ratio", metavar="%", help="The hammer's, if a log lacks it; else 60."),
]
WaterDepth = Annotated[
    str | None,
    typer.Option(
        "--water-depth",
        "--water-depth-m",
        metavar="m",
        help="Of the water table, such as 2 or 6ft. By default the log's own, or else 0.",
    ),
]
Units = Annotated[
    Literal["si", "us"], typer.Option(case_sensitive=False, help="The units of the results.")
]


def quantity(column: str, text: str | list[str] | None, units: str = "si") -> Any:
    """An option in a column's unit, if it is given. One that may be repeated gives a list."""
    return None if text is None else _read(column, text, units)


def without(options: dict[str, str], *columns: str) -> dict[str, str]:
    return {column: text for column, text in options.items() if column not in columns}


def with_options(*groups: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command some dataclasses' fields as options, in place of its parameters for them."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        parameters = list(inspect.signature(command).parameters.values())
        grouped = {p.name: p.annotation for p in parameters if p.annotation in groups}

        @wraps(command)
        def run(**given: Any) -> None:
            made = {
                name: group(**{f.name: given.pop(f.name) for f in fields(group)})
                for name, group in grouped.items()
            }
            command(**given, **made)

        expanded = [
            each.replace(kind=inspect.Parameter.KEYWORD_ONLY) if p.name in grouped else each
            for p in parameters
            for each in (
                inspect.signature(p.annotation).parameters.values() if p.name in grouped else [p]
            )
        ]
        run.__signature__ = inspect.Signature(expanded)  # type: ignore[attr-defined]
        return run

    return decorate


def with_case(options: dict[str, str]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these options in place of its parameter `case`, which gets them as a dict.

    The command must have `units`. Faults in the case are worded in terms of the options.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**given: Any) -> None:
            values = {column: given.pop(column) for column in options}
            case = {c: _read(c, v, given["units"]) for c, v in values.items() if v is not None}
            if len(sizes := case.pop(_HELIX, [])) > 1:
                case["helix_diameters"] = " ".join(f"{size:.6f}" for size in sizes)
            elif sizes:
                case[_HELIX] = sizes[0]
            try:
                command(case=case, **given)
            except InputError as error:
                raise InputError(*map(_as_option, error.faults)) from None

        parameters = list(inspect.signature(command).parameters.values())
        at = [parameter.name for parameter in parameters].index("case")
        parameters[at : at + 1] = [
            parameters[at].replace(name=column, default=None, annotation=_option(column, text))
            for column, text in options.items()
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return run

    return decorate


def _flag(column: str) -> str:
    return "--" + column.removesuffix(f"_{unit_of(column)}").replace("_", "-")


def _option(column: str, text: str) -> Any:
    """The option `--diameter`, or `--diameter-m`, for the column diameter_m."""
    if column in _SWITCHES:
        return Annotated[bool | None, typer.Option(_SWITCHES[column], help=text)]
    names = dict.fromkeys([_flag(column), "--" + column.replace("_", "-")])
    metavar = UNITS[unit_of(column)].symbol or "VALUE"
    kind: Any = list[str] | None if column == _HELIX else str | None
    return Annotated[kind, typer.Option(*names, metavar=metavar, help=text)]


def _read(column: str, text: str | list[str], units: str) -> Any:
    """An option's value, with a quantity in the column's own unit."""
    if isinstance(text, list):
        return [_read(column, part, units) for each in text for part in _LIST.split(each)]
    if not (unit := unit_of(column)):
        return as_typed(text) if isinstance(text, str) else text
    value, symbol = parse_quantity(text, unit, _flag(column)), shown(column, units).symbol
    if symbol != UNITS[unit].symbol and not re.search(r"[^\d\s.,+-]", text):
        raise InputError(
            f"{_flag(column)} is {text!r}, which with --units us may mean {symbol} or "
            f"{UNITS[unit].symbol}; write the unit after the number."
        )
    return value


def _as_option(fault: Note) -> Note:
    """Word a fault of the options' table, which is the only one that has no file."""
    if not isinstance(fault, Fault) or fault.file:
        return fault
    text, flag = fault.text.removesuffix("."), _flag(fault.field)
    for column in fault.mentions:
        text = text.replace(column, _flag(column))
    if fault.code == "missing_column":
        text = f"{flag} is not given; give it, or a file of cases"
    elif fault.value:
        text = f"{flag} is {fault.value}: {text}"
    return Note(fault.code, f"{text}.", fault.field)
