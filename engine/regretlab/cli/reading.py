"""The commands that read results."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import regretlab
from regretlab.cli.app import Folder, FormatOption, Labels, app, number, say
from regretlab.tables import Format

Start = Annotated[
    float | None,
    Option(
        "--from",
        metavar="T",
        parser=number,
        help="Fit slopes from this horizon on. By default the upper half is fitted.",
    ),
]
Pivot = Annotated[
    bool, Option("--pivot", help="A row for each policy, a column for each instance.")
]
Bold = Annotated[bool, Option("--bold", help="With --pivot, set the best entries in bold.")]
Columns = Annotated[
    list[str] | None, Option(metavar="KEY,KEY", help="Show only these keys, in this order.")
]
Plain = Annotated[
    bool, Option("--plain", help="Give plain averages, without tilted runs or the arms' luck.")
]
Math = Annotated[bool, Option("--math", help="Typeset what lies between dollar signs in labels.")]
Scale = Annotated[
    str | None, Option(metavar="linear|log", help="By default, whichever suits the values.")
]
Horizons = Annotated[
    list[float] | None, Option(metavar="T", parser=number, help="May be repeated.")
]

Label = Annotated[str | None, Option(metavar="LABEL", help="Needed if there are several.")]


@app.command()
def summary(
    folder: Folder,
    pivot: Pivot = False,
    bold: Bold = False,
    above: Annotated[
        float | None, Option(metavar="X", parser=number, help="Also estimate P(regret > X).")
    ] = None,
    columns: Columns = None,
    math: Math = False,
    plain: Plain = False,
    instance: Labels = None,
    policy: Labels = None,
    horizon: Horizons = None,
    format: FormatOption = Format.TEXT,
) -> None:
    """Show the mean, its standard error and the quantiles."""
    table = regretlab.summary(
        folder,
        pivot=pivot,
        bold=bold,
        above=above,
        columns=_split(columns),
        plain=plain,
        instance=instance,
        policy=policy,
        horizon=horizon,
    )
    table.show(format, math=math)


@app.command()
def slope(
    folder: Folder,
    start: Start = None,
    pivot: Pivot = False,
    bold: Bold = False,
    columns: Columns = None,
    math: Math = False,
    plain: Plain = False,
    instance: Labels = None,
    policy: Labels = None,
    horizon: Horizons = None,
    format: FormatOption = Format.TEXT,
) -> None:
    """Fit the slope of regret on ln T, beside the theory."""
    table = regretlab.slope(
        folder,
        start=start,
        pivot=pivot,
        bold=bold,
        columns=_split(columns),
        plain=plain,
        instance=instance,
        policy=policy,
        horizon=horizon,
    )
    table.show(format, math=math)


@app.command()
def compare(
    folder: Folder,
    baseline: Annotated[
        str | None, Option(metavar="LABEL", help="Compare the others with this policy only.")
    ] = None,
    columns: Columns = None,
    math: Math = False,
    plain: Plain = False,
    instance: Labels = None,
    policy: Labels = None,
    horizon: Horizons = None,
    format: FormatOption = Format.TEXT,
) -> None:
    """Show the paired differences between policies."""
    regretlab.compare(
        folder,
        baseline=baseline,
        columns=_split(columns),
        plain=plain,
        instance=instance,
        policy=policy,
        horizon=horizon,
    ).show(format, math=math)


@app.command()
def plot(
    folder: Folder,
    kind: Annotated[str, Option(help="curve, slope, gap, tail, pulls or box.")] = "curve",
    x: Annotated[
        list[str] | None,
        Option("--x", metavar="PARAMETER", help="horizon, complexity or a swept parameter."),
    ] = None,
    y: Annotated[
        str | None,
        Option("--y", metavar="METRIC", help="regret, slope, optimal, reward, samples or error."),
    ] = None,
    start: Start = None,
    quantiles: Annotated[
        list[str] | None,
        Option(metavar="Q,Q", help="Shade between these quantiles of the runs, such as 0.05,0.95."),
    ] = None,
    xscale: Scale = None,
    yscale: Scale = None,
    width: Annotated[float | None, Option(metavar="INCHES", help="Fit this width.")] = None,
    math: Math = False,
    notes: Annotated[bool, Option(help="Print the notes on the figure.")] = True,
    theory: Annotated[bool, Option(help="Draw asymptotes, limits and guarantees.")] = True,
    highlight: Annotated[
        list[str] | None, Option(metavar="LABEL", help="Make this policy stand out.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="A .pdf, .svg or .png; by default a PDF in DIR.")
    ] = None,
    plain: Plain = False,
    instance: Labels = None,
    policy: Labels = None,
    horizon: Horizons = None,
) -> None:
    """Draw a figure."""
    names = [name for name in (kind, y, *(_split(x) or ())) if name]
    out = out or folder / f"{'-'.join(dict.fromkeys(names))}.pdf"
    results = regretlab.load(folder).select(instance, policy, horizon)
    scales: dict[str, Any] = {"xscale": xscale, "yscale": yscale}
    levels = [number(level) for level in _split(quantiles) or ()]
    results.plot(
        kind,
        x=_split(x),
        y=y,
        start=start,
        quantiles=levels,
        width=width,
        math=math,
        notes=notes,
        theory=theory,
        highlight=highlight,
        out=out,
        plain=plain,
        **scales,
    )
    _announce(out, results.incomplete)


@app.command()
def report(
    folder: Folder,
    out: Annotated[Path | None, Option(metavar="FILE", help="By default DIR/report.html.")] = None,
    plain: Plain = False,
    instance: Labels = None,
    policy: Labels = None,
    horizon: Horizons = None,
) -> None:
    """Write one self-contained HTML page."""
    out = out or folder / "report.html"
    results = regretlab.load(folder).select(instance, policy, horizon)
    results.report(out, plain=plain)
    _announce(out, results.incomplete)


@app.command()
def trace(
    source: Annotated[
        str, Argument(metavar="SWEEP|DIR", help="A sweep, or a result folder to check against.")
    ],
    instance: Label = None,
    policy: Label = None,
    run: Annotated[int, Option(metavar="N", parser=number, help="The run's number.")] = 0,
    start: Annotated[
        int, Option("--from", metavar="T", parser=number, help="The first round to show.")
    ] = 1,
    rounds: Annotated[
        int, Option(metavar="N", parser=number, help="How many to show one by one.")
    ] = 50,
    horizon: Annotated[
        int | None, Option(metavar="T", parser=number, help="By default, the last.")
    ] = None,
    run_plugins: Annotated[
        bool, Option("--run-plugins", help="Run the Python code that the folder has kept.")
    ] = False,
    format: FormatOption = Format.TEXT,
) -> None:
    """Show one run, round by round."""
    regretlab.trace(
        source,
        instance=instance,
        policy=policy,
        run=run,
        start=start,
        rounds=rounds,
        horizon=horizon,
        run_plugins=run_plugins,
    ).show(format)


def _split(given: list[str] | None) -> list[str] | None:
    """An option may be repeated, or list its values with commas."""
    # A comma inside brackets belongs to a label.
    return given and [part.strip() for text in given for part in re.split(r",(?![^(]*\))", text)]


def _announce(path: Path, incomplete: str | None) -> None:
    say("\n".join(filter(None, [incomplete, f"Saved {path}"])))
