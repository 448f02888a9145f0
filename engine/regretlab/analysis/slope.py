"""How fast regret grows with ln T, beside what theory says."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from regretlab.analysis.columns import chosen, with_parameters
from regretlab.analysis.expectation import expectations
from regretlab.analysis.pivot import slope_table
from regretlab.analysis.pooling import LARGE_SHARE, RARE_RUNS, RARE_RUNS_MEANING, Pool
from regretlab.analysis.selection import ResultsLike, cells_with_rows, general_notes, selected
from regretlab.common.checks import checked
from regretlab.common.estimates import DOMINATED, Estimate, Matrix
from regretlab.errors import RegretlabError
from regretlab.games import game_of
from regretlab.games.lookup import (
    fixed_means,
    is_logarithmic,
    stochastic_instance,
)
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import Horizons, Labels, StoredRows
from regretlab.tables import Table, TableColumn
from regretlab.tables.table import Row
from regretlab_kernels.asymptotics import gaps

TOLERANCE = 0.05  # slopes within this relative distance count as equal
POWER_EXPONENT = 0.3  # the exponent of a·ln T is 1/ln T, which is less than this from T = 30 on
FAR_BELOW = 0.75  # of Lai–Robbins. Optimal policies come closer once T is large.
LARGE_HORIZON = 1e4  # T is large from so many times the pulls that Lai–Robbins asks for each ln T.

BELOW_BOUND = "far below Lai–Robbins"
TOO_SHORT = "horizons too short"
NOT_LOGARITHMIC = "faster than ln T"
TOO_FEW = "needs two horizons"
EXPLANATIONS = {
    BELOW_BOUND: "T is too large to explain this. A policy that explores so little has regret that "
    "grows like a power of T, through rare runs at larger T or on another instance.",
    RARE_RUNS: f"at the last horizon, {RARE_RUNS_MEANING}",
    TOO_SHORT: "regret has not reached its asymptote, so the slope is that of this window only. "
    "Add larger horizons, or fit from a later one.",
    NOT_LOGARITHMIC: "in this window regret grows like a power of T. Read the exponent, or try "
    "larger horizons.",
    DOMINATED: "the slope and its interval are unreliable. Add runs, and look at the tail plot.",
    TOO_FEW: "fewer than two of this cell's horizons have rows in the window.",
}
MARKS = {TOO_SHORT: "*", DOMINATED: "†", NOT_LOGARITHMIC: "‡", RARE_RUNS: "§", BELOW_BOUND: "¶"}
COLUMNS = (
    *("instance", "policy", "from", "to"),
    TableColumn("slope", "slope [95%]", interval=("low", "high")),
    "limit",
    TableColumn("lai_robbins", "Lai–Robbins"),
    TableColumn("linear_bound", "linear bound"),
    TableColumn("complexity", "c*"),
    *("exponent", "note"),
)


class Fit(NamedTuple):
    slope: Estimate = Estimate(0, None, None)
    slope_change: Estimate = Estimate(0, None, None)  # the later half's minus the earlier half's
    exponent: float | None = None
    exponent_change: float = 0.0
    pool: Pool | None = None


@checked
def slope(
    results: ResultsLike,
    *,
    start: Annotated[float, Field(ge=0)] | None = None,
    pivot: bool = False,
    bold: bool = False,
    columns: Labels = None,
    plain: bool = False,
    instance: Labels = None,
    policy: Labels = None,
    horizon: Horizons = None,
) -> Table:
    """Fit the slope of regret on ln T in each cell, by least squares.

    Parameters
    ----------
    results : Results, str or path
        The results, or their folder.
    start : float, optional
        Fit the horizons from this one on. By default the upper half of a cell's horizons is fitted.
    pivot : bool, default False
        Give the table for a paper instead: a row for each policy and a column for each instance,
        with slope ± standard error, above the instances' constants.
    bold : bool, default False
        In each column of the pivot table, set the least entry in bold, together with those that
        are not significantly larger.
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
        A row for each cell. It has the window `from` and `to`, the `slope` with its standard error
        `se` and its 95% interval from `low` to `high`, and the `exponent`, which is the slope of
        ln regret on ln T. Where theory gives them, it also has the policy's own `limit` and the
        instance's `lai_robbins`, `linear_bound` and `complexity` constants. `note` warns where the
        slope is not that of logarithmic regret.
        Each parameter that varies in the folder is a key too.

    Examples
    --------
    >>> import regretlab
    >>> sweep = {
    ...     "instances": [{"kind": "bernoulli", "means": [0.75, 0.25]}],
    ...     "policies": ["ucb1", "round-robin"], "horizons": [10, 100], "runs": 32,
    ... }
    >>> results = regretlab.run(sweep, quiet=True)
    >>> (row,) = regretlab.slope(results, policy="round-robin")
    >>> round(row["exponent"], 3), row["note"]
    (1.0, 'faster than ln T')
    """
    results = selected(results, instance, policy, horizon, plain)
    if bold and not pivot:
        raise RegretlabError("bold marks the best entries of a pivot table; add pivot")
    cells = cells_with_regret_curves(cells_with_rows(results))
    windows = [_window(cell, start) for cell in cells]
    if all(len(window) < 2 for window in windows):
        remedy = "choose or run more horizons" if start is None else "start at an earlier one"
        problem = f"a slope needs two horizons, and no cell has two in the window; {remedy}"
        raise RegretlabError(". ".join(filter(None, [problem, results.incomplete])))
    rows = [_row(results, cell, window) for cell, window in zip(cells, windows, strict=True)]
    if pivot:
        footnotes = {note: (mark, EXPLANATIONS[note]) for note, mark in MARKS.items()}
        return chosen(slope_table(results, rows, footnotes, bold), columns)
    notes = general_notes(results)
    notes += [f"{n}: {why}" for n, why in EXPLANATIONS.items() if any(n in r["note"] for r in rows)]
    if any(row["lai_robbins"] for row in rows):
        notes.append("limit is the policy's own slope as T → ∞, which Lai–Robbins bounds.")
        if not any(BELOW_BOUND in row["note"] for row in rows):
            notes[-1] += " A good policy may lie somewhat below it at finite T."
        notes.append("c* is Σ 1/Δ over the bad arms, whose gaps are Δ.")
    if any(row["linear_bound"] for row in rows):
        notes.append("The linear bound replaces Lai–Robbins for a policy that uses the features.")
    table = Table(rows, COLUMNS, title="Slope of regret on ln T", notes=notes)
    return with_parameters(table, results, columns)


def cells_with_regret_curves(cells: Sequence[CellRecord]) -> list[CellRecord]:
    if not (kept := [cell for cell in cells if game_of(cell).has_regret_curve]):
        raise RegretlabError("best-arm identification has no regret curve to fit; use summary")
    return kept


def has_slope(cell: CellRecord) -> bool:
    return len(cell.horizons) > 1 and game_of(cell).has_regret_curve


def local_slopes(results: StoredRows, cell: CellRecord) -> list[Estimate]:
    """The slope between each horizon and the next."""
    steps = _log_steps(cell.horizons)[:, None]
    return expectations(results, [cell], [lambda regret: np.diff(regret[0], axis=0) / steps])[0]


def exponent(horizons: Sequence[int], regrets: Sequence[float]) -> float | None:
    """The least-squares slope of ln regret on ln T."""
    if min(regrets) <= 0:
        return None
    return float(_slope_weights(_log_steps(horizons)) @ np.diff(np.log(regrets)))


def _window(cell: CellRecord, start: float | None) -> Sequence[int]:
    """The horizons to fit: those from `start` on, or else the upper half and at least two."""
    if start is not None:
        return [horizon for horizon in cell.horizons if horizon >= start]
    return cell.horizons[max(0, min(len(cell.horizons) // 2, len(cell.horizons) - 2)) :]


def _row(results: StoredRows, cell: CellRecord, window: Sequence[int]) -> Row:
    fit = _fit(results, cell.at(window)) if len(window) > 1 else Fit()
    constants = game_of(cell).constants(cell)
    note = TOO_FEW
    if fit.slope.mean is not None:
        note = _growth_note(cell.at(window), fit, constants.limit)
        if _is_far_below(cell.at(window), fit.slope, constants.lai_robbins):
            note = BELOW_BOUND
    notes = [note, fit.pool.note(-1) if fit.pool else "", DOMINATED * fit.slope.dominated]
    return {
        "instance": cell.instance.label,
        "policy": cell.policy.label,
        "from": min(window, default=None),
        "to": max(window, default=None),
        **fit.slope.as_row("slope"),
        "exponent": fit.exponent,
        **constants._asdict(),
        "note": "; ".join(filter(None, notes)),
    }


def _fit(results: StoredRows, cell: CellRecord) -> Fit:
    """Fit each run and then average, because a run's horizons are correlated and runs are not."""
    steps = _log_steps(cell.horizons)
    weights = np.array([_slope_weights(steps), _change_weights(steps)])

    def slope_and_change(regret: Sequence[Matrix]) -> Matrix:
        return np.einsum("qh,hr->qr", weights, np.diff(regret[0], axis=0))

    def complete_runs(regret: Sequence[Matrix]) -> Matrix:
        incomplete = np.isnan(regret[0]).any(axis=0)
        return np.where(incomplete, np.nan, regret[0]) if incomplete.any() else regret[0]

    pool, functions = Pool(results, cell), [slope_and_change, complete_runs]
    (fitted, change), curve = expectations(results, [cell], functions, pools=[pool])
    regrets = [estimate.mean or 0.0 for estimate in curve]
    bend = weights[1] @ np.diff(np.log(regrets)) if min(regrets) > 0 else 0.0
    return Fit(fitted, change, exponent(cell.horizons, regrets), bend, pool)


