"""What a pile's own section can carry."""

import numpy as np

from pilewright.inputs.checking import InputTable
from pilewright.inputs.columns import Column
from pilewright.inputs.notes import Wording
from pilewright.inputs.units import convert
from pilewright.piles.data.geometry import CONCRETE_GPA, STEEL_GPA

STRENGTH = Column(
    "material_strength_mpa",
    ("yield strength", "steel strength", "concrete strength", "fy", "fck", "f'c"),
    low=5,
    high=1000,
)
STEEL_MPA, CONCRETE_MPA = 250.0, 30.0
_STRONGEST_CONCRETE_MPA = 150
_OF_CYLINDER_STRENGTH = 0.85


def squash_load_kn(table: InputTable) -> np.ndarray:
    """Each pile's squash load: fy A for steel, or 0.85 f′c A for concrete with no reinforcement.

    The table's geometry must be complete. A row with no strength is given the default.
    """
    steel = (table["material"] == "steel_pipe") | (table["section"] == "h")
    table.reject(
        ~steel & (table[STRENGTH.name] > _STRONGEST_CONCRETE_MPA),
        STRENGTH.name,
        "no concrete is so strong; give its cylinder strength, or the pile's material",
    )
    unstated = table.fill(STRENGTH.name, np.where(steel, STEEL_MPA, CONCRETE_MPA))
    table.assume(
        unstated & steel,
        STRENGTH.name,
        lambda q: f"The steel's yield strength is taken as {_stress(STEEL_MPA, q)}.",
    )
    table.assume(
        unstated & ~steel,
        STRENGTH.name,
        lambda q: f"The concrete's cylinder strength is taken as {_stress(CONCRETE_MPA, q)}.",
    )

    usual_gpa = np.where(steel, STEEL_GPA, CONCRETE_GPA)
    modulus_gpa = np.where(
        np.isnan(table["pile_modulus_gpa"]), usual_gpa, table["pile_modulus_gpa"]
    )
    by_rigidity_m2 = table["axial_rigidity_mn"] / modulus_gpa / 1000
    area_m2 = np.fmin(table["section_area_m2"], by_rigidity_m2)
    return 1000 * table[STRENGTH.name] * np.where(steel, 1, _OF_CYLINDER_STRENGTH) * area_m2


def _stress(mpa: float, q: Wording) -> str:
    return f"{mpa:g} MPa" if q.units == "si" else f"{convert(mpa, 'mpa', 'ksi'):.3g} ksi"
