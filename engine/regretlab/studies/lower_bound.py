"""Pulls, regret and slopes against the lower bound, and policies that it does not cover."""

import numpy as np
from matplotlib.figure import Figure

from regretlab.analysis.expectation import mean_pulls, means
from regretlab.analysis.selection import cells_with_rows
from regretlab.figures import style
from regretlab.figures.chart import Chart
from regretlab.figures.legend import caption
from regretlab.games.lookup import fixed_means
from regretlab.results import Results
from regretlab.store.manifest import CellRecord
from regretlab.tables import Table, TableColumn
from regretlab.tables.table import Row
from regretlab.theory.bounds import bounds

PAIR = ["I", "I′"]
PAIR_MEANING = "I has the means (0.5, 0.4), and I′, the proof's alternative, has (0.5, 0.55)."
REASONABLE = ["ucb1", "kl-ucb", "thompson"]
BOUND = "bound, for ucb1's (C, p)"


def conclude(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    good = results.select(policy=REASONABLE)
    slopes = good.slope()
    tables = [_against_bounds(good, slopes), _unreasonable_policies(results.select(PAIR))]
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


def _against_bounds(results: Results, slopes: Table) -> Table:
    rows = []
    for cell, fit in zip(cells_with_rows(results), slopes, strict=True):
        last, bound = cell.at(cell.horizons[-1:]), _bounds(cell, cell.horizons[-1])
        (regret,), (pulls,) = means(results, last, "regret"), mean_pulls(results, last)
        tightest = min(bound["arms"], key=lambda a: pulls[a["arm"]].mean - a["pull_bound"])
        rows.append(
            {key: fit[key] for key in ("instance", "policy", "slope", "low", "high", "complexity")}
            | {
                "horizon": cell.horizons[-1],
                "pulls": pulls[tightest["arm"]].mean,
                "pull_bound": tightest["pull_bound"],
                "regret": regret.mean,
                "se": regret.se,
                "regret_bound": bound["regret_bound"],
            }
        )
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
    return Table(
        rows, columns, title="Reasonable policies obey the bounds", notes=[PAIR_MEANING, note]
    )


def _unreasonable_policies(results: Results) -> Table:
    rows = []
    for cell, fit in zip(cells_with_rows(results), results.slope(), strict=True):
        regret = means(results, cell, "regret")[-1]
        rows.append(
            {
                "instance": cell.instance.label,
                "policy": cell.policy.label,
                "regret": regret.mean,
                "se": regret.se,
                "regret_bound": _bounds(cell, cell.horizons[-1])["regret_bound"],
                "exponent": fit["exponent"],
            }
        )
    columns = ("instance", "policy", TableColumn("regret", error="se"), "regret_bound", "exponent")
    note = (
        "fixed-arm beats the bound on I, and pays with linear regret on I′. second-best is linear "
        "on both. An exponent of 1 is linear; a reasonable policy's stays below 1 everywhere."
    )
    return Table(rows, columns, title="Why the bound needs reasonableness", notes=[note])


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
