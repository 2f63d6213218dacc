"""The ground by depth, as slices that each have one soil and one strength."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from pilewright.ground.descriptions import ROCK, UNKNOWN, described_blows
from pilewright.ground.logs import Layer
from pilewright.ground.soil import USCS, Fines
from pilewright.inputs.checking import Batch

HAIR_M = 1e-6


@dataclass(frozen=True)
class Slice:
    """A stretch of ground with one soil and one N60, which is None if no test speaks for it.

    Where a strength or a cone measured it, the slice has that too, and its N60 is converted.
    """

    top_m: float
    base_m: float
    layer: Layer
    n60: float | None
    refusal: bool = False
    su_kpa: float | None = None
    qt_kpa: float | None = None
    ic: float | None = None
    between_n60: float | None = None
    """In a gap between two tests, the lower of them. It may bear a base, but gives no friction."""

    @property
    def thickness_m(self) -> float:
        return self.base_m - self.top_m

    @property
    def bears(self) -> bool:
        """Whether it is natural soil or rock of known strength."""
        return (self.layer.soil in USCS or self.layer.soil == ROCK) and self.n60 is not None

    @property
    def fines(self) -> Fines:
        """Those of its soil. Rock counts as clay, and other ground has none."""
        return USCS.get("CL" if self.layer.soil == ROCK else self.layer.soil, USCS["SP"])

    @property
    def likely_n60(self) -> float | None:
        """The slice's N60 or, with no test, what its description and the tests around allow."""
        if self.n60 is not None:
            return self.n60
        counts = described_blows(self.layer.description), self.between_n60
        return min((count for count in counts if count is not None), default=None)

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
            s
            if top_m <= s.top_m and s.base_m <= base_m
            else replace(s, top_m=max(s.top_m, top_m), base_m=min(s.base_m, base_m))
            for s in self
            if min(s.base_m, base_m) - max(s.top_m, top_m) > HAIR_M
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

    def overlaid(self, other: "Profile", takes: Callable[[Slice, Slice], Slice]) -> "Profile":
        """One profile from two. Where both have a slice, `takes(ours, theirs)` gives the ground."""
        cuts, slices = sorted({0.0, *(each.base_m for each in (*self, *other))}), []
        ends = [[each.base_m for each in side] for side in (self, other)]
        for top_m, base_m in pairwise(cuts):
            at = [bisect_left(side, base_m) for side in ends]
            both = [side[k] for side, k in zip((self, other), at, strict=True) if k < len(side)]
            taken = takes(*both) if len(both) == 2 else both[0]
            slices.append(replace(taken, top_m=top_m, base_m=base_m))
        return Profile(slices).between(0, cuts[-1])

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
