"""Find the few columns of a table that give another almost exactly, as a product or as a sum."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilewright.learning.relations import Relation, close_relations

_EXACT, _ROUNDED = 0.005, 0.02
"""The misfit that is exact for any weights, and the most that rounding may explain."""
_SHARE_OF_SPREAD = 0.05
_LEAST_VALUES = 8
_MOST_ROWS, _MOST_LEVELS = 240, 5


@dataclass(frozen=True)
class ExactFormula:
    """The numeric `columns` that give another: as a product of their powers, or else as a sum."""

    columns: list[str]
    is_product: bool


def exact_formula(inputs: pd.DataFrame, result: pd.Series) -> ExactFormula | None:
    """The shortest formula that gives `result` in most of the rows that have its columns.

    A product may have another constant for a category's level, as a shape sets an area.
    """
    positive = np.flatnonzero(result > 0)
    rows = np.random.default_rng(0).permutation(positive)[:_MOST_ROWS]
    inputs, result = inputs.iloc[rows], result.iloc[rows]
    numbers = inputs.select_dtypes("number")
    logarithms = pd.concat([np.log(numbers.where(numbers > 0)), level_flags(inputs)], axis=1)
    values = result.to_numpy()

    found = []
    for is_product, terms, wanted, scale in (
        (True, logarithms, np.log(values), np.ones(len(values))),
        (False, numbers, values, values),
    ):
        terms = terms.loc[:, terms.nunique() > 1]
        for relation in close_relations(terms.to_numpy(float), wanted, scale, _ROUNDED):
            names = terms.columns[list(relation.terms)]
            used = numbers.reindex(columns=names)
            if _is_exact(relation, used, result, is_product):
                found.append(ExactFormula([name for name in names if name in numbers], is_product))
                break
    return min(found, key=lambda formula: len(formula.columns), default=None)


def level_flags(inputs: pd.DataFrame) -> pd.DataFrame:
    """A flag for each level but the first of each category that has few. They have no names."""
    texts = inputs.select_dtypes(exclude="number")
    few = [each for _, each in texts.items() if each.nunique() <= _MOST_LEVELS]
    flags = [pd.get_dummies(each, drop_first=True) for each in few]
    return pd.DataFrame(np.hstack([np.empty((len(inputs), 0)), *flags]), inputs.index)


def _is_exact(relation: Relation, used: pd.DataFrame, result: pd.Series, is_product: bool) -> bool:
    """Whether a fit is too close to be a law of nature. A flag's column in `used` is blank."""
    is_number = used.notna().any().to_numpy()
    numbers, values = used.loc[relation.rows, is_number], result[relation.rows]
    if min(values.nunique(), len(numbers.drop_duplicates())) < _LEAST_VALUES:
        return False
    logarithms = np.log(values)
    if relation.misfit > _SHARE_OF_SPREAD * (logarithms - logarithms.median()).abs().median():
        return False

    # People work a column out with whole or half powers, or by adding, and then round it.
    weights = np.abs(relation.weights[is_number])
    plain = np.maximum(np.round(2 * weights), 1) / 2 if is_product else 1
    if (np.abs(weights - plain) > 0.04).any():
        return relation.misfit < _EXACT
    rounding = max(_relative_step(each) for each in [values, *(numbers[n] for n in numbers)])
    return relation.misfit < _EXACT + rounding


def last_digit(values: pd.Series) -> np.ndarray:
    """The worth of each value's last digit, by the decimals and the figures of its column."""
    sizes = values.abs().to_numpy()
    leading = 10.0 ** np.floor(np.log10(np.where(sizes > 0, sizes, 1)))

    def coarsest(units: np.ndarray) -> np.ndarray:
        steps = (units * 10.0**-digits for digits in range(10))
        whole = (s for s in steps if np.allclose(sizes / s, np.round(sizes / s), 0, 1e-4))
        return next(whole, units * 1e-10)

    return np.maximum(coarsest(np.ones(len(sizes))), coarsest(leading))


def _relative_step(values: pd.Series) -> float:
    return float(np.median(last_digit(values)) / max(values.abs().median(), 1e-30))
