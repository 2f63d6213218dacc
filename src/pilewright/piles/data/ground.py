"""The ground at one pile: which hole of a log is used, and what it gives the pile's row."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from statistics import fmean
from typing import Any

from pilewright.errors import InputError
from pilewright.ground.descriptions import CHALK, ROCK, UNKNOWN, WEAK, soil_name
from pilewright.ground.logs import Hole, find_hole, list_names
from pilewright.ground.profile import LONGEST_GAP_M, ContinuedHole, continued, profile
from pilewright.ground.slices import Profile
from pilewright.ground.soil import FINES, USCS
from pilewright.ground.strata import Strata, mean_strata, strata_of
from pilewright.piles.data.columns import SOIL_MEANS

POOLED = "pooled"
LOGGED = ("friction_length_m", *SOIL_MEANS)
"""The columns of a pile that a log fills."""


@dataclass(frozen=True, eq=False)
class Ground:
    """The ground at a pile of this size: the `holes` that it is taken from, weakest first."""

    diameter_m: float
    length_m: float
    holes: tuple[Hole, ...]
    usable: tuple[Hole, ...] = ()
    """The holes that could answer the pile, in the order of the log."""
    short: tuple[Hole, ...] = ()
    """Those with tests that do not reach its tip, which count as far as they go."""
    pooled: bool = False

    @property
    def hole(self) -> str:
        return self.holes[0].name if len(self.holes) == 1 else POOLED

    @cached_property
    def means(self) -> dict[str, float]:
        """A value for each of `LOGGED`."""
        each = [hole_means(hole, self.diameter_m, self.length_m) for hole in self.holes]
        mean = {name: fmean(means[name] for means in each) for name in LOGGED}
        return mean | {"high_plasticity": float(mean["high_plasticity"] >= 0.5)}

    def soil_at(self, depth_m: float) -> str:
        """The soil at a depth in words, which for several holes is their mean."""
        found = next(each for each in profile(self.holes[0]) if each.base_m >= depth_m)
        return (
            POOLED if self.holes[1:] else soil_name(found.layer.soil) if found.bears else found.kind
        )

    @property
    def columns(self) -> dict[str, Any]:
        """All that this ground gives a pile's row."""
        deep = (hole.deeper if isinstance(hole, ContinuedHole) else hole for hole in self.holes)
        origins = {profile(hole).between(0, self.length_m).origin for hole in (*self.holes, *deep)}
        origin = origins.pop() if len(origins) == 1 else "spt"
        return self.means | {"n_origin": origin, "profile": _strata(self.holes).text}


@lru_cache(maxsize=256)
def _strata(holes: tuple[Hole, ...]) -> Strata:
    return mean_strata(list(map(strata_of, holes))) if holes[1:] else strata_of(holes[0])


Capacities = Callable[[Sequence[int], Sequence[Ground]], Sequence[float]]
"""Ranks holes: the capacity of each numbered pile, if it stood in the ground beside it."""


@dataclass(frozen=True)
class _Refusal:
    """A hole's reason to give no answer. `for_want_of_data` if it says nothing against the pile."""

    reason: str
    for_want_of_data: bool = False


def possible_ground(
    holes: Sequence[Hole], diameter_m: float, length_m: float, hole: str | None = None
) -> Ground:
    """The named hole, or all that could answer a pile. `weakest_grounds` then chooses.

    A hole with too little data does not stop the others. One where the pile meets rock or ends in
    peat or fill does: that may be the ground at the pile.
    """
    if not any(map(is_tested, holes)):
        text = "The log has no SPT blow counts, strengths or cone readings, so it answers no pile."
        raise InputError(text, code="refused")
    pooled = (hole or "").lower() == POOLED
    chosen = [find_hole(holes, hole)] if hole and not pooled else holes
    refused = {each: why for each in chosen if (why := _refusal(each, length_m))}
    usable = tuple(each for each in chosen if each not in refused)
    if not usable or not all(why.for_want_of_data for why in refused.values()):
        raise InputError(_explain(refused, usable, length_m), code="refused", field="length_m")
    short = tuple(each for each in refused if is_tested(each) and _known(each))
    return Ground(diameter_m, length_m, usable, usable, short, pooled)


def weakest_grounds(possible: Sequence[Ground], capacities: Capacities) -> list[Ground]:
    """For each pile, the hole in which it carries least, or all of them if they are pooled.

    A short hole takes part too, continued by the weakest of those that are deep enough.
    """

    def ranked(options: list[tuple[Hole, ...]]) -> list[tuple[Hole, ...]]:
        tried = [(pile, hole) for pile, holes in enumerate(options) if holes[1:] for hole in holes]
        grounds = [replace(possible[pile], holes=(hole,)) for pile, hole in tried]
        found = capacities([pile for pile, _ in tried], grounds) if tried else []
        carried = dict(zip(tried, found, strict=True))
        return [
            tuple(sorted(holes, key=lambda hole: carried.get((pile, hole), 0)))
            for pile, holes in enumerate(options)
        ]

    options = []
    for ground, deep in zip(possible, ranked([each.usable for each in possible]), strict=True):
        longer = (continued(hole, deep[0]) for hole in ground.short)
        others = [hole for hole in longer if not _refusal(hole, ground.length_m)]
        options.append((*(deep if ground.pooled else deep[:1]), *others))
    return [
        replace(ground, holes=holes if ground.pooled else holes[:1])
        for ground, holes in zip(possible, ranked(options), strict=True)
    ]


