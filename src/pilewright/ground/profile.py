"""A hole's profile, from its blow counts, strengths and cone readings. No soil is invented."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from pilewright.ground.blows import Count
from pilewright.ground.descriptions import MADE_GROUND, ROCK, UNKNOWN, described_blows
from pilewright.ground.logs import DRIVE_M, Hole, Layer, Spt
from pilewright.ground.slices import HAIR_M, Profile, Slice
from pilewright.ground.soil import USCS, is_fine
from pilewright.ground.soundings import sounding_profile

LONGEST_GAP_M = 3.0
HARD_CLAY_N60, _ROCK_KPA_PER_BLOW = 40.0, 5.0
_LONGEST_BRIDGE_M = 8.0
KPA_PER_BLOW = 6.0
"""Undrained strength over N, to give a strength a blow count: the top of Stroud's (1974) range."""


@lru_cache(maxsize=4096)
def continued(hole: Hole, deeper: Hole) -> Hole:
    """A hole that is too short for a pile, with a deeper one's ground where it has none.

    Its own last soil first goes on for 3 m, so that no pile gains by just outrunning it.
    """
    return replace(hole, deeper=deeper)


@lru_cache(maxsize=4096)
def profile(hole: Hole) -> Profile:
    """The profile of a hole. In soil, a cone comes before a strength, and that before an SPT."""
    ground = _from_blows(hole)
    if hole.strengths:
        ground = ground.overlaid(_from_strengths(hole), lambda a, b: b if b.su_kpa else a)
    if hole.sounding:
        cone = sounding_profile(hole.sounding, hole.water_depth_m or 0)
        ground = ground.overlaid(cone, lambda a, b: b if _is_soil(a) and b.n60 is not None else a)
    ground = _shifted(_with_rock(ground, hole), hole.shift_m)
    if hole.deeper is None:
        return ground
    last = ground.where(lambda each: each.bears or not _is_soil(each))[-1]
    if last.bears:
        goes_on = Profile([replace(last, top_m=0, base_m=last.base_m + LONGEST_GAP_M)])
        ground = ground.overlaid(
            goes_on, lambda a, b: _filled(a, b) if a.top_m >= last.base_m else a
        )
    return ground.overlaid(profile(hole.deeper), _filled)


@lru_cache(maxsize=4096)
def at_level(hole: Hole, ground_level_m: float) -> Hole:
    """The hole as it stands for ground at another level. One with no level is taken to be at it."""
    if hole.ground_level_m is None:
        return hole
    return replace(hole, shift_m=round(ground_level_m - hole.ground_level_m, 3))


def _shifted(ground: Profile, by_m: float) -> Profile:
    """The profile under new fill of this thickness or, if negative, with its top dug off."""
    if not by_m:
        return ground
    moved = (replace(s, top_m=s.top_m + by_m, base_m=s.base_m + by_m) for s in ground)
    fill = Slice(0, by_m, Layer(0, by_m, "above the top of the hole", MADE_GROUND, "levels"), None)
    return Profile([fill, *moved]).between(0, math.inf)


def _with_rock(ground: Profile, hole: Hole) -> Profile:
    """Count rock as a hard clay, or as a weaker one if the nearest SPT in rock says so."""
    tests = [
        t for t in hole.tests if t.n60 is not None and _layer_at(hole, _driven_m(t)).soil == ROCK
    ]

    def as_clay(each: Slice) -> Slice:
        middle_m = (each.top_m + each.base_m) / 2
        own = [test for test in tests if _layer_at(hole, _driven_m(test)) == each.layer] or tests
        nearest = min(own, key=lambda test: abs(test.depth_m - middle_m), default=None)
        n60 = HARD_CLAY_N60 if nearest is None else min(nearest.n60 or 0, HARD_CLAY_N60)
        return Slice(each.top_m, each.base_m, each.layer, n60, su_kpa=n60 * _ROCK_KPA_PER_BLOW)

    return Profile(as_clay(each) if each.layer.soil == ROCK else each for each in ground)


def _filled(own: Slice, other: Slice) -> Slice:
    """Untested soil takes another slice's strength, but keeps what its own description says."""
    if own.bears or not _is_soil(own):
        return own
    if own.layer.soil == UNKNOWN or not other.bears:
        return other
    n60 = min(count for count in (other.n60, own.likely_n60) if count is not None)
    alike = n60 == other.n60 and is_fine(own.layer.soil) == is_fine(other.layer.soil)
    return other if alike else replace(own, n60=n60)


def _is_soil(each: Slice) -> bool:
    """Whether a slice may be natural soil: it is not logged as fill, peat, rock or a void."""
    return each.layer.soil in USCS or each.layer.soil == UNKNOWN


