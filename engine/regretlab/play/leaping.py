"""Stepping a range of runs up to the hand-over round, and leaping from there."""

from collections.abc import Sequence

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.games.base import Totals
from regretlab.play.control import Control
from regretlab.play.kernels import NO_TILTS, Request, Tilting
from regretlab.play.route import route
from regretlab.play.stepping import step


def step_then_leap(
    cell: Cell,
    runs: range,
    horizons: Sequence[int],
    control: Control,
    *,
    tilting: Tilting = NO_TILTS,
    hand_over: float | None = None,
) -> Totals:
    """`hand_over` replaces the cell's own. It is 0, or a round after every arm's first pull."""
    hand_over = route(cell).hand_over if hand_over is None else hand_over
    early = [horizon for horizon in horizons if horizon <= hand_over]
    late = horizons[len(early) :]
    if not late:
        return step(cell, runs, horizons, control, tilting=tilting)
    if not hand_over:
        return leap(Request(cell, runs, horizons, control, tilting))
    shares = control.divided([1, 1])  # The hand-over is where the two cost about the same.
    stepped = step(cell, runs, sorted({*early, int(hand_over)}), next(shares), tilting=tilting)
    leapt = leap(Request(cell, runs, late, next(shares), tilting), int(hand_over), stepped)
    leapt.extras[:] += stepped.extras[-1]  # Each kernel has counted the regret of its own rounds.
    pairs = zip(stepped, leapt, strict=True)
    return Totals(*(np.concatenate([first[: len(early)], rest]) for first, rest in pairs))


def leap(request: Request, rounds: int = 0, stepped: Totals | None = None) -> Totals:
    """Carry on from the last checkpoint of `stepped`, which was after so many rounds."""
    from regretlab_kernels.drivers.leap import HandOver, leap_kernel, tape_memory
    from regretlab_kernels.leap import bandit

    instance, policy = request.cell.instance, request.cell.policy
    left = request.tilting.work_left
    handed = HandOver(
        rounds,
        request.reordered(stepped.pulls[-1].copy()) if stepped else np.empty((0, 0), np.int64),
        request.reordered(stepped.rewards[-1].copy()) if stepped else np.empty((0, 0)),
        stepped.extras[-1] if stepped else np.empty((0, 0, 0)),
        request.key("leapt rewards", instance, policy),
        request.key("leapt coins", instance, policy),
        bandit.LOG_RISK,
        left if len(left) else np.full(len(request.runs), np.iinfo(np.int64).max),
    )
    return request.play(
        leap_kernel,
        leaping=True,
        more_arguments=lambda layout: (handed, *tape_memory(layout, instance.size)),
    )
