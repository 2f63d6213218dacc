"""The capacities of a measured curve, for the terminal and JSON."""

from typing import Any

import numpy as np
import pandas as pd

from pilewright.piles.design.interpretation import CRITERIA, Interpretation
from pilewright.piles.mechanics.criteria import Capacity
from pilewright.reporting.quantities import BLANK, quantity, records
from pilewright.studies.sections import Table


def _status(capacity: Capacity | str) -> str:
    if isinstance(capacity, str):
        return capacity
    return "extrapolated" if capacity.extrapolated else "reached"


def table(test: Interpretation, units: str) -> Table:
    load_kn, settlement_mm = test.curve.envelope
    caption = (
        f"{test.curve.pile_id or 'The pile'} was loaded to "
        f"{quantity(load_kn.max(), 'load_kn', units, figures=4)} and settled "
        f"{quantity(settlement_mm.max(), 'settlement_mm', units)}"
    )
    rows = [
        [CRITERIA[name], BLANK, BLANK, capacity]
        if isinstance(capacity, str)
        else [
            CRITERIA[name],
            quantity(capacity.load_kn, "load_kn", units, figures=4),
            quantity(capacity.settlement_mm, "settlement_mm", units),
            _status(capacity),
        ]
        for name, capacity in test.capacities.items()
    ]
    return Table(caption, ["Criterion", "Ultimate capacity", "At a settlement of", "Status"], rows)


def as_json(test: Interpretation, units: str) -> dict[str, Any]:
    load_kn, settlement_mm = test.curve.envelope
    row = {
        "pile_id": test.curve.pile_id,
        "largest_load_kn": load_kn.max(),
        "largest_settlement_mm": settlement_mm.max(),
    }
    for name, capacity in test.capacities.items():
        row |= {
            f"capacity_{name}_kn": getattr(capacity, "load_kn", np.nan),
            f"capacity_{name}_settlement_mm": getattr(capacity, "settlement_mm", None) or np.nan,
            f"capacity_{name}_status": _status(capacity),
        }
    return records(pd.DataFrame([row]), units)[0] | {"notes": test.notes}
