"""Mistakes as the best expert's mistakes and N vary, between their lower and upper bounds."""

from matplotlib.figure import Figure

from regretlab.catalogue.experts import Splitting
from regretlab.figures import style
from regretlab.figures.legend import legend
from regretlab.results import Results
from regretlab.studies.common import column, findings, grouped, slices, summary_with_parameters
from regretlab.tables import Table, TableColumn
from regretlab.tables.table import Row

AXES = {"budget": "best expert's mistakes M", "experts": "experts N"}
COLUMNS = (
    *("policy", TableColumn("experts", "experts N"), TableColumn("budget", "budget M")),
    *("floor", "mistakes", "guarantee"),
)
NOTE = "The floor is 2·M + ⌊log₂ N⌋, which no deterministic policy can beat."


def conclude(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    rows = sorted(summary_with_parameters(results), key=lambda row: row["policy"])
    for row in rows:
        adversary = Splitting(experts=row["experts"], budget=row["budget"])
        row["floor"] = adversary.forced_mistakes(row["horizon"])
    by_key = slices(rows, [*AXES])
    shown = [row for row in rows if any(row in members for members in by_key.values())]
    table = findings(shown, COLUMNS, "Mistakes against the splitting adversary", NOTE)
    return [table], {"experts": _figure(by_key)}


def _figure(by_key: dict[str, list[Row]]) -> Figure:
    experts, budget = by_key["budget"][0]["experts"], by_key["experts"][0]["budget"]
    titles = [f"N = {experts} experts", f"the best expert errs M = {budget} times"]
    figure, panels = style.panels(titles, xlabel="", ylabel="mistakes")
    line_styles = style.line_styles(column(by_key["budget"], "policy"))
    bounds = {
        policy: style.LIMIT | {"color": line_style["color"]}
        for policy, line_style in line_styles.items()
    }
    for axes, (key, members) in zip(panels, by_key.items(), strict=True):
        for (policy,), line in grouped(members, "policy").items():
            axes.plot(column(line, key), column(line, "mistakes"), **line_styles[policy])
            style.theory(axes, column(line, key), column(line, "guarantee"), bounds[policy])
        style.theory(axes, column(line, key), column(line, "floor"))
        axes.set_xlabel(AXES[key])
        axes.set_ylim(bottom=0)
    panels[0].locator_params("x", integer=True)
    style.logarithmic(panels[1], "x")
    guarantees = {f"guarantee of {policy}": line_style for policy, line_style in bounds.items()}
    legend(figure, line_styles | guarantees | {"floor": style.THEORY})
    return figure
