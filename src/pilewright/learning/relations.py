"""Search for a few terms whose weighted sum gives some values almost exactly, in most rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_MOST_TERMS = 5
_BEAM, _MOST_SETS = 40, 2000
"""How many of the best sets of terms are each tried with one term more, and the most in all."""
_SHARE = 0.55
"""The share of the rows that a fit must hold in."""
_SPARE_ROWS, _LEAST_SPARE_ROWS = 8, 7
"""Rows that a fit holds in, beyond two for each weight or else one, so that it is no chance."""
_STEPS = 8
_AT_ONCE = 500


@dataclass(frozen=True)
class Relation:
    """A fit of a constant and some `terms`, by their position, with their `weights`.

    No residual in the rows of the mask `rows` is greater than `misfit`.
    """

    terms: tuple[int, ...]
    weights: np.ndarray
    rows: np.ndarray
    misfit: float


def close_relations(
    terms: np.ndarray, values: np.ndarray, scale: np.ndarray, limit: float
) -> Iterator[Relation]:
    """Each fit of up to five terms whose misfit is under `limit`: fewest terms, then best, first.

    `terms` is (rows, k), with NaN for a blank, and residuals count as shares of `scale`. Every
    single term and pair is tried among up to 40 terms; larger sets grow from the best smaller ones.
    """
    best: list[tuple[int, ...]] = [()]
    for _ in range(_MOST_TERMS):
        grown = {tuple(sorted({*some, one})) for some in best for one in range(terms.shape[1])}
        sets = sorted(each for each in grown if len(each) > len(best[0]))
        fits = []
        for start in range(0, len(sets), _AT_ONCE):
            fits += _trimmed_fits(terms, values, scale, sets[start : start + _AT_ONCE])
        if not fits:
            return
        fits.sort(key=lambda fit: fit.misfit)
        yield from (fit for fit in fits if fit.misfit < limit)
        best = [fit.terms for fit in fits[: min(_BEAM, _MOST_SETS // terms.shape[1])]]


def _trimmed_fits(
    terms: np.ndarray, values: np.ndarray, scale: np.ndarray, sets: list[tuple[int, ...]]
) -> list[Relation]:
    """Least trimmed squares for each set of terms that has enough rows.

    Each step fits the rows that the step before fitted best (Rousseeuw and Van Driessen 2006).
    """
    size = len(sets[0]) + 1
    spread = np.nanstd(terms, axis=0)
    chosen = ((terms - np.nanmean(terms, axis=0)) / spread).T[np.array(sets)]
    design = np.concatenate([np.ones_like(chosen[:, :1]), chosen], axis=1) / scale
    given = np.isfinite(design).all(axis=1)
    design, wanted = np.nan_to_num(design), values / scale

    counts = given.sum(axis=1)
    held = np.maximum(np.ceil(_SHARE * counts).astype(int), 2 * size + _SPARE_ROWS)
    last = np.minimum(held, counts) - 1
    rows = given
    for _ in range(_STEPS):
        kept = design * rows[:, None]
        normal = kept @ design.transpose(0, 2, 1)
        ridge = 1e-12 * normal[:, :1, :1] + 1e-300
        weights = np.linalg.solve(normal + ridge * np.eye(size), kept @ wanted[:, None])
        residuals = np.abs(wanted - (weights * design).sum(axis=1))
        residuals[~given] = np.inf
        misfits = np.sort(residuals, axis=1)[np.arange(len(sets)), last]
        rows = given & (residuals <= misfits[:, None])
    return [
        Relation(each, weights[k, 1:, 0] / spread[list(each)], rows[k], float(misfits[k]))
        for k, each in enumerate(sets)
        if counts[k] >= size + _LEAST_SPARE_ROWS
    ]
