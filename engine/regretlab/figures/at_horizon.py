"""Figures of the last horizon that an instance's policies share: the tail, and the arms' pulls."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regretlab.analysis.expectation import mean_pulls
from regretlab.analysis.quantiles import run_values
from regretlab.analysis.selection import cells_with_rows
from regretlab.analysis.tails import survival
from regretlab.errors import RegretlabError
from regretlab.figures import style
from regretlab.figures.chart import Chart, by_instance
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
    chart, panels = by_instance(results, results.cells, options)
    for axes, cells in panels:
        medians, extremes, least = [], [], 1.0
        for cell in cells:
            (values,), _ = run_values(results, cell, game_of(cell).score)
            values.sort()
            x, share, low, high = survival(results, cell, values)
            line_style = chart.line_style(cell.policy.label)
            axes.plot(x, share, drawstyle="steps-pre", markevery=[0, -1], **line_style)
            axes.fill_between(x, low, high, step="pre", **style.shade(line_style))
            medians.append(values[len(values) // 2])
            extremes += [x[0], x[-1]]
            least = min(least, share[-1], 1 / len(values))
        axes.set(xlabel=game_of(cells[0]).score, ylabel="probability of at least this")
        axes.set_ylim(0.5 * least, 1.4)
        style.logarithmic(axes, "y")
        scale_to_fit(axes, [*medians, max(extremes)], ratio=30, which="x")
    return chart.finish()


def pulls(results: StoredRows, options: Options) -> Figure:
    """Each arm's mean pulls, with 95% bars. Arms with random means go by rank."""
    if not (kept := list(filter(has_pulls, cells_with_rows(results)))):
        raise RegretlabError(
            "these results hold no pulls; play bandits that are not contextual, with per_arm"
        )
    chart, panels = by_instance(results, kept, options)
    for axes, cells in panels:
        arms = np.arange(cells[0].arms)
        sizes = []
        for index, cell in enumerate(cells):
            (estimates,) = mean_pulls(results, cell)
            sizes += [each.mean for each in estimates]
            x = arms + 0.7 * ((index + 0.5) / len(cells) - 0.5)
            chart.line(axes, cell.policy.label, x, estimates, joined=len(arms) > MAX_ARMS_AS_POINTS)
        if not any(cell.uses_actions for cell in cells):
            _draw_lower_bound(chart, axes, cells[0])
        _label_arms(chart, axes, cells[0])
        scale_to_fit(axes, sizes, ratio=20)
    return chart.finish()


def has_pulls(cell: CellRecord) -> bool:
    return cell.per_arm and game_of(cell).has_pulls


def _draw_lower_bound(chart: Chart, axes: Axes, cell: CellRecord) -> None:
    instance, (name, constant) = stochastic_instance(cell.instance), asymptote(cell, cell.horizons)
    if instance is None or np.isnan(constant) or not game_of(cell).constants(cell).lai_robbins:
        return
    means = instance.fixed_means or ()
    best, log_horizon = max(means), math.log(cell.horizons[0])
    needed = [
        log_horizon / instance.family.divergence(m, best) if m < best else np.inf for m in means
    ]
    possible = np.where(np.less_equal(needed, cell.horizons[0]), needed, np.nan)
    x = np.arange(len(means))[:, None] + [-0.45, 0.45, np.nan]
    chart.theory(axes, name, x.ravel(), np.repeat(possible, 3))


def _label_arms(chart: Chart, axes: Axes, cell: CellRecord) -> None:
    axes.set_ylabel("mean pulls")
    axes.set_xlabel("rank of the arm in its run (0 is best)" if has_random_means(cell) else "arm")
    if cell.arms <= MAX_ARMS_AS_POINTS:
        names = cell.instance.parameters.get("names") or map(str, range(cell.arms))
        chart.name_ticks(axes, list(names))
