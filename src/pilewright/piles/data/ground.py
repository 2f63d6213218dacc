"""The ground at one pile: which hole of a log is used, and the means that it gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from pilewright.errors import InputError
from pilewright.ground.descriptions import CHALK, ROCK, WEAK
from pilewright.ground.logs import Hole, find_hole, list_names
from pilewright.ground.profile import Profile, profile
from pilewright.ground.soil import FINES, USCS
from pilewright.piles.data.columns import SOIL_MEANS

POOLED = "pooled"
LOGGED = ("friction_length_m", *SOIL_MEANS)
"""The columns of a pile that a log fills."""


@dataclass(frozen=True, eq=False)
class Ground:
    """The ground at a pile of this size. `means` has a value for each of `LOGGED`."""

    diameter_m: float
    length_m: float
    means: dict[str, float]
    usable: tuple[Hole, ...]
    """The holes that could answer the pile, in the order of the log."""
    holes: tuple[Hole, ...]
    """Those that the means come from, weakest first."""
    passed_over: tuple[Hole, ...]
    pooled: bool

    @property
    def hole(self) -> str:
        return self.holes[0].name if len(self.holes) == 1 else POOLED


@dataclass(frozen=True)
class _Refusal:
    """A hole's reason to give no answer. `for_want_of_data` if it says nothing against the pile."""

    reason: str
    for_want_of_data: bool = False


def ground_for(
    holes: Sequence[Hole], diameter_m: float, length_m: float, hole: str | None = None
) -> Ground:
    """The ground in the named hole, the mean of all for "pooled", or by default the weakest.

    A hole with too little data is passed over, with a flag. One where the pile meets rock or ends
    in peat or fill is not: that may be the ground at the pile.
    """
    if not any(test.n60 is not None for each in holes for test in each.tests):
        raise InputError(
            "The log has no SPT blow counts, so it can answer no pile.", code="refused"
        )
    pooled = (hole or "").lower() == POOLED
    chosen = [find_hole(holes, hole)] if hole and not pooled else holes
    refused = {each: why for each in chosen if (why := _refusal(each, length_m))}
    usable = [each for each in chosen if each not in refused]
    if not usable or not all(why.for_want_of_data for why in refused.values()):
        raise InputError(_explain(refused, usable, length_m), code="refused", field="length_m")
    means = {each: hole_means(each, diameter_m, length_m) for each in usable}
    ranked = sorted(usable, key=lambda each: _resistance_kn(means[each], diameter_m))
    used = tuple(ranked if pooled else ranked[:1])
    mean = {name: fmean(means[each][name] for each in used) for name in LOGGED}
    mean["high_plasticity"] = float(mean["high_plasticity"] >= 0.5)
    passed_over = tuple(each for each in refused if each.tests)
    return Ground(diameter_m, length_m, mean, tuple(usable), used, passed_over, pooled)


def _refusal(hole: Hole, length_m: float) -> _Refusal | None:
    shaft = profile(hole).between(0, length_m)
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


def _resistance_kn(means: dict[str, float], diameter_m: float) -> float:
    """Décourt's (1996) capacity of a bored pile, which ranks holes alike for every model."""
    fine = means["silt_fraction"] + means["clay_fraction"] >= 0.5
    shaft_kn_m = (8 if fine else 5) * (means["n_shaft"] / 3 + 1) * means["friction_length_m"]
    base_kpa = (102 if fine else 200) * means["n_base"]
    return diameter_m * (shaft_kn_m + base_kpa * diameter_m / 4) * math.pi
