"""Arms whose means change. Their regret is dynamic, so it is counted while they are played."""

import math
from typing import Any

import numpy as np

from regretlab_kernels import OPTIMAL_PULLS, REGRET
from regretlab_kernels.declarations import PerArm, PerRun
from regretlab_kernels.environment import Extras, record_extra
from regretlab_kernels.environments.stochastic import StochasticArms
from regretlab_kernels.jit import Number, any_lane, first_lane, jitable, where
from regretlab_kernels.parameters import cached
from regretlab_kernels.random.normal import normal


class InvalidMean(ArithmeticError):
    """A schedule has left the family's range. The arguments are the mean, t and the arm."""


class ChangingMeans(StochasticArms):
    means_move = True

    regrets: PerArm  # Only the sums of `regrets` and `optimal_pulls` over the arms are used.
    optimal_pulls: PerArm

    def update_regret(self) -> None:
        """Update `regrets` and `optimal_pulls`."""

    def record_extras(self, extras: Extras) -> None:
        self.update_regret()
        record_extra(extras, REGRET, self.regrets)
        record_extra(extras, OPTIMAL_PULLS, self.optimal_pulls)


class Segments(ChangingMeans):
    """A segment's regret follows from its pulls, so a policy can leap within it."""

    segment_means: np.ndarray  # This and the next have a row for each segment.
    segment_gaps: np.ndarray
    starts: np.ndarray  # the rounds played before each segment, and then infinity

    true_gaps: PerArm
    earlier_pulls: PerArm  # This and the next two are as of the start of the segment.
    earlier_regrets: PerArm
    earlier_optimal_pulls: PerArm
    segments_begun: PerRun
    next_start: PerRun

    def start(self, run: Number) -> None:
        self.move_means(0)

    def move_means(self, t: int) -> bool:
        moved = False
        while any_lane(self.next_start <= t):
            self.update_regret()
            segment, moved = int(first_lane(True, self.segments_begun)), True
            for k in range(self.arms):
                self.earlier_pulls[k], self.earlier_regrets[k] = self.pulls[k], self.regrets[k]
                self.earlier_optimal_pulls[k] = self.optimal_pulls[k]
                self.true_means[k] = self.segment_means[segment * self.arms + k]
                self.true_gaps[k] = self.segment_gaps[segment * self.arms + k]
            self.segments_begun, self.next_start = segment + 1, self.starts[segment + 1]
        return moved

    def next_move(self, limit: int) -> int:
        return int(min(first_lane(True, self.next_start), limit))

    def take_over(self, k: int, pulls: float, rewards: float) -> None:
        self.pulls[k], self.earlier_pulls[k], self.rewards[k] = pulls, pulls, rewards

    def update_regret(self) -> None:
        for k in range(self.arms):
            pulls, gap = self.pulls[k] - self.earlier_pulls[k], self.true_gaps[k]
            self.regrets[k] = self.earlier_regrets[k] + pulls * gap
            self.optimal_pulls[k] = self.earlier_optimal_pulls[k] + where(gap == 0, pulls, 0.0)


class EveryRound(ChangingMeans):
    best_mean: PerRun

    def mean_in_round(self, t: int, k: int) -> Number:
        raise NotImplementedError

    def move_means(self, t: int) -> bool:
        best = -math.inf
        for k in range(self.arms):
            self.true_means[k] = mean = self.mean_in_round(t, k)
            best = max(best, mean)
        self.best_mean = best
        return True

    def count_regret(self, arm: Number) -> None:
        gap = self.best_mean - self.true_means[arm]
        self.regrets[0] += gap
        self.optimal_pulls[0] += where(gap == 0, 1.0, 0.0)


class _Drifting(EveryRound):
    drift: float

    def mean_in_round(self, t: int, k: int) -> Number:
        if t == 0:
            return self.true_means[k]
        moved = self.true_means[k] + self.drift * normal(self.rng)
        return _reflected(moved, self.family.lowest, self.family.highest)


class MeansTable(EveryRound):
    table: np.ndarray  # a row for each round

    def start(self, run: Number) -> None:
        self.move_means(0)

    def mean_in_round(self, t: int, k: int) -> Number:
        return self.table[t * self.arms + k]


class MeansFunction(EveryRound):
    """A subclass gives `scheduled_mean`, which calls the user's function."""

    least_mean: float
    greatest_mean: float
    horizon: int
    given: tuple[Any, ...]  # the function's parameters

    def start(self, run: Number) -> None:
        self.move_means(0)

    def mean_in_round(self: Any, t: int, k: int) -> Number:
        mean = float(self.scheduled_mean(t, k))
        if not self.least_mean <= mean <= self.greatest_mean:
            raise InvalidMean(mean, t, k)
        return mean


@cached
def drifting(start: type[StochasticArms]) -> type[StochasticArms]:
    """Means that start as those of another environment, and then take a random walk."""
    return type(f"Drifting{start.__name__}", (_Drifting, start), {})


@jitable
def _reflected(mean: Number, lowest: float, highest: float) -> Number:
    if lowest > -math.inf:
        mean = max(mean, 2 * lowest - mean)
    if lowest > -math.inf and highest < math.inf:  # A long step can be reflected many times.
        period = 2 * (highest - lowest)
        mean = max(mean - period * np.floor((mean - lowest) / period), lowest)
    return min(mean, 2 * highest - mean) if highest < math.inf else mean
