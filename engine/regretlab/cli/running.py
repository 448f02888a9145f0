"""The commands that list, plan and run sweeps, and drop their cells."""

import logging
import shlex
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import regretlab
from regretlab.cli.app import Folder, FormatOption, Labels, app, number, say
from regretlab.common.messages import counted
from regretlab.tables import Format, Table

if TYPE_CHECKING:
    from regretlab.results import Results

SweepArgument = Annotated[str, Argument(metavar="SWEEP", help="A TOML file, or a built-in study.")]
Threads = Annotated[int | None, Option(metavar="N", help="By default, one for each core.")]
Runs = Annotated[
    int | None,
    Option(metavar="N", parser=number, help="Runs of each cell, in place of the sweep's."),
]


@app.command()
def run(
    sweep: SweepArgument,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default, results/NAME.")] = None,
    threads: Threads = None,
    runs: Runs = None,
    replace: Annotated[
        bool, Option("--replace", help="Set aside the stored cells that the sweep contradicts.")
    ] = False,
    max_hours: Annotated[
        float, Option(metavar="H", help="Refuse or stop a sweep that takes longer.")
    ] = 24,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")
    ] = None,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Play share I of N, counting from 0.")
    ] = None,
    format: FormatOption = Format.TEXT,
) -> None:
    """Play a sweep, or the part of it that is still missing."""
    if scheduler:  # A failure of the cluster gets its own message, without Dask's tracebacks.
        logging.disable(logging.ERROR)
    stop = _StopSignals()
    try:
        from regretlab.sweep import studies

        parsed = regretlab.Sweep.of(sweep)
        out = out or Path("results", parsed.name)
        results = regretlab.run(
            parsed,
            out,
            threads=threads,
            runs=runs,
            replace=replace,
            max_hours=max_hours,
            scheduler=scheduler,
            shard=shard,
        )
        held = f"{counted(results.rows, 'row')} of {counted(len(results.cells), 'cell')}"
        say(f"{out} holds {held}. To read them: regretlab summary {shlex.quote(str(out))}")
        if incomplete := results.incomplete:
            say(incomplete)
        elif parsed.folder == studies.FOLDER:
            _conclude(parsed.name, results, out, format)
    except KeyboardInterrupt:
        say("Stopped. Finished tasks are kept; to resume, run the same command again:")
        say(f"  {shlex.join(['regretlab', *sys.argv[1:]])}")
        raise Exit(128 + stop.number) from None


@app.command()
def plan(
    sweep: SweepArgument,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Count only the rows that this folder lacks.")
    ] = None,
    threads: Threads = None,
    runs: Runs = None,
    format: FormatOption = Format.TEXT,
) -> None:
    """Estimate each cell's time and size by a short pilot, and show its method."""
    regretlab.plan(sweep, out, threads=threads, runs=runs).show(format)


@app.command()
def drop(folder: Folder, instance: Labels = None, policy: Labels = None) -> None:
    """Take cells out of the results. Their rows move to DIR/removed."""
    regretlab.drop(folder, instance=instance, policy=policy)


@app.command("list")
def list_built_ins(format: FormatOption = Format.TEXT) -> None:
    """List the built-in policies, instance kinds and studies, with their definitions."""
    regretlab.built_ins().show(format)


@app.command()
def show(study: Annotated[str, Argument(help="A name from `regretlab list`.")]) -> None:
    """Print a built-in study's TOML, to copy and edit."""
    print(regretlab.show(study), end="")


class _StopSignals:
    """Turns Ctrl-C or SIGTERM into one KeyboardInterrupt, even if the signal is sent twice."""

    def __init__(self) -> None:
        self.number, self._ignored_until = 0, 0.0
        signal.signal(signal.SIGINT, self)
        signal.signal(signal.SIGTERM, self)

    def __call__(self, number: int, _frame: object) -> None:
        if time.monotonic() > self._ignored_until:
            self.number, self._ignored_until = number, time.monotonic() + 2
            raise KeyboardInterrupt


def _conclude(study: str, results: "Results", out: Path, format: Format) -> None:
    from regretlab.figures.plot import save

    tables, figures = regretlab.conclude(study, results)
    if format is Format.JSON:  # The output must be a single JSON list.
        notes = [note for table in tables for note in table.notes]
        tables = [Table((row for table in tables for row in table), notes=notes)]
    for index, table in enumerate(tables):
        if index:
            print()
        table.show(format)
    for name, figure in figures.items():
        for suffix in ("png", "pdf"):
            save(figure, out / f"{name}.{suffix}")
        say(f"Saved {out / name}.png and .pdf")
