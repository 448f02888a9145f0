"""Information-directed sampling for linear bandits. docs/linear.md gives the formulas."""

import math

from regretlab_kernels.declarations import PerArm, PerRun, constant
from regretlab_kernels.environment import Extras, record_extra
from regretlab_kernels.forms.linear import radius
from regretlab_kernels.jit import Column, Mask, Number, any_lane, where
from regretlab_kernels.leap.bandit import Bandit, Leaping
from regretlab_kernels.leap.linear import paid
from regretlab_kernels.parameters import NonNegative
from regretlab_kernels.policy import Pull
from regretlab_kernels.random.discrete import binomial
from regretlab_kernels.regression import ArmEstimates, dot

_TINY = 1e-300


class LinearIds(Leaping, ArmEstimates):
    """Pulls the best estimate, and learns nothing, while that action is far enough ahead of all
    others. Otherwise it draws from the mix of that action and one other that has the least
    (expected gap)²/(expected information).

    After Kirschner, Lattimore, Vernade and Szepesvári (2021).
    """

    name = "linear-ids"
    score_name = "probabilities"
    uses_sigma = True
    uses_log_det = True
    needs_fixed_actions = True
    rounds_per_pull = 20
    latest_hand_over = staticmethod(lambda: 1e6)  # It leaps quickly on duplicate best actions too.
    state_records = 3

    norm: NonNegative = 1.0
    log_arms: float = constant(lambda arms: math.log(arms))

    evidence: PerRun  # g, the least of the distances
    measured_from: PerRun  # 1 + the leader of `distances`, or 0 if it has learnt since
    most_evidence: PerRun  # the largest g of the exploring rounds, which gives η
    explored: PerRun  # the exploring rounds that it has learnt from
    exploring: PerRun  # whether the round that it learns from next was one
    learnt_pulls: PerArm  # This and the next count only the exploring rounds.
    learnt_rewards: PerArm
    distances: PerArm  # G
    information: PerArm
    chances: PerArm  # of each action, in its best mix with the leader
    bonuses: PerArm  # r·w

    def choose(self, t: int) -> Number:
        leader = self.argmax(self.estimates, self.largest_estimate())
        if any_lane(self.measured_from != leader + 1):
            self.measure_distances(leader)
        exploring = self.explores(t)
        self.exploring, other, chance = exploring, leader, 0 * leader
        if any_lane(exploring):
            self.most_evidence = max(self.most_evidence, where(exploring, self.evidence, 0.0))
            self.measure_information()
            other = self.best_partner(leader, exploring)
            chance = where(exploring, self.chances[other], 0.0)
        for k in range(self.arms if self.traced else 0):
            self.scores[k] = where(leader == k, 1 - chance, 0.0) + where(other == k, chance, 0.0)
        return self.draw_between(leader, other, chance)

    def learn(self, t: int, pull: Pull) -> None:
        if any_lane(self.exploring > 0):
            self.take_in(pull.arm, self.exploring, self.exploring * pull.reward)

    def take_in(self, arm: Number, count: Number, total: Number) -> None:
        self.add(arm, count, total)
        for k in range(self.arms):
            self.learnt_pulls[k] += where(arm == k, count, 0.0)
            self.learnt_rewards[k] += where(arm == k, total, 0.0)
        self.explored, self.measured_from = self.explored + count, 0.0

    def radius_at(self, log_risk: float) -> Number:
        return radius(self.family.sigma, self.log_det, log_risk, self.ridge, self.norm)

    def explores(self, t: int) -> Mask:
        needed = self.radius_at(math.log(max((t + 1) * math.log(t + 1), 1.0)))
        return self.evidence < needed * needed

    def measure_distances(self, leader: Number) -> None:
        """The leader and its duplicates get an infinite distance."""
        self.select(leader)
        least = math.inf
        for k in range(self.arms):
            lead, variance = self.solve_for_difference(k)
            self.distances[k] = distance = where(variance > 0, lead * lead / variance, math.inf)
            least = min(least, distance)
        self.evidence, self.measured_from = least, leader + 1

    def measure_information(self) -> None:
        """The leader is still selected, from `measure_distances`."""
        bonus, unit = self.radius_at(2 * math.log(self.explored + 1)), 2 * self.family.sigma**2
        rate = self.log_arms / math.sqrt(self.most_evidence * unit)  # η/2σ²
        for k in range(self.arms):
            self.information[k], self.bonuses[k] = 0.0, bonus * math.sqrt(self.squared_widths[k])
        for rival in range(self.arms):
            excess = self.distances[rival] - self.evidence
            weight = where(excess > 0, math.exp(-rate * excess), 1.0)
            lead, variance = self.solve_for_difference(rival)
            self.finish_solving()
            step = lead / max(variance, _TINY)
            for k in range(self.arms):
                change = abs(step * dot(self.actions, k, self.solved)) + self.bonuses[k]
                self.information[k] += weight * change * change

    def best_partner(self, leader: Number, exploring: Mask) -> Number:
        """The action whose best mix with the leader has the least ratio."""
        highest = best = -math.inf
        own = 0.0
        for k in range(self.arms):
            highest = max(highest, self.estimates[k] + self.bonuses[k])
            own = where(leader == k, self.information[k], own)
        own_gap = highest - self.largest_estimate()
        for k in range(self.arms):
            cost, gain = highest - self.estimates[k] - own_gap, self.information[k] - own
            # Gap²/information is convex in the chance, and its derivative is 0 here.
            chance = min(max(own_gap / max(cost, _TINY) - 2 * own / gain, 0.0), 1.0)
            self.chances[k] = chance = where(gain > 0, chance, 0.0)
            ratio = (own_gap + chance * cost) ** 2 / max(own + chance * gain, _TINY)
            # A run that does not explore must have no tie, which would use a random number.
            self.scores[k] = where(exploring, -ratio, float(k))
            best = max(best, self.scores[k])
        return self.argmax(self.scores, best)

    def record_state(self, extras: Extras) -> None:
        record_extra(extras, 0, self.learnt_pulls)
        record_extra(extras, 1, self.learnt_rewards)
        self.chances[0] = self.most_evidence  # Borrow this column to record one number.
        record_extra(extras, 2, self.chances)

    def take_over(self, records: Column, first: int, stride: int) -> None:
        for k in range(self.arms):
            self.take_in(k, records[first + k], records[first + stride + k])
        self.most_evidence = records[first + 2 * stride]

    def leap(self, bandit: Bandit, t: int, until: int) -> None:
        while t < until and not bandit.abandoned():
            arm = int(self.choose(t))
            if self.exploring:
                self.take_in(arm, 1.0, paid(bandit, arm, 1))
                t += 1
            else:
                end = self.next_exploring_round(t, until)
                self.exploit(bandit, arm, end - t)
                t = end

    def next_exploring_round(self, t: int, until: int) -> int:
        """Nothing is learnt before then, and the evidence that is needed rises with t."""
        while until - t > 1:
            middle = (t + until) // 2
            t, until = (t, middle) if self.explores(middle) else (middle, until)
        return until

    def exploit(self, bandit: Bandit, leader: int, rounds: float) -> None:
        """Random ties share the rounds among the leader and its duplicates."""
        tied, left = 0, float(rounds)
        for k in range(self.arms if self.random_ties else 0):
            tied += self.estimates[k] == self.estimates[leader]
        for k in range(self.arms if self.random_ties else 0):
            if k != leader and self.estimates[k] == self.estimates[leader]:
                count = binomial(self.rng, left, 1 / tied)
                bandit.pull(k, count)
                tied, left = tied - 1, left - count
        bandit.pull(leader, left)
