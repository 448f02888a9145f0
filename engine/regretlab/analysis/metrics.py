"""The quantities that a figure can have on its y axis."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regretlab.analysis.expectation import expectations, means
from regretlab.analysis.pooling import RARE_RUNS
from regretlab.analysis.quantiles import quantiles, run_values
from regretlab.analysis.slope import MARKS, has_slope, slope
from regretlab.analysis.summary import MAX_VALUES_IN_MEMORY
from regretlab.common.estimates import DOMINATED, Estimate, Matrix, binomial_interval
from regretlab.games import game_of
from regretlab.games.best_arm import BestArm
from regretlab.games.lookup import expected_best_mean
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import StoredRows


class Point(NamedTuple):
    """An estimate with its 95% interval."""

    mean: float | None
    low: float | None = None
    high: float | None = None
    dominated: bool = False

    @classmethod
    def of(cls, estimate: "Estimate | Point") -> "Point":
        if isinstance(estimate, Point):
            return estimate
        low, high = estimate.interval()
        return cls(estimate.mean, low, high, estimate.dominated)


class Metric(NamedTuple):
    label: str
    needs: str  # what a cell must be to have it
    applies: Callable[[CellRecord], bool]


def _plays_arms(cell: CellRecord) -> bool:
    return game_of(cell).has_pulls and game_of(cell).has_regret_curve


def _has_reward(cell: CellRecord) -> bool:
    return _plays_arms(cell) and (cell.per_arm or expected_best_mean(cell) is not None)


def _names_an_arm(cell: CellRecord) -> bool:
    return isinstance(game_of(cell), BestArm)


METRICS = {
    "regret": Metric("mean regret", "a run that has ended", lambda cell: True),
    "slope": Metric("slope of regret on ln T", "regret at two horizons", has_slope),
    "optimal": Metric("share of optimal pulls", "a bandit with known best arms", _plays_arms),
    "reward": Metric("reward per round", "a bandit played with per_arm = true", _has_reward),
    "samples": Metric("mean samples", "a best-arm policy", _names_an_arm),
    "error": Metric("error rate", "a best-arm policy that has named an arm", _names_an_arm),
}
PER_ROUND = ("optimal", "reward")
PER_RUN = ("regret", "samples")  # These are columns, so they have quantiles.


def at_horizons(results: StoredRows, cell: CellRecord, metric: str) -> list[Point]:
    """Any metric but the slope, at each of the cell's horizons."""
    if metric == "optimal":
        return _per_round(results, cell, "optimal_pulls")
    if metric == "reward":
        return _reward(results, cell)
    if metric == "error":
        return list(map(_error_rate, means(results, cell, "correct")))
    return list(map(Point.of, means(results, cell, metric)))


def fitted_slope(
    results: StoredRows, cell: CellRecord, start: float | None
) -> tuple[Point, tuple[int, int], list[str]]:
    """The cell's row of the slope table: its estimate, its window and its notes."""
    (row,) = slope(replace(results, cells=(cell,)), start=start)
    notes = [note for note in MARKS if note in row["note"]]
    point = Point(row["slope"], row["low"], row["high"], DOMINATED in notes)
    notes = [f"{note} much of the regret" if note == RARE_RUNS else note for note in notes]
    return point, (row["from"], row["to"]), [note for note in notes if note != DOMINATED]


def run_quantiles(
    results: StoredRows, cell: CellRecord, column: str, levels: Sequence[float]
) -> Matrix:
    """The quantiles of the plain runs, by level and horizon."""
    step = max(1, MAX_VALUES_IN_MEMORY // max(cell.runs))
    parts = []
    for start in range(0, len(cell.horizons), step):
        values, counts = run_values(results, cell.at(cell.horizons[start : start + step]), column)
        parts.append(quantiles(values, counts, levels))
    return np.concatenate(parts).T


def _per_round(results: StoredRows, cell: CellRecord, column: str) -> list[Point]:
    """A total's growth per round since the previous horizon.

    Each horizon of a tuned cell is a run of its own, so there all of its rounds count.
    """
    horizons = np.array(cell.horizons, dtype=float)[:, None]

    def rate(totals: Sequence[Matrix]) -> Matrix:
        if cell.tuned:
            return totals[0] / horizons
        return np.diff(totals[0], axis=0, prepend=0) / np.diff(horizons, axis=0, prepend=0)

    return list(map(Point.of, expectations(results, [cell], [rate], column)[0]))


def _reward(results: StoredRows, cell: CellRecord) -> list[Point]:
    """Where the rewards were not stored, their expectation is the best mean minus the regret."""
    if cell.per_arm:
        return _per_round(results, cell, "rewards")
    best = expected_best_mean(cell) or 0.0

    def reward(regret: float | None) -> float | None:
        return None if regret is None else best - regret

    regrets = _per_round(results, cell, "regret")
    return [Point(reward(each.mean), reward(each.high), reward(each.low)) for each in regrets]


def _error_rate(correct: Estimate) -> Point:
    if correct.mean is None:
        return Point(None)
    wrong = round((1 - correct.mean) * correct.runs)
    return Point(wrong / correct.runs, *binomial_interval(wrong, correct.runs))
