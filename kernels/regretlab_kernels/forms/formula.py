"""Policies that are declared by one function of an arm's statistics.

The function names the statistics that it wants. Its arguments with defaults are the parameters.
"""

import inspect
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

from regretlab_kernels.declarations import (
    REQUIRED,
    Computed,
    Parameter,
    PerArm,
    compiled_call,
    constant,
)
from regretlab_kernels.family import RewardFamily
from regretlab_kernels.jit import Column, Number, any_lane, first_lane, jitable, where
from regretlab_kernels.numerics.elementary import log_of_positive
from regretlab_kernels.parameters import Real, cached
from regretlab_kernels.policy import FirstPulls, Policy, Pull

Formula = Callable[..., Any]

# What a formula can ask for, and how `score_at` finds it.
STATISTICS = {
    "mean": "mean",
    "pulls": "pulls",
    "variance": "variance",
    "inv_sqrt_pulls": "1 / math.sqrt(pulls)",
    "log_pulls": "math.log(pulls)",
    "best_mean": "best_mean",
    "t": "t",
    "arms": "float(self.arms)",
    "horizon": "self.horizon",
    "sigma": "self.family.of_arm(k).sigma",
    "family": "self.family.of_arm(k)",
    "rng": "self.rng",
}
# These change only when the arm is pulled, so stepping stores them.
STORED = ("mean", "variance", "inv_sqrt_pulls", "log_pulls")


class InvalidScore(ArithmeticError):
    """A formula's value cannot be used. The arguments are (value, mean, pulls, t)."""


class ByFormula(Policy):
    """What all policies share that are declared by a formula."""

    statistics: ClassVar[dict[str, str]]  # what the formula can ask for, with the code for each
    formula: ClassVar[Any]
    options: ClassVar[dict[str, Any]]  # as they were given to the decorator
    uses_best_mean: ClassVar[bool]

    def mean_of_arm(self, k: int) -> Number:
        """The mean that an error message shows."""
        return self.rewards[k] / self.pulls[k]

    def check_scores(self, scores: Column, t: int) -> None:
        """With `checks_scores`, this is replaced by `refuse_invalid_scores`."""

    def refuse_invalid_scores(self, scores: Column, t: int) -> None:
        total = 0.0
        for k in range(self.arms):
            total += abs(scores[k])
        if any_lane(total != total):
            for k in range(self.arms):
                self.refuse_score(scores[k] != scores[k], scores[k], k, t)

    def refuse_score(self, invalid: Any, score: Number, k: int, t: int) -> None:
        if any_lane(invalid):
            mean, pulls = self.mean_of_arm(k), self.pulls[k]
            found = (
                first_lane(invalid, score),
                first_lane(invalid, mean),
                first_lane(invalid, pulls),
            )
            raise InvalidScore(found[0], found[1], found[2], t)

    @classmethod
    @cached
    def wanted(cls) -> set[str]:
        """The statistics that the formula asks for."""
        arguments = inspect.signature(cls.formula).parameters.values()
        return {each.name for each in arguments if each.default is REQUIRED}

    @classmethod
    @cached
    def parameters(cls) -> list[Parameter]:
        # The prefix keeps a user's names apart from those of the policy's state.
        own = [
            Parameter(each.name, f"parameter_{each.name}", _annotation(each), each.default)
            for each in inspect.signature(cls.formula).parameters.values()
            if each.default is not REQUIRED
        ]
        # A formula can give another default to a parameter of its form, such as `ridge`.
        inherited = {each.name: each for each in super().parameters()}
        for each in own:
            inherited[each.name] = replace(inherited.get(each.name, each), default=each.default)
        return list(inherited.values())

    @classmethod
    def constants(cls) -> dict[str, Computed]:
        horizon = {"horizon": constant(lambda horizon: float(horizon))}
        return super().constants() | (horizon if "horizon" in cls.wanted() else {})

    @classmethod
    @cached
    def for_family(cls, family: type[RewardFamily], given: tuple[str, ...] = ()) -> type[Policy]:
        declared: Any = super().for_family(family, given)
        return (
            declared.build_class(family().is_bounded())
            if hasattr(declared, "formula")
            else declared
        )

    @classmethod
    def build_class(cls, bounded: bool) -> type[Policy]:
        """A subclass with the state and the methods that the formula needs."""
        raise NotImplementedError

    @classmethod
    def with_members(cls, members: dict[str, Any], *bases: type) -> type[Policy]:
        checks = {"check_scores": cls.refuse_invalid_scores} if cls.checks_scores else {}
        return type(cls.__name__, (cls, *bases), members | checks)

    @classmethod
    def leap_obstacle(cls, family: type[RewardFamily], assumed: type[RewardFamily]) -> str | None:
        if "rng" in cls.wanted():
            return "its formula is random"
        if "variance" in cls.wanted() and not family.binary:
            return "it uses the variance, which a leap knows only for Bernoulli arms"
        return None

    @classmethod
    def call(cls, head: str, expressions: dict[str, str], **known: Any) -> Formula:
        """A method that calls the formula, with these expressions in place of the usual ones."""
        fields = {each.name: f"self.{each.field}" for each in cls.parameters()}
        statistics = {name: (cls.statistics | expressions)[name] for name in cls.wanted()}
        return compiled_call(head, _compiled(cls.formula), fields | statistics, math=math, **known)


