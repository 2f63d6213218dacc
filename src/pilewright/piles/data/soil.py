"""Attach soil to piles: from a borehole log, a soil class or the means that a row gives.

Predictions, added tests and a site's load tests all take this one path.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from pilewright.errors import InputError
from pilewright.ground.logs import Hole, of_one_soil
from pilewright.ground.profile import at_level
from pilewright.ground.soil import FINES, USCS
from pilewright.ground.strata import read_strata
from pilewright.inputs.checking import InputTable
from pilewright.piles.data.columns import MEASURES, SOIL_MEANS
from pilewright.piles.data.ground import Grounds, choose_grounds, decourt_capacities, filled
from pilewright.piles.data.hole_checks import LOGGED, Shafts
from pilewright.piles.data.piles import Piles

STAND_IN = {"n_shaft": 15, "n_base": 25, "silt_fraction": 0.2, "clay_fraction": 0.2}
"""The soil of piles that have none but their load tests. It only relates one size to another."""
Reserve = Callable[[Piles, np.ndarray], np.ndarray]
"""Ranks holes, from a table's piles in one and their places in the table. The least governs."""
_MOST_SHIFT_M = 40


def attach_soil(
    table: InputTable,
    holes: Sequence[Hole] = (),
    hole: str | None = None,
    *,
    mixed: bool = False,
    reserve: Reserve | None = None,
) -> Grounds:
    """Fill the soil columns of piles whose geometry is complete, and say where each stands.

    A row's own `hole` comes before the one given here. In a `mixed` table, a row that gives its
    own blow counts and names no hole keeps its soil. `reserve` is given by a design, and
    says which hole is weakest. Without it the piles are tests to learn from, and enter no rock.
    """
    diameter_m, driven = table["diameter_m"], table["installation"] == "driven"
    top_m = np.nan_to_num(table.values.get("cutoff_depth_m", 0 * diameter_m)).clip(0)
    most_rock_m = np.where(driven, diameter_m, np.inf) if reserve else 0 * diameter_m
    shafts = Shafts(diameter_m.copy(), top_m, table["length_m"].copy(), most_rock_m)
    grounds, logged = Grounds(filled(len(table), None), shafts), np.zeros(len(table), dtype=bool)
    if holes:
        logged = (
            ~table.blank("hole") | (table.blank("n_shaft") & table.blank("n_base")) | (not mixed)
        )
        grounds = _from_log(table, shafts, holes, hole, logged, reserve)
    _check_profiles(table, ~logged)
    _complete_means(table)
    return grounds


def _from_log(
    table: InputTable,
    shafts: Shafts,
    holes: Sequence[Hole],
    hole: str | None,
    logged: np.ndarray,
    reserve: Reserve | None,
) -> Grounds:
    stated = {name: ~table.blank(name) for name in (*SOIL_MEANS, "profile")}
    stated["soil_class"] = ~table.blank("soil_class") & any(each.described for each in holes)
    stated["friction_length_m"] = table["friction_length_m"] < shafts.tip_m - shafts.top_m
    if twice := tuple(name for name, rows in stated.items() if (rows & logged).any()):
        text = f"The soil is given twice: it comes from the log, so leave out {', '.join(twice)}"
        rows = np.flatnonzero(logged & np.any(list(stated.values()), axis=0))
        table.add_fault("soil_given_twice", text, rows, field=twice[0], mentions=twice)
    table.fill("hole", hole or "", logged)

    sound = np.flatnonzero(logged & (shafts.diameter_m > 0) & (shafts.tip_m > shafts.top_m))
    level_m = table.values.get("ground_level_m", np.full(len(table), np.nan))
    keys = pd.DataFrame({"soil": table["soil_class"], "hole": table["hole"], "level": level_m})
    classed = {soil: [of_one_soil(h, soil) for h in holes] for soil in set(table["soil_class"])}
    choices = []
    for rows in keys.iloc[sound].groupby(list(keys), dropna=False).indices.values():
        soil, name, level = keys.iloc[sound[rows[0]]]
        log = classed[soil] if np.isnan(level) else [at_level(h, level) for h in classed[soil]]
        if min(abs(each.shift_m) for each in log) > _MOST_SHIFT_M:
            reason = f"the holes are at about {log[0].ground_level_m:g} m; check the datum"
            table.reject(level_m == level, "ground_level_m", reason)
        choices.append((sound[rows], log, name))

    def capacities(rows: np.ndarray, soil: dict[str, np.ndarray]) -> np.ndarray:
        if not reserve or table.faults:
            return decourt_capacities(shafts.diameter_m[rows], soil)
        own = {
            name: table[name][rows] for name in ("pile_id", "installation", "material", *MEASURES)
        }
        texts = {"profile": pd.Series(soil["profile"], dtype=object)}
        return reserve(Piles.of(pd.DataFrame(own | soil | texts)).below(shafts.top_m[rows]), rows)

    grounds = choose_grounds(shafts, choices, capacities)
    for name in LOGGED:
        table[name] = np.where(logged, np.nan, table[name])
    for ground, rows in grounds.shared():
        for name, values in ground.columns(shafts[rows]).items():
            table[name][rows] = values
    for name in LOGGED:
        table.excuse(logged & np.isnan(table["n_shaft"]), name)
    return grounds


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
