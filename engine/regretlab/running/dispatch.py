"""The loop that keeps workers busy and saves what they return.

Only this loop writes, so nothing reaches the folder once it has ended.
"""

import time
from collections.abc import Callable, Sequence
from typing import Protocol

from regretlab.running.progress import Progress
from regretlab.running.tasks import Outcome, Task, TaskQueue
from regretlab.running.work import Work
from regretlab.store.parts import Piece

TASKS_PER_THREAD = 2  # One is running, and one is ready to follow it.
TICK_SECONDS = 0.1

Save = Callable[[Sequence[Piece], bytearray, str], None]  # The text names the dataset.


class Workers(Protocol):
    @property
    def threads(self) -> int: ...

    @property
    def cores(self) -> float:
        """The CPU seconds that its threads get in each second."""

    @property
    def compiling(self) -> bool: ...

    def submit(self, task: Task) -> None: ...

    def collect(self, timeout: float) -> tuple[Task, Outcome] | None:
        """A finished task, if one comes in time. The error of a failed task is raised."""

    def partly_done(self) -> float:
        """The estimated seconds of the work that has been done on unfinished tasks."""

    def close(self) -> None:
        """Abandon the unfinished tasks, without waiting."""


class OutOfTime(Exception):
    """The time limit has passed. The message names the cell that has been playing longest."""


def dispatch(
    work: Sequence[Work], workers: Workers, save: Save, progress: Progress, seconds: float
) -> None:
    """Play and save all the work, or raise OutOfTime after this many seconds."""
    queue, deadline = TaskQueue(work), time.monotonic() + seconds
    submitted: list[Task] = []
    done = 0.0
    while queue or submitted:
        threads, late = workers.threads, time.monotonic() > deadline
        while queue and len(submitted) < (1 if late else TASKS_PER_THREAD * threads):
            submitted.append(queue.take(threads))
            workers.submit(submitted[-1])
        cell = str(max(submitted[0].work, key=lambda each: each.seconds).task.cell)
        finished = workers.collect(0 if late else TICK_SECONDS)
        if finished:
            task, outcome = finished
            save(task.pieces, outcome.parquet, task.dataset)
            queue.record(task, outcome.seconds)
            submitted.remove(task)
            done += task.seconds
        elif late:  # Every task that ended in time is saved by now.
            raise OutOfTime(cell)
        partly = workers.partly_done()
        left = queue.seconds_left + sum(task.seconds for task in submitted) - partly
        progress.update(done + partly, max(0, left), workers.cores, cell, workers.compiling)
