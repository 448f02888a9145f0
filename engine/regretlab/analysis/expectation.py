"""Expected values, estimated from the stored runs.

Every mean, slope and difference of regret in a table or figure comes from `expectations`.
"""

from collections.abc import Callable, Sequence
from operator import itemgetter

import numpy as np

from regretlab.analysis.reading import read_aligned, read_blocks
from regretlab.analysis.tails import Tail, capped_regret, tail_of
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
    tails: Sequence[Tail] | None = None,
    loaded: Matrix | None = None,
) -> list[list[Estimate]]:
    """For each function of the cells' `column`, an estimate of each quantity that it gives.

    A run counts towards a quantity if it has all the rows that the quantity needs. Regret includes
    what tilted runs found. `operands` has the indices of the cells that each function takes, which
    by default are all. To save time, a caller may pass the cells' `tails`, and the whole regret of
    a single cell as `loaded`.
    """
    no_runs = [np.empty((len(cell.horizons), 0)) for cell in cells]
    calls = list(zip(functions, operands or [range(len(cells))] * len(functions), strict=True))
    moments = [Moments(len(function([no_runs[i] for i in used]))) for function, used in calls]
    if column == "regret":
        tails = tails or [tail_of(results, cell, loaded) for cell in cells]
        chunks = capped_regret(results, cells, tails, loaded)
    else:
        tails, chunks = [], read_aligned(results, cells, column)
    for matrices in chunks:
        for (function, used), sums in zip(calls, moments, strict=True):
            sums.add(function([matrices[i] for i in used]))
    return [
        _with_rare_runs(sums.estimates(), function, [tails[i] for i in used if tails])
        for (function, used), sums in zip(calls, moments, strict=True)
    ]


def means(
    results: StoredRows,
    cell: CellRecord,
    column: str = "regret",
    *,
    tail: Tail | None = None,
    loaded: Matrix | None = None,
) -> list[Estimate]:
    """The column's expected value at each of the cell's horizons."""
    tails = tail and [tail]
    return expectations(results, [cell], [itemgetter(0)], column, tails=tails, loaded=loaded)[0]


def _with_rare_runs(
    estimates: list[Estimate], function: LinearFunction, tails: Sequence[Tail]
) -> list[Estimate]:
    """A linear function of several cells is the sum of its values on each cell alone."""

    def on_one_cell(index: int, values: Matrix) -> Matrix:
        matrices = [np.broadcast_to(0.0, (len(tail.caps), values.shape[1])) for tail in tails]
        return function([*matrices[:index], values, *matrices[index + 1 :]])

    least, most, one_pull = np.zeros((3, len(estimates)))
    all_agree = [estimate.se == 0 for estimate in estimates]
    for index, tail in enumerate(tails):
        if any(all_agree):  # Try one more bad pull at every other horizon.
            changes = tail.one_pull[:, None] * (np.arange(len(tail.caps))[:, None] % 2 == [0, 1])
            one_pull = np.maximum(one_pull, np.abs(on_one_cell(index, changes)).max(axis=1))
        if tail.excess.size:
            found = Moments(len(estimates)).add(on_one_cell(index, tail.excess)).estimates()
            estimates = list(map(Estimate.plus, estimates, found))
        if tail.unreached.any():
            worst = on_one_cell(index, (tail.worst * tail.unreached)[:, None])[:, 0]
            least, most = least + np.minimum(worst, 0), most + np.maximum(worst, 0)
    widened = []
    for index, estimate in enumerate(estimates):
        if least[index] or most[index]:
            estimate = estimate.within(least[index].item(), most[index].item())
            estimate = estimate._replace(tilted=False)
        # Plain runs that agree do so by chance, so the error is at least that of one bad pull.
        if all_agree[index] and (estimate.se or 0) < (floor := one_pull[index] / estimate.runs):
            estimate = estimate._replace(se=float(floor), skewness=0.0)
        widened.append(estimate)
    return widened


def mean_pulls(results: StoredRows, cell: CellRecord) -> list[list[Estimate]]:
    """At each horizon, each arm's mean pulls. Arms go by rank where each run draws their means."""
    moments = [Moments(cell.arms) for _ in cell.horizons]
    for block in read_blocks(results, cell, pulls_columns(cell)):
        for index, pulls in zip(block.horizon_indices, comparable_pulls(block), strict=True):
            moments[index].add(pulls.T)
    return [sums.estimates() for sums in moments]
