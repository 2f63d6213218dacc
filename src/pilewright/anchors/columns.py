"""The columns of the anchor table, with the names that people give them."""

from pilewright.inputs.columns import LOAD_REMEDY, Column

MOST_MOBILISATION = 5
_COUNTS = ("n", "helices", "number of helices", "no of helices", "helix number", "n helices")
_WIDTHS = ("D", "diameter", "Dh", "dia", "plate diameter", "anchor diameter", "helix size")
_WEIGHTS = ("effective unit weight", "gamma", "gamma eff", "soil unit weight")
_ANGLES = ("critical state friction angle", "critical friction angle", "phi crit", "phi cs")
_LOADS = (
    "Qu",
    "capacity",
    "uplift",
    "peak load",
    "ultimate load",
    "ultimate uplift capacity",
    "load",
)
_MOVEMENTS = ("up/D", "u/D", "mobilization ratio", "mobilisation distance", "mobilization distance")
_POSITIVE = "give the peak pull as a positive force, and check its unit"
_RATIO = "give the movement at peak load over the diameter, or leave it blank"

INPUT_COLUMNS = (
    Column("helix_count", _COUNTS, "whole", required=True, low=1, high=50),
    Column.measure(
        "spacing_ratio", 1000, "S/D", "helix spacing ratio", "helix spacing S/D", zero=True
    ),
    Column.measure("embedment_ratio", 1000, "H/D", "depth ratio", required=True),
    Column.measure("relative_density_pct", 100, "Dr", "density index", zero=True, required=True),
    Column.measure("helix_diameter_m", 10, *_WIDTHS),
    Column("unit_weight_kn_m3", _WEIGHTS, low=3, high=26),
    Column("submerged", ("under water", "below water table"), "flag"),
    Column("phi_cv_deg", _ANGLES, low=15, high=50),
    Column("assumed_conditions", kind="flag"),
)
_TEST_ID = Column.text("test_id", "test", "test no", "test name", "id", "anchor", "anchor id")
TEST_COLUMNS = (
    _TEST_ID,
    Column.text("source", "data source", "data set"),
    *INPUT_COLUMNS,
    Column.measure("uplift_capacity_kn", 1e6, *_LOADS, required=True, remedy=_POSITIVE),
    Column.measure("mobilisation_ratio", MOST_MOBILISATION, *_MOVEMENTS, remedy=_RATIO),
)
WORKING_PULL = Column.measure(
    "working_load_kn", 1e6, "service load", "SWL", "tension load", "uplift load", remedy=LOAD_REMEDY
)
CASE_COLUMNS = (_TEST_ID, *INPUT_COLUMNS, WORKING_PULL)
