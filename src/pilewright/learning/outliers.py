"""Gross errors: values that stand alone, far from a linear fit to all the others."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_RIDGE = 1e-3
_DEVIATIONS = 3
_MAD_TO_DEVIATION = 1.4826
_MOST_SHARE = 0.2
REACH = 1.6
_VALUES_FOR_EACH_AT_ONCE = 500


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


def within_reach(inputs: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A mask of the inputs (rows, k) that lie within `REACH` times the others' range of them."""
    return (inputs >= others.min(axis=0) / REACH) & (inputs <= others.max(axis=0) * REACH)
