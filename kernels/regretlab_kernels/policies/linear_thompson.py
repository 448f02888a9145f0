"""Thompson sampling for linear bandits, and how it leaps.

A rival z beats the leader b if a normal draw exceeds h = lead/deviation, which has a chance below
φ(h)/h. Over a block of rounds, the sum of these bounds makes a round a candidate, and the rounds
between candidates go to the leader. A candidate picks a rival, and draws θ given that this rival
beats b. If n rivals do, each of them could have been picked, so θ is accepted with the chance 1/n.
"""

import math

from regretlab_kernels.declarations import PerArmForLeaping, Vector
from regretlab_kernels.jit import Interval, Number, jitable, lift, outlined
from regretlab_kernels.leap.bandit import Bandit
from regretlab_kernels.leap.linear import LinearLeaping, shift_ahead
from regretlab_kernels.parameters import NonNegative
from regretlab_kernels.random.continuous import exponential
from regretlab_kernels.random.normal import normal
from regretlab_kernels.random.streams import uniform
from regretlab_kernels.regression import dot

# Any values of these give the same law.
_MOST_CANDIDATE_CHANCE, _MOST_PLAIN_ROUNDS = 0.2, 256


class LinearThompson(LinearLeaping):
    """Draws θ from N(θ̂, scale²·σ²·V⁻¹), and pulls the action that is best for it.

    Agrawal and Goyal (2013).
    """

    name = "linear-thompson"
    score_name = "draws"
    uses_sigma = True
    rounds_per_pull = 60

    scale: NonNegative = 1.0

    theta: Vector
    leads: PerArmForLeaping  # the leader's estimate minus the arm's
    deviations: PerArmForLeaping  # of that difference, in a draw
    slopes: PerArmForLeaping  # how far the lead moves when the leader's estimate moves by 1

    def choose(self, t: int) -> Number:
        self.draw_theta(self.scale * self.family.sigma)
        return self.argmax(self.scores, self.score_arms())

    def draw_theta(self, spread: float) -> None:
        for i in range(self.dimension):
            noise = spread * math.sqrt(self.variances[i]) * normal(self.rng)
            self.theta[i] = self.coefficients[i] + noise
        self.substitute_back(self.theta)

    def score_arms(self) -> Number:
        """Score each arm by its mean under `theta`, and return the best score."""
        best = -math.inf
        for k in range(self.arms):
            self.scores[k] = score = dot(self.actions, k, self.theta)
            best = max(best, score)
        return best

    def leap(self, bandit: Bandit, t: int, until: int) -> None:
        block, plain_rounds = t + 1, 1
        while t < until and not bandit.abandoned():
            start = t
            t, block = self.leap_block(bandit, t, min(2 * block, until - t))
            plain_rounds = 1 if t > start else min(2 * plain_rounds, _MOST_PLAIN_ROUNDS)
            for _ in range(0 if t > start else min(plain_rounds, until - t)):
                self.pull(bandit, int(self.choose(t)), 1)
                t += 1

    def leap_block(self, bandit: Bandit, t: int, block: int) -> tuple[int, int]:
        """Play up to the first candidate in a block. Returns the round reached, and the length."""
        self.draw_theta(0.0)
        leader = int(self.argmax(self.scores, self.score_arms()))
        mean, square = self.compare_with(leader)
        present = self.candidate_chance(leader, lift(0.0))
        if not present < _MOST_CANDIDATE_CHANCE:
            return t, 1
        while True:
            shift = shift_ahead(bandit, leader, mean, square, block)
            chance = self.candidate_chance(leader, shift)
            # A longer block has looser bounds, and so more candidates that come to nothing.
            if chance < 2 * _MOST_CANDIDATE_CHANCE and (chance - present) * block < 1:
                break
            if block == 1:
                return t, 1
            block //= 2
        wait = exponential(self.rng) / -math.log1p(-chance) if chance > 0 else math.inf
        skipped = int(min(wait, block))
        self.pull(bandit, leader, skipped)
        if skipped == block:
            return t + block, block
        self.pull(bandit, self.draw_candidate(leader, chance), 1)
        return t + skipped + 1, block

    @outlined
    def compare_with(self, leader: int) -> tuple[float, float]:
        mean, square = self.follow(leader)
        for k in range(self.arms):
            self.slopes[k] = 1 - dot(self.actions, k, self.solved) / square
        for k in range(self.arms):
            self.leads[k], variance = self.solve_for_difference(k)
            self.deviations[k] = self.scale * self.family.sigma * math.sqrt(variance)
        return mean, square

    def candidate_chance(self, leader: int, shift: Interval) -> float:
        """The sum of the rivals' bounds. Pulls of the leader can only lower the deviations."""
        total = 0.0
        for k in range(self.arms):
            if k != leader:
                lead = self.leads[k] + min(self.slopes[k] * shift.lo, self.slopes[k] * shift.hi)
                total += _tail_bound(lead / self.deviations[k])
        return total

    def draw_candidate(self, leader: int, chance: float) -> int:
        self.compare_with(leader)
        target = uniform(self.rng) * chance
        for k in range(self.arms):
            if k != leader:
                target -= _tail_bound(self.leads[k] / self.deviations[k])
                if target < 0:
                    return self.draw_against(leader, k)
        return leader

    def draw_against(self, leader: int, rival: int) -> int:
        height = self.leads[rival] / self.deviations[rival]
        # This has the density x·φ(x)/φ(h) above h. Accepting with the chance h/x leaves φ(x).
        beyond = math.sqrt(height * height + 2 * exponential(self.rng))
        self.draw_theta(self.scale * self.family.sigma)
        drawn = dot(self.actions, leader, self.theta) - dot(self.actions, rival, self.theta)
        # A move along V⁻¹(b − z) sets the drawn lead, and leaves all that is independent of it.
        variance = self.solve_for_difference(rival)[1]
        self.finish_solving()
        move = ((height - beyond) * self.deviations[rival] - drawn) / variance
        for i in range(self.dimension):
            self.theta[i] += move * self.solved[i]
        best = self.score_arms()
        accepted = uniform(self.rng) * self.rivals_ahead(leader, rival) * beyond < height
        return int(self.argmax(self.scores, best)) if accepted else leader

    def rivals_ahead(self, leader: int, rival: int) -> int:
        """The given rival is ahead, even where rounding says otherwise."""
        count = 0
        for k in range(self.arms):
            count += k == rival or self.scores[k] > self.scores[leader]
        return count


@jitable
def _tail_bound(height: float) -> float:
    """φ(h)/h, which bounds the chance that a standard normal draw exceeds h."""
    if not height > 0:
        return math.inf
    return math.exp(-height * height / 2) / (math.sqrt(2 * math.pi) * height)
