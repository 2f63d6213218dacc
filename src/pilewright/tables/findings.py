"""The sections of a table's report: the choice of a model, what it learned, and its formulas."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from pilewright.learning.formulas import Formula, ProductUnit
from pilewright.studies.evaluation import Results, score_predictions
from pilewright.studies.influence import SAMPLE, dependence_panel, importance, influence_charts
from pilewright.studies.sections import Panel, Section, Series, Table
from pilewright.tables.candidates import LABELS, SIMPLE
from pilewright.tables.choice import TableRegressor
from pilewright.tables.forms import Fit, Linear

_MOST_DRAWN = 12


def choice_section(results: Results, model: TableRegressor) -> Section:
    outer = score_predictions(results.predictions, ["method"])["log_error"]
    table = {
        "Candidate": list(LABELS.values()),
        "Log error when choosing": [model.errors_[name] for name in LABELS],
        "Log error, held out": outer[list(LABELS)].to_numpy(),
        "": ["registered" if name == model.choice_ else "" for name in LABELS],
    }
    said = f"The model to register is: {LABELS[model.choice_]}."
    if model.recipe.task.model != "best":
        said += " The settings ask for it."
    elif model.choice_ in SIMPLE:
        said += " The simple fit wins: neither the network nor the trees clearly beat it."
    how = (
        "The candidates are listed simplest first. Each takes over only if it cuts the "
        "error by over "
        "5%, and by over a standard error. That choice is made afresh inside each held-out fold, "
        "so the first line of the scores is that of the whole procedure. It is the one to quote: "
        "the best of the other lines owes part of its lead to luck."
    )
    cautions = [str(note) for note in results.plan.notes if note.code != "columns"]
    tables = [Table.of("The candidates", pd.DataFrame(table))]
    return Section("The choice of a model", [said, how], tables, summary=[said, *cautions])


def influence_section(results: Results, model: TableRegressor, rng: np.random.Generator) -> Section:
    layout = model.predictor_.layout
    table = results.dataset.table[layout.inputs].sample(frac=1, random_state=rng)
    drawn = dict.fromkeys([model.choice_, "power_law", "punn", "trees"])
    models = {LABELS[name]: model.parts_[name].predictor_.fit.predict for name in drawn}
    shares = {
        label: importance(predict, table.head(SAMPLE), layout.inputs, rng)
        for label, predict in models.items()
    }
    ranked = pd.DataFrame(shares, layout.inputs).sort_values(LABELS[model.choice_], ascending=False)
    top = ranked.head(_MOST_DRAWN)
    dependence = [
        dependence_panel(models, table, name, (name[:30], layout.target[:30]))
        for name in top.index
        if table[name].nunique() > 1
    ]
    places = [str(place + 1) for place in range(len(top))]
    bars = [Series.of(label, places, top[label], "bars") for label in top]
    charts = influence_charts(
        dependence, [Panel("", "Input, by its rank in the table", "Share of importance", bars)]
    )
    ranked = ranked.rename_axis("Input").reset_index().round(3)
    ranked.insert(0, "Rank", range(1, len(ranked) + 1))
    winners = pd.DataFrame(model.best_params_.values(), [LABELS[n] for n in model.best_params_])
    winners = winners.drop(columns="random_state").rename(columns=lambda n: n.replace("_", " "))
    text = (
        "These are the models fitted to all the tests. Each input is varied alone, which may make "
        "cases that could not exist, and inputs that move together share their "
        "importance by chance."
    )
    tables = [
        Table.of("Share of importance", ranked),
        Table.of("Winning settings", winners.reset_index(names="Model")),
    ]
    return Section("What the models learned", [text], tables, charts)


def formula_section(model: TableRegressor) -> Section:
    files, target = {}, model.predictor_.layout.target
    for name in ("power_law", "linear", "punn"):
        fit = model.parts_[name].predictor_.fit
        files[f"{name}_formula.txt"] = _formula(fit, target, str).text()
    fit = model.parts_["punn"].predictor_.fit
    files["punn_formula.tex"] = _formula(fit, target, _as_latex).latex()
    return Section("Formulas", ["Each is in the units of the table's own headers."], files=files)


def _formula(fit: Fit, target: str, worded: Callable[[str], str]) -> Formula:
    """A fit with no trees, as a sum of product units. A linear one has a unit for each term."""
    meanings = fit.encoding.meanings()
    symbols = [f"x_{place + 1}" for place in range(len(meanings))]
    if isinstance(fit.form, Linear):
        units = [ProductUnit(fit.form.intercept, {}, {})]
        units += [
            ProductUnit(w, {x: 1}, {}) for x, w in zip(symbols, fit.form.weights, strict=True)
        ]
    else:
        units = []
        for constant, *weights in fit.form.exponents:
            terms = list(zip(symbols, weights, meanings, strict=True))
            powers, rates = (
                {x: w for x, w, (_, power) in terms if power == kind} for kind in (True, False)
            )
            units.append(ProductUnit(float(np.exp(constant)), powers, rates))
    legend = dict(zip(symbols, (meaning for meaning, _ in meanings), strict=True)) | {"y": target}
    return Formula({symbol: worded(meaning) for symbol, meaning in legend.items()}, {"y": units})


def _as_latex(text: str) -> str:
    return re.sub(r"[\\{}$&#^_%~]", lambda found: f"\\symbol{{{ord(found[0])}}}", text)
