"""The difference in held-out error between two models, test by test, whatever data each had."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
import pandas as pd

from pilewright.errors import PilewrightError
from pilewright.learning.metrics import log_errors, shares
from pilewright.pipeline.project.config import ErrorMetric
from pilewright.pipeline.project.data_versions import restore_data
from pilewright.pipeline.project.layout import Project
from pilewright.pipeline.project.provenance import md5
from pilewright.pipeline.training.preparation import prepare_as_recorded
from pilewright.studies.evaluation import HELD_OUT
from pilewright.studies.runs import RunFolder
from pilewright.studies.stored import StoredModel, reference_folder
from pilewright.studies.task import get_task

REFERENCE_ERRORS = "held_out.csv"
_RESAMPLES, _AT_ONCE, _LEAST_GROUPS = 4000, 100, 5


@dataclass(frozen=True)
class Difference:
    """The paired difference `error` - `base_error`, with its 95% interval. Negative is better.

    On `shared` tests both errors are held out. On `new` tests, which the base never had, its
    error is that of its final model. With under five groups there is no interval.
    """

    target: str
    on: Literal["shared", "new"]
    error: float
    base_error: float
    low: float | None
    high: float | None
    tests: int
    groups: int

    def __str__(self) -> str:
        interval = "" if self.low is None else f" ({self.low:+.3g} to {self.high:+.3g})"
        return f"{self.error - self.base_error:+.3g}{interval}"


@dataclass(frozen=True)
class Rival:
    """A model to compare with: a registered one with its `run`, or the reference model."""

    name: str
    model: StoredModel
    run: RunFolder | None = None

    @classmethod
    def reference(cls, task: str) -> "Rival":
        return cls("the reference model", StoredModel.load(reference_folder(task)))


def held_out(run: RunFolder) -> pd.DataFrame:
    """The registered method's held-out predictions, with each `ratio` of predicted to measured."""
    rows = run.predictions()
    rows = rows[(rows["scheme"] == HELD_OUT) & (rows["method"] == run.record.method)]
    return rows.assign(ratio=rows["predicted"] / rows["measured"])


def keyed_ratios(run: RunFolder, table: pd.DataFrame) -> pd.DataFrame:
    """A run's held-out ratios, each under a `key` that its row has in any data set."""
    rows = held_out(run)
    return rows[["target", "ratio"]].assign(key=_keys(table, rows, run.record.task))


def _keys(table: pd.DataFrame, rows: pd.DataFrame, task: str) -> list[str]:
    """A hash of each row's inputs and measurement, so that no change of a name hides it."""
    inputs = table.filter([column.name for column in get_task(task).inputs]).select_dtypes("number")
    texts = [" ".join(f"{value:.6g}" for value in row[~np.isnan(row)]) for row in inputs.to_numpy()]
    measured = zip(rows["row"], rows["target"], rows["measured"], strict=True)
    return [md5(f"{texts[row]} {target} {y:.6g}".encode())[:12] for row, target, y in measured]


def paired_differences(
    run: RunFolder, rival: Rival, metric: ErrorMetric, project: Project | None
) -> list[Difference]:
    """A run's error less a rival's, by target: on the tests that both had, and on the new ones.

    Unless both had the same data, the project must be able to get each one's files.
    """
    ours = held_out(run)
    if rival.run and rival.run.record.data_hash == run.record.data_hash:
        theirs = held_out(rival.run)
        ours["key"], theirs["key"] = ours["row"], theirs["row"]
        ours["case"], ours["on"] = ours.get("case", ours["row"]), "shared"  # Format 1 has no cases.
    else:
        table = _recorded_table(run, project)
        ours["key"] = _keys(table, ours, run.record.task)
        ours["case"] = get_task(run.record.task).name_tests(table)[ours["row"]]
        theirs = _ratios_of(rival, project)
        ours["on"] = np.where(ours["key"].isin(theirs["key"]), "shared", "new")
        theirs = pd.concat([theirs, _as_it_is(rival.model, ours[ours["on"] == "new"], table)])

    theirs = theirs[["target", "key", "ratio"]].drop_duplicates()
    pairs = ours.merge(theirs, on=["target", "key"], suffixes=("", "_b"))
    pairs["error"], pairs["base"] = (
        _errors(pairs["measured"].to_numpy(), pairs[name].to_numpy(), metric)
        for name in ("ratio", "ratio_b")
    )
    parts = pairs.sort_values("on", ascending=False, kind="stable").groupby(
        ["on", "target"], sort=False
    )
    return [_difference(rows) for _, rows in parts]


def _recorded_table(run: RunFolder, project: Project | None) -> pd.DataFrame:
    if not project:
        raise PilewrightError("Runs on different data are paired in a project that has their data.")
    with TemporaryDirectory() as folder:
        tests = prepare_as_recorded(run.record, restore_data(project, run.record, Path(folder)))
    if tests.dataset.hash != run.record.data_hash:
        raise PilewrightError("This release reads other tests from a run's files; train it again.")
    return tests.dataset.table


def _ratios_of(rival: Rival, project: Project | None) -> pd.DataFrame:
    if rival.run:
        return keyed_ratios(rival.run, _recorded_table(rival.run, project))
    path = reference_folder(rival.model.card.task) / REFERENCE_ERRORS
    return pd.read_csv(path, dtype={"key": str})


def _as_it_is(model: StoredModel, rows: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """A final model's ratios on some rows, extrapolated if need be, for the targets that it has."""
    rows = rows.drop_duplicates(["target", "key"])
    if rows.empty:
        return rows
    cases = table.iloc[rows["row"]].filter([c.name for c in get_task(model.card.task).inputs])
    answers = model.predict(cases.reset_index(drop=True), extrapolate=True)
    predicted = [answers.at[place, target] for place, target in enumerate(rows["target"])]
    return rows.assign(ratio=predicted / rows["measured"]).dropna(subset="ratio")


def _errors(measured: np.ndarray, ratio: np.ndarray, metric: ErrorMetric) -> np.ndarray:
    """Each prediction's error, whose mean is the metric."""
    errors = {
        "log_error": log_errors(measured, ratio * measured),
        "mean_error_pct": 100 * (ratio - 1),
        "mae": (ratio - 1) * measured,
    }
    return np.abs(errors[metric])


def _difference(rows: pd.DataFrame) -> Difference:
    """Each test counts once. The interval is a percentile bootstrap (Efron 1979) of whole groups.

    It draws groups because the errors within a site or a geometry are not independent.
    """
    weights = pd.Series(shares(rows["case"]), rows.index)
    totals = ((rows["error"] - rows["base"]) * weights).groupby(rows["group"]).sum().to_numpy()
    counts, low, high = weights.groupby(rows["group"]).sum().to_numpy(), None, None
    if len(totals) >= _LEAST_GROUPS:
        rng, means = np.random.default_rng(0), []
        for _ in range(_RESAMPLES // _AT_ONCE):
            drawn = rng.integers(len(totals), size=(_AT_ONCE, len(totals)))
            means.append(totals[drawn].sum(axis=1) / counts[drawn].sum(axis=1))
        low, high = np.quantile(means, [0.025, 0.975]).tolist()
    error, base = (float(np.average(rows[name], weights=weights)) for name in ("error", "base"))
    target, on = rows[["target", "on"]].iloc[0]
    return Difference(target, on, error, base, low, high, rows["case"].nunique(), len(totals))
