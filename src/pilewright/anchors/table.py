"""The anchor table: one row a test, or a case to predict."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pilewright.anchors.columns import CASE_COLUMNS, INPUT_COLUMNS, TEST_COLUMNS
from pilewright.ground.sand import unit_weight_kn_m3
from pilewright.inputs.checking import Measured
from pilewright.inputs.faults import Faults
from pilewright.inputs.sheets import Sheet, read_sheets
from pilewright.inputs.tables import Table, check_frame, parse_sheet, read_table, sheets_with
from pilewright.studies.datasets import Dataset, read_about

ASSUMED_DIAMETER_M = 0.4
ASSUMED_PHI_CV_DEG = 31.0
_HEAVIEST_SUBMERGED_KN_M3 = 13.0
_MOST_BREAKOUT = 2000
"""Of Qu / (γ′AH), which is under 100 in the bundled tests. Newtons taken for kN pass it."""

INPUTS = tuple(column.name for column in INPUT_COLUMNS)
"""Every column that a prediction can read. No case can be answered without those `REQUIRED`."""
REQUIRED = tuple(column.name for column in INPUT_COLUMNS if column.required)
_GEOMETRY = ["helix_count", "spacing_ratio", "embedment_ratio"]
_SAME_TEST = [*_GEOMETRY, "relative_density_pct", "helix_diameter_m", "uplift_capacity_kn"]


def complete_inputs(frame: pd.DataFrame) -> pd.DataFrame:
    """Check cases and fill in their conditions. The index and other columns stay as they are."""
    return _complete(check_frame(frame, INPUT_COLUMNS)).frame(others=True)


def read_cases(path: Path) -> pd.DataFrame:
    """Completed cases, indexed by their rows in the file."""
    table = _complete(read_table(path, CASE_COLUMNS))
    cases = table.frame(others=True)
    return cases if table.has("test_id") else cases.drop(columns="test_id")


def read_tests(paths: Sequence[Path]) -> pd.DataFrame:
    return read_dataset(paths).table


def read_dataset(paths: Sequence[Path]) -> Dataset:
    """The tests of some files, with a note of all that was assumed or not used."""
    files = [Path(path) for path in paths]
    faults, parts, notes = Faults(), [], []
    for path in files:
        with faults.gather():
            measured = read_measured(read_sheets(path, TEST_COLUMNS), path.stem)
            parts.append(measured.rows)
            notes += measured.unused(path.name)
    faults.check()
    tests = pd.concat(parts, ignore_index=True)
    return Dataset(tests, read_about(files), notes + describe(tests))


def read_measured(sheets: Sequence[Sheet], source: str, *, stated: bool = False) -> Measured:
    """The tests in these sheets. If `stated`, no test's conditions may be assumed."""
    faults, parts, ignored = Faults(), [], []
    for sheet in sheets_with(sheets, TEST_COLUMNS):
        with faults.gather():
            table = parse_sheet(sheet, TEST_COLUMNS)
            parts.append(_check_tests(table, source, stated))
            ignored += table.ignored
    faults.check()
    return Measured(pd.concat(parts), ignored)


def summarise(tests: pd.DataFrame) -> dict[str, int]:
    return {"tests": len(tests), "geometries": len(tests[_GEOMETRY].drop_duplicates())}


def describe(tests: pd.DataFrame) -> list[str]:
    """Sentences that count what some tests leave out, and what is assumed for them."""
    counts = {
        "Tests that give no diameter, taken as 0.4 m in dry sand": tests["assumed_conditions"],
        "Tests that give no mobilisation, and count for capacity alone": tests[
            "mobilisation_ratio"
        ].isna(),
        "Tests that repeat the numbers of another, and so count twice": identities(tests)[
            "numbers"
        ].duplicated(),
    }
    return [f"{what}: {rows.sum()}." for what, rows in counts.items() if rows.any()]


