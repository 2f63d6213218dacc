"""The fitted forms of a table's models, which answer with NumPy alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilewright.learning.trees import TreeEnsemble
from pilewright.learning.unit_layer import unit_outputs
from pilewright.tables.encoding import Encoding


@dataclass(frozen=True, eq=False)
class Linear:
    """A constant, plus each feature times its weight."""

    intercept: float
    weights: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.intercept + features @ self.weights


@dataclass(frozen=True, eq=False)
class Product:
    """A sum of product units, times the exponential of any `trees`. One unit is a power law.

    `exponents` are (units, 1 + features), and the first of each is the log of its coefficient.
    """

    exponents: np.ndarray
    trees: TreeEnsemble | None = None

    def predict(self, features: np.ndarray) -> np.ndarray:
        with_one = np.vstack([np.ones(len(features)), features.T])
        found = unit_outputs(self.exponents, with_one).sum(axis=0)
        return found * np.exp(self.trees.predict(features)) if self.trees else found


@dataclass(frozen=True, eq=False)
class Fit:
    """A form with the encoding that it was fitted to. No answer passes `least` or `most`."""

    encoding: Encoding
    form: Linear | Product
    least: float
    most: float

    def predict(self, cases: pd.DataFrame | dict) -> np.ndarray:
        features = self.encoding.features(cases, logs=isinstance(self.form, Product))
        return self.form.predict(features).clip(self.least, self.most)
