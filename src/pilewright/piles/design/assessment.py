"""From scheduled piles to their checks, by steps that each use only those before them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from pilewright.errors import InputError
from pilewright.ground.logs import Hole
from pilewright.inputs.checking import Batch
from pilewright.piles.data.ground import Grounds, least_of_each
from pilewright.piles.data.piles import Piles
from pilewright.piles.design.batches import PILES_AT_ONCE, in_blocks, joined, spread
from pilewright.piles.design.checks import rules_for
from pilewright.piles.design.proof import Proofs
from pilewright.piles.design.resistance import Resistances, resistances_of
from pilewright.piles.design.schedule import Loads, ScheduledPiles
from pilewright.piles.design.support import supporting_ground
from pilewright.piles.fitted.predictor import PilePredictor
from pilewright.piles.models.published import BY_LAYER
from pilewright.studies.ranges import OUTSIDE
from pilewright.studies.sizing import STEPS_M
from pilewright.studies.stored import StoredModel
from pilewright.studies.verdicts import DesignCheck, FactorOfSafety

_ROWS_AT_ONCE = 200_000
"""Of piles times holes."""


@dataclass(frozen=True)
class Basis:
    """The basis of a design: its model, its published method, its factor and any load tests."""

    model: StoredModel
    extrapolate: bool = False
    safety: FactorOfSafety | None = None
    method: str | None = None
    """By default each pile takes the one for its ground."""
    units: str = "si"
    """The units in which notes are worded, and the settlements of curves are round numbers."""
    proofs: Proofs | None = None

    def __post_init__(self) -> None:
        if self.units not in STEPS_M:
            raise InputError(f"The units are {self.units!r}; choose {' or '.join(STEPS_M)}.")
        if self.method not in (None, *BY_LAYER):
            text = f"The method is {self.method!r}; choose from {', '.join(BY_LAYER)}."
            raise InputError(text, field="method")

    @property
    def predictor(self) -> PilePredictor:
        return cast(PilePredictor, self.model.predictor)

    def checks(self, resistances: Resistances, loads: Loads) -> list[DesignCheck]:
        return [each for rule in rules_for(self.safety) for each in rule.checks(resistances, loads)]


@dataclass(frozen=True, eq=False)
class Assessment(Batch):
    """Some piles, each in its governing hole, with the least of each resistance over its holes."""

    grounds: Grounds
    piles: Piles
    method: np.ndarray
    soft_m: np.ndarray
    resistances: Resistances


def assess(
    scheduled: ScheduledPiles, logs: Sequence[tuple[Sequence[Hole], str]], basis: Basis
) -> Assessment:
    """Put some piles in their holes, find their resistances, and keep the worst."""
    most_holes = max((1 if name else len(holes) for holes, name in logs), default=1)
    at_once = min(max(_ROWS_AT_ONCE // most_holes, 1), PILES_AT_ONCE)
    blocks = in_blocks(np.arange(len(scheduled)), at_once)
    return joined([_assess(scheduled[rows], logs, basis) for rows in blocks])


def _assess(
    scheduled: ScheduledPiles, logs: Sequence[tuple[Sequence[Hole], str]], basis: Basis
) -> Assessment:
    support = supporting_ground(scheduled, logs, basis.method)
    loads = scheduled.loads[support.case]
    squash_kn = scheduled.squash_kn[support.case]

    standing = ~support.grounds.refused
    parts = [
        resistances_of(basis.predictor, basis.proofs, support[rows], squash_kn[rows], loads[rows])
        for rows in in_blocks(np.flatnonzero(standing))
    ]
    in_each_hole = spread(joined(parts), standing)

    worst = _governing(support.case, in_each_hole, loads, basis)
    governing = support[worst]
    resistances = in_each_hole.least(support.case, worst)
    resistances = _within_range(resistances, governing.piles, ~governing.grounds.refused, basis)
    return Assessment(
        governing.grounds, governing.piles, governing.method, governing.soft_m, resistances
    )


def _governing(
    case: np.ndarray, resistances: Resistances, loads: Loads, basis: Basis
) -> np.ndarray:
    """For each case, the row in which it comes nearest to failing a check.

    With no check, that is the row with the least allowable load, or else the least capacity.
    """
    utilisation = np.fmax.reduce([check.utilisation for check in basis.checks(resistances, loads)])
    pushed_kn = resistances.at_10pct.ultimate_kn if basis.safety else resistances.capacity_kn
    capacity_kn = np.where(loads.pulled, resistances.tension.ultimate_kn, pushed_kn)
    return least_of_each(case, -np.nan_to_num(utilisation), capacity_kn, resistances.capacity_kn)


def _within_range(
    resistances: Resistances, piles: Piles, standing: np.ndarray, basis: Basis
) -> Resistances:
    """Outside the model's tested range a pile has only what similar tests support, or nothing."""
    if basis.extrapolate:
        return resistances

    def is_outside(predictor: PilePredictor) -> np.ndarray:
        outside = np.zeros(len(piles), dtype=bool)
        outside[standing] = predictor.range_check(piles[standing])[0] == OUTSIDE
        return outside

    if basis.proofs:
        resistances = resistances.on_tests_alone(is_outside(replace(basis.predictor, update=None)))
    inside = ~is_outside(basis.predictor)
    return spread(resistances[inside], inside)