def identities(tests: pd.DataFrame) -> pd.DataFrame:
    """What tells each test from others: its `numbers`, and its `name` if it has one."""
    numbers = [" ".join(f"{value:.4g}" for value in row) for row in tests[_SAME_TEST].to_numpy()]
    name = ("test " + tests["test_id"] + " of " + tests["source"]).where(tests["test_id"] != "", "")
    return pd.DataFrame({"numbers": numbers, "name": name.to_numpy()}, tests.index)


def _check_tests(table: Table, source: str, stated: bool) -> pd.DataFrame:
    table.reject(
        (table["helix_count"] == 1) & (table["spacing_ratio"] > 0),
        "spacing_ratio",
        "a single helix has no spacing; give 0, or correct the number of helices",
    )
    table.fill("source", source)
    _complete(table)
    table.reject(
        stated & table["assumed_conditions"],
        "helix_diameter_m",
        "a test to add must state it, with unit_weight_kn_m3 (effective) or submerged (yes or no)",
    )
    volume_m3 = np.pi / 4 * table["helix_diameter_m"] ** 3 * table["embedment_ratio"]
    table.reject(
        table["uplift_capacity_kn"] > _MOST_BREAKOUT * table["unit_weight_kn_m3"] * volume_m3,
        "uplift_capacity_kn",
        "no sand holds a helix of this size so hard; check the units of the load and the diameter",
    )
    return table.frame().set_axis(table.places)


def _complete(table: Table) -> Table:
    _check_geometry(table)
    density = table["relative_density_pct"]
    table.reject(
        (density > 0) & (density <= 1),
        "relative_density_pct",
        "that looks like a fraction; give per cent, such as 90 for 0.9",
    )
    _complete_conditions(table)
    table.fill("phi_cv_deg", ASSUMED_PHI_CV_DEG)
    return table


def _check_geometry(table: Table) -> None:
    count = table["helix_count"]
    table["spacing_ratio"] = spacing = np.where(count == 1, 0.0, table["spacing_ratio"])
    table.reject(
        (count > 1) & ~(spacing > 0),
        "spacing_ratio",
        "several helices need the spacing between them, over the diameter",
    )
    table.reject(
        table["embedment_ratio"] <= (count - 1) * spacing,
        "embedment_ratio",
        "with this number of helices and spacing, the top helix is at or above the ground; "
        "give the depth of the lowest helix over the diameter",
    )


def _complete_conditions(table: Table) -> None:
    """A row states both its size and its soil's weight, or neither."""
    submerged = table["submerged"] == 1
    no_size, no_weight = table.blank("helix_diameter_m"), table.blank("unit_weight_kn_m3")
    table.reject(
        no_size & (submerged | ~no_weight),
        "helix_diameter_m",
        "with a unit weight, or under water, the diameter must be stated too",
    )
    table.reject(
        (table["helix_diameter_m"] > 0) & no_weight & table.blank("submerged"),
        "unit_weight_kn_m3",
        "with a diameter, give the effective unit weight, or submerged as yes or no "
        "(under water the dry answer is 1.6 times too high)",
    )
    table.reject(
        submerged & (table["unit_weight_kn_m3"] > _HEAVIEST_SUBMERGED_KN_M3),
        "unit_weight_kn_m3",
        "that is too heavy for sand under water; give the effective weight, "
        "which is the saturated one less 9.81 kN/m³",
    )
    table.fill("helix_diameter_m", ASSUMED_DIAMETER_M)
    table.fill("unit_weight_kn_m3", unit_weight_kn_m3(table["relative_density_pct"], submerged))
    table.fill("submerged", table["unit_weight_kn_m3"] <= _HEAVIEST_SUBMERGED_KN_M3)
    table["submerged"] = table["submerged"] == 1
    earlier = (table["assumed_conditions"] == 1) & (table["helix_diameter_m"] == ASSUMED_DIAMETER_M)
    table["assumed_conditions"] = no_size | (earlier & ~table["submerged"])
