"""The loops that weigh runs: a family's divergences, and a run's likelihood under many tilts."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from regretlab_kernels.environments.tilted import rung_of
from regretlab_kernels.family import RewardFamily
from regretlab_kernels.jit import cached_kernel, constructor, flat, jitable
from regretlab_kernels.parameters import cached

_LARGEST_LOG = 230.0  # This prevents an overflow, and changes only weights below 10⁻¹⁰⁰.
_SMALLEST_LOG = -30.0  # A smaller ratio is lost beside the share of the runs that have no tilt.


class Tilts(NamedTuple):
    """The tilts of one or more sets of means. Arms are numbered by rank, from the best."""

    order: np.ndarray  # the arm of each rank. This and the next are shaped (set, rank).
    means: np.ndarray
    levels: np.ndarray  # shaped (set, level)
    nats: np.ndarray  # d(level, mean). This and the next are shaped (set, level, rank).
    slopes: np.ndarray  # of the log likelihood ratio in the total reward
    starts: np.ndarray  # each set's first tilt, and then the number of tilts
    level: np.ndarray  # This and the next three are by tilt, in order of level and length.
    length: np.ndarray
    rival: np.ndarray
    share: np.ndarray


class RunTotals(NamedTuple):
    size: int
    arms: int
    digits: int
    rungs: int
    ladder_totals: np.ndarray  # shaped (run, arm, rung)
    pulls: np.ndarray  # This and the next are shaped (horizon, run, arm).
    rewards: np.ndarray


def divergences(family: RewardFamily, x: Any, y: Any, arms: np.ndarray) -> np.ndarray:
    """d(x, y) for each of these arms. The arrays are broadcast together."""
    x, y, arms = (np.array(each, order="C") for each in np.broadcast_arrays(x, y, arms))
    found, values = np.empty(x.shape), family.values(family.given())
    _divergence_kernel(type(family))(values, x.ravel(), y.ravel(), arms.ravel(), found.ravel())
    return found


@cached
def _divergence_kernel(family_class: type[RewardFamily]) -> Callable[..., None]:
    make_family = constructor(family_class, family_class.fields())

    def fill(arguments: tuple[Any, ...]) -> None:
        values, x, y, arms, found = flat(arguments)
        family = make_family((values,))
        for i in range(len(found)):
            found[i] = family.of_arm(arms[i]).divergence(x[i], y[i])

    return cached_kernel(fill, family_class.__name__, [family_class])


@jitable
def _log_ratio(tilts: Any, runs: Any, row: int, tilt: int, owner: int, rank: int) -> float:
    """The log likelihood ratio of one arm's tilted pulls. `row` numbers the horizon and the run."""
    arm, level = tilts.order[owner * runs.arms + rank], tilts.level[tilt]
    pulls, total = float(runs.pulls[row * runs.arms + arm]), runs.rewards[row * runs.arms + arm]
    if pulls > tilts.length[tilt]:
        pulls, first = tilts.length[tilt], (row % runs.size * runs.arms + arm) * runs.rungs
        total = runs.ladder_totals[first + rung_of(pulls, runs.digits)]
    # This form has no cancellation near the level, which is where the ratio is large.
    place = level * runs.arms + rank
    return pulls * tilts.nats[place] + tilts.slopes[place] * (total - pulls * tilts.levels[level])


def _mix(arguments: tuple[Tilts, RunTotals, np.ndarray, np.ndarray, np.ndarray]) -> None:
    tilts, runs, sums, importance, credit = flat(arguments)
    for row in range(len(sums)):
        owner = row % runs.size if len(tilts.starts) > 2 else 0
        total, level, length, rank, of_falling = 0.0, -1, 0.0, 0, 0.0
        for tilt in range(tilts.starts[owner], tilts.starts[owner + 1]):
            # Tilts that differ only in the rival share the terms of the arms that fall.
            if tilts.level[tilt] != level or tilts.length[tilt] != length:
                level, length, rank, of_falling = tilts.level[tilt], tilts.length[tilt], 0, 0.0
            rival, first = tilts.rival[tilt], owner * runs.arms
            while tilts.means[first + rank] > max(tilts.levels[level], tilts.means[first + rival]):
                of_falling, rank = (
                    of_falling + _log_ratio(tilts, runs, row, tilt, owner, rank),
                    rank + 1,
                )
            log_ratio = of_falling
            if tilts.means[first + rival] < tilts.levels[level]:
                log_ratio += _log_ratio(tilts, runs, row, tilt, owner, rival)
            if log_ratio > _SMALLEST_LOG:
                term = tilts.share[tilt] * math.exp(min(log_ratio, _LARGEST_LOG))
                total += term
                if len(credit):
                    credit[tilt] += importance[row] * term
        sums[row] = total


@cache
def _mixing_kernel() -> Callable[..., None]:
    return cached_kernel(_mix, "mix", [RunTotals])


def mixed_ratios(tilts: Tilts, runs: RunTotals) -> np.ndarray:
    """Σ share·(likelihood under the tilt / likelihood under the true means), by horizon and run."""
    sums = np.empty(runs.pulls.shape[:2])
    _mixing_kernel()(tilts, runs, sums, np.empty((0, 0)), np.empty(0))
    return sums


def credits(tilts: Tilts, runs: RunTotals, importance: np.ndarray) -> np.ndarray:
    """Each tilt's term of that sum, times `importance`, summed over the horizons and runs."""
    found = np.zeros(len(tilts.share))
    _mixing_kernel()(tilts, runs, np.empty(importance.shape), importance, found)
    return found
