"""Gross errors: values that stand alone, far from a linear fit to all the others."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

_RIDGE = 1e-3
_DEVIATIONS = 3
_MAD_TO_DEVIATION = 1.4826
_MOST_SHARE = 0.2
REACH = 1.6
_VALUES_FOR_EACH_AT_ONCE = 500
_STARTS, _TRIMMING_STEPS, _MOST_TRIMMED = 100, 6, 1000


def gross_errors(
    values: np.ndarray, terms: np.ndarray, groups: ArrayLike, limit: float, group_prior: float
) -> np.ndarray:
    """Each outlier's distance above what the other values expect, and 0 for the rest.

    The fit has a constant, `terms` (rows, k) and a level for each group, so values of one group
    that agree with each other are no outliers. `group_prior` is the prior weight, in values, that
    holds those levels to the common one. An outlier's deleted residual is past `limit`, and
    its studentised residual past three robust standard deviations of the others'. The worst goes
    first, and the fit is made again, until none is left or a fifth have gone.
    """
    X = np.column_stack([np.ones(len(values)), terms - terms.mean(axis=0), values])
    group, prior = (
        pd.factorize(np.asarray(groups), use_na_sentinel=False)[0],
        np.diag([0] + [_RIDGE] * terms.shape[1]),
    )

    def residuals(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The deleted and the studentised residuals of a fit to some rows.

        The groups' levels are absorbed, by taking each group's shrunk mean from its rows.
        """
        x, own = X[rows], group[rows]
        share = 1 / (np.bincount(own)[own] + group_prior)
        within = x - np.column_stack([share * np.bincount(own, column)[own] for column in x.T])
        solved = np.linalg.solve(x[:, :-1].T @ within[:, :-1] + prior, within[:, :-1].T)
        residual = within[:, -1] - within[:, :-1] @ (solved @ x[:, -1])
        free = np.maximum(1 - share - np.einsum("ij,ji->i", within[:, :-1], solved), 1e-12)
        return residual / free, np.abs(residual) / np.sqrt(free)

    errors, kept = np.zeros(len(values)), np.arange(len(values))
    at_once = 1 + len(values) // _VALUES_FOR_EACH_AT_ONCE
    for _ in range(int(_MOST_SHARE * len(values)) // at_once):
        deleted, studentised = residuals(kept)
        far = np.flatnonzero(np.abs(deleted) > limit)
        worst = far[np.argsort(-studentised[far], kind="stable")[:at_once]]
        usual = _MAD_TO_DEVIATION * np.median(residuals(np.delete(kept, worst))[1])
        if not len(worst := worst[studentised[worst] > _DEVIATIONS * usual]):
            break
        errors[kept[worst]], kept = deleted[worst], np.delete(kept, worst)
    return errors


def robust_residuals(
    values: np.ndarray, terms: np.ndarray, among: np.ndarray
) -> tuple[np.ndarray, float]:
    """Every value's residual from a linear fit that a minority of wrong rows cannot move.

    The fit is to the rows of the mask `among`: least trimmed squares (Rousseeuw and Van Driessen
    2006), then least squares on the rows that agree with it. Also gives the robust standard
    deviation of a residual, as a row that the fit had not seen would have it.
    """
    spread = terms[among].std(axis=0)
    scaled = (terms - terms[among].mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)
    design = np.column_stack([np.ones(len(values)), scaled])
    prior = np.diag([0] + [_RIDGE] * terms.shape[1])
    pool, size = np.flatnonzero(among), design.shape[1]
    rng = np.random.default_rng(0)
    sample = rng.permutation(pool)[:_MOST_TRIMMED]
    held = (len(sample) + size + 1) // 2

    def fit(rows: np.ndarray) -> np.ndarray:
        x = design[rows]
        return np.linalg.solve(x.T @ x + prior, x.T @ values[rows])

    def trimmed(rows: np.ndarray) -> tuple[float, np.ndarray]:
        for _ in range(_TRIMMING_STEPS):
            weights = fit(rows)
            squares = (values[sample] - design[sample] @ weights) ** 2
            best = np.argpartition(squares, held - 1)[:held]
            rows = sample[best]
        return squares[best].sum(), weights

    starts = [sample, *(rng.permutation(sample)[: size + 2] for _ in range(_STARTS))]
    with threadpool_limits(1, user_api="blas"):  # Threads only slow so many small fits.
        _, weights = min(map(trimmed, starts), key=lambda found: found[0])
    residuals = values - design @ weights
    # A trimmed fit to few rows follows them too closely, so their residuals understate the scatter.
    usual = _MAD_TO_DEVIATION * np.median(np.abs(residuals[pool])) * (1 + 5 * size / len(pool))
    sound = pool[np.abs(residuals[pool]) <= _DEVIATIONS * usual]

    residuals, x = values - design @ fit(sound), design[sound]
    leverage = np.einsum("ij,ji->i", x, np.linalg.solve(x.T @ x + prior, x.T))
    deleted = residuals[sound] / np.maximum(1 - leverage, 0.1)
    return residuals, float(_MAD_TO_DEVIATION * np.median(np.abs(deleted)))


def within_reach(inputs: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A mask of the inputs (rows, k) that lie within `REACH` times the others' range of them."""
    return (inputs >= others.min(axis=0) / REACH) & (inputs <= others.max(axis=0) * REACH)
