"""Which tilted runs a cell is asked for, and running the pilots that settle their number."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from regretlab.catalogue.cell import Cell, Task
from regretlab.games.lookup import gap_at_risk
from regretlab.play.control import Control
from regretlab.play.tilt_pilot import FEWEST_RUNS, Findings, learn_tilts
from regretlab.running.bundles import Bundle
from regretlab.running.dispatch import BUNDLES_PER_THREAD, TICK_SECONDS, OutOfTime, Workers
from regretlab.running.progress import Progress
from regretlab.running.work import Work
from regretlab.store.manifest import TiltedRecord
from regretlab.sweep.limits import MAX_RUNS

_FEWEST_PLAIN_RUNS, _MANY_RUNS = 8, 4000


def _pooled_runs(cell: Cell) -> int:
    """How many of the first plain runs get a likelihood ratio. This does not depend on `runs`.

    Unseen runs add about T/runs bad pulls at most. So many short runs need no tilted ones, and the
    ratio would take longer than such a run.
    """
    at_risk = cell.can_be_tilted and gap_at_risk(cell.instance, cell.policy, cell.horizons[-1])
    if cell.tilted_runs == 0 or not at_risk:
        return 0
    return _MANY_RUNS if cell.tilted_runs is None and cell.horizons[-1] <= _MANY_RUNS else MAX_RUNS


def with_ratios(task: Task) -> Iterator[Task]:
    """The task, divided into the runs that get a likelihood ratio and those that do not."""
    count = (
        len(task.runs) if task.cell.tilted else max(_pooled_runs(task.cell) - task.runs.start, 0)
    )
    for runs, has_ratio in (task.runs[:count], True), (task.runs[count:], False):
        if runs:
            yield Task(replace(task.cell, pooled=has_ratio), runs, task.horizons)


def tilted_record(cell: Cell, findings: Findings | None = None) -> TiltedRecord | None:
    """The tilted runs that a stochastic cell should have. Before its pilot, that is the fewest."""
    if cell.game != "stochastic":
        return None
    record = TiltedRecord(
        cell.tilted_runs, gap_at_risk(cell.instance, cell.policy, cell.horizons[0])
    )
    if not cell.can_be_tilted:
        return replace(record, reach=0)
    if cell.runs >= _pooled_runs(cell) or (cell.runs < _FEWEST_PLAIN_RUNS and not cell.tilted_runs):
        return record
    runs = (cell.tilted_runs or (findings.runs if findings else FEWEST_RUNS),) * len(cell.horizons)
    return replace(record, horizons=cell.horizons, runs=runs, reach=findings and findings.reach)


class _Learning(Bundle):
    """The pilot of one cell, in the form that workers take."""

    def perform(self, control: Control) -> Any:
        return learn_tilts(self.work[0].task.cell, control)


def learned(
    work: Sequence[Work], workers: Workers, progress: Progress, deadline: float
) -> dict[str, Findings]:
    """The findings for each key. Each piece of work stands for one cell."""
    waiting, submitted, found = deque(work), list[Bundle](), dict[str, Findings]()
    while waiting or submitted:
        while waiting and len(submitted) < BUNDLES_PER_THREAD * workers.threads:
            submitted.append(_Learning((waiting.popleft(),)))
            workers.submit(submitted[-1])
        if time.monotonic() > deadline:
            raise OutOfTime(submitted[0].work[0].task.cell)
        progress.learning(len(found) / len(work))
        finished: Any = workers.collect(TICK_SECONDS)
        if finished:
            submitted.remove(finished[0])
            found[finished[0].work[0].key] = finished[1]
    return found
