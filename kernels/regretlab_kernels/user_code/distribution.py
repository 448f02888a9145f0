"""A reward family from a user's function."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from regretlab_kernels.declarations import Parameter, compiled_call, constant
from regretlab_kernels.family import RewardFamily
from regretlab_kernels.jit import (
    Number,
    any_lane,
    columns,
    constructor,
    first_lane,
    flat,
    jitable,
    lane_numbers,
)
from regretlab_kernels.random.streams import STATE_WORDS, Key, Stream, open_stream

_LARGEST = 1e150  # The square of a reward must be finite.


def reward_distribution(function: Callable[..., Any]) -> Callable[..., Any]:
    """Declare a family of rewards, which can then be the `kind` of an instance.

    Regret is computed from the stated means. So each arm is sampled before the run, and the sweep
    is refused if the function's mean is significantly another.

    Parameters
    ----------
    function : function
        Draws one reward. It asks for `rng` and `mean`. Its other arguments have defaults, and are
        parameters of the instance.

    Returns
    -------
    function
        The same function, which still works in plain Python.

    Examples
    --------
    >>> import regretlab
    >>> @regretlab.reward_distribution
    ... def two_point(rng, mean, width=0.5):
    ...     return mean + regretlab.where(rng.random() < 0.5, width, -width)
    >>> arms = {"kind": two_point, "means": [1.0, 0.8]}
    >>> policy = {"name": "ucb1", "sigma": 0.5}
    >>> regretlab.run({"instances": [arms], "policies": [policy], "horizons": 100, "runs": 8})
    <Results 'sweep': 1 cell, 8 rows>
    """
    vars(function)["form"] = "reward_distribution"
    return function


class InvalidReward(ArithmeticError):
    """The arguments are the reward, the arm's mean, and the two ends of the range that it left."""


class UserFamily(RewardFamily):
    """A family whose range is known only from a sample, so every reward is checked."""

    least: float = constant(lambda needed_range: max(needed_range[0], -_LARGEST))
    most: float = constant(lambda needed_range: min(needed_range[1], _LARGEST))

    def assumed(self) -> RewardFamily:
        return RewardFamily()

    def draw(self, rng: Stream, mean: Number) -> Number:
        raise NotImplementedError

    def sample(self, rng: Stream, mean: Number) -> Number:
        reward = 0 * mean + self.draw(rng, mean)  # The sum has lanes even if the draw has none.
        invalid = (reward < self.least) | (reward > self.most) | (reward != reward)
        if any_lane(invalid):
            found = first_lane(invalid, reward), first_lane(invalid, mean)
            raise InvalidReward(found[0], found[1], self.least, self.most)
        return reward


def user_family(
    name: str, function: Callable[..., Any], parameters: Sequence[Parameter], **attributes: Any
) -> type[UserFamily]:
    own = [replace(each, field=f"parameter_{each.name}") for each in parameters]
    passed = {"rng": "rng", "mean": "mean"} | {each.name: f"self.{each.field}" for each in own}
    members = {
        "name": name,
        "parameters": classmethod(lambda cls: own),
        "draw": compiled_call("self, rng, mean", jitable(function), passed),
    }
    return type("UserFamily", (UserFamily,), members | attributes)


def sampling_kernel(family: type[RewardFamily], width: int) -> Callable[[Any], None]:
    """A kernel that fills an array with rewards of one mean."""
    make_family = constructor(family, family.fields())

    def fill(arguments: tuple[np.ndarray, float, tuple[Any, ...], np.ndarray, Key]) -> None:
        out, mean, values, words, key = flat(arguments)
        rewards = columns(out, 0, len(out) // width, 1, width)[0]
        rng, lanes = columns(words, 0, STATE_WORDS, 1, width)[0], lane_numbers(rewards[0])
        open_stream(rng, key, lanes)
        for row in range(len(rewards)):
            rewards[row] = make_family((values,)).sample(rng, 0 * lanes + mean)

    return fill


ANY_REWARD = -math.inf, math.inf