def _is_far_below(cell: CellRecord, slope: Estimate, bound: float | None) -> bool:
    """Whether the runs' slope is further below Lai–Robbins than a finite T can explain."""
    if not bound or cell.horizons[0] < LARGE_HORIZON * bound / min(gaps(fixed_means(cell))):
        return False
    high = slope.mean if slope.extremes else slope.interval()[1]
    return high is not None and high < FAR_BELOW * bound


def _log_steps(horizons: Sequence[int]) -> Matrix:
    """The increase of ln T from each horizon to the next, accurate however close they are."""
    rounds = np.array(horizons, dtype=float)
    return np.log1p(np.diff(rounds) / rounds[:-1])


def _slope_weights(steps: Matrix) -> Matrix:
    """The w for which w @ diff(y) is the least-squares slope. A constant y gives exactly 0."""
    x = np.concatenate([[0], steps.cumsum()])
    x -= x.sum() / len(x)
    return -x.cumsum()[:-1] / (x @ x)


def _change_weights(steps: Matrix) -> Matrix:
    """The w for which w @ diff(y) is the later half's slope minus the earlier half's."""
    if not (half := len(steps) // 2):
        return np.zeros_like(steps)
    return np.concatenate([-_slope_weights(steps[:half]), _slope_weights(steps[half:])])


def _growth_note(cell: CellRecord, fit: Fit, limit: float | None) -> str:
    """Why the slope over the cell's horizons is not the constant of ln T, or "" if it may be."""
    if limit:
        return TOO_SHORT * _differs(fit.slope, limit, TOLERANCE * limit)
    has_asymptote, power = game_of(cell).has_log_asymptote, fit.exponent or 0
    rare = fit.pool is not None and fit.pool.shares[-1] >= LARGE_SHARE
    if power > POWER_EXPONENT or (rare and power * math.log(cell.horizons[0]) > 2):
        # Logarithmic regret starts as a power of T, whose exponent then falls.
        known, instance = is_logarithmic(cell.policy), stochastic_instance(cell.instance)
        transient = fit.exponent_change < -TOLERANCE * power if known is None else known
        is_fixed = has_asymptote and not (instance and instance.tuned)
        return TOO_SHORT if transient and is_fixed else NOT_LOGARITHMIC
    halves_differ = _differs(fit.slope_change, 0, 2 * TOLERANCE * abs(fit.slope.mean or 0))
    return TOO_SHORT * (has_asymptote and halves_differ)


def _differs(estimate: Estimate, value: float, tolerance: float) -> bool:
    """Whether the estimate is further from the value than both the tolerance and chance allow."""
    low, high = estimate.interval(alpha=0.01)
    if estimate.mean is None or low is None or high is None:
        return False
    return abs(estimate.mean - value) > tolerance and not low <= value <= high
