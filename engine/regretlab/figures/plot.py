"""Drawing and saving each kind of figure."""

import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pydantic import Field

from regretlab.analysis.columns import comma_separated
from regretlab.analysis.metrics import METRICS, PER_RUN
from regretlab.analysis.selection import ResultsLike, cells_with_rows, selected
from regretlab.common.checks import checked
from regretlab.common.messages import brief, suggestion
from regretlab.common.paths import output_file
from regretlab.errors import RegretlabError
from regretlab.figures import at_horizon, boxes, over_time, style
from regretlab.figures.by_parameter import by_parameter
from regretlab.figures.lines import swept_parameters
from regretlab.figures.options import Options, Scale
from regretlab.store.stored import Horizons, Labels, StoredRows, listed

SUFFIXES = (".pdf", ".svg", ".png")
MAX_QUANTILES = 20
Level = Annotated[float, Field(ge=0, le=1)]


def _curve(results: StoredRows, options: Options) -> Figure:
    cells = cells_with_rows(results)
    if not options.x and len({h for cell in cells for h in cell.horizons}) == 1:
        options = replace(options, x=next(iter(swept_parameters(results)), ()))
    against_parameter = set(options.x) - {"horizon"}
    if options.start is not None and not (against_parameter and options.y == "slope"):
        raise RegretlabError("the start of a fit needs y = slope, with a parameter as x; remove it")
    if against_parameter:
        return by_parameter(results, options)
    return (over_time.slope if options.y == "slope" else over_time.curve)(results, options)


# Each kind's function, the options that it takes besides those of all kinds, and those it sets.
KINDS: dict[str, tuple[Callable[[StoredRows, Options], Figure], set[str], dict[str, Any]]] = {
    "curve": (_curve, {"x", "y", "start", "quantiles"}, {}),
    "slope": (_curve, {"x", "start"}, {"y": "slope"}),
    "gap": (_curve, {"y", "start", "quantiles"}, {"x": ["gap"]}),
    "tail": (at_horizon.tail, set(), {}),
    "pulls": (at_horizon.pulls, set(), {}),
    "box": (boxes.box, {"y", "quantiles"}, {}),
}


