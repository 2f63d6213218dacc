"""The paired difference in held-out error between two trainings on the same data and folds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilewright.learning.metrics import log_errors
from pilewright.pipeline.project.settings import ErrorMetric
from pilewright.studies.evaluation import HELD_OUT
from pilewright.studies.runs import RunFolder, RunRecord

_RESAMPLES = 4000


@dataclass(frozen=True)
class Difference:
    """`error` less `base_error`, with its 95% interval. Below zero is better than the base."""

    target: str
    error: float
    base_error: float
    low: float
    high: float
    groups: int

    def __str__(self) -> str:
        return f"{self.error - self.base_error:+.3g} ({self.low:+.3g} to {self.high:+.3g})"


def why_unpaired(first: RunRecord, second: RunRecord) -> str:
    """Why two runs' scores cannot be ranked, or nothing if they can."""
    if first.data_hash != second.data_hash:
        return "different data"
    return "different folds" if first.splits_hash != second.splits_hash else ""


def paired_differences(
    run: RunFolder, base: RunFolder, metric: ErrorMetric, rng: np.random.Generator
) -> list[Difference]:
    """One for each target that both predict.

    The interval is a percentile bootstrap (Efron 1979) that draws whole groups, because the
    errors within a site or a geometry are not independent.
    """
    keys = ["target", "group", "repeat", "row"]
    pairs = _errors(run, metric).merge(_errors(base, metric), on=keys, suffixes=("", "_base"))
    differences = []
    for target, rows in pairs.groupby("target", sort=False):
        by_group = (rows["error"] - rows["error_base"]).groupby(rows["group"])
        totals, counts = by_group.sum().to_numpy(), by_group.size().to_numpy()
        drawn = rng.integers(len(totals), size=(_RESAMPLES, len(totals)))
        low, high = np.quantile(totals[drawn].sum(1) / counts[drawn].sum(1), [0.025, 0.975])
        means = (rows[name].mean(skipna=False) for name in ("error", "error_base"))
        error, base_error, low, high = map(float, (*means, low, high))
        differences.append(Difference(str(target), error, base_error, low, high, len(totals)))
    return differences


def _errors(run: RunFolder, metric: ErrorMetric) -> pd.DataFrame:
    """Each held-out prediction's error, whose mean is the metric."""
    rows = run.predictions()
    rows = rows[(rows["scheme"] == HELD_OUT) & (rows["method"] == run.record.method)]
    measured, predicted = rows["measured"].to_numpy(), rows["predicted"].to_numpy()
    errors = {
        "log_error": log_errors(measured, predicted),
        "mean_error_pct": 100 * (predicted - measured) / measured,
        "mae": predicted - measured,
    }
    return rows.assign(error=np.abs(errors[metric]))
