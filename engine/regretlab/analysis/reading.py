"""Stored columns as matrices, a block at a time, so that memory does not grow with the rows."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from regretlab.common.estimates import VALUES_PER_CHUNK, Matrix
from regretlab.games import game_of
from regretlab.games.base import LoadedBlock
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import Block, StoredRows

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 8  # each holds a decoded block


class Loader(NamedTuple):
    """How to get values from a cell's blocks. Their last two axes are the horizon and the run."""

    cell: CellRecord
    columns: Sequence[str]
    values: Callable[[LoadedBlock], np.ndarray]

    @classmethod
    def of_column(cls, cell: CellRecord, column: str) -> "Loader":
        """A per-arm column is summed over the arms."""
        return cls(cell, [column], lambda block: _total(block.columns[column]))


def read_blocks(
    results: StoredRows, cell: CellRecord, columns: Sequence[str]
) -> Iterator[LoadedBlock]:
    """A cell's blocks, in the order of their first runs."""
    return threaded_map(partial(_load, cell, columns), list(results.blocks(cell, columns)))


def read_aligned(results: StoredRows, loaders: Sequence[Loader]) -> Iterator[list[Matrix]]:
    """The values of several cells, for one short range of runs after another.

    A cell has NaN where it lacks a row. The ranges line up even where the cells were saved in
    different tasks.
    """

    def load(pair: tuple[Block, int]) -> np.ndarray:
        cell, columns, values = loaders[pair[1]]
        return values(_load(cell, columns, pair[0]))

    cells = [loader.cell for loader in loaders]
    indexed = [(b, i) for i, each in enumerate(loaders) for b in results.blocks(*each[:2])]
    unread = deque(sorted(indexed, key=lambda pair: pair[0].runs.start))
    matrices = threaded_map(load, list(unread))
    edges = sorted({edge for block, _ in unread for edge in (block.runs.start, block.runs.stop)})
    width = max(256, VALUES_PER_CHUNK // max(len(cell.horizons) for cell in cells))
    current: list[list[tuple[Block, Matrix]]] = [[] for _ in cells]
    for start, stop in pairwise(edges):
        current = [[pair for pair in pairs if pair[0].runs.stop > start] for pairs in current]
        while unread and unread[0][0].runs.start == start:
            block, index = unread.popleft()
            current[index].append((block, next(matrices)))
        for first in range(start, stop if any(current) else start, width):
            runs = range(first, min(stop, first + width))
            yield [_joined(cell, runs, pairs) for cell, pairs in zip(cells, current, strict=True)]


def capped_horizons(results: StoredRows, cell: CellRecord) -> set[int]:
    """The horizons at which some run was cut short before it had an answer."""
    if (column := game_of(cell).null_if_capped) is None:
        return set()
    return {
        cell.horizons[index]
        for block in read_blocks(results, cell, [column])
        for index in block.horizon_indices[np.isnan(block.columns[column]).any(axis=1)]
    }


def threaded_map(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map` on threads. It stays only a few items ahead of the caller, which bounds its memory."""
    if len(items) < 2:
        yield from map(function, items)
        return
    threads = min(pa.cpu_count(), MAX_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _load(cell: CellRecord, columns: Sequence[str], block: Block) -> LoadedBlock:
    table = block.read()
    matrices = {column: _matrix(table, column, block) for column in columns}
    return LoadedBlock(np.searchsorted(cell.horizons, block.horizons), block.runs, matrices)


def _joined(cell: CellRecord, runs: range, blocks: list[tuple[Block, Matrix]]) -> Matrix:
    """These runs at all of the cell's horizons, from blocks that each hold some of the horizons."""
    parts = [
        (block.horizons, values[..., runs.start - block.runs.start : runs.stop - block.runs.start])
        for block, values in blocks
    ]
    if parts and parts[0][0] == cell.horizons:
        return parts[0][1]
    leading = parts[0][1].shape[:-2] if parts else ()
    joined = np.full((*leading, len(cell.horizons), len(runs)), np.nan)
    for horizons, values in parts:
        joined[..., np.searchsorted(cell.horizons, horizons), :] = values
    return joined


def _total(values: Matrix) -> Matrix:
    return values.sum(axis=2) if values.ndim == 3 else values


def _matrix(table: pa.Table, column: str, block: Block) -> Matrix:
    """A column by horizon and run, and by arm as well if it holds lists."""
    shape = [len(block.horizons), len(block.runs)]
    chunks = table[column].chunks
    if pa.types.is_list(table[column].type):
        shape.append(-1)
        chunks = [c.values[c.offsets[0].as_py() : c.offsets[-1].as_py()] for c in chunks]
    arrays = list(map(_to_numpy, chunks))
    joined = arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
    return joined.astype(float, copy=False).reshape(shape)


def _to_numpy(array: pa.Array) -> np.ndarray:
    if array.null_count or pa.types.is_boolean(array.type):
        return array.to_numpy(zero_copy_only=False)
    return np.from_dlpack(array)  # to_numpy imports pandas, which takes longer than a small summary
