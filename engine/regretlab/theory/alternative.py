"""The alternative instances of the lower bound's proof, each close to the true one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from regretlab.errors import RegretlabError
from regretlab_kernels.numerics.divergence import kl_given_rise

MARGIN = 0.05  # the class 𝓘 keeps its means this far from 0 and from 1


class Alternative(NamedTuple):
    """I′, in which one bad arm has been raised to μ* + ε."""

    arm: int
    mean: float  # in I
    gap: float
    epsilon: float
    raised: float  # at most 1

    @property
    def divergence(self) -> float:
        """kl(μ, μ* + ε)."""
        if self.raised == 1:
            return math.inf
        if divergence := kl_given_rise(self.mean, self.raised, self.gap + self.epsilon):
            return divergence
        raise RegretlabError(
            f"the divergence of a mean of {self.mean} is below any float; widen the gap"
        )


def alternatives(means: Sequence[float]) -> list[Alternative]:
    """The alternative instance for each bad arm."""
    best = max(means)
    result = []
    for arm, mean in enumerate(means):
        if gap := best - mean:
            epsilon = min(gap, MARGIN)
            # In floats 0.95 + (0.95 − 0.9) falls just short of 1, which would make kl finite.
            raised = 1.0 if best + epsilon > 1 - 1e-15 else best + epsilon
            result.append(Alternative(arm, mean, gap, epsilon, raised))
    return result
