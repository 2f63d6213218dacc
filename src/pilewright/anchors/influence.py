"""How the fitted anchor models respond to their inputs: partial dependence and importance."""

import numpy as np
import pandas as pd

from pilewright.anchors.forms import CAPACITY, INPUTS, MOBILISATION, Form
from pilewright.studies.evaluation import Results
from pilewright.studies.sections import Chart, Panel, Section, Series, Table

TARGET_LABELS = {CAPACITY: "Capacity Qu (kN)", MOBILISATION: "Mobilisation up/D"}
_SYMBOLS = dict(zip(INPUTS, ["n", "S/D", "H/D", "Dr (%)"], strict=True))
_SAMPLE = 200


def partial_dependence(form: Form, tests: pd.DataFrame, name: str, grid: np.ndarray) -> np.ndarray:
    """The mean prediction over the tests, with one input set to each value of the grid."""
    varied = pd.concat([tests] * len(grid)).assign(**{name: np.repeat(grid, len(tests))})
    return form.predict(varied).reshape(len(grid), -1).mean(axis=1)


def importance(form: Form, tests: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """Each input's share of the squared change in ln(prediction) when it is shuffled."""
    copies = pd.concat([tests] * 10)
    before = form.predict(copies)
    after = [form.predict(copies.assign(**{n: rng.permutation(copies[n])})) for n in INPUTS]
    change = np.mean(np.log(np.array(after) / before) ** 2, axis=1)
    return change / (change.sum() or 1)


def influence_section(results: Results, rng: np.random.Generator) -> Section:
    shuffled = results.dataset.table.sample(frac=1, random_state=rng)
    fitted = {m.label: results.fitted[m.name] for m in results.plan.methods if m.kind == "learned"}
    dependence, shares, settings = [], [], []
    for target, title in results.plan.targets.items():
        table = shuffled.dropna(subset=target)
        tests = table.head(_SAMPLE)
        forms = {label: model.predictor_.forms[target] for label, model in fitted.items()}
        for name, symbol in _SYMBOLS.items():
            grid = np.linspace(table[name].min(), table[name].max(), 41)
            grid = np.unique(grid.round()) if name == "helix_count" else grid
            lines = [
                Series.of(label, grid, partial_dependence(form, tests, name, grid))
                for label, form in forms.items()
            ]
            dependence.append(Panel("", symbol, title, lines))
        bars = [
            Series.of(label, list(_SYMBOLS.values()), importance(form, tests, rng), "bars")
            for label, form in forms.items()
        ]
        shares.append(Panel(title, "", "Share of importance", bars))
        settings += [
            {"Model": label, "Target": title}
            | model.best_params_[target]
            | {"weight of the trees": getattr(forms[label], "tree_weight", 1.0)}
            for label, model in fitted.items()
        ]
    winners = pd.DataFrame(settings).drop(columns="random_state")
    winners.columns = winners.columns.str.replace("_", " ")
    text = (
        "These are the models fitted to all the tests. Each input is varied alone, which makes "
        "some anchors that could not be built. Read the curves as the models' behaviour, not as "
        "design charts: their vertical scales differ. The default model's trees have the weight "
        "that held-out tests support: at 0 they taught nothing, and the trend answers alone."
    )
    charts = [Chart("partial_dependence", "Partial dependence", dependence, columns=4)]
    charts.append(Chart("importance", "Importance: the effect of shuffling an input", shares))
    tables = [Table.of("Winning settings", winners)]
    return Section("What the models learned", [text], tables, charts)
