"""Tests that give only a capacity. Each is one point of its curve: where that meets a criterion."""

import numpy as np
import pandas as pd

from pilewright.errors import Fault, Faults
from pilewright.inputs.checking import InputTable
from pilewright.piles.data.piles import Points
from pilewright.piles.mechanics.criteria import davisson_line_mm

_BY_COLUMN = {"capacity_davisson_kn": "davisson", "capacity_10pct_kn": "10pct"}
_LEEWAY = 1.5
LOAD_COLUMNS = ("capacity_kn", *_BY_COLUMN)


def take_capacities(table: InputTable) -> np.ndarray:
    """Move each capacity to `load_kn`, beside its `criterion`, and give a mask of those rows."""
    given = np.array([~table.blank(name) for name in ("load_kn", *LOAD_COLUMNS)])
    read = ~table.blank("settlement_mm") & given[0]
    # A criterion that is filled down beside a curve's readings does not make them capacities.
    repeated = pd.DataFrame({c: table[c] for c in ("pile_id", "criterion")}).duplicated(keep=False)
    curve = read & (table.blank("criterion") | given[1:].any(axis=0) | repeated.to_numpy())
    table["criterion"] = np.where(curve, "", table["criterion"])
    for name, stated in zip(LOAD_COLUMNS, given[1:], strict=True):
        if stated.any() and curve[stated].all():
            table.others[table.headers[name]] = table.cells[name]
    both = ~curve & given[2] & given[3] & ~given[1] & table.blank("criterion")
    for name in LOAD_COLUMNS:
        twice = ~curve & ~both & ~table.blank(name) & (given[1:].sum(axis=0) > 1)
        table.reject(twice, name, "the row has another capacity; give each a row of its own")
    for name, criterion in _BY_COLUMN.items():
        other = ~curve & ~table.blank(name) & ~np.isin(table["criterion"], ("", criterion))
        table.reject(other & ~both, "criterion", f"the capacity is in {name}; make them agree")
        table.fill("criterion", criterion, ~curve & ~table.blank(name))
    for name in reversed(LOAD_COLUMNS):
        stated = ~curve & ~table.blank(name)
        table["load_kn"] = np.where(stated, table[name], table["load_kn"])
        table.excuse(~table.sound(name), "load_kn")
    table["second_kn"] = np.where(both, table["capacity_10pct_kn"], np.nan)

    capacity = ~curve & (given[1:].any(axis=0) | ~table.blank("criterion"))
    reason = "a capacity needs the criterion that it was read by: davisson or 10pct"
    table.reject(capacity & table.blank("criterion"), "criterion", reason)
    table.reject(
        table.blank("load_kn") | (capacity & (table["load_kn"] == 0)),
        "load_kn",
        "fill it in or remove the row",
    )
    table.reject(
        ~capacity & table.blank("settlement_mm"), "settlement_mm", "fill it in or remove the row"
    )
    for criterion in _BY_COLUMN.values():
        rows = capacity & (table["criterion"] == criterion)
        again = pd.Series(table["pile_id"]).where(rows).duplicated().to_numpy() & rows
        table.reject(again, "pile_id", f"this pile has a capacity by {criterion} already; keep one")
    return capacity


def with_settlements(points: pd.DataFrame) -> pd.DataFrame:
    """Give each capacity its settlement, on the very line that predictions use."""
    second = points[points["second_kn"].notna()]
    second = second.assign(load_kn=second["second_kn"], criterion="10pct")
    points = pd.concat([points, second]).drop(columns="second_kn")
    at_mm = capacity_settlement_mm(Points.of(points), points["load_kn"].to_numpy())
    by_tenth = points[points["criterion"] == "10pct"].set_index("pile_id")["load_kn"]
    earlier = (points["criterion"] == "davisson") & (at_mm < 100 * points["diameter_m"])
    contradictions = {
        "its settlement is not that of its criterion; mend either, or leave the settlement blank": (
            np.abs(np.log(points["settlement_mm"].clip(1e-9) / at_mm.clip(1e-9))) > np.log(_LEEWAY)
        ),
        "its capacity by Davisson is far above that at 10% of the diameter; check both": (
            earlier & (points["load_kn"] > _LEEWAY * points["pile_id"].map(by_tenth))
        ),
    }
    Faults(
        Fault("invalid_value", f"{pile}: {text}", "criterion", file, row, sheet)
        for text, rows in contradictions.items()
        for (file, sheet, row), pile in points.loc[rows.to_numpy(), "pile_id"].items()
    ).check()
    return points.assign(settlement_mm=at_mm)


def capacity_settlement_mm(points: Points, load_kn: np.ndarray) -> np.ndarray:
    """Each point's settlement. With a criterion, it is where a capacity of this load lies."""
    piles = points.piles
    at_mm = [davisson_line_mm(load_kn, *piles.davisson_terms()), 100 * piles.diameter_m]
    rows = [points.criterion == criterion for criterion in _BY_COLUMN.values()]
    return np.select(rows, at_mm, points.settlement_mm)
