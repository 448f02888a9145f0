"""The command that exports a dataset of rounds."""

import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import regretlab
from regretlab.cli.app import Labels, app, number, say


@app.command()
def rounds(
    source: Annotated[
        str, Argument(metavar="SWEEP|DIR", help="A sweep, or a result folder to check against.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="A Parquet file.")] = Path("rounds.parquet"),
    instance: Labels = None,
    policy: Labels = None,
    runs: Annotated[
        int | None, Option(metavar="N", parser=number, help="The first N of each cell.")
    ] = None,
    to: Annotated[
        int | None, Option(metavar="T", parser=number, help="By default, the last horizon.")
    ] = None,
    redraws: Annotated[
        int | None,
        Option(metavar="N", parser=number, help="For a propensity that is not exact; usually 999."),
    ] = None,
    actions: Annotated[
        bool, Option("--actions", help="Add all of each round's actions, on linear instances.")
    ] = False,
    run_plugins: Annotated[
        bool, Option("--run-plugins", help="Run the Python code that the folder has kept.")
    ] = False,
) -> None:
    """Write a row for each round of many runs, with the propensity of its pull."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # It then removes its draft too.
    regretlab.rounds(
        source,
        instance=instance or None,
        policy=policy or None,
        runs=runs,
        to=to,
        out=out,
        redraws=redraws,
        actions=actions,
        run_plugins=run_plugins,
    )
    say(f"Saved {out}")
