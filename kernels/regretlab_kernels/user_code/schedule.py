"""Changing means from a user's function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import types

from regretlab_kernels.declarations import Parameter, compiled_call
from regretlab_kernels.environments.changing import MeansFunction
from regretlab_kernels.jit import flat, jitable
from regretlab_kernels.user_code.forms import kinds_of
from regretlab_kernels.user_code.trials import result_type, wrong_result

ARGUMENTS = ("t", "arm", "arms", "horizon")


def mean_schedule(function: Callable[..., Any]) -> Callable[..., Any]:
    """Declare how the arms' means change, for the `schedule` of a stochastic instance.

    Parameters
    ----------
    function : function
        Returns the mean of one arm in one round. It can ask for `t` (the rounds played before that
        one), `arm`, `arms` and `horizon`. Its other arguments have defaults, and are parameters of
        the instance.

    Returns
    -------
    function
        The same function, which still works in plain Python.

    Examples
    --------
    >>> import regretlab
    >>> @regretlab.mean_schedule
    ... def take_turns(t, arm, period=10):
    ...     return 0.75 if t // period % 2 == arm else 0.25
    >>> arms = {"kind": "bernoulli", "schedule": take_turns, "arms": 2}
    >>> sweep = {"instances": [arms], "policies": ["fixed-arm"], "horizons": 100, "runs": 8}
    >>> regretlab.run(sweep, quiet=True).summary()[0]["mean"]
    25.0
    """
    vars(function)["form"] = "mean_schedule"
    return function


@dataclass(frozen=True)
class UserSchedule:
    function: Callable[..., Any]
    parameters: Sequence[Parameter]
    whole: bool  # The function is given ints, and not floats.

    def try_with(self, _: str) -> None:
        given = types.Tuple(list(kinds_of(self.parameters).values()))
        result = result_type(self._call(), [*[types.int64] * len(ARGUMENTS), given])
        if not isinstance(result, types.Integer | types.Float):
            raise wrong_result(self.function, result, "one number, the mean")

    def environment(self) -> type[MeansFunction]:
        call = jitable(self._call())

        def scheduled_mean(self: Any, t: int, k: int) -> float:
            return call(t, k, self.arms, self.horizon, self.given)

        return type("ScheduledMeans", (MeansFunction,), {"scheduled_mean": scheduled_mean})

    def tabulating_kernel(self) -> Callable[[Any], None]:
        """A kernel that fills an array with a row of means for each of some rounds."""
        call = jitable(self._call())

        def tabulate(arguments: tuple[np.ndarray, np.ndarray, int, tuple[Any, ...]]) -> None:
            out, rounds, horizon, given = flat(arguments)
            arms = len(out) // len(rounds)
            for row in range(len(rounds)):
                for k in range(arms):
                    out[row * arms + k] = call(rounds[row], k, arms, horizon, given)

        return tabulate

    def _call(self) -> Callable[..., Any]:
        passed = {name: name if self.whole else f"float({name})" for name in ARGUMENTS}
        passed |= {each.name: f"given[{place}]" for place, each in enumerate(self.parameters)}
        return compiled_call(", ".join([*ARGUMENTS, "given"]), self.function, passed)
