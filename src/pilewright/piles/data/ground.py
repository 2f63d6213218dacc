"""The soil of a pile, from one hole or several."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
import pandas as pd

from pilewright.errors import InputError
from pilewright.ground.descriptions import CHALK, ROCK, WEAK
from pilewright.ground.logs import Hole, of_one_soil
from pilewright.ground.profile import (
    Slice,
    base_zone,
    between,
    mean_n60,
    profile,
    thickness_m,
)
from pilewright.ground.readers.boreholes import find_hole, list_names
from pilewright.ground.soil import USCS
from pilewright.piles.design.flags import flags

POOLED = "pooled"
FINES = ("silt_fraction", "clay_fraction", "high_plasticity")
COLUMNS = ("friction_length_m", "n_shaft", "n_base", *FINES)
METHOD = (
    "N along the shaft, and the fines, are means by length over the soil that carries friction. "
    "N at the base is the mean from 1 diameter above the tip to 3 below it."
)


@dataclass(frozen=True)
class Ground:
    """The pile table's soil columns. Of the `holes` that they come from, the weakest is first."""

    friction_length_m: float
    n_shaft: float
    n_base: float
    silt_fraction: float
    clay_fraction: float
    high_plasticity: float
    holes: tuple[Hole, ...]
    flags: tuple[str, ...]

    @property
    def hole(self) -> str:
        return self.holes[0].name if len(self.holes) == 1 else POOLED

    def columns(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in COLUMNS}


@dataclass(frozen=True)
class _Refusal:
    """Why a hole gives no answer. `for_want_of_data` if it says nothing against the pile."""

    reason: str
    for_want_of_data: bool = False


def ground_for(
    holes: Sequence[Hole], diameter_m: float, length_m: float, hole: str | None = None
) -> Ground:
    """The soil in the named hole, the mean of all for "pooled", or by default the weakest.

    A hole with too little data is passed over, with a flag. One where the pile meets rock or ends
    in peat or fill is not: that may be the ground at the pile.
    """
    if not any(test.n60 is not None for each in holes for test in each.tests):
        raise InputError("The log has no SPT blow counts, so it can answer no pile.")
    pooled = (hole or "").lower() == POOLED
    chosen = [find_hole(holes, hole)] if hole and not pooled else holes
    refused = {each: why for each in chosen if (why := _refusal(each, length_m))}
    usable = [each for each in chosen if each not in refused]
    if not usable or not all(why.for_want_of_data for why in refused.values()):
        raise InputError(_explain(refused, usable, length_m))
    grounds = [_ground(each, diameter_m, length_m) for each in usable]
    grounds.sort(key=lambda ground: _resistance_kn(ground, diameter_m))
    ground = _pool(grounds) if pooled else grounds[0]
    said = []
    if len(usable) > 1:
        choice = "The soil is the mean" if pooled else f"{ground.hole} is the weakest"
        said.append(f"{choice} of {list_names(usable)}.")
    if passed := [each for each in refused if each.tests]:
        said.append(f"Not used, for lack of depth or tests: {list_names(passed)}.")
    return replace(ground, flags=(*said, *ground.flags))


def with_soil(
    piles: pd.DataFrame, holes: Sequence[Hole], hole: str | None = None
) -> tuple[pd.DataFrame, list[Ground | str]]:
    """The piles with their soil columns and `hole`, and each row's ground or why it has none.

    A row's own `hole` comes before the one given here. A refused row's soil is blank. A row's
    `soil_class` is the soil of holes that describe none.
    """
    names = [name or hole for name in piles.get("hole", [""] * len(piles))]
    classes = piles.get("soil_class", [""] * len(piles))
    classed = {soil: [of_one_soil(each, soil) for each in holes] for soil in set(classes)}
    cases = list(zip(classes, piles["diameter_m"], piles["length_m"], names, strict=True))
    found: dict[tuple[str, float, float, str | None], Ground | str] = {}
    for case in dict.fromkeys(cases):
        try:
            found[case] = ground_for(classed[case[0]], *case[1:])
        except InputError as error:
            found[case] = str(error)
    grounds = [found[case] for case in cases]
    soil = {name: [getattr(ground, name, np.nan) for ground in grounds] for name in COLUMNS}
    used = [
        getattr(ground, "hole", name or "") for ground, name in zip(grounds, names, strict=True)
    ]
    return piles.assign(**soil, hole=used), grounds


