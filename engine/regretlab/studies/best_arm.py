"""Samples as K, ε and δ vary in turn, beside K·ε⁻²·ln(1/δ)."""

from matplotlib.figure import Figure

from regretlab.figures import style
from regretlab.figures.legend import legend
from regretlab.results import Results
from regretlab.studies.common import column, grouped, slices, summary_with_parameters
from regretlab.tables import Table, TableColumn
from regretlab.tables.table import Row

SYMBOLS = {"arms": "K", "epsilon": "ε", "delta": "δ"}
SCALE = "K·ε⁻²·ln(1/δ)"
KEYS = ("name", *SYMBOLS, "samples", "samples_se", "sample_scale", "error_rate", "capped")


def conclude(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    rows = [{key: row[key] for key in KEYS} for row in summary_with_parameters(results)]
    by_key = slices(rows, [*SYMBOLS])
    table = Table(
        [
            row | {"ratio": row["samples"] / row["sample_scale"]}
            for row in sorted(rows, key=lambda row: row["name"])
            if any(row in members for members in by_key.values())
        ],
        [
            TableColumn("name", "policy"),
            *(TableColumn(key, symbol) for key, symbol in SYMBOLS.items()),
            TableColumn("samples", "samples ± se", error="samples_se"),
            TableColumn("ratio", f"samples / {SCALE}"),
            *("error_rate", "capped"),
        ],
        title="Samples to name an arm within ε of the best",
        notes=["Racing stops once the gap shows, so an ε below the gap costs it nothing more."],
    )
    return [table], {"best-arm": _figure(by_key)}


def _figure(by_key: dict[str, list[Row]]) -> Figure:
    titles = [
        ", ".join(f"{SYMBOLS[key]} = {row[key]:g}" for key in SYMBOLS if key != varied)
        for varied, (row, *_) in by_key.items()
    ]
    figure, panels = style.panels(titles, xlabel="", ylabel="mean samples")
    line_styles = style.line_styles(column(by_key["arms"], "name"))
    for axes, (varied, members) in zip(panels, by_key.items(), strict=True):
        for (name,), line in grouped(members, "name").items():
            axes.plot(column(line, varied), column(line, "samples"), **line_styles[name])
        style.theory(axes, column(line, varied), column(line, "sample_scale"))
        axes.set_xlabel(SYMBOLS[varied])
        style.logarithmic(axes, "xy")
    legend(figure, line_styles | {SCALE: style.THEORY})
    return figure
