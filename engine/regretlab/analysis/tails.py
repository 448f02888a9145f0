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
# With a larger relative error, so few runs lie above the value that likelier ones may be unseen.
_LARGEST_ERROR = 0.4
_POINTS = 120


def chances_above(results: StoredRows, cell: CellRecord, above: float, varies: Matrix) -> list[Row]:
    """P(regret > above) at each horizon. `varies` says where the plain runs differ in regret."""
    pool = Pool(results, cell, lambda regret: np.heaviside(regret - above, 0))
    pool.lacks_tilted_runs[:] = False  # The error below allows for unseen runs.
    rows: list[Row] = []
    for index, found in enumerate(expectations(results, [cell], [itemgetter(0)], pools=[pool])[0]):
        chance, se, worst = found.mean, found.se, pool.worst[index]
        if chance is not None:
            chance, se = min(max(chance, 0.0), 1.0), se or 0.0
            could_differ = bool(0 <= above < worst if worst else varies[index])
            if not se or se > _LARGEST_ERROR * chance:  # The error is then that of one more run.
                se = max(se, could_differ / found.runs)
            elif chance < LEAST_CHANCE:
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
    samples = [each[:, np.isfinite(each[1])] for each in samples]
    regret, weights = samples[-1]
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
    known = (x <= ascending[-1]) | (variance <= (_LARGEST_ERROR * chance) ** 2)
    x, variance, chance = (each[known & (chance > LEAST_CHANCE)] for each in (x, variance, chance))
    factor, chance = np.exp(1.96 * np.sqrt(variance) / chance), chance / chance[0]
    return np.array([x, chance, chance / factor, np.minimum(chance * factor, 1)])


def _spread(ascending: Matrix) -> Matrix:
    """Enough of the values to draw both the bulk and the far tail."""
    if not (count := len(ascending)):
        return ascending
    from_top = np.hstack([space(1, count, _POINTS) for space in (np.linspace, np.geomspace)])
    return np.unique(ascending[count - from_top.round().astype(int)])
