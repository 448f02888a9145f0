"""Samples against ln(1/δ), with the fitted slope beside the characteristic time T*."""

import math

import numpy as np
from matplotlib.figure import Figure

from regretlab.figures import style
from regretlab.figures.legend import legend
from regretlab.results import Results
from regretlab.studies.common import column, grouped, summary_with_parameters
from regretlab.tables import Table, TableColumn
from regretlab.tables.digits import number
from regretlab.tables.table import Row


def conclude(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    rows = [row | {"nats": -math.log(row["delta"])} for row in summary_with_parameters(results)]
    lines = grouped(sorted(rows, key=lambda row: row["nats"]), "instance", "name")
    table = Table(
        map(_fit, lines.values()),
        [
            *("instance", "policy"),
            TableColumn("slope", "slope ± se", error="slope_se"),
            TableColumn("characteristic_time", "T*"),
            TableColumn("ratio", "slope / T*"),
            TableColumn("error_rate", "largest error rate"),
            "capped",
        ],
        title="Slope of the mean samples on ln(1/δ)",
        notes=[
            "The slope is fitted by least squares. As δ falls, none can stay below T*.",
            "The policies' threshold has no proof, so their error rates are measured, not "
            "guaranteed.",
        ],
    )
    return [table], {"sample-complexity": _figure(lines, list(table))}


def _fit(line: list[Row]) -> Row:
    centred = column(line, "nats") - np.mean(column(line, "nats"))
    weights = centred / (centred @ centred)
    slope, time = float(weights @ column(line, "samples")), line[0]["characteristic_time"]
    # Runs with the same number meet the same rewards, so their errors may add up in full.
    error = float(abs(weights) @ column(line, "samples_se"))
    return {
        "instance": line[0]["instance"],
        "policy": line[0]["name"],
        "slope": slope,
        "slope_se": error,
        "characteristic_time": time,
        "ratio": slope / time,
        "error_rate": max(row["error_rate"] or 0.0 for row in line),
        "capped": sum(column(line, "capped")),
    }


def _figure(lines: dict[tuple[str, ...], list[Row]], fits: list[Row]) -> Figure:
    instances = list(dict.fromkeys(instance for instance, _ in lines))
    figure, panels = style.panels(instances, xlabel="ln(1/δ)", ylabel="mean samples")
    line_styles = style.line_styles(name for _, name in lines)
    for instance, axes in zip(instances, panels, strict=True):
        texts = []
        for fit in (fit for fit in reversed(fits) if fit["instance"] == instance):
            line, line_style = lines[instance, fit["policy"]], line_styles[fit["policy"]]
            x, y, se = (np.array(column(line, key)) for key in ("nats", "samples", "samples_se"))
            style.band(axes, x, y, y - 1.96 * se, y + 1.96 * se, line_style)
            texts.append((f"slope {number(fit['slope'])}", line_style["color"]))
        style.theory(axes, x, column(line, "sample_bound"))
        texts.append((f"T* = {number(fit['characteristic_time'])}", style.THEORY["color"]))
        for row, (text, colour) in enumerate(texts):
            place = 0.05, 0.92 - 0.09 * row
            axes.annotate(
                text,
                place,
                xycoords="axes fraction",
                color=colour,
                fontsize=axes.title.get_fontsize(),
            )
    legend(figure, line_styles | {"lower bound T*·kl(δ, 1 − δ)": style.THEORY})
    return figure
