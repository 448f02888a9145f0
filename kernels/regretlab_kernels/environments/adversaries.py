"""Adversaries, which fix every arm's reward before the policy chooses."""

from typing import Any

import numpy as np

from regretlab_kernels.declarations import PerArm, PerRun
from regretlab_kernels.environment import Environment
from regretlab_kernels.jit import Column, Number, in_lane, where, with_rng
from regretlab_kernels.random.flips import FLIPS_PER_WORD, store_all_flips, store_flips, stored_flip


class Adversary(Environment):
    """Subclasses give each arm's reward. The report is each arm's total over all rounds."""

    all_rewards: PerArm
    arm_totals: PerArm

    def prepare(self, policy: Any, t: int) -> Any:
        """Whatever `reward_of` needs for every arm in this round."""

    def reward_of(self, t: int, k: int, prepared: Any) -> Number:
        raise NotImplementedError

    def begin_round(self, policy: Any, t: int) -> None:
        prepared = self.prepare(policy, t)
        for k in range(self.arms):
            self.all_rewards[k] = reward = self.reward_of(t, k, prepared)
            self.arm_totals[k] += reward

    def sample_reward(self, policy: Any, t: int, arm: Number) -> Number:
        return self.all_rewards[arm]

    def report(self) -> Column:
        return self.arm_totals


class _Flipping(Adversary):
    flips: PerArm

    def reward_of(self, t: int, k: int, prepared: None) -> Number:
        return stored_flip(self.flips, k, t)


class CoinFlips(_Flipping):
    means: Column

    def prepare(self, policy: Any, t: int) -> None:
        store_all_flips(self.rng, self.flips, self.means, t)


class Alternating(_Flipping):
    gap: float
    phase_starts: Column
    best_arms: np.ndarray  # for each run, or empty if it is arm 0 in all

    best_arm: PerRun
    phases_begun: PerArm  # Only row 0 is used. Unlike per-run state, one lane of it can be read.

    def start(self, run: Any) -> None:
        if len(self.best_arms):
            self.best_arm = self.best_arms[run]

    def prepare(self, policy: Any, t: int) -> None:
        begun = int(in_lane(self.phases_begun, 0, 0))
        starting = t == self.phase_starts[begun]
        if starting or t % FLIPS_PER_WORD == 0:
            self.phases_begun[0] = begun = begun + starting
            best, rest = (1.0, 1 - self.gap) if begun % 2 else (self.gap, 0.0)
            for k in range(self.arms):
                store_flips(self.rng, self.flips, k, where(self.best_arm == k, best, rest))


class RewardTable(Adversary):
    same_in_every_run = True

    table: Column  # flattened, with a row for each round
    losses: bool

    def prepare(self, policy: Any, t: int) -> int:
        return t * self.arms

    def reward_of(self, t: int, k: int, prepared: int) -> Number:
        return 1 - self.table[prepared + k] if self.losses else self.table[prepared + k]


class LeaderTrap(Adversary):
    same_in_every_run = True

    def reward_of(self, t: int, k: int, prepared: None) -> Number:
        return 0.5 if t == k == 0 else where(t % 2 == k, 1.0, 0.0)


class Predicting(Adversary):
    def prepare(self, policy: Any, t: int) -> Number:
        return with_rng(policy, self.rng).predict(t)

    def reward_of(self, t: int, k: int, prepared: Number) -> Number:
        return where(prepared == k, 0.0, 1.0)
