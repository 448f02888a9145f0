"""The style that all figures share. Nothing here touches pyplot or leaves a setting changed."""

import io
import itertools
import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.mathtext import MathTextParser
from matplotlib.ticker import LogLocator, NullLocator
from numpy.typing import ArrayLike

from regretlab.common.messages import brief, printable
from regretlab.errors import RegretlabError
from regretlab.figures.options import DEFAULTS, Options
from regretlab.tables.digits import number
from regretlab.tables.escape import MATH

LineStyle = dict[str, Any]  # keyword arguments of Axes.plot

# Okabe and Ito's colours, then Tol's. Markers and dashes tell them apart in grey print too.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#882255", "#999933", "#44AA99", "#AA4499", "#777777"),
)
MARKERS = "os^Dv<>PXph*d"  # with 12 colours, 13 markers tell 156 policies apart
THEORY: LineStyle = {"color": "black", "linestyle": (0, (5, 2)), "linewidth": 0.9}
LIMIT: LineStyle = {"color": "black", "linestyle": (0, (1, 1.5)), "linewidth": 1.3}
BAND: LineStyle = {"alpha": 0.18, "linewidth": 0}
MAX_MARKERS = 14
DENSE = 150  # A line of more points is thinner, so that its noise hides no other line.
MAX_LEGEND_COLUMNS = 8
COLUMN_INCHES = 3.5  # A figure of one panel is as wide as a column of a two-column paper.
PANEL_INCHES = (2.7, 2.3)
NARROWEST_PANEL = 2.1
FILE_SETTINGS: Any = {"pdf.fonttype": 42, "svg.hashsalt": "regretlab"}
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


class PrintFigure(Figure):
    """A figure that embeds TrueType fonts, as publishers ask, and shows itself in a notebook."""

    def savefig(self, fname: Any, **options: Any) -> None:
        with matplotlib.rc_context(FILE_SETTINGS):
            super().savefig(fname, **{"dpi": 200, **options})

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=130)
        return image.getvalue()


def panels(
    titles: Sequence[str], xlabel: str, ylabel: str, options: Options = DEFAULTS
) -> tuple[Figure, list[Axes]]:
    """A figure with a panel for each title, row by row. The user's own axes keep their style."""
    text = _user_text(options.math)
    if options.axes:
        for axes, title in zip(options.axes, titles, strict=True):
            axes.set_title(_wrapped(title, round(13 * _inches(axes))), fontsize="medium", **text)
            axes.set(xlabel=xlabel, ylabel=ylabel)
        root: Any = options.axes[0].get_figure(root=True)
        return root, list(options.axes)
    width = options.width
    count = len(titles)
    columns = count if count <= 3 else min(5, math.ceil(math.sqrt(count)))
    if width:
        columns = max(1, min(columns, int(width / NARROWEST_PANEL)))
    width = width or max(COLUMN_INCHES, PANEL_INCHES[0] * columns + 0.3)
    rows = math.ceil(count / columns)
    height = max(PANEL_INCHES[1], 0.6 * width / columns)
    figure = PrintFigure(figsize=(width, height * rows + 0.3), layout="constrained")
    all_axes = []
    for index, title in enumerate(titles):
        axes = figure.add_subplot(rows, columns, index + 1)
        characters = round(14 * (width / columns - 0.5))
        axes.set_title(_wrapped(title, characters), fontsize=9, y=1, **text)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
        axes.grid(color="0.92", linewidth=0.6)
        axes.set_axisbelow(True)
        axes.set_xlabel(xlabel if index + columns >= count else "", fontsize=9, **PLAIN_TEXT)
        axes.set_ylabel(ylabel if index % columns == 0 else "", fontsize=9)
        all_axes.append(axes)
    return figure, all_axes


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


def line_styles(labels: Iterable[str]) -> dict[str, LineStyle]:
    """A style for each policy. Pass all of a sweep's labels, so a filter changes no colour."""
    dashes = ["solid"] * 6 + [(0, (6, 1, 1, 1))] * 6
    cycles = (itertools.cycle(each) for each in (COLOURS, MARKERS, dashes))
    return {
        label: {"color": c, "marker": m, "linestyle": d, "linewidth": 1.2, "markersize": 3.2}
        for label, c, m, d in zip(dict.fromkeys(labels), *cycles, strict=False)
    }


def band(
    axes: Axes, x: ArrayLike, y: ArrayLike, low: ArrayLike, high: ArrayLike, line_style: LineStyle
) -> None:
    """A line with its interval. None leaves a gap."""
    x, y, low, high = (np.asarray(each, dtype=float) for each in (x, y, low, high))
    if x.size == 1:
        bars(axes, x, y, low, high, line_style)
    else:
        thin: LineStyle = {"linewidth": 0.7} if x.size > DENSE else {}
        axes.plot(x, y, markevery=max(1, math.ceil(x.size / MAX_MARKERS)), **line_style | thin)
        axes.fill_between(x, low, high, color=line_style["color"], **BAND)


def bars(
    axes: Axes, x: ArrayLike, y: ArrayLike, low: ArrayLike, high: ArrayLike, line_style: LineStyle
) -> None:
    """Separate points, each with its interval."""
    x, y, low, high = (np.asarray(each, dtype=float) for each in (x, y, low, high))
    axes.plot(x, y, **{**line_style, "linestyle": "", "markersize": 4})
    axes.vlines(x, low, high, color=line_style["color"], linewidth=1)


