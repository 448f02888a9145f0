"""Figures of the last horizon that an instance's policies share: the tail, and the arms' pulls."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regretlab.analysis.expectation import mean_pulls
from regretlab.analysis.reading import read_blocks
from regretlab.analysis.selection import (
    at_last_shared_horizon,
    cells_by_instance,
    cells_with_rows,
    runs_by_horizon,
)
from regretlab.analysis.tails import survival
from regretlab.common.estimates import Matrix
from regretlab.errors import RegretlabError
from regretlab.figures import style
from regretlab.figures.chart import Chart, title_with_horizon
from regretlab.figures.options import Options
from regretlab.figures.scales import scale_to_fit
from regretlab.figures.theory import asymptote
from regretlab.games import game_of
from regretlab.games.lookup import has_random_means, stochastic_instance
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import StoredRows

MAX_ARMS_AS_POINTS = 20  # more arms than this are joined by a line


def tail(results: StoredRows, options: Options) -> Figure:
    """The probability of at least each regret, with 95% bands."""
    chart, panels = at_one_horizon(results, results.cells, "probability of at least this", options)
    for axes, cells in panels:
        medians, extremes, least = [], [], 1.0
        for cell in cells:
            values = _sorted_scores(results, cell)
            x, share, low, high = survival(results, cell, values)
            line_style = chart.line_style(cell.policy.label)
            axes.plot(x, share, drawstyle="steps-pre", markevery=[0, -1], **line_style)
            axes.fill_between(x, low, high, step="pre", **style.shade(line_style))
            medians.append(values[len(values) // 2])
            extremes += [x[0], x[-1]]
            least = min(least, share[-1], 1 / len(values))
        axes.set_xlabel(game_of(cells[0]).score)
        axes.set_ylim(0.5 * least, 1.4)
        style.logarithmic(axes, "y")
        scale_to_fit(axes, [*medians, max(extremes)], ratio=30, which="x")
    return chart.finish()


def pulls(results: StoredRows, options: Options) -> Figure:
    """Each arm's mean pulls, with 95% bars. Arms with random means go by rank."""
    if not (kept := list(filter(has_pulls, cells_with_rows(results)))):
        raise RegretlabError("these results hold no pulls; play bandits, with per_arm = true")
    chart, panels = at_one_horizon(results, kept, "mean pulls", options)
    for axes, cells in panels:
        arms = np.arange(cells[0].arms)
        sizes = []
        for index, cell in enumerate(cells):
            (estimates,) = mean_pulls(results, cell)
            sizes += [each.mean for each in estimates]
            x = arms + 0.7 * ((index + 0.5) / len(cells) - 0.5)
            chart.line(axes, cell.policy.label, x, estimates, joined=len(arms) > MAX_ARMS_AS_POINTS)
        _draw_lower_bound(chart, axes, cells[0])
        _label_arms(chart, axes, cells[0])
        scale_to_fit(axes, sizes, ratio=20)
    return chart.finish()


def has_pulls(cell: CellRecord) -> bool:
    return cell.per_arm and game_of(cell).has_pulls


def at_one_horizon(
    results: StoredRows, cells: Sequence[CellRecord], ylabel: str, options: Options
) -> tuple[Chart, Iterator[tuple[Axes, list[CellRecord]]]]:
    """A chart with a panel for each instance, and each panel's cells at their shared horizon."""
    by_instance = cells_by_instance(replace(results, cells=tuple(cells)))
    groups = list(map(at_last_shared_horizon, by_instance))
    titles = [title_with_horizon(group[0].instance.label, group[0].horizons) for group in groups]
    chart = Chart(results, titles, "", ylabel, options)
    chart.note_cells([cell for group in groups for cell in group], "such rows at the horizon shown")
    return chart, zip(chart.panels, groups, strict=True)


def _sorted_scores(results: StoredRows, cell: CellRecord) -> Matrix:
    values, filled = np.empty(sum(runs_by_horizon(results, cell).values())), 0
    for block in read_blocks(results, cell, [game_of(cell).score]):
        values[filled : filled + len(block.runs)] = block.columns[game_of(cell).score][0]
        filled += len(block.runs)
    values.sort()
    return values


def _draw_lower_bound(chart: Chart, axes: Axes, cell: CellRecord) -> None:
    instance, (name, constant) = stochastic_instance(cell.instance), asymptote(cell, cell.horizons)
    if instance is None or np.isnan(constant) or not game_of(cell).constants(cell).lai_robbins:
        return
    means = instance.fixed_means or ()
    best, log_horizon = max(means), math.log(cell.horizons[0])
    needed = np.array(
        [log_horizon / instance.family.divergence(m, best) if m < best else np.nan for m in means]
    )
    needed[needed > cell.horizons[0]] = np.nan
    x = np.arange(len(means))[:, None] + [-0.45, 0.45, np.nan]
    chart.theory(axes, name, x.ravel(), np.repeat(needed, 3))


def _label_arms(chart: Chart, axes: Axes, cell: CellRecord) -> None:
    axes.set_xlabel("rank of the arm in its run (0 is best)" if has_random_means(cell) else "arm")
    if cell.arms <= MAX_ARMS_AS_POINTS:
        names = cell.instance.parameters.get("names") or map(str, range(cell.arms))
        chart.name_ticks(axes, list(names))
