"""Plots as SVG whose labels stay text, so that the browser draws Chinese and Japanese with its own fonts."""

import io
import warnings
from typing import Any

import matplotlib.rcsetup
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from kugiri.corpus.reporting.sections import Plot
from kugiri.formats.base import escape_control_characters
from kugiri.util.concurrency import ForkSafeLock

COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLORS),
}
# In characters.
MAX_LABEL_LENGTH = 24
# Tick labels are rotated if their UTF-8 bytes and gaps exceed this.
MAX_HORIZONTAL_LABEL_BYTES = 70
# A line with more points has no markers.
MAX_MARKED_POINTS = 11
# Matplotlib's settings are global.
MATPLOTLIB_LOCK = ForkSafeLock()


def format_label(name: object) -> str:
    text = escape_control_characters(str(name)).replace("\ufffe", "").replace("\uffff", "")
    return text if len(text) <= MAX_LABEL_LENGTH else text[: MAX_LABEL_LENGTH - 1] + "…"


def set_category_ticks(axes: Axes, names: list[object]) -> None:
    is_rotated = sum(len(format_label(name).encode("utf-8")) + 2 for name in names) > MAX_HORIZONTAL_LABEL_BYTES
    rotation: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_rotated else {}
    axes.set_xticks(range(len(names)), list(map(format_label, names)), **rotation)


def draw_matrix(axes: Axes, plot: Plot) -> None:
    values = np.array([[value for _, value in row] for row in plot.series.values()], float)
    min_value = min(float(np.nanmin(values, initial=1)), 0.9)
    axes.pcolormesh(
        *(np.arange(size + 1) - 0.5 for size in values.shape),
        values,
        cmap="Blues",
        vmin=min_value - 0.02,
        vmax=1 + (1 - min_value) / 2,
    )
    for (row, column), value in np.ndenumerate(values):
        axes.text(column, row, "–" if np.isnan(value) else f"{value:.3f}", ha="center", va="center")
    axes.set_yticks(range(len(values)), list(map(format_label, plot.series)))
    axes.invert_yaxis()
    set_category_ticks(axes, list(plot.series))


def draw_series(axes: Axes, plot: Plot) -> None:
    names = list(dict.fromkeys(x for points in plot.series.values() for x, _ in points))
    if all(isinstance(name, int) for name in names):
        names.sort()
    artists: list[Any] = []
    for series_index, points in enumerate(plot.series.values()):
        x_values = [x for x, _ in points]
        y_values = [y for _, y in points]
        if plot.kind == "bars":
            width = 0.8 / len(plot.series)
            artists.append(
                axes.bar([names.index(x) - 0.4 + width * (series_index + 0.5) for x in x_values], y_values, width)
            )
        else:
            artists += axes.plot(x_values, y_values, marker="o" if len(x_values) <= MAX_MARKED_POINTS else "")
    if plot.has_log_x_axis:
        axes.set_xscale("log")
        longest = max(plot.series.values(), key=len)
        axes.set_xticks([x for x, _ in longest])
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    if plot.kind == "bars":
        set_category_ticks(axes, names)
    axes.set_ylim(bottom=0)
    if len(artists) > 1:
        axes.legend(artists, list(map(format_label, plot.series)), frameon=False)


def render_svg(plot: Plot, name: str) -> str:
    """The plot as an SVG element. `name` salts its ids, so that several plots can share a page."""
    with (
        MATPLOTLIB_LOCK,
        matplotlib.style.context(["default", STYLE | {"svg.hashsalt": name}]),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore")  # Matplotlib's fonts lack CJK glyphs, but it only measures the text.
        height = 1.6 + 0.45 * len(plot.series) if plot.kind == "matrix" else 3.1
        figure = Figure((7.5, height), layout="constrained")
        buffer = io.StringIO()
        axes = figure.subplots()
        (draw_matrix if plot.kind == "matrix" else draw_series)(axes, plot)
        axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
        figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    document = buffer.getvalue()
    return document[document.index("<svg") :]
