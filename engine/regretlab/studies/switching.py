"""The study of means that switch."""

from matplotlib.figure import Figure

from regretlab.analysis.expectation import means
from regretlab.results import Results
from regretlab.tables import Table, TableColumn


def conclude(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    """Dynamic regret at the last horizon, and its curve through the breaks."""
    last = results.select(horizon=max(cell.horizons[-1] for cell in results.cells))
    shares = {
        cell.labels: (means(last, cell, "optimal_pulls")[0].mean or 0) / cell.horizons[0]
        for cell in last.cells
    }
    table = Table(
        (
            {key: row[key] for key in ("instance", "policy", "horizon", "mean", "se")}
            | {"optimal": shares[row["instance"], row["policy"]]}
            for row in last.summary()
        ),
        [
            *("instance", "policy", "horizon"),
            TableColumn("mean", "regret ± se", error="se"),
            TableColumn("optimal", "share of optimal pulls"),
        ],
        title="Dynamic regret on means that switch",
        notes=["Regret is against the best arm of each round."],
    )
    return [table], {"switching": results.plot()}
