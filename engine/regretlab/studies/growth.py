"""The studies of how fast regret grows."""

import math
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from regretlab.analysis.expectation import means
from regretlab.analysis.selection import cells_by_instance, cells_with_rows
from regretlab.figures import style
from regretlab.figures.chart import Chart
from regretlab.figures.legend import caption
from regretlab.figures.options import Options
from regretlab.results import Results
from regretlab.studies.common import REGRET_COLUMNS, findings, grouped
from regretlab.tables import Table, TableColumn


def log_t(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    """The fitted slopes, also against c*, and for every other gap the local slope against T."""
    instances = list(dict.fromkeys(cell.instance.label for cell in results.cells))
    return [results.slope()], {
        "log-t": results.plot("slope", instance=instances[::2]),
        "complexity": results.plot(x="complexity", y="slope", xscale="linear", yscale="linear"),
    }


def bayesian(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    """Regret on random instances, whose slope against ln T keeps rising."""
    curves = grouped(results.summary(), "instance", "policy")
    rows = []
    for curve in curves.values():
        for before, row in pairwise(curve):
            log = math.log(row["horizon"])
            slope = (row["mean"] - before["mean"]) / (log - math.log(before["horizon"]))
            rows.append(row | {"slope": slope, "per_square": row["mean"] / log**2})
    own = TableColumn("slope", "slope against ln T"), TableColumn("per_square", "regret/ln² T")
    note = "On one instance the slope would level off. Here regret/ln² T does."
    table = findings(rows, (*REGRET_COLUMNS, *own), "Expected regret on random instances", note)
    chart = Chart(results, [""], "ln² T", "mean regret")
    for cell in cells_with_rows(results):
        squares = np.log(cell.horizons) ** 2
        chart.line(chart.panels[0], cell.policy.label, squares, means(results, cell))
    chart.notes.append("A straight line is growth as ln² T.")
    return [table], {"bayesian": chart.finish()}


def both_worlds(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    """Regret on fixed arms, and on alternating ones."""
    table, figure = _growth(results, "Regret on fixed and on alternating arms")
    return [table], {"both-worlds": figure}


def randomise(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    """Regret against an adversary who predicts the policy."""
    table, figure = _growth(results, "Regret against an adversary who predicts the policy")
    table.notes.append("For a deterministic policy, regret/T is at least 1 − 1/K.")
    caption(figure, "The lines of the deterministic policies lie on top of each other.")
    return [table], {"randomise": figure}


def _growth(results: Results, title: str) -> tuple[Table, Figure]:
    """How fast regret grows: its exponent, and its curves on log scales beside √T."""
    exponents = {(row["instance"], row["policy"]): row["exponent"] for row in results.slope()}
    curves = grouped(results.summary(), "instance", "policy")
    rows = [
        last | {"per_round": last["mean"] / last["horizon"], "exponent": exponents.get(labels)}
        for labels, (*_, last) in curves.items()
    ]
    columns = *REGRET_COLUMNS, TableColumn("per_round", "regret/T"), "exponent"
    note = "The exponent is 1 for linear regret and 1/2 for √T. For ln T it falls towards 0."
    table = findings(rows, columns, title, note)
    groups = cells_by_instance(results)
    titles = [cells[0].instance.label for cells in groups]
    chart = Chart(results, titles, "horizon T", "mean regret", Options(notes=False))
    for axes, cells in zip(chart.panels, groups, strict=True):
        for cell in cells:
            chart.line(
                axes, cell.policy.label, cell.horizons, means(results, cell), tuned=cell.tuned
            )
        style.logarithmic(axes, "xy")
        chart.theory(axes, "√T", cell.horizons, np.sqrt(cell.horizons))
    return table, chart.finish()
