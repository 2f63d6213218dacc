"""What MLflow's API cannot do for an embedded store, or does slowly, done in its SQLite tables."""

import json
import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from pilewright.errors import PilewrightError
from pilewright.tracking.names import PREFIX, STORED_MODEL, Version, registered_name


@dataclass(frozen=True)
class FinishedRun:
    name: str
    time_ms: int
    user: str
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]


def database_uri(database: Path) -> str:
    return f"sqlite:///{quote(database.as_posix(), safe='/:')}"


def artifact_folder(database: Path, experiment: str) -> Path:
    return database.parent / "artifacts" / experiment


@contextmanager
def _transaction(database: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
            yield connection
    except sqlite3.Error as error:
        raise PilewrightError(f"The store {database} cannot be used: {error}.") from error


def follow_move(database: Path) -> None:
    """Point the absolute artifact paths that MLflow stores to where the store is now."""
    with _transaction(database) as connection:
        ours = connection.execute(
            "SELECT experiment_id, name, artifact_location FROM experiments WHERE name LIKE ?",
            (f"{PREFIX}%",),
        ).fetchall()
        for experiment, name, old in ours:
            new = artifact_folder(database, name).as_uri()
            if old != new and old.endswith(f"/artifacts/{name}"):
                connection.execute(
                    "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                    (new, experiment),
                )
                connection.execute(
                    "UPDATE runs SET artifact_uri = replace(artifact_uri, ?, ?) "
                    "WHERE experiment_id = ?",
                    (old, new, experiment),
                )


def insert_runs(database: Path, experiment: str, runs: Sequence[FinishedRun]) -> None:
    """Add runs in one transaction, where the API takes three for each run.

    SQLite's statistics are then refreshed; without them a search of many runs takes minutes.
    """
    keyed = [(uuid.uuid4().hex, run) for run in runs]
    metrics = [(*item, run.time_ms, key) for key, run in keyed for item in run.metrics.items()]
    with _transaction(database) as connection:
        connection.executemany(
            "INSERT INTO runs (run_uuid, name, user_id, start_time, end_time, status, source_type, "
            "source_name, entry_point_name, source_version, lifecycle_stage, experiment_id, "
            "artifact_uri) SELECT ?, ?, ?, ?, ?, 'FINISHED', 'UNKNOWN', '', '', '', 'active', "
            "experiment_id, artifact_location || ? FROM experiments WHERE experiment_id = ?",
            [
                (key, run.name, run.user, run.time_ms, run.time_ms, f"/{key}/artifacts", experiment)
                for key, run in keyed
            ],
        )
        connection.executemany(
            "INSERT INTO params (key, value, run_uuid) VALUES (?, ?, ?)",
            [(*item, key) for key, run in keyed for item in run.params.items()],
        )
        connection.executemany(
            "INSERT INTO tags (key, value, run_uuid) VALUES (?, ?, ?)",
            [(*item, key) for key, run in keyed for item in run.tags.items()],
        )
        for table in ("metrics", "latest_metrics"):
            connection.executemany(
                f"INSERT INTO {table} (key, value, timestamp, run_uuid, step, is_nan) "
                "VALUES (?, ?, ?, ?, 0, 0)",
                metrics,
            )
        connection.execute("ANALYZE")


def read_registry(database: Path, task: str) -> tuple[list[Version], dict[str, int]]:
    """A task's versions and aliases, as `registry` gives them, without the wait for MLflow."""
    if not database.exists():
        return [], {}
    name = (registered_name(task),)
    with _transaction(database) as connection:
        query = "SELECT alias, version FROM registered_model_aliases WHERE name = ?"
        aliases = dict(connection.execute(query, name).fetchall())
        rows = connection.execute(
            "SELECT version, run_id, json_group_object(key, value) FROM model_versions "
            "JOIN model_version_tags USING (name, version) WHERE name = ? AND "
            "current_stage != 'Deleted_Internal' GROUP BY version HAVING max(key = 'key')",
            name,
        ).fetchall()
    return [Version.of(task, n, run, json.loads(tags), aliases) for n, run, tags in rows], aliases


def deleted_runs(database: Path, task: str) -> int:
    """How many of a task's trainings have been deleted, as the UI can do."""
    with _transaction(database) as connection:
        return connection.execute(
            "SELECT count(*) FROM runs JOIN experiments USING (experiment_id) "
            "WHERE experiments.name = ? AND runs.lifecycle_stage = 'deleted'",
            (registered_name(task),),
        ).fetchone()[0]


def model_folder(database: Path, version: Version) -> Path:
    run = artifact_folder(database, registered_name(version.task)) / version.run_id
    return run / "artifacts" / STORED_MODEL
