"""A table's inputs as the features that models take, with the range that they were tested over."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilewright.studies.ranges import Span
from pilewright.tables.layout import Layout

_MARGIN, _MOST_BELOW = 0.05, 0.2
"""How far past its range an input is answered: a share of the range, and of a positive low end."""


@dataclass(frozen=True)
class Number:
    """A numeric input. One that was always positive enters a product as a power."""

    name: str
    low: float
    high: float
    median: float
    had_blanks: bool
    zero_as_low: bool = False
    """Whether a power takes a value of 0 or less, which has no logarithm, as the least tested."""

    @property
    def span(self) -> Span:
        margin = _MARGIN * (self.high - self.low)
        below = min(margin, _MOST_BELOW * self.low) if self.low > 0 else margin
        return Span(self.name, self.low, self.high, below, margin)


@dataclass(frozen=True)
class Category:
    """A category's `levels` as they were first written, and each one's share of the tests."""

    name: str
    levels: list[str]
    shares: list[float]

    def places(self, values: pd.Series) -> np.ndarray:
        """Each value's place among the levels, whatever its case, or -1."""
        known = {level.casefold(): place for place, level in enumerate(self.levels)}
        which, distinct = pd.factorize(values)
        return np.array([known.get(each.casefold(), -1) for each in distinct], dtype=int)[which]


@dataclass(frozen=True)
class Encoding:
    """Numbers, a flag for each that had blanks, and a flag for each level of each category.

    A blank number takes the median, and an unseen level the mix of those that were seen.
    """

    numbers: list[Number]
    categories: list[Category]

    @classmethod
    def of(cls, layout: Layout, tests: pd.DataFrame, zero_as_low: bool = True) -> "Encoding":
        numbers, categories = [], []
        for name in layout.numbers:
            low, high, median = tests[name].agg(["min", "max", "median"]).fillna(0).tolist()
            had_blanks = bool(tests[name].isna().any())
            numbers.append(Number(name, low, high, median, had_blanks, zero_as_low))
        for name in layout.categories:
            found = tests[name].groupby(tests[name].str.casefold()).agg(["first", "size"])
            shares = (found["size"] / len(tests)).tolist()
            categories.append(Category(name, found["first"].tolist(), shares))
        return cls(numbers, categories)

    def features(self, cases: pd.DataFrame | dict, logs: bool) -> np.ndarray:
        """(cases, features). With `logs`, a positive input gives its logarithm."""
        values = [np.asarray(cases[number.name], dtype=float) for number in self.numbers]
        columns = []
        for number, own in zip(self.numbers, values, strict=True):
            filled = np.where(np.isnan(own), number.median, own)
            positive = logs and number.low > 0
            if positive and number.zero_as_low:
                filled = np.where(filled > 0, filled, number.low)
            columns.append(np.log(np.maximum(filled, number.low / 1000)) if positive else filled)
        columns += [np.isnan(v) for n, v in zip(self.numbers, values, strict=True) if n.had_blanks]
        for category in self.categories:
            flags = np.vstack([np.eye(len(category.levels)), category.shares])
            columns += list(flags[category.places(cases[category.name])].T)
        return np.array(columns, dtype=float).T

    def meanings(self) -> list[tuple[str, bool]]:
        """What each feature stands for, and whether it enters a product as a power."""
        return [
            *((number.name, number.low > 0) for number in self.numbers),
            *(
                (f"1 if {n.name} is blank, and taken as {n.median:g}", False)
                for n in self.numbers
                if n.had_blanks
            ),
            *(
                (f"1 if {c.name} is {each or 'blank'}", False)
                for c in self.categories
                for each in c.levels
            ),
        ]


def standardised(features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The features about their means and over their spreads, with those. A constant one is 0."""
    mean, spread = features.mean(axis=0), features.std(axis=0)
    spread[np.ptp(features, axis=0) == 0] = np.inf
    return (features - mean) / spread, mean, spread
