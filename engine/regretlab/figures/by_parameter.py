"""A metric against a swept parameter, at the last horizon that a panel's cells share."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from regretlab.analysis.metrics import (
    METRICS,
    PER_ROUND,
    Point,
    at_horizons,
    fitted_slope,
    run_quantiles,
)
from regretlab.analysis.selection import at_last_shared_horizon, cells_with_rows
from regretlab.catalogue.labels import with_values
from regretlab.common.messages import some
from regretlab.errors import RegretlabError
from regretlab.figures import style
from regretlab.figures.chart import Chart, lacking, metric_label, title_with_horizon
from regretlab.figures.lines import Layout, Variable, lay_out, variables
from regretlab.figures.options import Options
from regretlab.figures.scales import scale_to_fit, scale_to_spacing, tick_swept_values
from regretlab.games import game_of
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import StoredRows
from regretlab.tables.digits import number

AXIS_LABELS = {"gap": "gap Δ", "arms": "arms K", "complexity": "complexity c* = Σ 1/Δ"}
MAX_LEVEL_LINES = 6  # for the policies that lack the parameter


def by_parameter(results: StoredRows, options: Options) -> Figure:
    chosen = variables(results, options.x)
    cells = cells_with_rows(results)
    usable = _having_metric(cells, options)
    if options.y != "slope":  # The gap of a gap_scale instance depends on the horizon.
        panels = lay_out(usable, chosen).panels
        usable = [cell for _, group in panels for cell in at_last_shared_horizon(group)]
    layout = lay_out(usable, chosen)
    with_x = [
        group for _, group in layout.panels if any(layout.x[c.key] is not None for c in group)
    ]
    if 0 < len(with_x) < len(layout.panels):
        usable = [cell for group in with_x for cell in group]
        layout = lay_out(usable, chosen)
    if len({c.policy.label for c in usable if layout.x[c.key] is None}) > MAX_LEVEL_LINES:
        layout = lay_out([cell for cell in usable if layout.x[cell.key] is not None], chosen)

    points, titles, warnings = _estimates(results, layout, options)
    xlabel = ", ".join(AXIS_LABELS.get(each.name, each.name) for each in chosen)
    series = list(dict.fromkeys(layout.line.values())) if chosen[0].owner == "policy" else ()
    chart = Chart(
        results, titles, xlabel if len(chosen) == 1 else f"x = {xlabel}", "", options, series
    )
    chart.note_capped_runs([group for _, group in layout.panels])
    chart.notes += layout.notes + warnings
    for reason, left_out in _left_out(cells, points, chosen, options).items():
        chart.note_left_out(left_out, reason)
    for axes, (_, group) in zip(chart.panels, layout.panels, strict=True):
        _draw_panel(chart, axes, results, group, layout, points, options)
    return chart.finish()


def _having_metric(cells: Sequence[CellRecord], options: Options) -> list[CellRecord]:
    if options.y is None:
        return list(cells)
    start = options.start or 0
    usable = [cell for cell in cells if METRICS[options.y].applies(cell)]
    if options.y == "slope":
        usable = [cell for cell in usable if cell.horizons[-2] >= start]
    if not usable:
        remedy = "start at an earlier horizon" if start else "choose another y"
        raise RegretlabError(f"{lacking(options.y)}, and these results have none; {remedy}")
    return usable


def _estimates(
    results: StoredRows, layout: Layout, options: Options
) -> tuple[dict[str, Point], list[str], list[str]]:
    """Each cell's point by its key, the panels' titles, and the warnings about fitted slopes."""
    points, titles, warned = {}, [], defaultdict(list)
    for name, cells in layout.panels:
        if options.y != "slope":
            for cell in cells:
                (points[cell.key],) = at_horizons(results, cell, options.y or game_of(cell).score)
            titles.append(title_with_horizon(name, cells[0].horizons[0]))
            continue
        windows = set()
        for cell in cells:
            points[cell.key], window, notes = fitted_slope(results, cell, options.start)
            windows.add(window)
            for note in notes:
                warned[note].append(str(cell))
        first, last = min(windows)[0], max(end for _, end in windows)
        span = f"T = {number(first)} to {number(last)}".replace(" ", "\N{NO-BREAK SPACE}")
        titles.append(f"{name}, {span}" if len(windows) == 1 else f"{name}, windows within {span}")
    if options.y and all(point.mean is None for point in points.values()):
        raise RegretlabError(f"{lacking(options.y)}, and these results have none; choose another y")
    warnings = [
        f"{note[0].upper()}{note[1:]}: {some(names, 2, '; ')}." for note, names in warned.items()
    ]
    return points, titles, warnings


def _left_out(
    cells: Sequence[CellRecord],
    points: dict[str, Point],
    chosen: Sequence[Variable],
    options: Options,
) -> dict[str, list[CellRecord]]:
    """The cells that have no point, by the reason."""
    reasons = defaultdict(list)
    for cell in cells:
        if all(each.of(cell) is None for each in chosen) and cell.key not in points:
            reason = f"they have no {' or '.join(each.name for each in chosen)}"
        elif cell.key not in points and (not options.y or METRICS[options.y].applies(cell)):
            reason = "they lack the horizons of the others"
        elif options.y and points.get(cell.key, Point(None)).mean is None:
            reason = lacking(options.y)
        else:
            continue
        reasons[reason].append(cell)
    return reasons


def _draw_panel(
    chart: Chart,
    axes: Axes,
    results: StoredRows,
    cells: Sequence[CellRecord],
    layout: Layout,
    points: dict[str, Point],
    options: Options,
) -> None:
    metric = options.y or game_of(cells[0]).score
    values = [layout.x[cell.key] for cell in cells if layout.x[cell.key] is not None]
    numeric = all(type(value) in (int, float) for value in values)
    names = [] if numeric else list(dict.fromkeys(map(_text, values)))
    places = values if numeric else list(range(len(names)))
    lines = defaultdict(list)
    for cell in cells:
        lines[layout.line[cell.policy.label]].append(cell)

    for index, (name, own) in enumerate(lines.items()):
        if layout.x[own[0].key] is None:  # A policy without the parameter is a level line.
            own, x = own * 2, [min(places, default=0), max(places, default=0)]
        elif numeric:
            own = sorted(own, key=lambda cell: layout.x[cell.key])
            x = [layout.x[cell.key] for cell in own]
        else:
            shift = 0.6 * ((index + 0.5) / len(lines) - 0.5)
            x = [names.index(_text(layout.x[cell.key])) + shift for cell in own]
        level = layout.x[own[0].key] is None
        if level and x[0] != x[1]:
            chart.line_styles[name] = chart.line_styles[name] | {"marker": "", "linestyle": "-."}
        quantiles = None
        if options.quantiles:
            quantiles = np.hstack(
                [run_quantiles(results, c, metric, options.quantiles) for c in own]
            )
        joined = (numeric or level) and layout.joined and len(set(x)) == len(x)
        limits = [game_of(cell).constants(cell).limit for cell in own if metric == "slope"]
        if options.x == ["complexity"] and limits and all(limits):
            joined = False  # The theory's line joins the points, and a second one would hide it.
        chart.line(axes, name, x, [points[c.key] for c in own], joined=joined, quantiles=quantiles)
        if numeric and metric == "slope":
            _draw_limits(chart, axes, name, x, own)
    axes.set_ylabel(metric_label(metric, options))
    if numeric:
        _draw_lower_bound(chart, axes, cells, layout, metric)
        if metric == "error" and options.x == ["delta"]:
            chart.theory(axes, "δ", sorted(set(values)), sorted(set(values)))
        if values:
            scale_to_spacing(axes, values)
            tick_swept_values(axes, values)
    else:
        if options.xscale == "log":
            raise RegretlabError("a logarithmic axis needs numbers, and x has other values")
        style.name_ticks(axes, names)
    if metric not in PER_ROUND:
        scale_to_fit(axes, [points[cell.key].mean for cell in cells], ratio=10)


def _draw_limits(
    chart: Chart, axes: Axes, name: str, x: Sequence[float], cells: Sequence[CellRecord]
) -> None:
    constants = [game_of(cell).constants(cell) for cell in cells]
    if len(set(x)) == len(x) > 1 and any(c.limit and c.limit != c.lai_robbins for c in constants):
        chart.theory(
            axes, "the policy's own limit", x, [c.limit or np.nan for c in constants], name
        )


def _draw_lower_bound(
    chart: Chart, axes: Axes, cells: Sequence[CellRecord], layout: Layout, metric: str
) -> None:
    """Lai and Robbins's line, if each x has a single value of it."""
    if metric not in ("regret", "slope"):
        return
    factor = math.log(cells[0].horizons[0]) if metric == "regret" else 1
    bounds = {
        (layout.x[cell.key], bound * factor)
        for cell in cells
        if layout.x[cell.key] is not None and (bound := game_of(cell).constants(cell).lai_robbins)
    }
    # A level bound on regret says nothing about x, and is often far above the lines.
    informative = metric == "slope" or len({bound for _, bound in bounds}) > 1
    if informative and len(dict(bounds)) == len(bounds) > 1:
        x, y = zip(*sorted(bounds), strict=True)
        chart.theory(axes, "Lai–Robbins" + " · ln T" * (metric == "regret"), x, y)


def _text(value: Any) -> str:
    return with_values("", {"": value})[2:-1]
