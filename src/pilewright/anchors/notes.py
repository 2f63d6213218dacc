"""What a fitted anchor model says about its answers, and about itself. It changes no number."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pilewright.errors import Note
from pilewright.inputs.notes import measured, row_notes
from pilewright.studies.ranges import Span

LIMITS = [
    "It covers one steady vertical pull in sand: not clay, and not cyclic load.",
    "The bundled tests are centrifuge models in one dry, dense silica sand, buried rather "
    "than screwed in. A site's scatter is larger, so there is no resistance factor.",
    "The breakout factor falls as stress rises, so scaling to a helix larger than any "
    "tested errs on the unsafe side.",
]
_ASSUMED = measured(
    "assumed",
    lambda q: f"No diameter given: for a {q(0.4, 'm', '.3g')} helix in dry sand.",
    "helix_diameter_m",
)
_UNMEASURED = Note(
    "no_mobilisation", "This anchor is outside the range of the tests that measured mobilisation."
)
_UNLEARNED = Note(
    "no_mobilisation", "Too few of this model's tests measured mobilisation to give it."
)
_WORDS = {"helix_diameter_m": ("diameter", "m"), "unit_weight_kn_m3": ("unit weight", "kn_m3")}


def answer_notes(
    cases: pd.DataFrame, unmeasured: np.ndarray, scaled: Sequence[Span], has_mobilisation: bool
) -> np.ndarray:
    """Each case's notes. `scaled` are the spans past which the mechanics carry an answer."""
    marked = {_ASSUMED: cases["assumed_conditions"], _UNMEASURED: unmeasured}
    marked[_UNLEARNED] = not has_mobilisation
    for span in scaled:
        tested = cases[span.name].between(span.low - span.below, span.high + span.above)
        marked[_scaled(span)] = ~tested
    return row_notes(len(cases), marked)


def _scaled(span: Span) -> Note:
    quantity, unit = _WORDS[span.name]
    return measured(
        "scaled",
        lambda q: (
            f"No test has this {quantity} (tested: "
            + (f"{q.bare(span.low, unit, '.4g')} to " if span.low < span.high else "")
            + f"{q(span.high, unit, '.4g')}); the result is scaled, and its interval does not "
            "cover the scaling."
        ),
        span.name,
    )
