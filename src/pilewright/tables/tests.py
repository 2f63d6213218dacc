"""Read, name and combine the tests of a project's own task."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pilewright.errors import Note
from pilewright.inputs.sheets import Sheet
from pilewright.inputs.tables import parse_sheet, sheets_with
from pilewright.studies.datasets import CheckedTests, Dataset
from pilewright.tables.layout import ID, Layout


def read_tests(layout: Layout, sheets: Sequence[Sheet], source: str, **_: object) -> CheckedTests:
    """The checked rows of every sheet that has the task's columns."""
    tables = [
        parse_sheet(sheet, layout.test_columns)
        for sheet in sheets_with(sheets, layout.test_columns)
    ]
    rows = pd.concat([table.frame().set_axis(table.places) for table in tables])
    rows = rows.astype(dict.fromkeys(rows.select_dtypes(object, exclude="str"), "str"))
    # As they are stored, so that a file and its copy in data/ give the same tests.
    numbers = [*layout.numbers, layout.target]
    rows[numbers] = rows[numbers].map("{:.10g}".format).astype(float)
    said = rows[[*layout.inputs, layout.target]].copy()
    for name in layout.categories:
        said[name] = said[name].str.casefold()
    names = _labels(layout, rows)
    fingerprints = {
        "test": np.arange(len(rows)),
        "numbers": pd.util.hash_pandas_object(said, index=False).astype("str").to_numpy(),
        "name": names.mask(names.duplicated(keep=False), "").to_numpy(),
    }
    ignored = [header for table in tables for header in table.ignored]
    return CheckedTests(rows, pd.DataFrame(fingerprints, rows.index), ignored)


def describe(layout: Layout, rows: pd.DataFrame) -> list[Note]:
    """What becomes of each column's blanks."""
    fates = {layout.target: "Those tests are kept, and not learned from."}
    fates |= dict.fromkeys(layout.numbers, "Each takes the median, and the model is told so.")
    fates |= dict.fromkeys(layout.categories, "They make a category of their own.")
    fates |= {layout.group: "Those tests are held out as one group."} if layout.group else {}
    blanks = {name: int((rows[name].isna() | (rows[name] == "")).sum()) for name in fates}
    return [
        Note("blanks", f"Blanks in {name}: {count:,}. {fates[name]}", name)
        for name, count in blanks.items()
        if count
    ]


def test_names(layout: Layout, table: pd.DataFrame) -> np.ndarray:
    """Each test's label, with its group if it shares that, and its place if it still lacks one."""
    names = table[ID].mask(table[ID].duplicated(keep=False), _labels(layout, table))
    places = pd.Series([f"#{place + 1}" for place in range(len(table))], table.index)
    unclear = names.duplicated(keep=False) | (names == "")
    return names.mask(unclear, (names + " " + places).str.strip()).to_numpy(dtype=object)


def _labels(layout: Layout, rows: pd.DataFrame) -> pd.Series:
    if layout.group in (None, ID):
        return rows[ID]
    return (rows[ID] + " of " + rows[layout.group]).mask(rows[ID] == "", "")


def combine(layout: Layout, parts: Sequence[pd.DataFrame], _: Sequence[str]) -> Dataset:
    rows = pd.concat(parts, ignore_index=True).drop(columns=layout.others)
    measured = rows.dropna(subset=layout.target).reset_index(drop=True)
    return Dataset(measured, notes=describe(layout, rows))
