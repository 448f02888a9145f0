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
    # Redraws cost time even where they are not needed, so they start at the first stretch with a NaN.
    for count in dict.fromkeys((0, redraws)):
        if rounds:
            request = _request(cell, runs, rounds[:length], control, scores)
            rounds = _play(request, rounds, take, count, stops_at_nan=count < redraws)


def _request(cell: Cell, runs: range, rounds: range, control: Control, scores: bool) -> Request:
    from regretlab_kernels.feedback.chances import watched

    policy_class = watched(cell.policy.compiled_class(cell.instance))
    return Request(cell, runs, rounds, control, scores=scores, policy_class=policy_class)


def _play(
    request: Request,
    rounds: range,
    take: Callable[[Stretch], None],
    redraws: int,
    *,
    stops_at_nan: bool,
) -> range:
    """Returns the rounds that it has not passed on."""
    from regretlab_kernels.drivers.replay import NOTED, Log, replay_kernel

    cell, runs, length = request.cell, request.runs, len(request.checkpoints)
    width, errors = width_for(cell, len(runs)), []
    assert len(runs) <= width or len(rounds) == length
    noted = np.empty((length, len(runs), len(NOTED)))
    arm_numbers = request.reordered(np.tile(np.arange(cell.instance.size), (len(runs), 1)))

    def take_stretch(count: int) -> bool:
        """Returns whether to go on. An exception cannot pass through compiled code."""
        nonlocal rounds
        try:
            pulls: Any = {name: noted[:count, :, place] for place, name in enumerate(NOTED)}
            if stops_at_nan and np.isnan(pulls["propensity"]).any():
                return False
            pulls["arm"] = pulls["arm"].astype(np.int64)
            if cell.hides_best_arm:
                pulls["arm"] = arm_numbers[np.arange(len(runs)), pulls["arm"]]
            totals = Totals(*(request.reordered(each[:count]) for each in request.totals))
            take(Stretch(rounds[:count], totals, pulls))
            rounds = rounds[count:]
        except BaseException as error:
            errors.append(error)
        return not errors

    log = Log(rounds[-1], redraws, request.key("redraws", cell.instance, cell.policy), noted)
    request.play(
        replay_kernel, width=width, more_arguments=lambda _: (log, _Callback(take_stretch))
    )
    if errors:
        raise errors[0]
    return rounds
