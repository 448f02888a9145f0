"""What a task costs, a rough guess of it, and the facts about a cell that decide it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from regretlab.catalogue.cell import Cell, Task
from regretlab.games import game_of
from regretlab.games.best_arm import draws_blocks
from regretlab.play.route import route
from regretlab.running.stopping import typical_samples

TASK_MEMORY = 32 * 2**20
SECONDS_PER_TASK = 4e-4  # to prepare a kernel's call, and to make a table of its output


class Cost(NamedTuple):
    """The time on one thread, and the size as Parquet, of any number of a task's runs."""

    per_run: float
    least: float = 0.0  # Runs that step share vector lanes, so a few cost as much as a dozen.
    bytes_per_row: float = 0.0
    slowest_run: float = 0.0  # It is given only where runs differ widely.
    first_rows: pa.Table | None = None  # The pilot finished these runs, so they can be saved.

    def seconds(self, runs: int) -> float:
        return SECONDS_PER_TASK + max(self.least, runs * self.per_run)

    def times(self, factor: float) -> "Cost":
        return Cost(self.per_run * factor, self.least * factor, self.bytes_per_row)


def memory_per_run(task: Task) -> int:
    """Bytes that a run's rows take while they are made. Every arm counts, even without per_arm."""
    cell = task.cell
    labels = len(cell.instance_label) + len(cell.policy_label)
    return len(task.horizons) * (100 + labels + 24 * cell.instance.size)


def rough_cost(task: Task) -> Cost:
    """An order of magnitude, which ranks tasks and scales one task's measurement to another."""
    cell, arms = task.cell, task.cell.instance.size
    last = math.inf if always_steps(cell) else max(4 * auto_hand_over(cell), 1000)
    last = typical_samples(cell)[0] if stops_by_itself(cell) else last
    rounds = sum(min(horizon, last) for horizon in run_lengths(task))
    seconds = 2e-9 * (arms + 1) * (rounds + 20 * len(task.horizons))
    lanes = 12 if uses_lanes(cell) and len(task.runs) > 2 else 1
    return Cost(seconds, lanes * seconds, 4 + 4 * arms * cell.per_arm)


def worst_guess(task: Task) -> float:
    """The same in seconds, if no round can be skipped and a user's code is slow."""
    cell, slowness = task.cell, 1000 if is_plugin(task.cell) else 1
    rounds = sum(run_lengths(task)) + 20 * len(task.horizons)
    return 2e-9 * slowness * (cell.instance.size + 1) * rounds * len(task.runs)


def run_lengths(task: Task) -> Sequence[int]:
    return task.horizons if task.cell.tuned else task.horizons[-1:]


def auto_hand_over(cell: Cell) -> float:
    """The round from which leaping pays, whatever method was asked for."""
    return 0 if draws_blocks(cell) else route(replace(cell, method="auto")).hand_over


def learning_rounds(cell: Cell) -> float:
    """The rounds that the policy takes to tell the arms apart."""
    return auto_hand_over(replace(cell, hand_over_rule=1, hand_over=None))


def stops_by_itself(cell: Cell) -> bool:
    """Whether runs play round by round until they stop by themselves."""
    return cell.game == "best-arm" and not draws_blocks(cell)


def always_steps(cell: Cell) -> bool:
    """Whether every round is played."""
    return not draws_blocks(cell) and not stops_by_itself(cell) and route(cell).method == "step"


def uses_lanes(cell: Cell) -> bool:
    return not draws_blocks(cell) and route(cell).method != "leap"


def has_random_means(cell: Cell) -> bool:
    drawn = cell.instance.means_at(cell.horizons[-1]) is None and not cell.instance.means_move
    return drawn and game_of(cell).driver == "leap"


def is_plugin(cell: Cell) -> bool:
    entries = (cell.policy, cell.instance)
    return any(name.endswith(".py") for entry in entries for name in entry.attachments())