def _from_strengths(hole: Hole) -> Profile:
    """The strengths of fine soil, each speaking for the ground of its layer as a test would."""
    tests = [
        Spt(each.depth_m, Count(None), 0, base_m=each.base_m, n60=each.su_kpa / KPA_PER_BLOW)
        for each in sorted(hole.strengths, key=lambda each: each.depth_m)
    ]
    end_m = max((layer.base_m for layer in hole.layers), default=0.0)
    tested = {_layer_at(hole, min(_driven_m(test), end_m)) for test in tests}
    return Profile(
        replace(each, su_kpa=each.n60 * KPA_PER_BLOW)
        if each.n60 and each.layer in tested and is_fine(each.layer.soil)
        else each
        for each in _from_blows(replace(hole, tests=tuple(tests)))
    )


def _from_blows(hole: Hole) -> Profile:
    """The profile of a hole's SPTs, from the surface to the base of its last layer.

    Ground takes the nearest test of its own layer. A stretch of over 3 m between tests takes none.
    """
    tests = [test for test in hole.tests if test.n60 is not None]
    end_m = max((layer.base_m for layer in hole.layers), default=0.0)
    gaps = _gaps(tests, end_m)
    cuts = {0.0, *(depth for gap in gaps for depth in gap)}
    cuts |= {depth for layer in hole.layers for depth in (layer.top_m, layer.base_m)}
    cuts |= {(upper.depth_m + lower.depth_m) / 2 for upper, lower in pairwise(tests)}
    own = defaultdict(list)
    for test in tests:
        own[_layer_at(hole, min(_driven_m(test), end_m))].append(test)
    natural = {test for layer, inside in own.items() if layer.soil in USCS for test in inside}
    slices = []
    for top_m, base_m in pairwise(sorted(cut for cut in cuts if cut <= end_m)):
        middle_m = (top_m + base_m) / 2
        layer = _layer_at(hole, middle_m)
        if any(start < middle_m < stop for start, stop in gaps):
            between = _between(middle_m, tests) if layer.soil in USCS else None
            slices.append(Slice(top_m, base_m, layer, None, between_n60=between))
        elif own[layer]:
            test = min(own[layer], key=lambda test: (abs(test.depth_m - middle_m), test.n60))
            slices.append(Slice(top_m, base_m, layer, test.n60, test.count.refusal))
        else:
            slices.append(Slice(top_m, base_m, layer, _borrowed(layer, tests, natural)))
    return Profile(slices)


def _between(depth_m: float, tests: Sequence[Spt]) -> float | None:
    """The lower N60 of the tests above and below a depth, if they are not too far apart."""
    pair = [t for t in tests if t.depth_m < depth_m][-1:] + [
        t for t in tests if t.depth_m > depth_m
    ][:1]
    if len(pair) < 2 or pair[1].depth_m - (pair[0].base_m or pair[0].depth_m) > _LONGEST_BRIDGE_M:
        return None
    return min(test.n60 or 0 for test in pair)


def _gaps(tests: Sequence[Spt], end_m: float) -> list[tuple[float, float]]:
    """The untested stretches: from a drive's end to the next test, if they are over 3 m apart."""
    gaps, last_m, reached_m = [], 0.0, 0.0
    for test in tests:
        if test.depth_m - last_m > LONGEST_GAP_M + HAIR_M:
            gaps.append((reached_m, test.depth_m))
        last_m = max(last_m, test.base_m or test.depth_m)
        reached_m = max(reached_m, test.base_m or test.depth_m + DRIVE_M)
    return [*gaps, (reached_m, end_m)] if end_m - last_m > LONGEST_GAP_M + HAIR_M else gaps


def _driven_m(test: Spt) -> float:
    """A depth within the drive, which is short in a refusal."""
    if test.base_m:
        return (test.depth_m + test.base_m) / 2
    return test.depth_m + (0.1 if test.count.refusal else 0.25)


def _layer_at(hole: Hole, depth_m: float) -> Layer:
    """The layer at a depth. Of layers that overlap, it is the one that starts last."""
    found = [layer for layer in hole.layers if layer.top_m <= depth_m <= layer.base_m]
    return found[-1] if found else Layer(0, 0, "not logged", UNKNOWN, "")


def _borrowed(layer: Layer, tests: Sequence[Spt], natural: set[Spt]) -> float | None:
    """An untested layer's N60: the lower of its neighbours', if one is in natural soil.

    The layer's own description caps it, so that soft clay takes nothing from dense gravel.
    """
    above = [test for test in tests if _driven_m(test) < layer.top_m][-1:]
    below = [test for test in tests if _driven_m(test) >= layer.top_m][:1]
    if not natural.intersection(above + below):
        return None
    counts = [described_blows(layer.description), *(test.n60 for test in above + below)]
    return min(count for count in counts if count is not None)
