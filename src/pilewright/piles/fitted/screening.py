"""Find gross errors among load tests, such as a load typed ten times too high."""

import numpy as np
import pandas as pd

from pilewright.learning.metrics import log_errors
from pilewright.learning.outliers import gross_errors
from pilewright.piles.data.piles import LoadTests
from pilewright.piles.models.published import CLASSICAL

_READING_FACTOR, _PILE_FACTOR = 4, 3.5


def gross_load_errors(tests: LoadTests) -> np.ndarray:
    """For each point, the log of the factor by which it stands apart, or 0 if it does not.

    Loads are taken over Décourt's, which no test can move. A reading may stand apart from the two
    beside it on its curve, and a whole pile from its site and from all other piles.
    """
    ratios = log_errors(tests.load_kn, CLASSICAL["decourt"].load_kn(tests))
    of_reading = ratios - _beside(ratios, tests)
    of_reading[np.abs(of_reading) <= np.log(_READING_FACTOR)] = 0

    piles = tests.piles[np.unique(tests.pile, return_index=True)[1]]
    levels = pd.Series(ratios).groupby(tests.pile).median().to_numpy()
    terms = np.column_stack([piles.kind == "bored", np.log(piles.soil.n_shaft + 3)])
    of_pile = gross_errors(levels, terms, piles.site_id, np.log(_PILE_FACTOR))[tests.pile]
    return np.where(of_pile == 0, of_reading, of_pile)


def gross_errors_of(table: pd.DataFrame) -> pd.DataFrame:
    """The same for the rows of a data set."""
    return pd.DataFrame({"load_kn": gross_load_errors(LoadTests.of(table))}, table.index)


def _beside(values: np.ndarray, tests: LoadTests) -> np.ndarray:
    """The median of each value and its two neighbours on its curve, or the other one of a pair."""
    order = np.lexsort((tests.settlement_mm, tests.pile))
    pile, counts, place = tests.pile[order], np.bincount(tests.pile), np.arange(len(order))
    last = counts.cumsum()[pile] - 1
    first = last - counts[pile] + 1
    window = np.minimum(place - 1, last - 2)[:, None].clip(first[:, None]) + np.arange(3)
    window = np.where(counts[pile, None] < 3, (first + last - place)[:, None], window)
    return np.median(values[order][window], axis=1)[np.argsort(order)]
