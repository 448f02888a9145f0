"""Best-arm policies that name an arm within epsilon of the best, with probability 1 − delta.

All three are from Even-Dar, Mannor and Mansour (2006), where σ is 1/2. Their proofs hold for any
σ-sub-Gaussian rewards. If the arms have their own σ, the largest is used for all.
"""

import math
from bisect import bisect_left

import numpy as np

from regretlab_kernels.declarations import constant
from regretlab_kernels.forms.best_arm import Delta
from regretlab_kernels.forms.elimination import Eliminating, Phased, halvings, range_of
from regretlab_kernels.parameters import MAX_HORIZON, Spread
from regretlab_kernels.policy import TieRule


class _Pac(Eliminating):
    uses_sigma = True

    epsilon: Spread
    delta: Delta

    @staticmethod
    def tolerance(epsilon: float) -> float:
        return epsilon

    @staticmethod
    def sample_scale(arms: int, epsilon: float, delta: float) -> float:
        """K·ε⁻²·ln(1/δ), the order of the samples that the worst case needs."""
        return -arms * math.log(delta) / epsilon**2


def _passes(factor: float, epsilon: float, sigma: float, odds: float) -> int:
    """⌈factor·(2σ/ε)²·ln odds⌉, and no more than the largest cap on the samples."""
    epsilon = min(max(epsilon / (2 * sigma), 1e-120), 1e120)
    return math.ceil(min(factor / epsilon**2 * math.log(odds), MAX_HORIZON))


def _one_phase(arms: int, epsilon: float, delta: float, largest_sigma: float) -> np.ndarray:
    return np.array([_passes(2, epsilon, largest_sigma, arms / delta), 1])


class UniformSampling(TieRule, _Pac, Phased):
    """Pulls each arm ⌈8σ²·epsilon⁻²·ln(K/delta)⌉ times, and names the best mean."""

    name = "uniform-sampling"

    phases: np.ndarray = constant(_one_phase)


def _median_phases(arms: int, epsilon: float, delta: float, largest_sigma: float) -> np.ndarray:
    epsilon, delta, phases = epsilon / 4, delta / 2, []
    for _, kept in halvings(arms):
        phases += [_passes(4, epsilon, largest_sigma, 3 / delta), kept]
        epsilon, delta = epsilon * 3 / 4, delta / 2
    return np.array(phases)


class MedianElimination(TieRule, _Pac, Phased):
    """From ε = epsilon/4 and δ = delta/2: pulls each live arm ⌈16σ²·ε⁻²·ln(3/δ)⌉ times afresh,
    keeps the better half (rounded up) by these pulls, multiplies ε by 3/4 and δ by 1/2, and repeats
    until one arm is left.
    """

    name = "median-elimination"

    phases: np.ndarray = constant(_median_phases)


def _last_pass(arms: int, epsilon: float, delta: float, largest_sigma: float) -> int:
    """The first n at which racing's r is at most epsilon/2."""

    def reached(n: int) -> bool:
        radius = 2 * largest_sigma * math.sqrt(math.log(4 * arms / delta * n * n) / (2 * n))
        return radius <= epsilon / 2

    return bisect_left(range(MAX_HORIZON), True, lo=1, key=reached)


class Racing(TieRule, _Pac):
    """Live arms in turn. After each pass, with r = σ·√(2·ln(4·K·n²/delta)/n), drops those with
    m + 2r below the best live m. At one arm, or at r ≤ epsilon/2, names the best live m.
    """

    name = "racing"

    last_pass: int = constant(_last_pass)
    log_scale: float = constant(lambda arms, delta: math.log(4 * arms / delta))
    two_sigma: float = constant(lambda largest_sigma: 2 * largest_sigma)
    most_lost: float = constant(lambda reward_range: reward_range)

    def review(self, live: np.ndarray, count: int, blocks: int, passes: int) -> tuple[int, int]:
        if passes == self.last_pass:
            return self.keep_best(self.rewards, live, count, 1), 0
        n = max(passes, 1)
        # This is 2r·n, a margin for sums.
        margin = self.two_sigma * math.sqrt(2 * n * (self.log_scale + 2 * math.log(n)))
        worst, best = range_of(self.rewards, live, count)
        if worst + margin < best:
            kept = 0
            for place in range(count):
                live[kept] = arm = live[place]
                kept += self.rewards[arm] + margin >= best
            count = kept
            worst, best = range_of(self.rewards, live, count)
        # In a pass an arm falls behind by at most the rewards' range, and the margin only grows. So
        # the next block can last until the first pass at which the worst arm might be dropped.
        safe_passes = min((worst + margin - best) / self.most_lost, self.last_pass - passes - 1)
        return count, int(safe_passes) + 1
