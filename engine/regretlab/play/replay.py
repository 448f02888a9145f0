"""Playing runs again with a checkpoint after every round, and passing them on in stretches."""

import ctypes
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.play.control import Control
from regretlab.play.kernels import Request, Totals
from regretlab.play.stepping import width_for

_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)


class Stretch(NamedTuple):
    """Consecutive rounds of some runs. The next stretch overwrites its arrays."""

    rounds: range
    totals: Totals  # after each round
    pulls: dict[str, np.ndarray]  # arm, reward, told_reward and propensity, by round and run


def replay(
    cell: Cell,
    runs: range,
    rounds: range,
    control: Control,
    take: Callable[[Stretch], None],
    *,
    length: int,
    redraws: int = 0,
    scores: bool = False,
) -> None:
    """Give `take` the rounds, `length` at a time. Round 0 stands for the start of a run.

    More runs than one vector holds must fit in one stretch. A propensity that is not exact is
    estimated from `redraws` further choices, or is NaN without any.
    """
    from regretlab_kernels.drivers.replay import NOTED, Log, replay_kernel
    from regretlab_kernels.feedback.chances import watched

    width, arms = width_for(cell, len(runs)), cell.instance.size
    assert len(runs) <= width or len(rounds) <= length
    policy_class = watched(cell.policy.compiled_class(cell.instance))
    request = Request(
        cell, runs, rounds[:length], control, scores=scores, policy_class=policy_class
    )
    noted, errors = np.empty((len(request.checkpoints), len(runs), len(NOTED))), []
    arm_numbers = request.reordered(np.tile(np.arange(arms), (len(runs), 1)))
    starts = iter(range(0, len(rounds), length))

    def take_stretch(count: int) -> bool:
        """Returns whether to go on. An exception cannot pass through compiled code."""
        try:
            pulls: dict[str, Any] = {
                name: noted[:count, :, place] for place, name in enumerate(NOTED)
            }
            pulls["arm"] = pulls["arm"].astype(np.int64)
            if cell.hides_best_arm:
                pulls["arm"] = arm_numbers[np.arange(len(runs)), pulls["arm"]]
            totals = Totals(*(request.reordered(each[:count]) for each in request.totals))
            take(Stretch(rounds[next(starts) :][:count], totals, pulls))
        except BaseException as error:
            errors.append(error)
        return not errors

    log = Log(rounds[-1], redraws, request.key("redraws", cell.instance, cell.policy), noted)
    request.play(
        replay_kernel, width=width, more_arguments=lambda _: (log, _Callback(take_stretch))
    )
    if errors:
        raise errors[0]
