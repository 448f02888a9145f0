"""Slopes on linear instances beside the lower bound, after Lattimore and Szepesvári (2017)."""

from matplotlib.figure import Figure

from regretlab.analysis.selection import general_notes
from regretlab.results import Results
from regretlab.tables import Table, TableColumn

COLUMNS = (
    *("instance", "policy", "from", "to"),
    TableColumn("slope", "slope [95%]", interval=("low", "high")),
    TableColumn("linear_bound", "bound"),
    TableColumn("ratio", "slope / bound"),
    "note",
)
NOTE = (
    "The actions are (1, 0), (0, 1) and (1 − ε, 4ε). The bound is met by pulling the second, which "
    "tells the other two apart at a cost that does not grow as ε falls. A policy that pulls only "
    "actions that may be the best pays in proportion to 1/ε."
)


def conclude(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    rows = [row | {"ratio": row["slope"] / row["linear_bound"]} for row in results.slope()]
    notes = [NOTE, *general_notes(results)]
    table = Table(rows, COLUMNS, title="Slopes on ln T beside the linear bound", notes=notes)
    figure = results.plot(x="gap", y="slope", xscale="log", yscale="log", notes=False)
    return [table], {"end-of-optimism": figure, "over-time": results.plot("slope", yscale="log")}
