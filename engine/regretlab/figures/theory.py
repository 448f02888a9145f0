"""Lines that come from formulas. They are drawn last, so that the data set the axes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from regretlab.common.estimates import Matrix
from regretlab.games import game_of
from regretlab.games.lookup import fixed_means
from regretlab.store.manifest import CellRecord

MAX_STRETCH = 0.2  # An axis grows by at most this share at each end, to hold a whole line.


def asymptote(cell: CellRecord, horizons: Sequence[float]) -> tuple[str, Matrix]:
    """The lower bound's name, and its constant at each horizon.

    The constant is NaN where there is none, or where constant·ln T exceeds the worst regret.
    """
    name, constant = "Lai–Robbins", game_of(cell).constants(cell).lai_robbins
    rounds, constant = np.array(horizons, dtype=float), constant or np.nan
    possible = (rounds > 1) & (constant * np.log(rounds) <= np.ptp(fixed_means(cell) or 0) * rounds)
    return f"{name} asymptote", np.where(possible, constant, np.nan)


def add_lines(axes: Axes, lines: Sequence[Line2D]) -> list[bool]:
    """Add lines to a finished panel, and return whether each of them is in sight."""
    scale = axes.yaxis.get_transform()
    bottom, top = scale.transform(np.array(axes.get_ylim()))
    heights = [
        (scale.transform(np.array(each.get_ydata())) - bottom) / (top - bottom) for each in lines
    ]
    near = [each for each in heights if not (np.abs(each - 0.5) > 0.5 + MAX_STRETCH).any()]
    low = np.nanmin(np.hstack([0.04, *near])) - 0.04
    high = np.nanmax(np.hstack([0.96, *near])) + 0.04
    limits = scale.inverted().transform(bottom + (top - bottom) * np.array([low, high]))
    axes.set_ylim(*limits, auto=None)
    for line in lines:
        axes.add_artist(line)  # Unlike plot, this leaves the limits alone.
    pieces = (np.array([each[:-1], each[1:]]) for each in heights)
    return [((each.min(axis=0) <= high) & (each.max(axis=0) >= low)).any() for each in pieces]
