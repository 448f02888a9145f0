"""Which cells and horizons a table or figure covers. Nothing here reads a row."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

from regretlab.common.messages import some
from regretlab.errors import RegretlabError
from regretlab.games.lookup import (
    built_in_policy,
    has_changing_means,
    is_same_in_every_run,
    is_table,
    stored_gap_at_risk,
)
from regretlab.store.folder import Folder
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import Horizons, Labels, StoredRows, in_folder
from regretlab.tables.digits import number

Source = StoredRows | str | PathLike[str]

MIN_TILTED_RUNS = 64  # Fewer may well miss the tilts that matter.
_TOO_SLOW = "tilted runs would be too slow"
_CHANGING = "runs with changing means cannot be tilted"
_FEEDBACK = "runs with such rewards or feedback cannot be tilted"


def selected(source: Source, instance: Labels, policy: Labels, horizon: Horizons) -> StoredRows:
    """The part of the results that was asked for. It has at least one row."""
    results = source if isinstance(source, StoredRows) else in_folder(StoredRows, Folder(source))
    results = results.select(instance, policy, horizon)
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
    untilted = [cell for reason in (_CHANGING, _FEEDBACK) for cell in unreached.get(reason, ())]
    if short and cells and len(untilted) == len(cells):
        runs = min(cell.runs[-1] for cell in cells)
        return [f"Means leave out events rarer than about 1/{number(runs)}."]
    notes = []
    for reason, affected in unreached.items():
        if reason == _TOO_SLOW:  # Each cell has its own reach, and one note serves them all.
            reaches = {cell.tilted.reach or 0 for cell in affected if cell.tilted}
            reason += f" beyond T = {number(min(reaches))}"
            reason += f" to {number(max(reaches))}, depending on the cell" * (len(reaches) > 1)
        names = some(list(map(str, affected)), 3, separator="; ")
        notes.append(
            f"Rare runs may be unseen for {names}, so expected regret may be far larger: {reason}."
        )
    return notes


def _why_unreached(cell: CellRecord) -> str | None:
    if has_changing_means(cell):
        policy = built_in_policy(cell.policy)
        is_safe = policy and policy.declared.ignores_rewards
        return None if is_safe else _CHANGING
    if not stored_gap_at_risk(cell):
        return None
    if _forgets_or_is_told_late(cell):
        return _FEEDBACK
    if (tilted := cell.tilted) is None or (tilted.reach is None and not tilted.runs):
        setting = f" with tilted_runs = {MIN_TILTED_RUNS} or more" if tilted else ""
        return f"there are no tilted runs; to add them, run the sweep again{setting}"
    if tilted.reach == 0:
        return _FEEDBACK
    runs = dict(zip(tilted.horizons, tilted.runs, strict=True)).get(cell.horizons[-1], 0)
    if not runs and tilted.reach and tilted.reach < cell.horizons[-1]:
        return _TOO_SLOW
    if runs >= MIN_TILTED_RUNS:
        return None
    return f"there are under {MIN_TILTED_RUNS} tilted runs; a larger tilted_runs adds more"


def _forgets_or_is_told_late(cell: CellRecord) -> bool:
    policy, instance = built_in_policy(cell.policy), cell.instance.settings()
    is_late = instance.get("delay", 0) > 0 or instance.get("batch", 1) > 1
    return is_late or bool(policy and policy.forgetting)


def tilted_runs_by_horizon(results: StoredRows, cell: CellRecord) -> dict[int, int]:
    """How many tilted runs are stored at each horizon that has any, selected or not."""
    if not (cell.tilted and cell.tilted.horizons):
        return {}
    whole = replace(cell, horizons=cell.tilted.horizons, runs=cell.tilted.runs)
    return runs_by_horizon(replace(results, cells=()).tilted(), whole)


def runs_by_horizon(results: StoredRows, cell: CellRecord) -> dict[int, int]:
    """How many runs are stored at each horizon that has any."""
    runs: Counter[int] = Counter()
    for block in results.blocks(cell, ()):
        runs.update(dict.fromkeys(block.horizons, len(block.runs)))
    return dict(sorted(runs.items()))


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
