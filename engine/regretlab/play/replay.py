"""Playing runs again with a checkpoint after every round, and passing them on in stretches."""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.games.base import Totals
from regretlab.play.control import Control
from regretlab.play.kernels import Request
from regretlab.play.stepping import width_for

_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)


class Stretch(NamedTuple):
    """Consecutive rounds of some runs. The next stretch overwrites its arrays."""

    rounds: range
    totals: Totals  # after each round
    pulls: dict[str, np.ndarray]  # what is known of each pull, such as its arm, by round and run


@dataclass(frozen=True)
class Replay:
    """More runs than one vector holds must fit in one stretch."""

    cell: Cell
    runs: range
    length: int  # of a stretch
    redraws: int = 0  # to estimate a propensity that is not exact. Without any, it is NaN.
    scores: bool = False
    all_actions: bool = False

    def play(self, rounds: range, control: Control, take: Callable[[Stretch], None]) -> None:
        """Give `take` each stretch of these rounds. Round 0 stands for the start of a run."""
        # Redraws cost time even where they are not needed, so they wait for the first NaN.
        if rest := self._play(rounds, control, take, 0):
            self._play(rest, control, take, self.redraws)

    def _play(
        self, rounds: range, control: Control, take: Callable[[Stretch], None], redraws: int
    ) -> range:
        """Returns the rounds that need more redraws."""
        from regretlab_kernels.drivers.replay import NOTED, Log, replay_kernel
        from regretlab_kernels.feedback.chances import watched

        cell, runs, instance = self.cell, self.runs, self.cell.instance
        width, first, errors = width_for(cell, len(runs)), rounds[: self.length], []
        assert len(runs) <= width or first == rounds
        policy_class = watched(cell.policy.compiled_class(instance))
        request = Request(cell, runs, first, control, scores=self.scores, policy_class=policy_class)
        noted = np.empty(
            (len(first), len(runs), len(NOTED) + feature_values(cell, self.all_actions))
        )

        def take_stretch(count: int) -> bool:
            """Returns whether to go on. An exception cannot pass through compiled code."""
            nonlocal rounds
            try:
                pulls = _pulls(request, NOTED, noted[:count])
                if redraws < self.redraws and np.isnan(pulls["propensity"]).any():
                    return False
                totals = Totals(*(request.reordered(each[:count]) for each in request.totals))
                take(Stretch(rounds[:count], totals, pulls))
                rounds = rounds[count:]
            except BaseException as error:
                errors.append(error)
            return not errors

        log = Log(rounds[-1], redraws, request.key("redraws", instance, cell.policy), noted)
        more = log, _Callback(take_stretch)
        request.play(replay_kernel, width=width, more_arguments=lambda _: more)
        if errors:
            raise errors[0]
        return rounds


def feature_values(cell: Cell, all_actions: bool) -> int:
    """How many features are noted in each round."""
    return cell.instance.feature_count * (1 + all_actions * cell.instance.size)


def _pulls(request: Request, names: Sequence[str], noted: np.ndarray) -> dict[str, np.ndarray]:
    instance, runs = request.cell.instance, len(request.runs)
    pulls = {name: noted[..., place] for place, name in enumerate(names)}
    pulls["arm"] = arms = noted[..., 0].astype(np.int64)
    if request.cell.hides_best_arm:
        numbers = request.reordered(np.tile(np.arange(instance.size), (runs, 1)))
        pulls["arm"] = numbers[np.arange(runs), arms]
    if dimension := instance.feature_count:
        actions = noted[..., len(names) :].reshape(len(noted), runs, -1, dimension)
        pulls |= {"action": actions[:, :, 0], "actions": actions[:, :, 1:]}
    return pulls
