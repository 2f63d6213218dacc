"""Answers for an engineer's piles: soil from a log, then curves, capacities and settlement."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from pilewright.errors import InputError
from pilewright.ground.logs import Hole
from pilewright.inputs.faults import Faults
from pilewright.piles.data.cases import complete_inputs
from pilewright.piles.data.completion import COMPLETED, SOIL
from pilewright.piles.data.ground import Ground, with_soil
from pilewright.piles.fitted.predictor import PilePredictor
from pilewright.piles.models.published import CLASSICAL
from pilewright.studies.stored import StoredModel

REFUSED = "refused"
BESIDE = "decourt"
"""The classical method that stands beside every result."""

_USUAL_MM = {
    "si": np.array([1, 2, 5, 10, 15, 25, 40, 60, 80, 100, 150.0]),
    "us": 25.4 * np.array([0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6]),
}
_FAR_ABOVE = 1.4
_ABOVE_CLASSICAL = (
    f" The capacity is over {_FAR_ABOVE} times the classical one: check its friction against the "
    "soil's strength."
)
_ENDS = ("", "_low", "_high")


@dataclass(frozen=True)
class PileDesign:
    """Completed `piles`, and by the same index each one's ground or the reason that it has none.

    `tests` are the loading points that have updated the model. With a `factor_of_safety` there
    is an allowable load, which is also the working load of a pile that gives none. The
    settlements of `curves` are round numbers in `units`.
    """

    model: StoredModel
    piles: pd.DataFrame
    grounds: pd.Series
    tests: pd.DataFrame | None = None
    extrapolate: bool = False
    factor_of_safety: float | None = None
    units: str = "si"

    @property
    def predictor(self) -> PilePredictor:
        return cast(PilePredictor, self.model.predictor)

    @property
    def by_point(self) -> bool:
        """Whether each row asks for the load at a settlement of its own."""
        return "settlement_mm" in self.piles

    @property
    def tested_ids(self) -> list[str]:
        return [] if self.tests is None else [*filter(None, self.tests["pile_id"].unique())]

    @cached_property
    def results(self) -> pd.DataFrame:
        """Each row's inputs and answers. A column of the file that an answer needs is `given_`."""
        refusals = self.grounds[self.grounds.map(lambda ground: isinstance(ground, str))]
        piles = self.piles.drop(refusals.index)
        answers = self.loads(piles) if self.by_point else self._capacities(piles)
        answers["flags"] = [
            " ".join(getattr(each, "flags", ())) for each in self.grounds[piles.index]
        ]
        if len(refusals):
            reasons = {"range_status": REFUSED, "range_note": refusals, "notes": "", "flags": ""}
            answers = pd.concat([answers, pd.DataFrame(reasons)]).reindex(self.piles.index)
        inputs = self.piles.drop(columns=[*{"working_load_kn"} & {*answers}], errors="ignore")
        given = {name: f"given_{name}" for name in inputs if name in answers}
        return pd.concat([inputs.rename(columns=given), answers], axis=1)

    @cached_property
    def curves(self) -> pd.DataFrame | None:
        """Each answered pile at usual settlements up to 10% of its diameter, under its index."""
        if self.by_point:
            return None
        piles = self.piles[self.results["capacity_10pct_kn"].notna()]
        usual_mm, last_mm = _USUAL_MM[self.units], 100 * piles[["diameter_m"]].to_numpy()
        grid = np.hstack([np.where(usual_mm < 0.99 * last_mm, usual_mm, np.nan), last_mm])
        rows, steps = np.nonzero(~np.isnan(grid))
        points = piles.iloc[rows].assign(settlement_mm=grid[rows, steps])
        return pd.concat([points[["settlement_mm"]], self.loads(points)], axis=1)

    def loads(self, points: pd.DataFrame) -> pd.DataFrame:
        answers = self.model.predict(points, extrapolate=self.extrapolate)
        classical = CLASSICAL[BESIDE].load_kn(points)
        answers.insert(
            3, "classical_load_kn", np.where(answers["load_kn"].isna(), np.nan, classical)
        )
        return answers

    def distinct(self) -> "PileDesign":
        """The design of each different pile, without the settlements that its rows asked for."""
        if not self.by_point:
            return self
        piles = self.piles.drop(columns="settlement_mm")
        piles = piles.drop_duplicates(
            [name for name in ("pile_id", "hole", *COMPLETED) if name in piles]
        )
        return replace(self, piles=piles, grounds=self.grounds[piles.index])

    def _capacities(self, piles: pd.DataFrame) -> pd.DataFrame:
        answers = self.predictor.capacities(piles, extrapolate=self.extrapolate)
        answers["notes"] = self.model.predict(piles.assign(settlement_mm=0.0))["notes"]
        ultimate_kn = answers["capacity_10pct_kn"]
        classical = CLASSICAL[BESIDE].load_kn(piles.assign(settlement_mm=100 * piles["diameter_m"]))
        more = pd.DataFrame(
            {"classical_10pct_kn": ultimate_kn.where(ultimate_kn.isna(), classical)}
        )
        high = (ultimate_kn > _FAR_ABOVE * classical) & (self.tests is None)
        answers["notes"] = (answers["notes"] + np.where(high, _ABOVE_CLASSICAL, "")).str.strip()
        working_kn = piles.get("working_load_kn")
        if self.factor_of_safety:
            more["allowable_kn"] = allowable_kn = ultimate_kn / self.factor_of_safety
            working_kn = allowable_kn if working_kn is None else working_kn.fillna(allowable_kn)
        if working_kn is not None:
            loaded = piles[working_kn.notna() & ultimate_kn.notna()]
            working = self._working(loaded, working_kn[loaded.index], ultimate_kn[loaded.index])
            working = working.reindex(piles.index)
            answers["notes"] = (answers["notes"] + working.pop("notes").fillna("")).str.strip()
            more = more.assign(working_load_kn=working_kn).join(working)
        numbers = answers.select_dtypes(["float", "bool"])
        return pd.concat([numbers, more, answers.drop(columns=numbers.columns)], axis=1)

    def _working(
        self, piles: pd.DataFrame, load_kn: pd.Series, ultimate_kn: pd.Series
    ) -> pd.DataFrame:
        found = self.predictor.settlement(piles, load_kn, extrapolate=self.extrapolate)
        settlement_mm = found["settlement_mm"]
        at_mm = settlement_mm.where(np.isfinite(settlement_mm))
        shares = self.predictor.answer(
            piles.assign(settlement_mm=at_mm.fillna(0)), extrapolate=True
        )
        notes = np.select(
            [load_kn > ultimate_kn, settlement_mm.isna(), np.isinf(found["settlement_mm_high"])],
            [
                " The working load is MORE than the pile's ultimate capacity.",
                " The settlement under the working load is outside the tested range.",
                " At the low end of its interval the pile cannot carry the working load.",
            ],
            "",
        )
        working = {f"working_settlement_mm{end}": found[f"settlement_mm{end}"] for end in _ENDS}
        share = shares["shaft_share"].where(at_mm.notna())
        return pd.DataFrame(working | {"working_shaft_share": share, "notes": notes}, piles.index)


