"""Helpers that several studies share."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes

from regretlab.figures import style
from regretlab.results import Results
from regretlab.tables import Table, TableColumn
from regretlab.tables.table import Row

REGRET_COLUMNS = "instance", "policy", "horizon", TableColumn("mean", "regret ± se", error="se")


def summary_with_parameters(results: Results) -> list[Row]:
    """The summary, with each row's parameters, its policy's `name` and its count of `arms`."""
    parameters = {
        cell.labels: cell.instance.parameters | cell.policy.parameters | {"arms": cell.arms}
        for cell in results.cells
    }
    return [parameters[row["instance"], row["policy"]] | row for row in results.summary()]


def grouped(rows: Iterable[Row], *keys: str) -> dict[tuple[Any, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return groups


def slices(rows: Sequence[Row], keys: Sequence[str]) -> dict[str, list[Row]]:
    """For each swept key, the rows in which the other keys have their middle values."""
    middle = {key: statistics.median_high({row[key] for row in rows}) for key in keys}
    return {
        varied: [row for row in rows if all(row[k] == middle[k] for k in keys if k != varied)]
        for varied in keys
    }


def findings(rows: Iterable[Row], columns: Sequence[Any], title: str, *notes: str) -> Table:
    """A table whose rows keep only the keys that it shows."""
    table = Table(rows, columns, title=title, notes=notes)
    return table.select([each.key for each in table.columns])


def column(rows: Sequence[Row], key: str) -> list[Any]:
    return [row[key] for row in rows]


def draw(axes: Axes, rows: Sequence[Row], keys: Sequence[str], line_style: style.LineStyle) -> None:
    """A line with its band, from the keys of x, y and the interval's ends."""
    x, y, low, high = (column(rows, key) for key in keys)
    style.band(axes, x, y, low, high, line_style)
