"""Stored columns as matrices, a block at a time, so that memory does not grow with the rows."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from os import PathLike
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from regretlab.analysis.estimate import CACHED_VALUES, Estimate, Matrix, Moments, Places
from regretlab.analysis.threads import on_threads
from regretlab.catalogue.base import Game
from regretlab.errors import RegretlabError
from regretlab.results import Block, Horizons, Labels, Results, load
from regretlab.store.manifest import CellRecord

Source = Results | str | PathLike[str]

CAPPED = "capped runs"
CAPPED_MEANING = (
    f"{CAPPED} reached the horizon before they named an arm. Their samples count as the horizon, "
    "so the mean is too low"
)


class Loaded(NamedTuple):
    """A block's columns, each by horizon and run."""

    places: Places  # of its horizons, among the cell's
    runs: range
    values: dict[str, Matrix]


def chosen(source: Source, instance: Labels, policy: Labels, horizon: Horizons) -> Results:
    """The results that a reader was asked about. There is at least one row."""
    results = source if isinstance(source, Results) else load(source)
    results = results.select(instance, policy, horizon)
    if not any(any(results.blocks(cell)) for cell in results.cells):
        raise RegretlabError(results.incomplete or "these results hold no cells; run a sweep first")
    return results


def remarks(results: Results, *notes: str | None) -> list[str]:
    """A reader's notes, led by what is missing."""
    return [note for note in (results.incomplete, *notes) if note]


def score(cell: CellRecord) -> str:
    """The column that policies are ranked by."""
    return "samples" if cell.game is Game.BEST_ARM else "regret"


def at(cell: CellRecord, horizons: Iterable[int]) -> CellRecord:
    """The cell, narrowed to some of its horizons."""
    if (wanted := set(horizons)).issuperset(cell.horizons):
        return cell
    kept = {h: runs for h, runs in zip(cell.horizons, cell.runs, strict=True) if h in wanted}
    return replace(cell, horizons=tuple(kept), runs=tuple(kept.values()))


def runs_held(results: Results, cell: CellRecord) -> dict[int, int]:
    """How many runs are stored at each horizon that has any."""
    held: Counter[int] = Counter()
    for block in results.blocks(cell, ()):
        held.update(dict.fromkeys(block.horizons, len(block.runs)))
    return dict(sorted(held.items()))


def stored(results: Results) -> list[CellRecord]:
    """The cells that have rows, each narrowed to the horizons that have."""
    held = ((cell, runs_held(results, cell)) for cell in results.cells)
    return [at(cell, runs) for cell, runs in held if runs]


def rivals(results: Results) -> list[list[CellRecord]]:
    """The stored cells, grouped by the instance and game that they play."""
    groups = defaultdict(list)
    for cell in stored(results):
        groups[cell.instance.label, cell.game].append(cell)
    return list(groups.values())


def at_last_shared_horizon(cells: Sequence[CellRecord]) -> list[CellRecord]:
    """The cells at the largest horizon that they all have, or else that most of them have."""
    counts = Counter(horizon for cell in cells for horizon in cell.horizons)
    last = max(counts, key=lambda horizon: (counts[horizon], horizon))
    return [at(cell, [last]) for cell in cells if last in cell.horizons]


def stripes(results: Results, cells: Sequence[CellRecord], column: str) -> Iterator[list[Matrix]]:
    """For one short range of runs after another, each cell's matrix by horizon and run."""
    owned = [(b, owner) for owner, cell in enumerate(cells) for b in results.blocks(cell, [column])]
    owned.sort(key=lambda pair: pair[0].runs.start)
    blocks = [block for block, _ in owned]
    waiting = deque(owned)
    loaded = on_threads(lambda block: _matrix(block.read(), column, block), blocks)
    width = max(256, CACHED_VALUES // max(len(cell.horizons) for cell in cells))
    current: list[list[tuple[Block, Matrix]]] = [[] for _ in cells]
    for start, stop in pairwise(
        sorted({end for b in blocks for end in (b.runs.start, b.runs.stop)})
    ):
        current = [[held for held in each if held[0].runs.stop > start] for each in current]
        while waiting and waiting[0][0].runs.start == start:
            block, owner = waiting.popleft()
            current[owner].append((block, next(loaded)))
        for first in range(start, stop if any(current) else start, width):
            runs = range(first, min(stop, first + width))
            yield [_joined(cell, runs, each) for cell, each in zip(cells, current, strict=True)]


def each_block(results: Results, cell: CellRecord, columns: Sequence[str]) -> Iterator[Loaded]:
    """A cell's blocks, by first run."""
    horizons = np.array(cell.horizons)

    def loaded(block: Block) -> Loaded:
        table = block.read()
        values = {column: _matrix(table, column, block) for column in columns}
        return Loaded(horizons.searchsorted(block.horizons), block.runs, values)

    return on_threads(loaded, list(results.blocks(cell, columns)))


def means(results: Results, cell: CellRecord, column: str) -> list[Estimate]:
    """The column's mean at each horizon."""
    moments = Moments(len(cell.horizons))
    for block in each_block(results, cell, [column]):
        moments.add(block.values[column], block.places)
    return moments.estimates()


def capped_horizons(results: Results, cell: CellRecord) -> set[int]:
    """Those at which some run of a best-arm policy had not yet named an arm."""
    blocks = each_block(results, cell, ["correct"]) if cell.game is Game.BEST_ARM else ()
    return {
        cell.horizons[place]
        for block in blocks
        for place in block.places[np.isnan(block.values["correct"]).any(axis=1)]
    }


def arm_pulls(results: Results, cell: CellRecord) -> list[list[Estimate]]:
    """The mean pulls at each horizon, of each arm."""
    moments = [Moments(cell.arms) for _ in cell.horizons]
    for block in each_block(results, cell, ["pulls"]):
        for place, pulls in zip(block.places, block.values["pulls"], strict=True):
            moments[place].add(pulls.T)
    return [each.estimates() for each in moments]


def _joined(cell: CellRecord, runs: range, held: list[tuple[Block, Matrix]]) -> Matrix:
    parts = [
        (b.horizons, v[:, runs.start - b.runs.start : runs.stop - b.runs.start]) for b, v in held
    ]
    if parts and parts[0][0] == cell.horizons:
        return parts[0][1]
    joined = np.full((len(cell.horizons), len(runs)), np.nan)
    for horizons, values in parts:
        joined[np.searchsorted(cell.horizons, horizons)] = values
    return joined


def _matrix(table: pa.Table, column: str, block: Block) -> Matrix:
    """A column by horizon and run, and by arm as well if it holds lists."""
    shape = [len(block.horizons), len(block.runs)]
    chunks = table[column].chunks
    if pa.types.is_list(table[column].type):
        shape.append(-1)
        chunks = [c.values[c.offsets[0].as_py() : c.offsets[-1].as_py()] for c in chunks]
    arrays = list(map(_numbers, chunks))
    joined = arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
    return joined.astype(float, copy=False).reshape(shape)


def _numbers(array: pa.Array) -> np.ndarray:
    if array.null_count or pa.types.is_boolean(array.type):
        return array.to_numpy(zero_copy_only=False)
    return np.from_dlpack(array)  # to_numpy imports pandas, which takes longer than a small summary
