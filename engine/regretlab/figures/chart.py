"""Builds a figure of stored results, with a panel for each group of cells and one legend."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from regretlab.analysis.metrics import METRICS, Point
from regretlab.analysis.reading import capped_horizons
from regretlab.analysis.selection import cells_with_rows, general_notes
from regretlab.common.estimates import DOMINATED, Estimate, Matrix
from regretlab.common.messages import counted, some
from regretlab.errors import RegretlabError
from regretlab.figures import style
from regretlab.figures.options import DEFAULTS, Options
from regretlab.figures.scales import set_scale
from regretlab.figures.style import LineStyle
from regretlab.games.best_arm import CAPPED_MEANING
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import StoredRows
from regretlab.tables.digits import number

MAX_PANELS = 60
MAX_POLICIES = 60
RING: LineStyle = {
    "marker": "o",
    "markersize": 8,
    "fillstyle": "none",
    "linestyle": "",
    "color": "0.2",
}


class Chart:
    """`series` names the lines, if they are not the policies."""

    def __init__(
        self,
        results: StoredRows,
        titles: Sequence[str],
        xlabel: str,
        ylabel: str,
        options: Options = DEFAULTS,
        series: Sequence[str] = (),
    ) -> None:
        policies = set(series) or {cell.policy.label for cell in results.cells}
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
            style.check_math([*titles, *policies])
        self.figure, self.panels = style.panels(titles, xlabel, ylabel, options)
        self.line_styles = style.line_styles(series or results.policies)
        self.notes = general_notes(results, short=True)
        self.results, self.options = results, options
        self.legend_entries: dict[str, LineStyle] = {}
        self._drawn_policies: set[str] = set()
        self._tick_inches = 0.0

    def line_style(self, policy: str) -> LineStyle:
        self._drawn_policies.add(policy)
        return self.line_styles[policy] | {"label": style.literal(policy, self.options.math)}

    def line(
        self,
        axes: Axes,
        policy: str,
        x: ArrayLike,
        estimates: Sequence[Estimate | Point],
        *,
        joined: bool = True,
        quantiles: Matrix | None = None,
    ) -> None:
        """Means with their 95% intervals, and a ring around those that a few runs dominate.

        `quantiles` has a row for each of the options' levels, and replaces the intervals.
        """
        y, low, high, dominated = np.array(list(map(Point.of, estimates)), dtype=float).T
        line_style = self.line_style(policy)
        if quantiles is not None:
            low = high = np.full(len(y), np.nan)
        (style.band if joined else style.bars)(axes, x, y, low, high, line_style)
        if quantiles is not None:
            levels, joined = self.options.quantiles, joined and len(y) > 1
            self.legend_entries |= style.quantile_bands(
                axes, x, levels, quantiles, line_style["color"], joined=joined
            )
        if (marked := dominated > 0).any():
            axes.plot(np.asarray(x)[marked], y[marked], markeredgewidth=0.6, **RING)
            self.legend_entries[DOMINATED] = RING

    def theory(
        self, axes: Axes, name: str, x: ArrayLike, y: ArrayLike, policy: str | None = None
    ) -> None:
        """A line from a formula: the instance's in black, or a policy's own in its colour."""
        line_style = self.legend_entries[name] = style.LIMIT if policy else style.THEORY
        style.theory(
            axes,
            x,
            y,
            line_style | ({"color": self.line_styles[policy]["color"]} if policy else {}),
        )

    def name_ticks(self, axes: Axes, names: Sequence[str]) -> None:
        if self.options.math:
            style.check_math(names)
        self._tick_inches = max(self._tick_inches, style.name_ticks(axes, names, self.options.math))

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
        policies = [each for each in self.line_styles.items() if each[0] in self._drawn_policies]
        place = self.panels[-1] if options.axes else self.figure
        style.legend(place, [*policies, *self.legend_entries.items()], options.math)
        if not options.axes:  # Slanted names would squeeze the panels.
            rows = len({axes.get_position().y0 for axes in self.panels})
            style.grow(self.figure, rows * self._tick_inches)
        if self.notes and options.notes:
            style.caption(place, " ".join(dict.fromkeys(self.notes)))
        return self.figure


def title_with_horizon(name: str, *spans: Sequence[int]) -> str:
    """Each span has the horizons, or the window of a fit, of one of the panel's cells."""
    ends = dict.fromkeys([min(map(min, spans)), max(map(max, spans))])
    text = f"T = {' to '.join(map(number, ends))}".replace(" ", "\N{NO-BREAK SPACE}")
    return f"{name}, {text}" if len(set(spans)) == 1 else f"{name}, windows within {text}"


def metric_label(metric: str, options: Options) -> str:
    """With quantile bands, the axis is not only of means."""
    return metric if options.quantiles else METRICS[metric].label
