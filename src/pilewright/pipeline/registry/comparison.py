"""Runs side by side: what differs between them, and the paired difference in held-out error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pilewright.errors import InputError
from pilewright.learning.metrics import log_errors
from pilewright.pipeline.project.config import ErrorMetric
from pilewright.studies.evaluation import HELD_OUT
from pilewright.studies.runs import RunFolder, RunRecord
from pilewright.tracking import registry
from pilewright.tracking.descriptions import flat_settings
from pilewright.tracking.names import Version
from pilewright.tracking.store import Store

_RESAMPLES = 4000


@dataclass(frozen=True)
class Difference:
    """The paired difference `error` - `base_error`, with its 95% interval. Negative is better."""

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
    """The difference in held-out error between two runs, for each target that both predict.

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


@dataclass(frozen=True)
class ComparedRun:
    """One run of a comparison, with its `differences` from the first unless it is `unpaired`."""

    version: Version
    data: str
    scores: dict[str, dict[str, float]]
    unpaired: str
    differences: list[Difference]


@dataclass(frozen=True)
class Comparison:
    """Runs side by side. `changes` has each run's value of all that they do not share."""

    metric: ErrorMetric
    runs: list[ComparedRun]
    changes: dict[str, list[Any]]


def compare(store: Store, versions: Sequence[Version], metric: ErrorMetric) -> Comparison:
    if len(versions) < 2 or len({version.task for version in versions}) > 1:
        raise InputError(
            "Name two or more runs of one task, as in `pilewright compare anchor 1 2`."
        )
    folders = [registry.download_results(store, version) for version in versions]
    runs, base = [], folders[0]
    for version, folder in zip(versions, folders, strict=True):
        record = folder.record
        unpaired, differences = why_unpaired(record, base.record), []
        if folder is not base and not unpaired:
            differences = paired_differences(folder, base, metric, np.random.default_rng(0))
        scores = record.methods[record.method].scores
        runs.append(ComparedRun(version, record.data_summary, scores, unpaired, differences))
    facts = [_facts(folder.record) for folder in folders]
    table = {name: [each.get(name) for each in facts] for run in facts for name in run}
    changes = {name: row for name, row in table.items() if row.count(row[0]) < len(row)}
    return Comparison(metric, runs, changes)


def _facts(record: RunRecord) -> dict[str, Any]:
    hashes = {
        "data hash": record.data_hash,
        **{f"data file {name}": md5 for name, md5 in record.data_files.items()},
        "folds hash": record.splits_hash,
        "code hash": record.code_hash,
        "git commit": record.git_commit,
    }
    short = {name: value[:12] for name, value in hashes.items()}
    return {"method": record.method} | flat_settings(record) | short | record.versions
