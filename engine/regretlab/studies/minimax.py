"""Each policy's worst regret over the gaps, in units of the two minimax rates."""

import math

from matplotlib.figure import Figure

from regretlab.figures import style
from regretlab.figures.legend import caption, legend
from regretlab.results import Results
from regretlab.studies.common import column, draw, grouped, summary_with_parameters
from regretlab.tables import Table, TableColumn
from regretlab.tables.table import Row

FLOOR = 1 / 20
RATES = {"bandit": "regret/√(K·T)", "full": "regret/√(T·ln K)"}


def conclude(results: Results) -> tuple[list[Table], dict[str, Figure]]:
    by_size = grouped(summary_with_parameters(results), "policy", "arms", "horizon")
    rows = [_scaled(max(by_size[key], key=lambda row: row["mean"])) for key in sorted(by_size)]
    table = Table(
        rows,
        [
            *("policy", "arms", "horizon"),
            TableColumn("gap_scale", "worst gap_scale"),
            *(TableColumn(rate, heading, error=f"{rate}_se") for rate, heading in RATES.items()),
        ],
        title="The worst regret over the gaps",
        notes=[
            "No policy with bandit feedback can keep regret/√(K·T) below 1/20 on every instance. "
            "hedge sees every reward, so that floor does not bind it."
        ],
    )
    return [table], {"minimax": _figure(rows)}


def _scaled(row: Row) -> Row:
    arms, horizon = row["arms"], row["horizon"]
    scaled = {key: row[key] for key in ("policy", "arms", "horizon", "gap_scale")}
    for rate, unit in zip(RATES, (arms * horizon, horizon * math.log(arms)), strict=True):
        for key, suffix in {"mean": "", "se": "_se", "low": "_low", "high": "_high"}.items():
            scaled[rate + suffix] = row[key] and row[key] / math.sqrt(unit)
    return scaled


def _figure(rows: list[Row]) -> Figure:
    figure, panels = style.panels(list(RATES.values()), xlabel="arms K", ylabel="worst case")
    line_styles, arms = style.line_styles(column(rows, "policy")), sorted(set(column(rows, "arms")))
    for rate, axes in zip(RATES, panels, strict=True):
        for (policy, _), line in grouped(rows, "policy", "horizon").items():
            draw(axes, line, ("arms", rate, f"{rate}_low", f"{rate}_high"), line_styles[policy])
        style.logarithmic(axes, "x")
        axes.set_xticks(arms)
        axes.set_ylim(bottom=0)
    style.theory(panels[0], arms, [FLOOR] * len(arms))
    caption(figure, "Each policy has a line for each horizon, and they nearly coincide.")
    legend(figure, line_styles | {"bandit floor, 1/20": style.THEORY})
    return figure
