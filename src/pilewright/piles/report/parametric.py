"""The pile paper's parametric study (its Figures 14 to 20): load at 10% of the diameter."""

from typing import Any

import numpy as np
import pandas as pd

from pilewright.piles.data.cases import check_points
from pilewright.piles.models.protocol import PileModel
from pilewright.studies.evaluation import Results
from pilewright.studies.sections import Chart, Panel, Section, Series

_PILE = {
    "installation": "driven",
    "material": "concrete",
    "diameter_m": 0.6,
    "length_m": 11.0,
    "n_base": 25.0,
    "soil_class": "SP",
}
_INSTALLATIONS = {
    "Driven": {},
    "Bored dry": {"installation": "bored_dry"},
    "Bored wet": {"installation": "bored_wet"},
}
_SOILS = {"Sand": {}, "Silt": {"soil_class": "ML"}, "Clay": {"soil_class": "CL"}}
_STEEL_SHARE, _STEEL_MPA, _CIRCLE_M2 = 0.1, 2e5, np.pi * 0.6**2 / 4
_STEEL = {"axial_rigidity_mn": _STEEL_MPA * _STEEL_SHARE * _CIRCLE_M2}
_MATERIALS = {
    "Driven": {},
    "Closed steel pipe": _STEEL | {"material": "steel_pipe", "base_area_m2": _CIRCLE_M2},
    "Steel H": _STEEL | {"material": "h_steel", "base_area_m2": _STEEL_SHARE * _CIRCLE_M2},
}


def parametric_section(results: Results) -> Section:
    charts = []
    for name, fit in results.fitted.items():
        model = fit.predictor_.model
        caption = f"Load at 10% of the diameter: {model.label}"
        charts.append(Chart(f"parametric_{name}", caption, _panels(model), columns=3))
    text = (
        "As in the paper, one input varies about a driven concrete pile of 0.6 × 11 m in sand, "
        "where N grows evenly from 0 at the surface to its value at the base, 25 unless it varies. "
        f"Steel takes up {_STEEL_SHARE:.0%} of a steel pile's outline. Some cases lie outside the "
        "tested range. Where the tests cannot tell wet from dry boring, the two lines coincide."
    )
    return Section("Parametric study", [text], charts=charts)


def _panels(model: PileModel) -> list[Panel]:
    blows, slenderness, modulus_gpa = (np.linspace(*e, 19) for e in [(5, 50), (10, 40), (15, 60)])

    def panel(title: str, label: str, x: np.ndarray, lines: dict[str, Any], **given: Any) -> Panel:
        series = []
        for name, case in lines.items():
            load_kn = _capacity_kn(model, given | case)
            series.append(Series.of(name, x, load_kn, "dashed" if "wet" in name else "line"))
        return Panel(title, label, "Load (kN)", series)

    def by_blows(title: str, lines: dict[str, Any], **given: Any) -> Panel:
        return panel(title, "N at the base", blows, lines, n_base=blows, **given)

    diameters_m = 11 / slenderness
    return [
        by_blows("Installation", _INSTALLATIONS),
        *(by_blows(f"Soil, {name.lower()}", _SOILS, **how) for name, how in _INSTALLATIONS.items()),
        by_blows("Material: steel beside concrete", _MATERIALS),
        panel("Slenderness", "L / D, at 11 m", slenderness, _INSTALLATIONS, diameter_m=diameters_m),
        panel(
            "Stiffness", "Modulus (GPa)", modulus_gpa, _INSTALLATIONS, pile_modulus_gpa=modulus_gpa
        ),
    ]


def _capacity_kn(model: PileModel, case: dict[str, Any]) -> np.ndarray:
    piles = pd.DataFrame(_PILE | case)
    piles = piles.assign(n_shaft=piles["n_base"] / 2, settlement_mm=100 * piles["diameter_m"])
    return model.load_kn(check_points(piles))
