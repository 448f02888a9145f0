"""The loop that keeps workers busy and saves what they return.

Only this loop writes, so nothing reaches the folder once it has ended.
"""

import time
from collections.abc import Callable, Sequence
from typing import Protocol

from regretlab.running.bundles import Bundle, BundleQueue, Outcome
from regretlab.running.progress import Progress
from regretlab.running.work import Work
from regretlab.store.parts import Piece

BUNDLES_PER_THREAD = 2  # One is running, and one is ready to follow it.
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

    def submit(self, bundle: Bundle) -> None: ...

    def collect(self, timeout: float) -> tuple[Bundle, Outcome] | None:
        """A finished bundle, if one comes in time. The error of a failed bundle is raised."""

    def partly_done(self) -> float:
        """The estimated seconds of the work that has been done on unfinished bundles."""

    def close(self) -> None:
        """Abandon the unfinished bundles, without waiting."""


class OutOfTime(Exception):
    """The time limit has passed. The message names the cell that has been playing longest."""


def dispatch(
    work: Sequence[Work], workers: Workers, save: Save, progress: Progress, seconds: float
) -> None:
    """Play and save all the work, or raise OutOfTime after this many seconds."""
    queue, deadline = BundleQueue(work), time.monotonic() + seconds
    submitted: list[Bundle] = []
    done = 0.0
    while queue or submitted:
        threads, late = workers.threads, time.monotonic() > deadline
        while queue and len(submitted) < (1 if late else BUNDLES_PER_THREAD * threads):
            submitted.append(queue.take(threads))
            workers.submit(submitted[-1])
        cell = str(max(submitted[0].work, key=lambda each: each.seconds).task.cell)
        finished = workers.collect(0 if late else TICK_SECONDS)
        if finished:
            bundle, outcome = finished
            save(bundle.pieces, outcome.parquet, bundle.dataset)
            queue.record(bundle, outcome.seconds)
            submitted.remove(bundle)
            done += bundle.seconds
        elif late:  # Every bundle that ended in time is saved by now.
            raise OutOfTime(cell)
        partly = workers.partly_done()
        left = queue.seconds_left + sum(bundle.seconds for bundle in submitted) - partly
        progress.update(done + partly, max(0, left), workers.cores, cell, workers.compiling)
