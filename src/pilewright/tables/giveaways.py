"""Find columns that give the target away: those worked out from it, or it from them."""

import re

import numpy as np
import pandas as pd

from pilewright.inputs.units import UNITS, split_unit, words

_ALL_BUT, _NEARLY = 0.998, 0.97
"""The R² at which a column is taken for the target: any column, or one that is named like it."""
_ROUNDING, _LEAST_TESTS, _MOST_TESTS = 0.01, 10, 5000
_ESTIMATES = re.compile("pred|calc|estim|theor|model|method|formula")
_DERIVED = re.compile(
    "ratio|factor|norm|unit(?!.weight)|(?<![a-z])(per|over)(?![a-z])|error|resid|bias|specific"
    "|dimensionless"
)
_SIZES = {"diameter", "length", "width", "depth", "height", "area", "perimeter", "b", "d", "h", "l"}


def giveaways(inputs: pd.DataFrame, target: pd.Series) -> dict[str, str]:
    """Each such column, with the reason in words that follow its name."""
    every = len(target) // _MOST_TESTS + 1
    inputs, target = inputs.iloc[::every], target.iloc[::every]
    found = {}
    for name, values in inputs.items():
        numeric = pd.api.types.is_numeric_dtype(values)
        if why := (_copy if numeric else _classes)(values, target):
            found[str(name)] = why
    numbers = inputs.select_dtypes("number").drop(columns=list(found), errors="ignore")
    numbers = numbers.loc[:, (numbers.count() > 0.7 * len(numbers)) & (numbers.nunique() > 1)]
    if parts := _exact_terms(numbers, target, logs=False):
        found |= dict.fromkeys(parts, f"is one of the parts that add up to {target.name}")
    numbers = numbers.loc[:, (numbers.min() > 0) & ~numbers.columns.isin(found)]
    while factors := _exact_terms(numbers, target, logs=True):
        suspects = _worked_out(factors, target)
        for name in suspects:
            others = " and ".join(each for each in factors if each != name)
            so = "it" if len(suspects) == 1 else "one of them"
            found[name] = f"gives {target.name} exactly with {others}, so {so} was worked out"
        numbers = numbers.drop(columns=suspects)
    return found


def _worked_out(factors: list[str], target: pd.Series) -> list[str]:
    """Those factors of the target that may have come from it. Numbers alone cannot tell which."""
    suspects = [name for name in factors if not _is_size(name)] or factors
    named = [name for name in suspects if _DERIVED.search(name.lower()) or _shared(name, target)]
    return named or suspects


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


def _exact_terms(numbers: pd.DataFrame, target: pd.Series, logs: bool) -> list[str]:
    """The columns whose sum is the target but for rounding or, with `logs`, whose product is."""
    rows = numbers.notna().all(axis=1)
    x, y = numbers[rows].to_numpy(), target[rows].to_numpy()
    if not x.shape[1] or len(y) < max(2 * x.shape[1], _LEAST_TESTS):
        return []
    x, y = (np.log(x), np.log(y)) if logs else (x, y)
    centred, scale = x - x.mean(axis=0), 1 if logs else y
    weights = np.linalg.lstsq(centred, y - y.mean(), rcond=1e-9)[0]
    left = np.median(np.abs(y - y.mean() - centred @ weights) / scale)
    spread = np.median(np.abs(y - np.median(y)) / scale)
    matter = np.abs(weights) * centred.std(axis=0) > 0.03 * y.std()
    size = np.abs(weights[matter])
    whole = np.abs(2 * size - np.round(2 * size)) < 0.1 if logs else np.abs(size - 1) < 0.03
    exact = left < min(_ROUNDING, 0.03 * spread) and whole.all() and matter.sum() > 1
    return list(numbers.columns[matter]) if exact else []


def _shared(name: str, target: pd.Series) -> bool:
    own, its = (
        {w for w in words(split_unit(str(each))[0]) if len(w) > 2} for each in (name, target.name)
    )
    return bool(own & its)


def _measures(name: str) -> str:
    """A column's kind of unit, if it is a force or a stress. Many inputs are lengths."""
    kind = UNITS[split_unit(name)[1]].measures
    return kind if kind in ("force", "stress") else ""
