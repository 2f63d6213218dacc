"""The capacities of measured curves and their scatter, as tables of text and as JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pilewright.errors import Note
from pilewright.piles.design.interpretation import NOT_REACHED, READ_FROM_A_TEST, Interpretation
from pilewright.piles.design.site_scatter import PileGroup
from pilewright.piles.mechanics.criteria import UltimateLoad
from pilewright.reporting.answers import once_each
from pilewright.reporting.quantities import BLANK, number, quantity, records, titled
from pilewright.studies.sections import Table


def _status(capacity: UltimateLoad | str) -> str:
    if isinstance(capacity, str):
        return capacity
    return "extrapolated" if capacity.extrapolated else "reached"


def tables(groups: Sequence[PileGroup], units: str) -> list[Table]:
    """One test in full, or else a line for each and the scatter of those that are alike."""
    tests = [test for group in groups for test in group.tests]
    if not tests[1:]:
        return [_one(tests[0], units)]
    return [_many(groups, units), *([_scatter(groups, units)] if len(groups) < len(tests) else [])]


def remarks(groups: Sequence[PileGroup], units: str) -> list[str]:
    """Each note once, with the piles that it is about."""
    tests = [test for group in groups for test in group.tests]
    said = [
        [
            *(note.in_units(units).text for note in test.notes),
            *(
                f"{READ_FROM_A_TEST[name]} {why}."
                for name, why in test.capacities.items()
                if tests[1:] and isinstance(why, str) and why != NOT_REACHED
            ),
        ]
        for test in tests
    ]
    return once_each([test.curve.pile_id for test in tests], said)


def group_name(group: PileGroup, units: str) -> str:
    piles, parts = [test.pile for test in group.tests], []
    for column in ("diameter_m", "length_m"):
        if column in piles[0]:
            low, high = (end(pile[column] for pile in piles) for end in (min, max))
            start = f"{number(low, column, units)} to " if low < high else ""
            parts.append(start + quantity(high, column, units))
    return ", ".join(filter(None, [piles[0].get("site_id"), " × ".join(parts)])) or "All"


def _many(groups: Sequence[PileGroup], units: str) -> Table:
    tests = [(test, group) for group in groups for test in group.tests]
    names = [n for n in READ_FROM_A_TEST if any(n in test.capacities for test, _ in tests)]

    def cell(capacity: UltimateLoad | str | None) -> str:
        if not isinstance(capacity, UltimateLoad):
            return NOT_REACHED if capacity == NOT_REACHED else BLANK
        return number(capacity.load_kn, "load_kn", units, figures=4) + (
            "*" if capacity.extrapolated else ""
        )

    rows = [
        [
            test.curve.pile_id + (" (APART)" if test.curve.pile_id in group.apart else ""),
            number(test.curve.envelope[0].max(), "load_kn", units, figures=4),
            number(test.curve.envelope[1].max(), "settlement_mm", units),
            *(cell(test.capacities.get(name)) for name in names),
        ]
        for test, group in tests
    ]
    header = [
        "Pile",
        titled("Loaded to", "load_kn", units),
        titled("Settled", "settlement_mm", units),
    ]
    caption = f"{titled('Ultimate capacities', 'load_kn', units)}; * is extrapolated"
    return Table(caption, header + [READ_FROM_A_TEST[name] for name in names], rows)


def _scatter(groups: Sequence[PileGroup], units: str) -> Table:
    rows = [
        [
            group_name(group, units),
            str(np.isfinite(group.loads_kn).sum()),
            quantity(group.settlement_mm, "settlement_mm", units),
            *(
                quantity(f(group.loads_kn), "load_kn", units)
                for f in (np.nanmedian, np.nanmin, np.nanmax)
            ),
            BLANK if np.isnan(group.scatter) else f"{group.scatter:.0%}",
        ]
        for group in groups
        if group.tests[1:]
    ]
    header = ["Like piles", "Compared", "At", "Median load", "Least", "Most", "Scatter"]
    return Table(
        "The site's scatter: the standard deviation of log load at one settlement", header, rows
    )


def _one(test: Interpretation, units: str) -> Table:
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


def as_json(
    groups: Sequence[PileGroup], tests: Sequence[Interpretation], notes: Sequence[Note], units: str
) -> dict[str, Any]:
    """Each test in the file's order, and the scatter of each group of two or more."""
    apart = {name: note for group in groups for name, note in group.apart.items()}
    site = [
        {
            "piles": [test.curve.pile_id for test in group.tests],
            "settlement_mm": group.settlement_mm,
            "median_load_kn": group.median_kn,
            "scatter": group.scatter,
            "apart": list(group.apart),
        }
        for group in groups
        if group.tests[1:]
    ]
    return {
        "tests": [_record(test, apart.get(test.curve.pile_id), notes, units) for test in tests],
        "site": records(pd.DataFrame(site), units),
    }


def _record(
    test: Interpretation, apart: Note | None, notes: Sequence[Note], units: str
) -> dict[str, Any]:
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
    said = [note.in_units(units).text for note in (apart, *notes, *test.notes) if note]
    return records(pd.DataFrame([row]), units)[0] | {"stands_apart": bool(apart), "notes": said}
