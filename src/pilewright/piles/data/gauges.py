"""The settlement of a pile's head from several gauges, of which one may be reset, stick or fail."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

CLEAR_MM = 1.0
"""A movement that is more than a gauge's error of reading, or the tilt of a head in one step."""
_STILL_MM = 0.005


@dataclass(frozen=True)
class Gauges:
    """The gauges on one head. Each array is (readings, gauges), in the order of the test.

    Each gauge takes its own share of the head's movement. Where one gives no reading, or none that
    can be trusted, it is taken to keep to that share of what the others show.
    """

    moved_mm: np.ndarray
    """Each gauge's readings, as if it had worked throughout. NaN where none was read."""
    reset: np.ndarray
    """Where a gauge fell back and stayed back, while the others did not."""
    stuck: np.ndarray
    """Where a gauge stood still, while the others moved on."""
    missing: np.ndarray
    """Where a gauge was not read, and another was."""

    @classmethod
    def of(cls, readings_mm: np.ndarray, *, at_ends: bool = True) -> "Gauges":
        """Follow gauges whose readings grow as the pile settles.

        What seems a reset or a stuck gauge in the first or last step may be one wrong reading,
        since no reading beyond it tells. It is left as it is without `at_ends`.
        """
        blank = np.isnan(readings_mm)
        read = ~blank.all(axis=1)
        moved_mm = readings_mm.copy()
        reset = np.zeros_like(blank)
        stuck = np.zeros_like(blank)
        in_use = np.ix_(read, ~blank.all(axis=0))
        if min(readings_mm[in_use].shape) > 1:
            filled_mm = _fill_blanks(readings_mm[in_use])
            steps_mm = np.diff(filled_mm, axis=0, prepend=filled_mm[:1])
            stuck[in_use] = _stuck(steps_mm, at_ends)
            lost = _with_neighbours(stuck[in_use])
            reset[in_use] = _resets(steps_mm, at_ends) & ~lost
            steps_mm = _fill_steps(np.where(lost | reset[in_use], np.nan, steps_mm))
            moved_mm[in_use] = filled_mm[0] + steps_mm.cumsum(axis=0)
        return cls(moved_mm, reset, stuck, blank & ~np.isnan(moved_mm))

    @property
    def mean_mm(self) -> np.ndarray:
        return pd.DataFrame(self.moved_mm).mean(axis=1).to_numpy()


def shares(steps_mm: np.ndarray) -> np.ndarray:
    """Each gauge's movement for 1 mm of their mean: the median over the larger steps."""
    whole = steps_mm[~np.isnan(steps_mm).any(axis=1)]
    least_mm = np.abs(whole).min(axis=1)
    together = (least_mm > _STILL_MM) & (np.abs(np.sign(whole).sum(axis=1)) == whole.shape[1])
    if not together.any():
        return np.ones(steps_mm.shape[1])
    larger = whole[together & (least_mm >= np.quantile(least_mm[together], 0.25))]
    found = np.median(larger / larger.mean(axis=1, keepdims=True), axis=0)
    return found / found.mean()


def _fill_steps(steps_mm: np.ndarray) -> np.ndarray:
    """The steps, with each unknown one at its gauge's share of those that are known."""
    known = ~np.isnan(steps_mm)
    share = shares(steps_mm)
    head_mm = np.nansum(steps_mm, axis=1) / np.where(known.any(axis=1), known @ share, 1)
    return np.where(known, steps_mm, np.outer(head_mm, share))


def _fill_blanks(readings_mm: np.ndarray) -> np.ndarray:
    """The readings, with each blank following the other gauges between its own neighbours."""
    steps_mm = _fill_steps(np.diff(readings_mm, axis=0, prepend=readings_mm[:1]))
    followed_mm = steps_mm.cumsum(axis=0)
    offset_mm = pd.DataFrame(readings_mm - followed_mm).interpolate(limit_direction="both")
    return np.where(np.isnan(readings_mm), followed_mm + offset_mm.to_numpy(), readings_mm)


def _of_the_others(steps_mm: np.ndarray) -> np.ndarray:
    """For each gauge, the median step of the other gauges."""
    count = steps_mm.shape[1]
    return np.transpose([np.median(np.delete(steps_mm, k, 1), axis=1) for k in range(count)])


def _resets(steps_mm: np.ndarray, at_ends: bool) -> np.ndarray:
    """A mask of the falls that no rebound explains, and that no step beside them undoes."""
    steps_mm = steps_mm / shares(steps_mm)
    others_mm = _of_the_others(steps_mm)
    fell = steps_mm < 2 * np.minimum(others_mm, 0) - CLEAR_MM
    # A long step hides the fall, but then the gauge shows that step alone.
    shown_mm = steps_mm.cumsum(axis=0)
    lost_mm = shown_mm - steps_mm
    started_again = np.abs(shown_mm - others_mm) < 0.1 * others_mm
    fell |= started_again & (lost_mm > np.maximum(CLEAR_MM, 0.4 * others_mm))
    ahead_mm = np.pad(steps_mm - others_mm, ((1, 1), (0, 0)))
    half_mm = -ahead_mm[1:-1] / 2
    undone = (ahead_mm[:-2] > half_mm) | (ahead_mm[2:] > half_mm)
    reset = fell & ~undone
    if not at_ends:
        reset[[1, -1]] = False
    return reset


def _stuck(steps_mm: np.ndarray, at_ends: bool) -> np.ndarray:
    """A mask of the runs in which a gauge stood still while the others clearly moved.

    One wrong reading of another gauge is no movement, as the step beside it takes it back.
    """
    others_mm = _of_the_others(steps_mm)
    if not at_ends:
        others_mm[[1, -1]] = 0
    stuck = np.zeros(steps_mm.shape, dtype=bool)
    for gauge, (own_mm, other_mm) in enumerate(zip(steps_mm.T, others_mm.T, strict=True)):
        still = np.abs(own_mm[1:]) <= _STILL_MM
        edges = np.flatnonzero(np.diff(still, prepend=False, append=False)) + 1
        for start, end in edges.reshape(-1, 2) if not still.all() else ():
            spans = (start, end), (start - 1, end), (start, end + 1)
            travel_mm = min(abs(other_mm[a:b].sum()) for a, b in spans)
            stuck[start:end, gauge] = travel_mm > CLEAR_MM
    return stuck


def _with_neighbours(stuck: np.ndarray) -> np.ndarray:
    """A gauge sticks part-way through a step, and comes free part-way through another."""
    padded = np.pad(stuck, ((1, 1), (0, 0)))
    return padded[:-2] | stuck | padded[2:]