class FormulaPolicy(ByFormula, FirstPulls):
    """A formula of one arm's own pulls and rewards."""

    statistics = STATISTICS
    symmetric = True
    can_forget = True

    # `build_class` makes the next three methods from the formula.

    def score_of(self, k: Number, best_mean: Number, t: Number) -> Number:
        """The formula's value for an arm, from its stored statistics."""
        raise NotImplementedError

    def score_at(
        self, k: Number, mean: Number, pulls: Number, variance: Number, best_mean: Number, t: Number
    ) -> Number:
        raise NotImplementedError

    def store_statistics(self, t: int, pull: Pull) -> Number:
        """Returns the arm's variance, or 0 if that is not stored."""
        raise NotImplementedError

    def learn(self, t: int, pull: Pull) -> None:
        self.store_statistics(t, pull)

    def largest_mean(self: Any) -> Number:
        best = -math.inf
        for k in range(self.arms):
            best = max(best, self.mean[k])
        return best

    @classmethod
    def scoring_class(cls) -> tuple[type[Policy], set[str]]:
        """The class whose methods play this formula, and the statistics that they need stored."""
        raise NotImplementedError

    @classmethod
    @cached
    def build_class(cls, bounded: bool) -> type[Policy]:
        wanted, (scoring, stored) = cls.wanted(), cls.scoring_class()
        state = [name for name in STORED if name in stored]
        if "variance" in stored:
            state += ["squares"] if bounded else ["squares", "first_rewards"]
        members = {
            "__annotations__": dict.fromkeys(state, PerArm),
            "uses_best_mean": "best_mean" in wanted,
            "score_of": cls.call("self, k, best_mean, t", cls.stored_statistics()),
            "score_at": cls.call("self, k, mean, pulls, variance, best_mean, t", {}),
            "store_statistics": _storing(stored, bounded),
        }
        return cls.with_members(members | cls.extra_methods(), scoring)

    @classmethod
    def extra_methods(cls) -> dict[str, Any]:
        """Further methods that a subclass makes from the formula."""
        return {}

    @classmethod
    def call_for_leaping(cls) -> Formula:
        # Leaping derives the variance from the mean, which holds only for rewards of 0 and 1.
        variance = {"variance": "max(mean - mean**2, 0.0)"}
        return cls.call("self, k, mean, pulls, best_mean, t", variance)

    @classmethod
    def stored_statistics(cls) -> dict[str, str]:
        return {name: f"self.{name}[k]" for name in (*STORED, "pulls")}


def declare(form: type[ByFormula], formula: Any, options: dict[str, Any]) -> Any:
    """Make the policy of a formula, as its attribute `policy`. The function itself is unchanged."""
    if formula is None:  # The decorator was called with options alone.
        return lambda formula: declare(form, formula, options)
    if formula is None:  # The decorator was called with its options only.
        return lambda formula: declare(form, formula, options)
    if not hasattr(formula, "__code__"):  # A sweep explains why this cannot be a policy.
        return formula
    members = {"name": formula.__name__.strip("<>"), "__doc__": formula.__doc__}
    members |= {name: value for name, value in options.items() if value is not None}
    made: Any = type("Policy", (form,), members | {"formula": staticmethod(formula)})
    made.uses_family |= "family" in made.wanted()
    made.uses_sigma |= "sigma" in made.wanted()
    made.options = options
    formula.policy = made
    return formula


@cached
def _compiled(formula: Formula) -> Formula:
    return jitable(formula)


def _annotation(argument: inspect.Parameter) -> Any:
    plain = argument.annotation in (REQUIRED, float)
    return Real if plain else argument.annotation


def _storing(stored: set[str], bounded: bool) -> Callable[[Any, int, Pull], Number]:
    mean, variance, inv_sqrt_pulls, log_pulls = (name in stored for name in STORED)

    def store_statistics(self: Any, t: int, pull: Pull) -> Number:
        arm, average, spread = pull.arm, pull.rewards / pull.pulls, 0.0
        if mean:
            self.mean[arm] = average
        if inv_sqrt_pulls:
            self.inv_sqrt_pulls[arm] = 1 / math.sqrt(pull.pulls)
        if log_pulls:
            self.log_pulls[arm] = log_of_positive(pull.pulls)
        if variance:
            # Squares are taken about the first reward, so that a large mean costs no digits. For
            # rewards in [0, 1] they are taken about 0, so that arms with equal totals tie exactly.
            origin = 0.0
            if not bounded:
                origin = where(pull.pulls == 1, pull.reward, self.first_rewards[arm])
                self.first_rewards[arm] = origin
            self.squares[arm] = square = self.squares[arm] + (pull.reward - origin) ** 2
            self.variance[arm] = spread = max(square / pull.pulls - (average - origin) ** 2, 0.0)
        return spread

    return store_statistics
