"""The design of an engineer's anchors."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from pilewright.anchors.classical import METHODS, capacity_kn
from pilewright.anchors.forms import CAPACITY
from pilewright.anchors.predictor import AnchorPredictor
from pilewright.studies.design import Design, Result
from pilewright.studies.predictor import LEVEL
from pilewright.studies.stored import StoredModel

BESIDE = "giampa_capped"
"""The classical method that stands beside every result."""
BESIDE_LABEL = METHODS[BESIDE]


@dataclass(frozen=True, eq=False, repr=False)
class AnchorDesign(Design):
    """The design of some anchors, with the details that its sheet shows."""

    anchors: pd.DataFrame
    extrapolate: bool

    def classical_kn(self, anchor: Result) -> dict[str, float]:
        """One anchor's capacity by every classical method, by its label."""
        case = self.anchors.iloc[[anchor.position]]
        return {label: capacity_kn(method, case)[0] for method, label in METHODS.items()}

    def by_depth(self, anchor: Result) -> pd.DataFrame:
        """One anchor's answers at half to twice its depth, indexed by H/D."""
        depths = anchor["embedment_ratio"] * np.geomspace(0.5, 2, 81)
        depths = depths[depths > (anchor["helix_count"] - 1) * anchor["spacing_ratio"]]
        cases = self.anchors.iloc[[anchor.position] * len(depths)].assign(embedment_ratio=depths)
        return learned_answers(self.model, cases.set_axis(depths), self.extrapolate)


def learned_answers(model: StoredModel, anchors: pd.DataFrame, extrapolate: bool) -> pd.DataFrame:
    answers = cast(AnchorPredictor, model.predictor).answer_checked(anchors, LEVEL, extrapolate)
    table = model.marked(answers).table(anchors.index)
    classical_kn = np.where(table[CAPACITY].isna(), np.nan, capacity_kn(BESIDE, anchors))
    table.insert(3, "classical_capacity_kn", classical_kn)
    return table
