"""A measured load-settlement curve, and which of its readings are first loading."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pilewright.inputs.checking import InputTable
from pilewright.inputs.tables import Source, read_table
from pilewright.piles.data.columns import PILE_ID, READING
from pilewright.piles.mechanics.criteria import HELD

_COLUMNS = (PILE_ID, *READING)
_NOISE = 0.15
"""How far a reading may stray from its curve: this share, plus as many millimetres."""
_LARGEST_OFFSET_MM = 0.5


@dataclass(frozen=True)
class MeasuredCurve:
    """Every reading of one test, in order. `loading` is false on unloading and reloading."""

    pile_id: str
    load_kn: np.ndarray
    settlement_mm: np.ndarray
    loading: np.ndarray

    @property
    def envelope(self) -> tuple[np.ndarray, np.ndarray]:
        """The curve's first loading, as loads and settlements that are above zero."""
        kept = self.loading & (self.load_kn > 0) & (self.settlement_mm > 0)
        return self.load_kn[kept], self.settlement_mm[kept]

    @property
    def set_aside(self) -> int:
        return int((~self.loading).sum())


def read_curves(source: Source) -> list[MeasuredCurve]:
    """One curve for each `pile_id` in a file, or a single one if it has no such column."""
    table = read_table(source, _COLUMNS)
    if not table.blank("pile_id").all():
        table.reject(table.blank("pile_id"), "pile_id", "name the pile on every row")
    tests = mark_loading(table)
    table.faults.check()
    columns = [table[name] for name in ("load_kn", "settlement_mm", "loading")]
    return [
        MeasuredCurve(name, *(values[rows] for values in columns)) for name, rows in tests.items()
    ]


def _pile_rows(table: InputTable) -> dict[str, np.ndarray]:
    """The positions of each pile's rows, with piles in the order in which they first appear."""
    codes, names = pd.factorize(table["pile_id"])
    ends = np.cumsum(np.bincount(codes))[:-1]
    return dict(zip(names, np.split(np.argsort(codes, kind="stable"), ends), strict=True))


def mark_loading(table: InputTable, besides: np.ndarray | bool = False) -> dict[str, np.ndarray]:
    """Add the column `loading`, and give each pile's rows in the order of its test.

    A stated `phase` is believed, and the order of the readings tells the rest. Readings that are
    in no test's order are sorted by load, and must then form one rising curve. The rows
    `besides` are no readings, and count as loading.
    """
    _check_spelling(table)
    load, settlement, phase = table["load_kn"], table["settlement_mm"], table["phase"]
    loading, muddled, idle, offset = np.zeros((4, len(table)), dtype=bool)
    sound = table.sound("load_kn", "settlement_mm", "phase", "pile_id")
    stated, possible = phase == "loading", (phase == "loading") | (phase == "")
    loading |= besides
    possible &= ~loading
    moved = (load > 0) & (settlement > 0)
    tests = _pile_rows(table)
    for rows in (rows for rows in tests.values() if sound[rows].all() and not loading[rows].all()):
        kept = rows[possible[rows]]
        first = _first_loading(load[kept], settlement[kept])
        leeway = _NOISE if first is not None else 0
        if first is None:
            rows[possible[rows]] = kept = kept[np.lexsort((settlement[kept], load[kept]))]
        kept = kept[stated[kept] | (True if first is None else first)]
        loading[kept] = True
        falls = settlement[kept] < (1 - leeway) * np.maximum.accumulate(settlement[kept]) - leeway
        muddled[kept[falls & ~stated[kept]][:1]] = True
        offset[kept[:1]] = True
        idle[rows[0]] = not moved[kept].any()
    table.reject(
        muddled,
        "settlement_mm",
        "a lower load has more settlement, so the rows are not one test in order; put them in "
        "order, and name each pile in pile_id or each reading's phase as loading or unloading",
    )
    reason = "the test starts here with no load; subtract this reading from all of the pile's"
    table.reject(offset & (load == 0) & (settlement > _LARGEST_OFFSET_MM), "settlement_mm", reason)
    table.reject(idle, "load_kn", "this pile has no loading point with load and settlement above 0")
    table["loading"] = loading
    return tests


def _check_spelling(table: InputTable) -> None:
    """Refuse ids that differ only in letter case, which would split one curve into two piles."""
    ids = pd.Series(table["pile_id"])
    differs = ids != ids.groupby(ids.str.casefold()).transform("first")
    table.reject(differs.to_numpy(), "pile_id", "an earlier row has it in other case; match them")


def _first_loading(load: np.ndarray, settlement: np.ndarray) -> np.ndarray | None:
    """Which readings are first loading, or None if no test could run in this order.

    They raise the load to a new peak or hold it there, or they drive the pile well past the
    peak's settlement while it softens. A pile that is unloaded keeps some of its settlement, so
    readings that lie on the stiff side of the loading curve are out of order.
    """
    if (np.diff(load) >= 0).all():
        return np.ones(len(load), dtype=bool)
    peak = np.maximum.accumulate(load)
    position = np.arange(len(load))
    rising = np.append(True, load[1:] > peak[:-1])
    last_rise = np.maximum.accumulate(np.where(rising, position, 0))
    last_drop = np.maximum.accumulate(np.where(load < HELD * peak, position, -1))
    deepest_mm = np.maximum.accumulate(settlement)
    first = (last_drop < last_rise) & ((load == peak) | (settlement == deepest_mm))

    curve_mm = np.interp(load, np.append(0, peak[first]), np.append(0, settlement[first]))
    lower = ~first & (load < peak) & ((load > 0) | (settlement > 0))
    stiffer = settlement[lower] <= curve_mm[lower] * (1 + 1e-9)
    far_stiffer = settlement[lower] < (1 - _NOISE) * curve_mm[lower] - _NOISE
    starts_again = (settlement == 0) & (deepest_mm > 2)
    if far_stiffer.any() or stiffer.sum() > len(stiffer) / 2 or starts_again[:-1].any():
        return None

    at_peak_mm = np.maximum.accumulate(np.where(first, settlement, 0))
    deeper = (settlement == deepest_mm) & (settlement > 1.25 * at_peak_mm)
    softening = deeper & (load > 0.7 * peak)
    # A curve that goes on rising far below its peak shows that the peak is a slip of the pen.
    goes_on = deeper & ~softening & ~first & np.append(False, np.diff(load) > 0)
    return None if goes_on.any() else first | softening
