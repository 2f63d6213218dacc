"""Runs side by side: what differs between them, and whether that made a difference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pilewright.errors import InputError
from pilewright.pipeline.project.settings import ErrorMetric
from pilewright.pipeline.registry.differences import Difference, paired_differences, why_unpaired
from pilewright.studies.runs import RunRecord
from pilewright.tracking import registry
from pilewright.tracking.descriptions import flat_settings
from pilewright.tracking.registry import Version
from pilewright.tracking.store import Store


@dataclass(frozen=True)
class ComparedRun:
    """`differences` are from the first run; there are none if `unpaired` gives a reason."""

    version: Version
    data: str
    scores: dict[str, dict[str, float]]
    unpaired: str
    differences: list[Difference]


@dataclass(frozen=True)
class Comparison:
    """`changes` holds each run's value of every setting, file or hash that is not common to all."""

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
