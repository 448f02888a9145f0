"""What is left to do, cheapest first, and whether it is within reach."""

import math
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from regretlab.catalogue.cell import Cell, Task
from regretlab.common.messages import brief, duration, size
from regretlab.errors import RegretlabError
from regretlab.play.route import route
from regretlab.running.cost import Cost, always_steps, memory_per_run
from regretlab.running.pilot import Pilot
from regretlab.store.folder import RUNS, TILTED
from regretlab.store.inventory import Inventory
from regretlab.store.parts import Piece

FULL_LANES = 32  # A task whose runs are a multiple of this wastes no vector lanes.
LEAST_BYTES_PER_ROW = 0.5
_NEGLIGIBLE_SECONDS = 0.01
# A sweep is refused if its estimate is this many times the limit. Timings are noisy, and runs that
# leap or stop differ so much that the first few can be far slower than the rest.
_MARGIN_IF_STEPPING, _MARGIN_OTHERWISE = 3, 30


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
    """The tasks with their costs, cheapest first. A tilted run counts as a plain run."""
    timed: dict[tuple[str, tuple[int, ...]], Task] = {}
    for key, task in sorted(tasks, key=lambda each: (each[1].cell.tilted, -len(each[1].runs))):
        if (key, task.horizons) not in timed:
            cell = replace(task.cell, tilted=False)
            timed[key, task.horizons] = Task(cell, task.runs, task.horizons)
    costs = dict(zip(timed, pilot.costs(list(timed.values())), strict=True))
    return cheapest_first(Work(key, task, costs[key, task.horizons]) for key, task in tasks)


def cheapest_first(work: Iterable[Work]) -> list[Work]:
    """The smallest cells keep their order, so that neighbours share a file."""
    return sorted(work, key=lambda each: max(each.seconds, _NEGLIGIBLE_SECONDS))


def wall_seconds(work: Sequence[Work], cores: float) -> float:
    """The time on this many cores. It is at least that of the longest task that cannot be split."""
    unsplit = max((each.cost.least for each in work), default=0)
    return max(unsplit / min(cores, 1), math.fsum(each.seconds for each in work) / cores)


def refuse_too_long(work: Sequence[Work], cores: float, max_hours: float) -> None:
    """Refuse plain runs that clearly cannot finish. Any other sweep is stopped at the limit."""
    plain, limit = [each for each in work if not each.task.cell.tilted], max_hours * 3600
    if (seconds := wall_seconds(plain, cores)) <= _MARGIN_IF_STEPPING * limit:
        return
    stepping = wall_seconds([each for each in plain if always_steps(each.task.cell)], cores)
    if stepping > _MARGIN_IF_STEPPING * limit or seconds > _MARGIN_OTHERWISE * limit:
        cell = plain[-1].task.cell
        raise RegretlabError(
            f"this sweep would take about {duration(seconds)} or more, and the limit is "
            f"{max_hours:g} hours. The slowest cell is {cell}, at {duration(plain[-1].seconds)} on "
            f"one thread ({route(cell).method}: {route(cell).reason}). Give that policy a "
            "max_horizon, ask for fewer runs or smaller horizons, or raise --max-hours; "
            "`regretlab plan` shows each cell's cost"
        )


def refuse_too_large(needed: float, folder: Path, *, counting_stored: bool = False) -> None:
    usage = shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists()))
    if needed > (usage.total if counting_stored else usage.free):
        raise RegretlabError(
            f"the results would take {'over' if counting_stored else 'about'} {size(needed)}, and "
            f"the disk of {folder} has {size(usage.free)} free; ask for fewer runs or horizons, "
            "set per_arm = false, or use another disk"
        )
