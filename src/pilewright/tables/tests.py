"""Read, name and combine the tests of a project's own task."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pilewright.errors import InputError, Note, place_name
from pilewright.inputs.cells import as_text
from pilewright.inputs.checking import InputTable
from pilewright.inputs.sheets import Sheet
from pilewright.inputs.tables import parse_sheet, sheets_with
from pilewright.studies.datasets import CheckedTests, Dataset
from pilewright.studies.names import own_ids
from pilewright.tables.layout import ID, Layout

_MISSING_CODES = [-999.25, *(sign * (10**digits - 1) for sign in (-1, 1) for digits in range(3, 7))]


def read_tests(layout: Layout, sheets: Sequence[Sheet], source: str, **_: object) -> CheckedTests:
    """The checked rows of every sheet that has the task's columns."""
    tables = [
        parse_sheet(sheet, layout.test_columns)
        for sheet in sheets_with(sheets, layout.test_columns)
    ]
    rows = pd.concat([_all_columns(table) for table in tables])
    rows = rows.astype(dict.fromkeys(rows.select_dtypes(object, exclude="str"), "str"))
    _refuse_shorthand(layout, rows)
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
        "name": names.mask(names.duplicated(keep=False), "").to_numpy(dtype=object),
    }
    ignored = [header for table in tables for header in table.ignored]
    prints = pd.DataFrame(fingerprints, rows.index)
    return CheckedTests(rows, prints, ignored, ids_are_groups=layout.group == ID)


def _all_columns(table: InputTable) -> pd.DataFrame:
    """A table's rows, with the columns that the task does not know as text, so none is lost."""
    rows = table.frame().set_axis(table.places)
    for name, cells in table.others.items():
        if str(name) and name not in rows:
            rows[str(name)] = pd.array(list(map(as_text, cells)), dtype="str")
    return rows


def _refuse_shorthand(layout: Layout, rows: pd.DataFrame) -> None:
    """Refuse what a person would understand, and a model would take at its word."""

    def refuse(wrong: pd.Series, text: str) -> None:
        file, sheet, row = wrong.index[wrong.to_numpy()][0]
        raise InputError(f"{place_name(file, sheet, [row])}: {text}.")

    for name in [*layout.numbers, layout.target]:
        coded = rows[name].isin(_MISSING_CODES)
        size, rest = rows[name].abs()[coded].min(), rows[name][~coded].abs()
        sure = (rows[name][coded] < 0).any() or (coded.sum() > 1 and rest.count() >= 10)
        if sure and not (5 * rest > size).any():
            refuse(
                coded,
                f"{name} is {rows[name][coded].iloc[0]:g}, which looks like a code for "
                "a missing value; leave such cells blank",
            )
    if layout.group:
        blank, groups = rows[layout.group] == "", rows[layout.group]
        if blank.mean() >= 0.5 and not blank.iloc[0] and groups[~blank].is_unique:
            refuse(
                blank,
                f"{layout.group} seems to be given only where it changes; fill it "
                "down to every row",
            )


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


def _labels(layout: Layout, rows: pd.DataFrame) -> pd.Series:
    """Each test's own id, with its group. A bare number may only count the rows of its file."""
    ids = own_ids(rows[ID])
    if layout.group in (None, ID):
        return ids.mask(ids.str.isdecimal(), "")
    return (ids + " of " + rows[layout.group]).mask(ids == "", "")


def combine(layout: Layout, parts: Sequence[pd.DataFrame], _: Sequence[str]) -> Dataset:
    rows = pd.concat(parts, ignore_index=True)
    used = [column.name for column in layout.test_columns if column.name not in layout.others]
    marks = [name for name in rows if name.startswith("_") and name not in used]  # a caller's own
    rows = rows[[*used, *marks]]
    measured = rows.dropna(subset=layout.target).reset_index(drop=True)
    return Dataset(measured, notes=describe(layout, rows))
