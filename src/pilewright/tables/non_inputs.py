"""Columns that are no inputs unless they are asked for: labels, origins, remarks and duplicates."""

import re
from itertools import combinations

import numpy as np
import pandas as pd

from pilewright.inputs.columns import is_remark
from pilewright.inputs.units import split_unit, words
from pilewright.tables.headers import filled_cells
from pilewright.tables.leakage import closeness, unit_kind

A_LABEL = "a label"
MOST_LEVELS = 30
_LABEL = re.compile("id|no|nr|num|number|name|label|code|index|row|serial|unnamed|key")
_THING = re.compile("test|case|specimen|sample|pile|anchor|footing|nail|run|record|of|[0-9]+")
_ORIGIN = re.compile("site|source|ref(erence)?|project|location|study|authors?|paper|lab")
_DATE = re.compile("date|year|timestamp|lat|lon")
_COORDINATE = re.compile("easting|northing|latitude|longitude")
_COMPARISON = re.compile("bias|error|residual")
_SAME, _SAME_KIND = 0.998, 0.98
"""The R² at which two inputs are one quantity: any two, and two stresses or two forces."""
_RELATED = 0.8
"""The rank correlation below which a pair needs no closer look."""
_LEAST_TESTS, _LEAST_VALUES, _MOST_TESTS = 10, 5, 2000


def why_no_input(name: str, texts: pd.DataFrame, numeric: bool, group: str | None) -> str:
    """Why a column is no input unless it is asked for, if there is a reason.

    A constant is an input, so that a case which differs from it is outside the tested range.
    """
    given = filled_cells(texts[name]) if numeric else texts[name].str.casefold()
    kinds, said = given.nunique(), words(name)

    def says(word: re.Pattern) -> bool:
        return any(map(word.fullmatch, said))

    def says_only(*allowed: re.Pattern) -> bool:
        return all(any(each.fullmatch(word) for each in allowed) for word in said)

    if is_remark(name):
        return "a remark"
    if says(_ORIGIN) and says_only(_ORIGIN, _LABEL, _THING):
        return "it says where a test is from" + ("" if group else ", so it may be the --group")
    if says(_COORDINATE) or (says(_DATE) and says_only(_DATE, _THING)):
        return "it says where or when a test was made"
    if kinds < 2 and (given != "").sum() <= 0.5 * len(texts):
        return "it is mostly blank"
    if numeric and says(_COMPARISON) and says_only(_COMPARISON, re.compile("model|pred.*|pct|.")):
        return "it sets a prediction against the measurement"
    if numeric:  # "Plasticity index" is no label, and nor is an ID of 0.65.
        values = pd.to_numeric(given, errors="coerce").dropna()
        whole = len(values) > len(given) / 2 and bool((values % 1 == 0).all())
        distinct = not values.reset_index(level=0).duplicated().any() and len(given) == len(texts)
        counts = whole and _counts_rows(values)
        named = says_only(_LABEL, _THING) and (whole or says(_THING))
        named = named or (whole and ("id" in said or (distinct and says(re.compile("n[or]|code")))))
    else:
        counts, named = kinds > 0.5 * len(texts), says_only(_LABEL, _THING) or "id" in said
    once_in_a_group = bool(group) and not texts[[group, name]].duplicated().any()
    named = named and (kinds > 5 or says(_LABEL) or (once_in_a_group and not numeric))
    if not split_unit(name)[1] and (counts or named):
        return A_LABEL
    if not numeric and kinds > min(MOST_LEVELS, 0.5 * len(texts)):
        return f"it has {kinds:,} different texts, which is too many for a category"
    if group and not numeric and texts[group].groupby(given).nunique().max() == 1:
        return f"each of its values is in one {group} alone"
    return ""


def _counts_rows(values: pd.Series) -> bool:
    """Whether whole numbers count the rows of the sheets that hold most of them."""
    sheets = (own.to_numpy() for _, own in values.groupby(level=0))
    return sum(len(own) for own in sheets if _is_count(own)) >= len(values) / 2


def _is_count(values: np.ndarray) -> bool:
    """Whether whole numbers are a count: in any order, or in order with some left out.

    One that starts again, as for each source, must be longer than the levels of a test series.
    """
    distinct, steps = len(set(values)), np.diff(values)
    if distinct > MOST_LEVELS and (steps == 1).mean() >= 0.75:
        return True
    if distinct < max(0.9 * len(values), _LEAST_VALUES):
        return False
    widest = 10 if len(values) > MOST_LEVELS else 2.5
    rises = len(values) >= _LEAST_TESTS and (steps > 0).all() and steps.mean() < widest
    return bool(rises or (np.diff(np.sort(values)) == 1).mean() >= 0.9)


def duplicates(numbers: pd.DataFrame) -> dict[str, str]:
    """Each input that is the same quantity as another, with the one to keep.

    A fit cannot tell such inputs apart, and may give them large powers of opposite sign. The one
    with the fewest blanks is kept, or else the first.
    """
    numbers = numbers.iloc[:: len(numbers) // _MOST_TESTS + 1]
    by_fullness = sorted(numbers, key=lambda name: -numbers[name].count())
    related = numbers.rank().corr().abs() > _RELATED
    found: dict[str, str] = {}
    for first, second in combinations(by_fullness, 2):
        if first in found or second in found or not related.at[first, second]:
            continue
        both = numbers[[first, second]].dropna()
        if len(both) < _LEAST_TESTS or both.nunique().min() < _LEAST_VALUES:
            continue
        ranks = both.rank()
        both = both.drop((ranks[first] - ranks[second]).abs().idxmax())  # It may be a slip.
        limit = _SAME_KIND if unit_kind(first) == unit_kind(second) != "" else _SAME
        if closeness(both[first], both[second]) > limit:
            found[second] = first
    return found
