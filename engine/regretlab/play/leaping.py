"""Stepping a range of runs up to the hand-over round, and leaping from there."""

from collections.abc import Sequence

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.play.control import Control
from regretlab.play.kernels import MeanChanges, Request, Totals
from regretlab.play.route import route
from regretlab.play.stepping import step


def step_then_leap(
    cell: Cell,
    runs: range,
    horizons: Sequence[int],
    control: Control,
    *,
    changes: MeanChanges | None = None,
    hand_over: float | None = None,
) -> Totals:
    """`hand_over` replaces the cell's own. It is 0, or a round after every arm's first pull."""
    hand_over = route(cell).hand_over if hand_over is None else hand_over
    early = [horizon for horizon in horizons if horizon <= hand_over]
    late = horizons[len(early) :]
    if not late:
        return step(cell, runs, horizons, control, changes=changes)
    if not hand_over:
        return leap(Request(cell, runs, horizons, control, changes))
    shares = control.divided([1, 1])  # The hand-over is where the two cost about the same.
    stepped = step(cell, runs, sorted({*early, int(hand_over)}), next(shares), changes=changes)
    leapt = leap(Request(cell, runs, late, next(shares), changes), int(hand_over), stepped)
    leapt.extras[:] += stepped.extras[-1]  # Each kernel has counted the regret of its own rounds.
    pairs = zip(stepped, leapt, strict=True)
    return Totals(*(np.concatenate([first[: len(early)], rest]) for first, rest in pairs))


def leap(request: Request, rounds: int = 0, stepped: Totals | None = None) -> Totals:
    """Carry on from the last checkpoint of `stepped`, which was after so many rounds."""
    from regretlab_kernels.drivers.leap import HandOver, leap_kernel, tape_memory
    from regretlab_kernels.leap import bandit

    instance, policy = request.cell.instance, request.cell.policy
    handed = HandOver(
        rounds,
        request.reordered(stepped.pulls[-1].copy()) if stepped else np.empty((0, 0), np.int64),
        request.reordered(stepped.rewards[-1].copy()) if stepped else np.empty((0, 0)),
        request.key("leapt rewards", instance, policy),
        request.key("leapt coins", instance, policy),
        bandit.LOG_RISK,
        request.cell.hand_over_rule,
    )
    return request.play(
        leap_kernel,
        leaping=True,
        more_arguments=lambda layout: (handed, *tape_memory(layout, instance.size)),
    )
