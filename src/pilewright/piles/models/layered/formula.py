"""The layered model's formula: as steps for a spreadsheet, and in short symbols."""

import numpy as np
import pandas as pd

from pilewright.errors import Note
from pilewright.inputs.notes import Wording, measured
from pilewright.inputs.units import shown
from pilewright.learning.formulas import Formula, LayerCells, ProductUnit, Step, in_line, unit_step
from pilewright.piles.data.layers import Pieces
from pilewright.piles.models.layered.form import SHAFT, TIP, UNITS, Constants, PilesInGround

_INPUTS = {
    "n60": ("N", "SPT blow count N60"),
    "qt_kpa": ("q_t", "cone resistance, kPa, or 0 with no cone"),
    "measured_su_kpa": ("s_m", "measured undrained strength, kPa, or 0 with none"),
    "su_kpa_per_blow": ("k_N", "undrained strength for each blow, kPa"),
    "fines": ("f", "fraction of silt and clay"),
    "depth_m": ("z", "depth of the middle of the segment, or of the zone around the tip, m"),
    "from_cone": ("K", "1 if the strength is from a cone, else 0"),
    "bored": ("B", "1 for a bored pile, else 0"),
    "steel": ("M", "1 for a steel pile, else 0"),
    "solid_share": ("r", "base area over the area inside its outline"),
    "driven_slenderness": ("S", "depth of the tip / (30 D) for a driven pile, else 1"),
}
_OF_THE_CURVE = {
    "diameter_m": ("D", "diameter or width, m"),
    "clay_base": ("c_b", "share of clay in the ground that bears the base"),
    "w_mm": ("w", "movement of a segment or of the base, mm"),
}
_SYMBOLS = {name: symbol for name, (symbol, _) in (_INPUTS | _OF_THE_CURVE).items()}
_SYMBOLS |= dict(zip(UNITS, ["f_s", "f_c", "q_s", "q_c", "a", "b", "k_s", "k_b"], strict=True))
_SYMBOLS |= {"blows": "n", "cone_kpa": "q", "su_kpa": "s_u", "clay_share": "c"}
_SYMBOLS |= {"friction_kpa": "f_L", "bearing_kpa": "q_L", "shaft_share": "t_s", "base_share": "t_b"}

_FRICTION = Step(
    "friction_kpa",
    "limiting friction of a layer, kPa",
    "clay_share * MIN(clay_friction_kpa, su_kpa) + (1 - clay_share) * sand_friction_kpa",
)
_BEARING = Step(
    "bearing_kpa",
    "limiting base pressure of a layer, kPa; the base takes their weighted harmonic mean",
    "clay_share * clay_bearing_kpa + (1 - clay_share) * sand_bearing_kpa",
)
_SPRING = "w_mm * (w_mm + (1 + {k}) * {a}) / (w_mm^2 + 2 * (1 + {k}) * {a} * w_mm + {a}^2)"
_SPRINGS = [
    Step(
        f"{part}_share",
        f"share of the {part}'s limit that is carried",
        _SPRING.format(k=f"{part}_spread", a=f"{part}_half_mm"),
    )
    for part in ("shaft", "base")
]


def _strengths(c: Constants) -> list[Step]:
    """`form.soil_quantities`, as text."""
    further = f"{c.full_blows:g} + {c.further_blow:.12f} * (n60 - {c.full_blows:g})"
    blows = f"MIN(n60, {further}, {c.most_blows:g})"
    cone = f"IF(qt_kpa > 0, qt_kpa, {c.cone_kpa_per_blow:g} * blows)"
    su = "IF(measured_su_kpa > 0, measured_su_kpa, su_kpa_per_blow * blows)"
    su = f"IF(qt_kpa > 0, (qt_kpa - {c.soil_kn_m3:g} * depth_m) / {c.cone_factor:g}, {su})"
    return [
        Step("blows", "blows that count", blows),
        Step(
            "cone_kpa",
            "strength as a sand, kPa",
            f"MIN(MAX({cone}, {c.least_cone_kpa:g}), {c.most_cone_kpa:g})",
        ),
        Step(
            "su_kpa",
            "strength as a clay, kPa",
            f"MIN(MAX({su}, {c.least_su_kpa:g}), {c.most_su_kpa:g})",
        ),
        Step(
            "clay_share", "share of the soil that acts as clay", f"MIN(fines / {c.clay_fines:g}, 1)"
        ),
    ]


