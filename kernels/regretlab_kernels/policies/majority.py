"""Policies that follow the advice of N experts."""

import math
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from regretlab_kernels.declarations import PerArm, Revealed, constant
from regretlab_kernels.forms.weights import least, rounds_between_refreshes
from regretlab_kernels.jit import Mask, Number, any_lane, jitable, where
from regretlab_kernels.parameters import Real
from regretlab_kernels.policy import Policy
from regretlab_kernels.random.streams import uniform

_NEGLIGIBLE = 1e-250  # A weight below this is stored as 0, because subnormal floats are slow.
_CLOSE = 1e-9  # A margin within this share of the total weight may be due to rounding.


class ExpertPolicy(Policy):
    """A policy that pulls no arm. The environment calls its `decide`, and then its `observe`.

    Its `guarantee` is the most mistakes that it makes, given the best expert's. For a randomised
    policy that holds on average, and otherwise in every run.
    """

    game = "experts"
    randomised: ClassVar[bool] = False

    advice: Revealed
    weights: PerArm

    def start(self) -> None:
        for k in range(self.arms):
            self.weights[k] = 1.0

    def choose(self, t: int) -> int:
        return 0

    def count_votes(self) -> tuple[Number, Number]:
        """The weight that says yes, and the total weight."""
        if self.traced:
            heaviest = 0.0
            for k in range(self.arms):
                heaviest = max(heaviest, self.weights[k])
            for k in range(self.arms):
                self.scores[k] = self.weights[k] / heaviest
        yes = total = 0.0
        for k in range(self.arms):
            yes, total = yes + self.weights[k] * self.advice[k], total + self.weights[k]
        return yes, total


class Halving(ExpertPolicy):
    """The majority of the live experts, and yes at a tie. Those who were wrong are dropped, and
    when none is left all return.
    """

    name = "halving"

    @staticmethod
    def guarantee(experts: int, best_mistakes: Any) -> Any:
        halvings = experts.bit_length() - 1
        return best_mistakes * (halvings + 1.0) + halvings

    def decide(self) -> Number:
        yes, total = self.count_votes()
        return where(2 * yes >= total, 1.0, 0.0)

    def observe(self, t: int, outcome: Number) -> None:
        live, left = self.weights, 0.0
        for k in range(self.arms):
            live[k] = stays = where(self.advice[k] == outcome, live[k], 0.0)
            left += stays
        if any_lane(left == 0):
            for k in range(self.arms):
                live[k] = where(left == 0, 1.0, live[k])


class _Penalising(ExpertPolicy):
    beta: Annotated[Real, Field(gt=0, lt=1)] = 0.5
    eta: float = constant(lambda beta: -math.log(beta))

    mistakes: PerArm

    def observe(self, t: int, outcome: Number) -> None:
        for k in range(self.arms):
            wrong = abs(self.advice[k] - outcome)
            self.mistakes[k] += wrong
            self.weights[k] *= max(1 - wrong, self.beta)
        if (t + 1) & (rounds_between_refreshes(self.eta) - 1) == 0:
            fewest = least(self.mistakes)
            for k in range(self.arms):
                self.weights[k] = _power(self.beta, self.mistakes[k] - fewest)


class WeightedMajority(_Penalising):
    """A weighted vote, and yes at a tie. In every round, each wrong expert's weight
    is multiplied by beta.

    Littlestone and Warmuth (1994).
    """

    name = "weighted-majority"

    @staticmethod
    def guarantee(experts: int, best_mistakes: Any, beta: float) -> Any:
        return _log_weight_lost(experts, best_mistakes, beta) / -math.log1p((beta - 1) / 2)

    def decide(self) -> Number:
        yes, total = self.count_votes()
        margin = 2 * yes - total
        close = abs(margin) < _CLOSE * total
        if any_lane(close):
            margin = where(close, self.recount(close), margin)
        return where(margin >= 0, 1.0, 0.0)

    def recount(self, close: Mask) -> Number:
        """Return a number with the margin's sign, by counting experts with equal mistakes together.

        Equal weights then cancel exactly, and even the lightest expert can break a tie.
        """
        mistakes = self.mistakes
        margin, level = where(close, 0.0, math.inf), least(mistakes)
        while any_lane((level < math.inf) & (abs(margin) <= self.arms)):
            counting, votes, following = abs(margin) <= self.arms, 0.0, math.inf
            for k in range(self.arms):
                votes += where(mistakes[k] == level, 2 * self.advice[k] - 1, 0.0)
                following = min(following, where(mistakes[k] > level, mistakes[k], math.inf))
            margin += where(counting, votes, 0.0)
            rescaled = counting & (margin != 0) & (following < math.inf)
            margin /= _power(self.beta, where(rescaled, following - level, 0.0))
            level = following
        return margin


class RandomizedMajority(_Penalising):
    """Follows one expert, drawn by weight. In every round, each wrong expert's weight is
    multiplied by beta.

    Littlestone and Warmuth (1994).
    """

    name = "randomized-majority"
    randomised = True

    @staticmethod
    def guarantee(experts: int, best_mistakes: Any, beta: float) -> Any:
        return _log_weight_lost(experts, best_mistakes, beta) / (1 - beta)

    def decide(self) -> Number:
        yes, total = self.count_votes()
        return where(uniform(self.rng) * total < yes, 1.0, 0.0)


def _log_weight_lost(experts: int, best_mistakes: Any, beta: float) -> Any:
    """The total weight starts at N, and never falls below the best expert's."""
    return math.log(experts) - best_mistakes * math.log(beta)


@jitable
def _power(base: float, exponent: Number) -> Number:
    """A power with a whole exponent. Repeated squaring makes powers of 1/2 exact."""
    power = exponent * 0 + 1
    while any_lane(exponent > 0):
        half = np.floor(exponent / 2)
        power = power * where(exponent > 2 * half, base, 1.0)
        power = where(power < _NEGLIGIBLE, 0.0, power)
        base, exponent = base * base, half
    return power
