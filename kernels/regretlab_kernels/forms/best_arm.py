"""Best-arm policies that play round by round: a bandit policy that also stops and names an arm."""

import math
from typing import Annotated, ClassVar

from pydantic import Field

from regretlab_kernels.family import RewardFamily
from regretlab_kernels.jit import Mask, Number, where
from regretlab_kernels.parameters import Real, cached
from regretlab_kernels.policy import Policy

Delta = Annotated[Real, Field(ge=1e-200, lt=1)]


class BestArmPolicy(Policy):
    """A `Policy` with a rule for stopping, `should_stop`, and one for naming an arm, `recommend`.

    Without `should_stop` it has a fixed budget: it plays to each horizon, and names an arm there.
    Without `recommend` it names the arm with the best sample mean. It pulls the arms that its
    `choose` returns, or else those of its `sampling_rule`, or else each arm in turn.

    Attributes
    ----------
    sampling_rule : str, optional
        The name of a built-in bandit policy. Its parameters become this policy's.
    uses_family : bool, default True
        Set it to False if the policy needs no model of the rewards.

    Examples
    --------
    >>> import regretlab
    >>> class UcbUntilSure(regretlab.BestArmPolicy):
    ...     sampling_rule = "ucb1"
    ...     delta: float = 0.1
    ...     def should_stop(self, t):
    ...         return self.least_evidence() > self.threshold(t, self.delta)
    >>> arms = {"kind": "bernoulli", "means": [0.1, 0.9]}
    >>> sweep = {"instances": [arms], "policies": [UcbUntilSure], "horizons": 1e4, "runs": 8}
    >>> regretlab.run(sweep).summary()[0]["error_rate"]
    0.0
    """

    sampling_rule: ClassVar[str | None] = None
    rule_class: ClassVar[type[Policy] | None] = (
        None  # the sampling rule, which is also a base class
    )
    uses_family = True
    symmetric = False
    can_forget = False
    ignores_rewards = False

    def __init_subclass__(cls) -> None:
        stops = cls.should_stop is not BestArmPolicy.should_stop
        cls.game = "best-arm" if stops else "fixed-budget"

    def should_stop(self, t: int) -> Mask:
        """Whether to name an arm after t rounds. It is asked after every round."""
        return False

    def recommend(self, t: int) -> Number:
        """The arm to name after t rounds. Any change that it makes to the state is discarded."""
        best = -math.inf
        for k in range(self.arms):
            self.scores[k] = self.sample_mean(k)
            best = max(best, self.scores[k])
        return self.argmax(self.scores, best)

    def choose(self, t: int) -> Number:
        return self.choose_by_rule(t)

    def choose_by_rule(self, t: int) -> Number:
        """The arm that the sampling rule would pull. A random rule draws again at each call."""
        return t % self.arms

    def sample_mean(self, arm: Number) -> Number:
        """The arm's mean reward, or −∞ before its first pull."""
        return where(self.pulls[arm] > 0, self.rewards[arm] / self.pulls[arm], -math.inf)

    def evidence(self, arm: Number, rival: Number) -> Number:
        """The log-likelihood ratio for `arm` being better than `rival`, or 0 if it looks no better.

        It is n·d(m, x) summed over the two arms, where x is their pooled mean.
        """
        family, rival_family = self.family.of_arm(arm), self.family.of_arm(rival)
        pulls, rival_pulls = self.pulls[arm], self.pulls[rival]
        mean, rival_mean = self.rewards[arm] / pulls, self.rewards[rival] / rival_pulls
        # If the arms have their own σ, a pull of the noisier one counts for less.
        middle = (mean + rival_mean) / 2
        weight = pulls * rival_family.variance(middle)
        rival_weight = rival_pulls * family.variance(middle)
        pooled = rival_mean + (mean - rival_mean) * (weight / (weight + rival_weight))
        total = pulls * family.divergence(mean, pooled)
        total += rival_pulls * rival_family.divergence(rival_mean, pooled)
        return where((mean > rival_mean) & (total < math.inf), total, 0.0)

    def least_evidence(self) -> Number:
        """The evidence for the arm with the best sample mean, against its closest rival."""
        best, leader = -math.inf, 0.0
        for k in range(self.arms):
            mean = self.sample_mean(k)
            best, leader = max(best, mean), where(mean > best, float(k), leader)
        return self.closest_rival(leader)[1]

    def closest_rival(self, arm: Number) -> tuple[Number, Number]:
        """The other arm against which this one has the least evidence, and that evidence."""
        rival, least = 0.0, math.inf
        for k in range(self.arms):
            evidence = where(arm == k, math.inf, self.evidence(arm, k))
            rival, least = where(evidence < least, float(k), rival), min(least, evidence)
        return rival, least

    def threshold(self, t: int, delta: float) -> float:
        """β = ln((ln t + 1)/δ). Papers use it in experiments, but it has no proof."""
        return math.log((math.log(t) + 1) / delta)

    @classmethod
    @cached
    def for_family(cls, family: type[RewardFamily], given: tuple[str, ...] = ()) -> type[Policy]:
        """If the sampling rule has a variant for this family, inherit from that variant."""
        if cls.rule_class is None:
            return super().for_family(family, given)
        rule = cls.rule_class.for_family(family, given)
        made = type(cls.__name__, (BestArmPolicy, rule), {"choose_by_rule": rule.choose})
        for own in reversed(cls.__mro__[: cls.__mro__.index(BestArmPolicy)]):
            made = type(cls.__name__, (made,), dict(vars(own)))
        return made
