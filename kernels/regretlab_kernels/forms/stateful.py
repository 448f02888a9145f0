"""A policy whose state is whatever its `start` function returns. It plays one run at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class StatefulPolicy:
    start: Callable[..., Any]
    choose: Callable[..., Any]
    learn: Callable[..., Any]
    name: str | None

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """Choose an arm in plain Python, as a test might."""
        return self.choose(*arguments, **options)


def stateful_policy(
    start: Callable[..., Any],
    choose: Callable[..., Any],
    learn: Callable[..., Any],
    *,
    name: str | None = None,
) -> StatefulPolicy:
    """Declare a policy with any state, from three functions that Numba can compile.

    Each function names the arguments that it wants. All can have `rng`, `arms`, `horizon`,
    `sigma`, and on a linear instance `actions`. Arguments with defaults are parameters, and can be
    swept. Such a policy plays one run at a time. A subclass of `Policy` is several times faster.

    Parameters
    ----------
    start : function
        Returns a run's state.
    choose : function
        Returns an arm. It can also ask for `state`, `t` and `scores`.
    learn : function
        Changes the state in place. It can also ask for `state`, `t`, `arm` and `reward`.
    name : str, optional
        The policy's name. By default it is that of the variable that holds it.

    Returns
    -------
    StatefulPolicy
        An object that can stand in a sweep's `policies`.

    Examples
    --------
    >>> import numpy as np, regretlab
    >>> def start(arms):
    ...     return np.zeros(arms)
    >>> def choose(state):
    ...     return np.argmin(state)
    >>> def learn(state, arm, reward):
    ...     state[arm] += 1 - reward
    >>> fewest_losses = regretlab.stateful_policy(start, choose, learn)
    >>> arms = {"kind": "bernoulli", "means": [0.0, 1.0]}
    >>> sweep = {"instances": [arms], "policies": [fewest_losses], "horizons": 100, "runs": 8}
    >>> regretlab.run(sweep).summary()[0]["sample_mean"]
    1.0
    """
    return StatefulPolicy(start, choose, learn, name)
