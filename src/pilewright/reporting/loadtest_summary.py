"""The capacities of a measured curve, for the terminal and JSON."""

from typing import Any

import numpy as np
import pandas as pd

from pilewright.piles.design.interpretation import READ_FROM_A_TEST, Interpretation
from pilewright.piles.mechanics.criteria import UltimateLoad
from pilewright.reporting.quantities import quantity, records
from pilewright.studies.sections import Table


def _status(capacity: UltimateLoad | str) -> str:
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
    rows = []
    for name, capacity in test.capacities.items():
        load = quantity(getattr(capacity, "load_kn", None), "load_kn", units, figures=4)
        at = quantity(getattr(capacity, "settlement_mm", None), "settlement_mm", units)
        rows.append([READ_FROM_A_TEST[name], load, at, _status(capacity)])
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
    return records(pd.DataFrame([row]), units)[0] | {"notes": [n.text for n in test.notes]}
