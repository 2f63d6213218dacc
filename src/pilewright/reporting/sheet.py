"""The calculation sheet: one self-contained page, with a part for each pile or anchor."""

from collections.abc import Callable, Sequence
from datetime import date

import pandas as pd

from pilewright import __version__
from pilewright.errors import InputError
from pilewright.piles.design.finished import PileDesign
from pilewright.reporting import anchor_sheet, anchor_summary, pile_sheet, pile_summary
from pilewright.reporting.answers import model_line
from pilewright.reporting.pages import render
from pilewright.studies.design import Design

MOST_CASES = 100
_KINDS: dict[str, tuple[str, Callable, Callable]] = {
    "anchor": ("Helical anchor in uplift", anchor_sheet.part, anchor_summary.schedule),
    "pile": ("Pile in axial compression", pile_sheet.part, pile_summary.schedule),
}


def sheet(design: Design, measured: pd.DataFrame | None, units: str, files: Sequence[str]) -> str:
    """The sheet of a pile or anchor design. `measured` are the project's tests, if it has any."""
    subject, part, schedule = _KINDS[design.model.card.task]
    design = design.by_pile if isinstance(design, PileDesign) else design
    if len(design) > MOST_CASES:
        raise InputError(
            f"A sheet holds up to {MOST_CASES} cases, and there are {len(design):,}; "
            "give fewer, or write the results with --out.",
            code="too_large",
        )
    return render(
        "sheet.html",
        subject=subject,
        cases=[part(design, case, measured, units) for case in design],
        schedule=schedule(design, units) if len(design) > 1 else None,
        model=design.model,
        model_line=model_line(design.model),
        limits=design.limits,
        kind=" · ".join(["Calculation sheet", design.model.origin, *files]),
        today=date.today().isoformat(),
        version=__version__,
    )
