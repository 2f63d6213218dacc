"""The default pile model as a formula in short symbols, for text and LaTeX."""

import re

from pilewright.learning.formulas import Formula, Line, Unit
from pilewright.piles.models.fleming_units.model import (
    CURVE,
    PREPARATION,
    UNITS,
    MechanicsCurve,
    Step,
)

_INPUTS = {
    "diameter_m": ("D", "diameter or width, m"),
    "length_m": ("L", "embedded length, m"),
    "free_length_m": ("L_0", "length above ground, m"),
    "friction_length_m": ("L_F", "length that carries friction, m"),
    "perimeter_m": ("p", "perimeter, m"),
    "base_area_m2": ("A_b", "area of the base, square metres"),
    "axial_rigidity_mn": ("EA", "axial rigidity, MN"),
    "n_shaft": ("N_s", "mean SPT blow count along the shaft"),
    "n_base": ("N_b", "SPT blow count at the base"),
    "silt_fraction": ("f_silt", "silt fraction"),
    "clay_fraction": ("f_clay", "clay fraction"),
    "high_plasticity": ("f_P", "1 in soil of high plasticity, else 0"),
    "bored": ("B", "1 for a bored pile, else 0"),
    "bored_wet": ("B_wet", "1 for a pile bored wet, else 0"),
    "bored_dry": ("B_dry", "1 for a pile bored dry, else 0"),
    "h_steel": ("M_1", "1 for a steel H-pile, else 0"),
    "steel_pipe": ("M_2", "1 for a steel pipe, else 0"),
    "w_mm": ("w", "movement of the pile if it were rigid, mm; each value gives a point (s, P)"),
}
SYMBOLS = {name: symbol for name, (symbol, _) in _INPUTS.items()} | {
    "shaft_blows": "n_s",
    "base_blows": "n_b",
    "outline_m2": "A_o",
    "solid_share": "r",
    "fines": "f",
    "bored_coarse": "f_B",
    "steel": "M",
    "wetness": "W",
    "free_mm_per_kn": "c_0",
    "embedded_mm_per_kn": "c_F",
    "shaft_limit_kn": "U_s",
    "base_limit_kn": "U_b",
    "shaft_half_mm": "a",
    "base_half_mm": "b",
    "shaft_kn": "Q_s",
    "base_kn": "Q_b",
    "load_kn": "P",
    "settlement_mm": "s",
}
_NAME = re.compile(r"[A-Za-z]\w*")


def export(curve: MechanicsCurve) -> Formula:
    meanings = {name: meaning for name, (_, meaning) in _INPUTS.items()}
    meanings |= {step.name: step.label for step in (*curve.formula(), *CURVE)}
    return Formula(
        {SYMBOLS[name]: meaning for name, meaning in meanings.items()},
        {SYMBOLS[name]: [_in_symbols(curve.units[name])] for name in UNITS},
        [_line(step) for step in PREPARATION],
        [_line(step) for step in CURVE],
    )


def _in_symbols(unit: Unit) -> Unit:
    powers, rates = ({SYMBOLS[x]: w for x, w in each.items()} for each in (unit.powers, unit.rates))
    return Unit(unit.coefficient, powers, rates)


def _line(step: Step) -> Line:
    equation = f"{step.name} = {step.expression}"
    text = _NAME.sub(lambda name: SYMBOLS.get(name[0], name[0].lower()), equation)
    latex = re.sub(r"_(\w+)", r"_{\\mathrm{\1}}", text).replace(" * ", "\\,")
    return Line(text, re.sub(r"\b(min|max)\b", r"\\\1", latex))
