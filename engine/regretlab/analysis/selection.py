"""Which cells and horizons a table or figure covers. Nothing here reads a row."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

from regretlab.common.messages import some
from regretlab.errors import RegretlabError
from regretlab.games.lookup import (
    is_same_in_every_run,
    is_table,
    stored_gap_at_risk,
)
from regretlab.store.folder import Folder
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import Horizons, Labels, StoredRows, in_folder, runs_by_horizon
from regretlab.tables.digits import number

ResultsLike = StoredRows | str | PathLike[str]

MIN_TILTED_RUNS = 64  # Fewer may well miss the tilts that matter.
_TOO_SLOW = "some tilted runs were too slow to play"
_UNTILTED = "only arms with fixed means and a known likelihood can be tilted"


def selected(
    source: ResultsLike, instance: Labels, policy: Labels, horizon: Horizons, plain: bool = False
) -> StoredRows:
    """The part of the results that was asked for. It has at least one row."""
    results = source if isinstance(source, StoredRows) else in_folder(StoredRows, Folder(source))
    results = replace(results.select(instance, policy, horizon), plain=plain or results.plain)
    if not any(any(results.blocks(cell)) for cell in results.cells):
        raise RegretlabError(results.incomplete or "these results hold no cells; run a sweep first")
    return results


def general_notes(results: StoredRows, *, short: bool = False) -> list[str]:
    """What every table and figure says first: what is missing, and what its intervals are over."""
    notes = [incomplete] if (incomplete := results.incomplete) else []
    repeated = [cell for cell in results.cells if is_same_in_every_run(cell)]
    if labels := list(dict.fromkeys(cell.instance.label for cell in repeated)):
        notes.append(
            f"Every run plays the same {some(labels, 3)}, so errors and intervals there are over "
            "the policies' own random choices only, such as tie-breaking."
        )
    if any(map(is_table, repeated)):
        notes[-1] += " They do not cover another table from the same source."
    if results.plain:
        return [*notes, "These are plain averages, which leave out events rarer than about 1/runs."]
    return notes + notes_on_reach(results.cells, short=short)


def notes_on_reach(cells: Sequence[CellRecord], *, short: bool = False) -> list[str]:
    """Name the cells whose rare runs may be unseen at their last horizon, and say why.

    With `short`, no cell is named if none can be tilted.
    """
    unreached = defaultdict(list)
    for cell in cells:
        # With as many runs as rounds, unseen runs can add no more than a few bad pulls.
        if cell.horizons[-1] > cell.runs[-1] and (reason := _why_unreached(cell)):
            unreached[reason].append(cell)
    if short and cells and len(unreached.get(_UNTILTED, ())) == len(cells):
        runs = min(cell.runs[-1] for cell in cells)
        return [f"Means leave out events rarer than about 1/{number(runs)}."]
    notes = []
    for reason, affected in unreached.items():
        if reason == _TOO_SLOW:  # Each cell has its own reach, and one note serves them all.
            reaches = {cell.tilted.reach or 0 for cell in affected if cell.tilted}
            reason += f" beyond T = {number(min(reaches))}" * (min(reaches) > 1)
        names = some(list(map(str, affected)), 3, separator="; ")
        notes.append(
            f"Rare runs may be unseen for {names}, so expected regret may be far larger: {reason}."
        )
    return notes


def _why_unreached(cell: CellRecord) -> str | None:
    if not stored_gap_at_risk(cell):
        return None
    if (tilted := cell.tilted) and tilted.reach is not None and tilted.reach < cell.horizons[-1]:
        return _TOO_SLOW if tilted.reach else _UNTILTED
    runs = dict(zip(tilted.horizons, tilted.runs, strict=True)) if tilted else {}
    if (count := runs.get(cell.horizons[-1], 0)) >= MIN_TILTED_RUNS:
        return None
    amount = f"under {MIN_TILTED_RUNS}" if count else "no"
    return f"there are {amount} tilted runs; run the sweep with tilted_runs = 1024 to add them"


def cells_with_rows(results: StoredRows) -> list[CellRecord]:
    """The cells that have rows, each narrowed to the horizons at which it has them."""
    counted = ((cell, runs_by_horizon(results, cell)) for cell in results.cells)
    return [cell.at(runs) for cell, runs in counted if runs]


def cells_by_instance(results: StoredRows) -> list[list[CellRecord]]:
    """The cells that have rows, in groups that play the same game on the same instance."""
    groups = defaultdict(list)
    for cell in cells_with_rows(results):
        groups[cell.instance.label, cell.game].append(cell)
    return list(groups.values())


def at_last_shared_horizon(cells: Sequence[CellRecord]) -> list[CellRecord]:
    """The cells at the largest horizon that they all have, or else that most of them have."""
    counts = Counter(horizon for cell in cells for horizon in cell.horizons)
    last = max(counts, key=lambda horizon: (counts[horizon], horizon))
    return [cell.at([last]) for cell in cells if last in cell.horizons]
