"""The classical methods as estimators, so that they are scored as every other method is."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin

from pilewright.learning.workspace import Workspace
from pilewright.piles.models.published import AS_IN_PAPER, CLASSICAL, ClassicalMethod
from pilewright.studies.evaluation import Method


class ClassicalRegressor(RegressorMixin, BaseEstimator):
    """Predicts from the rows of a checked pile table, and learns nothing."""

    def __init__(self, method: ClassicalMethod) -> None:
        self.method = method

    def fit(
        self, X: pd.DataFrame, y: np.ndarray, workspace: Workspace | None = None
    ) -> "ClassicalRegressor":
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.method.load_kn(X)


def classical_methods() -> list[Method]:
    """Fleming and t-z with the paper's correlations and with the usual su, and Décourt."""
    usual = {f"{name}_usual": CLASSICAL[name] for name in AS_IN_PAPER}
    methods = CLASSICAL | AS_IN_PAPER | usual
    return [
        Method(name, method.label, "classical", ClassicalRegressor(method), ("load_kn",))
        for name, method in methods.items()
    ]
