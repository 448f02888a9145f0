"""The Typer application, and the options and helpers that its commands share."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from regretlab import __version__
from regretlab.common.messages import printable
from regretlab.tables import Format

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A result folder.")]
Labels = Annotated[list[str] | None, typer.Option(metavar="LABEL", help="May be repeated.")]
FormatOption = Annotated[Format, typer.Option(help="How to print tables.")]

app = typer.Typer(
    name="regretlab",
    help="Monte Carlo sweeps of bandit and expert-advice policies.",
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def number(text: str | float) -> float:
    """Parse 1000 or 1e3 as an int, so that a message does not quote it as 1000.0."""
    try:
        value = float(text)
    except ValueError:
        raise typer.BadParameter(f"{text} is not one number; write it as 1000000 or 1e6") from None
    return int(value) if value.is_integer() and abs(value) <= 2**53 else value


def _print_version(asked: bool) -> None:
    if asked:
        print(f"regretlab {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def say(message: str) -> None:
    """Print a remark on standard error, since standard output is for tables."""
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr, flush=True)
