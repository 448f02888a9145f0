"""The probability that regret is above a value, from plain and tilted runs."""

from operator import itemgetter

import numpy as np

from regretlab.analysis.expectation import expectations
from regretlab.analysis.pooling import Pool
from regretlab.common.estimates import Matrix, binomial_interval
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import StoredRows
from regretlab.tables.table import Row

LEAST_CHANCE = 1e-18  # Rarer events add nothing to a mean, and the tilts do not go far enough.
_POINTS = 120


def chances_above(results: StoredRows, cell: CellRecord, above: float, varies: Matrix) -> list[Row]:
    """P(regret > above) at each horizon. `varies` says where the plain runs differ in regret."""
    pool = Pool(results, cell, lambda regret: np.heaviside(regret - above, 0))
    pool.unreached[:] = False  # The error below allows for unseen runs.
    rows: list[Row] = []
    for index, found in enumerate(expectations(results, [cell], [itemgetter(0)], pools=[pool])[0]):
        chance, se = found.mean and min(max(found.mean, 0.0), 1.0), found.se
        if found.runs and not se:  # The error is then what one more run could change.
            worst = pool.worst[index]
            se = bool(0 <= above < worst if worst else varies[index]) / found.runs
        elif se and max(chance or 0, se) < LEAST_CHANCE:
            chance, se = 0.0, LEAST_CHANCE
        rows.append({"p_above": chance, "p_above_se": se})
    return rows


def survival(results: StoredRows, cell: CellRecord, ascending: Matrix) -> Matrix:
    """Four rows: values, the probability of reaching each, and the ends of its 95% interval.

    The cell has one horizon, at which `ascending` has the plain runs' values.
    """
    pool, runs, x = Pool(results, cell), len(ascending), _spread(ascending)
    if not pool.tilted_runs[0]:
        hits = (runs - ascending.searchsorted(x)).tolist()
        intervals = np.array([binomial_interval(count, runs) for count in hits])
        return np.array([x, np.divide(hits, runs), *intervals.T])
    samples = [np.vstack(pool.weighted(tilted)) for tilted in (False, True)]
    regret, weights = samples[True]
    rare = (regret > ascending[-1 - runs // 20]) & (weights > LEAST_CHANCE)
    x = np.union1d(x, _spread(np.sort(regret[rare])))
    chance, variance = np.zeros((2, len(x)))
    for regret, weights in samples:
        order, count = np.argsort(-regret), len(regret)
        hits_at_x = np.searchsorted(-regret[order], -x, side="right")
        mean, square = (
            np.append(0, (weights[order] ** n).cumsum())[hits_at_x] / count for n in (1, 2)
        )
        chance, variance = chance + mean, variance + np.maximum(square - mean**2, 0) / count
    x, variance, chance = (each[chance > LEAST_CHANCE] for each in (x, variance, chance))
    factor, chance = np.exp(1.96 * np.sqrt(variance) / chance), chance / chance[0]
    return np.array([x, chance, chance / factor, np.minimum(chance * factor, 1)])


def _spread(ascending: Matrix) -> Matrix:
    """Enough of the values to draw both the bulk and the far tail."""
    if not (count := len(ascending)):
        return ascending
    from_top = np.hstack([space(1, count, _POINTS) for space in (np.linspace, np.geomspace)])
    return np.unique(ascending[count - from_top.round().astype(int)])
