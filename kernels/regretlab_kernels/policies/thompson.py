"""Thompson sampling: the arm whose draw from its posterior is largest."""

import math
from typing import Annotated, Any

from pydantic import Field

from regretlab_kernels.asymptotics import lai_robbins, optimal_pulls
from regretlab_kernels.declarations import PerArm, constant
from regretlab_kernels.families.bernoulli import Bernoulli
from regretlab_kernels.families.gaussian import Gaussian
from regretlab_kernels.family import Posterior, RewardFamily
from regretlab_kernels.jit import Number, any_lane, jitable, where
from regretlab_kernels.leap.thompson import ThompsonLeaping
from regretlab_kernels.parameters import Moderate, Real, Spread
from regretlab_kernels.policy import Pull, TieRule, variant
from regretlab_kernels.random.continuous import GammaShape, beta_from, gamma_shape, propose
from regretlab_kernels.random.streams import Stream, uniform

PriorCount = Annotated[Real, Field(ge=1e-6, le=1e12)]


def posterior_refusal(
    family: RewardFamily, a: float, b: float, prior_mean: float | None, prior_sd: float | None
) -> str | None:
    if not family.defines("posterior_draw"):
        return f"the {family.name} family has no posterior; give the policy another `family`"
    if (a, b) != (1, 1) and not isinstance(family, Bernoulli):
        return (
            f"a and b are a Beta prior, which the {family.name} family does not have; remove them, "
            "or play these arms in a sweep of their own"
        )
    if (prior_mean, prior_sd) != (None, None) and not isinstance(family, Gaussian):
        return f'prior_mean and prior_sd need family = "gaussian", not {family.name}; remove them'
    if prior_mean is not None and prior_sd is None:
        return "prior_mean needs prior_sd; give both"
    return None


@jitable
def as_win(rng: Stream, reward: Number) -> Number:
    """A reward strictly between 0 and 1 counts as a win with that probability."""
    partial = (reward > 0) & (reward < 1)
    if any_lane(partial):
        return where(uniform(rng, partial) < reward, 1.0, 0.0)
    return reward


class Thompson(ThompsonLeaping, TieRule):
    """The largest draw from Beta(a + wins, b + losses); a reward r in (0, 1) is a win with
    probability r. For other families: each arm once, then the largest draw from the family's
    posterior, which on Gaussian arms is N(m, σ²/n). With `prior_sd` and `prior_mean`, Gaussian arms
    start from that normal prior, and have no first pulls.

    Thompson (1933); Agrawal and Goyal (2012).
    """

    name = "thompson"
    logarithmic = True
    score_name = "draws"
    uses_family = True
    symmetric = True
    can_forget = True
    refusal = posterior_refusal
    limiting_slope = lai_robbins
    pulls_per_log = optimal_pulls
    rounds_per_pull = 50

    a: PriorCount = 1.0
    b: PriorCount = 1.0
    prior_mean: Moderate | None = None
    prior_sd: Spread | None = None

    def posterior(self, k: int) -> Posterior:
        return self.rewards[k], self.pulls[k]

    def draw(self, k: int) -> Number:
        return self.family.of_arm(k).posterior_draw(self.rng, self.posterior(k))

    def choose(self, t: int) -> Number:
        if self.has_first_pulls and t < self.arms:
            return self.first_pull(t)
        best = -math.inf
        for k in range(self.arms):
            self.scores[k] = draw = self.draw(k)
            best = max(best, draw)
        return self.argmax(self.scores, best)


@variant(Thompson, Bernoulli)
class _WithBetaPrior(Thompson):
    """Stepping stores both of a posterior's shapes in the form that the Gamma sampler takes."""

    has_first_pulls = False

    wins: PerArm  # a + the wins
    wins_d: PerArm  # This and the next are the other fields of its GammaShape.
    wins_spread: PerArm
    losses: PerArm
    losses_d: PerArm
    losses_spread: PerArm

    def posterior(self, k: int) -> Posterior:
        return self.a + self.rewards[k], self.b + (self.pulls[k] - self.rewards[k])

    def start(self) -> None:
        for k in range(self.arms):
            self.store_shapes(k, self.a, self.b)

    def draw(self, k: int) -> Number:
        proposal = propose(self.rng, True)  # Shapes read before this would not fit the registers.
        wins = GammaShape(self.wins[k], self.wins_d[k], self.wins_spread[k])
        losses = GammaShape(self.losses[k], self.losses_d[k], self.losses_spread[k])
        return beta_from(self.rng, proposal, wins, losses)

    def counted_reward(self, reward: Number) -> Number:
        return as_win(self.rng, reward)

    def learn(self, t: int, pull: Pull) -> None:
        won = self.counted_reward(pull.reward)
        self.store_shapes(pull.arm, self.wins[pull.arm] + won, self.losses[pull.arm] + (1 - won))

    def store_shapes(self, arm: Number, wins: Number, losses: Number) -> None:
        self.wins[arm], self.wins_d[arm], self.wins_spread[arm] = gamma_shape(wins)
        self.losses[arm], self.losses_d[arm], self.losses_spread[arm] = gamma_shape(losses)


@variant(Thompson, Gaussian, if_given=["prior_sd"])
class _WithNormalPrior(Thompson):
    has_first_pulls = False

    centre: float = constant(lambda prior_mean: float(prior_mean or 0))

    def posterior(self: Any, k: int) -> Posterior:
        """The prior is worth (σ/prior_sd)² pulls that paid its mean."""
        prior_pulls = (self.family.of_arm(k).sigma / self.prior_sd) ** 2
        return self.rewards[k] + prior_pulls * self.centre, self.pulls[k] + prior_pulls
