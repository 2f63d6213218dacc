"""Prediction intervals from errors on held-out groups."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from pilewright.errors import InputError
from pilewright.learning.metrics import quantile

_SHARES = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class ErrorBand:
    """Held-out errors: percentiles of |ln(measured / predicted)|, and their number of groups."""

    percentiles: list[float]
    groups: int

    @classmethod
    def from_errors(
        cls, log_errors: np.ndarray, groups: ArrayLike, weights: np.ndarray | None = None
    ) -> "ErrorBand":
        weights = np.ones(len(log_errors)) if weights is None else weights
        percentiles = quantile(np.abs(log_errors), _SHARES, weights).tolist()
        return cls(percentiles, len(set(np.asarray(groups).tolist())))

    def half_width(self, level: float) -> float:
        """The interval's half-width in log terms: it is the prediction times exp(±half_width).

        As in conformal prediction the quantile is level (g + 1) / g, where g counts groups
        because errors within one are not independent. Past the largest error seen, the band
        grows as a normal distribution's would.
        """
        if not 0 < level < 1:
            raise InputError(f"level is {level}; give a share between 0 and 1, such as 0.9.")
        reach = self.groups / (self.groups + 1)
        if level <= reach:
            return float(np.interp(level / reach, _SHARES, self.percentiles))
        z = NormalDist().inv_cdf
        return self.percentiles[-1] * z((1 + level) / 2) / z((1 + reach) / 2)

    def around(self, predicted: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        factor = np.exp(self.half_width(level))
        return predicted / factor, predicted * factor
