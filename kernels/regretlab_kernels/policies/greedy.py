"""The best mean so far, with or without rounds of uniform exploration."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from regretlab_kernels.asymptotics import gaps, to_one_digit
from regretlab_kernels.declarations import constant
from regretlab_kernels.family import RewardFamily
from regretlab_kernels.forms.index import index_policy
from regretlab_kernels.forms.stored_scores import StoredScores
from regretlab_kernels.jit import Number, where
from regretlab_kernels.leap.bandit import Bandit, Leaping
from regretlab_kernels.parameters import Moderate, NonNegative, Probability, Real
from regretlab_kernels.policy import Pull, TieRule, variant
from regretlab_kernels.random.continuous import exponential
from regretlab_kernels.random.streams import below, uniform

StepSize = Annotated[Real, Field(gt=0, le=1)]
_OPTIONS = ("initial", "step_size")


def _hand_over(means: Sequence[float], family: RewardFamily, c: float = 0) -> float:
    arms = len(means)
    if family.binary and max(means) in (0, 1) and len(gaps(means)) < arms - 1:
        return math.inf  # The best arms tie in every round.
    # This is fitted to timings. There are c·K explorations for each factor e in T.
    return max(to_one_digit(30 * (c * arms) + 4000), arms)


@index_policy(
    name="greedy",
    logarithmic=False,
    score_name="means",
    hand_over=lambda means, family: _hand_over(means, family),
)
def greedy(
    mean: Number, initial: Moderate | None = None, step_size: StepSize | None = None
) -> Number:
    """Each arm once, then the largest m. With `initial` there are no first pulls, and that is the
    m of an unpulled arm. With `step_size`, a reward r moves m by step_size·(r − m).
    """
    return mean


class _Exploring(StoredScores, TieRule):
    score_name = "means"
    symmetric = True

    initial: Moderate | None = None
    step_size: StepSize | None = None

    def chance_to_explore(self, t: int) -> float:
        raise NotImplementedError

    def choose(self, t: int) -> Number:
        chance = self.chance_to_explore(t) if t >= self.arms or not self.has_first_pulls else 0.0
        arm = self.best_stored(t) if chance < 1 else 0.0
        if chance == 0:
            return arm
        # Given that u is below the number of arms it is uniform, so it also picks the arm.
        u = uniform(self.rng) * (self.arms / chance)
        arm = where(u < self.arms, np.floor(u), arm)
        if self.notes_chances:
            self.note_chance(chance / self.arms + (1 - chance) * self.greedy_chance(arm))
        return arm

    def greedy_chance(self, arm: Number) -> Number:
        """The chance of this arm in a round without exploration."""
        scores, better, tied, earlier = self.stored_scores, 0.0, 0.0, 0.0
        for k in range(self.arms):
            better, tied = better + (scores[k] > scores[arm]), tied + (scores[k] == scores[arm])
            earlier += (scores[k] == scores[arm]) & (k < arm)
        among_best = 1 / tied if self.random_ties else where(earlier == 0, 1.0, 0.0)
        return where(better == 0, among_best, 0.0)

    def learn(self, t: int, pull: Pull) -> None:
        self.store_score(pull.arm, pull.rewards / pull.pulls)


class EpsilonGreedy(_Exploring):
    """Each arm once; then with probability epsilon a uniform arm, and otherwise the largest m.
    `initial` and `step_size` are as for greedy.
    """

    name = "epsilon-greedy"
    logarithmic = False

    epsilon: Probability = 0.1

    def chance_to_explore(self, t: int) -> float:
        return self.epsilon


class DecayingGreedy(_Exploring, Leaping):
    """Each arm once; then with probability min(1, c·K/(t + 1)) a uniform arm, and otherwise the
    largest m. `initial` and `step_size` are as for greedy.

    Auer, Cesa-Bianchi and Fischer (2002).
    """

    name = "decaying-greedy"
    hand_over = _hand_over

    c: NonNegative = 50.0

    def chance_to_explore(self, t: int) -> float:
        return min(1.0, self.c * self.arms / (t + 1))

    def leap(self, bandit: Bandit, t: int, until: int) -> None:
        """The chance only falls, so propose explorations at the present chance and thin them."""
        while t < until and not bandit.abandoned():
            if t < self.arms:
                arm = self.first_pull(t)
            else:
                chance = self.chance_to_explore(t)
                wait = exponential(self.rng) / -math.log1p(-chance) if chance > 0 else math.inf
                proposed = t + int(min(wait, until - t))
                self.leap_greedily(bandit, t, proposed)
                if (t := proposed) == until:
                    return
                explores = uniform(self.rng) * chance < self.chance_to_explore(t)
                arm = below(self.rng, self.arms) if explores else self.best_mean_arm()
            bandit.pull(int(arm), 1)
            t += 1

    def leap_greedily(self, bandit: Bandit, t: int, until: int) -> None:
        block = until - t
        while t < until and not bandit.abandoned():
            leader, block = int(self.best_mean_arm()), min(4 * block, until - t)
            while block > 1 and not self.stays_best(bandit, leader, block):
                block //= 2
            bandit.pull(leader, block)
            t += block

    def stays_best(self, bandit: Bandit, leader: int, block: int) -> bool:
        least = bandit.mean_ahead(leader, self.rewards[leader], self.pulls[leader], block).lo
        for k in range(self.arms):
            if k != leader and not self.beats(leader, least, k, self.scores[k]):
                return False
        return True


@variant(EpsilonGreedy, RewardFamily, if_given=_OPTIONS)
@variant(DecayingGreedy, RewardFamily, if_given=_OPTIONS)
class _WithEstimates(_Exploring):
    """The estimates of Sutton and Barto (2018, sections 2.5 and 2.6), in place of the means."""

    can_forget = False

    has_first_pulls: bool = constant(lambda initial: initial is None)

    def start(self: Any) -> None:
        self.rival_score = math.inf
        for k in range(self.arms):
            self.stored_scores[k] = self.initial

    def learn(self: Any, t: int, pull: Pull) -> None:
        estimate = pull.rewards / pull.pulls
        if not math.isnan(self.step_size):
            old = self.stored_scores[pull.arm]  # It is NaN before a first pull without `initial`.
            estimate = where(old == old, old + self.step_size * (pull.reward - old), pull.reward)
        self.store_score(pull.arm, estimate)

    @classmethod
    def leap_obstacle(cls, family: type[RewardFamily], assumed: type[RewardFamily]) -> str:
        return "its estimates are not the sample means"


@variant(greedy, RewardFamily, if_given=_OPTIONS)
class _GreedyWithEstimates(_WithEstimates):
    def chance_to_explore(self, t: int) -> float:
        return 0.0
