"""Experts who give advice. The reward is 1 for a right decision, and is counted for arm 0."""

from typing import Any

import numpy as np

from regretlab_kernels.declarations import PerArm, constant
from regretlab_kernels.environment import Environment
from regretlab_kernels.jit import Column, Number, jitable, where, with_rng
from regretlab_kernels.random.flips import FLIPS_PER_WORD, store_all_flips, store_flips, stored_flip


class Experts(Environment):
    """Subclasses give the advice and the outcome. The report is each expert's mistakes."""

    advice: PerArm  # 1 for yes and 0 for no
    mistakes: PerArm

    def ask(self, policy: Any, t: int) -> tuple[Number, Number]:
        """Set the advice, and return the policy's decision and the outcome."""
        raise NotImplementedError

    def sample_reward(self, policy: Any, t: int, arm: Number) -> Number:
        decision, outcome = self.ask(policy, t)
        for k in range(self.arms):
            self.mistakes[k] += abs(self.advice[k] - outcome)
        policy.observe(t, outcome)
        return 1 - abs(decision - outcome)

    def report(self) -> Column:
        return self.mistakes


class NoisyExperts(Experts):
    errors: Column

    error_flips: PerArm
    outcome_flips: PerArm  # Only row 0 is used.

    def ask(self, policy: Any, t: int) -> tuple[Number, Number]:
        if t % FLIPS_PER_WORD == 0:
            store_flips(self.rng, self.outcome_flips, 0, 0.5)
        outcome = stored_flip(self.outcome_flips, 0, t)
        store_all_flips(self.rng, self.error_flips, self.errors, t)
        for k in range(self.arms):
            self.advice[k] = abs(outcome - stored_flip(self.error_flips, k, t))
        return policy.decide(), outcome


class AdviceTable(Experts):
    table: Column  # flattened, with a row for each round, which ends with the outcome

    def ask(self, policy: Any, t: int) -> tuple[Number, Number]:
        row = t * (self.arms + 1)
        for k in range(self.arms):
            self.advice[k] = self.table[row + k]
        return policy.decide(), self.table[row + self.arms]


class Splitting(Experts):
    budget: float
    scale: float = constant(lambda arms: 2.0 ** (arms - 1).bit_length())

    # The experts in order of their mistakes. Each is stored as mistakes + number / scale.
    ranking: PerArm
    old_ranking: PerArm

    def ask(self, policy: Any, t: int) -> tuple[Number, Number]:
        ranking, old = self.ranking, self.old_ranking
        for rank in range(self.arms):
            old[rank], self.advice[rank] = ranking[rank] if t else rank / self.scale, 1.0
        noes = self.arms // 2
        for place in range(noes):
            key = old[2 * place + 1]
            self.advice[(key - np.floor(key)) * self.scale] = 0.0
        decision = policy.decide()
        outcome = 1 - (with_rng(policy, self.rng).decide() if policy.randomised else decision)
        best_after_no = min(old[0] + 1, old[1])
        outcome = where(np.floor(best_after_no) > self.budget, 1.0, outcome)
        # Put those who said no first, from worst to best, and then the others from best to worst.
        for place in range(noes):
            ranking[noes - 1 - place] = old[2 * place + 1] + outcome
        for place in range(self.arms - noes):
            ranking[noes + place] = old[2 * place] + (1 - outcome)
        _bitonic_merge(ranking, int(self.scale) // 2)
        return decision, outcome


@jitable
def _bitonic_merge(keys: Column, stride: int) -> None:
    """Sort keys that first fall and then rise, with the same steps in every lane.

    `stride` is the largest power of two below their number.
    """
    while stride:
        rest = len(keys) & (2 * stride - 1)  # the keys after the last whole block of two strides
        for pair in range((len(keys) - rest) // 2 + max(rest - stride, 0)):
            low = pair + (pair & -stride)
            high = low + stride
            keys[low], keys[high] = min(keys[low], keys[high]), max(keys[low], keys[high])
        stride //= 2
