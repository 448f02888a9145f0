"""Playing one policy in memory on Bernoulli instances, for `audit` and `reasonable`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from regretlab import api
from regretlab.catalogue.cell import Task
from regretlab.common.messages import duration
from regretlab.errors import RegretlabError
from regretlab.games import GAMES
from regretlab.results import Results
from regretlab.running.pilot import total_seconds
from regretlab.sweep.entries import policy_item
from regretlab.sweep.grid import Grid
from regretlab.sweep.sweep import Sweep

PolicyLike = str | Callable[..., Any] | Mapping[str, Any]  # as an item of a sweep's `policies`

MAX_SECONDS = 24 * 3600


def play_policy(
    policy: PolicyLike,
    instances: Sequence[Sequence[float]],
    horizons: Sequence[int],
    repeats: int = 1,
    **settings: Any,
) -> Results:
    """Play the policy on each list of means, and return the cells in that order.

    `repeats` is how many such calls the caller will make. It is for the estimate of the total time.
    """
    _check(policy)
    listed = [
        {"kind": "bernoulli", "means": list(means), "label": f"instance {index}"}
        for index, means in enumerate(instances)
    ]
    sweep = {"policies": [policy], "instances": listed, "horizons": list(horizons), **settings}
    sweep["tilted_runs"] = 0  # The callers read the plain rows only.
    cells = Grid(Sweep.of(sweep)).cells()
    if [cell.horizons[-1] for cell in cells] != [horizons[-1]] * len(instances):
        raise RegretlabError("this takes one policy, with no swept parameter and no max_horizon")
    tasks = [Task(cell, range(cell.runs), cell.horizons) for cell in cells]
    if (seconds := repeats * total_seconds(tasks)) > MAX_SECONDS:
        raise RegretlabError(
            f"this would take about {duration(seconds)} on one thread; lower the runs, the horizon "
            "or the number of arms"
        )
    return api.run(sweep)


def _check(policy: PolicyLike) -> None:
    """Refuse a policy that the lower bound does not cover, in words that mention no sweep."""
    item = policy_item(policy, "policy", Path())
    game = GAMES[item.model.game]
    if not (game.has_pulls and game.has_regret_curve):
        raise RegretlabError(
            f"the lower bound is about regret on bandit arms, which is not {item.name}'s game; "
            "give a policy that minimises it"
        )
    entry = next(item.expand()).entry
    if entry.declared.has_full_information():
        raise RegretlabError(
            f"{entry.name} sees every arm's reward, and the lower bound is for policies that see "
            "only their own; give a bandit policy"
        )
