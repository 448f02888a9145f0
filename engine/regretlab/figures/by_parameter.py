"""A metric against a swept parameter, at the last horizon that a panel's cells share."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regretlab.analysis.metrics import PER_ROUND, Point, fitted_slope, run_quantiles
from regretlab.analysis.selection import at_last_shared_horizon
from regretlab.catalogue.labels import value_text
from regretlab.common.messages import some
from regretlab.errors import RegretlabError
from regretlab.figures.chart import Chart, metric_label, title_with_horizon
from regretlab.figures.lines import Arrangement, arrange, variables
from regretlab.figures.options import Options
from regretlab.figures.points import cells_with_metric, points_of
from regretlab.figures.scales import scale_to_fit, scale_to_spacing
from regretlab.figures.theory import asymptote
from regretlab.games import game_of
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import StoredRows
from regretlab.tables.digits import number

MAX_TICKS = 7  # So many swept values get a tick each.
AXIS_LABELS = {"gap": "gap Δ", "arms": "arms K", "complexity": "complexity c* = Σ 1/Δ"}


def by_parameter(results: StoredRows, options: Options) -> Figure:
    chosen = variables(results, options.x)
    arranged = arrange(cells_with_metric(results, options.y, options.start), chosen)
    narrowed = list if options.y == "slope" else at_last_shared_horizon
    panels = [(name, narrowed(cells)) for name, cells in arranged.panels]
    panels = [each for each in panels if any(arranged.x(c) is not None for c in each[1])] or panels
    cells = [cell for _, group in panels for cell in group]
    spans, warned = {cell.key: cell.horizons for cell in cells}, defaultdict(list)
    if options.y == "slope":
        points = {}
        for cell in cells:
            points[cell.key], spans[cell.key], notes = fitted_slope(results, cell, options.start)
            for note in notes:
                warned[note[0].upper() + note[1:]].append(str(cell))
    else:
        points = {key: line[0] for key, line in points_of(results, cells, options.y).items()}

    titles = [title_with_horizon(name, *(spans[c.key] for c in group)) for name, group in panels]
    xlabel = ", ".join(AXIS_LABELS.get(each.name, each.name) for each in chosen)
    xlabel = xlabel if len(chosen) == 1 else f"x = {xlabel}"
    chart = Chart(results, titles, xlabel, "", options, arranged.line_names)
    chart.note_cells([c for c in cells if c.key in points], *options.x, "the horizon shown")
    chart.notes += arranged.notes
    chart.notes += [f"{note}: {some(names, 2, '; ')}." for note, names in warned.items()]
    for axes, (_, group) in zip(chart.panels, panels, strict=True):
        if drawn := [cell for cell in group if cell.key in points]:
            _draw_panel(chart, axes, drawn, arranged, points)
    return chart.finish()


def _draw_panel(
    chart: Chart,
    axes: Axes,
    cells: Sequence[CellRecord],
    arranged: Arrangement,
    points: dict[str, Point],
) -> None:
    options = chart.options
    metric = options.y or game_of(cells[0]).score
    values = [value for value in map(arranged.x, cells) if value is not None]
    numeric = all(type(value) in (int, float) for value in values)
    names = [] if numeric else list(dict.fromkeys(map(value_text, values)))
    places = values if numeric else range(len(names))
    lines = defaultdict(list)
    for cell in cells:
        lines[arranged.line_names.get(cell.policy.label, cell.policy.label)].append(cell)

    for index, (name, own) in enumerate(lines.items()):
        if level := arranged.x(own[0]) is None:  # A policy without the parameter is a level line.
            own, x = own * 2, [min(places, default=0), max(places, default=0)]
            if x[0] != x[1]:
                chart.line_styles[name] |= {"marker": "", "linestyle": "-."}
        elif numeric:
            own = sorted(own, key=arranged.x)
            x = list(map(arranged.x, own))
        else:
            shift = 0.6 * ((index + 0.5) / len(lines) - 0.5)
            x = [names.index(value_text(arranged.x(cell))) + shift for cell in own]
        quantiles = None
        if levels := options.quantiles:
            quantiles = np.hstack([run_quantiles(chart.results, c, metric, levels) for c in own])
        constants = [game_of(cell).constants(cell) for cell in own if metric == "slope"]
        limits = [each.limit or np.nan for each in constants]
        distinct = (numeric or level) and len(set(x)) == len(x)
        # Against c*, the line of a policy's limit joins its points, and a second one would hide it.
        on_limit = options.x == ["complexity"] and limits and not np.isnan(limits).any()
        joined = distinct and arranged.joined and not on_limit
        chart.line(axes, name, x, [points[c.key] for c in own], joined=joined, quantiles=quantiles)
        if numeric and distinct and any(c.limit and c.limit != c.lai_robbins for c in constants):
            chart.theory(axes, "the policy's own limit", x, limits, name)
    axes.set_ylabel(metric_label(metric, options))
    if not numeric:
        if options.xscale == "log":
            raise RegretlabError("a logarithmic axis needs numbers, and x has other values")
        chart.name_ticks(axes, names)
    elif swept := sorted(set(values)):
        if metric in ("regret", "slope"):
            _draw_asymptote(chart, axes, cells, arranged, metric)
        if metric == "error" and options.x == ["delta"]:
            chart.theory(axes, "δ", swept, swept)
        scale_to_spacing(axes, values)
        if 1 < len(swept) <= MAX_TICKS:
            axes.set_xticks(swept, [number(value, digits=3) for value in swept])
    if metric not in PER_ROUND:
        scale_to_fit(axes, [points[cell.key].mean for cell in cells], ratio=10)


def _draw_asymptote(
    chart: Chart, axes: Axes, cells: Sequence[CellRecord], arranged: Arrangement, metric: str
) -> None:
    """Draw the lower bound's asymptote, if each x has a single value of it."""
    found = defaultdict(list)
    for cell in (cell for cell in cells if arranged.x(cell) is not None):
        name, (constant,) = asymptote(cell, cell.horizons[-1:], cells)
        found[arranged.x(cell)].append(
            constant * np.log(cell.horizons[-1]) if metric == "regret" else constant
        )
    if all(len(np.unique(bounds)) == 1 for bounds in found.values()):
        chart.theory(axes, name, sorted(found), [found[x][0] for x in sorted(found)])
