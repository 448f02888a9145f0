"""The gradient bandit algorithm of Sutton and Barto (2018, section 2.8)."""

import math
from typing import Annotated

from pydantic import Field

from regretlab_kernels.declarations import PerArm, PerRun
from regretlab_kernels.jit import Number
from regretlab_kernels.numerics.elementary import decay
from regretlab_kernels.parameters import Real
from regretlab_kernels.policy import Policy, Pull


class Gradient(Policy):
    """Draws from p ∝ exp(H), starting from H = 0. After a reward r, with b the mean of all rewards
    including r, each arm's H grows by step_size·(r − b)·(1[it was pulled] − p). Without `baseline`,
    b is 0.
    """

    name = "gradient"
    score_name = "probabilities"
    symmetric = True

    step_size: Annotated[Real, Field(gt=0, le=1e100)] = 0.1
    baseline: Annotated[bool, Field(strict=True)] = True

    preferences: PerArm  # H
    weights: PerArm
    total_weight: PerRun
    rewards_seen: PerRun
    mean_reward: PerRun  # b

    def start(self) -> None:
        self.finish_round(0)

    def choose(self, t: int) -> Number:
        return self.draw_arm(self.weights, self.total_weight)

    def learn(self, t: int, pull: Pull) -> None:
        if self.baseline:
            self.rewards_seen += 1
            self.mean_reward += (pull.reward - self.mean_reward) / self.rewards_seen
        step = self.step_size * (pull.reward - self.mean_reward)
        step_per_weight = step / self.total_weight
        for k in range(self.arms):
            self.preferences[k] += step * (pull.arm == k) - step_per_weight * self.weights[k]

    def finish_round(self, t: int) -> None:
        highest, total = -math.inf, 0.0
        for k in range(self.arms):
            highest = max(highest, self.preferences[k])
        for k in range(self.arms):
            self.weights[k] = weight = decay(1.0, highest - self.preferences[k])  # exp(H − max H)
            total += weight
        self.total_weight = total
