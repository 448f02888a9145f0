"""The studies that redraw well-known figures."""

import math
from fractions import Fraction

import numpy as np
from matplotlib.figure import Figure

from regretlab.analysis.metrics import METRICS, at_horizons, run_quantiles
from regretlab.analysis.selection import cells_with_rows
from regretlab.figures import style
from regretlab.figures.chart import Chart
from regretlab.figures.options import Options
from regretlab.figures.theory import asymptote
from regretlab.results import Results
from regretlab.tables import Table, TableColumn
from regretlab.tables.table import Row

# For each line of the parameter study: Sutton and Barto's symbol, and its value for a policy.
STUDIED = {
    "ε-greedy": ("ε", lambda given: given["epsilon"]),
    "gradient": ("α", lambda given: given["step_size"]),
    "UCB": ("c", lambda given: 2 * math.sqrt(given["alpha"])),
    "optimistic": ("Q₀", lambda given: given["initial"]),
}
CURVES = ["greedy", "ε = 0.01", "ε = 0.1", "UCB, c = 2"]
OPTIMISM = ["optimistic, Q₀ = 5", "realistic, ε = 0.1"]
GRADIENTS = [f"gradient, α = {step}{rest}" for rest in ("", ", no baseline") for step in (0.1, 0.4)]
LEVELS = (0.005, 0.25, 0.75, 0.995)


def testbed(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    """Sutton and Barto, Reinforcement Learning (2018), chapter 2."""
    plain, shifted = results.select("testbed"), results.select("testbed + 4")
    figure, best = _parameter_study(plain)
    table = Table(
        best,
        [
            *("policy", "parameter", TableColumn("value", "best value")),
            TableColumn("reward", "reward per round [95%]", interval=("low", "high")),
        ],
        title="The best setting of each policy, over all rounds",
    )
    return [table], {
        "testbed": _learning_curves(plain.select(policy=CURVES), "reward", "optimal"),
        "optimism": _learning_curves(plain.select(policy=OPTIMISM), "optimal"),
        "baseline": _learning_curves(shifted.select(policy=GRADIENTS), "optimal"),
        "parameter-study": figure,
    }


def low_rewards(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    """Garivier and Cappé, The KL-UCB Algorithm for Bounded Stochastic Bandits and Beyond (2011)."""
    cells = cells_with_rows(results)
    titles = [cell.policy.label for cell in cells]
    chart = Chart(results, titles, "horizon T", "regret", Options(quantiles=LEVELS, width=6.75))
    for axes, cell in zip(chart.panels, cells, strict=True):
        means = at_horizons(results, cell, "regret")
        quantiles = run_quantiles(results, cell, "regret", LEVELS)
        chart.line(axes, cell.policy.label, cell.horizons, means, quantiles=quantiles)
        name, constants = asymptote(cell, cell.horizons)
        chart.theory(axes, name, cell.horizons, constants * np.log(cell.horizons))
        style.logarithmic(axes, "x")
    top = max(axes.get_ylim()[1] for axes in chart.panels)
    for axes in chart.panels:
        axes.set_ylim(0, top)
    last = cells[0].horizons[-1]
    table = results.summary(horizon=last).select(["policy", "mean", "median", "q05", "q95", "max"])
    table.title = f"Regret at T = {last:,}"
    return [table], {"low-rewards": chart.finish(), "boxes": results.plot("box")}


def _learning_curves(results: Results, *metrics: str) -> Figure:
    """Each figure has policies of its own, so each starts with the first colour."""
    cells = cells_with_rows(results)
    titles = [cells[0].instance.label] * len(metrics)
    names = {cell.policy.label: cell.policy.label for cell in cells}
    chart = Chart(results, titles, "round", "", Options(width=3.375 * len(metrics)), names)
    for axes, metric in zip(chart.panels, metrics, strict=True):
        axes.set_ylabel(METRICS[metric].label)
        for cell in cells:
            chart.line(axes, cell.policy.label, cell.horizons, at_horizons(results, cell, metric))
    chart.panels[-1].set_ylim(0, 1)
    return chart.finish()


def _parameter_study(results: Results) -> tuple[Figure, list[Row]]:
    """`plot` draws the same lines, but with ucb1's alpha in place of c."""
    names = {label: f"{label} ({symbol})" for label, (symbol, _) in STUDIED.items()}
    last = results.cells[0].horizons[-1]
    xlabel = ", ".join(symbol for symbol, _ in STUDIED.values())
    title = f"the first {last:,} rounds"
    chart = Chart(results, [title], xlabel, METRICS["reward"].label, line_names=names)
    (axes,) = chart.panels
    best = []
    for label, (symbol, value_of) in STUDIED.items():
        cells = cells_with_rows(results.select(horizon=last))
        cells = [cell for cell in cells if cell.policy.base == label]
        x = [value_of(cell.policy.parameters) for cell in cells]
        points = [at_horizons(results, cell, "reward")[0] for cell in cells]
        chart.line(axes, names[label], x, points)
        value, (reward, low, high, _) = max(zip(x, points, strict=True), key=lambda pair: pair[1])
        best.append(
            {"policy": label, "parameter": symbol, "value": value}
            | {"reward": reward, "low": low, "high": high}
        )
    style.logarithmic(axes, "x")
    ticks = [Fraction(2) ** power for power in range(-7, 3, 2)]
    axes.set_xticks([float(tick) for tick in ticks], [str(tick) for tick in ticks])
    return chart.finish(), best
