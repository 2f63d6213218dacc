"""Find the few columns of a table that give another almost exactly, as a product or as a sum."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilewright.learning.relations import Relation, close_relations

_EXACT, _ROUNDED, _COARSE = 0.005, 0.02, 0.06
"""The misfit that is exact for any weights, and the most that rounding may explain: of all the
columns together, and of one that is coarse."""
_SHARE_OF_SPREAD = 0.05
_LEAST_VALUES, _MOST_ROUNDED = 8, 3
_MOST_ROWS, _MOST_LEVELS, _MOST_SHIFTED = 240, 5, 25


@dataclass(frozen=True)
class ExactFormula:
    """The numeric `columns` that give another: as a product of their powers, or else as a sum.

    It holds more closely than those in `unrounded` are written, so they were not worked out.
    """

    columns: list[str]
    is_product: bool
    unrounded: list[str]


def exact_formula(inputs: pd.DataFrame, result: pd.Series) -> ExactFormula | None:
    """The shortest formula that gives `result` in most of the rows that have its columns.

    A product may have another constant for a category's level, as a shape sets an area.
    """
    positive = np.flatnonzero(result > 0)
    rows = np.random.default_rng(0).permutation(positive)[:_MOST_ROWS]
    inputs, result = inputs.iloc[rows], result.iloc[rows]
    numbers = inputs.select_dtypes("number")
    logarithms = pd.concat([_factors(numbers), level_flags(inputs)], axis=1)
    values = result.to_numpy()

    found = []
    for is_product, terms, wanted, scale in (
        (True, logarithms, np.log(values), np.ones(len(values))),
        (False, numbers, values, values),
    ):
        terms = terms.loc[:, (terms.nunique() > 1).to_numpy()]
        for relation in close_relations(terms.to_numpy(float), wanted, scale, _COARSE):
            names = terms.columns[list(relation.terms)]
            used = numbers.reindex(columns=names)
            if not names.has_duplicates and _is_exact(relation, used, result, is_product):
                columns = [name for name in names if name in numbers]
                powers = (name for name in columns if numbers[name].min() > 0)
                steps = {name: _relative_step(numbers[name].dropna()) for name in powers}
                unrounded = [name for name in steps if relation.misfit < 0.05 * steps[name]]
                found.append(ExactFormula(columns, is_product, unrounded))
                break
    return min(found, key=lambda formula: len(formula.columns), default=None)


def _factors(numbers: pd.DataFrame) -> pd.DataFrame:
    """The logarithm of each factor that a column may stand for, under that column's name.

    Besides x itself those are exp(x), as for a log ratio, and 1 + x or 1 - x, as for a deviation
    or a share, with x as a fraction or in per cent.
    """
    parts = [np.log(numbers.where(numbers > 0))]
    if numbers.shape[1] <= _MOST_SHIFTED:
        parts.append(numbers.loc[:, numbers.min() < 0])
        for whole in (1, 100):
            small = numbers.loc[:, numbers.abs().median().between(0.02 * whole, whole)] / whole
            parts += [np.log1p(each.loc[:, each.min() > -1]) for each in (small, -small)]
    return pd.concat(parts, axis=1)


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
    spread = (logarithms - logarithms.median()).abs().median()
    if relation.misfit > 2 * _SHARE_OF_SPREAD * spread:
        return False

    if is_product and is_number.all() and _is_one_rounded(used, result, relation.weights):
        return True
    if relation.misfit > _SHARE_OF_SPREAD * spread:
        return False

    # People work a column out with whole or half powers, or by adding, and then round it.
    weights = np.abs(relation.weights[is_number])
    plain = np.maximum(np.round(2 * weights), 1) / 2 if is_product else 1
    if (np.abs(weights - plain) > 0.04).any() or len(relation.terms) > _MOST_ROUNDED:
        return relation.misfit < _EXACT
    rounding = max(_relative_step(each) for each in [values, *(numbers[n] for n in numbers)])
    return relation.misfit < min(_EXACT + rounding, _ROUNDED)


def _is_one_rounded(numbers: pd.DataFrame, result: pd.Series, weights: np.ndarray) -> bool:
    """Whether a product of plain powers gives one of its columns to the last digit."""
    powers = np.round(2 * weights) / 2
    given = (numbers > 0).all(axis=1)
    numbers = numbers[given]
    if not powers.all() or len(numbers) < 3 * _LEAST_VALUES:
        return False
    residuals = np.log(result[given]) - np.log(numbers) @ powers
    sizes = (residuals - residuals.median()).abs()
    return any(
        (sizes < 0.6 * abs(power) * last_digit(numbers[name]) / numbers[name]).mean() > 0.9
        for name, power in zip(numbers, powers, strict=True)
    )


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
