"""Draw charts with Matplotlib."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from math import ceil
from typing import Any, Literal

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
    "axes.titlesize": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#E6E6E6",
    "text.parse_math": False,  # Labels hold users' text.
    "hatch.linewidth": 0.5,
    "svg.fonttype": "none",
    "font.sans-serif": ["DejaVu Sans", "Segoe UI", "Helvetica", "Arial"],
}
_NO_METADATA = {"png": {"Software": None}, "svg": {"Creator": None, "Date": None}}
_LEGEND: dict[str, Any] = {
    "frameon": False,
    "columnspacing": 1.2,
    "handlelength": 1.8,
    "handletextpad": 0.4,
    "borderaxespad": 0.1,
}
_MARKS: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.5},
    "bold": {"linewidth": 2.6},
    "dashed": {"linewidth": 1.1, "linestyle": "--"},
    "dotted": {"linewidth": 1.5, "linestyle": ":"},
    "dash-dot": {"linewidth": 1.1, "linestyle": "-."},
    "squares": {"linestyle": "", "marker": "s", "markersize": 4, "fillstyle": "none"},
    "points": {"linestyle": "", "marker": "o", "markersize": 3.5, "alpha": 0.6},
    "measured": {"linestyle": "", "marker": "o", "markersize": 3.5, "color": "black", "zorder": 3},
    "guide": {"linewidth": 0.8, "linestyle": ":", "color": "#444444"},
    "faint": {"linewidth": 0.7, "color": "#9AA4B0", "zorder": 1},
    "limit": {"linewidth": 0.9, "linestyle": "--", "color": "#222222"},
    "second limit": {"linewidth": 0.9, "linestyle": "-.", "color": "#222222"},
}


@dataclass(frozen=True)
class Picture:
    """A captioned figure, which is drawn when a page asks for it in a format."""

    caption: str
    draw: Callable[[], Figure]
    font_size: float = 8.5

    def encoded(self, kind: Literal["png", "svg"]) -> bytes:
        buffer = BytesIO()
        with mpl.rc_context(_STYLE | {"font.size": self.font_size}):
            figure = self.draw()
            dpi = _WIDTH_PIXELS / figure.get_figwidth()
            figure.savefig(buffer, format=kind, dpi=dpi, metadata=_NO_METADATA[kind])
        return buffer.getvalue()


def png(chart: Chart, stamp: str = "") -> bytes:
    """A grid of panels, with `stamp` written faintly across it."""
    return Picture("", partial(_draw_grid, chart, stamp)).encoded("png")


def panel_picture(caption: str, panel: Panel, size: tuple[float, float]) -> Picture:
    """One panel over its legend. `size` is in inches."""

    def draw() -> Figure:
        figure = Figure(size)
        marks = draw_panel(figure.add_subplot(), panel, {})
        lay_out(figure, marks, 4 if size[0] > 6 else 2, (0.66, 0.08, 0.1, 0.45))
        return figure

    return Picture(caption, draw)


def lay_out(
    figure: Figure, marks: dict[str, Any], columns: int, margins: tuple[float, ...]
) -> None:
    """Put a legend under some axes, inside margins in inches: left, top, right and bottom.

    Matplotlib's own layout draws everything twice, which is a wait on a live page.
    """
    (width, height), (left, top, right, bottom) = figure.get_size_inches(), margins
    bottom += 0.1 + 0.021 * mpl.rcParams["font.size"] * ceil(len(marks) / columns)
    figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height, 0.06)
    if marks:
        figure.legend(marks.values(), marks.keys(), loc="lower center", ncols=columns, **_LEGEND)


def _draw_grid(chart: Chart, stamp: str) -> Figure:
    columns = min(chart.columns, len(chart.panels))
    rows = ceil(len(chart.panels) / columns)
    figure = Figure((9, (2.9 if columns <= 2 else 2.3) * rows + 0.4), layout="constrained")
    colours: dict[str, str] = {}
    legend: dict[str, Any] = {}
    for number, panel in enumerate(chart.panels, start=1):
        axes = figure.add_subplot(rows, columns, number)
        legend |= draw_panel(axes, panel, colours)
    figure.legend(
        legend.values(),
        legend.keys(),
        loc="outside lower center",
        ncols=min(len(legend), 4),
        frameon=False,
    )
    figure.text(0.5, 0.55, stamp, size=48, alpha=0.12, ha="center", va="center", rotation=15)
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
        names = [str(name) for name in series.x]
        axes.set_xticks(places, names)
        if max(map(len, names)) > 5:
            axes.tick_params("x", labelsize=6)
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
