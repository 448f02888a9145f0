"""What a reward family is. Each built-in one is a file in `families/`."""

import math
from typing import Any, ClassVar, TypeAlias

from regretlab_kernels.declarations import Declared
from regretlab_kernels.jit import Interval, Number, any_lane, interval, lift, where
from regretlab_kernels.numerics.interval import known_at_least, widened
from regretlab_kernels.random.streams import Stream

Posterior: TypeAlias = tuple[Number, Number]  # the total reward and the pulls, or a Beta's shapes


class RewardFamily(Declared):
    """The distribution of an arm's rewards, given the arm's mean.

    A subclass that has a `name` is an instance kind, and its docstring is its definition. Only
    `sample` is required. Each group of optional methods lets more policies play, or lets them leap.
    Methods are compiled, and `variance` and `divergence` are also called from Python.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1  # This is raised whenever the family's seeded rows change.
    lowest = -math.inf  # Rewards, and so means, lie between these.
    highest = math.inf
    least_mean: ClassVar[float] = -1e100  # for a family whose means cannot be as low as `lowest`
    one_run_at_a_time: ClassVar[bool] = False
    binary: ClassVar[bool] = False  # Every reward is 0 or 1.
    has_finite_variance: ClassVar[Any] = True
    sigma = math.nan  # the σ of policies' formulas, for a family that has one

    def __init__(self, **parameters: Any) -> None:
        vars(self).update(parameters)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, RewardFamily)
            and type(self) is type(other)
            and self.given() == other.given()
        )

    def given(self) -> dict[str, Any]:
        return {each.name: vars(self).get(each.name, each.default) for each in self.parameters()}

    def __hash__(self) -> int:
        return hash((type(self), self.sigma))

    @classmethod
    def of(cls, **parameters: Any) -> "RewardFamily":
        """The family with these parameters. It may be of a subclass."""
        return cls(**parameters)

    def refusal(self, arms: int) -> str | None:
        """Why its parameters do not fit so many arms, with the remedy."""
        return None

    @classmethod
    def defines(cls, method: str) -> bool:
        return getattr(cls, method) is not getattr(RewardFamily, method)

    def lies_within(self, other: "RewardFamily") -> bool:
        return other.lowest <= self.lowest and self.highest <= other.highest

    def is_bounded(self) -> bool:
        """Whether rewards lie in [0, 1]."""
        return self.lowest >= 0 and self.highest <= 1

    def assumed(self) -> "RewardFamily":
        """The family that policies take these rewards to come from, unless they are told."""
        return self

    def of_arm(self, k: Number) -> "RewardFamily":
        """The family of one arm. A family whose parameters differ between arms overrides this."""
        return self

    def sample(self, rng: Stream, mean: Number) -> Number:
        raise NotImplementedError

    # A one-parameter exponential family defines `variance` and `divergence`. That gives it the
    # Lai–Robbins constant, tilted runs, and policies such as kl-ucb and imed.

    def variance(self, mean: Number) -> Number:
        raise NotImplementedError

    def divergence(self, x: Number, y: Number) -> Number:
        """The Kullback–Leibler divergence d(x, y) between the members with means x and y."""
        raise NotImplementedError

    def divergence_above(self, x: Number, y: Number) -> Number:
        """d(x, y) where y is above x, and otherwise 0."""
        return self.divergence(x, max(x, y))

    def upper_bound(self, mean: Number, budget: Number) -> Number:
        """The largest q with d(mean, q) ≤ budget. A family may have a faster way than bisection."""
        low, high = mean, min(mean + 1 + abs(mean), self.highest)
        while True:
            too_low = (self.divergence(mean, high) <= budget) & (high < self.highest)
            if not any_lane(too_low):
                break
            high = where(too_low, min(mean + 16 * (high - mean), self.highest), high)
        for _ in range(64):
            middle = (low + high) / 2
            inside = self.divergence(mean, middle) <= budget
            low, high = where(inside, middle, low), where(inside, high, middle)
        return low

    # A call with Intervals goes to the method whose name ends in `_bounds`. These use monotonicity.

    def divergence_above_bounds(self, x: Any, y: Any) -> Interval:
        x, y = lift(x), lift(y)
        if known_at_least(x, y):
            return interval(0.0, 0.0)
        invalid = x.may_be_nan or y.may_be_nan or not x.lo >= self.lowest
        lo, hi = self.divergence_above(x.hi, y.lo), self.divergence_above(x.lo, y.hi)
        return widened(lo, hi, invalid)

    def divergence_bounds(self, x: Any, y: Any) -> Interval:
        x, y = lift(x), lift(y)
        above = self.divergence_above_bounds(x, y)
        if known_at_least(y, x):
            return above
        lo, hi = self.divergence(max(x.lo, y.hi), y.hi), self.divergence(max(x.hi, y.lo), y.lo)
        invalid = above.may_be_nan or not y.lo >= self.lowest
        return widened(max(above.lo, lo), max(above.hi, hi), invalid)

    def upper_bound_bounds(self, mean: Any, budget: Any) -> Interval:
        mean, budget = lift(mean), lift(budget)
        inside = mean.lo >= self.lowest and budget.lo >= 0
        lo, hi = (
            self.upper_bound(mean.lo, max(budget.lo, 0.0)),
            self.upper_bound(mean.hi, budget.hi),
        )
        return widened(lo, hi, mean.may_be_nan or budget.may_be_nan or not inside)

    def optimal_pulls(self, mean: float, best: float) -> float:
        """1/d(mean, best): how often an optimal policy pulls this arm, per unit of ln T."""
        return 1 / max(self.divergence(mean, best), 1e-300)

    # Thompson sampling needs a posterior.

    def posterior_draw(self, rng: Stream, posterior: Posterior) -> Number:
        raise NotImplementedError

    # Leaping needs the next four methods. See docs/leap.md.

    def sample_sum(self, rng: Stream, count: float, mean: float) -> float:
        """The sum of `count` rewards."""
        raise NotImplementedError

    def sample_first_half(self, rng: Stream, count: float, total: float) -> float:
        """The sum of the first half of an even number of rewards, given the sum of them all."""
        raise NotImplementedError

    def sample_first(self, rng: Stream, count: float, total: float) -> float:
        """The first of `count` rewards, given their sum."""
        raise NotImplementedError

    def deviation(self, mean: float, variance: float, log_risk: float) -> float:
        """How far above or below its mean a sum of rewards with this total variance can get.

        Each side may fail with probability exp(−log_risk). `mean` is that of one reward.
        """
        raise NotImplementedError

    def tape_root(self, rng: Stream, count: float, mean: float) -> float:
        """The value at the root of a tape, which stands for the sum of `count` rewards."""
        return self.sample_sum(rng, count, mean)

    def tape_total(self, stored: float, count: float, mean: float) -> float:
        """The sum of `count` rewards, from what the tape stores for them."""
        return stored

    def tighten(
        self,
        bounds: Interval,
        pulls: tuple[int, int],
        node: tuple[int, int],
        totals: tuple[float, float],
    ) -> Interval:
        """Use what is certain about the rewards to tighten bounds on an arm's sample mean.

        They hold for a range of `pulls` in a `node` of the tape, whose ends have these `totals`.
        """
        lo, hi = bounds.lo, bounds.hi
        if self.lowest >= 0:  # The total then never falls.
            lo, hi = max(lo, totals[0] / pulls[1]), min(hi, totals[1] / pulls[0])
        return widened(lo, hi, False)

    # Thompson sampling leaps if the posterior is log-concave in some rising function of the mean,
    # here called the natural parameter. `posterior_tangent`, `posterior_shifted` and
    # `posterior_floor` then bound its tails. See docs/leap.md.

    def posterior_totals(self, posterior: Posterior) -> tuple[float, float]:
        """The total reward and the pulls, with the prior's share. Their ratio is the centre."""
        return posterior

    def posterior_tangent(self, posterior: Posterior, level: float) -> tuple[float, float]:
        """The natural parameter's density where the mean is `level`, and the slope of its log."""
        raise NotImplementedError

    def posterior_shifted(
        self, posterior: Posterior, level: float, shift: float
    ) -> tuple[float, float]:
        """Add `shift` to the natural parameter. Returns the mean, and the rise in log density."""
        raise NotImplementedError

    def posterior_floor(self, centres: Interval, pulls: float, depth: float) -> tuple[float, float]:
        """A level that is `depth` nats below the posterior's peak, for any of these centres.

        It also returns a bound on the mass under the tangent below that level.
        """
        raise NotImplementedError
