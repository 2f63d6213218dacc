"""Attach soil to piles: from a borehole log, a soil class or the means that a row gives.

Predictions, added tests and a site's load tests all take this one path.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from pilewright.errors import InputError, Note
from pilewright.ground.logs import Hole, of_one_soil
from pilewright.ground.soil import FINES, USCS
from pilewright.ground.strata import read_strata
from pilewright.inputs.checking import InputTable
from pilewright.piles.data.columns import SOIL_MEANS
from pilewright.piles.data.ground import (
    LOGGED,
    Ground,
    decourt_capacities,
    possible_ground,
    weakest_grounds,
)
from pilewright.piles.data.piles import Piles

STAND_IN = {"n_shaft": 15, "n_base": 25, "silt_fraction": 0.2, "clay_fraction": 0.2}
"""The soil of piles that have none but their load tests. It only relates one size to another."""
CapacityOf = Callable[[Piles], np.ndarray]
_SIZES = [
    "diameter_m",
    "length_m",
    "free_length_m",
    "perimeter_m",
    "base_area_m2",
    "axial_rigidity_mn",
]
_OF_A_PILE = ["installation", "material", *_SIZES]


def attach_soil(
    table: InputTable,
    holes: Sequence[Hole] = (),
    hole: str | None = None,
    *,
    mixed: bool = False,
    capacity_of: CapacityOf | None = None,
) -> list[Ground | Note | None]:
    """Fill the soil columns of piles whose geometry is complete.

    Each row gets its ground in the log, or the log's reason to refuse it, or None if it uses no
    log. A row's own `hole` comes before the one given here. In a `mixed` table, a row that gives
    its own blow counts and names no hole keeps its soil. `capacity_of` says which hole is weakest.
    """
    grounds: list[Ground | Note | None] = [None] * len(table)
    if holes:
        logged = ~table.blank("hole") | (table.blank("n_shaft") & table.blank("n_base"))
        grounds = _from_log(table, holes, hole, logged | (not mixed), capacity_of)
    _check_profiles(table, np.equal(grounds, None))  # type: ignore[call-overload]
    _complete_means(table)
    return grounds


def _from_log(
    table: InputTable,
    holes: Sequence[Hole],
    hole: str | None,
    logged: np.ndarray,
    capacity_of: CapacityOf | None,
) -> list[Ground | Note | None]:
    stated = {name: ~table.blank(name) for name in (*SOIL_MEANS, "profile")}
    stated["soil_class"] = ~table.blank("soil_class") & any(each.described for each in holes)
    stated["friction_length_m"] = table["friction_length_m"] < table["length_m"]
    if twice := tuple(name for name, rows in stated.items() if (rows & logged).any()):
        text = f"The soil is given twice: it comes from the log, so leave out {', '.join(twice)}"
        rows = np.flatnonzero(logged & np.any(list(stated.values()), axis=0))
        table.add_fault("soil_given_twice", text, rows, mentions=twice)

    table.fill("hole", hole or "", logged)
    classed = {soil: [of_one_soil(h, soil) for h in holes] for soil in set(table["soil_class"])}
    rows = np.flatnonzero(logged & (table["diameter_m"] > 0) & (table["length_m"] > 0))
    cases = pd.DataFrame({name: table[name][rows] for name in (*_OF_A_PILE, "soil_class", "hole")})
    which = cases.groupby(list(cases), sort=False, dropna=False).ngroup().to_numpy()
    cases, found = cases.drop_duplicates().reset_index(drop=True), dict[int, Ground | Note]()
    for number, case in enumerate(cases.itertuples()):
        try:
            found[number] = possible_ground(
                classed[case.soil_class], case.diameter_m, case.length_m, case.hole
            )
        except InputError as error:
            found[number] = replace(error.faults[0], code="refused")

    possible = {number: each for number, each in found.items() if isinstance(each, Ground)}
    ranking = (
        partial(_capacities, capacity_of, cases.loc[list(possible)])
        if capacity_of and not table.faults
        else None
    )
    chosen = dict(
        zip(
            possible,
            weakest_grounds(list(possible.values()), ranking or decourt_capacities),
            strict=True,
        )
    )
    found |= chosen
    grounds: list[Ground | Note | None] = [None] * len(table)
    for row, number in zip(rows, which, strict=True):
        grounds[row] = found[number]

    given = {number: ground.columns | {"hole": ground.hole} for number, ground in chosen.items()}
    answered = np.isin(which, list(chosen))
    for name in LOGGED:
        table[name] = np.where(logged, np.nan, table[name])
        table.excuse(logged & ~np.isin(np.arange(len(table)), rows[answered]), name)
    for name in (*LOGGED, "n_origin", "profile", "hole"):
        table[name][rows[answered]] = [given[number][name] for number in which[answered]]
    return grounds


def _capacities(
    capacity_of: CapacityOf, cases: pd.DataFrame, piles: Sequence[int], grounds: Sequence[Ground]
) -> list[float]:
    soil = pd.DataFrame([ground.columns for ground in grounds], dtype=object)
    soil = soil.astype(dict.fromkeys(LOGGED, float))
    return capacity_of(Piles.of(cases.iloc[list(piles)].reset_index(drop=True).join(soil))).tolist()


def _check_profiles(table: InputTable, stated: np.ndarray) -> None:
    """Refuse a profile that a row gives itself, if it cannot be read or has no soil at the tip."""
    rows = np.flatnonzero(stated & ~table.blank("profile"))
    for text, some in pd.Series(rows).groupby(table["profile"][rows]):
        own = np.isin(np.arange(len(table)), some)
        try:
            base_m, bearing = read_strata(str(text)).rows[:, :2].T
        except InputError as error:
            table.reject(own, "profile", str(error))
            continue
        at_tip = np.append(bearing, 0)[np.searchsorted(base_m, table["length_m"] * (1 - 1e-4))]
        table.reject(
            own & (at_tip == 0), "length_m", "the pile's profile has no soil at that depth"
        )


def _complete_means(table: InputTable) -> None:
    if table.has("soil_class"):
        for name in FINES:
            by_class = {symbol: getattr(fines, name) for symbol, fines in USCS.items()}
            table.fill(name, np.array([by_class.get(each, np.nan) for each in table["soil_class"]]))
    table.fill("n_origin", "spt")
    table.reject(
        table["silt_fraction"] + table["clay_fraction"] > 1 + 1e-6,
        "clay_fraction",
        "with the silt fraction that is more than the whole soil; correct one of them",
    )
    for name in ("n_shaft", "n_base"):
        table.reject(table.blank(name), name, "give the SPT blow count, or a borehole log")
    for name in ("silt_fraction", "clay_fraction"):
        reason = "give it (0 in clean sand), a soil_class such as SM or CL, or a borehole log"
        table.reject(table.blank(name) & table.sound("soil_class"), name, reason, "soil_class")
    unstated = table.fill("high_plasticity", 0.0) & (table["clay_fraction"] > 0)
    table.assume(unstated, "high_plasticity", "Plasticity is taken as low.")
