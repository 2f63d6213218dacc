"""How far a site's tested piles differ, and which of them stand apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pilewright.errors import Note
from pilewright.inputs.units import squash
from pilewright.piles.data.columns import INSTALLATION
from pilewright.piles.design.interpretation import Interpretation
from pilewright.piles.fitted.update.tested import Readings, last_points
from pilewright.piles.mechanics.criteria import HELD, UltimateLoad

_SAME = {"diameter_m": 1.05, "flange_width_m": 1.05, "length_m": 1.25}
"""Piles are compared if these differ by no more than such a ratio."""
_APART, _DEVIATIONS, _MAD_TO_DEVIATION = 1.35, 3, 1.4826
_ALWAYS_APART = 1.8
_FAILED_EARLY = 0.85
_FAR_SOFTER = 3
"""A pile that settles this many times as far as the others under one load stands apart."""


@dataclass(frozen=True)
class PileGroup:
    """Tests on piles of one site and about one size."""

    tests: list[Interpretation]
    settlement_mm: float
    """Where they are compared: the most that all reached, but for any that stopped early."""
    loads_kn: np.ndarray
    """Each one's load there, or NaN if it stopped early."""
    apart: dict[str, Note]
    """Why a pile stands apart, by its name."""

    @property
    def median_kn(self) -> float:
        return float(np.nanmedian(self.loads_kn))

    @property
    def scatter(self) -> float:
        """The standard deviation of the logs of the loads, which is about their COV."""
        logs = np.log(self.loads_kn[~np.isnan(self.loads_kn)])
        return float(logs.std(ddof=1)) if len(logs) > 1 else np.nan


def like_groups(tests: Sequence[Interpretation]) -> list[PileGroup]:
    groups: list[list[Interpretation]] = []
    for test in sorted(tests, key=lambda test: test.pile.get("length_m", 0)):
        if not (group := next((each for each in groups if _alike(each[0], test)), [])):
            groups.append(group)
        group.append(test)
    order = {test.curve.pile_id: place for place, test in enumerate(tests)}
    return [_compared(sorted(group, key=lambda t: order[t.curve.pile_id])) for group in groups]


def _alike(one: Interpretation, other: Interpretation) -> bool:
    sizes = (
        abs(np.log(one.pile.get(n, 1e-9) / other.pile.get(n, 1e-9))) <= np.log(most)
        for n, most in _SAME.items()
    )
    return all(sizes) and _kind(one) == _kind(other)


def _kind(test: Interpretation) -> tuple[str, str, str]:
    """A pile's site, material and installation, however they were spelt."""
    site = test.pile.get("site_id", "").casefold()
    installation = squash(test.pile.get("installation", ""))
    return (
        site,
        test.pile.get("material", ""),
        INSTALLATION.spellings.get(installation, installation),
    )


def _compared(tests: list[Interpretation]) -> PileGroup:
    curves = [Readings.of(*test.curve.envelope) for test in tests]
    last_mm, last_kn = last_points(curves)
    early = (last_mm < np.median(last_mm) / 2) & (last_kn < _FAILED_EARLY * np.median(last_kn))
    at_mm = last_mm[~early].min()
    loads_kn = np.where(last_mm < at_mm, np.nan, [curve.at(at_mm) for curve in curves])
    failures_kn = np.array([_failure_kn(*each) for each in zip(tests, curves, strict=True)])
    settled_mm = np.array([_settlements_mm(curve, last_kn) for curve in curves])
    apart = {}
    for place, test in enumerate(tests):
        reason = (
            _plunged_early(place, curves, last_kn)
            or _far_in_load(place, loads_kn)
            or _failed_alone(place, failures_kn, last_kn)
            or _settled_alone(place, settled_mm[:, place])
        )
        if reason:
            name = test.curve.pile_id
            apart[name] = Note("stands_apart", f"{name} stands APART: {reason}.", "pile_id")
    return PileGroup(tests, float(at_mm), loads_kn, apart)


def _failure_kn(test: Interpretation, curve: Readings) -> float:
    """The least load at which a pile plunged or met its criterion; infinite if it did not."""
    offset = "aashto" if "aashto" in test.capacities else "davisson"
    capacities = (test.capacities.get(name) for name in (offset, "10pct"))
    met_kn = [each.load_kn for each in capacities if isinstance(each, UltimateLoad)]
    return min([*met_kn, curve.load_kn[-1] if curve.plunged else np.inf])


def _plunged_early(place: int, curves: list[Readings], last_kn: np.ndarray) -> str:
    if not curves[1:] or not curves[place].plunged:
        return ""
    share = last_kn[place] / np.median(np.delete(last_kn, place))
    if share >= _FAILED_EARLY:
        return ""
    return f"it plunged at {share:.0%} of the load that the others carried"


def _far_in_load(place: int, loads_kn: np.ndarray) -> str:
    others = np.log(np.delete(loads_kn, place))
    others = others[~np.isnan(others)]
    if len(others) < 2 or not _is_far(np.log(loads_kn[place]), others):
        return ""
    share = loads_kn[place] / np.exp(np.median(others))
    return f"at equal settlement it carries {share:.0%} of the others' load"


def _failed_alone(place: int, failures_kn: np.ndarray, last_kn: np.ndarray) -> str:
    """Whether it failed, while at least half of the others that were loaded as far never did."""
    loaded_as_far = np.delete(last_kn, place) >= HELD * failures_kn[place]
    sound = int((loaded_as_far & np.isinf(np.delete(failures_kn, place))).sum())
    if not sound or 2 * sound < loaded_as_far.sum():
        return ""
    others = f"{sound} other piles" if sound > 1 else "another pile"
    return f"it failed under a load that {others} carried without failing"


def _settlements_mm(curve: Readings, loads_kn: np.ndarray) -> np.ndarray:
    """A pile's settlement under each of some loads, or NaN if it was not loaded as far."""
    settled_mm = np.interp(loads_kn, np.append(0, curve.load_kn), np.append(0, curve.settlement_mm))
    return np.where(curve.load_kn[-1] >= HELD * loads_kn, settled_mm, np.nan)


def _settled_alone(place: int, settled_mm: np.ndarray) -> str:
    """Whether it settled far more than most others under its highest load, which needs no size."""
    others_mm = np.delete(settled_mm, place)
    if np.isnan(others_mm).all():
        return ""
    times = settled_mm[place] / np.nanmedian(others_mm)
    if times < _FAR_SOFTER:
        return ""
    return f"under its highest load it settled {times:.1f} times as far as the others"


def _is_far(value: float, others: np.ndarray) -> bool:
    middle = np.median(others)
    usual = _MAD_TO_DEVIATION * np.median(np.abs(others - middle))
    # Two or three others say little of their scatter, so the value must be far from each too.
    nearest = np.abs(others - value).min() if len(others) < 4 else np.inf
    limit = np.clip(_DEVIATIONS * usual, np.log(_APART), np.log(_ALWAYS_APART))
    return bool(min(abs(value - middle), nearest) > limit)
