"""Playing a range of runs of best-arm identification, in blocks of pulls or round by round."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.games.base import Totals
from regretlab.games.best_arm import draws_blocks
from regretlab.play.control import Control
from regretlab.play.kernels import Request


def sample(cell: Cell, runs: range, horizons: Sequence[int], control: Control) -> Totals:
    """Play each run until it stops or reaches the last cap. Each live arm gets a score of 1."""
    request = Request(cell, runs, horizons, control, scores=True)
    return _eliminate(request) if draws_blocks(cell) else _play_to_stop(request, own_scores=False)


def traced(cell: Cell, run: int, horizons: Sequence[int], shown: range, control: Control) -> Totals:
    """Return one run's totals at each drop of arms, or in each round if it draws no blocks."""
    from regretlab_kernels.forms.elimination import with_log

    request = Request(cell, range(run, run + 1), horizons, control)
    if not draws_blocks(cell):
        rounds = range(shown.start - 1, shown.stop)
        return _play_to_stop(replace(request, checkpoints=rounds, scores=True), own_scores=True)
    arms, policy = cell.instance.size, with_log(cell.policy.compiled_class(cell.instance))
    log = np.zeros((min(len(shown), arms), 3, arms))
    values = {"log": log, "first_logged_sample": shown.start, "lines_logged": np.zeros(1, int)}
    _eliminate(replace(request, policy_class=policy, policy_values=values))
    request.reordered(log[:, :, None])
    pulls, rewards, live = log[log[:, 2].any(axis=1)].transpose(1, 0, 2)[:, :, None]
    return Totals(pulls, rewards, live[:0], live)


def _eliminate(request: Request) -> Totals:
    from regretlab_kernels.drivers.best_arm import elimination_kernel, elimination_memory

    instance = request.cell.instance
    assumed = request.cell.policy.assumed_family(instance)
    arms = range(instance.size if assumed.defines("of_arm") else 1)
    lowest, highest = request.cell.policy.needed_range(instance)
    facts = {
        "largest_sigma": max(assumed.of_arm(k).sigma for k in arms),
        "reward_range": highest - lowest,
    }
    request = replace(request, policy_values=request.policy_values | facts)
    memory = elimination_memory(instance.size)
    return request.play(elimination_kernel, more_arguments=lambda _: memory)


def _play_to_stop(request: Request, *, own_scores: bool) -> Totals:
    from regretlab_kernels.drivers.stopping import empty_slots, group_count, stopping_kernel
    from regretlab_kernels.jit import WIDTH

    def groups(layout: Any, arms: int) -> int:
        return group_count(layout, arms, len(request.runs))

    parts = request.cell.policy, request.cell.instance.family
    return request.play(
        stopping_kernel,
        width=1 if any(part.one_run_at_a_time for part in parts) else WIDTH,
        groups=groups,
        more_arguments=lambda layout: (
            empty_slots(layout, request.cell.instance.size, own_scores),
        ),
    )