def design_piles(
    model: StoredModel,
    piles: pd.DataFrame,
    holes: Sequence[Hole] = (),
    hole: str | None = None,
    *,
    extrapolate: bool = False,
    factor_of_safety: float | None = None,
    units: str = "si",
) -> PileDesign:
    """`piles` are checked rows of the pile table. With `holes` their soil comes from the log."""
    if factor_of_safety is not None and not 1 < factor_of_safety <= 10:
        raise InputError(
            f"The factor of safety is {factor_of_safety:g}; give one above 1, up to 10."
        )
    if "settlement_mm" in piles:
        blank = piles["settlement_mm"].isna()
        if blank.any() and not blank.all():
            raise InputError(
                f"Row {blank.idxmax()} gives no settlement_mm; give one in every row, or in none."
            )
        piles = piles.drop(columns="settlement_mm") if blank.all() else piles
    if factor_of_safety and "settlement_mm" in piles:
        raise InputError("A factor of safety is for a pile's capacity; leave out the settlement.")
    if "load_kn" in piles and not {"settlement_mm", "working_load_kn"} & {*piles}:
        piles = piles.rename(columns={"load_kn": "working_load_kn"})
    piles, grounds = _in_ground(piles, holes, hole) if holes else (piles, [None] * len(piles))
    by_row = pd.Series(grounds, piles.index, dtype=object)
    return PileDesign(model, piles, by_row, None, extrapolate, factor_of_safety, units)


def _in_ground(
    piles: pd.DataFrame, holes: Sequence[Hole], hole: str | None
) -> tuple[pd.DataFrame, list[Ground | str]]:
    logged = SOIL if any(each.described for each in holes) else ("n_shaft", "n_base")
    stated = piles[list(logged)].notna().any(axis=None)
    if stated or (piles["friction_length_m"] < piles["length_m"]).any():
        raise InputError(
            "The soil is given twice, with the pile and by the borehole log; leave one out."
        )
    piles, grounds = with_soil(piles, holes, hole)
    if all(isinstance(ground, str) for ground in grounds):
        rows = (f"Row {row}: " * (len(piles) > 1) for row in piles.index)
        Faults(f"{row}{reason}" for row, reason in zip(rows, grounds, strict=True)).check()
    return piles, grounds


def one_pile(options: dict[str, object], *, soil: bool) -> pd.DataFrame:
    """A table of the one pile that some options describe, by column. It is concrete by default."""
    concrete = {"material": "concrete", "assumptions": "The pile is taken to be of concrete."}
    pile = options if "material" in options else concrete | options
    return complete_inputs(pd.DataFrame([pile]), soil=soil)
