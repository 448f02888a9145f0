"""Running a sweep: comparing it with what is stored, checking its cost, playing and saving it."""

import hashlib
import math
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from regretlab.catalogue.cell import Task
from regretlab.common.messages import counted, some
from regretlab.errors import RegretlabError
from regretlab.games import game_of
from regretlab.play.tilt_pilot import Findings
from regretlab.results import Results, stored_in
from regretlab.running.bundles import disk_bytes
from regretlab.running.compiling import compile_kernels
from regretlab.running.cost import Cost
from regretlab.running.dispatch import OutOfTime, Workers, dispatch
from regretlab.running.pilot import Pilot
from regretlab.running.progress import Progress
from regretlab.running.tilted import learned, tilted_record, with_ratios
from regretlab.running.work import (
    Shard,
    Work,
    cheapest_first,
    estimated,
    missing_tasks,
    refuse_too_large,
    refuse_too_long,
)
from regretlab.store.folder import DATASETS, Folder
from regretlab.store.inventory import Inventory
from regretlab.store.locking import WriterId
from regretlab.store.manifest import Manifest, records
from regretlab.store.parts import Part, Piece
from regretlab.store.revision import Revision, revise
from regretlab.store.scratch import Scratch
from regretlab.store.stored import described_by
from regretlab.store.writing import writing
from regretlab.sweep.grid import Grid


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, carrying the rows that were finished."""

    def __init__(self, results: Results) -> None:
        super().__init__(_whereabouts(results))
        self.results = results


class TimeLimitError(RegretlabError):
    """The sweep was stopped at `max_hours`. The error carries the rows that were finished."""

    def __init__(self, results: Results, cell: str, max_hours: float) -> None:
        super().__init__(
            f"stopped at the limit of {max_hours:g} hours, while playing {cell}; "
            f"{_whereabouts(results)}. To go on, run the sweep again with a larger --max-hours, "
            "or give that policy a max_horizon"
        )
        self.results, self._arguments = results, (results, cell, max_hours)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A process pool pickles an error to hand it back."""
        return type(self), self._arguments


def _whereabouts(results: Results) -> str:
    where = f"kept in {results.folder}" if results.folder else "in sys.last_value.results"
    return f"the {results.rows:,} finished rows are {where}"


@dataclass(frozen=True)
class RunOptions:
    replace: bool
    max_hours: float
    shard: Shard


