"""Queries on a sheet's readings, each with its row and column, and how a user answers them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pilewright.errors import Fault, Faults, Note
from pilewright.inputs.checking import InputTable
from pilewright.inputs.columns import Column
from pilewright.piles.data.entry_errors import Cells, find_entry_errors, find_wrong_holds
from pilewright.piles.data.gauges import CLEAR_MM
from pilewright.piles.mechanics.criteria import HELD

CONFIRMED = Column.text("confirmed", "reading confirmed", minor=True)
"""The column in which a user vouches for a row."""
QUERIED_READING = "queried_reading"
_AMONG_OTHERS = "queried_in_disorder"
_REMEDY = "correct it or, if it is right, write yes in this row of a column 'confirmed'"
_FEWEST_READINGS = 3
_MOST_DIGITS = 7


@dataclass(frozen=True)
class Movement:
    """A column of a table that shows how the head moved."""

    name: str
    direction: np.ndarray | int = 1
    """-1 in the rows of a pile on which this dial counts down."""
    steps: bool = False


@dataclass(frozen=True)
class SheetReadings:
    """A sheet's loads and movements as they were written, before anything is filled or zeroed."""

    table: InputTable
    pile: np.ndarray
    confirmed: np.ndarray
    load: str = "load_kn"
    gauges: list[Movement] = field(default_factory=lambda: [Movement("settlement_mm")])
    mean: Movement | None = None
    zeroed: bool = True
    """Whether the settlement is 0 with no load, which a dial's reading need not be."""

    def queries(self) -> list[tuple[str, Fault]]:
        """A fault for each doubtful cell, with the name of its pile."""
        if self.table.faults:
            return []
        names = [self.load, *(each.name for each in (*self.gauges, self.mean) if each)]
        digits = {name: np.where(self.confirmed, "", _digits(self.table, name)) for name in names}
        load_kn = pd.Series(self.table[self.load]).groupby(self.pile).ffill().to_numpy()
        usable = self._are_readings(load_kn)
        tests = pd.Series(self.pile).groupby(self.pile, sort=False).indices
        return [
            (str(pile), fault)
            for pile, rows in tests.items()
            if usable[rows].sum() >= _FEWEST_READINGS
            for fault in self._of_test(rows[usable[rows]], load_kn, digits)
        ]

    def _are_readings(self, load_kn: np.ndarray) -> np.ndarray:
        """A mask of the rows with a load and a movement, but for those that `phase` sets aside."""
        read = ~np.isnan([self.table[each.name] for each in self.gauges]).all(axis=0)
        if self.mean:
            read &= ~np.isnan(self.table[self.mean.name])
        if "criterion" in self.table.values:
            # A criterion marks a capacity, unless it is filled down beside a curve.
            marks = pd.DataFrame({"pile": self.pile, "criterion": self.table["criterion"]})
            read &= (self.table["criterion"] == "") | marks.duplicated(keep=False).to_numpy()
        read &= ~np.isnan(load_kn)
        if any(each.steps for each in self.gauges):
            return read
        phase = self.table["phase"]
        peak_kn = pd.Series(load_kn).where(phase != "reloading", 0).groupby(self.pile).cummax()
        reloading = (phase == "reloading") & (HELD * load_kn <= peak_kn.to_numpy())
        return read & (phase != "unloading") & ~reloading

    def _of_test(
        self, rows: np.ndarray, load_kn: np.ndarray, digits: dict[str, np.ndarray]
    ) -> list[Fault]:
        def cells(movement: Movement) -> Cells:
            direction = np.broadcast_to(movement.direction, len(self.table))[rows[0]]
            values = self.table[movement.name][rows]
            return Cells(values, digits[movement.name][rows], int(direction), movement.steps)

        gauges = [each for each in self.gauges if not np.isnan(self.table[each.name][rows]).all()]
        movements = [*gauges, *([self.mean] if self.mean else [])]
        moved_mm = np.nanmean([cells(each).running for each in gauges], axis=0)
        if blanks := self._doubtful_blanks(rows, load_kn[rows], moved_mm):
            reason = "it is not clear that the load above it still held; fill it in"
            return [self._at(row, self.load, reason) for row in blanks]
        if not movements[1:] and not gauges[0].steps:
            order = _test_order(load_kn[rows], moved_mm)
            rows, moved_mm = rows[order], moved_mm[order]

        load = Cells(self._written_kn(rows, load_kn[rows]), digits[self.load][rows])
        moved = [cells(each) for each in gauges]
        mean = cells(self.mean) if self.mean else None
        found = find_entry_errors(load, moved, mean, zeroed=self.zeroed)
        if not found.errors:
            found = find_wrong_holds(load, moved, mean, zeroed=self.zeroed)
        names = [self.load, *(each.name for each in movements)]
        faults = [self._fault(rows, e.reading, names[e.column], e.cause.text) for e in found.errors]
        if not faults and not gauges[1:]:
            still = rows[_stands_still(load_kn[rows], moved_mm)][:1]
            reason = f"it stands still while the load rises, as a stuck gauge does; {_REMEDY}"
            return [self._at(row, names[1], reason) for row in still if not self.confirmed[row]]
        return faults if found.explain_all else [replace(f, code=_AMONG_OTHERS) for f in faults]

    def _written_kn(self, rows: np.ndarray, load_kn: np.ndarray) -> np.ndarray:
        """These rows' loads, which are blank only where the one before among them carries down."""
        changes = np.diff(load_kn, prepend=np.nan) != 0
        return np.where(changes, load_kn, self.table[self.load][rows])

    def _doubtful_blanks(
        self, rows: np.ndarray, load_kn: np.ndarray, moved_mm: np.ndarray
    ) -> list[int]:
        """The rows whose blank load may not be the load above them.

        That is a sheet's only blank, unless one load is above and below it. On a sheet that writes
        each load once, it is where an unusually long hold jumps as if a load had been added.
        """
        blank = np.isnan(self._written_kn(rows, load_kn))
        doubtful = np.zeros(len(rows), dtype=bool)
        if blank.sum() == 1:
            doubtful = blank & (load_kn != np.append(load_kn[1:], np.nan))
        elif blank.any():
            hold = np.cumsum(~blank)
            lengths = np.bincount(hold)
            step_mm = np.diff(moved_mm, prepend=moved_mm[0])
            on_loading_mm = np.append(0, step_mm[~blank])[hold]
            beside_mm = np.maximum(np.roll(step_mm, 1), np.roll(step_mm, -1))
            jumps = (step_mm > 1.5 * beside_mm + 0.1) & (step_mm > on_loading_mm / 2)
            doubtful = blank & np.roll(blank, -1) & jumps & (lengths[hold] > np.median(lengths[1:]))
            doubtful[-1] = False
        return rows[doubtful & ~self.confirmed[rows]].tolist()

    def _fault(self, rows: np.ndarray, reading: int, name: str, cause: str) -> Fault:
        beside = [
            f"{self.table.written(name, row)} in row {self.table.rows[row]}"
            for row in rows[max(reading - 1, 0) : reading + 2]
            if row != rows[reading] and not np.isnan(self.table[name][row])
        ]
        text = "it is out of line with the other readings"
        text += f" ({', '.join(beside)})" if beside else ""
        text += f", {cause}" if cause else ""
        return self._at(rows[reading], name, f"{text}; {_REMEDY}")

    def _at(self, row: int, name: str, text: str) -> Fault:
        return Fault(
            QUERIED_READING,
            text,
            "load_kn" if name == self.load else "settlement_mm",
            self.table.file,
            self.table.rows.tolist()[row],
            self.table.sheet,
            header=self.table.headers[name],
            value=self.table.written(name, row),
        )


