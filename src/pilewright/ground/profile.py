"""A hole as slices of ground, each with one soil and one N60. No soil is invented."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise

import numpy as np

from pilewright.ground.descriptions import UNKNOWN, described_blows
from pilewright.ground.logs import DRIVE_M, Hole, Layer, Spt
from pilewright.ground.soil import USCS
from pilewright.inputs.checking import Batch

LONGEST_GAP_M = 3.0
_HAIR_M = 1e-6


@dataclass(frozen=True)
class Slice:
    """A stretch of ground with one soil and one N60, which is None if no test speaks for it."""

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
        """The slice's N60 or, with no test, the most that a soft or loose soil could have."""
        return described_blows(self.layer.description) if self.n60 is None else self.n60

    @property
    def kind(self) -> str:
        """What the slice is, in the words that explain why it carries no friction."""
        if self.layer.soil == UNKNOWN:
            return "ground of no known class"
        return "untested ground" if self.layer.soil in USCS else self.layer.soil


class Profile(tuple[Slice, ...]):
    """The ground by depth: slices from the top down, each traceable to its layer of the log."""

    def between(self, top_m: float, base_m: float) -> "Profile":
        return Profile(
            Slice(max(s.top_m, top_m), min(s.base_m, base_m), s.layer, s.n60, s.refusal)
            for s in self
            if min(s.base_m, base_m) - max(s.top_m, top_m) > _HAIR_M
        )

    def where(self, condition: Callable[[Slice], object]) -> "Profile":
        return Profile(filter(condition, self))

    @property
    def bearing(self) -> "Profile":
        return self.where(lambda each: each.bears)

    @property
    def thickness_m(self) -> float:
        return sum(each.thickness_m for each in self)

    @property
    def mean_n60(self) -> float:
        """The mean blow count, weighted by thickness."""
        return sum((each.n60 or 0) * each.thickness_m for each in self) / self.thickness_m

    def frictionless(self) -> list[tuple[str, float, float]]:
        """The kind, top and base of each stretch of ground that carries no friction."""
        runs = ((kind, [*run]) for kind, run in groupby(self, lambda s: "" if s.bears else s.kind))
        return [(kind, run[0].top_m, run[-1].base_m) for kind, run in runs if kind]


@dataclass(frozen=True, eq=False)
class SoilMeans(Batch):
    """The ground at each of some piles, averaged into one layer along the shaft and a base.

    The shaft's values are means over `friction_length_m`. `n_origin` says where the blow counts
    came from: "spt", "cone" or "strength".
    """

    friction_length_m: np.ndarray
    n_shaft: np.ndarray
    n_base: np.ndarray
    silt_fraction: np.ndarray
    clay_fraction: np.ndarray
    high_plasticity: np.ndarray
    n_origin: np.ndarray


@lru_cache(maxsize=1024)
def profile(hole: Hole) -> Profile:
    """The profile of a hole, from the surface to the base of its last layer.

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
    return Profile(slices)


def _gaps(tests: Sequence[Spt], end_m: float) -> list[tuple[float, float]]:
    """The untested stretches: from a drive's end to the next test, if they are over 3 m apart."""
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
