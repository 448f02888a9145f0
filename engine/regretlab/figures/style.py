"""The style that all figures share. Nothing here touches pyplot or leaves a setting changed."""

import io
import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib import rcParams, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator, NullLocator
from numpy.typing import ArrayLike

from regretlab.figures.options import DEFAULTS, Options
from regretlab.figures.text import as_text, points_across, width_of, wrapped
from regretlab.tables.digits import number

LineStyle = dict[str, Any]  # keyword arguments of Axes.plot

# Okabe and Ito's colours, then Tol's. Markers and dashes tell them apart in grey print too.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#882255", "#999933", "#44AA99", "#AA4499", "#777777"),
)
MARKERS = "os^Dv<>PXph*d"  # with 12 colours, 13 markers tell 156 policies apart
SETTINGS: dict[Any, Any] = {
    "font.size": 8.4,
    "axes.titlesize": "medium",
    "axes.prop_cycle": cycler(color=COLOURS),
    "lines.linewidth": 1.1,
    "lines.markersize": 3.2,
    "grid.color": "0.92",
    "grid.linewidth": 0.6,
    "legend.fontsize": "small",  # 7 points
    "legend.labelspacing": 0.3,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1,
}
THEORY: LineStyle = {"color": "black", "linestyle": (0, (4, 2))}
LIMIT: LineStyle = {"color": "black", "linestyle": (0, (1, 1))}
BAND: LineStyle = {"alpha": 0.18, "linewidth": 0}
MAX_MARKERS = 14
DENSE = 150  # A line of more points is thinner, so that its noise hides no other line.
COLUMN_INCHES = 3.5  # A figure of one panel is as wide as a column of a two-column paper.
PANEL_INCHES = (2.7, 2.3)
NARROWEST_PANEL = 2.1
FILE_SETTINGS: Any = {"pdf.fonttype": 42, "svg.hashsalt": "regretlab"}


class PrintFigure(Figure):
    """A figure that embeds TrueType fonts, as publishers ask, and shows itself in a notebook."""

    def savefig(self, fname: Any, **options: Any) -> None:
        with matplotlib.rc_context(FILE_SETTINGS):
            super().savefig(fname, **{"dpi": 200, **options})

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=130)
        return image.getvalue()


@contextmanager
def settings() -> Iterator[None]:
    """Apply each of `SETTINGS` that the user has not set."""
    ours: Any = {key: value for key, value in SETTINGS.items() if not _is_set(key)}
    with matplotlib.rc_context(ours):
        yield


def _is_set(key: Any) -> bool:
    """A number that the user sets is a new object, so even Matplotlib's own 10 points count."""
    value, default = rcParams[key], rcParamsDefault[key]
    return value is not default if isinstance(value, float) else value != default


@settings()
def panels(
    titles: Sequence[str], xlabel: str, ylabel: str, options: Options = DEFAULTS
) -> tuple[Figure, list[Axes]]:
    """A figure with a panel for each title, row by row. The user's own axes keep their style."""
    all_axes = list(options.axes) or _grid(len(titles), options.width)
    size = FontProperties(size=rcParams["axes.titlesize"]).get_size()
    for axes, title in zip(all_axes, titles, strict=True):
        title = wrapped(title, 1.1 * points_across(axes) / size)
        axes.set_title(title, y=1, **as_text(options.math))
        axes.set_xlabel(xlabel, **as_text())
        axes.set_ylabel(ylabel)
    figure: Any = all_axes[0].get_figure(root=True)
    return figure, all_axes


def _grid(count: int, width: float | None) -> list[Axes]:
    columns = count if count <= 3 else min(5, math.ceil(math.sqrt(count)))
    if width:
        columns = max(1, min(columns, int(width / NARROWEST_PANEL)))
    width = width or max(COLUMN_INCHES, PANEL_INCHES[0] * columns + 0.3)
    rows = math.ceil(count / columns)
    height = max(PANEL_INCHES[1], 0.6 * width / columns)
    figure = PrintFigure(figsize=(width, height * rows + 0.1), layout="constrained")
    for index in range(count):
        axes = figure.add_subplot(rows, columns, index + 1, axisbelow=True)
        axes.spines[["top", "right"]].set_visible(False)
        # Ticks are made when the figure is drawn, and by then the settings no longer apply.
        axes.grid(color=rcParams["grid.color"], linewidth=rcParams["grid.linewidth"])
        axes.tick_params("x", labelsize=FontProperties(size=rcParams["xtick.labelsize"]).get_size())
        axes.tick_params("y", labelsize=FontProperties(size=rcParams["ytick.labelsize"]).get_size())
    return figure.axes


def logarithmic(axes: Axes, which: str) -> None:
    """Put "x", "y" or "xy" on a log scale. Call it after drawing."""
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        low, high = getattr(axes, f"get_{name}lim")()
        axis = getattr(axes, f"{name}axis")
        axis.set_minor_locator(NullLocator())
        if high < 100 * low:  # too few powers of ten to label the axis
            steps = (1, 2, 5) if high > 4 * low else tuple(range(1, 10))
            axis.set_major_locator(LogLocator(subs=steps))
            axis.set_major_formatter(lambda value, _: number(float(value)))


