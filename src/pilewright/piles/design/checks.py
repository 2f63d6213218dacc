"""Piles under their loads: allowable loads, settlement, tension and the verdict."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilewright.errors import InputError, Note
from pilewright.inputs.notes import row_notes
from pilewright.piles.design.resistance import LEARNED, PUBLISHED
from pilewright.piles.design.schedule import TENSION
from pilewright.studies.verdicts import FAIL, OVER_ALLOWABLE, PASS, check_factor_of_safety, verdicts

_OVERLOADED = Note("overloaded", "The working load is MORE than the pile's ultimate capacity.")
_UNTESTED = Note(
    "settlement_outside", "The settlement under the working load is outside the tested range."
)
_MAY_FAIL = Note(
    "may_fail", "At the low end of its interval the pile cannot carry the working load."
)
_NOT_LEARNED = Note(
    "tension",
    "The capacity in tension is NOT LEARNED from tests: it is the shaft's friction times published "
    "factors, with no weight of the pile, and has no interval.",
)
_OVER_FACTORED = Note("over_factored", "The factored load is more than the factored resistance.")
_OVER_TENSION = Note("over_tension", "The tension is more than the allowable tension.")
_SETTLES = Note(
    "settles_too_much",
    "At the cautious end of its interval, the settlement is more than the limit.",
)
_STRENGTH_UNCHECKED = Note(
    "strength_unchecked", "A working load is not checked for strength: give a factor of safety."
)
_OVER_ULTIMATE = Note("over_ultimate", "A working load is more than the ultimate capacity.")
_OF_COMPRESSION = (
    "^(capacity_(10pct|davisson)|classical_.*_kn|(resistance_factor|factored|"
    "design)_(10pct|davisson))"
)


@dataclass(frozen=True)
class Checks:
    """The limits that a design sets for all of its piles."""

    factor_of_safety: float | None = None
    max_settlement_mm: float | None = None

    def __post_init__(self) -> None:
        check_factor_of_safety(self.factor_of_safety)
        if self.max_settlement_mm is not None and not 0 < self.max_settlement_mm <= 1000:
            raise InputError(
                f"The most settlement is {self.max_settlement_mm:g} mm; give up to 1,000.",
                field="max_settlement_mm",
            )

    def loads(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """Each row's demands. One that is `pulled` has no load in compression."""
        names = ["working_load_kn", "factored_load_kn", "tension_load_kn", "max_settlement_mm"]
        loads = inputs.reindex(columns=names).astype(float).replace(0, np.nan)
        direction = inputs.get("direction", pd.Series("", inputs.index))
        pushed = loads[names[:2]].notna().any(axis=1) | (direction == "compression")
        pulled = (direction == TENSION) | (loads["tension_load_kn"].notna() & ~pushed)
        return loads.assign(
            pulled=pulled,
            working_load_kn=loads["working_load_kn"].mask(pulled),
            tension_load_kn=np.fmax(
                loads["tension_load_kn"], loads["working_load_kn"].where(pulled)
            ),
            max_settlement_mm=loads["max_settlement_mm"]
            .fillna(self.max_settlement_mm or np.nan)
            .mask(pulled),
        )

    def under_load(
        self, table: pd.DataFrame, loads: pd.DataFrame, settle: Callable[[pd.Series], pd.DataFrame]
    ) -> pd.DataFrame:
        """Add the allowable load, and the settlement under the working or else allowable one."""
        working_kn, ultimate_kn = loads["working_load_kn"], table["capacity_10pct_kn"]
        if self.factor_of_safety:
            table = table.assign(allowable_kn=table["design_10pct_kn"] / self.factor_of_safety)
            working_kn = working_kn.fillna(table["allowable_kn"].mask(loads["pulled"]))
        if not self.factor_of_safety and working_kn.isna().all():
            return table
        loaded = working_kn.notna() & ultimate_kn.notna()
        table = table.assign(working_load_kn=working_kn).join(settle(working_kn[loaded]))
        overloaded = working_kn > ultimate_kn
        marked = {
            _OVERLOADED: overloaded,
            _UNTESTED: loaded & ~overloaded & table["working_settlement_mm"].isna(),
            _MAY_FAIL: ~overloaded & np.isinf(table["working_settlement_mm_high"]),
        }
        return _noted(table, marked)

    def in_tension(
        self, table: pd.DataFrame, loads: pd.DataFrame, both_kn: np.ndarray
    ) -> pd.DataFrame:
        """Add the capacity in tension. A pile that is only pulled has it in place of the others."""
        pulled, capacity_kn = loads["pulled"], both_kn.min(axis=0)
        factor = table[["resistance_factor_10pct", "resistance_factor_davisson"]].min(axis=1)
        compression = table.select_dtypes(float).filter(regex=_OF_COMPRESSION)
        table = table.assign(**compression.mask(pulled), tension_load_kn=loads["tension_load_kn"])
        own = {
            "capacity_10pct_kn": capacity_kn,
            "design_10pct_kn": capacity_kn,
            "classical_10pct_kn": both_kn[1],
            "governed_by": np.where(both_kn[1] < both_kn[0], PUBLISHED, LEARNED),
            "governed_by_davisson": "",
        }
        table = table.assign(
            capacity_tension_kn=capacity_kn, factored_tension_kn=factor * capacity_kn
        )
        if self.factor_of_safety:
            own["allowable_kn"] = table["allowable_tension_kn"] = (
                capacity_kn / self.factor_of_safety
            )
        table = table.assign(
            **{name: table[name].mask(pulled, values) for name, values in own.items()}
        )
        table["direction"] = np.where(pulled, TENSION, "compression")
        return _noted(table, {_NOT_LEARNED: ~np.isnan(capacity_kn)})

    def verdicts(self, table: pd.DataFrame, loads: pd.DataFrame) -> dict[str, np.ndarray]:
        """No pile passes with a load that is not checked for strength."""
        strength, others = self._checks(table, loads)
        found = verdicts(strength, others)
        if not found or self.factor_of_safety:
            return found
        ultimate_kn = table.reindex(columns=["capacity_10pct_kn", "capacity_tension_kn"]).to_numpy()
        ratios = loads[["working_load_kn", "tension_load_kn"]].to_numpy() / ultimate_kn
        broken = (ratios > 1).any(axis=1)
        both_ways = loads["tension_load_kn"].notna() & ~loads["pulled"]
        asked = found["verdict"] != ""
        unchecked = asked & (loads["factored_load_kn"].isna() | both_ways).to_numpy()
        found["verdict"][unchecked & (found["verdict"] == PASS)] = ""
        found["verdict"][asked & broken] = FAIL
        worst = np.fmax(found["utilisation"], np.fmax.reduce(ratios, axis=1))
        found["utilisation"] = np.where(asked & broken, worst, found["utilisation"])
        marked = {_OVER_ULTIMATE: asked & broken, _STRENGTH_UNCHECKED: unchecked}
        found["verdict_note"] += row_notes(len(table), marked)
        return found

    def reserve(self, table: pd.DataFrame, loads: pd.DataFrame) -> np.ndarray:
        """The least ratio of a limit to its demand. With no check, the capacity for design."""
        strength, others = self._checks(table, loads)
        ratios = [limit / demand for demand, limit in (strength | others).values()]
        least = np.fmin.reduce(ratios)
        capacity_kn = table["design_10pct_kn" if self.factor_of_safety else "capacity_10pct_kn"]
        # A settlement without bound leaves a ratio of 0, where the capacity breaks the tie.
        return np.where(np.isnan(least), capacity_kn, least + 1e-12 * capacity_kn)

    def _checks(self, table: pd.DataFrame, loads: pd.DataFrame) -> tuple[dict, dict]:
        """Each demand and its limit, as `verdicts` takes them: of strength, then of settlement."""

        def column(name: str) -> np.ndarray:
            return (loads if name in loads else table).reindex(columns=[name])[name].to_numpy(float)

        resistance_kn = np.fmin(column("factored_10pct_kn"), column("factored_davisson_kn"))
        resistance_kn = np.where(loads["pulled"], column("factored_tension_kn"), resistance_kn)
        checks = {_OVER_FACTORED: (column("factored_load_kn"), resistance_kn)}
        if self.factor_of_safety:
            checks[OVER_ALLOWABLE] = column("working_load_kn"), column("allowable_kn")
            checks[_OVER_TENSION] = column("tension_load_kn"), column("allowable_tension_kn")
        limit_mm = np.where(
            np.isnan(column("capacity_10pct_kn")), np.nan, column("max_settlement_mm")
        )
        settled_mm = np.nan_to_num(column("working_settlement_mm_high"), nan=np.inf, posinf=np.inf)
        asked = ~np.isnan(column("max_settlement_mm") + column("working_load_kn"))
        return checks, {_SETTLES: (np.where(asked, settled_mm, np.nan), limit_mm)}


def _noted(table: pd.DataFrame, marked: dict) -> pd.DataFrame:
    return table.assign(notes=table["notes"].to_numpy() + row_notes(len(table), marked))
