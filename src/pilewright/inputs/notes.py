"""Notes on the rows of a table, held as an array with a tuple of `Note` for each row.

Adding two such arrays joins their notes row by row.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pilewright.errors import Note


def row_notes(count: int, marked: Mapping[Note, ArrayLike] | None = None) -> np.ndarray:
    """The notes of `count` rows. Each `marked` note goes on the rows where its mask is true."""
    notes, single = np.empty(count, dtype=object), np.empty(1, dtype=object)
    notes.fill(())
    for note, rows in (marked or {}).items():
        single[0] = (note,)
        notes[np.broadcast_to(rows, count)] += single
    return notes


def worded(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The table with the notes in these columns joined into text."""
    texts = {c: [" ".join([note.text for note in row]) for row in table[c].array] for c in columns}
    return table.assign(**{name: pd.array(text, dtype="str") for name, text in texts.items()})


def count_notes(marked: Mapping[Note, pd.Series]) -> list[Note]:
    """Each note whose mask marks some rows, with the number of them after its text."""
    return [Note(n.code, f"{n.text}: {rows.sum()}.") for n, rows in marked.items() if rows.any()]
