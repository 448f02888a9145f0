"""What is left to do, cheapest first, and whether it is within reach."""

import math
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from regretlab.catalogue.cell import Cell, Task
from regretlab.common.messages import brief, duration, size
from regretlab.errors import RegretlabError
from regretlab.play.route import route
from regretlab.play.tilted import time_ratio
from regretlab.running.cost import Cost, memory_per_run
from regretlab.running.pilot import Pilot
from regretlab.store.folder import RUNS, TILTED
from regretlab.store.inventory import Inventory
from regretlab.store.parts import Piece

FULL_LANES = 32  # A task whose runs are a multiple of this wastes no vector lanes.
LEAST_BYTES_PER_ROW = 0.5
_NEGLIGIBLE_SECONDS = 0.01
_SECONDS_PER_WEIGHT = 1e-6


class Shard(NamedTuple):
    number: int = 0
    total: int = 1

    @classmethod
    def of(cls, given: object) -> "Shard":
        text = "/".join(map(str, given)) if isinstance(given, tuple | list) else given
        found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", "0/1" if text is None else str(text))
        if not found or int(found[1]) >= int(found[2]):
            raise RegretlabError(
                f"shard = {brief(given)}: give I/N with I from 0 to N - 1, such as 0/4"
            )
        return cls(int(found[1]), int(found[2]))

    def share(self, runs: int, index: int) -> range:
        """This shard's runs of the cell with this index. Shards take turns at the remainders."""
        unit = FULL_LANES if runs >= FULL_LANES * self.total else 1
        units, turn = -(-runs // unit), (self.number - index) % self.total
        start, stop = (min(runs, units * edge // self.total * unit) for edge in (turn, turn + 1))
        return range(start, stop)


@dataclass(frozen=True)
class Work:
    """A task with its cell's key and its cost."""

    key: str
    task: Task
    cost: Cost
    finished: pa.Table | None = None  # its rows, if the pilot has already played them

    def cut(self, runs: range) -> "Work":
        return replace(self, task=replace(self.task, runs=runs))

    @property
    def seconds(self) -> float:
        return self.cost.seconds(len(self.task.runs))

    @property
    def piece(self) -> Piece:
        labels = self.task.cell.instance_label, self.task.cell.policy_label
        return Piece(self.key, labels, self.task.runs, self.task.horizons)

    @property
    def rows(self) -> int:
        return len(self.task.runs) * len(self.task.horizons)

    @property
    def memory(self) -> int:
        return len(self.task.runs) * memory_per_run(self.task)


def dataset_of(cell: Cell) -> str:
    return TILTED if cell.tilted else RUNS


def missing_tasks(
    cells: Sequence[tuple[int, Cell]],
    keys: Sequence[str],
    inventories: Mapping[str, Inventory],
    shard: Shard,
) -> list[tuple[str, Task]]:
    """The shard's rows that are not stored, each with its cell's key.

    Each cell comes with its index in the sweep, which the cell of its tilted runs shares.
    """
    tasks = []
    for index, cell in cells:
        key, inventory = keys[index], inventories[dataset_of(cell)]
        wanted = [shard.share(cell.runs, index)] * len(cell.horizons)
        tasks += [(key, Task(cell, *r)) for r in inventory.missing(key, cell.horizons, wanted)]
    return tasks


def estimated(tasks: Sequence[tuple[str, Task]], pilot: Pilot) -> list[Work]:
    """The tasks with their costs, cheapest first."""
    # Tilted runs are costed from plain runs that are played in the same way.
    plain = [(key, task) for key, task in tasks if not task.cell.tilted]
    tilted = [(key, task) for key, task in tasks if task.cell.tilted]
    alike = {_how_played(*each): index for index, each in enumerate(plain)}
    timed = [task for _, task in plain]
    for key, task in tilted:
        if alike.setdefault(_how_played(key, task), len(timed)) == len(timed):
            timed.append(replace(task, cell=replace(task.cell, tilted=False)))
    costs = pilot.costs(timed)
    work = [Work(*each, cost) for each, cost in zip(plain, costs, strict=False)]
    work += [
        Work(*each, _tilted_cost(each[1], costs[alike[_how_played(*each)]])) for each in tilted
    ]
    # The smallest cells keep their order, so that neighbours share a file.
    return sorted(work, key=lambda each: max(each.seconds, _NEGLIGIBLE_SECONDS))


def _how_played(key: str, task: Task) -> tuple[object, ...]:
    return key, task.horizons, task.cell.method


def _tilted_cost(task: Task, plain: Cost) -> Cost:
    factor = 1.0 if route(task.cell).method == "step" else time_ratio(task.cell)
    per_run = factor * plain.per_run + _SECONDS_PER_WEIGHT * len(task.horizons)
    return Cost(per_run, plain.least, plain.bytes_per_row + 8)


def reusing_pilot(work: Sequence[Work]) -> Iterator[Work]:
    """The same work, with the runs that the pilot finished split off and put first."""
    later = []
    for each in work:
        if (rows := each.cost.first_rows) is None:
            later.append(each)
            continue
        each = replace(each, cost=each.cost._replace(first_rows=None))
        runs, count = each.task.runs, len(rows) // len(each.task.horizons)
        yield replace(each.cut(runs[:count]), finished=rows)
        if count < len(runs):
            later.append(each.cut(runs[count:]))
    yield from later


def wall_seconds(work: Sequence[Work], cores: float) -> float:
    """The time on this many cores, which cannot be less than that of the smallest task."""
    smallest = max((max(each.cost.least, each.cost.slowest_run) for each in work), default=0)
    return max(smallest / min(cores, 1), math.fsum(each.seconds for each in work) / cores)


def refuse_too_long(work: Sequence[Work], cores: float, max_hours: float) -> None:
    if (seconds := wall_seconds(work, cores)) > max_hours * 3600:
        cell = work[-1].task.cell
        raise RegretlabError(
            f"this sweep would take about {duration(seconds)}, and the limit is {max_hours:g} "
            f"hours. The slowest cell is {cell}, at {duration(work[-1].seconds)} on one thread "
            f"({route(cell).method}: {route(cell).reason}). Give that policy a max_horizon, ask "
            "for fewer runs or smaller horizons, or raise --max-hours; `regretlab plan` shows "
            "each cell's cost"
        )


def refuse_too_large(needed: float, folder: Path, *, counting_stored: bool = False) -> None:
    usage = shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists()))
    if needed > (usage.total if counting_stored else usage.free):
        raise RegretlabError(
            f"the results would take {'over' if counting_stored else 'about'} {size(needed)}, and "
            f"the disk of {folder} has {size(usage.free)} free; ask for fewer runs or horizons, "
            "set per_arm = false, or use another disk"
        )
