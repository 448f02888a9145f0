"""Lines that come from formulas. They are drawn last, so that the data set the axes."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from regretlab.common.estimates import Matrix
from regretlab.games import game_of
from regretlab.games.lookup import fixed_means
from regretlab.store.manifest import CellRecord

MAX_STRETCH = 0.2  # An axis grows by at most this share at each end, to hold a whole line.


def asymptote(
    cell: CellRecord, horizons: Sequence[float], panel: Sequence[CellRecord] = ()
) -> tuple[str, Matrix]:
    """The name of the lower bound that holds for the whole panel, and its constant by horizon.

    The constant is NaN where there is none, or where constant·ln T exceeds the worst regret.
    """
    known = game_of(cell).constants(cell)
    name, constant = "Lai–Robbins asymptote", known.lai_robbins
    if any(each.uses_actions for each in (cell, *panel)):
        name, constant = "asymptote of the linear bound", known.linear_bound
    rounds, constant = np.array(horizons, dtype=float), constant or np.nan
    possible = (rounds > 1) & (constant * np.log(rounds) <= np.ptp(fixed_means(cell) or 0) * rounds)
    return name, np.where(possible, constant, np.nan)


def add_lines(axes: Axes, lines: Sequence[tuple[str, Line2D]]) -> Iterator[str]:
    """Add named lines to a finished panel, and yield the names of those that are in sight."""
    scale = axes.yaxis.get_transform()
    bottom, top = scale.transform(np.array(axes.get_ylim()))
    span = top - bottom
    for name, line in lines:
        heights = scale.transform(np.array(line.get_ydata()))
        low, high = np.nanmin(heights), np.nanmax(heights)
        if bottom - MAX_STRETCH * span <= low and high <= top + MAX_STRETCH * span:
            held = scale.inverted().transform(np.array([low - 0.04 * span, high + 0.04 * span]))
            axes.set_ylim(min(held[0], *axes.get_ylim()), max(held[1], *axes.get_ylim()), auto=None)
        elif high < bottom or top < low:
            continue
        axes.add_artist(line)  # Unlike plot, this leaves the limits alone.
        yield name
