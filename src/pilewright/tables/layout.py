"""What each column of a task's tables is for."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pilewright.errors import InputError
from pilewright.inputs.columns import Column

ID = "test_id"
"""What the label column is called once it is read."""
_LARGEST = 1e30  # The trees work in single precision.
_POSITIVE = "errors are judged as ratios, so shift it, or blank it if it was not measured"


@dataclass(frozen=True)
class Layout:
    """A task's columns, by their headers. `others` are kept as text, and not learned from."""

    target: str
    group: str | None = None
    label: str | None = None
    numbers: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        names = [self.target, *filter(None, [self.group, self.label]), *self.inputs, *self.others]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"The column {twice[0]!r} has two roles; give it one.")
        if not self.inputs:
            raise InputError("No column is left as an input; name some with --inputs.")

    @property
    def inputs(self) -> list[str]:
        return [*self.numbers, *self.categories]

    def without(self, names: list[str]) -> "Layout":
        if unknown := [name for name in names if name not in self.inputs]:
            raise InputError(f"{unknown[0]!r} is no input; choose from {', '.join(self.inputs)}.")
        numbers, categories = (
            [n for n in own if n not in names] for own in (self.numbers, self.categories)
        )
        return replace(self, numbers=numbers, categories=categories, others=[*self.others, *names])

    @cached_property
    def input_columns(self) -> tuple[Column, ...]:
        """Each input must have its column, in which a cell may be blank."""
        numbers = (number_column(name, required=True) for name in self.numbers)
        return *numbers, *(text_column(name, required=True) for name in self.categories)

    @cached_property
    def test_columns(self) -> tuple[Column, ...]:
        target = replace(number_column(self.target, required=True), above=0, remedy=_POSITIVE)
        group = [text_column(self.group, required=True)] if self.group else []
        label = replace(text_column(ID), aliases=(self.label,) if self.label else ())
        labels = [] if self.group == ID else [label]
        others = (replace(text_column(name), unused=True) for name in self.others)
        return *labels, *group, *self.input_columns, target, *others

    def groups(self, table: pd.DataFrame) -> np.ndarray:
        """The group of each test. With no column for it, tests with the same inputs are one."""
        if self.group:
            return table[self.group].str.casefold().to_numpy(dtype=object)
        return (
            pd.util.hash_pandas_object(table[self.inputs], index=False)
            .astype("str")
            .to_numpy(dtype=object)
        )


def number_column(name: str, required: bool = False) -> Column:
    return Column(
        name,
        required=required,
        blanks=True,
        minor=not required,
        verbatim=True,
        low=-_LARGEST,
        high=_LARGEST,
    )


def text_column(name: str, required: bool = False) -> Column:
    return Column.text(name, required=required, blanks=True, minor=not required, verbatim=True)