@checked
def plot(
    results: ResultsLike,
    kind: str = "curve",
    *,
    x: Labels = None,
    y: str | None = None,
    start: Annotated[float, Field(ge=0)] | None = None,
    quantiles: Level | Annotated[Sequence[Level], Field(max_length=MAX_QUANTILES)] | None = None,
    xscale: Scale | None = None,
    yscale: Scale | None = None,
    width: Annotated[float, Field(ge=2, le=50)] | None = None,
    math: bool = False,
    notes: bool = True,
    theory: bool = True,
    highlight: Labels = None,
    ax: Any = None,
    out: str | PathLike[str] | None = None,
    plain: bool = False,
    instance: Labels = None,
    policy: Labels = None,
    horizon: Horizons = None,
) -> Figure:
    """Draw a figure, with 95% intervals.

    Parameters
    ----------
    results : Results, str or path
        The results, or their folder.
    kind : {"curve", "slope", "gap", "tail", "pulls", "box"}, default "curve"
        "curve" draws `y` against `x`. "slope" is short for `y="slope"`, and "gap" for `x="gap"`.
        The others draw the probability of at least each regret, each arm's mean pulls, and a box
        for each policy's runs.
    x : str or list of str, optional
        "horizon", "complexity", or a parameter of the instances or the policies. Variants that
        differ only in it are joined in one line. With several parameters of policies, each policy
        uses the one that was swept for it. The default is the horizon; if there is only one, it is
        the parameter with the most values.
    y : {"regret", "slope", "optimal", "reward", "samples", "error"}, optional
        The default is regret, or a best-arm policy's samples. Against the horizon, the share of
        optimal pulls and the reward are those of the rounds since the previous horizon.
    start : float, optional
        The horizon from which a slope is fitted, as in `slope`.
    quantiles : float or list of float, optional
        Levels in [0, 1]. The runs' quantiles are shaded in place of the interval of the mean,
        paired from the outside in. For a box plot, give the two levels of its whiskers.
    xscale, yscale : {"linear", "log"}, optional
        By default each axis gets the scale that suits its values.
    width : float, optional
        The figure's width in inches. The text keeps its size, and the panels are arranged to fit.
    math : bool, default False
        Whether to typeset what lies between dollar signs in labels.
    notes : bool, default True
        Whether to print the notes on the figure.
    theory : bool, default True
        Whether to draw the lines that come from formulas, such as the Lai–Robbins asymptote.
    highlight : str or list of str, optional
        The policies to draw thicker and on top, chosen as with `policy`. The others fade.
    ax : matplotlib.axes.Axes or list of them, optional
        Where to draw, with one for each panel. By default a new figure is made.
    out : str or path, optional
        A .pdf, .svg or .png file in which to save the figure.
    plain : bool, default False
        Give the plain average of the runs, with Student's interval. It uses neither the tilted runs
        nor the arms' luck.
    instance, policy : str or list of str, optional
        The labels to keep, as in `Results.select`. By default all are kept.
    horizon : float or list of float, optional
        The horizons to keep. By default all are kept.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, which can be changed and saved again. A new one is not registered with pyplot.

    Examples
    --------
    >>> import regretlab
    >>> sweep = {
    ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
    ...     "policies": [{"name": "ucb1", "alpha": [1, 2, 4]}], "horizons": [10, 100], "runs": 32,
    ... }
    >>> results = regretlab.run(sweep, quiet=True)
    >>> figure = regretlab.plot(results, "curve", out="curve.svg")
    >>> figure.axes[0].get_ylabel()
    'mean regret'
    >>> results.plot(x="alpha", y="optimal").axes[0].lines[0].get_xdata().tolist()
    [1.0, 2.0, 4.0]
    """
    if kind not in KINDS:
        raise RegretlabError(f"there is no kind of plot {kind!r}; {suggestion(kind, KINDS)}")
    draw, takes, sets = KINDS[kind]
    levels = sorted(set(listed(quantiles)))
    given: dict[str, Any] = {"x": comma_separated(x), "y": y, "start": start, "quantiles": levels}
    for name, value in given.items():
        if value not in (None, [], sets.get(name)) and name not in takes:
            raise RegretlabError(f'the {kind} plot takes no {name}; remove it, or use "curve"')
    results = selected(results, instance, policy, horizon, plain)
    highlighted = results.select(policy=highlight).cells if highlight else ()
    options = Options(
        **given | sets,
        xscale=xscale,
        yscale=yscale,
        width=width,
        math=math,
        notes=notes,
        theory=theory,
        highlight=[cell.policy.label for cell in highlighted],
        axes=_axes(ax),
    )
    _refuse_contradictions(kind, options)
    figure = draw(results, options)
    if out is not None:
        save(figure, out)
    return figure


def _axes(ax: Any) -> list[Axes]:
    axes = [] if ax is None else list(np.ravel(np.array(ax, dtype=object)))
    if ax is not None and not (axes and all(isinstance(each, Axes) for each in axes)):
        raise RegretlabError(f"ax = {brief(ax)}: it should be a Matplotlib Axes, or a list of them")
    return axes


def _refuse_contradictions(kind: str, options: Options) -> None:
    if options.y is not None and options.y not in METRICS:
        raise RegretlabError(f"there is no metric {options.y!r}; {suggestion(options.y, METRICS)}")
    if (options.quantiles or kind == "box") and options.y not in (None, *PER_RUN):
        raise RegretlabError(
            f"quantiles and boxes are of regret or samples, not of {options.y}; choose one as y"
        )
    if kind == "box" and len(options.quantiles) not in (0, 2):
        raise RegretlabError("a box has two whiskers; give two quantiles, such as 0.05 and 0.95")
    if kind in ("box", "pulls") and options.xscale:
        raise RegretlabError(f"the x axis of the {kind} plot has no scale; remove xscale")
    if options.axes and options.width:
        raise RegretlabError("the figure that holds ax has its own width; remove width")


def save(figure: Figure, path: str | PathLike[str]) -> None:
    """Write a PDF, SVG or PNG file, by the path's suffix."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise RegretlabError(f"cannot save a figure as {path}; end its name in .pdf, .svg or .png")
    image = io.BytesIO()  # Matplotlib turns a failed write of a PDF into an AttributeError.
    with matplotlib.rc_context(style.FILE_SETTINGS):
        figure.savefig(image, format=Path(path).suffix[1:].lower())
    with output_file(path) as file:
        file.write_bytes(image.getvalue())
