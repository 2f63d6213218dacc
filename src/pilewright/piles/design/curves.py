"""Piles' load-settlement curves as tables, with the published method's beside them."""

import numpy as np
import pandas as pd

from pilewright.inputs.notes import worded
from pilewright.piles.data.piles import NO_SOIL, Piles, Points
from pilewright.piles.design.assessment import Basis
from pilewright.piles.fitted.predictor import Forecast
from pilewright.piles.mechanics.fleming import Fleming
from pilewright.piles.models.published import published_curves, published_parts_kn
from pilewright.studies.predictor import Answers

_USUAL_MM = {
    "si": np.array([1, 2, 5, 10, 15, 25, 40, 60, 80, 100, 150.0]),
    "us": 25.4 * np.array([0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6]),
}


def answers_table(basis: Basis, answers: Answers, index: pd.Index) -> pd.DataFrame:
    """A predictor's answers, with no number outside the tested range unless that is asked for."""
    return basis.model.marked(answers.guarded(basis.extrapolate)).table(index)


def loads_at(basis: Basis, points: Points, method: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """The load at each of some points."""
    piles = points.piles
    loads = answers_table(basis, basis.predictor.loads(points), index)
    published = published_curves(piles, method, published_parts_kn(piles, method))
    return _with_published(loads, piles, published.load_kn(points.settlement_mm))


def usual_curves(
    basis: Basis, piles: Piles, forecast: Forecast, published: Fleming, index: pd.Index
) -> pd.DataFrame:
    """The loads of each pile at usual settlements, up to 10% of its diameter."""
    last_mm = 100 * piles.diameter_m[:, None]
    usual_mm = _USUAL_MM[basis.units]
    usual_mm = usual_mm[usual_mm < 0.99 * last_mm.max(initial=0)]
    wanted = np.hstack([usual_mm < 0.99 * last_mm, last_mm > 0])
    grid_mm = np.minimum(np.append(usual_mm, np.inf), last_mm)

    tables = []
    at_each = basis.predictor.curves(piles, grid_mm, forecast)
    for at_mm, answers in zip(grid_mm.T, at_each, strict=True):
        loads = answers_table(basis, answers, index)
        loads = _with_published(loads, piles, published.load_kn(at_mm))
        loads.insert(0, "settlement_mm", at_mm)
        tables.append(loads)
    rows, steps = np.nonzero(wanted)
    points = pd.concat(tables).iloc[steps * len(piles) + rows]
    notes = worded(tables[0], "notes", units=basis.units)["notes"]
    return worded(points, "range_note", units=basis.units).assign(notes=notes.array.take(rows))


def _with_published(loads: pd.DataFrame, piles: Piles, load_kn: np.ndarray) -> pd.DataFrame:
    blank = loads["load_kn"].isna() | (piles.soil.n_origin == NO_SOIL)
    loads.insert(3, "classical_load_kn", np.where(blank, np.nan, load_kn))
    return loads
