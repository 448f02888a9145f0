"""Builds a figure of stored results, with a panel for each group of cells and one legend."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from regretlab.analysis.metrics import METRICS, Point
from regretlab.analysis.reading import capped_horizons
from regretlab.analysis.selection import (
    at_last_shared_horizon,
    cells_by_instance,
    cells_with_rows,
    general_notes,
)
from regretlab.common.estimates import DOMINATED, Estimate, Matrix
from regretlab.common.messages import counted, some
from regretlab.errors import RegretlabError
from regretlab.figures import style, text, theory
from regretlab.figures.legend import caption, legend
from regretlab.figures.options import DEFAULTS, Options
from regretlab.figures.scales import Uncrowded, set_scale
from regretlab.figures.style import LineStyle
from regretlab.games.best_arm import CAPPED_MEANING
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import StoredRows
from regretlab.tables.digits import number

MAX_PANELS = 60
MAX_POLICIES = 60
RING: LineStyle = {"marker": "o", "markersize": 8, "fillstyle": "none", "ls": "", "color": "0.2"}
TUNED: LineStyle = {"markerfacecolor": "white", "linestyle": (0, (1, 2)), "markevery": 1}
SEPARATE_RUNS = "separate runs, each tuned to its horizon"


class Chart:
    """A figure's panels, legend and notes. `line_names` replaces the policies' labels."""

    def __init__(
        self,
        results: StoredRows,
        titles: Sequence[str],
        xlabel: str,
        ylabel: str,
        options: Options = DEFAULTS,
        line_names: Mapping[str, str] | None = None,
    ) -> None:
        names = line_names or {label: label for label in results.policies}
        policies = {names.get(cell.policy.label, "") for cell in results.cells} - {""}
        if len(titles) > MAX_PANELS or len(policies) > MAX_POLICIES:
            raise RegretlabError(
                f"a figure holds at most {MAX_PANELS} panels and {MAX_POLICIES} policies, not "
                f"{len(titles):,} and {len(policies):,}; choose some instances or policies, or "
                "put a swept parameter on the x axis"
            )
        if options.axes and len(options.axes) != len(titles):
            raise RegretlabError(
                f"this figure has {counted(len(titles), 'panel')} ({some(titles, 3, '; ')}), and "
                f"ax has {len(options.axes)}; pass an Axes for each, or choose other instances"
            )
        if options.math:
            text.check_math([*titles, *policies])
        self.figure, self.panels = style.panels(titles, xlabel, ylabel, options)
        highlighted = {names[label] for label in options.highlight if label in names}
        self.line_styles = style.line_styles(names.values(), highlighted)
        self.notes = general_notes(results, short=True)
        self.results, self.options = results, options
        self.legend_entries: dict[str, LineStyle] = {}
        self._drawn: dict[str, LineStyle] = {}
        self._theory: dict[Axes, list[tuple[str, Line2D]]] = {}
        self._tick_heights: dict[Axes, float] = {}  # of the panels whose ticks are names

    def line_style(self, policy: str, tuned: bool = False) -> LineStyle:
        own = self.line_styles[policy] | (TUNED if tuned else {})
        if not (tuned and policy in self._drawn):
            self._drawn[policy] = own
        if tuned:
            self.legend_entries[SEPARATE_RUNS] = TUNED | {"color": "0.3", "marker": "o"}
        return own | {"label": text.literal(policy, self.options.math)}

    def line(
        self,
        axes: Axes,
        policy: str,
        x: ArrayLike,
        estimates: Sequence[Estimate | Point],
        *,
        joined: bool = True,
        tuned: bool = False,
        quantiles: Matrix | None = None,
    ) -> None:
        """Means with their 95% intervals, and a ring around those that a few runs dominate.

        `quantiles` has a row for each of the options' levels, and replaces the intervals.
        `tuned` says that x is the horizon, and that each point is a run of its own.
        """
        y, low, high, dominated = np.array(list(map(Point.of, estimates)), dtype=float).T
        line_style = self.line_style(policy, tuned and len(y) > 1)
        if quantiles is not None:
            low = high = np.full(len(y), np.nan)
        (style.band if joined else style.bars)(axes, x, y, low, high, line_style)
        if quantiles is not None:
            levels, joined = self.options.quantiles, joined and len(y) > 1
            self.legend_entries |= style.quantile_bands(
                axes, x, levels, quantiles, line_style, joined=joined
            )
        if (marked := dominated > 0).any():
            axes.plot(np.asarray(x)[marked], y[marked], markeredgewidth=0.6, **RING)
            self.legend_entries[DOMINATED] = RING

    @style.settings()
    def theory(
        self, axes: Axes, name: str, x: ArrayLike, y: ArrayLike, policy: str | None = None
    ) -> None:
        """A line from a formula: the instance's in black, or a policy's own in its colour."""
        x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
        if self.options.theory and np.isfinite(y[:-1] + y[1:]).any():
            self.legend_entries[name] = look = style.LIMIT if policy else style.THEORY
            colour = {"color": self.line_styles[policy]["color"]} if policy else {}
            line = Line2D(x, y, label="_nolegend_", **look | colour)
            self._theory.setdefault(axes, []).append((name, line))

    def name_ticks(self, axes: Axes, names: Sequence[str]) -> None:
        if self.options.math:
            text.check_math(names)
        self._tick_heights[axes] = style.name_ticks(axes, names, self.options.math)

    def note_cells(self, drawn: Sequence[CellRecord], *needs: str) -> None:
        """Say if runs were capped, and name the cells that lack the metric or one of `needs`."""
        metric, keys = self.options.y, {cell.key for cell in drawn}
        if any(capped_horizons(self.results, cell) for cell in drawn):
            left_out = "Capped runs named no arm and are left out."
            self.notes.append(
                left_out if metric in ("error", "regret") else f"Some {CAPPED_MEANING}."
            )
        if names := [str(c) for c in cells_with_rows(self.results) if c.key not in keys]:
            lacking = " or ".join([f"y = {metric}", *needs] if metric else needs)
            self.notes.append(f"Left out for lack of {lacking}: {some(names, 2, '; ')}.")

    def finish(self) -> Figure:
        options = self.options
        for which, scale in {"x": options.xscale, "y": options.yscale}.items():
            if scale and sum(set_scale(axes, which, scale) for axes in self.panels):
                self.notes.append("A logarithmic axis cannot show the points at 0 or below.")
        self._draw_theory()
        for axes in set(self.panels) - self._tick_heights.keys():
            axes.xaxis.set_major_locator(Uncrowded(axes.xaxis.get_major_locator()))
        policies = [(name, self._drawn[name]) for name in self.line_styles if name in self._drawn]
        place = self.panels[-1] if options.axes else self.figure
        legend(place, [*policies, *self.legend_entries.items()], options.math)
        if not options.axes:  # Slanted names would squeeze the panels.
            rows = len({axes.get_position().y0 for axes in self.panels})
            style.grow(self.figure, rows * max(self._tick_heights.values(), default=0))
        if self.notes and options.notes:
            caption(place, " ".join(dict.fromkeys(self.notes)))
        return self.figure

    def _draw_theory(self) -> None:
        """A line that no panel shows is named in the notes, and not in the legend."""
        seen = {
            name for axes, lines in self._theory.items() for name in theory.add_lines(axes, lines)
        }
        for name in sorted({name for lines in self._theory.values() for name, _ in lines} - seen):
            del self.legend_entries[name]
            self.notes.append(f"Outside the axes: {name}.")


def by_instance(
    results: StoredRows, cells: Sequence[CellRecord], options: Options, *, over_time: bool = False
) -> tuple[Chart, Iterator[tuple[Axes, list[CellRecord]]]]:
    """A chart with a panel for each instance, and its cells at all horizons or at a shared one."""
    groups = cells_by_instance(replace(results, cells=tuple(cells)))
    titles = [group[0].instance.label for group in groups]
    if not over_time:
        groups = list(map(at_last_shared_horizon, groups))
        titles = list(map(title_with_horizon, titles, (group[0].horizons for group in groups)))
    chart = Chart(results, titles, "horizon T" if over_time else "", "", options)
    needs = () if over_time else ["such data at the horizon shown"]
    chart.note_cells([cell for group in groups for cell in group], *needs)
    return chart, zip(chart.panels, groups, strict=True)


def title_with_horizon(name: str, *spans: Sequence[int]) -> str:
    """Each span has the horizons, or the window of a fit, of one of the panel's cells."""
    ends = dict.fromkeys([min(map(min, spans)), max(map(max, spans))])
    text = f"T = {' to '.join(map(number, ends))}".replace(" ", "\N{NO-BREAK SPACE}")
    return f"{name}, {text}" if len(set(spans)) == 1 else f"{name}, windows within {text}"


def metric_label(metric: str, options: Options) -> str:
    """With quantile bands, the axis is not only of means."""
    return metric if options.quantiles else METRICS[metric].label