def is_tested(hole: Hole) -> bool:
    counted = any(test.n60 is not None for test in hole.tests)
    return counted or bool(hole.strengths or hole.sounding)


def _known(hole: Hole) -> Profile:
    return profile(hole).where(lambda each: each.bears or each.layer.soil in WEAK)


def _refusal(hole: Hole, length_m: float) -> _Refusal | None:
    shaft = profile(hole).between(0, length_m)
    if not is_tested(hole):
        return _Refusal("has no SPT blow counts", for_want_of_data=True)
    if all(each.layer.soil == UNKNOWN for each in profile(hole)):
        reason = "does not say what the soil is: describe it there, or give the pile a soil class"
        return _Refusal(reason, for_want_of_data=True)
    if rock := next((each for each in shaft if each.layer.soil in (ROCK, CHALK)), None):
        return _Refusal(f"meets {rock.kind} at {rock.top_m:.2f} m, which the model does not cover")
    if not shaft or shaft[-1].base_m < length_m - 1e-6:
        last = profile(hole)[-1]
        if last.layer.soil in WEAK and length_m <= last.base_m + LONGEST_GAP_M:
            return _Refusal(f"ends at {last.base_m:.2f} m in {last.kind}, which may reach the tip")
        return _Refusal(f"ends at {last.base_m:.2f} m", for_want_of_data=True)
    tip = shaft[-1]
    if tip.layer.soil in WEAK:
        return _Refusal(f"has {tip.kind} at the tip, which cannot carry a pile")
    if not tip.bears:
        apart = f" (over {LONGEST_GAP_M:g} m between tests)" if tip.layer.soil in USCS else ""
        return _Refusal(f"has {tip.kind} at the tip{apart}", for_want_of_data=True)
    return None


def _longest_m(hole: Hole) -> float | None:
    ends = (math.floor(each.base_m * 100 + 1e-6) / 100 for each in reversed(profile(hole)))
    return next((end for end in ends if end and not _refusal(hole, end)), None)


def _explain(refused: dict[Hole, _Refusal], usable: Sequence[Hole], length_m: float) -> str:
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


def base_zone(ground: Profile, diameter_m: float, length_m: float) -> Profile:
    """The ground that bears a pile's base: from one diameter above the tip to three below it."""
    return ground.between(length_m - diameter_m, length_m + 3 * diameter_m)


def hole_means(hole: Hole, diameter_m: float, length_m: float) -> dict[str, float]:
    """The values of `LOGGED` that one hole gives a pile."""
    shaft = profile(hole).between(0, length_m).bearing
    friction_m = min(shaft.thickness_m, length_m)
    silt, clay, plastic = (
        sum(getattr(USCS[each.layer.soil], name) * each.thickness_m for each in shaft) / friction_m
        for name in FINES
    )
    n_base = _n_base(base_zone(profile(hole), diameter_m, length_m))
    values = friction_m, shaft.mean_n60, n_base, silt, clay, float(plastic >= 0.5)
    return dict(zip(LOGGED, values, strict=True))


def _n_base(zone: Profile) -> float:
    """The base's blow count. Peat and fill count as 0; rock and untested soil only lower it."""
    soil = [*zone.bearing, *(replace(each, n60=0.0) for each in zone if each.layer.soil in WEAK)]
    rest = [each for each in zone if not each.bears and each.layer.soil not in WEAK]
    rest = [replace(each, n60=each.likely_n60) for each in rest if each.likely_n60 is not None]
    return min(Profile(soil).mean_n60, Profile(soil + rest).mean_n60)


def decourt_capacities(piles: Sequence[int], grounds: Sequence[Ground]) -> list[float]:
    """Décourt's (1996) capacity of a bored pile, which ranks holes where there is no model."""
    found = []
    for ground in grounds:
        means, diameter_m = ground.means, ground.diameter_m
        fine = means["silt_fraction"] + means["clay_fraction"] >= 0.5
        shaft_kn_m = (8 if fine else 5) * (means["n_shaft"] / 3 + 1) * means["friction_length_m"]
        base_kpa = (102 if fine else 200) * means["n_base"]
        found.append(diameter_m * (shaft_kn_m + base_kpa * diameter_m / 4) * math.pi)
    return found
