"""The commands that play runs again, round by round."""

import signal
from pathlib import Path
from typing import Any

import regretlab
from regretlab.cli.app import FORMAT, LABELS, argument, command, flag, option, say, show_table

SOURCE = argument("source", str, "SWEEP|DIR", "A sweep, or a result folder to check against.")
RUN_PLUGINS = flag("run_plugins", "Run the Python code that the folder has kept.")


@command(
    SOURCE,
    option("instance", str, "LABEL", "Needed if there are several."),
    option("policy", str, "LABEL", "Needed if there are several."),
    option("run", float, "N", "The run's number.", 0),
    option("start", float, "T", "The first round to show.", 1, spelling="--from"),
    option("rounds", float, "N", "How many to show one by one.", 50),
    option("horizon", float, "T", "By default, the last."),
    RUN_PLUGINS,
    FORMAT,
)
def trace(**given: Any) -> None:
    """Show one run, round by round."""
    show_table(regretlab.trace, **given)


@command(
    SOURCE,
    option("out", Path, "FILE", "A Parquet file.", Path("rounds.parquet")),
    *LABELS,
    option("runs", float, "N", "The first N of each cell."),
    option("to", float, "T", "By default, the last horizon."),
    option("redraws", float, "N", "For a propensity that is not exact; usually 999."),
    flag("actions", "Add all of each round's actions, on linear instances."),
    RUN_PLUGINS,
)
def rounds(**given: Any) -> None:
    """Write a row for each round of many runs, with the propensity of its pull."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # It then removes its draft too.
    regretlab.rounds(**given)
    say(f"Saved {given['out']}")
