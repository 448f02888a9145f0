"""The commands that read results."""

from pathlib import Path
from typing import Any

import regretlab
from regretlab.cli.app import (
    FORMAT,
    LABELS,
    argument,
    command,
    flag,
    number,
    option,
    say,
    show_table,
    split,
)

FOLDER = argument("results", Path, "DIR", "A result folder.")
START = option(
    "start",
    float,
    "T",
    "Fit slopes from this horizon on. By default the upper half is fitted.",
    spelling="--from",
)
PIVOT = (
    flag("pivot", "A row for each policy, a column for each instance."),
    flag("bold", "With --pivot, set the best entries in bold."),
)
MATH = flag("math", "Typeset what lies between dollar signs in labels.")
SELECTION = (
    flag("plain", "Give plain averages, without tilted runs or the arms' luck."),
    *LABELS,
    option("horizon", list[float], "T", "May be repeated."),
)
COLUMNS = option(
    "columns", list[str], "KEY,KEY", "Show only these keys, in this order.", callback=split
)
TABLE = COLUMNS, MATH, *SELECTION, FORMAT


@command(FOLDER, *PIVOT, option("above", float, "X", "Also estimate P(regret > X)."), *TABLE)
def summary(**given: Any) -> None:
    """Show the mean, its standard error and the quantiles."""
    show_table(regretlab.summary, **given)


@command(FOLDER, START, *PIVOT, *TABLE)
def slope(**given: Any) -> None:
    """Fit the slope of regret on ln T, beside the theory."""
    show_table(regretlab.slope, **given)


@command(
    FOLDER, option("baseline", str, "LABEL", "Compare the others with this policy only."), *TABLE
)
def compare(**given: Any) -> None:
    """Show the paired differences between policies."""
    show_table(regretlab.compare, **given)


@command(
    FOLDER,
    option("kind", str, None, "curve, slope, gap, tail, pulls or box.", "curve"),
    option(
        "x", list[str], "PARAMETER", "horizon, complexity or a swept parameter.", callback=split
    ),
    option("y", str, "METRIC", "regret, slope, optimal, reward, samples or error."),
    START,
    option(
        "quantiles",
        list[str],
        "Q,Q",
        "Shade between these quantiles of the runs, such as 0.05,0.95.",
    ),
    option("xscale", str, "linear|log", "By default, whichever suits the values."),
    option("yscale", str, "linear|log", "By default, whichever suits the values."),
    option("width", float, "INCHES", "Fit this width."),
    MATH,
    flag("notes", "Print the notes on the figure.", default=True, spelling="--notes/--no-notes"),
    flag(
        "theory",
        "Draw asymptotes, limits and guarantees.",
        default=True,
        spelling="--theory/--no-theory",
    ),
    option("highlight", list[str], "LABEL", "Make this policy stand out."),
    option("out", Path, "FILE", "A .pdf, .svg or .png; by default a PDF in DIR."),
    *SELECTION,
)
def plot(quantiles: list[str] | None, **given: Any) -> None:
    """Draw a figure."""
    names = dict.fromkeys(filter(None, [given["kind"], given["y"], *(given["x"] or ())]))
    levels = [number(level) for level in split(quantiles) or ()]
    _save(regretlab.plot, f"{'-'.join(names)}.pdf", quantiles=levels, **given)


@command(FOLDER, option("out", Path, "FILE", "By default DIR/report.html."), *SELECTION)
def report(**given: Any) -> None:
    """Write one self-contained HTML page."""
    _save(regretlab.report, "report.html", **given)


def _save(make: Any, default_name: str, results: Path, out: Path | None, **given: Any) -> None:
    chosen = regretlab.load(results).select(*map(given.pop, ("instance", "policy", "horizon")))
    out = out or results / default_name
    make(chosen, out=out, **given)
    say("\n".join(filter(None, [chosen.incomplete, f"Saved {out}"])))
