"""The design of an engineer's piles: curves, capacities and settlement under load."""

from dataclasses import dataclass
from functools import cache, partial
from typing import cast

import numpy as np
import pandas as pd

from pilewright.errors import InputError, Note
from pilewright.inputs.notes import row_notes, worded
from pilewright.piles.data.columns import SOIL_MEANS
from pilewright.piles.data.ground import Ground
from pilewright.piles.data.piles import NO_SOIL, Piles, Points
from pilewright.piles.design.flags import ground_flags
from pilewright.piles.design.schedule import Schedule
from pilewright.piles.fitted.predictor import PilePredictor
from pilewright.piles.models.failure import CRITERIA
from pilewright.piles.models.published import BY_LAYER, CLASSICAL, method_for, published_load_kn
from pilewright.studies.design import join_answers
from pilewright.studies.predictor import Answers
from pilewright.studies.stored import StoredModel

REFUSED = "refused"
_USUAL_MM = {
    "si": np.array([1, 2, 5, 10, 15, 25, 40, 60, 80, 100, 150.0]),
    "us": 25.4 * np.array([0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6]),
}
_FAR_ABOVE = 1.4
_ABOVE_CLASSICAL = Note(
    "above_classical",
    f"The capacity is over {_FAR_ABOVE} times the classical one: check its friction against the "
    "soil's strength.",
)
_OVERLOADED = Note("overloaded", "The working load is MORE than the pile's ultimate capacity.")
_UNTESTED = Note(
    "settlement_outside", "The settlement under the working load is outside the tested range."
)
_MAY_FAIL = Note(
    "may_fail", "At the low end of its interval the pile cannot carry the working load."
)


