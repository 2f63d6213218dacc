"""What was read from a borehole log, for the terminal, the sheet and JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from pilewright.ground.descriptions import soil_name
from pilewright.ground.logs import Hole
from pilewright.ground.profile import profile
from pilewright.piles.design.flags import stretches
from pilewright.reporting.quantities import depth, number, quantity, records, titled
from pilewright.studies.sections import Table


def tables(hole: Hole, units: str) -> list[Table]:
    deep = quantity(hole.depth_m, "depth_m", units, figures=4)
    layers = Table(
        f"{hole.name}: {deep} deep, from {hole.file}",
        [titled("Depth", "depth_m", units), "Class", "From the", "Description"],
        [
            [
                f"{depth(each.top_m, units)}–{depth(each.base_m, units)}",
                soil_name(each.soil),
                each.basis,
                each.description,
            ]
            for each in hole.layers
        ],
    )
    tests = Table(
        f"{hole.name}: standard penetration tests",
        [titled("Depth", "depth_m", units), "N", "N60", "Energy", "As written", "Read as"],
        [
            [
                depth(test.depth_m, units)
                + (f"–{depth(test.base_m, units)}" if test.base_m else ""),
                number(test.count.n, "n", units, figures=2),
                number(test.n60, "n60", units, figures=2),
                quantity(test.energy_ratio_pct, "energy_ratio_pct", units),
                test.count.written,
                test.count.reading,
            ]
            for test in hole.tests
        ],
    )
    return [layers, tests] if hole.tests else [layers]


def assumptions(hole: Hole) -> list[str]:
    left_out = [
        f"{kind} from {top_m:.2f} to {base_m:.2f} m"
        for kind, top_m, base_m in stretches(profile(hole))
    ]
    return [
        *hole.assumptions,
        *[f"No pile takes friction in {'; '.join(left_out)}."] * bool(left_out),
    ]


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