@settings()
def line_styles(labels: Iterable[str], highlighted: Collection[str] = ()) -> dict[str, LineStyle]:
    """A style for each policy. Pass all of a sweep's labels, so that a filter changes no colour."""
    dashes = ["solid"] * 6 + [(0, (6, 1, 1, 1))] * 6
    cycles = map(itertools.cycle, (rcParams["axes.prop_cycle"], MARKERS, dashes))
    common = {"linewidth": rcParams["lines.linewidth"], "markersize": rcParams["lines.markersize"]}
    styles: dict[str, LineStyle] = {}
    for label, cycled, marker, dash in zip(dict.fromkeys(labels), *cycles, strict=False):
        zorder = 2 + 0.5 / (len(styles) + 1)  # The first policy is on top.
        own = {"color": "black", "marker": marker, "linestyle": dash, "zorder": zorder} | common
        styles[label] = own = own | cycled
        if label in highlighted:
            own |= {"linewidth": 1.7 * own["linewidth"], "zorder": zorder + 0.5}
        elif highlighted:
            own["alpha"] = 0.45
    return styles


def band(
    axes: Axes, x: ArrayLike, y: ArrayLike, low: ArrayLike, high: ArrayLike, line_style: LineStyle
) -> None:
    """A line with its interval. None leaves a gap."""
    x, y, low, high = (np.asarray(each, dtype=float) for each in (x, y, low, high))
    if x.size == 1:
        bars(axes, x, y, low, high, line_style)
    else:
        thin: LineStyle = {"linewidth": 0.6 * line_style["linewidth"]} if x.size > DENSE else {}
        markers: LineStyle = {"markevery": 1 / MAX_MARKERS} if x.size > MAX_MARKERS else {}
        axes.plot(x, y, **markers | line_style | thin)
        axes.fill_between(x, low, high, **shade(line_style))


def shade(line_style: LineStyle) -> LineStyle:
    """The style of a line's band, which lies under all lines."""
    alpha, zorder = BAND["alpha"] * line_style.get("alpha", 1), line_style["zorder"] - 1.2
    return BAND | {"color": line_style["color"], "alpha": alpha, "zorder": zorder}


def bars(
    axes: Axes, x: ArrayLike, y: ArrayLike, low: ArrayLike, high: ArrayLike, line_style: LineStyle
) -> None:
    """Separate points, each with its interval."""
    x, y, low, high = (np.asarray(each, dtype=float) for each in (x, y, low, high))
    axes.plot(x, y, **{**line_style, "linestyle": ""})
    axes.vlines(x, low, high, **stroke(line_style))


def stroke(line_style: LineStyle) -> LineStyle:
    """The style without its markers and dashes."""
    return {k: v for k, v in line_style.items() if k in ("color", "linewidth", "alpha", "zorder")}


def quantile_bands(
    axes: Axes,
    x: ArrayLike,
    levels: Sequence[float],
    quantiles: np.ndarray,
    line_style: LineStyle,
    *,
    joined: bool,
) -> dict[str, LineStyle]:
    """Shade between the levels, paired from the outside in, and return the legend's entries.

    An unpaired level in the middle is a thin line.
    """
    x, colour, entries = np.asarray(x, dtype=float), line_style["color"], {}
    for depth in range(len(levels) // 2):
        low, high = quantiles[depth], quantiles[-1 - depth]
        if joined:
            axes.fill_between(x, low, high, **shade(line_style))
            for edge in (low, high):
                axes.plot(x, edge, color=colour, linewidth=0.4, alpha=0.6)
        else:
            axes.vlines(x, low, high, color=colour, linewidth=6, alpha=BAND["alpha"])
            axes.plot([x, x], [low, high], color=colour, marker="_", linestyle="")
        name = f"{100 * levels[depth]:g}% to {100 * levels[-1 - depth]:g}% of runs"
        alpha = 1 - (1 - BAND["alpha"]) ** (depth + 1)
        entries[name] = {"color": "black", "alpha": alpha, "linewidth": 7, "solid_capstyle": "butt"}
    if len(levels) % 2:
        middle: LineStyle = (
            {"linewidth": 0.9, "linestyle": (0, (2, 1))}
            if joined
            else {"marker": "x", "linestyle": ""}
        )
        axes.plot(x, quantiles[len(levels) // 2], color=colour, **middle)
        entries[f"{100 * levels[len(levels) // 2]:g}% quantile"] = middle | {"color": "0.3"}
    return entries


def name_ticks(axes: Axes, names: Sequence[str], math: bool) -> float:
    """Name the places 0, 1, 2, … on the x axis, and return the points that slanted names need."""
    labels = [wrapped(name, 20) for name in names]
    ticks = axes.set_xticks(range(len(labels)), labels, **as_text(math))
    widest = max(width_of(label, ticks[0].label1.get_fontproperties(), math) for label in labels)
    angle = 0
    if (widest + 2) * len(labels) > points_across(axes):
        angle = 35 if len(labels) < 10 else 90
        for tick in ticks:
            tick.label1.set(rotation=angle, rotation_mode="anchor", ha="right", va="center")
    axes.set_xlim(-0.6, len(labels) - 0.4)
    axes.grid(False, axis="x")
    return widest * np.sin(np.radians(angle))


def grow(figure: Figure, points: float) -> None:
    figure.set_figheight(figure.get_figheight() + points / 72)


@settings()
def theory(axes: Axes, x: ArrayLike, y: ArrayLike, line_style: LineStyle = THEORY) -> None:
    """A line from a formula that a study compares with, so that the axes must hold it."""
    axes.plot(np.asarray(x, dtype=float), np.asarray(y, dtype=float), **line_style)
