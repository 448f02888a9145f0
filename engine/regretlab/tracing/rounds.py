"""Every round of many runs, as a table or a Parquet file."""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Annotated, Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field

from regretlab.common.checks import checked
from regretlab.common.messages import size
from regretlab.common.paths import expanded, output_file
from regretlab.errors import RegretlabError
from regretlab.play.control import Control, interruptibly
from regretlab.play.kernels import is_compiling
from regretlab.play.route import route
from regretlab.running.progress import Progress
from regretlab.store.folder import DATASETS, MANIFEST, PARAMETERS
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import Labels, StoredRows
from regretlab.sweep.grid import RunCount
from regretlab.sweep.horizons import Horizon
from regretlab.sweep.sweep import SweepLike
from regretlab.tracing.dataset import LABEL, Portion
from regretlab.tracing.source import RunNumber, Source
from regretlab_kernels import FRACTION_DONE
from regretlab_kernels.parameters import Whole

_LEAST_ROW_BYTES = 0.25
_PARQUET_OPTIONS: dict[str, Any] = {
    "column_encoding": dict.fromkeys(("run", "round", "arm"), "DELTA_BINARY_PACKED"),
    "use_dictionary": ["instance", "policy", "reward", "told_reward", "propensity"],
    "dictionary_pagesize_limit": 2**14,  # This soon ends the hashing of values that all differ.
    "write_statistics": ["instance", "policy", "run", "round"],
    "write_batch_size": 2**16,
    "store_schema": False,  # Readers then get the labels as plain text.
}


@checked
def rounds(
    source: StoredRows | SweepLike,
    *,
    instance: Labels = None,
    policy: Labels = None,
    runs: RunCount | Annotated[Sequence[RunNumber], Field(min_length=1)] | None = None,
    to: Horizon | None = None,
    out: str | os.PathLike[str] | None = None,
    redraws: Annotated[Whole, Field(ge=0, le=10**6)] | None = None,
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
    cells = Source(source, run_plugins)
    records = cells.select(instance, policy, None)
    if to and to > (last := max(record.horizons[-1] for record in records)):
        raise RegretlabError(f"the runs end at round {last:,}; lower --to to that, or leave it out")
    to = to or cells.last_horizon  # A selection of the results may end earlier than its runs.
    portions = [
        each for record in records for each in _portions(cells, record, runs, to, redraws, actions)
    ]
    export = _Export(portions, quiet)
    if actions and "actions" not in export.schema.names:
        raise RegretlabError("only linear instances have actions; remove --actions")
    return export.as_table() if out is None else export.as_file(expanded(out))


def _portions(
    source: Source,
    record: CellRecord,
    runs: Any,
    to: int,
    redraws: int | None,
    actions: bool,
) -> Iterator[Portion]:
    if record.game not in ("stochastic", "adversarial"):
        raise RegretlabError(
            f"{record} plays the {record.game} game, and only bandit policies have a dataset of "
            "rounds; choose others with --instance and --policy, or use trace"
        )
    cell = source.cell(record)
    last = min(to, cell.horizons[-1])
    place = next(place for place, horizon in enumerate(cell.horizons) if horizon >= last)
    if cell.tuned:
        cell = replace(cell, horizons=(cell.horizons[place],))
    if last > (hand_over := route(cell).hand_over):
        earlier = f"stop there with --to {hand_over:.0f}, or " if hand_over else ""
        raise RegretlabError(
            f"{record} leaps after round {hand_over:,.0f}, and a leap has no single rounds; "
            f'{earlier}use a sweep with method = "step"'
        )
    if redraws is None:
        redraws = 99 if cell.policy.declared.is_interpreted else 999
    for numbers in (
        _ranges(runs) if isinstance(runs, Iterable) else [range(runs or record.runs[place])]
    ):
        source.refuse_unstored(record, numbers)
        yield Portion(source, record, cell, numbers, last, redraws, actions)


def _ranges(runs: Iterable[int]) -> Iterator[range]:
    """Consecutive runs are played together."""
    given = set(runs)
    starts, ends = (sorted(run for run in given if run + step not in given) for step in (-1, 1))
    return (range(start, end + 1) for start, end in zip(starts, ends, strict=True))


class _Export:
    def __init__(self, portions: Sequence[Portion], quiet: bool) -> None:
        self.schema = pa.schema({k: kind for each in portions for k, kind in each.columns.items()})
        self._portions, self._playing, self._progress = portions, portions[0], Progress(quiet)
        self._rows, self._rows_before = sum(each.rows for each in portions), 0
        self._started = time.monotonic()

    def as_table(self) -> pa.Table:
        """Labels become plain text, since Arrow cannot sort or join on a dictionary."""
        schema = pa.schema(f.with_type(pa.string()) if f.type == LABEL else f for f in self.schema)
        room, tables = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2, []

        def keep(table: pa.Table) -> int:
            tables.append(table.cast(schema))
            return tables[-1].nbytes

        self._play(keep, room, f"half of the memory is {size(room)}; give out= a file")
        return pa.concat_tables(tables)

    def as_file(self, file: Path) -> Path:
        if file.suffix.lower() not in (".parquet", ".pq") or file.is_dir():
            raise RegretlabError(f"{file} is no name for the rounds' file; end it in .parquet")
        own = next((each for each in file.resolve().parents[:1] if each.name in DATASETS), file)
        if own.name in (*DATASETS, PARAMETERS) and own.with_name(MANIFEST).exists():
            raise RegretlabError(f"{file} lies among a result folder's own files; choose another")
        with output_file(file) as draft, pa.OSFile(str(draft), "wb") as sink:
            room, lock = shutil.disk_usage(draft.parent).free, Lock()
            writer = pq.ParquetWriter(sink, self.schema, **_PARQUET_OPTIONS)

            def write(table: pa.Table) -> int:
                with lock:
                    before = sink.tell()
                    writer.write_table(table, table.num_rows)
                    return sink.tell() - before

            try:
                self._play(write, room, f"the disk's free space is {size(room)}; use another disk")
            finally:
                with lock:  # After Ctrl-C, the other thread may still be writing.
                    writer.close()
        return file

    def _play(self, keep: Callable[[pa.Table], int], room: float, advice: str) -> None:
        """`keep` returns the bytes that a table has taken, which foretell those of the rest."""
        taken = kept = 0

        def refuse_too_large(row_bytes: float) -> None:
            if self._rows * row_bytes > room:
                raise RegretlabError(
                    f"{self._rows:,} rounds would take {size(self._rows * row_bytes)} or more, "
                    f"and {advice}, or ask for fewer with --runs or --to"
                )

        def take(table: pa.Table) -> None:
            nonlocal taken, kept
            taken, kept = taken + keep(table), kept + table.num_rows
            refuse_too_large(taken / max(kept, 2**16))  # A few rows are mostly headers.

        def work(control: Control) -> None:
            for portion in (each for whole in self._portions for each in whole.divided()):
                self._playing = portion
                portion.play(self.schema, control, take)
                control.signals[FRACTION_DONE] = 0
                self._rows_before += portion.rows

        refuse_too_large(_LEAST_ROW_BYTES)
        with closing(self._progress):
            interruptibly(work, self._show)

    def _show(self, control: Control) -> None:
        if done := self._rows_before + self._playing.rows * control.fraction_done:
            seconds = time.monotonic() - self._started
            left = seconds * (self._rows / done - 1)
            self._progress.update(seconds, left, 1, str(self._playing.cell), is_compiling())
        else:
            self._started = time.monotonic()
            self._progress.preparing(compiling=True)
