"""Hold each test of a table against a power law of the others."""

import numpy as np
import pandas as pd

from pilewright.learning.outliers import gross_errors, robust_residuals
from pilewright.tables.encoding import Encoding, standardised
from pilewright.tables.layout import Layout

_GROSS_FACTOR, _GROUP_PRIOR = 5, 3


def gross_errors_of(layout: Layout, tests: pd.DataFrame) -> np.ndarray:
    """For each test, the log of the factor by which it is far off the others' power law, or 0."""
    terms = standardised(Encoding.of(layout, tests).features(tests, logs=True))[0]
    if len(tests) < 2 * terms.shape[1] + 5:
        return np.zeros(len(tests))
    groups = layout.groups(tests) if layout.group else np.zeros(len(tests))
    values = np.log(tests[layout.target].to_numpy())
    return gross_errors(values, terms, groups, np.log(_GROSS_FACTOR), _GROUP_PRIOR)


def against_others(
    layout: Layout, tests: pd.DataFrame, trusted: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each test's ln(measured / power law), and the standard deviation of sound tests.

    The law is that of the `trusted` tests, so no number of new ones can outvote them. With too
    few of those, it is that of the majority of all. With too few in all, nothing is far from it.
    """
    for rows in (trusted, np.ones(len(tests), dtype=bool)):
        if rows.sum() < 2 * len(layout.inputs) + 5:
            continue
        terms = Encoding.of(layout, tests[rows]).features(tests, logs=True)
        if rows.sum() >= 2 * terms.shape[1] + 5:
            return robust_residuals(np.log(tests[layout.target].to_numpy()), terms, rows)
    return np.zeros(len(tests)), np.inf
