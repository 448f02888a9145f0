"""The Typer application, and the options and helpers that its commands share."""

import re
import sys
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Annotated, Any

import typer

from regretlab import __version__
from regretlab.common.messages import printable
from regretlab.tables import Format, Table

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


def split(given: list[str] | None) -> list[str] | None:
    """An option may be repeated, or list its values with commas."""
    # A comma inside brackets belongs to a label.
    return given and [part.strip() for text in given for part in re.split(r",(?![^(]*\))", text)]


def argument(name: str, kind: Any, metavar: str | None, help: str) -> Parameter:
    annotation = Annotated[kind, typer.Argument(metavar=metavar, help=help)]
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation)


def option(
    name: str, kind: Any, metavar: str | None, help: str = "", default: Any = None, **more: Any
) -> Parameter:
    """The option for the argument `name`. It is spelt --name, unless `spelling` is given."""
    spelling = more.pop("spelling", f"--{name.replace('_', '-')}")
    parser = number if kind in (float, list[float]) else None
    declared = typer.Option(spelling, metavar=metavar, help=help, parser=parser, **more)
    return Parameter(
        name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, declared]
    )


def flag(name: str, help: str, **more: Any) -> Parameter:
    return option(name, bool, None, help, **{"default": False} | more)


def command(*parameters: Parameter, name: str | None = None) -> Callable[[Any], None]:
    """Make a function a command. It gets each of these parameters as a keyword argument."""

    def register(function: Any) -> None:
        function.__signature__ = Signature(parameters)
        function.__annotations__ = {each.name: each.annotation for each in parameters}
        app.command(name)(function)

    return register


def show_table(
    make: Callable[..., Table], format: Format, math: bool = False, **given: Any
) -> None:
    make(**given).show(format, math=math)


FORMAT = option("format", Format, None, "How to print tables.", Format.TEXT)
LABELS = [option(name, list[str], "LABEL", "May be repeated.") for name in ("instance", "policy")]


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
