"""Made-up piles, and models fitted to simulated tests."""

from functools import cache

import numpy as np
import pandas as pd

from pilewright.piles import study as task
from pilewright.piles.fitted.estimators import PileRegressor
from pilewright.pipeline.project.config import compose, recipe

PILE = {
    "pile_id": "A",
    "installation": "driven",
    "material": "concrete",
    "diameter_m": 0.4,
    "length_m": 12.0,
    "n_shaft": 15.0,
    "n_base": 25.0,
    "silt_fraction": 0.1,
    "clay_fraction": 0.1,
}


def piles(**given):
    """One row, or as many as the longest of `given`."""
    return pd.DataFrame(PILE | given, range(max(map(np.size, given.values()), default=1)))


@cache
def smoke(*overrides):
    quick = ["experiment=smoke", "pile.trainer.bp_steps=20", "pile.calibration.bp_steps=15"]
    return recipe("pile", compose(None, [*quick, *overrides]).section("pile"))


@cache
def simulated():
    return task.load([]).table


def fit(table, *overrides, workspace=None):
    model = PileRegressor(smoke(*overrides).task)
    return model.fit(table.drop(columns="load_kn"), table["load_kn"], workspace)


@cache
def predictor(model="mechanics"):
    return fit(simulated(), f"pile.model={model}").predictor_
