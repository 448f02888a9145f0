"""UCB1's typical regret beside its expected regret, as its exploration constant falls."""

import numpy as np
from matplotlib.figure import Figure

from regretlab.figures import style
from regretlab.figures.legend import legend
from regretlab.games.lookup import stochastic_instance
from regretlab.results import Results
from regretlab.studies.common import column, draw, grouped, summary_with_parameters
from regretlab.tables import Table, TableColumn
from regretlab.tables.table import Row


def conclude(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    curves = grouped(summary_with_parameters(results), "alpha")
    exponents = {row["policy"]: row["exponent"] for row in results.slope()}
    critical = _critical_alpha(results)
    rows = [
        {key: last[key] for key in ("alpha", "horizon", "median", "sample_mean", "mean", "se")}
        | {"exponent": exponents[last["policy"]], "theory": max(1 - last["alpha"] / critical, 0)}
        for *_, last in curves.values()
    ]
    table = Table(
        rows,
        [
            *("alpha", "horizon", TableColumn("median", "median regret")),
            TableColumn("sample_mean", "mean of the plain runs"),
            TableColumn("mean", "expected regret ± se", error="se"),
            *("exponent", TableColumn("theory", "its limit")),
        ],
        title="Typical and expected regret of ucb1",
        notes=[
            f"On these arms, the best one starves until round T with a chance of about "
            f"T^(−alpha/{critical:.3g}). So below that alpha, expected regret is a power of T."
        ],
    )
    return [table], {"fragility": _figure(curves, rows, critical)}


def _critical_alpha(results: Results) -> float:
    """The alpha below which expected regret grows like a power of T.

    With a sample mean x, the best arm waits until round T once it has n = 4σ²·alpha·ln T/(μ₂ − x)²
    pulls. That mean has a chance of exp(−n·d(x, μ*)), and the likeliest x decides.
    """
    (record,) = {cell.instance.label: cell.instance for cell in results.cells}.values()
    instance = stochastic_instance(record)
    assert instance is not None
    second, best = sorted(instance.fixed_means or ())[-2:]
    lowest = max(instance.family.lowest, second - 1000 * instance.scale)
    return max(
        ((second - x) / (2 * instance.scale)) ** 2 / instance.family.divergence(x, best)
        for x in np.linspace(lowest, second, 1000).tolist()
    )


def _figure(curves: dict[tuple[float], list[Row]], rows: list[Row], critical: float) -> Figure:
    titles = ["A typical run", "The expectation", "Its power of T"]
    figure, (typical, expected, power) = style.panels(titles, xlabel="horizon T", ylabel="")
    line_styles = style.line_styles(f"alpha = {alpha:g}" for (alpha,) in curves)
    for curve, row, line_style in zip(curves.values(), rows, line_styles.values(), strict=True):
        typical.plot(column(curve, "horizon"), column(curve, "median"), **line_style)
        draw(expected, curve, ("horizon", "mean", "low", "high"), line_style)
        power.plot(row["alpha"], row["exponent"], **line_style)
    style.logarithmic(typical, "x")
    style.logarithmic(expected, "xy")
    alphas = np.array([0, critical, max(critical, *column(rows, "alpha"))])
    style.theory(power, alphas, np.maximum(1 - alphas / critical, 0))
    typical.set(ylabel="median regret")
    expected.set(ylabel="expected regret")
    power.set(xlabel="alpha", ylabel="exponent")
    legend(figure, line_styles | {"limit as T → ∞": style.THEORY})
    return figure
