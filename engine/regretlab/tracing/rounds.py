"""Every round of many runs, as a table or a Parquet file."""

import os
import shutil
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Annotated, Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field, StrictBool

from regretlab.common.checks import plain, validated
from regretlab.common.messages import size
from regretlab.common.paths import expanded, output_file
from regretlab.errors import RegretlabError
from regretlab.play.kernels import is_compiling
from regretlab.play.route import route
from regretlab.running.progress import Progress
from regretlab.running.threads import available_cores
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import Labels, StoredRows
from regretlab.sweep.horizons import Horizon
from regretlab.sweep.limits import MAX_RUNS
from regretlab.sweep.sweep import SweepLike
from regretlab.tracing.background import Background
from regretlab.tracing.dataset import LABEL, Portion
from regretlab.tracing.source import Source
from regretlab_kernels.parameters import Parameters, Whole

_MOST_THREADS = 8  # Each holds a few tables in memory, and one thread writes them all.
_LEAST_ROW_BYTES = 0.25


class _RunNumbers(Parameters):
    runs: Annotated[list[Annotated[Whole, Field(ge=0, lt=MAX_RUNS)]], Field(min_length=1)]


class _Arguments(Parameters):
    runs: Annotated[Whole, Field(ge=1, le=MAX_RUNS)] | None
    to: Horizon | None
    redraws: Annotated[Whole, Field(ge=0, le=10**6)] | None
    actions: StrictBool
    run_plugins: StrictBool
    quiet: StrictBool


def rounds(
    source: StoredRows | SweepLike,
    *,
    instance: Labels = None,
    policy: Labels = None,
    runs: float | Sequence[int] | None = None,
    to: float | None = None,
    out: str | os.PathLike[str] | None = None,
    redraws: float | None = None,
    actions: bool = False,
    run_plugins: bool = False,
    quiet: bool = False,
) -> pa.Table | Path:
    """Play bandit runs again, and give a row for each of their rounds.

    Parameters
    ----------
    source : Sweep, dict, Results, str or path
        A sweep, or results or their folder. Stored regrets are checked against the replay.
    instance, policy : str or list of str, optional
        The labels of the cells, as for `Results.select`. By default all are played.
    runs : float or list of int, optional
        How many runs of each cell to play, or their numbers. By default all are played.
    to : float, optional
        The last round. By default it is each cell's last horizon.
    out : str or path, optional
        A Parquet file to write, in bounded memory.
    redraws : float, optional
        How often a policy chooses again, to estimate a propensity that it does not have exactly.
        By default it is 999, or 99 for a `python_policy`. With 0, such a propensity is null.
    actions : bool, default False
        On a linear instance, add all of the round's ``actions`` to the pulled ``action``.
    run_plugins : bool, default False
        Allow the Python code of a plug-in that the folder has kept to be run.
    quiet : bool, default False
        Show no progress.

    Returns
    -------
    pyarrow.Table or pathlib.Path
        The rows, ordered by cell, run and round, or else the path `out`. The columns are
        ``instance``, ``policy``, ``run``, ``round`` (from 1), ``arm``, ``reward``, ``regret`` (the
        total so far) and ``propensity`` (the chance that the policy had of pulling that arm).

    Examples
    --------
    >>> import regretlab
    >>> sweep = {
    ...     "instances": [{"kind": "bernoulli", "means": [1.0, 0.0]}],
    ...     "policies": ["ucb1"], "horizons": 100, "runs": 32,
    ... }
    >>> rows = regretlab.rounds(sweep, runs=1, to=3, quiet=True)
    >>> rows["propensity"].to_pylist(), rows["regret"][-1].as_py()
    ([0.5, 1.0, 1.0], 1.0)
    """
    given = {"to": to, "redraws": redraws, "actions": actions}
    given |= {"run_plugins": run_plugins, "quiet": quiet}
    ranges = _consecutive(runs) if isinstance(runs := plain(runs, "runs"), list) else []
    given["runs"] = None if ranges else runs
    arguments = validated(_Arguments, plain(given), "")
    file = None if out is None else _parquet_path(out)
    cells = Source(source, run_plugins)
    records = cells.select(instance, policy, None)
    if arguments.to and arguments.to > (last := max(each.horizons[-1] for each in records)):
        raise RegretlabError(f"the runs end at round {last:,}; lower --to to that, or leave it out")
    portions = [each for record in records for each in _portions(cells, record, ranges, arguments)]
    schema = pa.schema({name: kind for each in portions for name, kind in each.columns.items()})
    if actions and "actions" not in schema.names:
        raise RegretlabError(
            "only linear instances have actions, and none is here; remove --actions"
        )
    total = sum(each.rows for each in portions)
    with closing(_tables(portions, schema, quiet)) as tables:
        if file is None:
            return _collected(tables, schema, total)
        _write(tables, schema, total, file)
    return file


