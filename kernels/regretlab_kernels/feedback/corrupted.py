"""Rewards that are changed before the policy is told. Regret stays that of the true arms."""

import math
from collections.abc import Callable
from typing import Any

from regretlab_kernels.declarations import PerRun, compiled_call
from regretlab_kernels.environment import Feedback
from regretlab_kernels.feedback.totals import Told
from regretlab_kernels.jit import Number, any_lane, first_lane, jitable, where
from regretlab_kernels.parameters import Moderate, NonNegative, Probability, argument_names, cached
from regretlab_kernels.policy import Pull

# What a corruption can ask for, and where the feedback finds it.
ARGUMENTS = {
    "reward": "pull.reward",
    "arm": "pull.arm",
    "t": "float(t)",
    "mean": "self.environment.true_means[pull.arm]",
    "best_mean": "self.best_mean()",
    "spent": "self.spent",
    "rng": "self.environment.rng",
}


def corruption(function: Callable[..., Any]) -> Callable[..., Any]:
    """Declare what a policy is told in place of a reward, for the `corruption` of an instance.

    Parameters
    ----------
    function : function
        Returns the reward to tell. It can ask for the true `reward`, the `arm` and its `mean`,
        `best_mean`, `t` (the rounds played before this one), `rng`, and `spent`, the sum so far of
        |told − true|. Its other arguments have defaults, and are parameters of the instance.

    Returns
    -------
    function
        The same function, which still works in plain Python.

    Examples
    --------
    >>> import regretlab
    >>> @regretlab.corruption
    ... def flip(reward, spent, budget=10.0):
    ...     return regretlab.where(spent < budget, 1 - reward, reward)
    >>> arms = {"kind": "bernoulli", "means": [1.0, 0.0], "corruption": flip, "budget": 100}
    >>> sweep = {"instances": [arms], "policies": ["greedy"], "horizons": 100, "runs": 8}
    >>> regretlab.run(sweep, quiet=True).summary()[0]["sample_mean"]
    99.0
    """
    vars(function)["form"] = "corruption"
    return function


@corruption
def suppress(
    reward: Number, mean: Number, best_mean: Number, spent: Number, budget: NonNegative
) -> Number:
    return where((mean == best_mean) & (spent < budget), 0.0, reward)


@corruption
def outliers(reward: Number, rng: Any, rate: Probability, value: Moderate) -> Number:
    return where(rng.random() < rate, value, reward)


BUILT_IN = {each.__name__: each for each in (suppress, outliers)}


class InvalidCorruption(ArithmeticError):
    """The arguments are the corrupted reward, t, and the two ends of the range that it left."""


class _Corrupted(Told):
    given: tuple[Any, ...]  # the function's parameters

    spent: PerRun
    last_told: PerRun

    def tell(self: Any, policy: Any, t: int, pull: Pull) -> None:
        self.last_told = self.corrupt(t, pull)
        told = self.last_told
        invalid = (told != pull.reward) & ~((told >= self.least) & (told <= self.most))
        if any_lane(invalid):
            raise InvalidCorruption(first_lane(invalid, told), t, self.least, self.most)
        self.spent += abs(told - pull.reward)
        self.pass_on(policy, t, Pull(pull.arm, told, pull.pulls, pull.rewards))

    def told_reward(self, pull: Pull) -> Number:
        return self.last_told

    def best_mean(self) -> Number:
        best = -math.inf
        for k in range(self.arms):
            best = max(best, self.environment.true_means[k])
        return best


@cached
def corrupted(feedback: type[Told], function: Callable[..., Any]) -> type[Feedback]:
    """The same feedback, with the function applied to each reward first."""
    from regretlab_kernels.user_code import stream_methods  # noqa: F401  (It extends `rng`.)

    own = [name for name in argument_names(function) if name not in ARGUMENTS]
    passed = ARGUMENTS | {name: f"self.given[{place}]" for place, name in enumerate(own)}
    call = compiled_call("self, t, pull", jitable(function), passed)
    members = {"corrupt": call, "pass_on": feedback.tell}
    return type(f"Corrupted{feedback.__name__}", (_Corrupted, feedback), members)
