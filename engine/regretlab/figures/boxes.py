"""Box plots of the runs, at the last horizon that an instance's policies share."""

import numpy as np
from matplotlib.cbook import boxplot_stats
from matplotlib.figure import Figure

from regretlab.analysis.expectation import means
from regretlab.analysis.quantiles import run_values
from regretlab.figures import style
from regretlab.figures.chart import by_instance
from regretlab.figures.options import Options
from regretlab.figures.points import cells_with_metric
from regretlab.figures.scales import scale_to_fit
from regretlab.games import game_of
from regretlab.store.stored import StoredRows

MAX_OUTLIERS = 200  # for each box; more would only make the file large
MEAN: style.LineStyle = {
    "marker": "D",
    "markersize": 3.5,
    "color": "black",
    "linestyle": "",
    "zorder": 4,
}
OUTLIERS = {"marker": ".", "markersize": 2.5, "linestyle": "", "alpha": 0.6, "markeredgewidth": 0}


def box(results: StoredRows, options: Options) -> Figure:
    chart, panels = by_instance(results, cells_with_metric(results, options.y), options)
    levels = [100 * level for level in options.quantiles]
    for axes, cells in panels:
        column, sizes = options.y or game_of(cells[0]).score, []
        for place, cell in enumerate(cells):
            (values,), (count,) = run_values(results, cell, column)
            if not count:
                continue
            (stats,) = boxplot_stats(values[:count], whis=(levels[0], levels[1]) if levels else 1.5)
            outliers = np.unique(stats["fliers"])
            kept = np.linspace(0, len(outliers) - 1, min(len(outliers), MAX_OUTLIERS))
            stats["fliers"] = outliers[kept.round().astype(int)]
            line = style.stroke(chart.line_styles[cell.policy.label])
            colour, alpha = line["color"], line.get("alpha", 1)
            axes.bxp(
                [stats],
                [place],
                widths=0.6,
                patch_artist=True,
                manage_ticks=False,
                boxprops={
                    "facecolor": (colour, 0.25 * alpha),
                    "edgecolor": (colour, alpha),
                    "linewidth": line["linewidth"],
                },
                medianprops=line | {"linewidth": 1.5 * line["linewidth"], "zorder": 3.5},
                whiskerprops=line,
                capprops=line,
                flierprops=OUTLIERS | {"markerfacecolor": colour},
            )
            mean = means(results, cell, column)[0].mean
            axes.plot([place], [np.nan if mean is None else mean], **MEAN)
            sizes += [stats["med"], mean, values[:count].max()]
        axes.set_ylabel(column)
        chart.name_ticks(axes, [cell.policy.label for cell in cells])
        scale_to_fit(axes, sizes)
    ends = f"{levels[0]:g}% and {levels[1]:g}% quantiles" if levels else "last runs within 1.5 IQR"
    chart.legend_entries |= {"mean": MEAN, f"whiskers: {ends}": {"color": "0.3", "linewidth": 1}}
    return chart.finish()