def quantile_bands(
    axes: Axes,
    x: ArrayLike,
    levels: Sequence[float],
    quantiles: np.ndarray,
    colour: str,
    *,
    joined: bool,
) -> dict[str, LineStyle]:
    """Shade between the levels, paired from the outside in, and return the legend's entries.

    An unpaired level in the middle is a thin line.
    """
    x, entries = np.asarray(x, dtype=float), {}
    for depth in range(len(levels) // 2):
        low, high = quantiles[depth], quantiles[-1 - depth]
        if joined:
            axes.fill_between(x, low, high, color=colour, **BAND)
            for edge in (low, high):
                axes.plot(x, edge, color=colour, linewidth=0.4, alpha=0.6)
        else:
            axes.vlines(x, low, high, color=colour, linewidth=6, alpha=BAND["alpha"])
            axes.plot([x, x], [low, high], color=colour, marker="_", linestyle="")
        name = f"{100 * levels[depth]:g}% to {100 * levels[-1 - depth]:g}% of runs"
        shade = 1 - (1 - BAND["alpha"]) ** (depth + 1)
        entries[name] = {"color": "black", "alpha": shade, "linewidth": 7, "solid_capstyle": "butt"}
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
    """Name the places 0, 1, 2, … on the x axis, and return the inches that slanted names need."""
    labels = [_wrapped(name, 28) for name in names]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    angle = 0 if longest * len(labels) <= 13 * _inches(axes) else 35 if len(labels) < 10 else 90
    slant: dict[str, Any] = (
        {"ha": "right", "va": "center", "rotation_mode": "anchor"} if angle else {}
    )
    axes.set_xticks(range(len(labels)), labels, rotation=angle, **slant, **_user_text(math))
    axes.set_xlim(-0.6, len(labels) - 0.4)
    axes.grid(False, axis="x")
    return 0.065 * longest * np.sin(np.radians(angle))


def grow(figure: Figure, inches: float) -> None:
    figure.set_figheight(figure.get_figheight() + inches)


def literal(label: str, math: bool) -> str:
    """The label for the user's own legend, in which Matplotlib would typeset dollar signs."""
    return printable(label) if math else printable(label).replace("$", r"\$")


def check_math(labels: Iterable[str]) -> None:
    """Refuse a formula now, since Matplotlib would fail on it only when the figure is saved."""
    for formula in MATH.findall("\n".join(map(printable, labels))):
        try:
            MathTextParser("path").parse(formula)
        except (ValueError, RecursionError):
            raise RegretlabError(
                f"Matplotlib cannot typeset {brief(formula)}; mend that label, or omit math"
            ) from None


def theory(axes: Axes, x: ArrayLike, y: ArrayLike, line_style: LineStyle = THEORY) -> None:
    """A line that comes from a formula."""
    axes.plot(np.asarray(x, dtype=float), np.asarray(y, dtype=float), zorder=3, **line_style)


def legend(
    place: Figure | Axes,
    entries: Mapping[str, LineStyle] | Sequence[tuple[str, LineStyle]],
    math: bool = False,
) -> None:
    """One legend: inside a panel, or below a figure's panels, for which the figure grows."""
    pairs = list(entries.items() if isinstance(entries, Mapping) else entries)
    handles = [Line2D([], [], **line_style) for _, line_style in pairs]
    width = _inches(place)
    per_inch = 19 if isinstance(place, Axes) else 15  # characters; a panel's legend is smaller
    labels = [_wrapped(label, min(60, round(per_inch * width - 8))) for label, _ in pairs]
    if isinstance(place, Axes):
        box = place.legend(handles, labels, loc="best", edgecolor="none", fontsize="x-small")
    else:
        inches = [0.45 + 0.066 * max(map(len, label.split("\n"))) for label in labels]
        counts = range(min(len(labels), MAX_LEGEND_COLUMNS), 1, -1)
        columns = next((n for n in counts if sum(map(max, np.array_split(inches, n))) < width), 1)
        box = place.legend(
            handles,
            labels,
            loc="outside lower center",
            ncols=columns,
            frameon=False,
            fontsize=8,
            columnspacing=1.2,
            handletextpad=0.5,
        )
        grow(place, 0.18 * np.ceil(sum(label.count("\n") + 1 for label in labels) / columns))
    for text in box.get_texts():
        text.set(**_user_text(math))


def caption(place: Figure | Axes, text: str) -> None:
    """A note above a figure's panels, or below one panel."""
    text = textwrap.fill(printable(text), round(17 * _inches(place)))
    look: dict[str, Any] = {"fontsize": 7, "color": "0.3", **PLAIN_TEXT}
    if isinstance(place, Axes):
        below: dict[str, Any] = {
            "xytext": (0, -4),
            "textcoords": "offset points",
            "ha": "center",
            "va": "top",
        }
        place.annotate(text, (0.5, 0), xycoords=place.xaxis.label, **below | look)
    else:
        place.suptitle(text, **look)
        grow(place, 0.13 * (text.count("\n") + 1))


def _user_text(math: bool) -> dict[str, Any]:
    return PLAIN_TEXT | {"parse_math": math}


def _inches(place: Figure | Axes) -> float:
    figure: Any = place.get_figure(root=True)
    return place.bbox.width / figure.dpi


def _wrapped(label: str, width: int) -> str:
    """A line never breaks between dollar signs, since a formula may be typeset there."""
    text = MATH.sub(lambda formula: formula[0].replace(" ", "\0"), printable(label))
    whole = any(len(formula) < 200 for formula in MATH.findall(text))
    breaks: dict[str, Any] = {"break_long_words": not whole, "break_on_hyphens": False}
    lines = textwrap.fill(text, max(width, 12), max_lines=4, placeholder=" …", **breaks)
    return lines.replace("\0", " ")
