"""The robust loss with which product units are fitted to load tests."""

import numpy as np

from pilewright.piles.data.piles import LoadTests
from pilewright.piles.models.settings import LossSettings

_ROBUST_LEVEL, _ROBUST_SHAPE = 0.3, 0.1  # Log errors past these count less than squared.


class CurveLoss:
    """A loss that is robust in log load, with each pile counting once, plus a prior.

    It is pseudo-Huber, on each point's error and on its departure from its pile's mean error. The
    tests must be in the order of their piles. `discounts` lower what some points count for.
    """

    def __init__(
        self, tests: LoadTests, settings: LossSettings, discounts: np.ndarray | float = 1.0
    ) -> None:
        self._log_load, self._counts = np.log(tests.load_kn), np.bincount(tests.pile)
        self._settings, self._shares = settings, discounts / self._counts[tests.pile]

    def of(self, log_load: np.ndarray, positions: np.ndarray) -> np.ndarray:
        errors = log_load - self._log_load
        level, shape = _huber(errors, _ROBUST_LEVEL), _huber(self._within(errors), _ROBUST_SHAPE)
        misfit = (level + self._settings.shape * shape) @ self._shares
        return (misfit + self._settings.pull * (positions**2).sum(axis=1)) / len(self._counts)

    def linearise(
        self, log_load: np.ndarray, slopes: np.ndarray, position: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Reweighted residuals and their Jacobian, from the slopes of log load by the position."""
        rows = np.vstack([log_load - self._log_load, slopes])
        within = self._within(rows)
        level = self._shares / np.hypot(1, rows[0] / _ROBUST_LEVEL)
        shape = self._shares / np.hypot(1, within[0] / _ROBUST_SHAPE) * self._settings.shape
        prior = np.vstack([position, np.eye(len(position))]) * np.sqrt(self._settings.pull)
        system = np.hstack([rows * np.sqrt(level), within * np.sqrt(shape), prior])
        return system[0], system[1:].T

    def _within(self, values: np.ndarray) -> np.ndarray:
        """Each point's value less its pile's mean, along the last axis."""
        totals = np.add.reduceat(values, self._counts.cumsum() - self._counts, axis=-1)
        return values - np.repeat(totals / self._counts, self._counts, axis=-1)


def _huber(errors: np.ndarray, scale: float) -> np.ndarray:
    return 2 * scale * (np.sqrt(scale**2 + errors**2) - scale)
