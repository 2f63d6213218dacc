"""Attach soil to piles: from a borehole log, a soil class or the means that a row gives.

Predictions, added tests and a site's load tests all take this one path.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pilewright.errors import InputError, Note
from pilewright.ground.logs import Hole, of_one_soil
from pilewright.ground.soil import FINES, USCS
from pilewright.inputs.checking import InputTable
from pilewright.piles.data.columns import SOIL_MEANS
from pilewright.piles.data.ground import LOGGED, Ground, ground_for


def attach_soil(
    table: InputTable, holes: Sequence[Hole] = (), hole: str | None = None, *, mixed: bool = False
) -> list[Ground | Note | None]:
    """Fill the soil columns of piles whose geometry is complete.

    Each row gets its ground in the log, or the log's reason to refuse it, or None if it uses no
    log. A row's own `hole` comes before the one given here. In a `mixed` table, a row that gives
    its own blow counts and names no hole keeps its soil.
    """
    grounds: list[Ground | Note | None] = [None] * len(table)
    if holes:
        logged = ~table.blank("hole") | (table.blank("n_shaft") & table.blank("n_base"))
        grounds = _from_log(table, holes, hole, logged | (not mixed))
    _complete_means(table)
    return grounds


def _from_log(
    table: InputTable, holes: Sequence[Hole], hole: str | None, logged: np.ndarray
) -> list[Ground | Note | None]:
    stated = {name: ~table.blank(name) for name in SOIL_MEANS}
    stated["soil_class"] = ~table.blank("soil_class") & any(each.described for each in holes)
    stated["friction_length_m"] = table["friction_length_m"] < table["length_m"]
    if twice := tuple(name for name, rows in stated.items() if (rows & logged).any()):
        text = f"The soil is given twice: it comes from the log, so leave out {', '.join(twice)}"
        rows = np.flatnonzero(logged & np.any(list(stated.values()), axis=0))
        table.add_fault("soil_given_twice", text, rows, mentions=twice)

    table.fill("hole", hole or "", logged)
    classed = {soil: [of_one_soil(h, soil) for h in holes] for soil in set(table["soil_class"])}
    found: dict[tuple, Ground | Note] = {}
    grounds: list[Ground | Note | None] = [None] * len(table)
    for row in np.flatnonzero(logged & (table["diameter_m"] > 0) & (table["length_m"] > 0)):
        case = tuple(table[name][row] for name in ("soil_class", "diameter_m", "length_m", "hole"))
        if case not in found:
            try:
                found[case] = ground_for(classed[case[0]], *case[1:])
            except InputError as error:
                found[case] = replace(error.faults[0], code="refused")
        grounds[row] = found[case]

    usable = np.array([isinstance(ground, Ground) for ground in grounds], dtype=bool)
    table["hole"][usable] = [ground.hole for ground in grounds if isinstance(ground, Ground)]
    for name in LOGGED:
        means = [each.means[name] if isinstance(each, Ground) else np.nan for each in grounds]
        table[name] = np.where(logged, means, table[name])
        table.excuse(logged & ~usable, name)
    return grounds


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
