"""Deliver a run folder to a store. Every step can be repeated, so a delivery can be resumed."""

import json
import math
import re
from collections.abc import Callable
from datetime import datetime

import pandas as pd
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, RunTag

from pilewright.learning.trials import FINAL, convergence, read_trials
from pilewright.studies.kinds import task_folder, tasks
from pilewright.studies.runs import RunFolder, RunRecord
from pilewright.studies.stored import StoredModel
from pilewright.tracking import descriptions, registry
from pilewright.tracking.address import current_user
from pilewright.tracking.ledger import ensure_registered_model
from pilewright.tracking.names import (
    CHALLENGER,
    MODEL,
    PROMOTIONS,
    Version,
    registered_name,
    trials_experiment,
)
from pilewright.tracking.packaging import package_model
from pilewright.tracking.store import Store, set_value
from pilewright.tracking.trial_runs import log_trial_runs
from pilewright.tracking.turns import delivery_turn

_LONGEST_DESCRIPTION = 5000
_ABOUT = "One run for each training. `pilewright compare` says whether two runs can be ranked."


def check_writable(store: Store) -> None:
    """Open every experiment, and describe each task's, which an account that only reads cannot."""
    store.experiment(PROMOTIONS)
    for task in tasks():
        store.experiment(trials_experiment(task))
        experiment = store.experiment(registered_name(task))
        set_value(store.client.set_experiment_tag, experiment, "mlflow.note.content", _ABOUT)


def deliver(store: Store, folder: RunFolder, note: Callable[[str], None]) -> Version:
    """Register a run in a store. Its version is made last, so that none is half written."""
    task = folder.record.task
    if not (version := registry.find_version(store, task, folder.key)):
        ensure_registered_model(store, task)
        with delivery_turn(store, folder, note):
            version = registry.find_version(store, task, folder.key) or _register(
                store, folder, note
            )
    if store.client.get_run(version.run_id).info.lifecycle_stage == "deleted":
        store.client.restore_run(version.run_id)
    set_value(store.client.set_tag, version.run_id, "version", version.number)
    _advance_challenger(store, task)
    return version


def _advance_challenger(store: Store, task: str) -> None:
    """Give the alias to the newest version, and look again in case another has just come."""
    while CHALLENGER not in (newest := registry.versions(store, task)[-1]).aliases:
        name, number = registered_name(task), str(newest.number)
        set_value(store.client.set_registered_model_alias, name, CHALLENGER, number)


def _register(store: Store, folder: RunFolder, note: Callable[[str], None]) -> Version:
    task, model = folder.record.task, StoredModel.load(folder.model())
    run, card = _find_or_start_run(store, folder), descriptions.model_card(model)
    run_id = run.info.run_id
    if run.info.status != "FINISHED":
        packaged = store.new_folder() / MODEL
        package_model(model, packaged)
        (packaged / "model_card.md").write_text(card, encoding="utf-8")
        trials = read_trials(folder.trials, FINAL)
        children = store.experiment(trials_experiment(task))
        description = descriptions.run_description(folder, run_id, children)
        store.client.log_batch(
            run_id,
            metrics=_metrics(folder.record, convergence(folder.trials), run.info.start_time),
            params=_params(folder.record),
            tags=[RunTag("mlflow.note.content", description)],
        )
        view = descriptions.scores_view(folder.record)
        set_value(store.client.set_experiment_tag, run.info.experiment_id, *view)
        store.client.log_inputs(run_id, [_dataset(folder.record)])
        store.client.log_artifacts(run_id, str(folder.path))
        store.client.log_artifacts(run_id, str(packaged), MODEL)
        log_trial_runs(store, children, run, trials, note)
        store.client.set_terminated(run_id)
    created = store.client.create_model_version(
        registered_name(task),
        f"runs:/{run_id}/{MODEL}",  # holds no path, so it outlives a move of the project
        run_id,
        tags=descriptions.identity_tags(folder) | {"run": run.info.run_name},
        description=card[:_LONGEST_DESCRIPTION],
    )
    return Version.of(task, created.version, run_id, created.tags, {})


def _find_or_start_run(store: Store, folder: RunFolder) -> Run:
    record = folder.record
    experiment = store.experiment(registered_name(record.task))
    if earlier := store.runs(experiment, f"tags.key = '{folder.key}'"):
        return earlier[0]
    tags = descriptions.identity_tags(folder) | {
        "task": record.task,
        "data_hash": record.data_hash,
        "splits_hash": record.splits_hash,
        "code_hash": record.code_hash,
        "overrides": " ".join(record.overrides),
        **({"note": record.note} if record.note else {}),
        "mlflow.user": current_user(),
        "mlflow.source.name": "pilewright",
        "mlflow.source.git.commit": record.git_commit,
    }
    time_ms = int(datetime.fromisoformat(record.trained_at).timestamp() * 1000)
    return store.client.create_run(experiment, time_ms, tags, descriptions.run_name(folder))


def _params(record: RunRecord) -> list[Param]:
    return [Param(name, str(value)) for name, value in descriptions.flat_settings(record).items()]


def _metrics(record: RunRecord, steps: pd.DataFrame, time_ms: int) -> list[Metric]:
    """A run's metrics, with one fixed time, so that sending them twice stores them once."""
    points = [(name, value, 0) for name, value in record.other_metrics.items()]
    points += [(name, value, 0) for name, value in descriptions.headline_scores(record).items()]
    points.append(("trials", record.trials, 0))
    for method, result in record.methods.items():
        prefix = "" if method == record.method else f"vs/{method}/"
        for target, scores in result.scores.items():
            points += [(f"{prefix}{target}/{name}", value, 0) for name, value in scores.items()]
    for step in steps.itertuples():
        points.append((f"search/{step.search}/best", step.best, step.iteration))
        points.append((f"search/{step.search}/mean", step.mean, step.iteration))
    return [
        Metric(re.sub(r"[^\w./ -]|(?<![^/])[./]|[/]$", "_", name), float(value), time_ms, int(step))
        for name, value, step in points
        if math.isfinite(value)
    ]


def _dataset(record: RunRecord) -> DatasetInput:
    dataset = Dataset(
        name=f"{'simulated' if record.simulated else 'measured'} {task_folder(record.task)}",
        digest=record.data_hash[:12],
        source_type="local",
        source=json.dumps({"uri": f"data/{task_folder(record.task)}"}),
        profile=json.dumps({"summary": record.data_summary}),
    )
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])
