"""The commands that list, plan and run sweeps, and drop their cells."""

import logging
import shlex
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Exit

import regretlab
from regretlab.cli.app import FORMAT, LABELS, argument, command, flag, option, say, show_table
from regretlab.common.messages import counted
from regretlab.tables import Format, Table

if TYPE_CHECKING:
    from regretlab.results import Results

SWEEP = argument("sweep", str, "SWEEP", "A TOML file, or a built-in study.")
THREADS = option("threads", int, "N", "By default, one for each core.")
RUNS = option("runs", float, "N", "Runs of each cell, in place of the sweep's.")


@command(
    SWEEP,
    option("out", Path, "DIR", "By default, results/NAME."),
    THREADS,
    RUNS,
    flag("replace", "Set aside the stored cells that the sweep contradicts."),
    option("max_hours", float, "H", "Refuse or stop a sweep that takes longer.", 24),
    option("scheduler", str, "ADDRESS", "Play on the workers of this Dask scheduler."),
    option("shard", str, "I/N", "Play share I of N, counting from 0."),
    FORMAT,
)
def run(sweep: str, out: Path | None, format: Format, **given: Any) -> None:
    """Play a sweep, or the part of it that is still missing."""
    if given[
        "scheduler"
    ]:  # A failure of the cluster gets its own message, without Dask's tracebacks.
        logging.disable(logging.ERROR)
    stop = _StopSignals()
    try:
        from regretlab.sweep import studies

        parsed = regretlab.Sweep.of(sweep)
        out = out or Path("results", parsed.name)
        results = regretlab.run(parsed, out, **given)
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


@command(
    SWEEP,
    option("out", Path, "DIR", "Count only the rows that this folder lacks."),
    THREADS,
    RUNS,
    FORMAT,
)
def plan(**given: Any) -> None:
    """Estimate each cell's time and size by a short pilot, and show its method."""
    show_table(regretlab.plan, **given)


@command(argument("folder", Path, "DIR", "A result folder."), *LABELS)
def drop(**given: Any) -> None:
    """Take cells out of the results. Their rows move to DIR/removed."""
    regretlab.drop(**given)


@command(FORMAT, name="list")
def list_built_ins(format: Format) -> None:
    """List the built-in policies, instance kinds and studies, with their definitions."""
    show_table(regretlab.built_ins, format)


@command(argument("study", str, None, "A name from `regretlab list`."))
def show(study: str) -> None:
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
