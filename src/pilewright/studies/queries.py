"""Query new tests that are far from what the model in use and the other tests expect."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from pilewright.errors import Fault
from pilewright.learning.outliers import within_reach
from pilewright.studies.datasets import CheckedTests
from pilewright.studies.stored import StoredModel
from pilewright.studies.task import Task, get_task

QUERIED = "queried_test"
_FAR, _ALIKE = np.log(4), np.log(2)
"""A test this far from the model is queried, unless earlier ones of its source are so too."""


def query_tests(
    new: Sequence[CheckedTests],
    held: Sequence[CheckedTests],
    name: str,
    models: Sequence[StoredModel],
) -> list[tuple[str, Fault]]:
    """Each doubtful new test's id, or its row if it has none, with a fault that gives the figures.

    A test is doubtful if a value of it stands apart from all other tests and the model, or if it is
    far from the model as a whole, which catches a file whose tests all share one slip. So is a
    test with an input far past all others, which would stretch the tested range. `models` are the
    task's model in use and its reference model, if it has them.
    """
    task, files = get_task(name), [*held, *new]
    places = [place for file in files for place in file.rows.index]
    parts = [
        file.rows.assign(_place=start + np.arange(len(file.rows)), _id=file.ids.to_numpy())
        for file, start in zip(files, np.cumsum([0, *(len(f.rows) for f in files)]), strict=False)
    ]
    table = task.combine(parts, list(map(str, range(len(parts))))).table
    is_new = table["_place"] >= sum(len(file.rows) for file in held)
    apart, test = task.gross_errors(table), task.name_tests(table)
    expected, said = _expected(table, list(apart), task, models), dict[int, tuple[str, str]]()
    for target in apart:
        off = pd.Series(np.log(table[target] / expected[target]))
        level = off.groupby(test).transform("median")
        usual = (
            level.mask(is_new)
            .groupby(table.get("source", np.zeros(len(table))))
            .transform("median")
        )
        far = (level.abs() > _FAR) & ~((level - usual).abs() < _ALIKE)
        alone = (apart[target] != 0) & ~(off.abs() < _ALIKE)
        doubted = pd.DataFrame({"alone": alone, "off": off.abs(), "test": test})[
            is_new & (far | alone)
        ]
        for row in doubted.sort_values(["alone", "off"]).drop_duplicates("test", keep="last").index:
            said.setdefault(
                row, (target, _worded(table.at[row, target], off[row], apart.at[row, target]))
            )
    for row, column, tested in _lone_inputs(table, test, models):
        if is_new[row]:
            said.setdefault(
                row, (column, f"{table.at[row, column]:g}, where all other tests have {tested}")
            )

    found = {}
    for row, (column, text) in reversed(said.items()):
        (file, sheet, number), label = places[table.at[row, "_place"]], table.at[row, "_id"]
        text = f"{f'test {label}' if label else 'this test'} has {column} {text}"
        found[test[row]] = label or str(number), Fault(QUERIED, text, column, file, number, sheet)
    return sorted(found.values(), key=lambda query: (query[1].file, query[1].row))


def _lone_inputs(
    table: pd.DataFrame, test: np.ndarray, models: Sequence[StoredModel]
) -> Iterator[tuple[int, str, str]]:
    """The row and column of each input that is far past all others, with their range."""
    firsts = table[~pd.Series(test).duplicated()]
    spans = [
        s for model in models for some in model.predictor.tested_range().values() for s in some
    ]
    for column in dict.fromkeys(span.name for span in spans if span.name in table):
        known = [end for span in spans if span.name == column for end in (span.low, span.high)]
        values = firsts[column][firsts[column] > 0]
        for row in {values.idxmin(), values.idxmax()} if len(values) and min(known) > 0 else ():
            others = np.append(values.drop(row), known)
            if not within_reach(values[row], others):
                yield row, column, f"{others.min():.4g} to {others.max():.4g}"


def _expected(
    table: pd.DataFrame, targets: list[str], task: Task, models: Sequence[StoredModel]
) -> pd.DataFrame:
    """The first model's answers. Outside its range, a reference model's mechanics give the load."""
    cases = table.filter([column.name for column in task.inputs])
    found = pd.DataFrame(np.nan, table.index, targets)
    for model in models[:1]:
        found = model.predict(cases).reindex(columns=targets)
    for reference in models[1:]:
        found = found.fillna(reference.predict(cases, extrapolate=True)[targets[:1]])
    return found


def _worded(value: float, from_model: float, from_others: float) -> str:
    views = [("the model in use expects", from_model), ("the other tests suggest", from_others)]
    expected = " and ".join(
        f"{who} about {float(f'{value / np.exp(off):.2g}'):g}" for who, off in views if abs(off) > 0
    )
    return f"{value:g}, where {expected}"