class Collector:
    def __init__(self, name: str, grid: Grid, folder: Folder | None) -> None:
        self.name, self.folder = name, folder
        self.cells = grid.cells()
        self.asked = [
            replace(record, tilted=tilted_record(cell))
            for cell, record in zip(self.cells, records(self.cells), strict=True)
        ]
        self._findings: dict[int, Findings] = {}  # by the index of the cell
        self._manifest = Manifest(name, ())
        self._parts: dict[str, list[Part]] = {name: [] for name in DATASETS}  # without a folder
        if folder:
            folder.refresh()

    @property
    def notices(self) -> list[str]:
        """What the user should know before the runs, such as that their own policy is slow."""
        found = [entry.notice for cell in self.cells for entry in (cell.instance, cell.policy)]
        found += [game_of(cell).notice(cell) for cell in self.cells]
        return list(filter(None, dict.fromkeys(found)))

    def missing(self, shard: Shard) -> tuple[Revision, list[tuple[str, Task]]]:
        """How the sweep changes what is stored, and the tasks that remain to be played."""
        stored = self.folder.cells if self.folder else self._manifest.cells
        revision = revise(stored, self.asked, self._inventories)
        merged = {record.key: record.tilted for record in revision.cells}
        played = list(enumerate(self.cells))
        for index, (cell, key) in enumerate(zip(self.cells, revision.keys, strict=True)):
            asked, record = self.asked[index].tilted, merged[key]
            if asked and asked.runs and record:
                tilted = replace(cell, tilted=True, runs=cell.tilted_runs or record.runs[0])
                if found := self._findings.get(index):
                    tilted = replace(
                        tilted, preferences=found.preferences, work_limit=found.work_limit
                    )
                played.append((index, tilted))
        tasks = missing_tasks(played, revision.keys, self._inventories, shard)
        return revision, [(k, each) for k, task in tasks for each in with_ratios(task)]

    def run(self, options: RunOptions, workers: Workers, progress: Progress) -> Results:
        try:
            return self._run(options, workers, progress)
        except KeyboardInterrupt:
            raise Interrupted(self._results()) from None
        except OutOfTime as cell:
            raise TimeLimitError(self._results(), str(cell), options.max_hours) from None

    def _run(self, options: RunOptions, workers: Workers, progress: Progress) -> Results:
        """Plain runs do not depend on the tilt pilot, so they are played and saved first."""
        revision, tasks = self._without_conflicts(options)
        for notice in self.notices:
            progress.say(notice)
        work = self._within_limits(tasks, options, workers, progress)
        deadline = time.monotonic() + options.max_hours * 3600
        # Every shard learns about the same cells, so that they all agree on the number of runs.
        unfinished = dict(self.missing(Shard())[1] if options.shard.total > 1 else tasks)
        results = self._play(False, work, options, workers, progress, deadline)
        places = {
            key: index
            for index, key in enumerate(revision.keys)
            if key in unfinished and (record := self.asked[index].tilted) and record.runs
        }
        if not places:
            return results
        cells = {key: self.cells[index] for key, index in places.items()}
        pilots = [Work(key, Task(c, range(0), c.horizons), Cost(0)) for key, c in cells.items()]
        for key, findings in learned(pilots, workers, progress, deadline).items():
            index, record = places[key], tilted_record(cells[key], findings)
            self._findings[index] = findings
            self.asked[index] = replace(self.asked[index], tilted=record)
        return self._play(True, work, options, workers, progress, deadline)

    def _play(
        self,
        tilted: bool,
        earlier: list[Work],
        options: RunOptions,
        workers: Workers,
        progress: Progress,
        deadline: float,
    ) -> Results:
        """Play the missing runs of one kind. `earlier` has the costs that are already known."""

        def missing_work() -> tuple[Revision, list[Work]]:
            revision, tasks = self._without_conflicts(options)
            costs = {each.key: each.cost for each in earlier}
            tasks = [(key, task) for key, task in tasks if task.cell.tilted == tilted]
            if unknown := [(key, task) for key, task in tasks if key not in costs]:
                costs |= {
                    e.key: e.cost for e in self._within_limits(unknown, options, workers, progress)
                }
            return revision, cheapest_first(Work(key, task, costs[key]) for key, task in tasks)

        folder = self.folder
        if folder is None:
            revision, work = missing_work()
            self._manifest, scratch = Manifest(self.name, revision.cells), Scratch()

            def save(pieces: Sequence[Piece], content: bytearray, dataset: str) -> None:
                self._parts[dataset].append(scratch.add(pieces, content))

            dispatch(work, workers, save, progress, deadline - time.monotonic())
            return self._results()
        entries = {id(e): e for cell in self.cells for e in (cell.instance, cell.policy)}
        inputs = {name: file for e in entries.values() for name, file in e.attachments().items()}
        with writing(folder, self._writer_id(options.shard), progress.say, inputs) as writer:
            folder.refresh()
            revision, work = missing_work()
            name = folder.manifest.name if folder.manifest else self.name
            manifest = Manifest(name, revision.cells)
            writer.commit(manifest, list(revision.conflicts))
            for remark in () if tilted else self._remarks(revision, work, options.shard):
                progress.say(remark)
            writer.admit_other_shards()
            dispatch(work, workers, writer.save, progress, deadline - time.monotonic())
            return stored_in(folder)

    @property
    def _inventories(self) -> dict[str, Inventory]:
        if self.folder:
            return self.folder.inventories
        return {name: Inventory(parts) for name, parts in self._parts.items()}

    def _results(self) -> Results:
        """The rows that are finished so far."""
        if self.folder is None:
            return described_by(Results, self._manifest, self._inventories)
        manifest = self.folder.manifest or self._manifest
        return described_by(Results, manifest, self._inventories, self.folder.path)

    def _without_conflicts(self, options: RunOptions) -> tuple[Revision, list[tuple[str, Task]]]:
        revision, tasks = self.missing(options.shard)
        if self.folder and not options.replace:
            revision.refuse_conflicts(self.folder.shown)
        return revision, tasks

    def _within_limits(
        self,
        tasks: Sequence[tuple[str, Task]],
        options: RunOptions,
        workers: Workers,
        progress: Progress,
    ) -> list[Work]:
        compile_kernels((task for _, task in tasks), workers.cores, progress.preparing)
        pilot = Pilot(workers.cores, limit=options.max_hours * 3600, report=progress.preparing)
        work = estimated(tasks, pilot)
        plain = [each for each in work if not each.task.cell.tilted]  # Tilted runs may end early.
        refuse_too_large(sum(disk_bytes(plain)), disk_of(self.folder))
        try:
            refuse_too_long(work, workers.cores, options.max_hours)
        except RegretlabError:
            # One slow timing of a few rounds can look like days, so a longer pilot must agree.
            work = estimated(tasks, replace(pilot, share=math.inf))
            refuse_too_long(work, workers.cores, options.max_hours)
        return work

    def _remarks(self, revision: Revision, work: list[Work], shard: Shard) -> Iterator[str]:
        """What the user should know about the rows that the folder already holds."""
        if renames := [f"{was!r} to {now!r}" for was, now in revision.renames]:
            yield f"Renamed {some(renames)}"
        asked = set(revision.keys)
        if others := [str(cell) for cell in revision.cells if cell.key not in asked]:
            yield (
                f"Keeping {counted(len(others), 'stored cell')} that this sweep does not have "
                f"({some(others, 3, separator='; ')}); `regretlab drop` takes cells out"
            )
        lacking = sum(each.rows for each in work)
        wanted = sum(
            len(shard.share(cell.runs, index)) * len(cell.horizons)
            for index, cell in enumerate(self.cells)
        )
        if lacking < wanted:
            yield f"Found {wanted - lacking:,} of {counted(wanted, 'row')} already stored"

    def _writer_id(self, shard: Shard) -> WriterId:
        """Shards share a folder only if they would divide the same sweep in the same way."""
        if shard.total == 1:
            return WriterId()
        # A pilot changes the tilted record, and a shard may start before or after another's pilot.
        cells = (replace(cell, key="", libraries={}, tilted=None) for cell in self.asked)
        sweep = Manifest(repr(self.cells[0].tilted_runs), tuple(cells))
        digest = hashlib.sha256(sweep.dumps()).hexdigest()[:16]
        return WriterId(f"{digest}x{shard.total}", shard.number)


def disk_of(folder: Folder | None) -> Path:
    return folder.path if folder else Path(tempfile.gettempdir())
