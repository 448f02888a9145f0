"""Measuring one task's cost: a few runs to growing horizons, and then more runs side by side."""

import math
import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from regretlab.catalogue.cell import Cell, Task
from regretlab.errors import RegretlabError
from regretlab.play.control import Control, Stopped, interruptibly
from regretlab.play.kernels import is_compiling
from regretlab.play.route import route
from regretlab.play.stepping import FEWEST_RUNS_FOR_LANES
from regretlab.play.task import play
from regretlab.running.cost import TASK_MEMORY, Cost, memory_per_run, run_lengths, stepped_rounds
from regretlab.store.parts import Piece, encode

_FACTOR = 8  # by which the rounds or the runs grow from one timing to the next
_MANY_RUNS = 32
_TICK_SECONDS, _LONGEST_START_SECONDS = 0.02, 5.0


class Timing(NamedTuple):
    runs: int
    rounds: int
    seconds: float  # of CPU time, which other programs on the machine hardly change
    rows: pa.Table | None  # None if the deadline stopped the runs


@dataclass
class Timer:
    """The pilot of one task."""

    task: Task
    allowance: Callable[[float], float]  # from the seconds of one run to the pilot's seconds
    report: Callable[[bool], None]  # It is called while waiting, with whether a kernel compiles.
    limit: float  # the seconds that the whole sweep may take
    spent: float = 0.0

    def cost(self) -> Cost:
        """Time the task. Beyond the last timing, count only the rounds that are sure to be stepped.

        A run's time can level off at any round, so the fitted power serves only as a warning.
        """
        cell, horizon = self.task.cell, self.task.horizons[-1]
        stepped = min(stepped_rounds(cell), horizon)
        timings, allowance = self._growing_horizons(stepped)
        finished = [each for each in timings if each.rows is not None]
        last, few = finished[-1], finished[-1].runs
        points: list[tuple[float, float]] = [(each.rounds, each.seconds) for each in timings]
        if stepped > last.rounds:
            rate = max(_seconds_per_round(finished), _seconds_per_round(timings))
            points.append((stepped, last.seconds + rate * (stepped - last.rounds)))
        rounds, seconds = np.log(sorted(points)).T
        seconds, lengths = np.maximum.accumulate(seconds), run_lengths(self.task)

        def until(end: float) -> float:
            """The seconds that the few runs take up to this round."""
            ends = np.log(np.minimum(lengths, max(end, 1)))
            return float(np.exp(np.interp(ends, rounds, seconds)).sum())

        # Runs side by side are cheaper. That saving holds for the timed and the stepped rounds.
        affordable = (allowance - self.spent) * few / _MANY_RUNS
        narrow = next((each for each in finished[::-1] if each.seconds < affordable), finished[0])
        *_, before, wide = narrow, *self._growing_runs(narrow, until(horizon) / narrow.seconds)
        shared = until(max(narrow.rounds, stepped))
        per_run = shared * wide.seconds / wide.runs / narrow.seconds
        per_run += (until(horizon) - shared) / few
        encoding, bytes_per_row = _encoded(before.rows if wide.rows is None else wide.rows)
        per_run += encoding * len(self.task.horizons)

        power = max(_power(finished), _power(timings))
        fitted = last.seconds * (horizon / last.rounds) ** power
        at_least = last.rounds < horizon or wide.rows is None
        growth = max(fitted / math.exp(seconds[-1]), 1)
        return Cost(per_run, max(per_run, until(stepped)), bytes_per_row, at_least, growth)

    def _growing_horizons(self, stepped: float) -> tuple[list[Timing], float]:
        """Return the timings of a few runs, and the allowance that follows from them."""
        cell, horizon = self.task.cell, self.task.horizons[-1]
        alone = cell.policy.one_run_at_a_time or cell.instance.family.one_run_at_a_time
        few = min(len(self.task.runs), 1 if alone else FEWEST_RUNS_FOR_LANES)
        self._time(few, 1)  # No timing may include the compiling or the loading of a kernel.
        if route(cell).method == "step, then leap":
            self._time(few, 1, cell=replace(cell, method="leap"))
        self.spent = 0.0
        timings, factor = [self._time(few, 1)], _FACTOR
        while True:
            last = timings[-1]
            allowance = self.allowance(last.seconds * max(stepped / last.rounds, 1) / few)
            left = allowance * 2 / 3 - self.spent
            rounds = min(last.rounds * factor, horizon)
            expected = last.seconds * (rounds / last.rounds) ** _power(timings)
            if last.rounds == horizon or last.rows is None or expected > left:
                return timings, allowance
            timings.append(self._time(few, rounds, left))
            factor = _FACTOR**2 if timings[-1].seconds < 1.5 * last.seconds else _FACTOR

    def _growing_runs(self, narrow: Timing, scale: float) -> list[Timing]:
        """Return this timing, and those of more and more runs over the same rounds.

        A whole run takes `scale` times as long as those rounds do.
        """
        most = min(len(self.task.runs), TASK_MEMORY // memory_per_run(self.task))
        timings, runs = [narrow], _MANY_RUNS
        while (last := timings[-1]).runs < most and last.rows is not None:
            left = self.allowance(scale * last.seconds / last.runs) - self.spent
            if last is not narrow and _FACTOR * last.seconds > left:
                break
            timings.append(self._time(min(runs, most), narrow.rounds, left))
            runs *= _FACTOR
        return timings

    def _time(
        self, runs: int, rounds: int, seconds: float = math.inf, cell: Cell | None = None
    ) -> Timing:
        """Time so many runs and rounds. They are stopped if they take well over `seconds`."""
        task = _cut_short(cell or self.task.cell, self.task, runs, rounds)
        deadline, waited = time.monotonic() + 1.5 * seconds, 0.0

        def timed(control: Control) -> Timing:
            started, rows = time.thread_time(), None
            with suppress(Stopped):
                rows = play(task, control)
            return Timing(runs, rounds, max(time.thread_time() - started, 1e-6), rows)

        def watch(control: Control) -> None:
            nonlocal waited
            self.report(is_compiling())
            if time.monotonic() > deadline:
                control.stop()
            waited += 0 if is_compiling() else _TICK_SECONDS
            if waited > max(self.limit, _LONGEST_START_SECONDS):
                raise RegretlabError(
                    f"{task.cell} did not finish its first rounds within --max-hours; "
                    "look for a loop that never ends"
                )

        timing = interruptibly(timed, watch, _TICK_SECONDS)
        self.spent += timing.seconds
        return timing


def _power(timings: Sequence[Timing]) -> float:
    """The power of the rounds by which the time last grew. It is noisy, so round it to a half."""
    if len(timings) < 2:
        return 0
    earlier, later = timings[-2:]
    power = math.log(later.seconds / earlier.seconds, later.rounds / earlier.rounds)
    return round(2 * min(max(power, 0), 3)) / 2


def _seconds_per_round(timings: Sequence[Timing]) -> float:
    """The latest rate. Twice the earlier timing is subtracted, to leave out a noisy start."""
    if len(timings) < 2 or timings[-1].rounds <= 2 * timings[-2].rounds:
        return 0
    earlier, later = timings[-2:]
    return max(later.seconds - 2 * earlier.seconds, 0) / (later.rounds - 2 * earlier.rounds)


def _encoded(rows: pa.Table) -> tuple[float, float]:
    """The seconds and the bytes that each row adds to a Parquet file."""
    pieces, started = [Piece("", ("", ""), range(len(rows)), (1,))], time.thread_time()
    first = len(encode(pieces, [rows.slice(0, 1)]))
    middle = time.thread_time()
    size = len(encode(pieces, [rows])) - first
    seconds = max(time.thread_time() - middle - (middle - started), 0)
    return seconds / len(rows), size / max(len(rows) - 1, 1)


class _CutShort(Cell):
    """A cell that can stop early, and is still tuned to its last horizon."""

    tuned = False


def _cut_short(cell: Cell, task: Task, runs: int, rounds: int) -> Task:
    """The first rounds of the task's first runs, as they will be played to its last horizon."""
    lengths = run_lengths(task)[-1:] if cell.tuned else cell.horizons
    later = bisect_left(lengths, rounds)
    wanted = (*lengths[:later], rounds)
    horizons = tuple(dict.fromkeys((*wanted, *lengths[later:])))
    return Task(replace(_CutShort(**vars(cell)), horizons=horizons), task.runs[:runs], wanted)
