"""Tilted runs on random means also narrow the gap between the two best arms. See docs/rare.md.

Measure the means by their quantiles. Given all the others, the second best is uniform between the
third best and the best. So its distance from the best, as a share of that range, is uniform too,
and can be drawn from another law without changing anything else.
"""

import math

import numpy as np

from regretlab.catalogue.means import RandomMeans

_SHARE_OF_RUNS = 0.5
_BAND = math.log(10) / 2  # Distances lie in bands of half a decade, from 1 down to 10⁻⁸.
EVEN_BANDS = np.full(16, 1 / 16)  # This is the start, since each decade tends to add equal regret.
_LEAST_ROOM = 1e-5  # Floats could not divide a smaller range so finely.


def narrowed(
    prior: RandomMeans, means: np.ndarray, uniforms: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Give some runs a band with these chances, and a distance that is log-uniform within it."""
    best, _, room = _quantiles(prior, means)
    means, runs = means.copy(), np.flatnonzero((uniforms < _SHARE_OF_RUNS) & (room > _LEAST_ROOM))
    edges = _SHARE_OF_RUNS * np.append(0, shares.cumsum())
    bands = np.interp(uniforms[runs], edges, np.arange(len(edges)))
    second = best[runs] - room[runs] * np.exp(-_BAND * bands)
    means[runs, np.argsort(means[runs], axis=1)[:, -2]] = prior.quantiles(second.tolist())
    return means


def density_ratios(
    prior: RandomMeans, means: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each run's density among tilted runs over that among plain runs, and its band."""
    best, second, room = _quantiles(prior, means)
    distance = np.clip((best - second) / np.maximum(room, _LEAST_ROOM), 1e-100, 1)
    bands = np.minimum(-np.log(distance) // _BAND, len(shares)).astype(int)
    density = np.append(shares, 0)[bands] / (distance * _BAND)
    return np.where(room > _LEAST_ROOM, 1 + _SHARE_OF_RUNS * (density - 1), 1.0), bands


def _quantiles(prior: RandomMeans, means: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The quantiles of the two best means, and the range in which the second may lie."""
    third, second, best = np.pad(np.sort(prior.shares_below(means)), [(0, 0), (1, 0)])[:, -3:].T
    return best, second, best - third
