"""Mistakes as the best expert's mistakes and N vary, between their lower and upper bounds."""

from matplotlib.figure import Figure

from regretlab.catalogue.experts import Splitting
from regretlab.figures import style
from regretlab.figures.legend import legend
from regretlab.results import Results
from regretlab.studies.common import column, grouped, middle, summary_with_parameters
from regretlab.tables import Table, TableColumn
from regretlab.tables.table import Row

KEYS = ("policy", "experts", "budget", "floor", "mistakes", "guarantee")


def conclude(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    rows = summary_with_parameters(results)
    for row in rows:
        adversary = Splitting(experts=row["experts"], budget=row["budget"])
        row["floor"] = adversary.forced_mistakes(row["horizon"])
    rows = [{key: row[key] for key in KEYS} for row in rows]
    rows.sort(key=lambda row: row["policy"])
    experts, budget = middle(rows, "experts"), middle(rows, "budget")
    table = Table(
        [row for row in rows if row["experts"] == experts or row["budget"] == budget],
        [
            "policy",
            TableColumn("experts", "experts N"),
            TableColumn("budget", "budget M"),
            *KEYS[3:],
        ],
        title="Mistakes against the splitting adversary",
        notes=["The floor is 2·M + ⌊log₂ N⌋, which no deterministic policy can beat."],
    )
    return [table], {"experts": _figure(rows, experts, budget)}


def _figure(rows: list[Row], experts: int, budget: int) -> Figure:
    titles = [f"N = {experts} experts", f"the best expert errs M = {budget} times"]
    figure, panels = style.panels(titles, xlabel="", ylabel="mistakes")
    line_styles = style.line_styles(column(rows, "policy"))
    bounds = {
        policy: style.LIMIT | {"color": line_style["color"]}
        for policy, line_style in line_styles.items()
    }
    slices = {
        ("budget", "best expert's mistakes M"): [r for r in rows if r["experts"] == experts],
        ("experts", "experts N"): [r for r in rows if r["budget"] == budget],
    }
    for axes, ((key, name), members) in zip(panels, slices.items(), strict=True):
        for (policy,), line in grouped(members, "policy").items():
            axes.plot(column(line, key), column(line, "mistakes"), **line_styles[policy])
            style.theory(axes, column(line, key), column(line, "guarantee"), bounds[policy])
        style.theory(axes, column(line, key), column(line, "floor"))
        axes.set_xlabel(name)
        axes.set_ylim(bottom=0)
    panels[0].locator_params("x", integer=True)
    style.logarithmic(panels[1], "x")
    guarantees = {f"guarantee of {policy}": line_style for policy, line_style in bounds.items()}
    legend(figure, line_styles | guarantees | {"floor": style.THEORY})
    return figure
