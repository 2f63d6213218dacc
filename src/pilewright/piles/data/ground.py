"""The ground at each pile: which hole of a log is used, and what it gives the pile's row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from pilewright.errors import InputError, Note
from pilewright.ground.descriptions import WEAK, soil_name
from pilewright.ground.logs import Hole, find_hole, list_names
from pilewright.ground.profile import continued, profile
from pilewright.ground.strata import Strata, mean_strata, strata_of
from pilewright.inputs.checking import Batch
from pilewright.inputs.notes import Wording, measured
from pilewright.piles.data.hole_checks import (
    LOGGED,
    Refusal,
    Shafts,
    hole_means,
    is_tested,
    origins,
    reason,
    refusals,
)

POOLED = "pooled"
_TRIALS_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Ground:
    """The ground that some piles share: the `holes` that it is taken from, weakest first."""

    holes: tuple[Hole, ...]
    usable: tuple[Hole, ...] = ()
    """The holes that could answer the piles, in the order of the log."""
    short: tuple[Hole, ...] = ()
    """Those with tests that do not reach their tips, which count as far as they go."""
    pooled: bool = False

    @property
    def hole(self) -> str:
        return self.holes[0].name if len(self.holes) == 1 else POOLED

    def soil_between(self, top_m: float, base_m: float) -> str:
        """The soil between two depths in words, which for several holes is their mean."""
        found = profile(self.holes[0]).between(top_m + 0.005, base_m - 0.005)
        names = (soil_name(each.layer.soil) if each.bears else each.kind for each in found)
        return POOLED if self.holes[1:] else ", ".join(dict.fromkeys(names))

    def columns(self, shafts: Shafts) -> dict[str, np.ndarray]:
        """All that this ground gives the rows of its piles."""
        each = [hole_means(hole, shafts) for hole in self.holes]
        means = {name: np.mean([one[name] for one in each], axis=0) for name in LOGGED}
        origin, *others = (origins(hole, shafts) for hole in self.holes)
        return means | {
            "high_plasticity": (means["high_plasticity"] >= 0.5).astype(float),
            "n_origin": np.where(np.all([origin == o for o in others], axis=0), origin, "spt"),
            "profile": filled(len(shafts), _strata(self.holes).text),
            "hole": filled(len(shafts), self.hole),
        }


@dataclass(frozen=True, eq=False)
class Grounds(Batch):
    """Some piles in a log. Each is `found` in a `Ground`, or has the `Note` that refuses it.

    A pile that uses no log has None.
    """

    found: np.ndarray
    shafts: Shafts

    @property
    def refused(self) -> np.ndarray:
        return np.fromiter((isinstance(each, Note) for each in self.found), bool, len(self))

    def shared(self) -> Iterator[tuple[Ground, np.ndarray]]:
        """Each ground, with the places of its piles."""
        for rows in (
            pd.Series(self.found).groupby(np.fromiter(map(id, self.found), int)).indices.values()
        ):
            if isinstance(ground := self.found[rows[0]], Ground):
                yield ground, rows


def filled(count: int, value: Any) -> np.ndarray:
    """An array whose rows all share one object."""
    values = np.empty(count, dtype=object)
    values.fill(value)
    return values


@lru_cache(maxsize=4096)
def _strata(holes: tuple[Hole, ...]) -> Strata:
    return mean_strata(list(map(strata_of, holes))) if holes[1:] else strata_of(holes[0])


Capacities = Callable[[np.ndarray, dict[str, np.ndarray]], np.ndarray]
"""Ranks holes: the capacities of the piles at some places, with these columns for their soil."""
Choice = tuple[np.ndarray, Sequence[Hole], str]
"""The places of some piles, their log, and the hole that they name, if any."""


def choose_grounds(shafts: Shafts, choices: Sequence[Choice], capacities: Capacities) -> Grounds:
    """For each pile, the hole that it names, or that in which it carries least, or all of them.

    A hole with too little data does not stop the others, and takes part, continued by the weakest
    of those that are deep enough. One that tells against the pile does: it may be the pile's own.
    """
    found = filled(len(shafts), None)
    possible = [each for choice in choices for each in _possible(shafts, *choice, found)]
    deep = _ranked(shafts, [(rows, ground.usable) for rows, ground in possible], capacities)
    options = []
    for (_, ground), orders in zip(possible, deep, strict=True):
        for rows, holes in orders:
            longer = [continued(hole, holes[0]) for hole in ground.short]
            fits = [refusals(hole, shafts[rows]) == Refusal.NONE for hole in longer]
            for some, kept in _alike(rows, fits):
                others = [hole for hole, fit in zip(longer, kept, strict=True) if fit]
                options.append((some, (*(holes if ground.pooled else holes[:1]), *others), ground))
    ranks = _ranked(shafts, [each[:2] for each in options], capacities)
    for (*_, ground), orders in zip(options, ranks, strict=True):
        for rows, holes in orders:
            found[rows] = Ground(
                holes if ground.pooled else holes[:1], ground.usable, ground.short, ground.pooled
            )
    return Grounds(found, shafts)


def _possible(
    shafts: Shafts, rows: np.ndarray, holes: Sequence[Hole], name: str, found: np.ndarray
) -> Iterator[tuple[np.ndarray, Ground]]:
    """The piles that have an answer, with the holes that could give it. The others are refused."""
    pooled = name.lower() == POOLED
    try:
        if not any(map(is_tested, holes)):
            text = (
                "The log has no SPT blow counts, strengths or cone readings, so it answers no pile."
            )
            raise InputError(text)
        holes = [find_hole(holes, name)] if name and not pooled else holes
    except InputError as error:
        found[rows] = Note("refused", error.faults[0].text, error.faults[0].field)
        return
    own = shafts[rows]
    for some, codes in _alike(rows, [refusals(hole, own) for hole in holes]):
        refused = {hole: Refusal(code) for hole, code in zip(holes, codes, strict=True) if code}
        usable = tuple(hole for hole in holes if hole not in refused)
        if usable and all(why >= Refusal.ENDS for why in refused.values()):
            short = tuple(
                hole for hole, why in refused.items() if why < Refusal.NO_SOIL and _tells(hole)
            )
            yield some, Ground(usable, usable, short, pooled)
            continue
        for same, _ in _alike(some, [shafts.top_m[some], shafts.tip_m[some]]):
            found[same] = _explained(refused, usable, shafts[same[:1]])


def _tells(hole: Hole) -> bool:
    return any(each.bears or each.layer.soil in WEAK for each in profile(hole))


def _alike(rows: np.ndarray, keys: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, list]]:
    """Some rows in groups that agree in every key, each with its values of those."""
    if all((key == key[0]).all() for key in keys):
        yield rows, [key[0] for key in keys]
        return
    for group in pd.Series(rows).groupby(list(keys)).indices.values():
        yield rows[group], [key[group[0]] for key in keys]


def _ranked(
    shafts: Shafts, options: Sequence[tuple[np.ndarray, Sequence[Hole]]], capacities: Capacities
) -> list[list[tuple[np.ndarray, tuple[Hole, ...]]]]:
    """For each set of piles and holes, the piles that share a weakest hole, and that hole first."""
    trials = [
        (rows[start : start + _TRIALS_AT_ONCE], hole)
        for rows, holes in options
        if holes[1:]
        for hole in holes
        for start in range(0, len(rows), _TRIALS_AT_ONCE)
    ]
    batches = np.cumsum([len(rows) for rows, _ in trials]) // _TRIALS_AT_ONCE
    carried = [np.zeros(0)]
    for batch in np.unique(batches):
        some = [trials[k] for k in np.flatnonzero(batches == batch)]
        soils = [Ground((hole,)).columns(shafts[rows]) for rows, hole in some]
        soil = {name: np.concatenate([each[name] for each in soils]) for name in soils[0]}
        carried.append(capacities(np.concatenate([rows for rows, _ in some]), soil))
    loads, ranked = np.concatenate(carried), []
    for rows, holes in options:
        own, loads = np.split(loads, [len(rows) * len(holes) if holes[1:] else 0])
        weakest = (
            own.reshape(len(holes), -1).argmin(axis=0) if holes[1:] else np.zeros(len(rows), int)
        )
        ranked.append(
            [
                (rows[weakest == k], (holes[k], *holes[:k], *holes[k + 1 :]))
                for k in np.unique(weakest)
            ]
        )
    return ranked


def _explained(refused: dict[Hole, Refusal], usable: Sequence[Hole], shaft: Shafts) -> Note:
    telling = sorted(refused, key=lambda hole: (refused[hole] >= Refusal.ENDS, -hole.depth_m))

    def words(q: Wording) -> str:
        said = [f"There is no answer for a pile {q(shaft.tip_m[0], 'm', '.4g')} long."]
        said += [f"{hole.name} {reason(hole, refused[hole], shaft, q)}." for hole in telling[:3]]
        if telling[3:]:
            said.append(f"Nor is there one in {list_names(telling[3:])}.")
        if usable:
            said.append(f"If the pile stands at {list_names(usable)}, name that hole.")
        return " ".join(said)

    return measured("refused", words, "length_m")


def decourt_capacities(diameter_m: np.ndarray, soil: dict[str, np.ndarray]) -> np.ndarray:
    """Décourt's (1996) capacity of a bored pile, which ranks holes where there is no model."""
    fine = soil["silt_fraction"] + soil["clay_fraction"] >= 0.5
    shaft_kn_m = np.where(fine, 8, 5) * (soil["n_shaft"] / 3 + 1) * soil["friction_length_m"]
    base_kpa = np.where(fine, 102, 200) * soil["n_base"]
    return diameter_m * (shaft_kn_m + base_kpa * diameter_m / 4) * np.pi
