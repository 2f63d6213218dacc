"""Gross errors: values that stand alone, far from a linear fit to all the others."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_RIDGE = 1e-3
_GROUP_PRIOR = 0.25
"""The prior weight, in values, that holds each group's own level to the common one."""
_DEVIATIONS = 3
_MAD_TO_DEVIATION = 1.4826
_MOST_SHARE = 0.2


def gross_errors(
    values: np.ndarray, terms: np.ndarray, groups: ArrayLike, limit: float
) -> np.ndarray:
    """Each outlier's distance above what the other values expect, and 0 for the rest.

    The fit has a constant, `terms` (rows, k) and a level for each group, so values of one group
    that agree with each other are no outliers. An outlier's deleted residual is past `limit`, and
    its studentised residual past three robust standard deviations of the others'. The worst goes
    first, and the fit is made again, until none is left or a fifth have gone.
    """
    levels = pd.get_dummies(np.asarray(groups)).to_numpy(dtype=float)
    X = np.column_stack([np.ones(len(values)), terms - terms.mean(axis=0), levels])
    prior = np.diag(np.repeat([0, _RIDGE, _GROUP_PRIOR], [1, terms.shape[1], levels.shape[1]]))

    def residuals(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The deleted and the studentised residuals of a fit to some rows."""
        x, y = X[rows], values[rows]
        solved = np.linalg.solve(x.T @ x + prior, x.T)
        residual, free = y - x @ (solved @ y), 1 - np.einsum("ij,ji->i", x, solved)
        return residual / free, np.abs(residual) / np.sqrt(free)

    errors, kept = np.zeros(len(values)), np.arange(len(values))
    for _ in range(int(_MOST_SHARE * len(values))):
        deleted, studentised = residuals(kept)
        if not (far := np.abs(deleted) > limit).any():
            break
        worst = np.argmax(studentised * far)
        others = np.delete(kept, worst)
        if studentised[worst] <= _DEVIATIONS * _MAD_TO_DEVIATION * np.median(residuals(others)[1]):
            break
        errors[kept[worst]], kept = deleted[worst], others
    return errors
