"""What was read from a borehole log, for the terminal, the sheet and JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from pilewright.ground.descriptions import soil_name
from pilewright.ground.logs import Hole
from pilewright.ground.profile import profile
from pilewright.reporting.quantities import depth, number, quantity, records, titled
from pilewright.studies.sections import Table

_LAYERS = ("Class", "From the", "Description")
_TESTS = ("N", "N60", "Energy", "As written", "Read as")


def tables(hole: Hole, units: str) -> list[Table]:
    """The hole's layers and, if it has any, its tests."""

    def span(top_m: float, base_m: float | None) -> str:
        return "–".join(depth(each, units) for each in ([top_m, base_m] if base_m else [top_m]))

    layers = [
        [span(each.top_m, each.base_m), soil_name(each.soil), each.basis, each.description]
        for each in hole.layers
    ]
    tests = [
        [
            span(test.depth_m, test.base_m),
            *(number(count, "n", units, figures=2) for count in (test.count.n, test.n60)),
            quantity(test.energy_ratio_pct, "energy_ratio_pct", units),
            *(test.count.written, test.count.reading),
        ]
        for test in hole.tests
    ]
    deep = quantity(hole.depth_m, "depth_m", units, figures=4)
    first = titled("Depth", "depth_m", units)
    found = [Table(f"{hole.name}: {deep} deep, from {hole.file}", [first, *_LAYERS], layers)]
    if tests:
        found.append(Table(f"{hole.name}: standard penetration tests", [first, *_TESTS], tests))
    return found


def assumptions(hole: Hole) -> list[str]:
    left_out = [
        f"{kind} from {top_m:.2f} to {base_m:.2f} m"
        for kind, top_m, base_m in profile(hole).frictionless()
    ]
    said = [note.text for note in hole.assumptions]
    return [*said, f"No pile takes friction in {'; '.join(left_out)}."] if left_out else said


def as_json(holes: Sequence[Hole], units: str) -> dict[str, Any]:
    summaries = [
        {"hole": hole.name, "depth_m": float(hole.depth_m), "assumptions": assumptions(hole)}
        for hole in holes
    ]
    layers = [{"hole": hole.name} | asdict(layer) for hole in holes for layer in hole.layers]
    tests = [
        {"hole": hole.name, "depth_m": test.depth_m}
        | asdict(test.count)
        | {"n60": test.n60, "energy_ratio_pct": test.energy_ratio_pct, "line": test.line}
        for hole in holes
        for test in hole.tests
    ]
    parts = {"holes": summaries, "layers": layers, "tests": tests}
    return {name: records(pd.DataFrame(rows), units) for name, rows in parts.items()}
