"""Policies whose arms are known many rounds in advance."""

import math
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from regretlab_kernels.asymptotics import gaps
from regretlab_kernels.declarations import Named, PerRun, Revealed, derived
from regretlab_kernels.jit import Number, any_lane, where
from regretlab_kernels.leap.bandit import Bandit, Leaping
from regretlab_kernels.parameters import MAX_HORIZON, Whole
from regretlab_kernels.policy import TieRule
from regretlab_kernels.random.discrete import binomial
from regretlab_kernels.random.streams import below


class _Schedule(Leaping):
    @staticmethod
    def hand_over(arms: int) -> int:
        return 100 * arms


def _default_pulls(arms: int, horizon: int) -> int:
    """⌈(T/K)^(2/3)⌉. A float power could land on the wrong side of a whole number."""
    pulls = max(1, math.floor((horizon / arms) ** (2 / 3)) - 1)
    while pulls**3 * arms**2 < horizon**2:
        pulls += 1
    return pulls


class ExploreThenCommit(_Schedule, TieRule):
    """Arms in turn, `pulls` times each (by default ⌈(T/K)^(2/3)⌉); then the largest m for good."""

    name = "explore-then-commit"
    logarithmic = False

    passes: Annotated[Whole, Field(ge=1, le=MAX_HORIZON), Named("pulls")] = derived(_default_pulls)

    arm: PerRun

    def choose(self, t: int) -> Number:
        exploration = float(self.passes) * self.arms
        if t < exploration:
            return float(t % self.arms)
        if t == exploration or any_lane(self.arm < 0):
            if any_lane(self.pulls[self.arms - 1] == 0):  # Late rewards keep it exploring.
                self.arm = -1.0
                return float(t % self.arms)
            self.arm = self.best_mean_arm()
        return self.arm

    def leap(self, bandit: Bandit, t: int, until: int) -> None:
        explored = int(min(float(self.passes) * self.arms, until))
        if t < explored:
            bandit.pull_in_turn(t, explored)
        if t <= explored < until:
            bandit.pull(int(self.best_mean_arm()), until - explored)
            return
        for k in range(self.arms):
            if self.pulls[k] > self.passes:
                bandit.pull(k, until - t)


class Uniform(_Schedule):
    """A uniform arm in every round."""

    name = "uniform"
    logarithmic = False
    ignores_rewards = True
    symmetric = True
    usually_repeats_arm = False

    def choose(self, t: int) -> Number:
        self.note_chance(1 / self.arms)
        return below(self.rng, self.arms)

    def leap(self, bandit: Bandit, t: int, until: int) -> None:
        left = float(until - t)
        for k in range(self.arms):
            count = binomial(self.rng, left, 1 / (self.arms - k))
            bandit.pull(k, count)
            left -= count


class RoundRobin(_Schedule):
    """Arm t mod K."""

    name = "round-robin"
    logarithmic = False
    ignores_rewards = True

    def choose(self, t: int) -> int:
        return t % self.arms

    def leap(self, bandit: Bandit, t: int, until: int) -> None:
        bandit.pull_in_turn(t, until)


class FixedArm(_Schedule):
    """Always the given arm."""

    name = "fixed-arm"
    logarithmic = False
    ignores_rewards = True

    arm: Annotated[Whole, Field(ge=0)] = 0

    @staticmethod
    def refusal(arms: int, arm: int) -> str | None:
        return f"there is no arm {arm}; choose one from 0 to {arms - 1}" if arm >= arms else None

    def choose(self, t: int) -> int:
        return self.arm

    def leap(self, bandit: Bandit, t: int, until: int) -> None:
        bandit.pull(self.arm, until - t)


class SecondBest(_Schedule):
    """Always the lowest arm with the smallest positive gap: the example of linear regret."""

    name = "second-best"
    logarithmic = False
    ignores_rewards = True
    symmetric = True  # Its regret is the same in any order of the arms.

    true_means: Revealed
    arm: PerRun

    @staticmethod
    def refusal(means: Sequence[float] | None) -> str | None:
        if means is not None and not gaps(means):
            return "all the means are equal, so no arm is second best; make one lower"
        return None

    def start(self) -> None:
        means, best, second = self.true_means, -math.inf, -math.inf
        for k in range(self.arms):
            best = max(best, means[k])
        for k in range(self.arms):
            closer = (means[k] < best) & (means[k] > second)
            second, self.arm = where(closer, means[k], second), where(closer, float(k), self.arm)

    def choose(self, t: int) -> Number:
        return self.arm

    def leap(self, bandit: Bandit, t: int, until: int) -> None:
        bandit.pull(int(self.arm), until - t)
