"""A product-unit neural network for any table, as a scikit-learn regressor."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from pilewright.errors import InputError
from pilewright.learning.trainers import TrainerSettings, train
from pilewright.learning.unit_layer import point_blocks, unit_outputs
from pilewright.learning.workspace import Workspace

_EXPONENT_BOUND, _COEFFICIENT_BOUND = 3.0, 10.0


class ProductUnitRegressor(RegressorMixin, BaseEstimator):
    """y = intercept + the sum over units of coefficient × the product of x^power.

    A column that is positive throughout training enters as a power, so `predict` refuses a
    negative value in it. Any other column enters as exp(power × x). The loss is the mean squared
    error of the standardised target, plus `ridge` times the squared weights.

    `trainer` is "bp", "pso", "bp_pso_1" or "bp_pso_2"; it and the sizes that follow it are those
    of `TrainerSettings`. `random_state` is anything that `numpy.random.default_rng` takes.

    Fitted: `powers_` (units, columns), with `coef_`, `intercept_` and `loss_`. The coefficients
    apply to features less `centre_`, where a feature is ln x in the columns marked `positive_`.
    """

    def __init__(
        self,
        n_units: int = 3,
        *,
        ridge: float = 1e-6,
        trainer: str = "bp_pso_2",
        particles: int = 60,
        cycles: int = 3,
        swarm_iterations: int = 100,
        bp_steps: int = 20,
        random_state: int | np.random.Generator | None = None,
    ) -> None:
        self.n_units = n_units
        self.ridge = ridge
        self.trainer = trainer
        self.particles = particles
        self.cycles = cycles
        self.swarm_iterations = swarm_iterations
        self.bp_steps = bp_steps
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, workspace: Workspace | None = None
    ) -> "ProductUnitRegressor":
        settings = self._settings()
        inputs, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        target = target.astype(float)
        self.positive_ = inputs.min(axis=0) > 0
        features = self._features(inputs)
        self.centre_ = features.mean(axis=0)
        # An infinite scale silences a column that never varied.
        scale = np.where(self.positive_, 1, 3 * features.std(axis=0))
        scale[np.ptp(features, axis=0) == 0] = np.inf
        mean, spread = target.mean(), target.std() or 1.0
        problem = UnitSumProblem(
            ((features - self.centre_) / scale).T,
            (target - mean) / spread,
            self.n_units,
            self.ridge,
        )
        training = train(problem, settings, np.random.default_rng(self.random_state), workspace)
        exponents, coefficients, intercept = problem.unpack(training.position)
        self.powers_ = exponents / scale
        self.coef_, self.intercept_ = spread * coefficients, float(mean + spread * intercept)
        self.loss_ = training.loss
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        features = self._features(validate_data(self, X, dtype=np.float64, reset=False))
        return self.intercept_ + self.coef_ @ unit_outputs(
            self.powers_, (features - self.centre_).T
        )

    def _settings(self) -> TrainerSettings:
        if not (self.n_units >= 1 and self.ridge >= 0):
            raise InputError(
                f"n_units is {self.n_units} and ridge is {self.ridge}; "
                "give at least one unit, and a ridge of zero or more."
            )
        sizes = ("particles", "cycles", "swarm_iterations", "bp_steps")
        return TrainerSettings.model_validate(
            {"method": self.trainer} | {name: getattr(self, name) for name in sizes}
        )

    def _features(self, inputs: np.ndarray) -> np.ndarray:
        if len(negative := np.argwhere((inputs < 0) & self.positive_)):
            row, column = negative[0]
            raise InputError(
                f"Row {row}, column {column} is {inputs[row, column]:g}; that column was positive "
                "in training and is raised to a power, so give zero or more."
            )
        above_zero = np.maximum(inputs, np.finfo(float).tiny)
        return np.log(above_zero, out=inputs.copy(), where=self.positive_)


class UnitSumProblem:
    """Least squares on (features, points). A position: exponents, coefficients, intercept."""

    def __init__(self, features: np.ndarray, target: np.ndarray, units: int, ridge: float) -> None:
        self._features, self._target, self._units, self._ridge = features, target, units, ridge
        counts = [units * len(features), units + 1]
        self.high = np.repeat([_EXPONENT_BOUND, _COEFFICIENT_BOUND], counts)
        self.low = -self.high

    def unpack(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        split = -self._units - 1
        exponents = positions[..., :split].reshape(*positions.shape[:-1], self._units, -1)
        return exponents, positions[..., split:-1], positions[..., -1]

    def losses(self, positions: np.ndarray) -> np.ndarray:
        exponents, coefficients, intercepts = self.unpack(positions)
        squares = np.zeros(len(positions))
        for block in point_blocks(len(self._target)):
            sums = coefficients[:, None] @ unit_outputs(exponents, self._features[:, block])
            squares += ((sums[:, 0] + intercepts[:, None] - self._target[block]) ** 2).sum(axis=1)
        return squares / len(self._target) + self._ridge * (positions**2).sum(axis=1)

    def linearise(self, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        exponents, coefficients, intercept = self.unpack(position)
        outputs, points = unit_outputs(exponents, self._features), len(self._target)
        by_exponent = (coefficients[:, None] * outputs)[:, None] * self._features
        jacobian = np.vstack([by_exponent.reshape(-1, points), outputs, np.ones(points)]).T
        errors = coefficients @ outputs + intercept - self._target
        root_ridge = np.sqrt(self._ridge)
        return (
            np.concatenate([errors / np.sqrt(points), root_ridge * position]),
            np.vstack([jacobian / np.sqrt(points), root_ridge * np.eye(len(position))]),
        )
