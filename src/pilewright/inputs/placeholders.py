"""The numbers that loggers and databases write where nothing was measured, such as -9999."""

import numpy as np

_NINES = [
    float(f"{'9' * digits}.{'9' * decimals}") for digits in range(3, 8) for decimals in range(5)
]
NUMBERS = frozenset([*_NINES, *(-each for each in _NINES), -999.25, -32767.0, -32768.0])
"""999 and longer runs of nines, of either sign, and the voids of well logs and 16-bit loggers."""

_TEXTS = {
    text
    for number in NUMBERS
    for decimals in range(7)
    if float(text := f"{number:.{decimals}f}") == number
}
CELLS = NUMBERS | _TEXTS | {text.replace(".", ",") for text in _TEXTS}
"""The same as a table's cells may hold them, with either decimal mark."""


def blanked(values: np.ndarray) -> np.ndarray:
    """Numbers in the unit that they were written in, with NaN for each placeholder."""
    return np.where(np.isin(values, list(NUMBERS)), np.nan, values)
