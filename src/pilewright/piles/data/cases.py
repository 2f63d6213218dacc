"""The pile table: one row a point of a curve, or a pile to predict."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pilewright.ground.logs import HOLE
from pilewright.inputs.faults import Faults
from pilewright.inputs.sheets import read_sheets
from pilewright.inputs.tables import Table, check_frame, read_table
from pilewright.piles.data import columns
from pilewright.piles.data.completion import COMPLETED, complete_pile, complete_soil
from pilewright.piles.data.measured import (
    TEST_COLUMNS,
    is_loading,
    read_measured,
    tell_apart,
)
from pilewright.piles.data.sections import derive_section
from pilewright.studies.datasets import Dataset, read_about

INPUTS = tuple(column.name for column in (*columns.PILE, columns.SETTLEMENT))
"""Every column that a prediction can read. No case can be answered without those `REQUIRED`."""
REQUIRED = tuple(column.name for column in (*columns.PILE, columns.SETTLEMENT) if column.required)

_SAME_TEST = ["diameter_m", "length_m", "load_kn", "settlement_mm"]
_ANY_SETTLEMENT = replace(columns.SETTLEMENT, required=False)
_OF_A_CASE = (
    columns.PILE_ID,
    columns.SITE_ID,
    HOLE,
    _ANY_SETTLEMENT,
    columns.WORKING_LOAD,
    replace(columns.LOAD, required=False),
)


def complete_inputs(
    frame: pd.DataFrame, *, settlement: bool = False, soil: bool = True
) -> pd.DataFrame:
    """Check piles and derive what they leave blank. The index and other columns stay as they are.

    With `settlement` every row must give one. Without `soil` the soil may be left to a borehole.
    """
    point = columns.SETTLEMENT if settlement else _ANY_SETTLEMENT
    return _completed(check_frame(frame, (*columns.PILE, point)), soil)


def read_cases(path: Path, *, soil: bool = True) -> pd.DataFrame:
    """Completed piles, indexed by their rows in the file."""
    return _completed(read_table(path, (*_OF_A_CASE, *columns.PILE)), soil)


def complete_section(frame: pd.DataFrame) -> pd.DataFrame:
    """The size and axial rigidity of piles of which only the section is known."""
    table = check_frame(frame, (*columns.SECTION, columns.ASSUMPTIONS))
    derive_section(table, base=False)
    return table.frame(["diameter_m", "flange_width_m", "axial_rigidity_mn", "assumptions"])


def read_tests(paths: Sequence[Path]) -> pd.DataFrame:
    return read_dataset(paths).table


def read_dataset(paths: Sequence[Path]) -> Dataset:
    """The loading points of some files, with a note of all that was assumed or left out.

    A pile that an earlier file holds too is left out, or it could be scored on itself.
    """
    files = [Path(path) for path in paths]
    faults, parts, notes = Faults(), [], []
    seen: set[str] = set()
    for path in files:
        with faults.gather():
            measured = read_measured(read_sheets(path, TEST_COLUMNS), path.stem)
            piles = identities(measured.rows)
            repeats = piles["pile_id"][piles["numbers"].isin(seen)]
            seen.update(piles["numbers"])
            parts.append(measured.rows[~measured.rows["pile_id"].isin(repeats)])
            notes += measured.unused(path.name)
            if len(repeats):
                notes.append(f"Piles of {path.name} left out as repeats: {len(repeats)}.")
    faults.check()
    stems = [path.stem for path in files]
    names = [f"{stem} {k}" if stems.count(stem) > 1 else stem for k, stem in enumerate(stems, 1)]
    readings = pd.concat(tell_apart(parts, names), ignore_index=True)
    points = _group_by_site(readings)[is_loading(readings)].drop(columns="phase")
    return Dataset(points.reset_index(drop=True), read_about(files), notes + describe(readings))


def summarise(readings: pd.DataFrame) -> dict[str, int]:
    return {
        "piles": readings["pile_id"].nunique(),
        "site_groups": _group_by_site(readings)["site_id"].nunique(),
        "loading_points": int(is_loading(readings).sum()),
    }


def describe(readings: pd.DataFrame) -> list[str]:
    """Sentences that count what training leaves out of some readings, and what it assumes."""
    piles = readings.drop_duplicates("pile_id")
    loading = readings["phase"] == "loading"
    counts = {
        "Unloading and reloading readings, not learned": ~loading,
        "Readings with no load or no settlement, not learned": loading & ~is_loading(readings),
        "Piles with no site_id, each its own group, which makes held-out scores optimistic": (
            piles["site_id"] == ""
        ),
    }
    notes = [f"{what}: {rows.sum()}." for what, rows in counts.items() if rows.any()]
    assumed = Counter(each for said in piles["assumptions"] for each in said[:-1].split(". "))
    return notes + [f"{what}: {n} of {len(piles)} piles." for what, n in assumed.items() if what]


def identities(readings: pd.DataFrame) -> pd.DataFrame:
    """What tells each pile from others: its size and curve as `numbers`, and its `name`.

    One row a pile, under the index of its first reading. With no site it has no `name`.
    """
    curves = defaultdict(list)
    points = readings.loc[is_loading(readings), ["pile_id", *_SAME_TEST]]
    for pile, *numbers in points.to_numpy():
        curves[pile].append("{:.3g} {:.3g} {:.4g} {:.3g}".format(*numbers))
    piles = readings.drop_duplicates("pile_id")
    name = "pile " + piles["pile_id"] + " of site " + piles["site_id"]
    return piles[["pile_id"]].assign(
        numbers=[",".join(sorted(curves[pile])) for pile in piles["pile_id"]],
        name=name.where(piles["site_id"] != "", ""),
    )


def _completed(table: Table, soil: bool) -> pd.DataFrame:
    complete_pile(table)
    complete_soil(table, required=soil)
    return table.frame(
        [name for name in table.values if name in COMPLETED or table.has(name)], others=True
    )


def _group_by_site(readings: pd.DataFrame) -> pd.DataFrame:
    """Names that differ only in letter case are one site. A pile with none is its own."""
    sites = readings["site_id"]
    unknown = sites == ""
    spelt = sites.groupby(sites.str.casefold()).transform("first")
    own = "pile " + readings["pile_id"]
    return readings.assign(site_id=spelt.mask(unknown, own), site_unknown=unknown)
