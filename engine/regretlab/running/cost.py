"""What a task costs, and the facts about a cell that decide how the cost grows."""

from collections.abc import Sequence
from typing import NamedTuple

from regretlab.catalogue.cell import Cell, Task
from regretlab.games.best_arm import draws_blocks
from regretlab.play.route import route

TASK_MEMORY = 32 * 2**20
SECONDS_PER_TASK = 4e-4  # to prepare a kernel's call, and to make a table of its output


class Cost(NamedTuple):
    """The time on one thread, and the size as Parquet, of any number of a task's runs."""

    per_run: float
    least: float = 0.0  # Runs that step share vector lanes, so a few cost as much as a dozen.
    bytes_per_row: float = 0.0
    at_least: bool = False  # The pilot did not finish the runs, so the time may be far longer.
    growth: float = 1.0  # The time is this many times longer if the fitted power holds to the end.

    def seconds(self, runs: int) -> float:
        return SECONDS_PER_TASK + max(self.least, runs * self.per_run)

    def times(self, factor: float) -> "Cost":
        return self._replace(per_run=self.per_run * factor, least=self.least * factor)


def memory_per_run(task: Task) -> int:
    """Bytes that a run's rows take while they are made. Every arm counts, even without per_arm."""
    cell = task.cell
    labels = len(cell.instance_label) + len(cell.policy_label)
    return len(task.horizons) * (100 + labels + 24 * cell.instance.size)


def rough_cost(task: Task) -> Cost:
    """The cost of a quick policy that plays every round. It compares the sizes of tasks."""
    arms, rounds = task.cell.instance.size, sum(run_lengths(task)) + 20 * len(task.horizons)
    seconds = 2e-9 * (arms + 1) * rounds
    return Cost(seconds, seconds, 4 + 4 * arms * task.cell.per_arm)


def run_lengths(task: Task) -> Sequence[int]:
    return task.horizons if task.cell.tuned else task.horizons[-1:]


def stepped_rounds(cell: Cell) -> float:
    """The rounds that a run is sure to play one by one, before it can leap or stop."""
    if cell.game == "best-arm" or draws_blocks(cell):
        return 0
    return min(route(cell).hand_over, cell.horizons[-1])


def always_steps(cell: Cell) -> bool:
    return stepped_rounds(cell) == cell.horizons[-1]
