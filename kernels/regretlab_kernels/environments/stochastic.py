"""Arms that draw their rewards from a reward family."""

from typing import Any

import numpy as np

from regretlab_kernels.declarations import PerArm
from regretlab_kernels.environment import Environment
from regretlab_kernels.environments.tilted import Tilt
from regretlab_kernels.family import RewardFamily
from regretlab_kernels.jit import Column, Number
from regretlab_kernels.parameters import cached
from regretlab_kernels.policy import Policy
from regretlab_kernels.random.continuous import beta, gamma_shape
from regretlab_kernels.random.flips import store_all_flips, stored_flip
from regretlab_kernels.random.normal import normal
from regretlab_kernels.random.streams import uniform


class StochasticArms(Environment):
    """Subclasses set the means. The report is the means."""

    true_means: PerArm

    def sample_reward(self, policy: Any, t: int, arm: Number) -> Number:
        return self.family.of_arm(arm).sample(self.rng, self.true_means[arm])

    def report(self) -> Column:
        return self.true_means

    def tilt(self, run: int) -> Tilt:
        return Tilt(self.true_means, 0.0, -1, self.true_means, 0, 0)

    @classmethod
    @cached
    def for_policy(cls, policy: type[Policy], family: type[RewardFamily]) -> type[Environment]:
        if not policy.has_full_information():
            return cls
        # Stored flips are drawn many rounds ahead.
        revealing = _RevealingBinary if family.binary and not cls.means_move else _Revealing
        return type(f"Revealing{cls.__name__}", (revealing, cls), {})


class FixedMeans(StochasticArms):
    means: np.ndarray  # one list for all runs, or a row for each run

    def mean_of(self, run: Any, k: int) -> Number:
        return self.means[k] if len(self.means) == self.arms else self.means[run * self.arms + k]

    def start(self, run: Number) -> None:
        for k in range(self.arms):
            self.true_means[k] = self.mean_of(run, k)


class UniformMeans(StochasticArms):
    low: float
    high: float

    def start(self, run: Number) -> None:
        for k in range(self.arms):
            self.true_means[k] = min(
                self.low + (self.high - self.low) * uniform(self.rng), self.high
            )


class NormalMeans(StochasticArms):
    mean: float
    sd: float

    def start(self, run: Number) -> None:
        for k in range(self.arms):
            self.true_means[k] = self.mean + self.sd * normal(self.rng)


class BetaMeans(StochasticArms):
    a: float
    b: float

    def start(self, run: Number) -> None:
        for k in range(self.arms):
            mean = beta(self.rng, gamma_shape(self.a), gamma_shape(self.b))
            self.true_means[k] = max(mean, self.family.least_mean)


class _Revealing(StochasticArms):
    """Draws every arm's reward in every round, for a policy with full information."""

    all_rewards: PerArm

    def begin_round(self, policy: Any, t: int) -> None:
        for k in range(self.arms):
            self.all_rewards[k] = self.family.of_arm(k).sample(self.rng, self.true_means[k])

    def sample_reward(self, policy: Any, t: int, arm: Number) -> Number:
        return self.all_rewards[arm]


class _RevealingBinary(_Revealing):
    flips: PerArm

    def begin_round(self, policy: Any, t: int) -> None:
        store_all_flips(self.rng, self.flips, self.true_means, t)
        for k in range(self.arms):
            self.all_rewards[k] = stored_flip(self.flips, k, t)
