"""A pile's part of the calculation sheet."""

from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from pilewright.inputs.units import shown
from pilewright.piles.design.answers import PileDesign
from pilewright.piles.fitted.capacity import CRITERIA, davisson_terms
from pilewright.piles.fitted.tested_range import installations
from pilewright.piles.mechanics import criteria
from pilewright.piles.models.published import CLASSICAL
from pilewright.reporting import log_summary, pile_summary
from pilewright.reporting.answers import verdict
from pilewright.reporting.figures import png
from pilewright.reporting.log_figure import log_png
from pilewright.reporting.quantities import INTERVAL, number, quantity, titled
from pilewright.reporting.sheet import Case, Picture, sheet
from pilewright.studies.nearest import nearest
from pilewright.studies.sections import Chart, Panel, Series, Style, Table


def pile_sheet(
    design: PileDesign, measured: pd.DataFrame | None, units: str, files: Sequence[str]
) -> str:
    """`measured` are the loading points of the project's own tests, if it has any."""
    design = design.distinct()
    return sheet(
        "Pile in axial compression",
        design.model,
        design.results,
        partial(_case, design, measured, units),
        partial(pile_summary.schedule, design, units),
        files,
    )


def _case(design: PileDesign, measured: pd.DataFrame | None, units: str, pile: pd.Series) -> Case:
    head = pile_summary.title(pile, units), pile["range_status"], verdict(pile)
    if pd.isna(pile["capacity_10pct_kn"]):
        return Case(*head)
    ground = design.grounds[pile.name]
    holes = ground.holes if ground else ()
    points = _along_curve(design, pile)
    classical = {method.label: method.load_kn(points) for method in CLASSICAL.values()}
    caption = "The weakest hole, with the tests of all" if len(holes) > 1 else "The ground"
    chart = _chart(design, pile, points, classical, units)
    comparisons = [
        pile_summary.curve(cast(pd.DataFrame, design.curves).loc[[pile.name]], units),
        _classical(points, classical, units),
    ]
    if measured is not None:
        comparisons.append(_nearest(design, measured, pile, units))
    return Case(
        *head,
        results=pile_summary.results(pile, units),
        inputs=pile_summary.inputs(pile, units),
        beside_inputs=ground
        and Picture(caption, log_png(ground, pile["diameter_m"], pile["length_m"], units)),
        below_inputs=Picture("Load against settlement", png(chart, size=(7.8, 3.4))),
        flags=pile_summary.warnings(design, pile),
        comparisons=[table for table in comparisons if table.rows],
        logs=[table for hole in holes for table in log_summary.tables(hole, units)],
        assumptions=pile_summary.assumptions(design, pile),
    )


def _along_curve(design: PileDesign, pile: pd.Series) -> pd.DataFrame:
    """The pile at many settlements, up to the later of its two capacities."""
    last_mm = max(pile[f"capacity_{key}_settlement_mm"] for key in CRITERIA)
    settlement_mm = 1.001 * last_mm * np.linspace(0, 1, 81) ** 2
    return design.piles.loc[[pile.name] * len(settlement_mm)].assign(settlement_mm=settlement_mm)


def _chart(
    design: PileDesign,
    pile: pd.Series,
    points: pd.DataFrame,
    classical: dict[str, np.ndarray],
    units: str,
) -> Chart:
    mm, kn = (shown(column, units).factor for column in ("settlement_mm", "load_kn"))
    model, at = (
        design.model.predict(points, extrapolate=design.extrapolate),
        points["settlement_mm"],
    )

    def series(label: str, x: Any, y: Any, style: Style, y2: Any = ()) -> Series:
        return Series.of(label, np.multiply(x, mm), np.multiply(y, kn), style, np.multiply(y2, kn))

    at_mm, ultimate_kn = [
        [pile[f"capacity_{key}{end}"] for key in CRITERIA] for end in ("_settlement_mm", "_kn")
    ]
    drawn = [
        series("Prediction", at, model["load_kn"], "line"),
        series(INTERVAL, at, model["load_kn_low"], "band", model["load_kn_high"]),
        *(series(label, at, load_kn, "dashed") for label, load_kn in classical.items()),
        series("Ultimate: Davisson, 10% D", at_mm, ultimate_kn, "measured"),
    ]
    if pd.notna(working_kn := pile.get("working_load_kn")):
        drawn.append(series("Working load", [0, at.max()], [working_kn] * 2, "guide"))
    if design.tests is not None:
        own = design.tests[design.tests["pile_id"] == pile.get("pile_id", "")]
        if len(own):
            drawn.append(series("Load test", own["settlement_mm"], own["load_kn"], "points"))
    x_label = titled("Settlement of the head", "settlement_mm", units)
    return Chart("curve", "", [Panel("", x_label, titled("Load", "load_kn", units), drawn)])


def _classical(points: pd.DataFrame, classical: dict[str, np.ndarray], units: str) -> Table:
    pile, at = points[:1], points["settlement_mm"]
    line = [float(term[0]) for term in davisson_terms(pile)]
    rows = []
    for method in CLASSICAL.values():
        limits, load_kn = method.resistance(pile), classical[method.label]
        capacities = (
            criteria.ten_percent(load_kn, at, pile["diameter_m"].iloc[0]),
            criteria.davisson(load_kn, at, *line),
        )
        loads = [
            limits.shaft_kn[0],
            limits.base_kn[0],
            *(each and each.load_kn for each in capacities),
        ]
        rows.append([method.label, *(number(load, "load_kn", units) for load in loads)])
    header = ["Method", "Shaft limit", "Base limit", "At 10% of the diameter", "Davisson"]
    return Table(titled("Classical methods: ultimate loads", "load_kn", units), header, rows)


def _nearest(design: PileDesign, measured: pd.DataFrame, pile: pd.Series, units: str) -> Table:
    tops = measured.sort_values("load_kn").drop_duplicates("pile_id", keep="last")
    alike = tops[installations(tops) == installations(design.piles.loc[[pile.name]])[0]]
    scales = {name: 0.3 * pile[name] for name in ("diameter_m", "length_m")}
    scales |= {name: 0.5 * pile[name] + 5 for name in ("n_shaft", "n_base")}
    columns = {
        "diameter_m": "Diameter",
        "length_m": "Length",
        "n_shaft": "N shaft",
        "n_base": "N base",
        "load_kn": "Loaded to",
        "settlement_mm": "Settled",
    }
    rows = [
        [test["pile_id"], test["material"], *(quantity(test[c], c, units) for c in columns)]
        for _, test in nearest(alike, pile, scales).iterrows()
    ]
    header = ["Test", "Material", *columns.values()]
    return Table("The nearest measured piles of this project", header, rows)
