"""Best-arm policies that sample until they can name the best arm with an error rate of delta."""

import math

from regretlab_kernels.allocation import LAST_STEP, solve_weights
from regretlab_kernels.declarations import PerArm, PerRun
from regretlab_kernels.families.gaussian import Gaussian
from regretlab_kernels.family import RewardFamily
from regretlab_kernels.forms.best_arm import BestArmPolicy, Delta
from regretlab_kernels.jit import Mask, Number, any_lane, where
from regretlab_kernels.policy import FirstPulls, Policy, Pull, TieRule, variant

_TIED = 1e-11  # w* is exact to about a tenth of this, so closer scores count as equal.


class _FixedConfidence(BestArmPolicy, FirstPulls, TieRule):
    symmetric = True

    delta: Delta

    means: PerArm

    def learn(self, t: int, pull: Pull) -> None:
        self.means[pull.arm] = pull.rewards / pull.pulls


class TrackAndStop(_FixedConfidence):
    """Each arm once. Then the least pulled arm if its n ≤ √t − K/2. Otherwise, if several arms
    share the best mean, one of them. Otherwise the arm whose share n/t is furthest below w*(m).
    Stops when the evidence for the best m against every other arm is above
    ln((ln t + 1)/delta).

    Garivier and Kaufmann (2016), with D-tracking and Chernoff's stopping rule.
    """

    name = "track-and-stop"
    score_name = "weights"

    leader: PerRun
    best: PerRun  # the largest mean
    second: PerRun
    last_closest: PerRun
    weights: PerArm
    priorities: PerArm
    corrections: PerArm  # `solve_weights` uses this column and the next five.
    closeness: PerArm
    noise: PerArm
    guesses: PerArm
    rates: PerArm
    elasticities: PerArm

    def finish_round(self, t: int) -> None:
        best, second, leader = -math.inf, -math.inf, 0.0
        for k in range(self.arms if t + 1 >= self.arms else 0):
            mean = self.means[k]
            leader = where(mean > best, float(k), leader)
            best, second = max(best, mean), max(second, min(best, mean))
        self.leader, self.best, self.second = leader, best, second

    def should_stop(self, t: int) -> Mask:
        """Test the last closest rival first. It usually rules out stopping, and saves a scan."""
        beta, leader, rival = self.threshold(t, self.delta), self.leader, self.last_closest
        sure = self.evidence(leader, rival) > beta
        if t >= self.arms and any_lane(sure | (leader == rival)):
            self.last_closest, evidence = self.closest_rival(leader)
            return evidence > beta
        return sure & False

    def update_weights(self, wanted: Mask) -> Number:
        """Put w* in `weights`. The result is NaN where that fails."""
        scratch = self.closeness, self.noise, self.guesses, self.rates, self.elasticities
        return solve_weights(
            self.family, self.means, self.leader, wanted, self.weights, self.corrections, scratch
        )

    def choose(self, t: int) -> Number:
        if t < self.arms:
            return self.first_pull(t)
        tied, fewest, top = self.best == self.second, math.inf, -math.inf
        outcome = self.update_weights(~tied)
        for k in range(self.arms):
            fewest = min(fewest, self.pulls[k])
        # Means at the very edge of the family's range can leave w* undefined in floats.
        forced = (fewest <= math.sqrt(t) - self.arms / 2) | (~tied & (outcome != outcome))
        for k in range(self.arms):
            lag = self.weights[k] - self.pulls[k] * (1 / t)
            lag = where(tied, where(self.means[k] == self.best, 1.0, 0.0), lag)
            self.priorities[k] = priority = where(forced, -self.pulls[k], lag)
            top = max(top, priority)
        for k in range(self.arms):
            self.priorities[k] = where(self.priorities[k] > top - _TIED, top, self.priorities[k])
            self.scores[k] = where(tied, math.inf, self.weights[k])
        return self.argmax(self.priorities, top)

    @classmethod
    def for_family(cls, family: type[RewardFamily], given: tuple[str, ...] = ()) -> type[Policy]:
        """`_WithOneEquation` needs one σ for all arms."""
        return cls if family.defines("of_arm") else super().for_family(family, given)


