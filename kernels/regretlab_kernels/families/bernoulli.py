"""Bernoulli rewards. Policies also assume this family for any other rewards in [0, 1]."""

import math

from regretlab_kernels.family import Posterior, RewardFamily
from regretlab_kernels.jit import Interval, Number, interval, where
from regretlab_kernels.numerics.divergence import kl, kl_above, kl_upper
from regretlab_kernels.numerics.stirling import log_logit_density, tangent_mass_bound
from regretlab_kernels.random.continuous import beta, gamma_shape
from regretlab_kernels.random.discrete import binomial, wins_in_first_half
from regretlab_kernels.random.streams import Stream, uniform

_LARGEST_SHIFT = 700.0  # Beyond this exp would overflow, and the log density is a straight line.


class Bernoulli(RewardFamily):
    """Rewards are 0 or 1."""

    name = "bernoulli"
    lowest, highest = 0.0, 1.0
    binary = True
    sigma = 0.5

    def sample(self, rng: Stream, mean: Number) -> Number:
        return where(uniform(rng) < mean, 1.0, 0.0)

    def variance(self, mean: Number) -> Number:
        return mean * (1 - mean)

    def divergence(self, x: Number, y: Number) -> Number:
        return kl(x, y)

    def divergence_above(self, x: Number, y: Number) -> Number:
        return kl_above(x, y)

    def upper_bound(self, mean: Number, budget: Number) -> Number:
        return kl_upper(mean, budget)

    # These formulas take Intervals as they are.
    divergence_bounds, divergence_above_bounds = divergence, divergence_above  # type: ignore[assignment]
    upper_bound_bounds = upper_bound  # type: ignore[assignment]

    def posterior_draw(self, rng: Stream, posterior: Posterior) -> Number:
        return beta(rng, gamma_shape(posterior[0]), gamma_shape(posterior[1]))

    def sample_sum(self, rng: Stream, count: float, mean: float) -> float:
        return self.sample(rng, mean) if count == 1 else binomial(rng, count, mean)

    def sample_first_half(self, rng: Stream, count: float, total: float) -> float:
        return wins_in_first_half(rng, count, total)

    def sample_first(self, rng: Stream, count: float, total: float) -> float:
        return where(uniform(rng) * count < total, 1.0, 0.0)

    def deviation(self, mean: float, variance: float, log_risk: float) -> float:
        """Bernstein's inequality."""
        linear = 0.0 if variance == 0 else log_risk / 3
        return linear + math.sqrt(linear * linear + 2 * log_risk * variance)

    def tighten(
        self,
        bounds: Interval,
        pulls: tuple[int, int],
        node: tuple[int, int],
        totals: tuple[float, float],
    ) -> Interval:
        """At worst all the node's losses come first, and at best all its wins."""
        (first, last), (start, end), (before, after) = pulls, node, totals
        wins = int(after - before)
        losses = end - start - wins
        worst, best = min(max(start + losses, first), last), min(max(start + wins, first), last)
        lo = max(bounds.lo, (before + max(worst - start - losses, 0)) / worst)
        return interval(lo, min(bounds.hi, (before + min(best - start, wins)) / best))

    # The natural parameter is the logit, in which every Beta posterior is log-concave.

    def posterior_totals(self, posterior: Posterior) -> tuple[float, float]:
        return posterior[0], posterior[0] + posterior[1]

    def posterior_tangent(self, posterior: Posterior, level: float) -> tuple[float, float]:
        a, b = posterior
        return math.exp(log_logit_density(a, b, level)), a * (1 - level) - b * level

    def posterior_shifted(
        self, posterior: Posterior, level: float, shift: float
    ) -> tuple[float, float]:
        a, b = posterior
        mirrored = level > 0.5  # Work from the nearer of 0 and 1, or the terms of `rise` cancel.
        near, toward, count = (1 - level, -shift, b) if mirrored else (level, shift, a)
        growth, beyond = math.expm1(min(toward, _LARGEST_SHIFT)), max(toward - _LARGEST_SHIFT, 0.0)
        value = near * (1 + growth) / (1 + near * growth)
        rise = count * toward - (a + b) * (math.log1p(near * growth) + beyond)
        return 1 - value if mirrored else value, rise

    def posterior_floor(self, centres: Interval, pulls: float, depth: float) -> tuple[float, float]:
        loss_rate = 1 - centres.lo
        level = 1 - kl_upper(loss_rate, depth / pulls)
        variance = self.variance(min(max(centres.lo, 0.5), centres.hi)) + 2.0**-52
        divergence = kl_above(loss_rate, 1 - level)
        return level, tangent_mass_bound(variance, pulls, divergence, centres.lo - level)
