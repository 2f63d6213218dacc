"""The ground that each SPT of a hole speaks for.

No rule here has a threshold at which capacity jumps: as two tests move apart, the ground that they
vouch for shrinks or weakens bit by bit.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from pilewright.ground.descriptions import described_blows
from pilewright.ground.logs import LONGEST_GAP_M, Hole, Layer, Spt
from pilewright.ground.slices import HAIR_M, Profile, Slice
from pilewright.ground.soil import USCS

_OWN_REACH_M = LONGEST_GAP_M / 2
_LONGEST_BRIDGE_M = 8.0


def count_profile(hole: Hole) -> Profile:
    """The profile of a hole's SPTs, from the surface to the base of its last layer."""
    end_m = hole.logged_m
    tests = [t for t in hole.tests if t.n60 is not None and t.depth_m <= end_m + HAIR_M]
    by_layer = defaultdict(list)
    for test in tests:
        by_layer[hole.layer_at(min(driven_m(test), end_m))].append(test)
    own = {layer: _LayerTests(inside) for layer, inside in by_layer.items()}
    natural = {test for layer, inside in by_layer.items() if layer.soil in USCS for test in inside}
    remote = _remote_stretches(tests, end_m)

    cuts = {0.0, *(depth for layer in hole.layers for depth in (layer.top_m, layer.base_m))}
    cuts |= {depth for ends in remote for depth in ends if hole.layer_at(depth) not in own}
    cuts |= {z for layer in own for z in own[layer].cuts_m if hole.layer_at(z) == layer}
    slices = []
    for top_m, base_m in pairwise(sorted(cut for cut in cuts if 0 <= cut <= end_m)):
        middle_m = (top_m + base_m) / 2
        layer = hole.layer_at(middle_m)
        if layer in own and (taken := own[layer].speaking_for(middle_m)):
            slices.append(Slice(top_m, base_m, layer, taken.n60, taken.count.refusal))
        elif layer in own or any(start < middle_m < stop for start, stop in remote):
            between = _between(middle_m, tests) if layer.soil in USCS else None
            slices.append(Slice(top_m, base_m, layer, None, between_n60=between))
        else:
            slices.append(Slice(top_m, base_m, layer, _borrowed(layer, tests, natural)))
    return Profile(slices)


def driven_m(test: Spt) -> float:
    """A depth within the drive, which is short in a refusal."""
    if test.base_m:
        return (test.depth_m + test.base_m) / 2
    return test.depth_m + (0.1 if test.count.refusal else 0.25)


class _LayerTests:
    """The tests of one layer. Of several at one depth, the lowest stands for them all."""

    def __init__(self, tests: Sequence[Spt]) -> None:
        highest_first = sorted(tests, key=_n60, reverse=True)
        lowest = {(test.depth_m, test.foot_m): test for test in highest_first}
        self.tests = [lowest[depths] for depths in sorted(lowest)]
        self.spans = [test for test in self.tests if test.base_m]
        self.points = [test for test in self.tests if not test.base_m]

    @property
    def cuts_m(self) -> list[float]:
        """The depths at which another test may take over."""
        cuts = [depth for span in self.spans for depth in (span.depth_m, span.foot_m)]
        for tests in filter(None, (self.tests, self.points)):
            cuts += [tests[0].depth_m - LONGEST_GAP_M, tests[-1].foot_m + LONGEST_GAP_M]
            for upper, lower in pairwise(tests):
                middle_m = (upper.foot_m + lower.depth_m) / 2
                cuts.append(min(middle_m, upper.foot_m + _OWN_REACH_M))
                cuts.append(max(middle_m, lower.depth_m - _OWN_REACH_M))
        return [round(cut, 6) for cut in cuts]

    def speaking_for(self, depth_m: float) -> Spt | None:
        """The test whose count a depth takes. A layer's own count yields to a lower test in it."""
        spans = [span for span in self.spans if span.depth_m <= depth_m <= span.foot_m]
        nearby = _nearby(depth_m, self.points if spans else self.tests)
        return min([*spans, *nearby], key=_n60, default=None)


def _nearby(depth_m: float, tests: Sequence[Spt]) -> list[Spt]:
    """The test within 1.5 m, else those on both sides, else the first or last within 3 m."""
    place = bisect_left(tests, depth_m, key=lambda test: test.depth_m)
    sides = tests[max(place - 1, 0) : place + 1]
    away_m = {test: max(test.depth_m - depth_m, depth_m - test.foot_m) for test in sides}
    if len(sides) < 2:
        return [test for test in sides if away_m[test] <= LONGEST_GAP_M]
    nearest = min(sides, key=away_m.__getitem__)
    return [nearest] if away_m[nearest] <= _OWN_REACH_M else list(sides)


def _n60(test: Spt) -> float:
    return test.n60 or 0


def _remote_stretches(tests: Sequence[Spt], end_m: float) -> list[tuple[float, float]]:
    """Where a layer with no test of its own borrows none: the ground furthest from any.

    It is none of a gap of 3 m, and grows steadily to all of a gap of 6 m.
    """

    def remote_m(gap_m: float) -> float:
        return min(2 * (gap_m - LONGEST_GAP_M), gap_m)

    if not tests:
        return []
    stretches = [(0.0, remote_m(tests[0].depth_m))]
    reached_m = tests[0].foot_m
    for test in tests[1:]:
        middle_m = (reached_m + test.depth_m) / 2
        half_m = remote_m(test.depth_m - reached_m) / 2
        stretches.append((middle_m - half_m, middle_m + half_m))
        reached_m = max(reached_m, test.foot_m)
    stretches.append((end_m - remote_m(end_m - reached_m), end_m))
    return [(round(top, 6), round(base, 6)) for top, base in stretches if base - top > HAIR_M]


def _between(depth_m: float, tests: Sequence[Spt]) -> float | None:
    """The lower N60 of the tests above and below a depth, if they are not too far apart."""
    above = [test for test in tests if test.depth_m < depth_m]
    below = [test for test in tests if test.depth_m > depth_m]
    if not above or not below or below[0].depth_m - above[-1].foot_m > _LONGEST_BRIDGE_M:
        return None
    return min(_n60(above[-1]), _n60(below[0]))


def _borrowed(layer: Layer, tests: Sequence[Spt], natural: set[Spt]) -> float | None:
    """An untested layer's N60: the lower of its neighbours', if one is in natural soil.

    The layer's own description caps it, so that soft clay takes nothing from dense gravel.
    """
    above = [test for test in tests if driven_m(test) < layer.top_m][-1:]
    below = [test for test in tests if driven_m(test) >= layer.top_m][:1]
    if not natural.intersection(above + below):
        return None
    counts = [described_blows(layer.description), *(test.n60 for test in above + below)]
    return min(count for count in counts if count is not None)
