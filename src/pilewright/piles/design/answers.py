"""The design of an engineer's piles: curves, capacities and settlement under load."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd

from pilewright.errors import InputError
from pilewright.inputs.notes import row_notes, worded
from pilewright.piles.data.columns import SOIL_MEANS
from pilewright.piles.data.layers import distinct
from pilewright.piles.data.piles import NO_SOIL, Piles, Points
from pilewright.piles.design.checks import Checks
from pilewright.piles.design.flags import ground_flags
from pilewright.piles.design.resistance import tension_kn, with_design_values
from pilewright.piles.design.schedule import LOADS, Schedule
from pilewright.piles.fitted.predictor import PilePredictor
from pilewright.piles.models.published import published_curves, published_load_kn
from pilewright.studies.design import join_answers
from pilewright.studies.predictor import Answers
from pilewright.studies.stored import StoredModel

REFUSED = "refused"
_USUAL_MM = {
    "si": np.array([1, 2, 5, 10, 15, 25, 40, 60, 80, 100, 150.0]),
    "us": 25.4 * np.array([0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6]),
}
PILES_AT_ONCE = 10_000
_LAST = ["range_status", "range_note", "supporting_tests", "notes"]


@dataclass(frozen=True)
class Calculator:
    """A model, with the choices that turn its answers into the tables of a design."""

    model: StoredModel
    extrapolate: bool
    checks: Checks
    units: str
    """The units in which notes are worded, and the settlements of `curves` are round numbers."""

    def __post_init__(self) -> None:
        if self.units not in _USUAL_MM:
            raise InputError(f"The units are {self.units!r}; choose {' or '.join(_USUAL_MM)}.")

    @property
    def predictor(self) -> PilePredictor:
        return cast(PilePredictor, self.model.predictor)

    def results(self, schedule: Schedule) -> pd.DataFrame:
        """Each row's inputs and answers, with its notes still as data."""
        answers = self.answers(schedule)
        flags = ground_flags(schedule.grounds, self.predictor.model.by_layer)
        answers["flags"] = schedule.unheeded + flags
        worked_out = answers.columns.intersection([column.name for column in LOADS])
        shown = schedule.inputs.drop(columns=[*worked_out, "profile"], errors="ignore")
        if schedule.lacks_soil:
            shown[list(SOIL_MEANS)] = np.nan
        return join_answers(shown, answers)

    def answers(self, schedule: Schedule, brief: bool = False) -> pd.DataFrame:
        """Each row's answers. `brief` ones leave out what no verdict needs."""
        index, loads = schedule.inputs.index, self.checks.loads(schedule.inputs)
        if schedule.by_point and self.checks != Checks():
            raise InputError(
                "A factor of safety or a limit is for a pile's capacity; leave out the settlement.",
                field="factor_of_safety" if self.checks.factor_of_safety else "max_settlement_mm",
            )
        if (loads["max_settlement_mm"].notna() & loads["working_load_kn"].isna()).any():
            raise InputError(
                "A limit on settlement needs a working load; give one.", field="working_load_kn"
            )
        parts = []
        for rows in in_blocks(np.flatnonzero(schedule.answerable)):
            piles = schedule.piles[rows]
            if schedule.by_point:
                at_mm = schedule.inputs["settlement_mm"].to_numpy()[rows]
                parts.append(self.loads(Points(piles, at_mm), index[rows]))
            else:
                parts.append(self._capacities(piles, loads.iloc[rows], loads, brief))
        answers = pd.concat(parts).reindex(index)
        if (refused := ~schedule.answerable).any():
            reasons, blank = row_notes(len(index)), row_notes(len(index))
            for row in np.flatnonzero(refused):
                reasons[row] = (schedule.grounds.found[row],)
            answers["range_status"] = answers["range_status"].fillna(REFUSED)
            answers["range_note"] = np.where(refused, reasons, answers["range_note"])
            answers["notes"] = np.where(refused, blank, answers["notes"])
            for name in answers.columns.intersection(loads.columns):
                answers[name] = answers[name].mask(refused, loads[name])
        if not schedule.by_point and (found := self.checks.verdicts(answers, loads)):
            found["verdict_note"] += schedule.unheeded
            limits = loads[["max_settlement_mm"]].dropna(axis=1, how="all")
            answers = answers.assign(**limits, **found)
        return answers[[*answers.columns.drop(_LAST), *_LAST]]

    def reserve(self, piles: Piles, given: pd.DataFrame) -> np.ndarray:
        """What piles have in hand under the loads `given`, to compare one pile in several holes.

        It is the least ratio of a limit to its demand, or else the capacity that design rests on.
        A pile that was tested stays in the hole that its test was put in.
        """
        loads, update = self.checks.loads(given), self.predictor.update
        ultimate = Points(piles, 100 * piles.diameter_m)
        learned_kn = self.predictor.model.load_kn(ultimate)
        found = learned_kn.copy()
        if self.checks.factor_of_safety:
            found = np.minimum(found, published_load_kn(ultimate))
        others = loads[["factored_load_kn", "tension_load_kn", "max_settlement_mm"]]
        if (rows := others.notna().any(axis=1).to_numpy() | bool(update)).any():
            unguarded = replace(self, extrapolate=True)
            table = unguarded._capacities(piles[rows], loads[rows], loads, brief=True)
            found[rows] = self.checks.reserve(table, loads[rows])
        if update:
            found = np.where(update.evidence(piles).own >= 0, -1 / learned_kn, found)
        return found

    def curves(self, piles: Piles, index: pd.Index) -> pd.DataFrame:
        """The loads of each pile at usual settlements, up to 10% of its diameter."""
        return pd.concat(
            [self._curves(piles[rows], index[rows]) for rows in in_blocks(np.arange(len(piles)))]
        )

    def _curves(self, piles: Piles, index: pd.Index) -> pd.DataFrame:
        usual_mm, last_mm = _USUAL_MM[self.units], 100 * piles.diameter_m[:, None]
        usual_mm = usual_mm[usual_mm < 0.99 * last_mm.max(initial=0)]
        wanted = np.hstack([usual_mm < 0.99 * last_mm, last_mm > 0])
        grid = np.minimum(np.append(usual_mm, np.inf), last_mm)
        published, parts = published_curves(piles), []
        for at_mm, answers in zip(grid.T, self.predictor.curves(piles, grid), strict=True):
            loads = self._with_classical(
                self._table(answers, index), piles, published.load_kn(at_mm)
            )
            loads.insert(0, "settlement_mm", at_mm)
            parts.append(loads)
        rows, steps = np.nonzero(wanted)
        points = worded(
            pd.concat(parts).iloc[steps * len(piles) + rows], "range_note", units=self.units
        )
        return points.assign(
            notes=worded(parts[0], "notes", units=self.units)["notes"].array.take(rows)
        )

    def loads(self, points: Points, index: pd.Index) -> pd.DataFrame:
        loads = self._table(self.predictor.loads(points), index)
        return self._with_classical(loads, points.piles, published_load_kn(points))

    def _with_classical(
        self, loads: pd.DataFrame, piles: Piles, load_kn: np.ndarray
    ) -> pd.DataFrame:
        blank = loads["load_kn"].isna() | (piles.soil.n_origin == NO_SOIL)
        loads.insert(3, "classical_load_kn", np.where(blank, np.nan, load_kn))
        return loads

    def _table(self, answers: Answers, index: pd.Index) -> pd.DataFrame:
        return self.model.marked(answers.guarded(self.extrapolate)).table(index)

    def _capacities(
        self, piles: Piles, loads: pd.DataFrame, all_loads: pd.DataFrame, brief: bool
    ) -> pd.DataFrame:
        """Some piles under their `loads`. Those that differ only in load are worked out once."""
        which, update = distinct(piles)[1], self.predictor.update
        own = update.evidence(piles).own if update else np.zeros(len(piles), int)
        _, first, which = np.unique(
            which + len(piles) * own, return_index=True, return_inverse=True
        )
        different = piles[first]
        answers = self.predictor.capacities(different)
        table = self._table(answers, pd.RangeIndex(len(first)))
        table = with_design_values(table, different, self.predictor, answers, all_methods=not brief)
        table = table.iloc[which].set_axis(loads.index)

        def settle(load_kn: pd.Series) -> pd.DataFrame:
            load_kn = (
                load_kn[loads["max_settlement_mm"].notna()[load_kn.index]] if brief else load_kn
            )
            return self._under_load(piles[loads.index.get_indexer(load_kn.index)], load_kn)

        table = self.checks.under_load(table, loads, settle)
        if (all_loads["pulled"] | all_loads["tension_load_kn"].notna()).any():
            asked = loads["pulled"] | loads["tension_load_kn"].notna()
            both_kn = tension_kn(
                self.predictor, piles, table["capacity_10pct_kn"].where(asked).to_numpy()
            )
            table = self.checks.in_tension(table, loads, both_kn)
        return table

    def _under_load(self, piles: Piles, load_kn: pd.Series) -> pd.DataFrame:
        found = self.predictor.settlements(piles, load_kn.to_numpy()).guarded(self.extrapolate)
        return pd.DataFrame(found.numbers, load_kn.index).add_prefix("working_")


def in_blocks(rows: np.ndarray, size: int = PILES_AT_ONCE) -> list[np.ndarray]:
    """Some rows, a few at a time. With none there is one empty block."""
    return np.split(rows, np.arange(size, len(rows), size))
