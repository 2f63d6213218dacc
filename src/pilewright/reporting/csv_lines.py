"""Lines of CSV, made by Arrow, in which no text can pass for a spreadsheet's formula."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = re.compile(r"^(?![+-]?[\d.,]+$)(?=\s*[=+\-@]|[\t\r])")
_FIGURES = 10


def header_line(names: Sequence[object]) -> bytes:
    return (",".join(map(_cell, names)) + "\n").encode()


def joined_lines(parts: Sequence[pd.DataFrame], rows: Sequence[np.ndarray]) -> bytes:
    """Lines that each join one of the `rows` of every part. A part's row is worded only once."""
    own = (
        pc.binary_join_element_wise(*(_texts(cells) for _, cells in part.items()), ",")
        for part in parts
    )
    lines = pc.binary_join_element_wise(
        *(each.take(r) for each, r in zip(own, rows, strict=True)), ","
    )
    return b"\n".join([*lines.cast(pa.binary()).to_pylist(), b""])


def _texts(cells: pd.Series) -> pa.Array:
    if cells.dtype.kind != "f":
        which, different = pd.factorize(cells, use_na_sentinel=False)
        return pa.array([_cell(each) for each in different], pa.string()).take(which)
    values = cells.to_numpy(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = 10.0 ** (_FIGURES - 1 - np.floor(np.log10(np.abs(values)))).clip(0, 22)
    return (
        pa.array(np.round(values * scale) / scale, from_pandas=True).cast(pa.string()).fill_null("")
    )


def _cell(value: object) -> str:
    text = (
        _FORMULA.sub("'", value)
        if isinstance(value, str)
        else ""
        if pd.isna(value) is True
        else str(value)
    )
    text = text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    return '"' + text.replace('"', '""') + '"' if re.search('[",\n\r]', text) else text