@dataclass(frozen=True)
class Calculator:
    """A model, with the choices that turn its answers into the tables of a design."""

    model: StoredModel
    extrapolate: bool
    factor_of_safety: float | None
    units: str
    """The units in which the settlements of `curves` are round numbers."""

    def __post_init__(self) -> None:
        if (factor := self.factor_of_safety) is not None and not 1 < factor <= 10:
            raise InputError(f"The factor of safety is {factor:g}; give one above 1, up to 10.")
        if self.units not in _USUAL_MM:
            raise InputError(f"The units are {self.units!r}; choose {' or '.join(_USUAL_MM)}.")

    @property
    def predictor(self) -> PilePredictor:
        return cast(PilePredictor, self.model.predictor)

    def results(self, schedule: Schedule) -> pd.DataFrame:
        """Each row's inputs and answers, with its notes still as data."""
        inputs = schedule.inputs[schedule.answerable]
        piles = schedule.piles[schedule.answerable]
        if not schedule.by_point:
            answers = self._capacities(piles, inputs.index, inputs.get("working_load_kn"))
        elif self.factor_of_safety:
            raise InputError(
                "A factor of safety is for a pile's capacity; leave out the settlement."
            )
        else:
            answers = self.loads(Points(piles, inputs["settlement_mm"].to_numpy()), inputs.index)

        answers = answers.reindex(schedule.inputs.index)
        flags, refusals = (
            cache(partial(ground_flags, by_layer=self.predictor.model.by_layer)),
            ~schedule.answerable,
        )
        answers["flags"] = [flags(g) if isinstance(g, Ground) else () for g in schedule.grounds]
        if refusals.any():
            reasons = pd.Series([(ground,) for ground in schedule.grounds], answers.index)
            answers["range_status"] = answers["range_status"].fillna(REFUSED)
            answers["range_note"] = answers["range_note"].fillna(reasons)
            answers["notes"] = answers["notes"].fillna(answers["flags"])
        worked_out = answers.columns.intersection(["working_load_kn"])
        shown = schedule.inputs.drop(columns=[*worked_out, "profile"], errors="ignore")
        if schedule.lacks_soil:
            shown[list(SOIL_MEANS)] = np.nan
        return join_answers(shown, answers)

    def curves(self, piles: Piles, index: pd.Index) -> pd.DataFrame:
        """The loads of each pile at usual settlements, up to 10% of its diameter."""
        usual_mm, last_mm = _USUAL_MM[self.units], 100 * piles.diameter_m[:, None]
        grid = np.hstack([np.where(usual_mm < 0.99 * last_mm, usual_mm, np.nan), last_mm])
        rows, steps = np.nonzero(~np.isnan(grid))
        loads = self.loads(Points(piles[rows], grid[rows, steps]), index[rows])
        loads.insert(0, "settlement_mm", grid[rows, steps])
        return worded(loads, "range_note", "notes")

    def layers(self, piles: Piles, index: pd.Index) -> pd.DataFrame | None:
        """Each layer's friction and load at 10% of the diameter, if the model works by layer."""
        model, points = self.predictor.model, Points(piles, 100 * piles.diameter_m)
        if (piles.soil.n_origin == NO_SOIL).all() or (layers := model.layers(points)) is None:
            return None
        pile = layers.pop("pile").to_numpy()
        forecast = self.predictor.forecast(piles)
        load_kn = forecast.curves[0](points.settlement_mm)
        shaft_kn = load_kn * forecast.shaft_share(points.settlement_mm)
        # Load tests tell of the whole shaft, so they scale every layer alike.
        scale = (shaft_kn / np.bincount(pile, layers["shaft_kn"]).clip(1e-12))[pile]
        layers[["limit_kpa", "shaft_kn"]] *= scale[:, None]
        area_m2 = (layers["base_m"] - layers["top_m"]) * piles.perimeter_m[pile]
        above_kn = layers["shaft_kn"].groupby(pile).cumsum()
        layers = layers.assign(
            friction_kpa=layers["shaft_kn"] / area_m2,
            load_below_kn=load_kn[pile] - above_kn,
        )
        order = ["top_m", "base_m", "limit_kpa", "friction_kpa", "shaft_kn", "load_below_kn"]
        return layers[order].set_axis(index[pile])

    def loads(self, points: Points, index: pd.Index) -> pd.DataFrame:
        loads = self._table(self.predictor.loads(points), index)
        blank = loads["load_kn"].isna() | (points.piles.soil.n_origin == NO_SOIL)
        classical_kn = np.where(blank, np.nan, published_load_kn(points))
        loads.insert(3, "classical_load_kn", classical_kn)
        return loads

    def _table(self, answers: Answers, index: pd.Index) -> pd.DataFrame:
        return self.model.marked(answers.guarded(self.extrapolate)).table(index)

    def _capacities(
        self, piles: Piles, index: pd.Index, working_kn: pd.Series | None
    ) -> pd.DataFrame:
        """The piles' capacities, and their settlement under the working or else allowable load."""
        answers = self.predictor.capacities(piles)
        table, update = self._table(answers, index), self.predictor.update
        evidence = update.evidence(piles) if update else None
        for name in CRITERIA:
            beyond = np.isnan(answers.numbers[f"resistance_factor_{name}"])
            if evidence:
                at_mm = answers.numbers[f"capacity_{name}_settlement_mm"]
                beyond = np.where(evidence.trust == 1, at_mm > 1.001 * evidence.reach_mm, beyond)
            table[f"capacity_{name}_extrapolated"] = beyond
        ultimate_kn = table["capacity_10pct_kn"]
        base_kn = ultimate_kn * (1 - table["capacity_10pct_shaft_share"])
        table["capacity_10pct_base_kpa"] = base_kn / piles.outline_m2
        in_soil = ultimate_kn.notna().to_numpy() & (piles.soil.n_origin != NO_SOIL)
        table = table.assign(**_published(piles, in_soil))
        classical_kn = table["classical_10pct_kn"]
        marked = {
            _ABOVE_CLASSICAL: (ultimate_kn > _FAR_ABOVE * classical_kn)
            & (evidence.trust < 1 if evidence else True)
        }
        if self.factor_of_safety:
            table["allowable_kn"] = allowable_kn = ultimate_kn / self.factor_of_safety
            working_kn = allowable_kn if working_kn is None else working_kn.fillna(allowable_kn)
        if working_kn is not None:
            loaded = working_kn.notna() & ultimate_kn.notna()
            working = self._under_load(piles[loaded.to_numpy()], working_kn[loaded])
            table = table.assign(working_load_kn=working_kn).join(working)
            marked[_OVERLOADED] = overloaded = working_kn > ultimate_kn
            marked[_UNTESTED] = loaded & ~overloaded & table["working_settlement_mm"].isna()
            marked[_MAY_FAIL] = ~overloaded & np.isinf(table["working_settlement_mm_high"])
        table["notes"] = table["notes"].to_numpy() + row_notes(len(table), marked)
        last = ["range_status", "range_note", "supporting_tests", "notes"]
        return table[[*table.columns.drop(last), *last]]

    def _under_load(self, piles: Piles, load_kn: pd.Series) -> pd.DataFrame:
        found = self.predictor.settlements(piles, load_kn.to_numpy()).guarded(self.extrapolate)
        at_mm = found.numbers["settlement_mm"]
        share = self.predictor.forecast(piles).shaft_share(np.nan_to_num(at_mm, posinf=0))
        numbers = found.numbers | {"shaft_share": np.where(np.isfinite(at_mm), share, np.nan)}
        return pd.DataFrame(numbers, load_kn.index).add_prefix("working_")


def _published(piles: Piles, answered: np.ndarray) -> dict[str, np.ndarray]:
    """The load at 10% of the diameter by the method for each pile's ground, and by the others."""
    points, own = Points(piles, 100 * piles.diameter_m), method_for(piles)
    loads = {key: np.full(len(piles), np.nan) for key in BY_LAYER}
    for key in BY_LAYER:
        if (rows := answered & ((key != "cone") | (own == "cone"))).any():
            loads[key][rows] = CLASSICAL[key].load_kn(points[rows])
    return {
        "classical_10pct_kn": np.select([own == key for key in loads], list(loads.values())),
        "classical_method": np.where(answered, own, ""),
        **{f"classical_{key}_10pct_kn": load_kn for key, load_kn in loads.items()},
    }
