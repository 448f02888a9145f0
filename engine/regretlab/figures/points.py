"""The cells that have the metric on the y axis, and their estimates."""

from collections.abc import Sequence

from regretlab.analysis.metrics import METRICS, Point, at_horizons
from regretlab.analysis.selection import cells_with_rows
from regretlab.errors import RegretlabError
from regretlab.games import game_of
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import StoredRows


def cells_with_metric(
    results: StoredRows, metric: str | None, start: float | None = None
) -> list[CellRecord]:
    """With a `start`, a cell also needs two horizons from there on."""
    cells = [c for c in cells_with_rows(results) if not metric or METRICS[metric].applies(c)]
    if not (cells := [cell for cell in cells if not start or cell.horizons[-2] >= start]):
        raise _lacking(metric, "start at an earlier horizon" if start else "choose another y")
    return cells


def points_of(
    results: StoredRows, cells: Sequence[CellRecord], metric: str | None
) -> dict[str, list[Point]]:
    """Each cell's estimates at its horizons, by its key. A cell that has none is left out."""
    lines = {c.key: at_horizons(results, c, metric or game_of(c).score) for c in cells}
    if not (kept := {k: v for k, v in lines.items() if any(p.mean is not None for p in v)}):
        raise _lacking(metric, "choose another y")
    return kept


def _lacking(metric: str | None, remedy: str) -> RegretlabError:
    needs = f"y = {metric} needs {METRICS[metric or 'regret'].needs}"
    return RegretlabError(f"{needs}, and these results have none; {remedy}")
