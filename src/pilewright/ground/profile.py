"""A hole as slices of ground, each with one soil and one N60. No soil is invented."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from pilewright.ground.descriptions import UNKNOWN, most_blows
from pilewright.ground.logs import DRIVE_M, Hole, Layer, Spt
from pilewright.ground.soil import USCS

LONGEST_GAP_M = 3.0
_HAIR_M = 1e-6


@dataclass(frozen=True)
class Slice:
    """`n60` is None where no test speaks for the slice."""

    top_m: float
    base_m: float
    layer: Layer
    n60: float | None
    refusal: bool = False

    @property
    def thickness_m(self) -> float:
        return self.base_m - self.top_m

    @property
    def bears(self) -> bool:
        """Whether it is natural soil of known strength."""
        return self.layer.soil in USCS and self.n60 is not None

    @property
    def likely_n60(self) -> float | None:
        """Its N60 or, with no test, the most that a soft or loose soil could have."""
        return most_blows(self.layer.description) if self.n60 is None else self.n60

    @property
    def kind(self) -> str:
        """What it is, as a reason for leaving it out."""
        if self.layer.soil == UNKNOWN:
            return "ground of no known class"
        return "untested ground" if self.layer.soil in USCS else self.layer.soil


def between(slices: Iterable[Slice], top_m: float, base_m: float) -> list[Slice]:
    return [
        Slice(max(each.top_m, top_m), min(each.base_m, base_m), each.layer, each.n60, each.refusal)
        for each in slices
        if min(each.base_m, base_m) - max(each.top_m, top_m) > _HAIR_M
    ]


def base_zone(slices: Iterable[Slice], diameter_m: float, length_m: float) -> list[Slice]:
    """From one diameter above a pile's tip to three below it."""
    return between(slices, length_m - diameter_m, length_m + 3 * diameter_m)


def thickness_m(slices: Iterable[Slice]) -> float:
    return sum(each.thickness_m for each in slices)


def mean_n60(slices: Sequence[Slice]) -> float:
    """sum(N l) / sum(l), with l the thickness of each slice."""
    return sum((each.n60 or 0) * each.thickness_m for each in slices) / thickness_m(slices)


@lru_cache(maxsize=1024)
def profile(hole: Hole) -> tuple[Slice, ...]:
    """From the surface to the base of the last layer.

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
            slices.append(Slice(top_m, base_m, layer, None))
        elif own[layer]:
            test = min(own[layer], key=lambda test: (abs(test.depth_m - middle_m), test.n60))
            slices.append(Slice(top_m, base_m, layer, test.n60, test.count.refusal))
        else:
            slices.append(Slice(top_m, base_m, layer, _borrowed(layer, tests, natural)))
    return tuple(slices)


def _gaps(tests: Sequence[Spt], end_m: float) -> list[tuple[float, float]]:
    """From the end of one drive to the next test, where their depths are over 3 m apart."""
    gaps, last_m, reached_m = [], 0.0, 0.0
    for test in tests:
        if test.depth_m - last_m > LONGEST_GAP_M + _HAIR_M:
            gaps.append((reached_m, test.depth_m))
        last_m = max(last_m, test.base_m or test.depth_m)
        reached_m = max(reached_m, test.base_m or test.depth_m + DRIVE_M)
    return [*gaps, (reached_m, end_m)] if end_m - last_m > LONGEST_GAP_M + _HAIR_M else gaps


def _driven_m(test: Spt) -> float:
    """A depth within the drive, which is short in a refusal."""
    if test.base_m:
        return (test.depth_m + test.base_m) / 2
    return test.depth_m + (0.1 if test.count.refusal else 0.25)


def _layer_at(hole: Hole, depth_m: float) -> Layer:
    """Of layers that overlap, the one that starts last."""
    found = [layer for layer in hole.layers if layer.top_m <= depth_m <= layer.base_m]
    return found[-1] if found else Layer(0, 0, "not logged", UNKNOWN, "")


def _borrowed(layer: Layer, tests: Sequence[Spt], natural: set[Spt]) -> float | None:
    """For a layer with no test: the lower of the tests on either side, if one is in natural soil.

    The layer's own description caps it, so that soft clay takes nothing from dense gravel.
    """
    above = [test for test in tests if _driven_m(test) < layer.top_m][-1:]
    below = [test for test in tests if _driven_m(test) >= layer.top_m][:1]
    if not natural.intersection(above + below):
        return None
    counts = [most_blows(layer.description), *(test.n60 for test in above + below)]
    return min(count for count in counts if count is not None)
