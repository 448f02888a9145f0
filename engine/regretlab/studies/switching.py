"""The study of means that switch."""

from matplotlib.figure import Figure

from regretlab.analysis.expectation import means
from regretlab.results import Results
from regretlab.studies.common import REGRET_COLUMNS, findings
from regretlab.tables import Table, TableColumn


def conclude(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    """Dynamic regret at the last horizon, and its curve through the breaks."""
    last = results.select(horizon=max(cell.horizons[-1] for cell in results.cells))
    rows = [
        row | {"optimal": (means(last, cell, "optimal_pulls")[0].mean or 0) / row["horizon"]}
        for cell, row in zip(last.cells, last.summary(), strict=True)
    ]
    columns = *REGRET_COLUMNS, TableColumn("optimal", "share of optimal pulls")
    note = "Regret is against the best arm of each round."
    table = findings(rows, columns, "Dynamic regret on means that switch", note)
    return [table], {"switching": results.plot()}
