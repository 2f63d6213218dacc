"""An engineer's piles, checked and put in their ground."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pilewright.errors import InputError, Note
from pilewright.ground.logs import HOLE, Hole
from pilewright.inputs.tables import Source, read_table
from pilewright.piles.data import columns
from pilewright.piles.data.cases import completed_frame
from pilewright.piles.data.geometry import complete_geometry
from pilewright.piles.data.ground import Ground
from pilewright.piles.data.piles import NO_SOIL, Piles, Points
from pilewright.piles.data.soil import STAND_IN, attach_soil
from pilewright.piles.models.protocol import PileModel
from pilewright.studies.design import unused_columns

MOST_CURVES = 100_000
_ASKED = (columns.SETTLEMENT, columns.WORKING_LOAD, columns.LOAD)
_COLUMNS = (
    *(columns.PILE_ID, columns.SITE_ID, HOLE),
    *(replace(column, required=False) for column in _ASKED),
    *columns.PILE,
)
_OF_ONE_PILE = tuple(replace(c, required=False) if c.name == "material" else c for c in _COLUMNS)


@dataclass(frozen=True)
class Schedule:
    """The piles to design, one to a row of `inputs`."""

    inputs: pd.DataFrame
    grounds: list[Ground | Note | None]
    """Each row's ground in the log, or the log's reason to refuse it, or None with no log."""
    notes: tuple[Note, ...]

    @cached_property
    def piles(self) -> Piles:
        """The checked piles. All are taken to share a site, so none is named."""
        return Piles.of(self.inputs.assign(site_id=""))

    @property
    def answerable(self) -> np.ndarray:
        return np.array([not isinstance(ground, Note) for ground in self.grounds], dtype=bool)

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
            ["pile_id", "hole", "profile", *columns.COMPLETED]
        ).duplicated()
        kept = np.flatnonzero(~repeated)
        inputs = self.inputs.iloc[kept].drop(columns="settlement_mm")
        return Schedule(inputs, [self.grounds[row] for row in kept], self.notes)


def read_schedule(
    cases: Source, holes: Sequence[Hole], hole: str | None, model: PileModel, tested: bool = False
) -> Schedule:
    """Check the piles, and attach their soil. One pile given as a dict is concrete by default.

    The weakest hole is the one in which `model` gives the least. Piles of a `tested` site need no
    soil.
    """
    table = read_table(cases, _OF_ONE_PILE if isinstance(cases, Mapping) else _COLUMNS)
    if len(table) > MOST_CURVES and table.blank("settlement_mm").all():
        text = f"{table.place} has more than the limit of {MOST_CURVES:,} piles; split it."
        raise InputError(text, code="too_large", file=table.file)
    unstated = table.fill("material", "concrete")
    table.assume(unstated, "material", "The pile is taken to be of concrete.")
    complete_geometry(table)
    soil = [column.name for column in columns.SOIL if column.name != "n_origin"]
    if tested and not holes and all(table.blank(name).all() for name in soil):
        for name, value in (STAND_IN | {"high_plasticity": 0.0}).items():
            table.fill(name, value)
        table["n_origin"] = np.full(len(table), NO_SOIL, object)
        text = "No soil is given, so the answer rests on the load tests alone."
        table.assume(np.full(len(table), True), "n_shaft", text)
    grounds = attach_soil(
        table,
        holes,
        hole,
        capacity_of=lambda piles: model.load_kn(Points(piles, 100 * piles.diameter_m)),
    )
    if by_point := not table.blank("settlement_mm").all():
        reason = "give one in every row, or in none"
        table.reject(table.blank("settlement_mm"), "settlement_mm", reason)
    refusals = [ground for ground in grounds if isinstance(ground, Note)]
    if len(refusals) == len(table):
        for row, refusal in enumerate(refusals):
            table.add_fault(refusal.code, refusal.text, [row])

    inputs = completed_frame(table, ["hole"] if holes else [])
    unused = {"hole": not holes, "working_load_kn": by_point}
    unused["load_kn"] = by_point or table.has("working_load_kn")
    if not by_point:
        inputs = inputs.drop(columns="settlement_mm", errors="ignore")
    if not unused["load_kn"]:
        inputs = inputs.rename(columns={"load_kn": "working_load_kn"})
    names = [name for name in unused if unused[name] and table.has(name)] + table.ignored
    return Schedule(inputs, grounds, unused_columns(names, table.file))
