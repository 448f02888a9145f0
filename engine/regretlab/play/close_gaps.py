"""Extra, weighted runs on random instances whose two best arms are close. See docs/leap.md.

Measure the means by their quantiles. Given all the others, the second best is uniform between the
third best and the best. So its distance from the best, as a share of that range, is uniform too,
and can be drawn from another law without changing anything else.
"""

import math
from typing import NamedTuple

import numpy as np

from regretlab.catalogue.means import RandomMeans

_SHARE_OF_RUNS = 0.5
_LEAST_DISTANCE = 1e-5  # between the quantiles of the two best means


class CloseGaps(NamedTuple):
    means: np.ndarray  # shaped (run, arm)
    narrowed: np.ndarray  # whether each run's gap was drawn again
    shares: np.ndarray  # the chance of that
    ratios: np.ndarray  # the density of its means among such runs, over that among plain runs

    def weights(self, tilted_weights: np.ndarray) -> np.ndarray:
        """The weights when some runs are narrowed and not tilted, and the others are tilted."""
        return 1 / ((1 - self.shares) / tilted_weights + self.shares * self.ratios)


def with_close_gaps(
    prior: RandomMeans, means: np.ndarray, runs: range, seeds: tuple[int, int]
) -> CloseGaps:
    """Give some runs a gap that is uniform in its logarithm, as each decade adds equal regret."""
    numbers = np.arange(runs.start, runs.stop)
    # Irrational steps from a random start spread the runs evenly, and leave each one uniform.
    choice, depth = (
        (s / 2**64 + math.sqrt(n) * numbers) % 1 for s, n in zip(seeds, (2, 3), strict=True)
    )
    quantiles = np.pad(np.sort(prior.shares_below(means)), [(0, 0), (1, 0)])
    third, second, best = quantiles[:, -3:].T
    room = np.maximum(best - third, 1e-300)
    least = np.minimum(_LEAST_DISTANCE / room, 0.1)
    shares = np.where(room > 1e-9, _SHARE_OF_RUNS, 0)  # Floats could not divide less room.
    narrowed = choice < shares
    distance = np.where(narrowed, least**depth, (best - second) / room)
    means, rows = means.copy(), np.flatnonzero(narrowed)
    places = np.argsort(means[rows], axis=1)[:, -2]
    means[rows, places] = prior.quantiles((best - distance * room)[rows].tolist())
    ratios = np.where(distance >= least, 1 / (np.maximum(distance, least) * -np.log(least)), 0)
    return CloseGaps(means, narrowed, shares, ratios)
