"""Fill and cross-check the inputs of a table that has `columns.PILE`."""

import numpy as np

from pilewright.ground.soil import USCS
from pilewright.inputs.tables import Table
from pilewright.piles.data.sections import assume, derive_section

SOIL = ("n_shaft", "n_base", "silt_fraction", "clay_fraction", "high_plasticity")
MEASURES = (
    "diameter_m",
    "length_m",
    "free_length_m",
    "friction_length_m",
    "perimeter_m",
    "base_area_m2",
    "axial_rigidity_mn",
    *SOIL,
)
COMPLETED = ("installation", "material", *MEASURES, "n_origin", "assumptions")


def complete_pile(table: Table) -> None:
    derive_section(table)
    table.reject(
        table["friction_length_m"] > table["length_m"] * (1 + 1e-9),
        "friction_length_m",
        "that is more than the embedded length; give the part of it that carries friction",
    )
    if "pile" in table.headers.get("length_m", "").lower():
        table.reject(
            table["free_length_m"] > 0,
            "length_m",
            "with a free length too, that may be the whole or the embedded length; "
            "give the embedded length under that name",
        )
    table.fill("friction_length_m", table["length_m"])
    assume(table, table.fill("free_length_m", 0.0), "The head is taken to be at ground level.")


def complete_soil(table: Table, *, required: bool = True) -> None:
    if table.has("soil_class"):
        for name in SOIL[2:]:
            by_class = {symbol: getattr(fines, name) for symbol, fines in USCS.items()}
            table.fill(name, np.array([by_class.get(each, np.nan) for each in table["soil_class"]]))
    table.fill("n_origin", "spt")
    table.reject(
        table["silt_fraction"] + table["clay_fraction"] > 1 + 1e-6,
        "clay_fraction",
        "with the silt fraction that is more than the whole soil; correct one of them",
    )
    if not required:
        return
    for name in SOIL[:2]:
        table.reject(table.blank(name), name, "give the SPT blow count, or a borehole log")
    for name in SOIL[2:4]:
        table.reject(
            table.blank(name) & table.sound("soil_class"),
            name,
            "give it (0 in clean sand), a soil_class such as SM or CL, or a borehole log",
        )
    unstated = table.fill("high_plasticity", 0.0)
    assume(table, unstated & (table["clay_fraction"] > 0), "Plasticity is taken as low.")
