"""Which tilted runs a cell is asked for, and running the pilots that settle their number."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from regretlab.catalogue.cell import Cell
from regretlab.games.lookup import gap_at_risk
from regretlab.play.control import Control
from regretlab.play.learning import FEWEST_RUNS, Findings, learn_tilts
from regretlab.running.bundles import Bundle
from regretlab.running.dispatch import BUNDLES_PER_THREAD, TICK_SECONDS, OutOfTime, Workers
from regretlab.running.progress import Progress
from regretlab.running.work import Work
from regretlab.store.manifest import TiltedRecord

_FEWEST_PLAIN_RUNS, _MANY_RUNS = 8, 4000


def is_pooled(cell: Cell) -> bool:
    """Whether the cell has tilted runs, or will get them once it has enough plain runs."""
    if not (cell.can_be_tilted and gap_at_risk(cell.instance, cell.policy, cell.horizons[-1])):
        return False
    # Unseen runs add about T/runs bad pulls at most, and so do not matter in many short runs.
    short = cell.horizons[-1] <= _MANY_RUNS <= cell.runs
    return not short if cell.tilted_runs is None else cell.tilted_runs > 0


def tilted_record(cell: Cell, findings: Findings | None = None) -> TiltedRecord | None:
    """The tilted runs that a stochastic cell should have. Before its pilot, that is the fewest."""
    if cell.game != "stochastic":
        return None
    record = TiltedRecord(
        cell.tilted_runs, gap_at_risk(cell.instance, cell.policy, cell.horizons[0])
    )
    if not cell.can_be_tilted:
        return replace(record, reach=0)
    if not is_pooled(cell) or (cell.runs < _FEWEST_PLAIN_RUNS and not cell.tilted_runs):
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
