"""Pulls, regret and slopes against the lower bound, and policies that it does not cover."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from regretlab.analysis.expectation import mean_pulls, means
from regretlab.analysis.selection import cells_with_rows
from regretlab.analysis.summary import final_summary
from regretlab.figures import style
from regretlab.figures.chart import Chart
from regretlab.figures.legend import caption
from regretlab.games.lookup import fixed_means
from regretlab.results import Results
from regretlab.store.manifest import CellRecord
from regretlab.studies.common import findings
from regretlab.tables import Table, TableColumn
from regretlab.tables.table import Row
from regretlab.theory.bounds import bounds

PAIR = ["I", "I′"]
PAIR_MEANING = "I has the means (0.5, 0.4), and I′, the proof's alternative, has (0.5, 0.55)."
REASONABLE = ["ucb1", "kl-ucb", "thompson"]
BOUND = "bound, for ucb1's (C, p)"


def conclude(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    good = results.select(policy=REASONABLE)
    tables = [_against_bounds(good), _unreasonable_policies(results.select(PAIR))]
    swept = [cell.instance.label for cell in good.cells if cell.instance.shown]
    figures = {
        "bounds": _over_time(good.select(PAIR[0])),
        "complexity": good.plot(x="complexity", y="slope", instance=swept, notes=False),
        "reasonableness": results.plot(instance=PAIR),
    }
    hidden = "On I′, second-best and fixed-arm pull the same arm, so their lines coincide."
    caption(figures["reasonableness"], f"{PAIR_MEANING} {hidden}")
    return tables, figures


def _bounds(cell: CellRecord, horizon: float) -> Row:
    return bounds(fixed_means(cell), horizon)[0]


def _rows(results: Results) -> Iterator[Row]:
    """Each cell's slope, and its pulls and regret at the last horizon beside their bounds."""
    cells = cells_with_rows(results)
    for cell, last, fit in zip(cells, final_summary(results), results.slope(), strict=True):
        bound, pulls = _bounds(cell, last["horizon"]), last["pulls"]
        tightest = min(bound["arms"], key=lambda arm: pulls[arm["arm"]] - arm["pull_bound"])
        yield fit | {
            "horizon": last["horizon"],
            "pulls": pulls[tightest["arm"]],
            "pull_bound": tightest["pull_bound"],
            "regret": last["mean"],
            "se": last["se"],
            "regret_bound": bound["regret_bound"],
        }


def _against_bounds(results: Results) -> Table:
    columns = (
        *("instance", "policy", "horizon", "pulls"),
        TableColumn("pull_bound", "≥"),
        TableColumn("regret", error="se"),
        TableColumn("regret_bound", "≥"),
        TableColumn("slope", "slope [95%]", interval=("low", "high")),
        TableColumn("complexity", "c*"),
    )
    note = (
        "pulls are those of the bad arm nearest to its bound. The bounds take (C, p) = "
        "(27·√K, 0.51), which is proven for ucb1 and assumed for the others."
    )
    title = "Reasonable policies obey the bounds"
    return findings(_rows(results), columns, title, PAIR_MEANING, note)


def _unreasonable_policies(results: Results) -> Table:
    columns = ("instance", "policy", TableColumn("regret", error="se"), "regret_bound", "exponent")
    note = (
        "fixed-arm beats the bound on I, and pays with linear regret on I′. second-best is linear "
        "on both. An exponent of 1 is linear; a reasonable policy's stays below 1 everywhere."
    )
    return findings(_rows(results), columns, "Why the bound needs reasonableness", note)


def _over_time(results: Results) -> Figure:
    chart = Chart(results, ["mean pulls of the bad arm on I", "mean regret on I"], "horizon T", "")
    pulls, regret = chart.panels
    cells = cells_with_rows(results)
    for cell in cells:
        bad_arm = [arms[1] for arms in mean_pulls(results, cell)]
        chart.line(pulls, cell.policy.label, cell.horizons, bad_arm)
        chart.line(regret, cell.policy.label, cell.horizons, means(results, cell, "regret"))
    horizons = np.geomspace(cells[0].horizons[0], cells[0].horizons[-1], 100)
    bad_arm_bounds = [_bounds(cells[0], horizon)["arms"][0] for horizon in horizons]
    for axes, key in ((pulls, "pull_bound"), (regret, "regret_bound")):
        chart.theory(axes, BOUND, horizons, [arm[key] for arm in bad_arm_bounds])
        style.logarithmic(axes, "x")
    return chart.finish()
