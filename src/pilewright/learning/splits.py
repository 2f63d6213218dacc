"""Splits of a table into training and test rows."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pilewright.errors import InputError

Split = tuple[np.ndarray, np.ndarray]
_LONGEST_CHAIN = 4


def near_groups(points: np.ndarray, gap: float) -> np.ndarray:
    """A number for each point (rows, axes), shared by those that no wider `gap` parts on any axis.

    Points can form a chain of small steps, which would leave nothing to hold out. So a group that
    spans more than `_LONGEST_CHAIN` gaps is cut, at the widest gap of its middle half.
    """
    groups, waiting = np.zeros(len(points), dtype=int), [np.arange(len(points))]
    while waiting and len(points):
        rows = waiting.pop()
        ordered = np.sort(points[rows], axis=0)
        gaps, spans = np.diff(ordered, axis=0), np.ptp(ordered, axis=0)
        if not (gaps > gap).any():
            middle = np.abs(ordered[1:] - ordered[0] - spans / 2) <= spans / 4 + gap
            gaps *= middle & (spans > _LONGEST_CHAIN * gap)
        if not gaps.any():
            groups[rows] = rows[0]
            continue
        place, axis = np.unravel_index(np.argmax(gaps), gaps.shape)
        below = points[rows, axis] <= ordered[place, axis]
        waiting += [rows[below], rows[~below]]
    return groups


def group_folds(groups: ArrayLike, folds: int, rng: np.random.Generator) -> list[Split]:
    """Assign whole groups to folds at random, or one to a fold if there are too few groups.

    The assignment goes by the groups' sorted names, so the order of the rows changes nothing.
    """
    codes, names = pd.factorize(np.asarray(groups), sort=True)
    if len(names) < 2:
        raise InputError(f"Holding out a group needs at least 2 groups, and there is {len(names)}.")
    fold = (rng.permutation(len(names)) % folds)[codes]
    return [
        (np.flatnonzero(fold != k), np.flatnonzero(fold == k))
        for k in range(min(folds, len(names)))
    ]


def repeated_group_folds(
    groups: ArrayLike, folds: int, repeats: int, rng: np.random.Generator
) -> list[Split]:
    return [split for _ in range(repeats) for split in group_folds(groups, folds, rng)]


def random_split(groups: ArrayLike, test_share: float, rng: np.random.Generator) -> Split:
    """One split that holds out `test_share` of the groups, rounded up."""
    codes, names = pd.factorize(np.asarray(groups), sort=True)
    held = (rng.permutation(len(names)) < test_share * len(names))[codes]
    return np.flatnonzero(~held), np.flatnonzero(held)
