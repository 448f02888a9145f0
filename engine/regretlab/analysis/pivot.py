"""The table that a paper prints: policies down, instances across."""

from collections.abc import Sequence

from regretlab.analysis.choosing import at_last_shared_horizon, remarks, rivals, score
from regretlab.analysis.estimate import DOMINATED
from regretlab.analysis.reading import CAPPED_MEANING, capped_horizons, means
from regretlab.results import Results
from regretlab.store.manifest import CellRecord
from regretlab.tables import Column, Table
from regretlab.tables.digits import Number, number, with_error
from regretlab.tables.table import Row

MARKS = {"†": f"{DOMINATED} this mean.", "‡": f"{CAPPED_MEANING}."}


def pivoted(results: Results) -> Table:
    """Mean ± standard error, at the last horizon that an instance's policies share."""
    groups = list(map(at_last_shared_horizon, rivals(results)))
    horizons = [cells[0].horizons[0] for cells in groups]
    scores = {score(cells[0]) for cells in groups}
    rows: dict[str, Row] = {
        cell.policy.label: {"policy": cell.policy.label} for cell in results.cells
    }
    columns = [Column("policy")]
    used: set[str] = set()
    for cells, horizon in zip(groups, horizons, strict=True):
        heading = _heading(cells, horizon if len(set(horizons)) > 1 else None, len(scores) > 1)
        columns.append(Column(heading, heading))
        for cell in cells:
            (estimate,) = means(results, cell, score(cell))
            marks = "†" * estimate.dominated + "‡" * bool(capped_horizons(results, cell))
            entry = with_error(estimate.mean or 0.0, estimate.se) + marks
            rows[cell.policy.label][heading] = Number(entry)
            used.update(marks)
    where = f" at T = {number(horizons[0])}" if len(set(horizons)) == 1 else ""
    return Table(
        ({column.key: row.get(column.key) for column in columns} for row in rows.values()),
        columns,
        title=f"Mean {' or '.join(sorted(scores))} ± standard error{where}",
        notes=remarks(results, *(f"{mark} {MARKS[mark]}" for mark in sorted(used))),
    )


def _heading(cells: Sequence[CellRecord], horizon: int | None, mixed: bool) -> str:
    label = cells[0].instance.label
    details = [f"T = {number(horizon)}"] if horizon else []
    if mixed or label == "policy":  # that heading is taken
        details.append(score(cells[0]))
    return f"{label} ({', '.join(details)})" if details else label