def _refusal(hole: Hole, length_m: float) -> _Refusal | None:
    shaft = between(profile(hole), 0, length_m)
    if not any(test.n60 is not None for test in hole.tests):
        return _Refusal("has no SPT blow counts", for_want_of_data=True)
    if not hole.described:
        reason = "does not say what the soil is: describe it there, or give the pile a soil class"
        return _Refusal(reason, for_want_of_data=True)
    if rock := next((each for each in shaft if each.layer.soil in (ROCK, CHALK)), None):
        return _Refusal(f"meets {rock.kind} at {rock.top_m:.2f} m, which the model does not cover")
    if not shaft or shaft[-1].base_m < length_m - 1e-6:
        return _Refusal(f"ends at {profile(hole)[-1].base_m:.2f} m", for_want_of_data=True)
    tip = shaft[-1]
    if tip.layer.soil in WEAK:
        return _Refusal(f"has {tip.kind} at the tip, which cannot carry a pile")
    if not tip.bears:
        return _Refusal(f"has {tip.kind} at the tip", for_want_of_data=True)
    return None


def _longest_m(hole: Hole) -> float | None:
    ends = (math.floor(each.base_m * 100 + 1e-6) / 100 for each in reversed(profile(hole)))
    return next((end for end in ends if end and not _refusal(hole, end)), None)


def _explain(refused: dict[Hole, _Refusal], usable: list[Hole], length_m: float) -> str:
    telling = sorted(refused, key=lambda hole: (refused[hole].for_want_of_data, -len(hole.tests)))
    said = [f"There is no answer for a pile {length_m:g} m long."]
    for hole in telling[:3]:
        longest_m = _longest_m(hole)
        limit = f"; the longest pile it can answer is {longest_m:.2f} m" if longest_m else ""
        said.append(f"{hole.name} {refused[hole].reason}{limit}.")
    if telling[3:]:
        said.append(f"Nor is there one in {list_names(telling[3:])}.")
    if usable:
        said.append(f"If the pile stands at {list_names(usable)}, name that hole.")
    return " ".join(said)


def _ground(hole: Hole, diameter_m: float, length_m: float) -> Ground:
    shaft = [each for each in between(profile(hole), 0, length_m) if each.bears]
    friction_m = min(thickness_m(shaft), length_m)
    silt, clay, plastic = (
        sum(getattr(USCS[each.layer.soil], name) * each.thickness_m for each in shaft) / friction_m
        for name in FINES
    )
    n_base = _n_base(base_zone(profile(hole), diameter_m, length_m))
    found = flags(profile(hole), diameter_m, length_m, n_base)
    return Ground(
        friction_m, mean_n60(shaft), n_base, silt, clay, float(plastic >= 0.5), (hole,), found
    )


def _n_base(zone: list[Slice]) -> float:
    """Peat and fill count as N = 0. Rock, chalk and untested soft soil can only lower the mean."""
    soil = [each for each in zone if each.bears]
    soil += [replace(each, n60=0.0) for each in zone if each.layer.soil in WEAK]
    rest = [each for each in zone if not each.bears and each.layer.soil not in WEAK]
    rest = [replace(each, n60=each.likely_n60) for each in rest if each.likely_n60 is not None]
    return min(mean_n60(soil), mean_n60(soil + rest))


def _resistance_kn(ground: Ground, diameter_m: float) -> float:
    """Décourt's (1996) rule for a bored pile. It ranks holes alike for every model."""
    fine = ground.silt_fraction + ground.clay_fraction >= 0.5
    shaft_kpa = (8 if fine else 5) * (ground.n_shaft / 3 + 1)
    base_kpa = (102 if fine else 200) * ground.n_base
    return diameter_m * (shaft_kpa * ground.friction_length_m + base_kpa * diameter_m / 4) * math.pi


def _pool(grounds: list[Ground]) -> Ground:
    means = {name: fmean(getattr(ground, name) for ground in grounds) for name in COLUMNS}
    return Ground(
        **means | {"high_plasticity": float(means["high_plasticity"] >= 0.5)},
        holes=tuple(ground.holes[0] for ground in grounds),
        flags=tuple(f"{ground.hole}: {flag}" for ground in grounds for flag in ground.flags),
    )
