"""The gates that a model passes to become champion. Each gives its figures."""

import math

import numpy as np

from pilewright.errors import PilewrightError
from pilewright.learning.metrics import LABELS
from pilewright.pipeline.project.config import Config, GateSettings
from pilewright.pipeline.project.data_versions import restore_data
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.registry.comparison import paired_differences, why_unpaired
from pilewright.studies.predictor import Check
from pilewright.studies.runs import RunFolder, RunRecord
from pilewright.studies.stored import StoredModel
from pilewright.tracking import registry
from pilewright.tracking.names import MODEL, STORED_MODEL, Version
from pilewright.tracking.packaging import check_in_clean_process
from pilewright.tracking.store import Store

_ROUNDING = 1e-9


def measured_data(record: RunRecord) -> Check:
    kind = "simulated: " if record.simulated else ""
    return Check("measured data", not record.simulated, kind + record.data_summary)


def beats_classical(record: RunRecord, settings: GateSettings) -> Check:
    """The gate that a model beats every classical method, on each target that they predict."""
    metric, verdicts, details = settings.metric, [], []
    for target, scores in record.methods[record.method].scores.items():
        rivals = [
            (result.scores[target][metric], result.label)
            for result in record.methods.values()
            if result.kind == "classical" and metric in result.scores.get(target, {})
        ]
        if rivals:
            (best, label), error = min(rivals), scores.get(metric, math.inf)
            verdicts.append(error < best)
            details.append(f"{target}: {LABELS[metric]} {error:.3g} against {best:.3g} by {label}")
    detail = "; ".join(details) or "no classical method was scored"
    return Check("beats classical methods", bool(verdicts) and all(verdicts), detail)


def coverage_in_range(record: RunRecord, settings: GateSettings) -> Check:
    level = record.config["evaluation"]["level"]
    low, high = level - settings.coverage_below, min(level + settings.coverage_above, 1)
    found = {
        target: scores.get("coverage", math.nan)
        for target, scores in record.methods[record.method].scores.items()
    }
    passed = all(low - _ROUNDING <= share <= high + _ROUNDING for share in found.values())
    figures = "; ".join(f"{target}: {share:.1%}" for target, share in found.items())
    limits = f"a {level:.0%} interval must hold {low:.0%} to {high:.0%}"
    return Check("interval coverage", passed, f"{figures} ({limits})")


def physical_checks(model: StoredModel) -> Check:
    checks = model.predictor.physical_checks()
    failed = [f"{check.name}: {check.detail}" for check in checks if not check.passed]
    detail = "; ".join(failed or [check.name for check in checks])
    return Check("physical checks", not failed, detail)


def score_gates(record: RunRecord, settings: GateSettings) -> list[Check]:
    """The gates that a run's record alone decides."""
    return [
        measured_data(record),
        beats_classical(record, settings),
        coverage_in_range(record, settings),
    ]


def model_gates(store: Store, version: Version) -> list[Check]:
    """The gates on the model as it comes back from the store."""
    artifacts = registry.download(store, version, MODEL).path
    model = StoredModel.load(artifacts / STORED_MODEL)
    return [physical_checks(model), check_in_clean_process(artifacts / MODEL, model)]


def no_worse_than(
    champion: int, run: RunFolder, project: Project, store: Store, config: Config
) -> Check:
    """The gate against the champion, whose recipe is trained again if the data or folds differ."""
    name, how = f"no worse than version {champion}", "same data and folds"
    if not (rival := registry.find_version(store, run.record.task, str(champion))):
        return Check(name, False, "Pilewright did not register it, so it has no scores to compare")
    settings, base = config.gates, registry.download_results(store, rival)
    if reason := why_unpaired(run.record, base.record):
        from pilewright.pipeline.training.run import retrain  # slow to import, and seldom needed

        how = f"{reason}, so its recipe was evaluated again"
        try:
            data = restore_data(project, run.record, store.new_folder())
            base = retrain(base.record, data, store.new_folder(), run.record, config.compute)
        except PilewrightError as error:
            return Check(name, False, f"its recipe cannot be evaluated on this run's data: {error}")
        if reason := why_unpaired(run.record, base.record):
            return Check(name, False, f"this release makes {reason} of the run; train it again")
    differences = paired_differences(run, base, settings.metric, np.random.default_rng(0))
    limit = 1 + settings.tolerance + _ROUNDING
    passed = all(found.error <= found.base_error * limit for found in differences)
    figures = "; ".join(
        f"{found.target}: {LABELS[settings.metric]} {found.error:.4g} against "
        f"{found.base_error:.4g}, a difference of {found}"
        for found in differences
    )
    allowed = f"; {100 * settings.tolerance:g}% more is allowed" if settings.tolerance else ""
    return Check(name, bool(differences) and passed, f"{figures} ({how}{allowed})")
