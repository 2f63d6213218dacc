"""The design of screwed-in anchors, from a sounding or from their torque."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pilewright.errors import Note
from pilewright.ground.logs import Hole
from pilewright.inputs.notes import measured
from pilewright.studies.design import Design, Result
from pilewright.studies.stored import ModelCard, StoredModel

_CREDIT = (
    "The cone method and the field tests are of Bittar et al. (2024), doi:10.1139/cgj-2022-0209. "
    "The torque rule is Perko's (2009), as quoted there."
)
_NO_PREDICTOR: Any = None
METHODS = StoredModel(
    ModelCard(
        "anchor", "published", "The cone method and the torque rule", "", "", [_CREDIT], False, {}
    ),
    _NO_PREDICTOR,
    "published methods, NOT LEARNED",
)
"""What stands in the place of a model."""
LIMITS = [
    "The methods cover one steady vertical pull in sand: not clay, and not cyclic load.",
    "Their intervals are from 11 and 18 field tests, some of which may be among the "
    "torque rule's own.",
    "Neither knows shallow breakout, which is worked out apart and caps both.",
]
_FORMULAS = [
    Note(
        "formula",
        "From a cone: Q = (mean qc above the top helix / 230) × the shaft's area there + Σ 0.15 × "
        "(mean qc within a diameter of a helix) × its area.",
    ),
    measured(
        "formula",
        lambda q: (
            f"From torque: Q = Kt T, with Kt = {2.49 * q.factor('m') ** -0.08:.3g} / d^0.92 "
            "for a shaft of "
            f"diameter d in {'m' if q.units == 'si' else 'ft'}. The torque to install is "
            "about Q / Kt."
        ),
    ),
    Note(
        "formula",
        "Breakout: Q = N γ′ H × the helix's area, with Giampa's N to a depth of 3 "
        "diameters, Murray "
        "and Geddes's upper bound from 5, and a blend between. Helices below it add their bearing.",
    ),
]


@dataclass(frozen=True, eq=False, repr=False)
class FieldAnchorDesign(Design):
    """The design of some screwed-in anchors."""

    holes: Sequence[Hole]
    helices: dict[str, np.ndarray]
    """The `diameter_m`, `depth_m`, `qc_mpa` and `load_kn` of each helix: (anchors, helices)."""

    def helices_of(self, anchor: Result) -> pd.DataFrame:
        parts = {name: values[anchor.position] for name, values in self.helices.items()}
        return pd.DataFrame(parts).dropna(subset="diameter_m")

    def formulas(self) -> list[Note]:
        return self.in_units(_FORMULAS)

    def assumptions(self, anchor: Result) -> list[Note]:
        used = [hole for hole in self.holes if hole.name == anchor.values.get("hole")]
        return self.in_units(note for hole in used for note in hole.assumptions)
