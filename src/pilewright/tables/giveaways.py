"""Find columns that give the target away: those worked out from it, or it from them."""

import re
from typing import TypeVar

import numpy as np
import pandas as pd

from pilewright.inputs.units import UNITS, split_unit, words

_ALL_BUT, _NEARLY = 0.998, 0.97
"""The R² at which a column is taken for the target: any column, or one that is named like it."""
_ROUNDING, _TOO_GOOD, _LEAST_TESTS, _MOST_TESTS = 0.01, 0.04, 10, 5000
Sampled = TypeVar("Sampled", pd.DataFrame, pd.Series)
_ESTIMATES = re.compile("pred|calc|estim|theor|model|method|formula")
_DERIVED = re.compile(
    "ratio|factor|norm|unit(?!.weight)|(?<![a-z])(per|over)(?![a-z])|error|resid|bias|specific"
    "|dimensionless"
)
_SIZES = {"diameter", "length", "width", "depth", "height", "area", "perimeter", "b", "d", "h", "l"}


def giveaways(inputs: pd.DataFrame, target: pd.Series) -> dict[str, str]:
    """Each such column, with the reason in words that follow its name."""
    inputs, target = _sample(inputs), _sample(target)
    found = {}
    for name, values in inputs.items():
        numeric = pd.api.types.is_numeric_dtype(values)
        if why := (_copy if numeric else _classes)(values, target):
            found[str(name)] = why
    numbers = inputs.select_dtypes("number").drop(columns=list(found), errors="ignore")
    numbers, kinds = numbers.loc[:, numbers.nunique() > 1], _kinds(inputs)
    # Columns with many blanks take turns, so that each has rows to be judged on.
    sparse = list(numbers.columns[numbers.count() <= 0.9 * len(numbers)])
    for turn in [[], *([name] for name in sparse), sparse]:
        some = numbers.drop(columns=[name for name in sparse if name not in turn])
        some = some.drop(columns=list(found), errors="ignore")
        if parts := _exact_terms(some, target, kinds[:, :0], logs=False):
            found |= dict.fromkeys(parts, f"is one of the parts that add up to {target.name}")
        some = some.loc[:, (some.min() > 0) & ~some.columns.isin(found)]
        while factors := _exact_terms(some, target, kinds, logs=True):
            if not (derived := _worked_out(factors, target)):
                break
            for name in derived:
                others = " and ".join(each for each in factors if each != name)
                so = "it" if len(derived) == 1 else "one of them"
                found[name] = f"gives {target.name} exactly with {others}, so {so} was worked out"
            some = some.drop(columns=derived)
    return found


def suspects(inputs: pd.DataFrame, target: pd.Series) -> dict[str, str]:
    """Forces, stresses and ratios with which a power law fits better than tests repeat.

    The cause may be an honest input in made-up data, so these call only for a warning.
    """
    inputs, target = _sample(inputs), _sample(target)
    numbers = inputs.select_dtypes("number")
    terms = numbers.apply(lambda each: np.log(each) if each.min() > 0 else each)
    found, kinds = {}, _kinds(inputs)
    for name in (n for n in numbers if _measures(n) or _DERIVED.search(n.lower())):
        rows = terms[name].notna().to_numpy()
        x, y = terms[rows].fillna(terms.median()).fillna(0), np.log(target[rows].to_numpy())
        if len(y) < 2 * (x.shape[1] + kinds.shape[1]):
            continue
        with_it, without = (
            np.median(np.abs(_fit(np.hstack([each, kinds[rows]]), y)[1]))
            for each in (x, x.drop(columns=name))
        )
        if with_it < min(_TOO_GOOD, without / 2):
            found[name] = (
                f"cuts the misfit from {without:.0%} to {with_it:.1%}, as if it were worked out "
                f"from {target.name}"
            )
    return found


