"""Quantiles at horizons that may have different numbers of runs."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from regretlab.common.estimates import Matrix


def quantiles(values: Matrix, counts: Sequence[int], levels: Sequence[float]) -> Matrix:
    """The quantiles of the first `counts[i]` values in each row i. The rows get reordered."""
    found: list[list[float]] = []
    for count, group in groupby(counts):
        rows = values[len(found) : len(found) + len(list(group)), : max(count, 1)]
        rows.sort()  # NumPy's sort is vectorised, and saves more time in np.quantile than it takes.
        found += np.quantile(rows, levels, axis=1, overwrite_input=True).T.tolist()
    return np.array(found)
