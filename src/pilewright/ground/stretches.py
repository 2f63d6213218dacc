"""A profile as arrays, which measure many stretches of depth at once."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from pilewright.ground.logs import Hole
from pilewright.ground.profile import profile
from pilewright.ground.slices import HAIR_M, Slice


class Stretches:
    """The slices of one hole. Depths are arrays, and values are one for each slice."""

    def __init__(self, hole: Hole) -> None:
        self.slices = profile(hole)
        self.edges_m = np.array([0.0, *(each.base_m for each in self.slices)])
        self.end_m = float(self.edges_m[-1])
        self.bears = self.each(lambda each: each.bears)
        self.soil = np.array([each.layer.soil for each in self.slices], dtype=object)
        self.n60 = self.each(lambda each: each.likely_n60)

    def each(self, value: Callable[[Slice], float | None]) -> np.ndarray:
        return np.array([value(each) for each in self.slices], dtype=float)

    def of(self, *soils: str) -> np.ndarray:
        return np.isin(self.soil, soils).astype(float)

    def total(self, values: np.ndarray, top_m: np.ndarray, base_m: np.ndarray) -> np.ndarray:
        """The integral of the values over depth: for a mask, the thickness."""
        sums = np.append(0, np.cumsum(np.nan_to_num(values) * np.diff(self.edges_m)))
        found = np.interp(base_m, self.edges_m, sums) - np.interp(top_m, self.edges_m, sums)
        return np.where(found > HAIR_M, found, 0)

    def mean(
        self, values: np.ndarray, among: np.ndarray, top_m: np.ndarray, base_m: np.ndarray
    ) -> np.ndarray:
        """The mean of the values of some slices, or NaN where there are none of those."""
        thickness_m = self.total(among, top_m, base_m)
        found = self.total(values * among, top_m, base_m) / np.where(
            thickness_m, thickness_m, np.nan
        )
        return found.round(10)

    def at(self, depth_m: np.ndarray) -> np.ndarray:
        """The place of the slice just above each depth, or of the last one."""
        return np.searchsorted(self.edges_m[1:-1], depth_m - HAIR_M)

    def first(self, among: np.ndarray, below_m: np.ndarray) -> np.ndarray:
        """The first depth, from each of some on, in one of these slices: infinite if none."""
        places = np.flatnonzero(among)
        tops_m = np.append(self.edges_m[places], np.inf)
        return np.maximum(
            tops_m[np.searchsorted(self.edges_m[places + 1], below_m + HAIR_M)], below_m
        )


stretches = lru_cache(maxsize=4096)(Stretches)
