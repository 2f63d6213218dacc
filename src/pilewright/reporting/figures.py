"""Draw charts with Matplotlib."""

from io import BytesIO
from math import ceil
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from pilewright.studies.sections import Chart, Panel, Series

# Okabe and Ito's colours, which readers with colour blindness can tell apart, then two more.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7B3294", "#8C6D31"]
_WIDTH_PIXELS = 1350
_STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#E6E6E6",
    "text.parse_math": False,  # Labels hold users' text.
}
_MARKS: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.5},
    "dashed": {"linewidth": 1.1, "linestyle": "--"},
    "points": {"linestyle": "", "marker": "o", "markersize": 3.5, "alpha": 0.6},
    "measured": {"linestyle": "", "marker": "o", "markersize": 3.5, "color": "black", "zorder": 3},
    "guide": {"linewidth": 0.8, "linestyle": ":", "color": "#444444"},
    "faint": {"linewidth": 0.7, "color": "#9AA4B0", "zorder": 1},
    "limit": {"linewidth": 0.9, "linestyle": "--", "color": "#222222"},
    "second limit": {"linewidth": 0.9, "linestyle": "-.", "color": "#222222"},
}


def png(chart: Chart, stamp: str = "", size: tuple[float, float] | None = None) -> bytes:
    """The chart as a picture, with `stamp` written faintly across it. `size` is in inches."""
    buffer = BytesIO()
    with mpl.rc_context(_STYLE):
        figure = _draw(chart, size)
        figure.text(0.5, 0.55, stamp, size=48, alpha=0.12, ha="center", va="center", rotation=15)
        dpi = _WIDTH_PIXELS / figure.get_figwidth()
        figure.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
    return buffer.getvalue()


def _draw(chart: Chart, size: tuple[float, float] | None) -> Figure:
    columns = min(chart.columns, len(chart.panels))
    rows = ceil(len(chart.panels) / columns)
    figure = Figure(size or (9, (2.9 if columns <= 2 else 2.3) * rows + 0.4), layout="constrained")
    colours: dict[str, str] = {}
    legend: dict[str, Any] = {}
    for number, panel in enumerate(chart.panels, start=1):
        axes = figure.add_subplot(rows, columns, number)
        legend |= draw_panel(axes, panel, colours)
    figure.legend(
        legend.values(),
        legend.keys(),
        loc="outside lower center",
        ncols=min(len(legend), 4 if figure.get_figwidth() > 6 else 2),
        frameon=False,
    )
    return figure


def draw_panel(axes: Axes, panel: Panel, colours: dict[str, str]) -> dict[str, Any]:
    """Draw a panel, and give its marks by their labels. `colours` gains any that are new."""
    marks = {}
    for series in panel.series:
        if "band" not in series.style and "color" not in _MARKS.get(series.style, {}):
            colours.setdefault(series.label, _COLOURS[len(colours) % len(_COLOURS)])
        marks[series.label] = _plot(axes, panel, series, colours.get(series.label))
    _label(axes, panel)
    return marks


def _plot(axes: Axes, panel: Panel, series: Series, colour: str | None) -> Any:
    shade: dict[str, Any] = {"color": colour or _COLOURS[0], "alpha": 0.15, "lw": 0}
    if series.style == "band":
        return axes.fill_between(series.x, series.y, series.y2, **shade)
    if series.style == "band across":
        return axes.fill_betweenx(series.y, series.x, series.y2, **shade)
    if series.style == "bars":
        bars = [other.label for other in panel.series if other.style == "bars"]
        width, places = 0.8 / len(bars), np.arange(len(series.x))
        axes.set_xticks(places, [str(name) for name in series.x])
        shift = (bars.index(series.label) + 0.5) * width - 0.4
        return axes.bar(places + shift, series.y, width, color=colour)
    return axes.plot(series.x, series.y, **{"color": colour, **_MARKS[series.style]})[0]


def _label(axes: Axes, panel: Panel) -> None:
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
    if panel.log:
        axes.set(xscale="log", yscale="log")
        for axis in (axes.xaxis, axes.yaxis):
            wide = np.ptp(np.log10(axis.get_view_interval())) > 2.5
            axis.set_major_locator(LogLocator(subs=[1] if wide else [1, 2, 5]))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
    if panel.y_down:
        axes.invert_yaxis()