def in_cells(
    units: dict[str, ProductUnit], ground: PilesInGround, limit_kn: np.ndarray
) -> LayerCells:
    coefficients: dict[str, float] = {}

    def part(place: str, pieces: Pieces, last: list[Step], **more: np.ndarray) -> tuple:
        steps = [
            unit_step(n, UNITS[n][1], units[n], coefficients) for n in UNITS if UNITS[n][0] == place
        ]
        given = vars(pieces) | {"measured_su_kpa": pieces.su_kpa} | ground.quantities[place]
        given["fines"] = pieces.silt_fraction + pieces.clay_fraction
        inputs = {name: given[name] for name in ("top_m", "base_m", *_INPUTS)} | more
        return pd.DataFrame(inputs, pieces.pile).fillna(0), [
            *_strengths(ground.constants),
            *steps,
            *last,
        ]

    load = Step("shaft_kn", "limiting load of the piece, kN", "friction_kpa * area_m2")
    give = Step(
        "per_kn", "the piece's part of 1 / the base's limit", "share / bearing_kpa / area_m2"
    )
    shaft = part(SHAFT, ground.shaft, [_FRICTION, load], area_m2=ground.shaft_m2)
    outline_m2 = ground.piles.outline_m2[ground.tip.pile]
    base = part(TIP, ground.tip, [_BEARING, give], area_m2=outline_m2, share=ground.tip_shares)
    return LayerCells(coefficients, shaft, base, limit_kn)


def in_symbols(units: dict[str, ProductUnit], constants: Constants) -> Formula:
    opening, closing = _strengths(constants), [_FRICTION, _BEARING, *_SPRINGS]
    meanings = {name: meaning for name, (_, meaning) in (_INPUTS | _OF_THE_CURVE | UNITS).items()}
    meanings |= {step.name: step.label for step in (*opening, *closing)}
    return Formula(
        {_SYMBOLS[name]: meaning for name, meaning in meanings.items()},
        {_SYMBOLS[name]: [unit.renamed(_SYMBOLS)] for name, unit in units.items()},
        [in_line(step, _SYMBOLS) for step in opening],
        [in_line(step, _SYMBOLS) for step in closing],
    )


def in_words(units: dict[str, ProductUnit], ground: PilesInGround) -> list[Note]:
    """The limits of one pile's layers, with all that is constant for that pile multiplied out."""
    c = ground.constants

    def law(q: Wording, name: str) -> str:
        unit, strength = units[name], "cone_kpa" if name.startswith("sand") else "su_kpa"
        x = {key: values[-1:] for key, values in ground.quantities[UNITS[name][0]].items()}
        power = unit.powers[strength]
        size = unit.output(x | {strength: np.ones(1)})[0] * q.factor("kpa") ** (1 - power)
        return f"{size:.4g} {'q' if strength == 'cone_kpa' else 'su'}^{power:.3f}"

    def limits(q: Wording) -> str:
        return (
            f"Learned, in {shown('x_kpa', q.units).symbol}: limiting friction = c × "
            f"min({law(q, 'clay_friction_kpa')}, su) + "
            f"(1 − c) × {law(q, 'sand_friction_kpa')}; limiting base pressure = c × "
            f"{law(q, 'clay_bearing_kpa')} + (1 − c) × {law(q, 'sand_bearing_kpa')}, as a weighted "
            "harmonic mean around the tip. c is the share of the soil that acts as clay."
        )

    def strengths(q: Wording) -> str:
        if not np.isnan(ground.shaft.qt_kpa).all():
            return (
                f"From a cone, q = qt and su = (qt − σv) / {c.cone_factor:g}, with soil of "
                f"{q(c.soil_kn_m3, 'kn_m3')}."
            )
        return (
            f"q = n × {q(c.cone_kpa_per_blow, 'kpa')} and, where none was measured, su = n × "
            f"{q(c.su_kpa_per_blow, 'kpa')}. n is N60 up to {c.full_blows:g}, and "
            f"{c.further_blow:.2g} for each "
            f"further blow, up to {c.most_blows:g}."
        )

    return [measured("formula", limits), measured("formula", strengths)]
