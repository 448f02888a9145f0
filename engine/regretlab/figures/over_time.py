"""Figures against the horizon."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regretlab.analysis.expectation import means
from regretlab.analysis.metrics import METRICS, PER_ROUND, run_quantiles
from regretlab.analysis.slope import cells_with_regret_curves, local_slopes
from regretlab.common.estimates import Matrix
from regretlab.figures import style
from regretlab.figures.chart import Chart, by_instance, metric_label
from regretlab.figures.options import Options
from regretlab.figures.points import cells_with_metric, points_of
from regretlab.figures.scales import scale_to_fit, scale_to_spacing
from regretlab.figures.theory import asymptote
from regretlab.games import game_of
from regretlab.games.lookup import breaks
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import StoredRows
from regretlab.tables.digits import number

MAX_SLOPES = 15  # per line, because slopes over shorter steps would be mostly noise
MAX_BREAKS = 100
BREAK: style.LineStyle = {"color": "0.35", "linestyle": (0, (4, 3)), "linewidth": 0.7}


def curve(results: StoredRows, options: Options) -> Figure:
    """A metric against the horizon. By default it is regret, or a best-arm policy's samples."""
    points = points_of(results, cells_with_metric(results, options.y), options.y)
    drawn = [cell for cell in results.cells if cell.key in points]
    chart, panels = by_instance(results, drawn, options, over_time=True)
    for axes, cells in panels:
        metric = options.y or game_of(cells[0]).score
        horizons = sorted({horizon for cell in cells for horizon in cell.horizons})
        axes.set_ylabel(metric_label(metric, options))
        for index, cell in enumerate(cells):
            levels = options.quantiles
            quantiles = run_quantiles(results, cell, metric, levels) if levels else None
            x = cell.horizons if len(horizons) > 1 else [index]
            chart.line(
                axes, cell.policy.label, x, points[cell.key], tuned=cell.tuned, quantiles=quantiles
            )
        if len(horizons) == 1:
            axes.set(xticks=[], xlim=(-1, len(cells)), xlabel=f"T = {number(horizons[0])}")
        else:
            if metric == "regret":
                _draw_bounds(chart, axes, cells, horizons)
            scale_to_spacing(axes, horizons)
            _mark_breaks(chart, axes, cells[0], horizons)
        if metric in PER_ROUND:
            if any(cell.tuned and len(cell.horizons) > 1 for cell in cells):
                chart.notes.append("A point that is a run of its own covers all of its rounds.")
        elif metric == "error" or axes.get_xscale() == "log" or len(horizons) == 1:
            # A curve that grows like a power of T would look flat until its last point.
            lines = [points[cell.key] for cell in cells]
            scale_to_fit(axes, [each[k].mean for each in lines for k in (len(each) // 2, -1)])
    return chart.finish()


def slope(results: StoredRows, options: Options) -> Figure:
    """The slope of mean regret on ln T between neighbouring horizons."""
    cells_with_regret_curves(results.cells)
    fitted = cells_with_metric(results, "slope")
    chart, panels = by_instance(results, fitted, options, over_time=True)
    for axes, cells in panels:
        horizons = sorted({horizon for cell in cells for horizon in cell.horizons})
        name, bounds = asymptote(cells[0], horizons, cells)
        axes.set_ylabel(METRICS["slope"].label)
        sizes = []
        for cell in cells:
            ends = _spaced(cell.horizons)
            slopes = local_slopes(results, cell.at(ends))
            middles = np.sqrt(np.multiply(ends[:-1], ends[1:], dtype=float))
            chart.line(axes, cell.policy.label, middles, slopes, tuned=cell.tuned)
            sizes += [slopes[-1].mean, slopes[len(slopes) // 2].mean]
            if (own := game_of(cell).constants(cell)).limit and own.limit != own.lai_robbins:
                limits = [own.limit] * len(horizons)
                chart.theory(axes, "the policy's own limit", horizons, limits, cell.policy.label)
        chart.theory(axes, name, horizons, bounds)
        style.logarithmic(axes, "x")
        _mark_breaks(chart, axes, cells[0], horizons)
        scale_to_fit(axes, sizes)
    return chart.finish()


def _mark_breaks(chart: Chart, axes: Axes, cell: CellRecord, horizons: Sequence[int]) -> None:
    left, right = axes.get_xlim()
    rounds = [each for each in breaks(cell, horizons[-1]) if left < each < min(right, horizons[-1])]
    if rounds and (len(rounds) > MAX_BREAKS or "breaks" not in cell.instance.settings()):
        chart.notes.append(
            "No change of the means is marked, since there are too many or they move with T."
        )
    elif rounds:
        for each in rounds:
            axes.axvline(each, **BREAK, zorder=1.8)
        chart.legend_entries["the means change"] = BREAK


def _draw_bounds(
    chart: Chart, axes: Axes, cells: Sequence[CellRecord], horizons: Sequence[int]
) -> None:
    def mean_of(cell: CellRecord, column: str) -> Matrix:
        return np.array([estimate.mean for estimate in means(chart.results, cell, column)])

    for cell in cells:
        if (regret := game_of(cell).guaranteed_regret(cell, partial(mean_of, cell))) is not None:
            chart.theory(axes, "the policy's guarantee", cell.horizons, regret, cell.policy.label)
    name, constants = asymptote(cells[0], horizons, cells)
    chart.theory(axes, name, horizons, constants * np.log(horizons))


def _spaced(horizons: Sequence[int]) -> list[int]:
    """The first and last horizon, and those nearest to even steps of ln T between them."""
    if (steps := len(horizons) - 1) <= MAX_SLOPES:
        return list(horizons)
    logs = np.log(horizons)
    targets = np.linspace(logs[0], logs[-1], steps // math.ceil(steps / MAX_SLOPES) + 1)
    nearest = {horizons[np.abs(logs - target).argmin()] for target in targets}
    return sorted({horizons[0], *nearest, horizons[-1]})