def _consecutive(runs: Any) -> list[range]:
    numbers = sorted(set(validated(_RunNumbers, {"runs": runs}, "").runs))
    groups = ([*group] for _, group in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return [range(group[0][1], group[-1][1] + 1) for group in groups]


def _parquet_path(out: Any) -> Path:
    if (file := expanded(out)).suffix.lower() not in (".parquet", ".pq") or file.is_dir():
        raise RegretlabError(
            f"rounds are written to one Parquet file; give --out a name that ends in .parquet, "
            f"and not {file}"
        )
    return file


def _portions(
    source: Source, record: CellRecord, ranges: list[range], arguments: _Arguments
) -> Iterator[Portion]:
    if record.game not in ("stochastic", "adversarial"):
        raise RegretlabError(
            f"{record} plays the {record.game} game, and only bandit policies have a dataset of "
            "rounds; choose others with --instance and --policy, or use trace"
        )
    cell = source.cell(record)
    last = min(arguments.to or cell.horizons[-1], cell.horizons[-1])
    place = next(place for place, horizon in enumerate(cell.horizons) if horizon >= last)
    if cell.tuned:
        cell = replace(cell, horizons=(cell.horizons[place],))
    if last > (hand_over := route(cell).hand_over):
        earlier = f"stop there with --to {hand_over:.0f}, or " if hand_over else ""
        raise RegretlabError(
            f"{record} leaps after round {hand_over:,.0f}, and a leap has no single rounds; "
            f'{earlier}use a sweep with method = "step"'
        )
    if (redraws := arguments.redraws) is None:
        redraws = 99 if cell.policy.declared.is_interpreted else 999
    for runs in ranges or [range(arguments.runs or record.runs[place])]:
        source.refuse_unstored(record, runs)
        yield Portion(source, record, cell, runs, last, redraws, arguments.actions)


def _tables(portions: Sequence[Portion], schema: pa.Schema, quiet: bool) -> Any:
    """The tables in order. Later portions are played on other threads meanwhile."""
    progress, total, done = Progress(quiet), sum(each.rows for each in portions), 0
    threads, started = min(round(available_cores()), _MOST_THREADS) or 1, time.monotonic()
    if any(each.cell.policy.declared.is_interpreted for each in portions):
        threads = 1  # Such policies take turns, so a later portion could block the present one.
    coming = (
        (each, Background(partial(each.play, schema)))
        for whole in portions
        for each in whole.divided()
    )
    playing: deque[tuple[Portion, Background]] = deque()

    def show() -> None:
        nonlocal started
        portion, work = playing[0]
        if rows := done + portion.rows * work.control.fraction_done:
            seconds = time.monotonic() - started
            progress.update(
                seconds, seconds * (total / rows - 1), 1, str(portion.cell), is_compiling()
            )
        else:
            started = time.monotonic()
            progress.preparing(compiling=True)

    try:
        playing.extend(islice(coming, threads))
        while playing:
            yield from playing[0][1].results(show)
            done += playing.popleft()[0].rows
            playing.extend(islice(coming, 1))
    finally:
        progress.close()
        for _, work in playing:
            work.control.stop()


def _collected(tables: Iterator[pa.Table], schema: pa.Schema, total: int) -> pa.Table:
    """Labels become plain text, since Arrow cannot sort or join on a dictionary."""
    as_text = pa.schema(f.with_type(pa.string()) if f.type == LABEL else f for f in schema)
    room = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2
    refuse = partial(
        _refuse_too_large,
        total,
        room=room,
        place="half of the memory is",
        remedy="give out= a file",
    )
    refuse(8 * len(schema))
    kept, taken, rows = [], 0, 0
    for table in tables:
        kept.append(table.cast(as_text))
        taken, rows = taken + kept[-1].nbytes, rows + table.num_rows
        refuse(taken / rows)
    return pa.concat_tables(kept)


def _write(tables: Iterator[pa.Table], schema: pa.Schema, total: int, file: Path) -> None:
    counters = dict.fromkeys(("run", "round", "arm"), "DELTA_BINARY_PACKED")
    options = {
        "column_encoding": counters,
        "use_dictionary": ["instance", "policy", "reward", "told_reward", "propensity"],
        "dictionary_pagesize_limit": 2**14,  # This soon ends the hashing of values that all differ.
        "write_statistics": ["instance", "policy", "run", "round"],
        "write_batch_size": 2**16,
        "store_schema": False,  # Readers then get the labels as plain text.
    }
    with output_file(file) as draft:
        room, rows = shutil.disk_usage(draft.parent).free, 0
        refuse = partial(
            _refuse_too_large,
            total,
            room=room,
            place="the disk's free space is",
            remedy="use another disk",
        )
        refuse(_LEAST_ROW_BYTES)
        with open(draft, "wb") as sink, pq.ParquetWriter(sink, schema, **options) as writer:
            for table in tables:
                writer.write_table(table, table.num_rows)
                rows += table.num_rows
                refuse(sink.tell() / max(rows, 2**16))  # A few rows are mostly headers.


def _refuse_too_large(rows: int, row_bytes: float, room: float, place: str, remedy: str) -> None:
    if rows * row_bytes > room:
        raise RegretlabError(
            f"{rows:,} rounds would take {size(rows * row_bytes)} or more, and {place} "
            f"{size(room)}; ask for fewer with --runs or --to, or {remedy}"
        )
