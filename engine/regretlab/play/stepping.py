"""Playing a range of runs round by round."""

from collections.abc import Sequence

from regretlab.catalogue.cell import Cell
from regretlab.games.base import Totals
from regretlab.play.control import Control
from regretlab.play.kernels import NO_TILTS, Request, Tilting

FEWEST_RUNS_FOR_LANES = 3


def step(
    cell: Cell,
    runs: range,
    horizons: Sequence[int],
    control: Control,
    *,
    scores: bool = False,
    tilting: Tilting = NO_TILTS,
) -> Totals:
    """Play each run once, with a checkpoint at each horizon."""
    from regretlab_kernels.drivers.step import group_count, step_kernel

    request = Request(cell, runs, horizons, control, tilting, scores)
    return request.play(step_kernel, width=width_for(cell, len(runs)), groups=group_count)


def width_for(cell: Cell, runs: int) -> int:
    """How many of these runs are played together in a vector."""
    from regretlab_kernels.jit import WIDTH

    parts = cell.policy, cell.instance, cell.instance.family
    alone = any(part.one_run_at_a_time for part in parts) or runs < FEWEST_RUNS_FOR_LANES
    return 1 if alone else WIDTH
