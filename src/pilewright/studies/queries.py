"""Query new tests that are far from what the model in use and the other tests expect."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pilewright.errors import Fault
from pilewright.studies.datasets import CheckedTests
from pilewright.studies.stored import StoredModel
from pilewright.studies.task import get_task

QUERIED = "queried_test"
_FAR, _ALIKE = np.log(4), np.log(2)
"""A test this far from the model is queried, unless earlier ones of its source are so too."""


def query_tests(
    new: Sequence[CheckedTests],
    held: Sequence[CheckedTests],
    model: StoredModel,
    reference: StoredModel,
) -> list[tuple[str, Fault]]:
    """Each doubtful new test's id, or its row if it has none, with a fault that gives the figures.

    A test is doubtful if a value of it stands apart from all other tests and the model, or if it
    is far from the model as a whole.
    The second catches a file whose tests all share one slip.
    """
    task, files = get_task(model.card.task), [*held, *new]
    places = [place for file in files for place in file.rows.index]
    parts = [
        file.rows.assign(place=start + np.arange(len(file.rows)), id=file.ids.to_numpy())
        for file, start in zip(files, np.cumsum([0, *(len(f.rows) for f in files)]), strict=False)
    ]
    table = task.combine(parts, list(map(str, range(len(parts))))).table
    is_new = table["place"] >= sum(len(file.rows) for file in held)
    apart, test = task.gross_errors(table), task.name_tests(table)
    expected, found = _expected(table, list(apart), model, reference), {}
    for target in apart:
        off = pd.Series(np.log(table[target] / expected[target]))
        level = off.groupby(test).transform("median")
        usual = level.mask(is_new).groupby(table["source"]).transform("median")
        far = (level.abs() > _FAR) & ~((level - usual).abs() < _ALIKE)
        alone = (apart[target] != 0) & ~(off.abs() < _ALIKE)
        worst_first = table.assign(alone=alone, off=off.abs()).sort_values(["alone", "off"])[::-1]
        for row in worst_first.index[(is_new & (far | alone))[worst_first.index]]:
            if test[row] not in found:
                file, sheet, number = places[table.at[row, "place"]]
                name = table.at[row, "id"]
                text = _worded(name, target, table.at[row, target], off[row], apart.at[row, target])
                found[test[row]] = (
                    name or str(number),
                    Fault(QUERIED, text, target, file, number, sheet),
                )
    return sorted(found.values(), key=lambda query: (query[1].file, query[1].row))


def _expected(
    table: pd.DataFrame, targets: list[str], model: StoredModel, reference: StoredModel
) -> pd.DataFrame:
    """The model's answers. Outside its range, the reference model's mechanics give the load."""
    cases = table.filter([column.name for column in get_task(model.card.task).inputs])
    load = reference.predict(cases, extrapolate=True)[targets[:1]]
    return model.predict(cases)[targets].fillna(load)


def _worded(name: str, target: str, value: float, from_model: float, from_others: float) -> str:
    views = [("the model in use expects", from_model), ("the other tests suggest", from_others)]
    expected = " and ".join(
        f"{who} about {float(f'{value / np.exp(off):.2g}'):g}" for who, off in views if abs(off) > 0
    )
    return f"{f'test {name}' if name else 'this test'} has {target} {value:g}, where {expected}"