def _sample(table: Sampled) -> Sampled:
    return table.iloc[:: len(table) // _MOST_TESTS + 1]


def _kinds(inputs: pd.DataFrame) -> np.ndarray:
    """A flag for each level of the categories with few, such as a shape that sets an area."""
    texts = inputs.select_dtypes(exclude="number")
    few = [pd.get_dummies(each, drop_first=True) for _, each in texts.items() if each.nunique() < 6]
    return np.hstack([np.empty((len(inputs), 0)), *few])


def _fit(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights and the residuals of least squares with a constant."""
    centred = x - x.mean(axis=0)
    weights = np.linalg.lstsq(centred, y - y.mean(), rcond=1e-9)[0]
    return weights, y - y.mean() - centred @ weights


def _worked_out(factors: list[str], target: pd.Series) -> list[str]:
    """Those factors of the target that may have come from it. Numbers alone cannot tell which."""
    possible = [name for name in factors if not _is_size(name)]
    named = [name for name in possible if _DERIVED.search(name.lower()) or _shared(name, target)]
    return named or possible


def _is_size(name: str) -> bool:
    plain, unit = split_unit(name)
    return UNITS[unit].measures in ("length", "area") or (not unit and {*words(plain)} <= _SIZES)


def _copy(values: pd.Series, target: pd.Series) -> str:
    x, y = values[values.notna()], target[values.notna()]
    if len(x) < _LEAST_TESTS or x.nunique() < 3 or y.nunique() < 3:
        return ""
    pairs = [(x.rank(), y.rank()), (np.log(x), np.log(y)) if x.min() > 0 else (x, y)]
    fit = max(np.corrcoef(a, b)[0, 1] ** 2 for a, b in pairs[len(x) < 2 * _LEAST_TESTS :])
    name = str(values.name)
    alike = _shared(name, target) or _measures(name) == _measures(str(target.name)) != ""
    limit = _NEARLY if alike and not _ESTIMATES.search(name.lower()) else _ALL_BUT
    return (
        (f"follows {target.name} so closely (R² {fit:.3f}) that it looks like the same measurement")
        if fit > limit
        else ""
    )


def _classes(values: pd.Series, target: pd.Series) -> str:
    spans = target.groupby(values).agg(["min", "max", "size"]).sort_values("min")
    apart = (spans["min"].to_numpy()[1:] > spans["max"].to_numpy()[:-1]).all()
    # Two kinds of foundation may well not overlap, but they would not meet without a gap.
    touch = (spans["min"].to_numpy()[1:] < 1.25 * spans["max"].to_numpy()[:-1]).all()
    sure = len(spans) > 1 and len(target) - spans["size"].max() >= _LEAST_TESTS
    return f"sorts {target.name} into bands" if apart and touch and sure else ""


def _exact_terms(
    numbers: pd.DataFrame, target: pd.Series, kinds: np.ndarray, logs: bool
) -> list[str]:
    """The columns whose sum is the target but for rounding or, with `logs`, whose product is."""
    rows, count = numbers.notna().all(axis=1).to_numpy(), numbers.shape[1]
    x, y = numbers[rows].to_numpy(), target[rows].to_numpy()
    if not count or len(y) < max(2 * count, _LEAST_TESTS):
        return []
    x, y = (np.log(x), np.log(y)) if logs else (x, y)
    enough = len(y) >= 2 * (count + kinds.shape[1])
    weights, residuals = _fit(np.hstack([x, kinds[rows]]) if enough else x, y)
    weights, scale = weights[:count], 1 if logs else y
    left, spread = (np.median(np.abs(each) / scale) for each in (residuals, y - np.median(y)))
    matter = np.abs(weights) * x.std(axis=0) > 0.03 * y.std()
    size = np.abs(weights[matter])
    whole = np.abs(2 * size - np.round(2 * size)) < 0.1 if logs else np.abs(size - 1) < 0.03
    rounding = max(map(_rounding, [target, *(numbers[name] for name in numbers.columns[matter])]))
    limit = min(_ROUNDING, 0.03 * spread, 0.002 + 3 * rounding)
    exact = left < limit and whole.all() and matter.sum() > 1
    return list(numbers.columns[matter]) if exact else []


def _rounding(values: pd.Series) -> float:
    """The median relative error that a column may have from the decimals that it was given."""
    values = values.dropna().abs()
    decimals = next((k for k in range(6) if np.allclose(values, values.round(k), rtol=1e-9)), 6)
    return float(10.0**-decimals / 4 / max(values.median(), 1e-30))


def _shared(name: str, target: pd.Series) -> bool:
    own, its = (
        {w for w in words(split_unit(str(each))[0]) if len(w) > 2} for each in (name, target.name)
    )
    return bool(own & its)


def _measures(name: str) -> str:
    """A column's kind of unit, if it is a force or a stress. Many inputs are lengths."""
    kind = UNITS[split_unit(name)[1]].measures
    return kind if kind in ("force", "stress") else ""
