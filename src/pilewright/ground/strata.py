"""A profile as numbers, for models to compute on and for a table of tests to keep."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from pilewright.errors import InputError
from pilewright.ground import cone
from pilewright.ground.descriptions import CHALK, PEAT, UNKNOWN, VOID, WEAK
from pilewright.ground.logs import Hole
from pilewright.ground.profile import profile
from pilewright.ground.slices import Slice
from pilewright.ground.soil import USCS, Fines

COLUMNS = ("base_m", "bearing", "silt_fraction", "clay_fraction", "n60", "su_kpa", "qt_kpa", "ic")
"""`bearing` is 1 for soil that carries friction. What was not measured is NaN, and so is the N60
of ground that tells nothing, such as untested soil."""
_MOST = np.array([2000, 1, 1, 1, 1000, 10_000, 200_000, 6])
_OF_PEAT, _OF_NO_SOIL = Fines(0, 1), Fines(0, 0.9)
"""The fines of peat, and of chalk or a void. Both act as clay, and no class of soil has them."""
_SOFT_KPA, _SOFT_N60, _THICK_M = 25, 4, 1.0
_PARTING_M = 0.3
"""Bands of soft ground are one layer if no more than this lies between them."""
_CAUTIOUS_CONE_FACTOR = 20
"""(qt - σv) / su at the top of its usual range, so that no soft clay is missed."""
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

    @cached_property
    def tops_m(self) -> np.ndarray:
        return np.append(0, self.rows[:-1, 0])

    @cached_property
    def _tested_depth_m(self) -> np.ndarray:
        """How deep the middle of each stratum lay when the ground was tested."""
        return np.maximum((self.tops_m + self.rows[:, 0]) / 2 - self.surface_m, 0.01)

    @cached_property
    def sensitive(self) -> np.ndarray:
        """A mask of the strata that a cone shows to be sensitive clay."""
        *_, qt_kpa, index = self.rows.T
        water_m = max(self.water_m - self.surface_m, 0)
        return cone.is_sensitive(self._tested_depth_m, qt_kpa, index, water_m)

    @cached_property
    def is_sounding(self) -> bool:
        """Whether a cone measured most of the soil that bears."""
        base_m, bearing, *_, qt_kpa, _ = self.rows.T
        bearing_m = bearing * (base_m - self.tops_m)
        return bool(bearing_m[qt_kpa > 0].sum() > bearing_m.sum() / 2)

    @cached_property
    def soft_layers_m(self) -> np.ndarray:
        """The top and the base of each layer of peat, or of a metre of soft clay: (layers, 2)."""
        base_m, bearing, silt, clay, n60, su_kpa, qt_kpa, _ = self.rows.T
        su_kpa = cautious_su_kpa(su_kpa, qt_kpa, self._tested_depth_m)
        peat = (bearing == 0) & (clay == _OF_PEAT.clay_fraction)
        no_soil = (bearing == 0) & (clay == _OF_NO_SOIL.clay_fraction)
        soft_clay = is_soft_clay(silt + clay, n60, su_kpa) & ~no_soil
        soft = np.flatnonzero(peat | soft_clay)
        parted = self.tops_m[soft[1:]] - base_m[soft[:-1]] > _PARTING_M + 1e-6
        thickness_m = base_m - self.tops_m
        layers_m = [
            (self.tops_m[layer[0]], base_m[layer[-1]])
            for layer in np.split(soft, np.flatnonzero(parted) + 1)
            if peat[layer].any() or thickness_m[layer].sum() > _THICK_M - 1e-6
        ]
        return np.reshape(layers_m, (-1, 2))

    def down_to(self, depth_m: float) -> "Strata":
        return Strata(
            self.rows[: np.searchsorted(self.rows[:, 0], depth_m) + 1], self.water_m, self.surface_m
        )


def cautious_su_kpa(su_kpa: np.ndarray, qt_kpa: np.ndarray, depth_m: np.ndarray) -> np.ndarray:
    """The undrained strength as it was measured, or the least that a cone's reading may mean."""
    net_kpa = qt_kpa - cone.SOIL_KN_M3 * depth_m
    return np.where(np.isnan(qt_kpa), su_kpa, net_kpa / _CAUTIOUS_CONE_FACTOR)


def is_soft_clay(
    fines: np.ndarray, n60: np.ndarray, su_kpa: np.ndarray | float = np.nan
) -> np.ndarray:
    """Whether soil is a clay or silt with su under 25 kPa, or N60 of 4 or less."""
    return (fines >= 0.5) & ((n60 <= _SOFT_N60) | (su_kpa < _SOFT_KPA))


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
    listed: list[tuple] = []
    n60_above = None
    for each in profile(hole):
        listed.append(_row(each, n60_above))
        n60_above = each.n60 if each.bears else n60_above
    rows = np.array(listed, dtype=float)
    alike = (np.nan_to_num(rows[1:, 1:], nan=-1) == np.nan_to_num(rows[:-1, 1:], nan=-1)).all(
        axis=1
    )
    thick = np.diff(rows[:, 0], prepend=0) > 0.005
    water_m = max((hole.water_depth_m or 0.0) + hole.shift_m, 0) if hole.water_depth_m else 0.0
    return Strata(rows[np.append(~alike, True) & thick], water_m, hole.shift_m)


def _row(each: Slice, n60_above: float | None) -> tuple:
    """A slice's `COLUMNS`. Ground that carries no friction may still lie under a tip.

    There peat and a void count as clay with no strength. Chalk counts as clay with its own blow
    count, or that of the soil above if that is less. Ground of no known class counts as clay if it
    is as weak as soft clay.
    """
    soil, fines, n60 = each.layer.soil, each.fines, each.likely_n60
    if each.bears or soil in USCS:
        measured = each.su_kpa, each.qt_kpa, each.ic
        return each.base_m, each.bears, fines.silt_fraction, fines.clay_fraction, n60, *measured
    if soil == CHALK:
        n60 = min((count for count in (n60, n60_above) if count is not None), default=0)
    elif soil == UNKNOWN and n60 is not None and n60 <= _SOFT_N60:
        fines = USCS["CL"]
    else:
        n60 = 0 if soil in WEAK else None
    fines = {PEAT: _OF_PEAT, VOID: _OF_NO_SOIL, CHALK: _OF_NO_SOIL}.get(soil, fines)
    return each.base_m, 0, fines.silt_fraction, fines.clay_fraction, n60, None, None, None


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
