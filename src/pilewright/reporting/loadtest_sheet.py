"""A page of a site's load tests: their curves together, with the criteria drawn on them."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from pilewright import __version__
from pilewright.errors import InputError, Note
from pilewright.inputs.units import shown
from pilewright.piles.data.tested_piles import OVERRULED
from pilewright.piles.design.interpretation import READ_FROM_A_TEST
from pilewright.piles.design.site_scatter import PileGroup
from pilewright.piles.mechanics.criteria import UltimateLoad, ends_of_holds
from pilewright.reporting import loadtest_summary
from pilewright.reporting.answers import once_each
from pilewright.reporting.figures import Picture, panel_picture
from pilewright.reporting.pages import render
from pilewright.reporting.quantities import titled
from pilewright.studies.sections import Panel, Series, Style

_MOST_NAMED, _MOST_GROUPS = 7, 40
_LINES: tuple[Style, ...] = ("line", "dashed", "dotted", "bold", "dash-dot")


def sheet(groups: Sequence[PileGroup], notes: Sequence[Note], units: str, file: str) -> str:
    if len(groups) > _MOST_GROUPS:
        text = f"A sheet holds up to {_MOST_GROUPS} sizes of pile; split the file."
        raise InputError(text, code="too_large")
    return render(
        "load_tests.html",
        title_block={},
        subject="Static load tests",
        kind=f"Interpretation · {file}",
        warnings=_warnings(groups, units),
        pictures=[picture(group, units) for group in groups],
        tables=loadtest_summary.tables(groups, units),
        remarks=[*(n.in_units(units) for n in notes), *loadtest_summary.remarks(groups, units)],
        today=date.today().isoformat(),
        version=__version__,
    )


def _warnings(groups: Sequence[PileGroup], units: str) -> list[str]:
    """Each pile that stands apart, and each size in the file that was overruled."""
    apart = [note.text for group in groups for note in group.apart.values()]
    tests = [test for group in groups for test in group.tests]
    overruled = [
        [note.in_units(units).text for note in test.notes if note.code == OVERRULED]
        for test in tests
    ]
    return apart + once_each([test.curve.pile_id for test in tests], overruled)


def picture(group: PileGroup, units: str) -> Picture:
    """Load against settlement. A criterion's line is drawn where it lies near the curves."""
    mm, kn = (shown(column, units).factor for column in ("settlement_mm", "load_kn"))
    drawn = []

    def draw(
        label: str,
        settlement_mm: Sequence | np.ndarray,
        load_kn: Sequence | np.ndarray,
        style: Style,
    ) -> None:
        drawn.append(
            Series.of(label, np.multiply(settlement_mm, mm), np.multiply(load_kn, kn), style)
        )

    few = len(group.tests) <= _MOST_NAMED
    named = [t.curve.pile_id for t in group.tests] if few else list(group.apart)[:_MOST_NAMED]
    for test in group.tests:
        name = test.curve.pile_id
        load_kn, settlement_mm = np.pad(ends_of_holds(*test.curve.envelope), ((0, 0), (1, 0)))
        if not group.tests[1:] and len(test.curve.load_kn) > len(load_kn):
            draw("Every reading", test.curve.settlement_mm, test.curve.load_kn, "faint")
        if name in named:
            draw(
                f"{name or 'First loading'}{' (apart)' if name in group.apart else ''}",
                settlement_mm,
                load_kn,
                _LINES[named.index(name) % len(_LINES)],
            )
        else:
            draw("Other piles" if named else "Piles", settlement_mm, load_kn, "faint")

    top_kn = 1.05 * max(test.curve.load_kn.max() for test in group.tests)
    deepest_mm = max(test.curve.settlement_mm.max() for test in group.tests)
    styles: dict[str, Style] = {"davisson": "limit", "aashto": "second limit", "10pct": "guide"}
    for name, (offset_mm, mm_per_kn) in sorted(
        {line for test in group.tests for line in test.lines.items()}
    ):
        if name == "davisson" or offset_mm < 3 * deepest_mm:
            draw(
                READ_FROM_A_TEST[name],
                [offset_mm, offset_mm + mm_per_kn * top_kn],
                [0, top_kn],
                styles[name],
            )
    found = [test.capacities[name] for test in group.tests for name in test.lines]
    if reached := [each for each in found if isinstance(each, UltimateLoad)]:
        draw(
            "Capacity", [c.settlement_mm for c in reached], [c.load_kn for c in reached], "measured"
        )
    x_label = titled("Settlement of the head", "settlement_mm", units)
    panel = Panel("", x_label, titled("Load", "load_kn", units), drawn)
    return panel_picture(loadtest_summary.group_name(group, units), panel, (7.8, 4.2))