@variant(TrackAndStop, Gaussian)
class _WithOneEquation(TrackAndStop):
    """If all arms have one σ, a rival's weight is 1/(z·s − 1) times the leader's, where s is its
    squared gap over the smallest. The squares of these ratios sum to 1, which fixes z ≥ 2.
    """

    last_z: PerRun
    squared_gaps: PerArm

    def evidence(self, arm: Number, rival: Number) -> Number:
        pulls, rival_pulls = self.pulls[arm], self.pulls[rival]
        divergence = self.family.divergence_above(self.means[rival], self.means[arm])
        return divergence * (pulls * rival_pulls / (pulls + rival_pulls))

    def update_weights(self, wanted: Mask) -> Number:
        scale, z, solving = 1 / (self.best - self.second), max(self.last_z, 2.0), wanted
        for k in range(self.arms):
            relative_gap = (self.best - self.means[k]) * scale
            self.squared_gaps[k] = where(self.leader == k, 1e100, min(relative_gap**2, 1e100))
        while any_lane(solving):
            squares = slope = 0.0
            for k in range(self.arms):
                ratio = 1 / (z * self.squared_gaps[k] - 1)
                squares += ratio * ratio
                slope += ratio * ratio * (ratio * self.squared_gaps[k])
            # This is Newton's method for 1/√squares, which is so nearly linear in z that the last
            # step can be longer than usual.
            step = where(solving, squares * (math.sqrt(squares) - 1) / slope, 0.0)
            z, solving = max(z + step, 2.0), abs(step) > 10 * LAST_STEP
        self.last_z, total = where(z == z, z, 2.0), 0.0
        for k in range(self.arms):
            self.weights[k] = where(self.leader == k, 1.0, 1 / (z * self.squared_gaps[k] - 1))
            total += self.weights[k]
        inverse = 1 / total
        for k in range(self.arms):
            self.weights[k] = self.weights[k] * inverse
        return total


class KlLucb(_FixedConfidence):
    """Each arm once. An arm's bounds are the q with n·d(m, q) = ln((ln t + 1)/delta). Stops when
    the lower bound of the best m is above every other upper bound. Until then pulls that arm, and
    the other arm with the largest upper bound.

    Kaufmann and Kalyanakrishnan (2013).
    """

    name = "kl-lucb"
    score_name = "upper bounds"

    bounds: PerArm
    rival_bounds: PerArm
    leader: PerRun
    challenger: PerRun
    separated: PerRun

    def starts_pair(self, t: int) -> bool:
        return t >= self.arms and (t - self.arms) % 2 == 0

    def upper_bound(self, k: int, beta: float) -> Number:
        return self.family.of_arm(k).upper_bound(self.means[k], beta / self.pulls[k])

    def should_stop(self, t: int) -> Mask:
        return self.separated > 0

    def choose(self, t: int) -> Number:
        if t < self.arms:
            return self.first_pull(t)
        self.show_scores(self.bounds)
        return self.leader if self.starts_pair(t) else self.challenger

    def finish_round(self, t: int) -> None:
        if not self.starts_pair(t + 1):
            return
        best, highest, beta = -math.inf, -math.inf, self.threshold(t + 1, self.delta)
        for k in range(self.arms):
            best = max(best, self.means[k])
        self.leader = leader = self.argmax(self.means, best)
        for k in range(self.arms):
            bound = self.upper_bound(k, beta)
            self.bounds[k], self.rival_bounds[k] = bound, where(leader == k, -math.inf, bound)
            highest = max(highest, self.rival_bounds[k])
        self.challenger = self.argmax(self.rival_bounds, highest)
        # Test whether the leader's lower bound is above `highest`, without solving for that bound.
        distance = self.pulls[leader] * self.family.of_arm(leader).divergence(best, highest)
        self.separated = where((highest < best) & (distance > beta), 1.0, 0.0)


@variant(KlLucb, Gaussian)
class _WithOneRootForAllArms(KlLucb):
    spreads: PerArm

    def learn(self, t: int, pull: Pull) -> None:
        self.means[pull.arm] = pull.rewards / pull.pulls
        self.spreads[pull.arm] = self.family.of_arm(pull.arm).sigma / math.sqrt(pull.pulls)

    def upper_bound(self, k: int, beta: float) -> Number:
        return self.means[k] + math.sqrt(2 * beta) * self.spreads[k]
