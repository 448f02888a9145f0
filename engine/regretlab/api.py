"""Planning, making and pruning results. The commands of the same names call these."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from os import PathLike
from typing import Annotated, Any

from pydantic import Field

from regretlab.analysis.selection import notes_on_reach
from regretlab.common.checks import checked
from regretlab.common.messages import counted, duration, size, some
from regretlab.errors import RegretlabError
from regretlab.play.route import route
from regretlab.play.tilt_pilot import USUAL_PILOT_RUNS
from regretlab.results import Results, stored_in
from regretlab.running.bundles import disk_bytes
from regretlab.running.collecting import Collector, RunOptions, disk_of
from regretlab.running.compiling import compile_kernels
from regretlab.running.dispatch import Workers
from regretlab.running.pilot import Pilot
from regretlab.running.progress import Progress
from regretlab.running.threads import Threads
from regretlab.running.work import (
    LEAST_BYTES_PER_ROW,
    Shard,
    Work,
    estimated,
    refuse_too_large,
    wall_seconds,
)
from regretlab.store.folder import Folder
from regretlab.store.locking import WriterId
from regretlab.store.manifest import Manifest
from regretlab.store.writing import writing
from regretlab.sweep.grid import Grid, RunCount
from regretlab.sweep.sweep import Sweep, SweepLike
from regretlab.tables import Table, TableColumn
from regretlab_kernels.parameters import Whole

ThreadCount = Annotated[Whole, Field(ge=1, le=4096)]


@checked
def run(
    sweep: SweepLike,
    out: str | PathLike[str] | None = None,
    *,
    threads: ThreadCount | None = None,
    runs: RunCount | None = None,
    replace: bool = False,
    max_hours: Annotated[float, Field(gt=0, allow_inf_nan=True)] = 24,
    scheduler: Annotated[str, Field(min_length=1)] | None = None,
    client: Any = None,
    shard: str | tuple[Any, Any] | None = None,
    quiet: bool = False,
) -> Results:
    """Compute the rows of a sweep that the folder `out` lacks, and return all that it holds.

    Parameters
    ----------
    sweep : Sweep, dict, str or path
        A `Sweep`, a dict shaped like a sweep file, the path of such a file, or a study's name.
    out : str or path, optional
        The result folder. Without one, nothing is left on disk.
    threads : int, optional
        By default, one for each core that this process may use.
    runs : int, optional
        The runs of each cell, in place of the sweep's own number. ``1e6`` is a valid count.
    replace : bool, default False
        Whether to set aside and recompute the stored cells that the sweep contradicts.
    max_hours : float, default 24
        A sweep is stopped after this time. One that clearly cannot finish in it is refused.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then play the sweep.
    client : distributed.Client, optional
        A connection to a Dask cluster, in place of `scheduler`. It is left open.
    shard : str or (int, int), optional
        ``"I/N"`` or ``(I, N)`` plays only share I of N of each cell's runs, counting from 0.
    quiet : bool, default False
        Whether to leave out the progress bar and the remarks.

    Returns
    -------
    Results
        The sweep's rows, and any others that the folder holds.

    Raises
    ------
    RegretlabError
        If the sweep has a mistake or is past a limit, in which case nothing is written. If it is
        stopped at `max_hours`, the error has the finished rows as ``.results``.
    KeyboardInterrupt
        After Ctrl-C. It too has the finished rows as ``.results``.

    Examples
    --------
    >>> import regretlab
    >>> arms = {"kind": "bernoulli", "means": [0.5, 0.4]}
    >>> sweep = {"policies": ["ucb1"], "instances": [arms], "horizons": [10, 100], "runs": 50}
    >>> regretlab.run(sweep, "results/first").rows
    100

    Running it again with more runs plays only the new ones.

    >>> regretlab.run(sweep, "results/first", runs=80, quiet=True).rows
    160
    """
    options = RunOptions(replace, max_hours, Shard.of(shard))
    if sum(choice is not None for choice in (threads, scheduler, client)) > 1:
        raise RegretlabError("give only one of threads, scheduler and client")
    sweep = _with_runs(sweep, runs)
    grid = Grid(sweep)
    # Many shards must not each read all that the others have written.
    folder = None if out is None else Folder(out, verify=options.shard.total == 1)
    refuse_too_large(grid.least_rows * LEAST_BYTES_PER_ROW, disk_of(folder), counting_stored=True)
    collector = Collector(sweep.name, grid, folder)
    progress = Progress(quiet)
    workers: Workers = Threads(threads)
    if scheduler is not None or client is not None:
        from regretlab.running.cluster import Cluster

        workers = Cluster(client, scheduler, progress)
    with closing(progress), closing(workers):
        return collector.run(options, workers, progress)


@checked
def plan(
    sweep: SweepLike,
    out: str | PathLike[str] | None = None,
    *,
    threads: ThreadCount | None = None,
    runs: RunCount | None = None,
    quiet: bool = False,
) -> Table:
    """Estimate the time and the disk space of each cell, and say how it would be played.

    The estimates come from a short pilot on this machine, so they vary a little from call to
    call. The pilot compiles the kernels that the sweep needs, and plays a few runs of each cell to
    growing horizons. Where it does not reach the last horizon, the time is marked "at least". No
    result is written.

    Parameters
    ----------
    sweep : Sweep, dict, str or path
        A `Sweep`, a dict shaped like a sweep file, the path of such a file, or a study's name.
    out : str or path, optional
        A result folder. Only the rows that it lacks are counted.
    threads : int, optional
        The threads that the total time is for. By default, those that `run` would use.
    runs : int, optional
        The runs of each cell, in place of the sweep's own number.
    quiet : bool, default False
        Whether to stay silent while kernels are compiled.

    Returns
    -------
    Table
        A row for each cell, with its ``instance``, ``policy``, ``runs``, last ``horizon``,
        ``rows``, ``seconds`` on one thread, ``bytes``, ``method``, ``hand_over`` round and the
        ``reason`` for the method. ``at_least`` is true if the pilot did not finish the cell's runs.
        The time and the bytes include the cell's ``tilted_runs``, which reach ``tilted_horizon``
        and take up to ``tilted_rows`` and ``tilted_seconds``. The first note gives the totals.

    Examples
    --------
    >>> import regretlab
    >>> arms = {"kind": "bernoulli", "means": [0.5, 0.4]}
    >>> sweep = {"policies": ["ucb1"], "instances": [arms], "horizons": [10, 100], "runs": 50}
    >>> (cell,) = regretlab.plan(sweep)
    >>> cell["rows"], cell["method"], cell["seconds"] < 1
    (100, 'step', True)
    """
    sweep, workers = _with_runs(sweep, runs), Threads(threads)
    collector = Collector(sweep.name, Grid(sweep), None if out is None else Folder(out))
    revision, tasks = collector.missing(Shard())
    with closing(Progress(quiet)) as progress:
        compile_kernels((task for _, task in tasks), workers.cores, progress.preparing)
        work = estimated(tasks, Pilot(share=math.inf, longest=5, report=progress.preparing))
    totals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(int))
    for each, disk in zip(work, disk_bytes(work), strict=True):
        amounts = {"rows": each.rows, "seconds": each.seconds, "bytes": disk}
        if each.task.cell.tilted:
            amounts |= {"rows": 0, "tilted_rows": each.rows}
            pilot = each.cost.per_run * USUAL_PILOT_RUNS
            amounts |= dict.fromkeys(("seconds", "tilted_seconds"), each.seconds + pilot)
        for name, amount in amounts.items():
            totals[each.key][name] += amount
    merged = {record.key: record.tilted for record in revision.cells}
    unfinished = {each.key for each in work if each.cost.at_least}
    rows: list[dict[str, Any]] = [
        {
            "instance": cell.instance_label,
            "policy": cell.policy_label,
            "runs": cell.runs,
            "horizon": cell.horizons[-1],
            **{name: totals[key][name] for name in ("rows", "seconds", "bytes")},
            "at_least": key in unfinished,
            **route(cell)._asdict(),
            "tilted_runs": max(tilted.runs, default=0) if tilted else 0,
            "tilted_horizon": max(tilted.horizons, default=None) if tilted else None,
            **{name: totals[key][name] for name in ("tilted_rows", "tilted_seconds")},
            "time": "at least " * (key in unfinished) + duration(totals[key]["seconds"]),
            "disk": size(totals[key]["bytes"]),
        }
        for cell, key, tilted in zip(
            collector.cells,
            revision.keys,
            [merged[key] for key in revision.keys],
            strict=True,
        )
    ]
    threads_used = counted(workers.threads, "thread")
    if workers.cores < workers.threads:
        threads_used += f" (with the time of {workers.cores:g} CPUs)"
    to_compute = counted(sum(row["rows"] for row in rows), "row")
    if tilted_rows := sum(row["tilted_rows"] for row in rows):
        to_compute += f" and {counted(tilted_rows, 'tilted row')}"
    is_automatic = bool(tilted_rows) and sweep.tilted_runs is None
    notes = [
        f"In all: {to_compute} to compute, {'at least' if unfinished else 'about'} "
        f"{duration(wall_seconds(work, workers.cores))} on {threads_used} and "
        f"{size(math.fsum(row['bytes'] for row in rows))}.",
        *_notes_on_growth(work),
        *["The tilt pilot adds more tilted runs where rare runs matter."] * is_automatic,
        *collector.notices,
        *notes_on_reach(collector.asked),
        *(f"Needs --replace: {change}." for change in revision.conflicts.values()),
    ]
    shown: list[TableColumn | str] = [
        "instance",
        "policy",
        "horizon",
        "time",
        "disk",
        TableColumn("tilted_runs", "tilted runs"),
    ]
    return Table(rows, [*shown, "method", TableColumn("reason", "why")], notes=notes)


@checked
def drop(
    folder: str | PathLike[str],
    *,
    instance: str | Sequence[str] | None = None,
    policy: str | Sequence[str] | None = None,
    quiet: bool = False,
) -> Results:
    """Take cells out of a result folder. Their rows are moved to its subfolder ``removed/``.

    Parameters
    ----------
    folder : str or path
        A folder that `run` wrote.
    instance, policy : str or list of str, optional
        The labels of the cells to take out. Give at least one of the two. With both, a cell must
        match both.
    quiet : bool, default False
        Whether to leave out the remark that says where the rows went.

    Returns
    -------
    Results
        What remains in the folder.

    Examples
    --------
    >>> import regretlab
    >>> arms = {"kind": "bernoulli", "means": [0.5, 0.4]}
    >>> sweep = {"policies": ["ucb1", "round-robin"], "instances": [arms], "horizons": 100}
    >>> results = regretlab.run(sweep, "results/pruned", runs=50)
    >>> regretlab.drop("results/pruned", policy="round-robin", quiet=True).policies
    ('ucb1',)
    """
    if not (instance or policy):
        raise RegretlabError("say which cells to drop, by --instance, by --policy or by both")
    if any(labels is not None and not labels for labels in (instance, policy)):
        raise RegretlabError("an empty choice of labels selects no cell; give a label, or omit it")
    store = Folder(folder)
    stored_in(store).select(instance, policy)  # A mistake is refused before anything is touched.
    with writing(store, WriterId(), Progress(quiet).say) as writer:
        results = stored_in(store)
        leaving = dict.fromkeys(results.select(instance, policy).cells)
        staying = tuple(cell for cell in results.cells if cell not in leaving)
        writer.commit(Manifest(results.name, staying), list(leaving))
        return stored_in(store)


def _notes_on_growth(work: Sequence[Work]) -> list[str]:
    """Name the cells whose time may be far more than the least time that the table shows."""
    growing = [each for each in work if each.cost.growth > 2 and not each.task.cell.tilted]
    growing.sort(key=lambda each: -each.seconds * each.cost.growth)
    cells = [f"{each.task.cell}, {duration(each.seconds * each.cost.growth)}" for each in growing]
    note = "If their time keeps growing as it did in the pilot, these cells take longer: "
    return [f"{note}{some(cells, 3, separator='; ')}."] if cells else []


def _with_runs(given: SweepLike, runs: int | None) -> Sweep:
    sweep = Sweep.of(given)
    return sweep if runs is None else dataclasses.replace(sweep, runs=runs)
