"""The report: one HTML page with the set-up, figures, tables and a sweep that repeats them."""

import base64
import io
import shlex
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from regretlab.analysis.compare import compare
from regretlab.analysis.selection import (
    ResultsLike,
    at_last_shared_horizon,
    cells_by_instance,
    cells_with_rows,
    selected,
)
from regretlab.analysis.slope import has_slope, slope
from regretlab.analysis.summary import final_summary, summary
from regretlab.common.checks import checked
from regretlab.common.messages import counted, printable
from regretlab.common.paths import expanded, output_file
from regretlab.errors import RegretlabError
from regretlab.figures.at_horizon import has_pulls
from regretlab.figures.lines import has_gaps, swept_parameters
from regretlab.figures.plot import plot
from regretlab.games import game_of
from regretlab.reporting import recipe, records
from regretlab.store.stored import Horizons, Labels, StoredRows, listed
from regretlab.tables import Table

# These limits keep the page readable. It says when it leaves something out.
MOST_INSTANCES_DRAWN = 20
MOST_POLICIES_DRAWN = 36
MOST_PARAMETERS_DRAWN = 3
MOST_TABLE_ROWS = 2000


class Drawing(NamedTuple):
    options: str  # of the command that draws it
    caption: str
    svg: str  # in base 64


@checked
def report(
    results: ResultsLike,
    out: str | PathLike[str] | None = None,
    *,
    plain: bool = False,
    instance: Labels = None,
    policy: Labels = None,
    horizon: Horizons = None,
) -> str | Path:
    """Make one self-contained HTML page of figures, tables, parameters and a sweep to repeat them.

    Parameters
    ----------
    results : Results, str or path
        The results, or their folder.
    out : str or path, optional
        The file to write. Its name must end in .html.
    plain : bool, default False
        Give the plain average of the runs, with Student's interval. It uses neither the tilted runs
        nor the arms' luck.
    instance, policy : str or list of str, optional
        The labels to include. By default all are included.
    horizon : int or list of int, optional
        The horizons to include. By default all are included.

    Returns
    -------
    pathlib.Path or str
        The path of the file, or the page's text if there is no `out`.

    Examples
    --------
    >>> import regretlab
    >>> arms = {"kind": "bernoulli", "means": [0.5, 0.4]}
    >>> sweep = {"instances": [arms], "policies": ["ucb1"], "horizons": 100, "runs": 64}
    >>> regretlab.report(regretlab.run(sweep, quiet=True), "ucb1.html").name
    'ucb1.html'
    """
    if out is not None and expanded(out).suffix.lower() not in (".html", ".htm"):
        raise RegretlabError(f"cannot save a report as {out}; end its name in .html")
    results = selected(results, instance, policy, horizon, plain)
    cells = cells_with_rows(results)
    instances = list(dict.fromkeys(cell.instance.label for cell in cells))
    drawn = results.select(instances[:MOST_INSTANCES_DRAWN])
    policies = list(dict.fromkeys(cell.policy.label for cell in cells_with_rows(drawn)))
    drawn = drawn.select(policy=policies[:MOST_POLICIES_DRAWN])
    templates = Environment(
        loader=PackageLoader("regretlab.reporting", "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["printable"] = printable
    page = templates.get_template("page.html").render(
        name=results.name,
        size=f"{counted(len(results.cells), 'cell')}, {counted(results.rows, 'row')}",
        incomplete=results.incomplete,
        games=list(dict.fromkeys(map(game_of, results.cells))),
        partly=len(instances) > MOST_INSTANCES_DRAWN or len(policies) > MOST_POLICIES_DRAWN,
        overview=_html(summary(drawn, pivot=True), drawn),
        drawings=list(_drawings(drawn)),
        tables=[_html(table, source) for table, source in _tables(results, drawn)],
        every_horizon=_html(summary(drawn), drawn),
        policies=_html(records.entries("policy", (cell.policy for cell in results.cells)), results),
        instances=_html(records.entries("instance", (c.instance for c in results.cells)), results),
        cells=_html(records.cells(results.cells), results),
        definitions=records.definitions(results),
        sweeps=recipe.sweeps(results.at_every_horizon().cells),
        attached=any(cell.instance.attachments or cell.policy.attachments for cell in cells),
        versions=records.versions(results),
    )
    if out is None:
        return page
    with output_file(out) as path:
        path.write_text(page, encoding="utf-8")
    return expanded(out)


def _figures(results: StoredRows) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each figure that fits the results: its caption, and the arguments of `plot`."""
    cells = cells_with_rows(results)
    score = " or ".join(sorted({game_of(cell).score for cell in cells}))
    swept = swept_parameters(results)[:MOST_PARAMETERS_DRAWN]
    if ["gap"] not in swept and has_gaps(cells):
        swept.append(["gap"])
    if not swept or len({horizon for cell in cells for horizon in cell.horizons}) > 1:
        yield f"Mean {score} against the horizon, with 95% intervals.", {"kind": "curve"}
    if any(map(has_slope, cells)):
        yield "The slope of mean regret on ln T between neighbouring horizons.", {"kind": "slope"}
    for x in swept:
        arguments = {"kind": "gap"} if x == ["gap"] else {"x": x}
        yield f"Mean {score} against {' or '.join(x)}, with 95% bands.", arguments
    yield f"The probability of at least each value of {score}, with 95% bands.", {"kind": "tail"}
    if any(map(has_pulls, cells)):
        yield "Each arm's mean pulls, with 95% bars.", {"kind": "pulls"}


def _drawings(results: StoredRows) -> Iterator[Drawing]:
    for caption, arguments in _figures(results):
        svg = io.BytesIO()
        plot(results, **arguments).savefig(svg, format="svg", metadata={"Date": None})
        words = [
            w for key, given in arguments.items() for v in listed(given) for w in (f"--{key}", v)
        ]
        words += ["--plain"] * results.plain
        yield Drawing(shlex.join(words), caption, base64.b64encode(svg.getvalue()).decode())


def _tables(results: StoredRows, drawn: StoredRows) -> Iterator[tuple[Table, StoredRows]]:
    yield final_summary(results), results
    if any(map(has_slope, cells_with_rows(results))):
        yield slope(results), results
    last = (cell for cells in cells_by_instance(drawn) for cell in at_last_shared_horizon(cells))
    ends = replace(drawn, cells=tuple(last))
    if any(len(cells) > 1 for cells in cells_by_instance(ends)):
        yield compare(ends), ends


def _html(table: Table, source: StoredRows) -> str:
    """The note about missing rows is left out, since the page has it once at the top."""
    incomplete = source.incomplete
    notes = [note for note in table.notes if note != incomplete]
    if len(table) > MOST_TABLE_ROWS:
        notes.append(f"These are the first {MOST_TABLE_ROWS:,} of {len(table):,} rows.")
    return Table(
        table[:MOST_TABLE_ROWS], table.columns, title=table.title, notes=notes
    )._repr_html_()
