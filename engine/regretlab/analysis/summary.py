"""The distribution of each cell's runs, horizon by horizon."""

import math
from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from regretlab.analysis.columns import chosen, with_parameters
from regretlab.analysis.expectation import means
from regretlab.analysis.pivot import mean_table
from regretlab.analysis.pooling import RARE_RUNS, RARE_RUNS_MEANING, Pool
from regretlab.analysis.quantiles import quantiles, run_values
from regretlab.analysis.reading import read_blocks
from regretlab.analysis.selection import ResultsLike, cells_with_rows, general_notes, selected
from regretlab.analysis.tails import chances_above
from regretlab.common.checks import checked
from regretlab.common.estimates import DOMINATED, Moments
from regretlab.errors import RegretlabError
from regretlab.games import game_of
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import Horizons, Labels, StoredRows, runs_by_horizon
from regretlab.tables import Table, TableColumn
from regretlab.tables.digits import number
from regretlab.tables.table import Row

MAX_VALUES_IN_MEMORY = 1 << 27  # 1 GiB; a larger cell is read in several passes over its horizons
QUANTILES = {"min": 0.0, "q05": 0.05, "median": 0.5, "q95": 0.95, "q99": 0.99, "max": 1.0}


@checked
def summary(
    results: ResultsLike,
    *,
    pivot: bool = False,
    bold: bool = False,
    above: Annotated[float, Field(allow_inf_nan=False)] | None = None,
    columns: Labels = None,
    plain: bool = False,
    instance: Labels = None,
    policy: Labels = None,
    horizon: Horizons = None,
) -> Table:
    """Summarise each cell's runs at each horizon.

    Parameters
    ----------
    results : Results, str or path
        The results, or their folder.
    pivot : bool, default False
        Give the table for a paper instead: a row for each policy and a column for each instance,
        with mean ± standard error at the last horizon that the instance's policies share.
    bold : bool, default False
        In each column of the pivot table, set the least entry in bold, together with those that
        are not significantly larger.
    above : float, optional
        Also estimate the probability that regret is above this, as `p_above` and `p_above_se`.
        With tilted runs it can be far below 1/runs.
    columns : str or list of str, optional
        The keys to keep, in order, as in `Table.select`. Any parameter can be among them.
    plain : bool, default False
        Give the plain average of the runs, with Student's interval. It uses neither the tilted runs
        nor the arms' luck.
    instance, policy : str or list of str, optional
        The labels to keep, as in `Results.select`. By default all are kept.
    horizon : float or list of float, optional
        The horizons to keep. By default all are kept.

    Returns
    -------
    Table
        A row for each instance, policy and horizon. `mean` estimates the expected regret, rare runs
        included, with the standard error `se` and a 95% interval from `low` to `high`. `rare_share`
        is the part of it that lies above the 95% quantile, where there are `tilted_runs`. The plain
        runs alone give `sample_mean` and the quantiles `min`, `q05`, `median`, `q95`, `q99` and
        `max`. Each game adds its own keys, such as `pulls`, `mistakes` or `samples`.
        Each parameter that varies in the folder is a key too.

    Examples
    --------
    >>> import regretlab
    >>> sweep = {
    ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
    ...     "policies": ["ucb1", "round-robin"], "horizons": [10, 100], "runs": 32,
    ... }
    >>> results = regretlab.run(sweep, quiet=True)
    >>> (row,) = regretlab.summary(results, policy="round-robin", horizon=100)
    >>> row["mean"], row["pulls"]
    (25.0, [50.0, 50.0])
    """
    results = selected(results, instance, policy, horizon, plain)
    if bold and not pivot:
        raise RegretlabError("bold marks the best entries of a pivot table; add pivot")
    if pivot and above is not None:
        raise RegretlabError("the pivot table has no room for above; give only one of the two")
    if pivot:
        return chosen(mean_table(results, bold), columns)
    rows_of = {cell: _cell_rows(results, cell, above) for cell in results.cells}
    rows = [row for cell_rows in rows_of.values() for row in cell_rows]
    notes = general_notes(results)
    if any(RARE_RUNS in row["note"] for row in rows):
        notes.append(f"{RARE_RUNS}: {RARE_RUNS_MEANING}")
    if any(DOMINATED in row["note"] for row in rows):
        notes.append(
            f"{DOMINATED}: the mean and its error are unreliable, and rarer events may be unseen. "
            "Read the quantiles, or add runs."
        )
    shown: list[TableColumn | str] = ["instance", "policy", "horizon", "runs"]
    for game in dict.fromkeys(map(game_of, results.cells)):
        cells = [cell for cell in results.cells if game_of(cell) is game]
        notes += game.summary_notes(cells, [row for cell in cells for row in rows_of[cell]])
        shown += [column for column in game.summary_columns if column not in shown]
    if above is not None:
        shown.append(TableColumn("p_above", f"P(regret > {number(above)})", error="p_above_se"))
        if any(row["p_above_se"] > row["p_above"] for row in rows if row["p_above_se"]):
            notes.append("Too few runs lie above that regret; a larger tilted_runs may find more.")
    table = Table(rows, [*shown, "note"], title="Summary", notes=notes)
    return with_parameters(table, results, columns)


def final_summary(results: StoredRows) -> Table:
    """The summary of each cell's last stored horizon."""
    last = tuple(cell.at(cell.horizons[-1:]) for cell in cells_with_rows(results))
    table = summary(replace(results, cells=last))
    table.title = "Summary at the last horizon"
    return table


def _cell_rows(results: StoredRows, cell: CellRecord, above: float | None) -> list[Row]:
    runs = runs_by_horizon(results, cell)
    horizons = list(runs)
    per_pass = max(1, MAX_VALUES_IN_MEMORY // max(runs.values(), default=1))
    rows = []
    for start in range(0, len(horizons), per_pass):
        part = cell.at(horizons[start : start + per_pass])
        rows += _read_rows(results, part, runs, above)
    return rows


def _read_rows(
    results: StoredRows, cell: CellRecord, runs: dict[int, int], above: float | None
) -> list[Row]:
    """It holds every run's regret at these horizons, because exact quantiles need them all."""
    game, pool = game_of(cell), Pool(results, cell)
    estimates = means(results, cell, pool=pool)
    rows = game.summary_rows(cell, partial(read_blocks, results, cell))
    regrets, counts = run_values(results, cell, "regret")
    sample = Moments(len(estimates)).add(regrets).estimates()
    chances: list[Row] = [{}] * len(estimates)
    if above is not None:
        chances = chances_above(results, cell, above, np.array([bool(each.se) for each in sample]))
    levels = quantiles(regrets, counts, list(QUANTILES.values())).tolist()
    for index, (horizon, estimate) in enumerate(zip(cell.horizons, estimates, strict=True)):
        share, dominated = float(pool.shares[index]), estimate.dominated and game.score == "regret"
        values = levels[index] if estimate.runs else [None] * len(QUANTILES)
        rows[index] = (
            {"instance": cell.instance.label, "policy": cell.policy.label, "horizon": horizon}
            | estimate.as_row("mean")
            | {"runs": runs[horizon], "tilted_runs": int(pool.tilted_runs[index])}
            | {"sample_mean": sample[index].mean}
            | {"rare_share": None if math.isnan(share) else share}
            | dict(zip(QUANTILES, values, strict=True))
            | chances[index]
            | {"note": "; ".join(filter(None, [pool.note(index), DOMINATED * dominated]))}
            | rows[index]
        )
    return rows
