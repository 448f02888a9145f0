"""Builds a figure of stored results, with a panel for each group of cells and one legend."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from regretlab.analysis.metrics import METRICS, Point
from regretlab.analysis.reading import capped_horizons
from regretlab.analysis.selection import general_notes
from regretlab.common.estimates import DOMINATED, Estimate, Matrix
from regretlab.common.messages import counted, some
from regretlab.errors import RegretlabError
from regretlab.figures import style
from regretlab.figures.options import DEFAULTS, Options
from regretlab.figures.scales import scale_to_fit as scale_to_fit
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
        self.figure, self.panels = style.panels(
            titles, xlabel=xlabel, ylabel=ylabel, width=options.width, given=options.axes
        )
        self.line_styles = style.line_styles(series or results.policies)
        self.notes = general_notes(results, short=True)
        self._results, self._options = results, options
        self._drawn_policies: set[str] = set()
        self.legend_entries: dict[str, LineStyle] = {}

    def line_style(self, policy: str) -> LineStyle:
        self._drawn_policies.add(policy)
        return self.line_styles[policy] | {"label": style.literal(policy, self._options.math)}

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
            levels, joined = self._options.quantiles, joined and len(y) > 1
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

    def note_capped_runs(self, groups: Sequence[Sequence[CellRecord]]) -> None:
        if any(capped_horizons(self._results, cell) for cells in groups for cell in cells):
            if self._options.y in ("error", "regret"):
                self.notes.append("Capped runs named no arm and are left out.")
            else:
                self.notes.append(f"Some {CAPPED_MEANING}.")

    def note_left_out(self, cells: Iterable[CellRecord], reason: str) -> None:
        if names := list(dict.fromkeys(map(str, cells))):
            self.notes.append(f"Left out, since {reason}: {some(names, 2, '; ')}.")

    def finish(self) -> Figure:
        options = self._options
        for which, scale in {"x": options.xscale, "y": options.yscale}.items():
            if scale and sum(set_scale(axes, which, scale) for axes in self.panels):
                self.notes.append("A logarithmic axis cannot show the points at 0 or below.")
        policies = [
            (label, line_style)
            for label, line_style in self.line_styles.items()
            if label in self._drawn_policies
        ]
        place = self.panels[-1] if options.axes else self.figure
        texts = style.legend(place, [*policies, *self.legend_entries.items()])
        if not options.axes:
            style.make_room_for_ticks(self.figure)
        if self.notes and options.notes:
            style.caption(place, " ".join(dict.fromkeys(self.notes)))
        if options.math:
            ticks = [text for axes in self.panels for text in style.named_ticks(axes)]
            style.typeset([*texts, *ticks, *(axes.title for axes in self.panels)])
        return self.figure


def title_with_horizon(name: str, horizon: int) -> str:
    return f"{name}, " + f"T = {number(horizon)}".replace(" ", "\N{NO-BREAK SPACE}")


def metric_label(metric: str, options: Options) -> str:
    """With quantile bands, the axis is not only of means."""
    return metric if options.quantiles else METRICS[metric].label


def lacking(metric: str) -> str:
    return f"y = {metric} needs {METRICS[metric].needs}"
