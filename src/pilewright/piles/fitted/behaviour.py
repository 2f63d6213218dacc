"""Whether a fitted curve behaves as a pile must, tried on made-up piles over the tested range."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pilewright.piles.data.piles import Piles
from pilewright.piles.fitted.capacity import total
from pilewright.piles.fitted.tested_range import KindRange, PileRange
from pilewright.piles.models.protocol import PileModel
from pilewright.studies.predictor import Check

_GROWN = ("n_shaft", "n_base", "length_m", "diameter_m")
_STEPS = 5
_SETTLEMENTS_MM = np.append(0, np.geomspace(0.01, 1e6, 33))
_LEVEL_GAIN = 0.01  # The most that a level curve may gain over the last of those steps.


def typical_pile(kind: str, tested: KindRange, **given: float) -> dict[str, Any]:
    """A made-up pile in the middle of the tested range, but for what is `given`."""

    def middle(name: str) -> float:
        span = tested.span(name)
        centre = np.sqrt(span.low * span.high) if span.low > 0 else span.high / 2
        return given.get(name, float(f"{centre:.2g}"))

    circle_m2 = np.pi * middle("diameter_m") ** 2 / 4
    return {
        "installation": kind,
        "material": max(tested.piles, key=tested.piles.__getitem__),
        **{name: middle(name) for name in (*_GROWN[::-1], "silt_fraction", "clay_fraction")},
        "free_length_m": tested.span("free_length_m").low,
        "friction_length_m": middle("length_m"),
        "perimeter_m": np.pi * middle("diameter_m"),
        "base_area_m2": circle_m2 * min(tested.span("base_area_to_circle").high, 1),
        "axial_rigidity_mn": 1000 * circle_m2 * middle("rigidity_to_circle_gpa"),
        "high_plasticity": 0.0,
        "settlement_mm": 10 * middle("diameter_m") * min(middle("settlement_pct_of_diameter"), 2),
    }


def physical_checks(model: PileModel, known: PileRange) -> list[Check]:
    piles = pd.DataFrame(
        typical_pile(kind, tested, **dict(zip(_GROWN, values, strict=True)))
        for kind, tested in known.tested.items()
        for values in product(
            *(np.linspace(span.low, span.high, _STEPS) for span in map(tested.span, _GROWN))
        )
    )
    load_at = total(model.response(Piles.of(piles.assign(n_origin="spt"))))
    loads = np.array([load_at(np.full(len(piles), s)) for s in _SETTLEMENTS_MM])
    start, fall = float(np.abs(loads[0]).max()), _largest_fall(loads[1:], axis=0)
    gain = float(np.max(loads[-1] / loads[-2]) - 1)
    limits = loads[-1].reshape(-1, *[_STEPS] * len(_GROWN))
    rises, levels = bool(fall < 1e-9 and loads[1:].min() > 0), gain < _LEVEL_GAIN
    checks = [
        Check("the curve starts at zero", start == 0, f"the largest load there is {start:.3g} kN"),
        Check("the curve rises", rises, f"the largest fall is {fall:.1%}"),
        Check("the curve levels off", levels, f"far past failure it gains {gain:.1%} in a step"),
    ]
    for axis, name in enumerate(_GROWN, 1):
        lost, claim = _largest_fall(limits, axis), f"the limit never falls with {name}"
        checks.append(Check(claim, lost < 1e-6, f"the largest fall is {lost:.1%}"))
    return checks


def _largest_fall(loads: np.ndarray, axis: int) -> float:
    return float(np.max(1 - loads / np.maximum.accumulate(loads, axis=axis)))
