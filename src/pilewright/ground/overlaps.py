"""Layers of a log that claim the same ground."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from pilewright.ground.descriptions import (
    CHALK,
    MADE_GROUND,
    PEAT,
    ROCK,
    TOPSOIL,
    UNKNOWN,
    VOID,
    described_blows,
)
from pilewright.ground.logs import Layer
from pilewright.ground.soil import USCS, is_fine

LONGEST_SAMPLE_M = 0.65
_ROUNDING_M = 0.05
_WEAKEST_FIRST = (VOID, PEAT, MADE_GROUND, TOPSOIL, CHALK, "fine", "coarse", ROCK, UNKNOWN)


@dataclass(frozen=True)
class Overlap:
    """A layer that starts above the base of an earlier one."""

    earlier: Layer
    later: Layer

    @property
    def disagrees(self) -> bool:
        """Whether the two name different kinds of ground."""
        kinds = {_kind(self.earlier), _kind(self.later)}
        return len(kinds - {UNKNOWN}) == 2


def find_overlaps(layers: Sequence[Layer]) -> list[Overlap]:
    """Each overlap that neither rounding explains, nor a thin band described within its layer."""
    overlaps: list[Overlap] = []
    deepest = None
    for layer in _in_order(layers):
        overlapping = deepest and deepest.base_m - layer.top_m > _ROUNDING_M
        if deepest and overlapping and not _is_band(layer, deepest):
            overlaps.append(Overlap(deepest, layer))
        if deepest is None or layer.base_m > deepest.base_m:
            deepest = layer
    return overlaps


def weaker_of_overlaps(layers: Sequence[Layer], overlaps: Sequence[Overlap]) -> list[Layer]:
    """The layers, with the ground that several claim given to the weakest of them."""
    involved = {layer for each in overlaps for layer in (each.earlier, each.later)}
    rivals = [layer for layer in layers if layer in involved]
    rivals.sort(key=lambda layer: (*_strength(layer), -layer.top_m))

    def weakest(stretch: tuple[float, float]) -> Layer | None:
        top_m, base_m = stretch
        return next((x for x in rivals if x.top_m <= top_m and base_m <= x.base_m), None)

    edges = sorted({depth for layer in rivals for depth in (layer.top_m, layer.base_m)})
    kept = [layer for layer in layers if layer not in involved]
    for layer, run in groupby(pairwise(edges), weakest):
        stretches = list(run)
        if layer:
            kept.append(replace(layer, top_m=stretches[0][0], base_m=stretches[-1][1]))
    return kept


def _in_order(layers: Sequence[Layer]) -> list[Layer]:
    return sorted(layers, key=lambda layer: (layer.top_m, -layer.base_m))


def _is_band(layer: Layer, around: Layer) -> bool:
    thin = layer.base_m - layer.top_m <= LONGEST_SAMPLE_M < around.base_m - around.top_m
    return thin and layer.base_m <= around.base_m


def _kind(layer: Layer) -> str:
    if layer.soil not in USCS:
        return layer.soil
    return "fine" if is_fine(layer.soil) else "coarse"


def _strength(layer: Layer) -> tuple[int, float]:
    return _WEAKEST_FIRST.index(_kind(layer)), described_blows(layer.description) or math.inf
