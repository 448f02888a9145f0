"""Tilted runs on random means also narrow the gap between the two best arms. See docs/rare.md.

Measure the means by their quantiles. Given all the others, the second best is uniform between the
third best and the best. So its distance from the best, as a share of that range, is uniform too,
and can be drawn from another law without changing anything else.
"""

import numpy as np

from regretlab.catalogue.means import RandomMeans

_SHARE_OF_RUNS = 0.5
_LEAST_DISTANCE = 1e-8
_LEAST_ROOM = 1e-5  # Floats could not divide a smaller range so finely.


def narrowed(prior: RandomMeans, means: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Give some runs a gap that is uniform in its logarithm, as each decade adds equal regret."""
    best, _, room = _quantiles(prior, means)
    means, runs = means.copy(), np.flatnonzero((uniforms < _SHARE_OF_RUNS) & (room > _LEAST_ROOM))
    second = best[runs] - room[runs] * _LEAST_DISTANCE ** (uniforms[runs] / _SHARE_OF_RUNS)
    means[runs, np.argsort(means[runs], axis=1)[:, -2]] = prior.quantiles(second.tolist())
    return means


def density_ratios(prior: RandomMeans, means: np.ndarray) -> np.ndarray:
    """The density of each run's means among tilted runs, over that among plain runs."""
    best, second, room = _quantiles(prior, means)
    distance = (best - second) / np.maximum(room, _LEAST_ROOM)
    density = 1 / (np.maximum(distance, _LEAST_DISTANCE) * -np.log(_LEAST_DISTANCE))
    ratios = 1 - _SHARE_OF_RUNS + _SHARE_OF_RUNS * density * (distance >= _LEAST_DISTANCE)
    return np.where(room > _LEAST_ROOM, ratios, 1.0)


def _quantiles(prior: RandomMeans, means: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The quantiles of the two best means, and the range in which the second may lie."""
    third, second, best = np.pad(np.sort(prior.shares_below(means)), [(0, 0), (1, 0)])[:, -3:].T
    return best, second, best - third
