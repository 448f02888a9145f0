"""Exact quantiles, without sorting all the values.

`np.quantile` gives the same values, but its partition at several ranks is not vectorised. It makes
the summary of a large folder take up to twice as long.
"""

from collections.abc import Sequence

import numpy as np

from regretlab.analysis.reading import threaded_map
from regretlab.common.estimates import VALUES_PER_CHUNK, Matrix

MIN_TO_PARTITION = 4096  # fewer values are simply sorted


def quantiles(values: Matrix, counts: Sequence[int], levels: Sequence[float]) -> Matrix:
    """The quantiles of the first `counts[i]` values in each row i. The rows get reordered."""
    ranks = np.maximum(np.array(counts)[:, None] - 1, 0) * levels
    below, above = ranks.astype(int), np.ceil(ranks).astype(int)

    def partition_row(row: int) -> None:
        _partition(values[row, : counts[row]], [*below[row].tolist(), *above[row].tolist()])

    apply = threaded_map if counts[0] > VALUES_PER_CHUNK else map
    list(apply(partition_row, range(len(values))))
    rows = np.arange(len(values))[:, None]
    low, high = values[rows, below], values[rows, above]
    return low + (high - low) * (ranks - below)


def _partition(values: Matrix, ranks: list[int]) -> None:
    """Move the values of these ranks to where a sort would put them, one rank at a time."""
    if not ranks:
        return
    if len(values) < MIN_TO_PARTITION:
        values.sort()
        return
    rank = min(ranks, key=lambda each: abs(2 * each - len(values)))
    if 0 < rank < len(values) - 1:
        values.partition(rank)
    else:
        extreme = int(values.argmax() if rank else values.argmin())
        values[[rank, extreme]] = values[[extreme, rank]]
    _partition(values[:rank], [each for each in ranks if each < rank])
    _partition(values[rank + 1 :], [each - rank - 1 for each in ranks if each > rank])
