"""A profile as numbers, for models to compute on and for a table of tests to keep."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from pilewright.errors import InputError
from pilewright.ground.descriptions import WEAK
from pilewright.ground.logs import Hole
from pilewright.ground.profile import profile
from pilewright.ground.slices import Slice
from pilewright.ground.soil import USCS

COLUMNS = ("base_m", "bearing", "silt_fraction", "clay_fraction", "n60", "su_kpa", "qt_kpa", "ic")
"""`bearing` is 1 for soil that carries friction. What was not measured is NaN, and so is the N60
of ground that tells nothing, such as untested soil."""
_MOST = np.array([2000, 1, 1, 1, 1000, 10_000, 200_000, 6])
_FORM = f'give it as {{"water_m": 2, "strata": [[{", ".join(COLUMNS)}], …]}}, from the top down'


@dataclass(frozen=True, eq=False)
class Strata:
    """The ground from the surface down: `rows` has `COLUMNS` for each stratum."""

    rows: np.ndarray
    water_m: float
    surface_m: float = 0.0
    """The depth of the surface from which the ground was tested."""

    @cached_property
    def text(self) -> str:
        """The strata as JSON, to five figures, as the column `profile` holds them."""
        rows = [",".join(f"{value:.5g}" for value in row) for row in self.rows]
        strata = f"[[{'],['.join(rows)}]]".replace("nan", "null")
        surface = f'"surface_m":{self.surface_m:.5g},' if self.surface_m else ""
        return f'{{"water_m":{self.water_m:.5g},{surface}"strata":{strata}}}'

    def down_to(self, depth_m: float) -> "Strata":
        return Strata(
            self.rows[: np.searchsorted(self.rows[:, 0], depth_m) + 1], self.water_m, self.surface_m
        )


@lru_cache(maxsize=4096)
def read_strata(text: str) -> Strata:
    """The strata of a cell of the column `profile`."""
    try:
        stored = json.loads(text)
        rows, water_m = np.array(stored["strata"], dtype=float), float(stored["water_m"])
        base_m, bearing, silt, clay, n60, _, qt_kpa, ic = rows.T
        surface_m = float(stored.get("surface_m", 0))
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(_FORM) from None
    if rows.ndim != 2 or not (np.diff(base_m, prepend=0) > 0).all() or not water_m >= 0:
        raise InputError(_FORM)
    incomplete = np.isnan(bearing + silt + clay) | ((bearing > 0) & np.isnan(n60))
    if ((rows < 0) | (rows > _MOST)).any() or (
        incomplete | (np.isnan(qt_kpa) != np.isnan(ic))
    ).any():
        raise InputError("a stratum lacks a value, or has an impossible one; check it")
    return Strata(rows, water_m, surface_m)


@lru_cache(maxsize=4096)
def strata_of(hole: Hole) -> Strata:
    """A hole's strata, with like neighbours joined."""
    rows = np.array([_row(each) for each in profile(hole)], dtype=float)
    alike = (np.nan_to_num(rows[1:, 1:], nan=-1) == np.nan_to_num(rows[:-1, 1:], nan=-1)).all(
        axis=1
    )
    thick = np.diff(rows[:, 0], prepend=0) > 0.005
    water_m = max((hole.water_depth_m or 0.0) + hole.shift_m, 0) if hole.water_depth_m else 0.0
    return Strata(rows[np.append(~alike, True) & thick], water_m, hole.shift_m)


def _row(each: Slice) -> tuple:
    if each.layer.soil not in USCS and not each.bears:
        return each.base_m, 0, 0, 0, 0 if each.layer.soil in WEAK else None, None, None, None
    fines = each.fines
    strengths = each.likely_n60, each.su_kpa, each.qt_kpa, each.ic
    return each.base_m, each.bears, fines.silt_fraction, fines.clay_fraction, *strengths


def mean_strata(some: Sequence[Strata]) -> Strata:
    """The mean ground of several holes at each depth, over those that reach it.

    A strength or a cone's values are kept only where every hole that tells anything has them.
    """
    bases = np.unique(np.concatenate([each.rows[:, 0] for each in some]).round(2))
    padded = (np.vstack([each.rows, np.full(len(COLUMNS), np.nan)]) for each in some)
    at = np.array([rows[np.searchsorted(rows[:-1, 0].round(2), bases)] for rows in padded])
    bearing = np.nan_to_num(at[..., 1])
    weights = np.where(bearing.any(axis=0), bearing, ~np.isnan(at[..., 4]))[..., None]
    with np.errstate(invalid="ignore"):
        rows = np.where(weights > 0, at, 0).sum(axis=0) / (weights > 0).sum(axis=0)
    rows[:, 0], rows[:, 1] = bases, np.nanmean(at[..., 1], axis=0)
    rows[:, 2:4] = np.nan_to_num(rows[:, 2:4])
    return Strata(rows, min(each.water_m for each in some), min(each.surface_m for each in some))
