"""Best-arm policies that pull their live arms in turn, and drop some after each block of passes."""

import math
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from regretlab_kernels.declarations import PerArm
from regretlab_kernels.jit import Column, jitable, where
from regretlab_kernels.parameters import GameName, cached
from regretlab_kernels.policy import Policy
from regretlab_kernels.random.streams import uniform


class Eliminating(Policy):
    """A subclass's constants can ask for `largest_sigma` and `reward_range`, which may be ∞."""

    game: ClassVar[GameName] = "best-arm"
    symmetric = True

    def review(self, live: np.ndarray, count: int, blocks: int, passes: int) -> tuple[int, int]:
        """Drop arms before the first block, and after each. `blocks` and `passes` count the past.

        The first `count` places of `live` hold the live arms, in order. Returns their new number,
        and the passes in the next block. The run ends when one arm is left.
        """
        raise NotImplementedError

    def keep_best(self, sums: Column, live: np.ndarray, count: int, wanted: int) -> int:
        """Keep the `wanted` live arms with the largest sums."""
        cut, high = range_of(sums, live, count)
        if wanted == 1:
            cut = high
        while cut < high:  # This bisects for the smallest sum that is kept.
            middle = max((cut + high) / 2, np.nextafter(cut, high))
            at_least, below, above = _split_at(sums, live, count, middle)
            cut, high = (above, high) if at_least >= wanted else (cut, below)
        tied, vacancies, kept = 0, wanted, 0
        for place in range(count):
            tied += sums[live[place]] == cut
            vacancies -= sums[live[place]] > cut
        for place in range(count):
            arm = live[place]
            stays = sums[arm] > cut
            if sums[arm] == cut:
                stays = (uniform(self.rng) * tied if self.random_ties else 0.0) < vacancies
                tied, vacancies = tied - 1, vacancies - stays
            live[kept] = arm
            kept += stays
        return kept


class Phased(Eliminating):
    """A policy whose phases are fixed in advance."""

    forgets_phases = True  # Compare arms by their rewards in the last phase alone.

    phases: np.ndarray  # for each phase, its passes and then the number of arms that it keeps

    earlier_rewards: PerArm
    compared_rewards: PerArm

    def review(self, live: np.ndarray, count: int, blocks: int, passes: int) -> tuple[int, int]:
        if blocks:
            for place in range(count):
                arm = live[place]
                self.compared_rewards[arm] = self.rewards[arm] - self.earlier_rewards[arm]
                if self.forgets_phases:
                    self.earlier_rewards[arm] = self.rewards[arm]
            count = self.keep_best(self.compared_rewards, live, count, self.phases[2 * blocks - 1])
        return count, self.phases[2 * blocks] if count > 1 else 0


def halvings(arms: int) -> list[tuple[int, int]]:
    """The live arms before and after each phase, if every phase keeps half of them, rounded up."""
    return list(pairwise(-(-arms // 2**phase) for phase in range((arms - 1).bit_length() + 1)))


class _Logging(Eliminating):
    """A line of the log has three rows: the arms' pulls, their rewards, and 1 for live arms."""

    log: np.ndarray
    first_logged_sample: int
    lines_logged: np.ndarray  # a counter, in an array of one item

    def review(
        self: Any, live: np.ndarray, count: int, blocks: int, passes: int
    ) -> tuple[int, int]:
        left, block = self.review_without_log(live, count, blocks, passes)
        arms, log, line = self.arms, self.log, 3 * self.arms * self.lines_logged[0]
        if left < count and line < len(log):
            samples = 0.0
            for k in range(arms):
                log[line + k], log[line + arms + k] = self.pulls[k], self.rewards[k]
                samples += self.pulls[k]
            if samples >= self.first_logged_sample:
                for place in range(left):
                    log[line + 2 * arms + live[place]] = 1.0
                self.lines_logged[0] += 1
        return left, block


@cached
def with_log(policy: Any) -> type[Eliminating]:
    """Return a subclass of the policy that logs each review that drops an arm, for a trace."""
    return type(
        f"Logging{policy.__name__}", (_Logging, policy), {"review_without_log": policy.review}
    )


@jitable
def range_of(sums: Column, live: np.ndarray, count: int) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    for place in range(count):
        value = sums[live[place]]
        low, high = where(value < low, value, low), where(value > high, value, high)
    return low, high


@jitable
def _split_at(sums: Column, live: np.ndarray, count: int, level: float) -> tuple[int, float, float]:
    """How many sums reach the level, the largest that does not, and the smallest that does."""
    at_least, below, above = 0, -math.inf, math.inf
    for place in range(count):
        value = sums[live[place]]
        at_least += value >= level
        below = where((value < level) & (value > below), value, below)
        above = where((value >= level) & (value < above), value, above)
    return at_least, below, above
