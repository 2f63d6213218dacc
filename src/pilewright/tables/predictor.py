"""A table's fitted model with its interval and range check: what is stored and used."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from pilewright.errors import Note
from pilewright.inputs.checking import InputTable
from pilewright.inputs.columns import Column
from pilewright.inputs.notes import row_notes
from pilewright.inputs.tables import check_frame
from pilewright.learning.intervals import ErrorBand
from pilewright.studies.predictor import LEVEL, Answers, Check, Estimate
from pilewright.studies.ranges import INSIDE, MARGIN, OUTSIDE, Span, check_range
from pilewright.studies.stored import from_plain
from pilewright.tables.forms import Fit
from pilewright.tables.layout import Layout


@dataclass(frozen=True)
class TablePredictor:
    """A fit to some number of `tests`, with its errors on groups that it had not seen."""

    layout: Layout
    fit: Fit
    band: ErrorBand
    tests: int

    @property
    def test_columns(self) -> tuple[Column, ...]:
        return self.layout.test_columns

    def answer(
        self, cases: pd.DataFrame, *, level: float = LEVEL, extrapolate: bool = False
    ) -> Answers:
        return self.answers(check_frame(cases, self.layout.input_columns), level).guarded(
            extrapolate
        )

    def answers(self, table: InputTable, level: float = LEVEL) -> Answers:
        """The answers to a table that was read against the layout's inputs, not yet guarded."""
        table.faults.check()
        value, encoding = self.fit.predict(table.values), self.fit.encoding
        numbers = Estimate(value, *self.band.around(value, level)).columns(self.layout.target)
        spans = [number.span for number in encoding.numbers]
        status, notes = check_range({"": value} | table.values, spans)

        marked = {}
        for number in encoding.numbers:
            if (blank := np.isnan(table[number.name])).any():
                code = MARGIN if number.had_blanks else OUTSIDE
                said = "as in some tests" if number.had_blanks else "and no test lacked it"
                text = f"{number.name} is blank, {said}; the median is {number.median:.4g}."
                marked[Note(code, text, number.name)] = blank
        for category in encoding.categories:
            if (unseen := category.places(table[category.name]) < 0).any():
                seen = ", ".join(each or "blank" for each in category.levels)
                blank = np.asarray(table[category.name] == "")
                for said, rows in {"blank, and so ": blank, "": ~blank}.items():
                    text = f"{category.name} is {said}none of those tested: {seen}."
                    marked[Note(OUTSIDE, text, category.name)] = unseen & rows
        text = f"The fit leaves the reach of the measured {self.layout.target}."
        marked[Note(OUTSIDE, text)] = (value == self.fit.least) | (value == self.fit.most)
        for note, rows in marked.items():
            status[rows & ((status == INSIDE) | (note.code == OUTSIDE))] = note.code
        notes = notes + row_notes(len(value), marked)
        return Answers(
            numbers, status, notes, np.full(len(value), self.tests), row_notes(len(value))
        )

    def tested_range(self) -> dict[str, list[Span]]:
        return {"all tests": [number.span for number in self.fit.encoding.numbers]}

    def scope(self) -> dict[str, list[Span]]:
        levels = {
            f"cases whose {c.name} is {each or 'blank'}": list[Span]()
            for c in self.fit.encoding.categories
            for each in c.levels
        }
        return {"cases": self.tested_range()["all tests"]} | levels

    def physical_checks(self) -> list[Check]:
        """Nothing is known of the mechanics, but a typical case must have an answer."""
        status = self.answer(self.example()).range_status[0]
        return [Check("a typical case has an answer", status != OUTSIDE, f"it is {status}")]

    def example(self) -> pd.DataFrame:
        encoding = self.fit.encoding
        case: dict[str, Any] = {number.name: number.median for number in encoding.numbers}
        case |= {c.name: c.levels[int(np.argmax(c.shares))] for c in encoding.categories}
        return pd.DataFrame([case])

    def limits(self) -> list[str]:
        ungrouped = (
            "The tests have no groups, so near-repeats may flatter the scores and the interval."
        )
        return [
            "The model is a fit to one table, and knows no mechanics.",
            "Each input is checked alone, so an untested mix of tested values counts as inside.",
            "The interval is the same ratio of every answer.",
            *([] if self.layout.group else [ungrouped]),
        ]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "TablePredictor":
        return from_plain(cls, stored)
