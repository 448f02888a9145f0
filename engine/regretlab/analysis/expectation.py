"""Expected values, estimated from the stored runs.

Every mean, slope and difference of regret in a table or figure comes from `expectations`.
"""

from collections.abc import Callable, Sequence
from operator import itemgetter

import numpy as np

from regretlab.analysis.pooling import Pool
from regretlab.analysis.reading import Loader, read_aligned, read_blocks
from regretlab.common.estimates import Estimate, Matrix, Moments
from regretlab.games.bandit import comparable_pulls, pulls_columns
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import StoredRows

# It maps a (horizon, run) matrix for each of its cells to one (quantity, run) matrix. It must be
# linear, and must treat each run on its own.
LinearFunction = Callable[[Sequence[Matrix]], Matrix]


def expectations(
    results: StoredRows,
    cells: Sequence[CellRecord],
    functions: Sequence[LinearFunction],
    column: str = "regret",
    *,
    operands: Sequence[Sequence[int]] | None = None,
    pools: Sequence[Pool] | None = None,
) -> list[list[Estimate]]:
    """For each function of the cells' `column`, an estimate of each quantity that it gives.

    A run counts towards a quantity if it has all the rows that the quantity needs. Regret is
    adjusted by the cells' `pools`, which a caller that has them passes to save time. `operands` has
    the indices of the cells that each function takes, which by default are all.
    """
    no_runs = [np.empty((len(cell.horizons), 0)) for cell in cells]
    calls = list(zip(functions, operands or [range(len(cells))] * len(functions), strict=True))
    sizes = [len(function([no_runs[i] for i in used])) for function, used in calls]
    if column == "regret":
        pools = pools or [Pool(results, cell) for cell in cells]
        loaders = [pool.loader() for pool in pools]
    else:
        pools, loaders = [], [Loader.of_column(cell, column) for cell in cells]
    moments = list(map(Moments, sizes))
    for matrices in read_aligned(results, loaders):
        for (function, used), sums in zip(calls, moments, strict=True):
            sums.add(function([matrices[i] for i in used]))
    found = [sums.estimates() for sums in moments]
    if results.plain:
        return [[estimate._replace(student=True) for estimate in each] for each in found]

    def on_one_cell(call: int, index: int, values: Matrix) -> Matrix:
        """A linear function of several cells is the sum of its values on each cell alone."""
        function, used = calls[call]
        zeros = {i: np.zeros((len(cells[i].horizons), values.shape[1])) for i in used}
        return function([values if i == index else zeros[i] for i in used])

    limits = [np.zeros((2, size)) for size in sizes]
    for index, pool in enumerate(pools):
        rare = {call: Moments(sizes[call]) for call, (_, used) in enumerate(calls) if index in used}
        for values in pool.tilted_values():
            for call, sums in rare.items():
                sums.add(on_one_cell(call, index, values))
        for call, sums in rare.items():
            found[call] = list(map(Estimate.plus, found[call], sums.estimates()))
            worst = on_one_cell(call, index, (pool.worst * pool.lacks_tilted_runs)[:, None])[:, 0]
            limits[call] += np.minimum(worst, 0), np.maximum(worst, 0)
    return [
        list(map(Estimate.within, each, *ends.tolist()))
        for each, ends in zip(found, limits, strict=True)
    ]


def means(
    results: StoredRows, cell: CellRecord, column: str = "regret", pool: Pool | None = None
) -> list[Estimate]:
    """The column's expected value at each of the cell's horizons."""
    pools = [pool] if pool else None
    return expectations(results, [cell], [itemgetter(0)], column, pools=pools)[0]


def mean_pulls(results: StoredRows, cell: CellRecord) -> list[list[Estimate]]:
    """At each horizon, each arm's mean pulls. Arms go by rank where each run draws their means."""
    moments = [Moments(cell.arms) for _ in cell.horizons]
    for block in read_blocks(results, cell, pulls_columns(cell)):
        for index, pulls in zip(block.horizon_indices, comparable_pulls(block), strict=True):
            moments[index].add(pulls.T)
    return [sums.estimates() for sums in moments]
