"""A fitted anchor model, with its intervals and its range check."""

from dataclasses import asdict, dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pilewright.anchors.classical import stress_kpa
from pilewright.anchors.forms import (
    CAPACITY,
    CONDITIONS,
    INPUTS,
    MOBILISATION,
    Form,
)
from pilewright.anchors.notes import LIMITS, answer_notes
from pilewright.anchors.table import complete_inputs
from pilewright.learning.intervals import ErrorBand
from pilewright.studies.predictor import LEVEL, Answers, Check, Estimate
from pilewright.studies.ranges import OUTSIDE, Span, check_range

# Each checked quantity's margin: a share of the tested value, and a slack in its own unit.
_MARGINS = {
    "helix_count": (0, 0),
    "spacing_ratio": (0.1, 0),
    "embedment_ratio": (0.05, 0),
    "top_helix_ratio": (0.05, 0),
    "relative_density_pct": (0, 2),
    "stress_kpa": (0.1, 0),
    "phi_cv_deg": (0, 3),
    "helix_diameter_m": (0.01, 0),
    "unit_weight_kn_m3": (0.02, 0),
}


def _quantities(cases: pd.DataFrame) -> dict[str, np.ndarray]:
    count, spacing, depth, _ = cases[INPUTS].to_numpy(dtype=float).T
    derived = {
        "spacing_ratio": np.where(count > 1, spacing, np.nan),
        "top_helix_ratio": depth - (count - 1) * spacing,
        "stress_kpa": stress_kpa(cases, depth),
    }
    return {name: derived[name] if name in derived else cases[name].to_numpy() for name in _MARGINS}


def tested_spans(tests: pd.DataFrame) -> list[Span]:
    return [
        Span.of(name, values[~np.isnan(values)], *_MARGINS[name])
        for name, values in _quantities(tests).items()
        if not np.isnan(values).all()
    ]


@dataclass(frozen=True)
class AnchorPredictor:
    """A fitted anchor model: a form and an error band for each target, and the tested range.

    `support` counts the tests by number of helices. `mobilisation_spans` are those of the tests
    that measured mobilisation, or empty if all did.
    """

    model: str
    forms: dict[str, Form]
    bands: dict[str, ErrorBand]
    spans: list[Span]
    support: dict[str, int]
    mobilisation_spans: list[Span] = field(default_factory=list)

    def answer(
        self, cases: pd.DataFrame, *, level: float = LEVEL, extrapolate: bool = False
    ) -> Answers:
        return self.answer_checked(complete_inputs(cases), level, extrapolate)

    def answer_checked(self, cases: pd.DataFrame, level: float, extrapolate: bool) -> Answers:
        numbers: dict[str, np.ndarray] = {}
        for target, form in self.forms.items():
            predicted = form.predict(cases)
            numbers |= Estimate(predicted, *self.bands[target].around(predicted, level)).columns(
                target
            )

        quantities, checked = _quantities(cases), self._checked(self.spans)
        unmeasured = check_range(quantities, self._checked(self.mobilisation_spans))[0] == OUTSIDE
        diameter_mm = 1000 * cases["helix_diameter_m"].to_numpy()
        for end in ("", "_low", "_high"):
            numbers[MOBILISATION + end][unmeasured & (not extrapolate)] = np.nan
            numbers[f"mobilisation_mm{end}"] = numbers[MOBILISATION + end] * diameter_mm
        support = {int(count): tests for count, tests in self.support.items()}
        tests = cases["helix_count"].map(support).fillna(0).to_numpy(dtype=int)
        notes = answer_notes(cases, unmeasured, [s for s in self.spans if s not in checked])
        return Answers(numbers, *check_range(quantities, checked), tests, notes).guarded(
            extrapolate
        )

    def _checked(self, spans: list[Span]) -> list[Span]:
        """The spans that limit this model. Only the default one can scale to other conditions."""
        return [s for s in spans if self.model == "paper" or s.name not in CONDITIONS]

    def tested_range(self) -> dict[str, list[Span]]:
        spans = {"anchors": self.spans, "mobilisation": self.mobilisation_spans}
        return {kind: self._checked(own) for kind, own in spans.items() if own}

    def _values(self, name: str, count: int) -> np.ndarray:
        """Even steps over a quantity's tested range. Single helices have no spacing."""
        span = next((span for span in self.spans if span.name == name), Span(name, 0, 0, 0, 0))
        return np.linspace(span.low, span.high, count)

    def _grid(self, **steps: int) -> pd.DataFrame:
        """Every combination, with depth changing fastest. Unnamed inputs stay at their lowest."""
        names = [*INPUTS[:2], INPUTS[3], *CONDITIONS, "phi_cv_deg", "embedment_ratio"]
        values = product(*(self._values(name, steps.get(name, 1)) for name in names))
        cases = pd.DataFrame(values, columns=names).round({"helix_count": 0})
        cases["spacing_ratio"] *= cases["helix_count"] > 1
        return cases

    def physical_checks(self) -> list[Check]:
        depths = 101
        cases = self._grid(
            helix_count=4, spacing_ratio=4, relative_density_pct=4, embedment_ratio=depths
        )
        numbers = {target: form.predict(cases) for target, form in self.forms.items()}
        least = float(np.min(list(numbers.values())))
        capacity = numbers[CAPACITY].reshape(-1, depths)
        fall = float(np.max(1 - capacity / np.maximum.accumulate(capacity, axis=1)))
        return [
            Check("predictions are positive", least > 0, f"the smallest is {least:.3g}"),
            Check(
                "capacity never falls with depth", fall < 1e-9, f"the largest fall is {fall:.1%}"
            ),
        ]

    def example(self) -> pd.DataFrame:
        """Two tested cases. At a corner of the range, the stress or top helix may be untested."""
        narrowest = replace(self, spans=self.mobilisation_spans or self.spans)
        cases = narrowest._grid(embedment_ratio=9, **dict.fromkeys([*INPUTS[:2], *CONDITIONS], 3))
        status, _ = check_range(_quantities(cases), narrowest.spans)
        return cases[status != OUTSIDE].head(2).reset_index(drop=True)

    def limits(self) -> list[str]:
        return list(LIMITS)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}
