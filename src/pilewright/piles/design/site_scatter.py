"""How far a site's tested piles differ, and which of them stand apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pilewright.errors import Note
from pilewright.piles.design.interpretation import Interpretation
from pilewright.piles.fitted.update.tested import Readings, last_points

_SAME = {"diameter_m": 1.05, "flange_width_m": 1.05, "length_m": 1.25}
"""Piles are compared if these differ by no more than such a ratio."""
_APART, _DEVIATIONS, _MAD_TO_DEVIATION = 1.35, 3, 1.4826
_ALWAYS_APART = 1.8
_FAILED_EARLY = 0.85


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
    return all(sizes) and all(
        one.pile.get(n) == other.pile.get(n) for n in ("site_id", "material", "installation")
    )


def _compared(tests: list[Interpretation]) -> PileGroup:
    curves = [Readings.of(*test.curve.envelope) for test in tests]
    last_mm, last_kn = last_points(curves)
    early = (last_mm < np.median(last_mm) / 2) & (last_kn < _FAILED_EARLY * np.median(last_kn))
    at_mm = last_mm[~early].min()
    loads_kn = np.where(last_mm < at_mm, np.nan, [curve.at(at_mm) for curve in curves])
    apart = {}
    for place, (test, curve) in enumerate(zip(tests, curves, strict=True)):
        name, others = test.curve.pile_id, np.log(np.delete(loads_kn, place))
        others, carried_kn = others[~np.isnan(others)], np.delete(last_kn, place)
        if len(others) and curve.plunged and last_kn[place] < _FAILED_EARLY * np.median(carried_kn):
            share = last_kn[place] / np.median(carried_kn)
            text = f"it plunged at {share:.0%} of the load that the others carried"
        elif len(others) > 1 and _is_far(np.log(loads_kn[place]), others):
            share = loads_kn[place] / np.exp(np.median(others))
            text = f"at equal settlement it carries {share:.0%} of the others' load"
        else:
            continue
        apart[name] = Note("stands_apart", f"{name} stands APART: {text}.", "pile_id")
    return PileGroup(tests, float(at_mm), loads_kn, apart)


def _is_far(value: float, others: np.ndarray) -> bool:
    middle = np.median(others)
    usual = _MAD_TO_DEVIATION * np.median(np.abs(others - middle))
    # Two or three others say little of their scatter, so the value must be far from each too.
    nearest = np.abs(others - value).min() if len(others) < 4 else np.inf
    limit = np.clip(_DEVIATIONS * usual, np.log(_APART), np.log(_ALWAYS_APART))
    return bool(min(abs(value - middle), nearest) > limit)
