"""What a load test adds, measured on held-out sites."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from pilewright.learning.metrics import LABELS
from pilewright.learning.splits import Split
from pilewright.learning.workspace import Workspace
from pilewright.piles.fitted.estimators import PileRegressor, by_bp_alone
from pilewright.piles.fitted.predictor import PilePredictor
from pilewright.piles.fitted.tested_range import installations
from pilewright.piles.fitted.update import Update, first_half
from pilewright.piles.settings import TaskSettings
from pilewright.studies.evaluation import summarise
from pilewright.studies.sections import Section, Table
from pilewright.studies.settings import Recipe
from pilewright.studies.task import Results

_CASES = {
    "own_before": "Second half of each curve, with no test",
    "own_after": "The same, given the curve's first half",
    "site_before": "Whole curves at sites of several piles, with no test",
    "site_after": "The same, given the other piles' tests",
}
_METRICS = ["id", "r_rmse", "median_error_pct", "bias", "coverage"]


def update_section(results: Results, recipe: Recipe[TaskSettings], workspace: Workspace) -> Section:
    table = results.dataset.table
    jobs = [
        (
            workspace.within("update", fold=f"update/{repeat}/{fold}"),
            partial(_predict_fold, table, split, repeat, recipe),
        )
        for repeat, splits in enumerate(results.plan.schemes[0].repeats)
        for fold, split in enumerate(splits)
    ]
    folds = [rows for fold in workspace.run("Updates from load tests", jobs) for rows in fold]
    title = "Learning from a load test"
    if not folds:
        return Section(title, ["No pile has two readings or a neighbour, so no gain is measured."])
    rows = pd.concat(folds, ignore_index=True)
    scores = (
        summarise(rows, ["case"]).reindex(columns=_METRICS).reindex(list(_CASES)).dropna(how="all")
    )
    shown = scores.rename(columns=LABELS)
    shown.insert(0, "Piles", rows.groupby("case")["pile_id"].nunique())
    shown["Median high / low"] = (rows["high"] / rows["low"]).groupby(rows["case"]).median()
    text = (
        "On the same held-out sites, with the model refitted in each fold by BP alone. Other piles "
        "count if they share the site and the installation. Where a site is only a stand-in, such "
        "as a publication, they tell less than true neighbours would."
    )
    metrics = {
        f"update.{case}.{metric}": float(scores.loc[case, metric])
        for case in scores.index
        for metric in ("median_error_pct", "coverage")
    }
    frame = shown.rename(index=_CASES).reset_index(names="Predicted")
    return Section(title, [text], [Table.of("Before and after a test", frame)], metrics=metrics)


def _predict_fold(
    table: pd.DataFrame,
    split: Split,
    repeat: int,
    recipe: Recipe[TaskSettings],
    workspace: Workspace,
) -> list[pd.DataFrame]:
    training, held = table.iloc[split[0]], table.iloc[split[1]]
    model = PileRegressor(by_bp_alone(recipe.task), recipe.seed)
    before = model.fit(training, training["load_kn"], workspace).predictor_
    unaided, found = _predict(before, held, recipe.evaluation.level), []

    def compare(case: str, update: Update, points: pd.DataFrame) -> None:
        updated = _predict(replace(before, update=update), points, recipe.evaluation.level)
        for when, rows in (("before", unaided.loc[points.index]), ("after", updated)):
            found.append(rows.assign(case=f"{case}_{when}", repeat=repeat))

    for _, site in held.groupby([held["site_id"], installations(held)]):
        curves = site[site.duplicated("pile_id", keep=False)]
        if len(curves):
            early = first_half(curves)
            compare("own", Update.learn(before.curve, curves[early], correlation=0), curves[~early])
        for name, points in site.groupby("pile_id"):
            if len(others := site[site["pile_id"] != name]):
                compare("site", Update.learn(before.curve, others), points)
    return found


def _predict(predictor: PilePredictor, points: pd.DataFrame, level: float) -> pd.DataFrame:
    settlement_mm = np.asarray(points["settlement_mm"])
    curves = predictor.forecast(points, level).curves().values()
    predicted, low, high = (load_at(settlement_mm) for load_at in curves)
    measured = {"pile_id": points["pile_id"], "measured": points["load_kn"]}
    return pd.DataFrame(measured | {"predicted": predicted, "low": low, "high": high})
