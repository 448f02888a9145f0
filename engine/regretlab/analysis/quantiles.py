"""Quantiles at horizons that may have different numbers of runs."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from regretlab.analysis.reading import read_blocks
from regretlab.common.estimates import Matrix
from regretlab.games import game_of
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import StoredRows, runs_by_horizon


def run_values(results: StoredRows, cell: CellRecord, column: str) -> tuple[Matrix, list[int]]:
    """A row for each horizon, which starts with the runs' values, and how many each row has."""
    most = max(runs_by_horizon(results, cell).values())
    values, counts = np.full((len(cell.horizons), most), np.nan), [0] * len(cell.horizons)
    for block in read_blocks(results, cell, [column]):
        for index, row in zip(block.horizon_indices.tolist(), block.columns[column], strict=True):
            if game_of(cell).null_if_capped:  # A capped run has no regret.
                row = row[~np.isnan(row)]
            values[index, counts[index] : counts[index] + len(row)] = row
            counts[index] += len(row)
    return values, counts


def quantiles(values: Matrix, counts: Sequence[int], levels: Sequence[float]) -> Matrix:
    """The quantiles of the first `counts[i]` values in each row i. The rows get reordered."""
    found: list[list[float]] = []
    for count, group in groupby(counts):
        rows = values[len(found) : len(found) + len(list(group)), : max(count, 1)]
        rows.sort()  # NumPy's sort is vectorised, and saves more time in np.quantile than it takes.
        found += np.quantile(rows, levels, axis=1, overwrite_input=True).T.tolist()
    return np.array(found)
