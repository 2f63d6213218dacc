"""An engineer's piles, checked and put in their ground."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pilewright.errors import InputError, Note
from pilewright.ground.logs import HOLE, Hole
from pilewright.inputs.checking import InputTable
from pilewright.inputs.columns import LOAD_REMEDY, Column
from pilewright.inputs.tables import Source, read_table
from pilewright.piles.data import columns
from pilewright.piles.data.cases import completed_frame
from pilewright.piles.data.geometry import complete_geometry
from pilewright.piles.data.ground import Grounds
from pilewright.piles.data.piles import NO_SOIL, Piles, Points
from pilewright.piles.data.soil import STAND_IN, attach_soil
from pilewright.piles.design import levels
from pilewright.piles.models.protocol import PileModel
from pilewright.studies.design import join_answers, unused_columns
from pilewright.studies.verdicts import unheeded

MOST_CURVES = 100_000
TENSION = "tension"
_DIRECTIONS = {"compression": ("C", "down", "push"), TENSION: ("T", "uplift", "up", "pull")}
LOADS = (
    columns.WORKING_LOAD,
    Column.measure("factored_load_kn", 1e7, "ULS load", "factored axial load", remedy=LOAD_REMEDY),
    Column.measure(
        "tension_load_kn",
        1e7,
        "tension",
        "uplift",
        "uplift load",
        "working tension",
        zero=True,
        remedy=LOAD_REMEDY,
    ),
    Column.text("direction", "load direction", choices=_DIRECTIONS),
    Column.measure("max_settlement_mm", 1000, "settlement limit", "allowable settlement"),
)
"""What a pile is checked against."""
_COLUMNS = (
    *(columns.PILE_ID, columns.SITE_ID, HOLE),
    *(replace(column, required=False) for column in (columns.SETTLEMENT, columns.LOAD)),
    *LOADS,
    *levels.COLUMNS,
    *columns.PILE,
)
_SOIL = [column.name for column in columns.SOIL if column.name != "n_origin"]


@dataclass(frozen=True)
class Site:
    """Where piles stand, and the model that says which of the `holes` is weakest."""

    holes: Sequence[Hole]
    hole: str | None
    model: PileModel
    tested: bool = False
    """Whether it has load tests, with which its piles need no soil."""
    reserve: Callable[[Piles, pd.DataFrame], np.ndarray] | None = None
    """Ranks holes for piles under their `LOADS`, in place of the model's capacity."""


@dataclass(frozen=True)
class Schedule:
    """The piles to design, one to a row of `inputs`."""

    inputs: pd.DataFrame
    grounds: Grounds
    unheeded: np.ndarray
    """Each row's notes on columns that would change its answer, and are not understood."""
    notes: tuple[Note, ...]

    @cached_property
    def piles(self) -> Piles:
        """The checked piles, below any cut-off. All are taken to share a site, so none is named."""
        return Piles.of(self.inputs.assign(site_id="")).below(self.grounds.shafts.top_m)

    @cached_property
    def answerable(self) -> np.ndarray:
        return ~self.grounds.refused

    @property
    def lacks_soil(self) -> bool:
        """Whether the piles have no soil, so that load tests alone answer for them."""
        return bool((self.inputs["n_origin"] == NO_SOIL).all())

    @property
    def by_point(self) -> bool:
        """Whether each row asks for the load at a settlement of its own."""
        return "settlement_mm" in self.inputs

    def without_points(self) -> "Schedule":
        """The schedule without its settlements, and without the rows that they alone set apart."""
        if not self.by_point:
            return self
        repeated = self.inputs.filter(
            ["pile_id", "hole", "profile", "cutoff_depth_m", *columns.COMPLETED]
        ).duplicated()
        kept = np.flatnonzero(~repeated)
        inputs = self.inputs.iloc[kept].drop(columns="settlement_mm")
        return Schedule(inputs, self.grounds[kept], self.unheeded[kept], self.notes)


def read_piles(cases: Source, optional: Collection[str] = ()) -> InputTable:
    """A schedule's cells, each checked alone. One pile given as a dict is concrete by default."""
    optional = {*optional, *(["material"] if isinstance(cases, Mapping) else [])}
    table = read_table(
        cases, tuple(replace(c, required=False) if c.name in optional else c for c in _COLUMNS)
    )
    if len(table) > MOST_CURVES and table.blank("settlement_mm").all():
        text = f"{table.place} has more than the limit of {MOST_CURVES:,} piles; split it."
        raise InputError(text, code="too_large", file=table.file)
    return table


def schedule_of(table: InputTable, site: Site, mixed: bool = False) -> Schedule:
    """Complete a table's piles, in place, and attach their soil. `attach_soil` explains `mixed`."""
    unstated = table.fill("material", "concrete")
    table.assume(unstated, "material", "The pile is taken to be of concrete.")
    levels.settle_levels(table, site.holes, site.hole)
    complete_geometry(table)
    if site.tested and not site.holes and all(table.blank(name).all() for name in _SOIL):
        for name, value in (STAND_IN | {"high_plasticity": 0.0}).items():
            table.fill(name, value)
        table["n_origin"] = np.full(len(table), NO_SOIL, object)
        text = "No soil is given, so the answer rests on the load tests alone."
        table.assume(np.full(len(table), True), "n_shaft", text)

    def reserve(piles: Piles, rows: np.ndarray) -> np.ndarray:
        if site.reserve and not by_point:
            loads = {column.name: table[column.name][rows] for column in LOADS}
            if not table.has("working_load_kn"):
                loads["working_load_kn"] = table["load_kn"][rows]
            return site.reserve(piles, pd.DataFrame(loads))
        return site.model.load_kn(Points(piles, 100 * piles.diameter_m))

    by_point = not table.blank("settlement_mm").all()
    grounds = attach_soil(table, site.holes, site.hole, mixed=mixed, reserve=reserve)
    if by_point:
        reason = "give one in every row, or in none"
        table.reject(table.blank("settlement_mm"), "settlement_mm", reason)
        pulled = (table["direction"] == TENSION) | (table["tension_load_kn"] > 0)
        table.reject(pulled, "settlement_mm", "a pile in tension has no curve; leave this out")

    derived = [c.name for c in levels.COLUMNS if not table.blank(c.name).all()]
    inputs = completed_frame(table, [*derived, *(["hole"] if site.holes else [])])
    if "ground_level_m" in derived:
        inputs = join_answers(
            inputs,
            pd.DataFrame({"toe_level_m": (inputs["ground_level_m"] - inputs["length_m"]).round(9)}),
        )
    unused = {"hole": not site.holes} | {column.name: by_point for column in LOADS}
    unused["load_kn"] = by_point or table.has("working_load_kn")
    if not by_point:
        inputs = inputs.drop(columns="settlement_mm", errors="ignore")
    if not unused["load_kn"]:
        inputs = inputs.rename(columns={"load_kn": "working_load_kn"})
    names = [name for name in unused if unused[name] and table.has(name)] + table.ignored
    second_load = (
        {table.headers["load_kn"]: table["load_kn"]}
        if table.has("load_kn") and unused["load_kn"] and not by_point
        else {}
    )
    warnings = unheeded(replace(table, others=table.others | second_load))
    return Schedule(inputs, grounds, warnings, unused_columns(names, table.file))