def explained(faults: Sequence[Note], queries: Sequence[tuple[str, Fault]]) -> Faults:
    """The queries, and the faults that they do not explain.

    One wrong cell can make sound rows of its test seem out of order. That fault stays only if they
    would be out of order still.
    """
    if queries and all(fault.code == QUERIED_READING for _, fault in queries):
        queried = {fault.row for _, fault in queries}
        faults = [
            each
            for each in faults
            if each.field not in ("load_kn", "settlement_mm")
            or (each.code == "missing_value" and each.row not in queried)
        ]
    return Faults([*(fault for _, fault in queries), *faults])


def _digits(table: InputTable, name: str) -> np.ndarray:
    """Each cell as it was typed, in the form "13.80", or "" if it is blank."""
    codes, distinct = pd.factorize(table.cells.get(name, np.full(len(table), "")))
    numbers = [_whole_and_decimals(cell) for cell in distinct]
    # A spreadsheet drops the zeros from the end of a number.
    places = int(np.quantile([0, *(len(decimals) for _, decimals in numbers)], 0.75))
    typed = [f"{whole}.{decimals.ljust(places, '0')}" for whole, decimals in numbers]
    # A number with more digits than anyone types was calculated, and none of them is swapped.
    typed = [each if len(each) <= _MOST_DIGITS + 1 else "10." for each in typed]
    return np.where(np.isnan(table[name]), "", np.array([*typed, ""])[codes])


def _whole_and_decimals(cell: object) -> tuple[str, str]:
    text = f"{cell:.10g}" if isinstance(cell, float) else str(cell)
    *whole, decimals = re.findall("[0-9]+", text) or ["0"]
    return ("".join(whole), decimals) if whole else (decimals, "")


def _stands_still(load_kn: np.ndarray, moved_mm: np.ndarray) -> np.ndarray:
    """A mask of the new loads that add no settlement, after one that clearly did."""
    new_loads = np.flatnonzero(HELD * load_kn[1:] > np.maximum.accumulate(load_kn)[:-1]) + 1
    ends = np.append(new_loads[1:] - 1, len(load_kn) - 1)[: len(new_loads)]
    gained_mm = np.array(
        [moved_mm[new : end + 1].max() for new, end in zip(new_loads, ends, strict=True)]
    )
    gained_mm -= moved_mm[new_loads - 1]
    still = np.zeros(len(load_kn), dtype=bool)
    still[new_loads[1:]] = (gained_mm[1:] == 0) & (gained_mm[:-1] > CLEAR_MM)
    return still


def _test_order(load_kn: np.ndarray, settlement_mm: np.ndarray) -> np.ndarray:
    """The positions of a plain curve's readings in the order of its test, which may be by load."""
    by_load = np.lexsort((settlement_mm, load_kn))
    if (np.diff(load_kn) < 0).any() and (np.diff(settlement_mm[by_load]) >= 0).all():
        return by_load
    return np.arange(len(load_kn))
