"""A figure's legend and notes. The figure grows to hold them, so the panels keep their size."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D

from regretlab.common.messages import printable
from regretlab.figures import style
from regretlab.figures.style import LineStyle
from regretlab.figures.text import CHARACTER, as_text, points_across, width_of, wrapped

LINE_HEIGHT = 1.35  # times the font size
BESIDE_TEXT: Any = ("legend.handlelength", "legend.handletextpad", "legend.columnspacing")


@style.settings()
def legend(
    place: Figure | Axes,
    entries: Mapping[str, LineStyle] | Sequence[tuple[str, LineStyle]],
    math: bool = False,
) -> None:
    """One legend: inside a panel, or below a figure's panels in the fewest lines that fit."""
    pairs = list(entries.items() if isinstance(entries, Mapping) else entries)
    handles = [Line2D([], [], **line_style) for _, line_style in pairs]
    font = FontProperties(size=rcParams["legend.fontsize"])
    ems = 0.97 * points_across(place) / font.get_size()  # In pixels, text can be a little wider.
    key = sum(rcParams[each] for each in BESIDE_TEXT)
    labels = [wrapped(label, ems - key - 1) for label, _ in pairs]
    if isinstance(place, Axes):
        box = place.legend(handles, labels, edgecolor="none")
    else:
        halved = [wrapped(label, ems / 2 - key, whole_words=True) for label, _ in pairs]
        choices = []
        for texts in [labels] if any(text.endswith("…") for text in halved) else [labels, halved]:
            widths = [key + width_of(text, font, math) / font.get_size() for text in texts]
            counts = range(len(texts), 1, -1)
            columns = next((n for n in counts if sum(map(max, np.array_split(widths, n))) < ems), 1)
            lines = np.array_split([text.count("\n") + 1 for text in texts], columns)
            choices.append((max(map(sum, lines)), columns, texts))
        height, columns, labels = min(choices, key=lambda choice: choice[0])
        box = place.legend(
            handles, labels, loc="outside lower center", ncols=columns, frameon=False
        )
        style.grow(place, LINE_HEIGHT * font.get_size() * height)
    for text in box.get_texts():
        text.set(**as_text(math))


@style.settings()
def caption(place: Figure | Axes, text: str) -> None:
    """A note above a figure's panels, or below one panel."""
    size = FontProperties(size="small").get_size()
    text = textwrap.fill(printable(text), round(points_across(place) / size / CHARACTER))
    look: dict[str, Any] = {"fontsize": size, "color": "0.3", **as_text()}
    if isinstance(place, Axes):
        look |= {"xytext": (0, -4), "textcoords": "offset points", "ha": "center", "va": "top"}
        place.annotate(text, (0.5, 0), xycoords=place.xaxis.label, **look)
    else:
        place.suptitle(text, **look)
        style.grow(place, LINE_HEIGHT * size * (text.count("\n") + 1))
