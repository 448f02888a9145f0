"""Dividing work into bundles.

A bundle should be long enough to be worth a file, and short enough that little is lost if it is
stopped and that all threads end together.
"""

import math
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from regretlab.play.control import Control
from regretlab.play.task import play
from regretlab.running.cost import TASK_MEMORY, always_steps
from regretlab.running.work import FULL_LANES, Work, dataset_of
from regretlab.store.parts import Piece, encode

SHARED_MEMORY = 2 * 2**20  # of a file that several cells share
MOST_UNSHARED_CELLS = 64  # In a sweep of up to this many cells, no two share a file.
SHORTEST_SECONDS, FIRST_SECONDS, LONGEST_SECONDS = 0.01, 0.5, 20.0
_BLIND_BUNDLES_PER_THREAD = 16  # Work of unknown length is divided into so many equal bundles.
_FILE_BYTES = 2400  # of a Parquet file's headers and footer


class Outcome(NamedTuple):
    parquet: bytearray
    seconds: float


@dataclass(frozen=True, eq=False)
class Bundle:
    """The work that makes one file: some runs of one cell, or several small cells."""

    work: tuple[Work, ...]

    @cached_property
    def seconds(self) -> float:
        return sum(each.seconds for each in self.work)

    @property
    def pieces(self) -> list[Piece]:
        return [each.piece for each in self.work]

    @property
    def dataset(self) -> str:
        return dataset_of(self.work[0].task.cell)

    def perform(self, control: Control) -> Outcome:
        started, tables = time.monotonic(), []
        for each in self.work:
            control.check()
            tables.append(play(each.task, control))
        return Outcome(encode(self.pieces, tables), time.monotonic() - started)


class BundleQueue:
    """Makes each bundle when it is needed, so that its size reflects how long earlier ones took."""

    def __init__(self, work: Sequence[Work]) -> None:
        self._left = deque(work)
        self._total = self.seconds_left = sum(each.seconds for each in self._left)
        self._most_per_file = _most_per_file(len(work))
        self._runs = sum(len(each.task.runs) for each in work)
        self._slowness: dict[tuple[str, str], float] = {}  # time taken over time estimated
        self._started = time.monotonic()

    def __bool__(self) -> bool:
        return bool(self._left)

    def record(self, bundle: Bundle, seconds: float) -> None:
        self._slowness[bundle.work[-1].key, bundle.dataset] = max(seconds / bundle.seconds, 0.1)

    def take(self, threads: int) -> Bundle:
        whole, runs = self._left[0], self._left[0].task.runs
        slowness = self._slowness.get((whole.key, dataset_of(whole.task.cell)))
        seconds = self._bundle_seconds(slowness, threads)
        count = _runs_within(replace(whole, cost=whole.cost.times(slowness or 1)), seconds)
        # A leap that neither the pilot nor a bundle has finished may take any time.
        if slowness is None and whole.cost.at_least and not always_steps(whole.task.cell):
            count = min(count, self._blind_runs(len(runs), threads))
        if count < len(runs):
            self._left[0] = whole.cut(runs[count:])
            self.seconds_left -= whole.seconds - self._left[0].seconds
            return Bundle((whole.cut(runs[:count]),))
        taken: list[Work] = []
        memory = SHARED_MEMORY
        while self._left and len(taken) < self._most_per_file:
            work = self._left[0]
            seconds, memory = seconds - work.seconds, memory - work.memory
            other_dataset = work.task.cell.tilted != whole.task.cell.tilted
            if taken and (seconds < 0 or memory < 0 or other_dataset):
                break
            self.seconds_left -= work.seconds
            taken.append(self._left.popleft())
        return Bundle(tuple(taken))

    def _bundle_seconds(self, slowness: float | None, threads: int) -> float:
        """Bundles grow with the time spent so far, and shrink again towards the end."""
        seconds = FIRST_SECONDS
        if slowness:
            seconds = min(max(seconds, (time.monotonic() - self._started) / 4), LONGEST_SECONDS)
        if threads > 1:
            share = max(self.seconds_left / 2, self._total / 50) / threads
            seconds = min(seconds, share * (slowness or 1))
        return max(SHORTEST_SECONDS, seconds)

    def _blind_runs(self, runs: int, threads: int) -> int:
        """An even share of the sweep's runs, in whole vectors unless that leaves threads idle."""
        unit = min(FULL_LANES // 4, math.ceil(self._runs / threads))
        count = max(self._runs // (_BLIND_BUNDLES_PER_THREAD * threads * unit), 1) * unit
        return runs if runs - count < unit / 2 else count


def disk_bytes(work: Sequence[Work]) -> list[int]:
    """The Parquet bytes of each bundle: those of its rows, and those that every file has."""
    shared = 1 / _most_per_file(len(work))

    def files(each: Work) -> float:
        by_time = math.sqrt(each.seconds / FIRST_SECONDS) + each.seconds / LONGEST_SECONDS
        most = len(each.task.runs) / _runs_within(each, SHORTEST_SECONDS)
        return max(shared, min(by_time, most), each.memory / TASK_MEMORY)

    return [round(each.rows * each.cost.bytes_per_row + _FILE_BYTES * files(each)) for each in work]


def _most_per_file(bundles: int) -> int:
    return max(1, -(-bundles // MOST_UNSHARED_CELLS))


def _runs_within(work: Work, seconds: float) -> int:
    """How many of its runs fit in this time and in memory, without wasting vector lanes."""
    runs, cost = len(work.task.runs), work.cost
    if work.seconds <= seconds and work.memory <= TASK_MEMORY:
        return runs
    wanted = max(seconds, cost.least) / cost.per_run
    if wanted >= FULL_LANES:
        count = int(wanted) // FULL_LANES * FULL_LANES
    elif wanted < 2 and cost.per_run > 1:
        count = 1
    else:
        count = next(FULL_LANES // part for part in (4, 2, 1) if wanted <= 1.2 * FULL_LANES / part)
    fitting = max(1, runs * TASK_MEMORY // work.memory)
    if count > fitting:
        count = fitting // FULL_LANES * FULL_LANES or fitting
    # A few runs left over would waste lanes, and need a kernel of their own.
    return runs if runs - count < min(count, FULL_LANES // 4) else count
