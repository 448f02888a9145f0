"""Playing a task: the game's driver gives totals, and the game turns them into rows."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from regretlab.catalogue.cell import Cell, Task
from regretlab.games import game_of
from regretlab.games.base import Totals
from regretlab.play.best_arm import sample
from regretlab.play.control import Control
from regretlab.play.leaping import step_then_leap
from regretlab.play.route import route
from regretlab.play.stepping import step
from regretlab.play.tilted import play_weighed
from regretlab.store.rows import SCHEMA, TILTED_SCHEMA, build_rows, repeated_text

DRIVERS: dict[str, Callable[..., Totals]] = {"step": step, "leap": step_then_leap, "sample": sample}
PER_ARM_COLUMNS = ("pulls", "rewards", "means")


def play(task: Task, control: Control) -> pa.Table:
    """The task's rows, ordered by horizon and then by run."""
    cell, runs, wanted = task.cell, task.runs, task.horizons
    if not cell.tuned:
        # A leap's draws can depend on where it has stopped, so it stops at every earlier horizon.
        stops = [horizon for horizon in cell.horizons if horizon <= wanted[-1]]
        rows = _play_once(cell, runs, stops, control)
        if len(stops) == len(wanted):
            return rows
        starts = (bisect_left(stops, horizon) * len(runs) for horizon in wanted)
        return pa.concat_tables(rows.slice(start, len(runs)) for start in starts)
    return pa.concat_tables(
        _play_once(replace(cell, horizons=(horizon,)), runs, [horizon], part)
        for horizon, part in zip(wanted, control.divided(wanted), strict=True)
    )


def _play_once(cell: Cell, runs: range, horizons: Sequence[int], control: Control) -> pa.Table:
    game = game_of(cell)
    if cell.pooled:
        totals, weights = play_weighed(cell, runs, horizons, control)
        columns = game.columns(cell, totals) | weights
    elif cell.policy.plays_alike(cell.instance):  # nothing is random, so one run serves for all
        one_run = game.columns(cell, DRIVERS[game.driver](cell, runs[:1], horizons, control))
        columns = {name: values.repeat(len(runs), axis=1) for name, values in one_run.items()}
    else:
        columns = game.columns(cell, DRIVERS[game.driver](cell, runs, horizons, control))
    if not cell.per_arm:
        columns |= dict.fromkeys(PER_ARM_COLUMNS)
    count, hand_over = len(horizons) * len(runs), route(cell).hand_over
    stepped = len(runs) * sum(horizon <= hand_over for horizon in horizons)
    shared = {
        "instance": repeated_text((cell.instance_label, count)),
        "policy": repeated_text((cell.policy_label, count)),
        "run": np.tile(np.arange(runs.start, runs.stop), len(horizons)),
        "horizon": np.repeat(horizons, len(runs)),
        "arms": np.full(count, cell.instance.size),
        "method": repeated_text(("step", stepped), ("leap", count - stepped)),
    }
    return build_rows(count, shared | columns, TILTED_SCHEMA if cell.tilted else SCHEMA)
