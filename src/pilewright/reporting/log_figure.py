"""Draw a borehole log with the pile beside it."""

from io import BytesIO
from itertools import groupby
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pilewright.ground import descriptions
from pilewright.ground.profile import profile
from pilewright.ground.slices import Slice
from pilewright.inputs.units import shown
from pilewright.piles.data.ground import Ground
from pilewright.piles.data.hole_checks import Shafts
from pilewright.piles.data.layers import ZONE_DIAMETERS
from pilewright.reporting.figures import draw_panel
from pilewright.reporting.quantities import titled
from pilewright.studies.sections import Panel

_COLOURS = {
    descriptions.MADE_GROUND: "#D9D9D9",
    descriptions.TOPSOIL: "#C9BBA8",
    descriptions.PEAT: "#A68A6D",
    descriptions.ROCK: "#B8B2CC",
    descriptions.CHALK: "#E4F0DC",
    descriptions.VOID: "white",
    descriptions.UNKNOWN: "white",
    "G": "#F2C288",
    "S": "#F8E7A8",
    "M": "#D3DFC0",
    "C": "#BCD3E4",
    "O": "#BFC7AE",
}
_MEASURES = {
    "spt": ("n60", "SPT N60"),
    "cone": ("qc_mpa", "Cone resistance"),
    "strength": ("su_kpa", "Undrained strength"),
}
_TIGHT: dict[str, Any] = {"columnspacing": 1, "handlelength": 1.3, "handletextpad": 0.4}
_BLUE, _ORANGE = "#0072B2", "#D55E00"
_STYLE: dict[Any, Any] = {"font.size": 7.5, "text.parse_math": False, "hatch.linewidth": 0.5}


def log_png(
    ground: Ground, shaft: Shafts, origin: str, units: str, beside: Panel | None = None
) -> bytes:
    """The first hole of the ground, to well below the tip, and any panel with its depths."""
    hole, scale = ground.holes[0], shown("depth_m", units).factor
    bottom_m = 1.05 * shaft.tip_m[0] + 8 * shaft.diameter_m[0]
    if beside:
        bottom_m = min(max(bottom_m, 1.02 * max(beside.series[0].y) / scale), 2.5 * bottom_m)
    buffer = BytesIO()
    with mpl.rc_context(_STYLE):
        figure = Figure((7.2, 3.3) if beside else (4.5, 2.95), layout="constrained")
        widths = [2.2, 1, 4, *([7] if beside else [])]
        soil, pile, blows, *more = figure.subplots(1, len(widths), sharey=True, width_ratios=widths)
        for axes, title in ((soil, hole.name[-24:]), (pile, "Pile")):
            axes.set(xlim=(0, 1), xticks=[])
            axes.set_xlabel(title, labelpad=5)
        _draw_layers(soil, ground, bottom_m, scale)
        _draw_pile(pile, ground, shaft, scale)
        _draw_tests(blows, ground, shaft, origin, bottom_m, units)
        marks = {
            label: mark
            for axes in (pile, blows)
            for mark, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        if beside:
            marks |= draw_panel(more[0], beside, {})
            more[0].set(ylabel="", xlim=(0, None), axisbelow=True)
            more[0].xaxis.tick_top()
            more[0].grid(color="#E6E6E6")
        soil.set(ylim=(bottom_m * scale, 0), ylabel=titled("Depth", "depth_m", units))
        for axes in figure.axes:
            axes.xaxis.set_label_position("top")
        figure.legend(
            marks.values(),
            marks.keys(),
            loc="outside lower center",
            ncols=6,
            frameon=False,
            **_TIGHT,
        )
        figure.savefig(buffer, format="png", dpi=200, metadata={"Software": None})
    return buffer.getvalue()


def _draw_layers(axes: Axes, ground: Ground, bottom_m: float, scale: float) -> None:
    for layer, run in groupby(profile(ground.holes[0]).between(0, bottom_m), lambda s: s.layer):
        slices = list(run)
        top_m, base_m = slices[0].top_m, slices[-1].base_m
        colour = _COLOURS.get(layer.soil) or _COLOURS[layer.soil[0]]
        if base_m > top_m:
            axes.axhspan(top_m * scale, base_m * scale, fc=colour, ec="#666666", lw=0.4)
        if base_m - top_m > 0.04 * bottom_m:
            name = descriptions.soil_name(layer.soil)
            axes.text(0.5, (top_m + base_m) / 2 * scale, name, ha="center", va="center")


def _draw_pile(axes: Axes, ground: Ground, shaft: Shafts, scale: float) -> None:
    span = shaft.top_m[0], shaft.tip_m[0]
    axes.set_frame_on(False)
    axes.tick_params(left=False)
    axes.axhspan(span[0] * scale, span[1] * scale, 0.28, 0.72, fc="#8794A3", ec="black", lw=0.7)
    label = "No friction"
    for _, top_m, base_m in profile(ground.holes[0]).between(*span).frictionless():
        style: dict[str, Any] = {"fc": "white", "ec": "black", "hatch": "/////", "lw": 0.7}
        axes.axhspan(top_m * scale, base_m * scale, 0.28, 0.72, label=label, **style)
        label = ""


def _draw_tests(
    axes: Axes, ground: Ground, shaft: Shafts, origin: str, bottom_m: float, units: str
) -> None:
    """The tests that most of the shaft's soil is known from, and the strength taken from them."""
    used, scale = profile(ground.holes[0]), shown("depth_m", units).factor
    column, label = _MEASURES[origin]
    factor = shown(column, units).factor
    slices = [each for each in used.between(0, bottom_m) if each.bears]
    taken = np.array([_value(each, column) for each in slices], dtype=float) * factor
    depths = [np.array([each.top_m, each.base_m, np.nan]) * scale for each in slices]
    axes.plot(taken.repeat(3), np.ravel(depths), color=_BLUE, lw=1.6, label="As used", zorder=3)

    for hole in ground.holes:
        if column == "qc_mpa" and (cone := hole.sounding):
            axes.plot(cone.qc_mpa * factor, (cone.depth_m + hole.shift_m) * scale, "k", lw=0.4)
    tests: list[tuple[Any, float | None, bool, float]] = []
    for hole in ground.holes:
        tests += [
            (each, each.n60, each.count.refusal, hole.shift_m)
            for each in hole.tests
            if column == "n60"
        ]
        tests += [
            (each, each.su_kpa, False, hole.shift_m)
            for each in hole.strengths
            if column == "su_kpa"
        ]
    points = [
        ((t.depth_m + (t.base_m or t.depth_m)) / 2 + by, v, r)
        for t, v, r, by in tests
        if v is not None
    ]
    for refusal, marker, name in ((False, "o", "Test"), (True, ">", "Refusal")):
        if found := [(value * factor, at * scale) for at, value, was in points if was == refusal]:
            axes.plot(*zip(*found, strict=True), f"k{marker}", ms=3.5, label=name, zorder=4)

    zone = (shaft.tip_m + np.multiply(ZONE_DIAMETERS, [-1, 1]) * shaft.diameter_m) * scale
    axes.axhspan(*zone, color=_ORANGE, alpha=0.15, lw=0, label="Bears the base")
    axes.set(xlim=(0, 1.15 * np.nanmax(taken, initial=factor)))
    axes.set_xlabel(label if column == "n60" else titled(label, column, units))
    axes.xaxis.tick_top()
    axes.grid(color="#E6E6E6")
    axes.set_axisbelow(True)


def _value(each: Slice, column: str) -> float | None:
    return each.qt_kpa and each.qt_kpa / 1000 if column == "qc_mpa" else getattr(each, column)
