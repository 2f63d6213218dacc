"""Draw a borehole log with the pile beside it."""

from io import BytesIO
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pilewright.ground import descriptions
from pilewright.ground.profile import profile
from pilewright.inputs.units import shown
from pilewright.piles.data.ground import Ground
from pilewright.reporting.quantities import titled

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
_TIGHT: dict[str, Any] = {"columnspacing": 1, "handlelength": 1.3, "handletextpad": 0.4}
_BLUE, _ORANGE = "#0072B2", "#D55E00"
_STYLE: dict[Any, Any] = {"font.size": 7.5, "text.parse_math": False, "hatch.linewidth": 0.5}


def log_png(ground: Ground, units: str) -> bytes:
    """The first hole of the ground, down to eight diameters and a little more below the tip."""
    hole, scale = ground.holes[0], shown("depth_m", units).factor
    bottom_m = 1.05 * ground.length_m + 8 * ground.diameter_m
    buffer = BytesIO()
    with mpl.rc_context(_STYLE):
        figure = Figure((4.5, 2.95), layout="constrained")
        soil, pile, blows = figure.subplots(1, 3, sharey=True, width_ratios=[2.2, 1, 4])
        soil.set(ylim=(bottom_m * scale, 0), ylabel=titled("Depth", "depth_m", units))
        for axes, title in ((soil, hole.name[-24:]), (pile, "Pile")):
            axes.set(xlim=(0, 1), xticks=[])
            axes.set_xlabel(title, labelpad=5)
        _draw_layers(soil, ground, bottom_m, scale)
        _draw_pile(pile, ground, scale)
        _draw_blows(blows, ground, scale)
        for axes in (soil, pile, blows):
            axes.xaxis.set_label_position("top")
        figure.legend(loc="outside lower center", ncols=5, frameon=False, **_TIGHT)
        figure.savefig(buffer, format="png", dpi=200, metadata={"Software": None})
    return buffer.getvalue()


def _draw_layers(axes: Axes, ground: Ground, bottom_m: float, scale: float) -> None:
    for layer in ground.holes[0].layers:
        top_m, base_m = layer.top_m, min(layer.base_m, bottom_m)
        colour = _COLOURS.get(layer.soil) or _COLOURS[layer.soil[0]]
        if base_m > top_m:
            axes.axhspan(top_m * scale, base_m * scale, fc=colour, ec="#666666", lw=0.4)
        if base_m - top_m > 0.04 * bottom_m:
            name = descriptions.soil_name(layer.soil)
            axes.text(0.5, (top_m + base_m) / 2 * scale, name, ha="center", va="center")


def _draw_pile(axes: Axes, ground: Ground, scale: float) -> None:
    axes.set_frame_on(False)
    axes.tick_params(left=False)
    axes.axhspan(0, ground.length_m * scale, 0.28, 0.72, fc="#8794A3", ec="black", lw=0.7)
    label = "No friction"
    for _, top_m, base_m in profile(ground.holes[0]).between(0, ground.length_m).frictionless():
        style: dict[str, Any] = {"fc": "white", "ec": "black", "hatch": "/////", "lw": 0.7}
        axes.axhspan(top_m * scale, base_m * scale, 0.28, 0.72, label=label, **style)
        label = ""


def _draw_blows(axes: Axes, ground: Ground, scale: float) -> None:
    tests = [test for hole in ground.holes for test in hole.tests if test.n60 is not None]
    for refusal, marker, label in ((False, "o", "Test"), (True, ">", "Refusal")):
        if found := [test for test in tests if test.count.refusal == refusal]:
            depths = [(test.depth_m + (test.base_m or test.depth_m)) / 2 * scale for test in found]
            counts = [test.n60 or 0 for test in found]
            axes.plot(counts, depths, f"k{marker}", ms=3.5, label=label, zorder=3)
    diameter_m, length_m = ground.diameter_m, ground.length_m
    n_shaft, n_base = ground.means["n_shaft"], ground.means["n_base"]
    zone = (length_m - diameter_m) * scale, (length_m + 3 * diameter_m) * scale
    axes.axhspan(*zone, color=_ORANGE, alpha=0.1, lw=0)
    shaft = profile(ground.holes[0]).between(0, length_m).bearing
    tops, bases = zip(*((each.top_m * scale, each.base_m * scale) for each in shaft), strict=True)
    axes.vlines([n_shaft] * len(tops), tops, bases, _BLUE, lw=1.6, label="Mean, shaft")
    axes.vlines(n_base, *zone, _ORANGE, lw=1.6, label="Mean, base")
    seen = [test.n60 or 0 for test in tests if test.depth_m * scale < axes.get_ylim()[0]]
    axes.set(xlim=(0, 1.08 * max(20, n_shaft, n_base, *seen)), xlabel="SPT N60")
    axes.xaxis.tick_top()
    axes.grid(color="#E6E6E6")
    axes.set_axisbelow(True)
