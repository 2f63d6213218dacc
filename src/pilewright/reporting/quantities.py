"""Numbers as results show them, in SI or US units. A column's name gives its unit."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from pilewright.inputs.units import shown

BLANK = "–"
INTERVAL = "90% interval"
_MOVEMENT = re.compile("(settlement|mobilisation)_mm")
_MOVEMENT_DECIMALS = {"si": 1, "us": 2}


def number(value: Any, column: str, units: str, *, figures: int = 3) -> str:
    """To so many significant figures, or fewer if exact, but never rounded past the point."""
    if pd.isna(value):
        return BLANK
    value *= shown(column, units).factor
    if math.isinf(value):
        return "failure"
    decimals = max(0, figures - 1 - math.floor(math.log10(abs(value) or 1)))
    if _MOVEMENT.search(column):
        decimals = min(decimals, _MOVEMENT_DECIMALS[units])
        if 0 < value < 0.5 * 10**-decimals:
            return f"under {10**-decimals:g}"
    exact = (fewer for fewer in range(decimals) if math.isclose(round(value, fewer), value))
    return f"{value:,.{next(exact, decimals)}f}"


def quantity(value: Any, column: str, units: str, *, figures: int = 3) -> str:
    """The number with its unit."""
    text = number(value, column, units, figures=figures)
    symbol = shown(column, units).symbol if text[-1].isdigit() else ""
    return text + symbol if symbol in ("", "%", "°") else f"{text} {symbol}"


def interval(row: Any, column: str, units: str) -> str:
    low, high = row[f"{column}_low"], row[f"{column}_high"]
    if pd.isna(low):
        return BLANK
    if math.isinf(high):
        return BLANK if math.isinf(low) else f"{quantity(low, column, units)} to failure"
    return f"{number(low, column, units)} to {quantity(high, column, units)}"


def width(value_m: float, units: str) -> str:
    """A diameter or a thickness, which in US units goes by inches."""
    return (
        quantity(value_m, "width_m", units)
        if units == "si"
        else quantity(1000 * value_m, "width_mm", units, figures=4)
    )


def depth(value_m: float, units: str) -> str:
    return f"{value_m * shown('depth_m', units).factor:.2f}"


def titled(label: str, column: str, units: str) -> str:
    return f"{label} ({shown(column, units).symbol})"


def converted(frame: pd.DataFrame, units: str) -> pd.DataFrame:
    """Numbers in these units, under names that say so. An infinite one is blank."""
    numeric = {name: shown(str(name), units) for name in frame.select_dtypes("float")}
    values = {name: frame[name].replace(np.inf, np.nan) * to.factor for name, to in numeric.items()}
    return frame.assign(**values).rename(columns={name: to.name for name, to in numeric.items()})


def records(frame: pd.DataFrame, units: str) -> list[dict[str, Any]]:
    """Rows for JSON, with None for a blank."""
    frame = converted(frame, units)
    return frame.astype(object).where(frame.notna(), None).to_dict("records")
