"""The columns of the pile table, with the names and spellings that people give them."""

from pilewright.ground.soil import USCS
from pilewright.inputs.columns import Column

_POSITIVE = "give compression and downward movement as positive, and check the unit"
_AUGERED = ("CFA", "ACIP", "auger cast", "flight auger", "continuous flight auger")
_IN_WORDS = {
    "GP": ("gravel",),
    "SP": ("sand",),
    "SM": ("silty sand",),
    "SC": ("clayey sand",),
    "ML": ("silt",),
    "CL": ("clay",),
}

PILE_ID = Column(
    "pile_id",
    ("pile", "pile no", "pile number", "pile name", "pile ref", "test pile", "id"),
    kind="text",
)
SITE_ID = Column("site_id", ("site", "site name", "site no"), kind="text")
SOURCE = Column("source", ("data source", "data set"), kind="text")

SECTION = (
    Column(
        "material",
        ("pile material",),
        kind="text",
        required=True,
        choices={
            "concrete": (
                "reinforced concrete",
                "precast concrete",
                "prestressed concrete",
                "precast",
                "RC",
            ),
            "h_steel": ("H", "H-pile", "steel H", "steel H-pile", "HP"),
            "steel_pipe": ("pipe", "pipe pile", "steel tube", "tubular steel"),
        },
    ),
    Column(
        "section",
        ("shape", "section shape", "pile shape"),
        kind="text",
        choices={
            "round": ("circular", "circle"),
            "square": (),
            "closed_pipe": ("pipe closed", "closed-ended pipe", "closed"),
            "open_pipe": ("pipe open", "open-ended pipe", "open"),
            "h": ("H-pile", "H section"),
        },
    ),
    Column(
        "diameter_m",
        ("D", "pile diameter", "dia", "outer diameter", "OD", "width", "shaft diameter"),
        "m",
        above=0,
        high=20,
    ),
    Column("wall_thickness_m", ("wall",), "m", above=0, high=2),
    Column("flange_width_m", ("flange",), "m", above=0, high=2),
    Column("section_depth_m", ("section height",), "m", above=0, high=2),
    Column("section_area_m2", ("steel area", "Ap", "cross section area"), "m2", above=0, high=400),
    Column(
        "pile_modulus_gpa",
        ("E", "Ep", "modulus", "Young's modulus", "elastic modulus", "modulus of elasticity"),
        "gpa",
        low=1,
        high=300,
    ),
    Column(
        "perimeter_m",
        ("pile perimeter", "outer perimeter", "circumference"),
        "m",
        above=0,
        high=100,
    ),
    Column("base_area_m2", ("Ab", "toe area", "tip area"), "m2", above=0, high=400),
    Column("axial_rigidity_mn", ("EA", "AE", "EpA", "EpAp", "rigidity"), "mn", above=0, high=1e8),
)
PLACING = (
    Column(
        "installation",
        ("installation method", "method", "pile type"),
        kind="text",
        required=True,
        choices={
            "driven": ("driven pile", "driven precast"),
            "bored": ("bored pile", "rotary bored", "drilled", "drilled shaft", *_AUGERED),
            "bored_dry": ("dry bored",),
            "bored_wet": ("wet bored",),
        },
    ),
    Column(
        "length_m",
        ("L", "embedded length", "embedment", "embedment length", "pile length"),
        "m",
        required=True,
        above=0,
        high=500,
    ),
    Column("free_length_m", ("stick-up", "L0", "length above ground"), "m", low=0, high=200),
    Column("friction_length_m", (), "m", low=0, high=500),
)
SOIL = (
    Column("n_shaft", ("Ns", "shaft N", "SPT N shaft", "N60 shaft"), low=0, high=1000),
    Column(
        "n_base", ("Nb", "base N", "N tip", "N toe", "SPT N base", "N60 base"), low=0, high=1000
    ),
    *(
        Column(
            f"{fines}_fraction",
            (fines, f"{fines} content"),
            low=0,
            high=1,
            remedy="give a fraction, or put (%) in the header",
        )
        for fines in ("silt", "clay")
    ),
    Column("high_plasticity", ("highly plastic",), kind="flag"),
    Column("soil_class", ("USCS",), kind="text", choices=dict.fromkeys(USCS, ()) | _IN_WORDS),
    Column("n_origin", kind="text", choices={"spt": (), "cone": ("CPT",), "strength": ()}),
)
ASSUMPTIONS = Column("assumptions", kind="text")
PILE = (*SECTION, *PLACING, *SOIL, ASSUMPTIONS)

SETTLEMENT = Column(
    "settlement_mm",
    (
        "s",
        "head settlement",
        "displacement",
        "movement",
        "deflection",
        "pile head settlement",
        "average settlement",
        "mean settlement",
    ),
    "mm",
    required=True,
    low=0,
    high=10_000,
    remedy=_POSITIVE,
)
LOAD = Column(
    "load_kn",
    ("P", "Q", "applied load", "head load", "test load", "axial load", "force"),
    "kn",
    required=True,
    low=0,
    high=1e7,
    remedy=_POSITIVE,
)
PHASE = Column(
    "phase",
    ("load phase",),
    kind="text",
    choices={"loading": ("load",), "unloading": ("unload",), "reloading": ("reload",)},
)
WORKING_LOAD = Column(
    "working_load_kn", ("service load", "SWL"), "kn", above=0, high=1e7, remedy=_POSITIVE
)
READING = (SETTLEMENT, LOAD, PHASE)
