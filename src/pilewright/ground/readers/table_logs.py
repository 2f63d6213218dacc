"""The holes of a plain depth table: its rows as tests and layers."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pilewright.ground.blows import MOST_BLOWS, Count, Record, read_count
from pilewright.ground.descriptions import UNKNOWN, classify
from pilewright.ground.drives import TEST_MM
from pilewright.ground.logs import (
    DRIVE_M,
    Hole,
    Layer,
    Spt,
    assemble,
)
from pilewright.ground.readers.depth_tables import read_depth_table

_LONGEST_SAMPLE_M = 0.65
_OTHER_SAMPLER = re.compile(
    r"(?:u[td]?s?|st|sh|shelby|piston|tube|mc|cal|mod(?:ified)?\W*cal\w*|dcp|dp[lmhs]+)(?![a-z])",
    re.IGNORECASE,
)


def read_table_holes(path: Path, energy_ratio_pct: float | None) -> list[Hole]:
    rows, ignored = read_depth_table(path)
    unused = [f"Columns that are not read: {', '.join(ignored)}."] * bool(ignored)
    holes = []
    for name, log in rows.groupby("hole", sort=False):
        log = _samples_as_tests(log)
        bounded = log["base_m"].notna()
        layers = _stated_layers(log[bounded]) if bounded.any() else _layers_around(log)
        notes = [_AROUND] if layers and not bounded.any() else []
        hole = Hole(str(name), path.name, 0, tuple(layers), (), (*notes, *unused))
        holes.append(assemble(hole, _tests(log), energy_ratio_pct))
    return holes


_AROUND = (
    "The table gives no layer bases. A soil starts at its row if that has no test, or else "
    "half-way from the row above; a row with no soil continues the one above."
)


def _samples_as_tests(log: pd.DataFrame) -> pd.DataFrame:
    """A short interval is a sample, and no layer, if all are short or if it names no soil."""
    thickness_m = log["base_m"] - log["top_m"]
    unnamed = (log["description"] == "") & (log["soil_class"] == "")
    sample = (thickness_m <= _LONGEST_SAMPLE_M) & (
        unnamed | (thickness_m.max() <= _LONGEST_SAMPLE_M)
    )
    depth_m = log["depth_m"].fillna(log["top_m"].where(sample))
    return log.assign(depth_m=depth_m, base_m=log["base_m"].mask(sample))


def _tests(log: pd.DataFrame) -> list[Spt]:
    """A count beside a top and a base, with no depth of its own, stands for that whole layer."""
    tests = []
    for line, row in zip(log.index, log.itertuples(), strict=True):
        count, n60 = _count(row)
        spans = np.isnan(row.depth_m)
        if count.n is not None or row.counted or not (spans or row.description or row.soil_class):
            energy = None if np.isnan(row.energy_ratio_pct) else row.energy_ratio_pct
            depth_m, base_m = (row.top_m, row.base_m) if spans else (row.depth_m, None)
            tests.append(Spt(depth_m, count, line, energy, base_m, n60))
    return tests


def _count(row: Any) -> tuple[Count, float | None]:
    """A row's count, and its N60 if it gives one. Spreadsheets work out 0 for that of a refusal."""
    if _OTHER_SAMPLER.match(row.sampler) and "SPT" not in row.sampler.upper():
        return Count(
            None, False, "missing: not an SPT", f"{row.sampler} {row.n or row.blows}"
        ), None
    refused = row.refusal.casefold() in ("yes", "y", "true", "1", "x", "r", "refusal")
    remark = "; ".join(filter(None, ["refusal" * refused, row.remark]))

    n, blows = (_with_penetration(text, row.penetration_mm) for text in (row.n, row.blows))
    unfinished_mm = row.penetration_mm if n == "0" and row.penetration_mm < TEST_MM else None
    count = read_count(
        Record(n or blows or row.n60, blows if n else "", remark, total_mm=unfinished_mm)
    )
    given = read_count(Record(row.n60, remark=remark)).n if row.n60 not in ("", "0") else None
    return count, given and min(given, MOST_BLOWS)


def _with_penetration(blows: str, mm: float) -> str:
    """Beside a few blows, a penetration of 0 is a blank."""
    short = blows.isdigit() and int(blows) and mm < TEST_MM and (mm or int(blows) >= 25)
    return f"{blows}/{mm:g}mm" if short else blows


def _layer(top_m: float, base_m: float, description: str, symbol: str) -> Layer:
    soil, basis = classify(f"({symbol.upper()}) {description}" if symbol else description)
    if soil == UNKNOWN:
        soil, basis = classify(symbol)
    return Layer(top_m, base_m, description or symbol, soil, basis)


def _stated_layers(log: pd.DataFrame) -> list[Layer]:
    """An interval that names no soil continues the one that ends where it starts."""
    stated = log[["top_m", "base_m", "description", "soil_class"]]
    stated = stated.sort_values(["top_m", "description"], ascending=[True, False])
    layers: list[Layer] = []
    for row in stated.drop_duplicates(["top_m", "base_m"]).itertuples(index=False):
        layer = _layer(*row)
        if layer.description:
            layers.append(layer)
        elif layers and layers[-1].base_m == layer.top_m:
            layers.append(
                replace(layers[-1], top_m=layer.top_m, base_m=layer.base_m, basis="as above")
            )
    return layers


def _layers_around(log: pd.DataFrame) -> list[Layer]:
    log = log.sort_values("depth_m", kind="stable")
    starts: list[tuple[float, str, str]] = []
    above_m, at_test = None, False
    for row in log.itertuples():
        soil, at_test = (row.description, row.soil_class), bool(row.counted)
        if any(soil) and (not starts or soil != starts[-1][1:]):
            midway_m = 0.0 if above_m is None else (above_m + row.depth_m) / 2
            starts.append((midway_m if at_test else row.depth_m, *soil))
        above_m = row.depth_m
    ends = [start[0] for start in starts[1:]] + [log["depth_m"].max() + DRIVE_M * at_test]
    return [
        _layer(top_m, base_m, description, symbol)
        for (top_m, description, symbol), base_m in zip(starts, ends, strict=False)
        if base_m > top_m
    ]
