"""Tilted runs: how many a cell gets, how far they reach, and playing them. See docs/rare.md.

All of it follows from the sweep alone and never from a timing, so that the rows repeat.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.catalogue.stochastic_instances import Stochastic
from regretlab.errors import RegretlabError
from regretlab.games.lookup import gap_at_risk
from regretlab.play import mixture
from regretlab.play.close_gaps import with_close_gaps
from regretlab.play.control import Control
from regretlab.play.kernels import MeanChanges, Totals, stream_key
from regretlab.play.leaping import step_then_leap
from regretlab.play.mixture import Arms, Mixture
from regretlab.play.route import leap_obstacle, leaps_on_close_arms, leaps_on_equal_rivals
from regretlab.store.manifest import TiltedRecord
from regretlab_kernels.parameters import MAX_HORIZON

_FEWEST_PLAIN_RUNS = 8
_MANY_RUNS = 4000  # From this many plain runs on, tilted runs must add little to a sweep's time.
_USUAL_RUNS, _PLAIN_PER_FURTHER_RUN, _MOST_RUNS = 320, 24, 8192
_LANES = 16
# These two limit `Arms.relative_cost`: for an automatic count, and for one that the user has set.
_AFFORDABLE, _FEASIBLE = 5, 1000
_STEPPED_IF_ASKED = 10**6
# Indices such as kl-ucb's stall on equal arms soon after 10¹². Such cells get half the usual runs.
_LAST_ROUND_ON_EQUAL_ARMS, _COST_ON_EQUAL_ARMS = 10**12, 2
_TIME_ON_CLOSE_ARMS, _TIME_WITH_SHORT_TILTS = 20, 5
_VALUES_IN_MEMORY = 2**21


def tilted_record(cell: Cell) -> TiltedRecord | None:
    """The tilted runs that the cell should have. Only stochastic bandits have any."""
    if cell.game != "stochastic":
        return None
    setting, instance = cell.tilted_runs, cell.instance
    risks = [gap_at_risk(instance, cell.policy, cell.horizons[index]) for index in (0, -1)]
    without = TiltedRecord(setting, mixture.VERSION, risks[0])
    # Unseen runs add about T/runs bad pulls at most, and so do not matter in many short runs.
    short = cell.horizons[-1] <= _MANY_RUNS <= cell.runs
    if not risks[-1] or setting == 0 or (not setting and (short or cell.runs < _FEWEST_PLAIN_RUNS)):
        return without
    if not (cell.is_stationary and instance.family.defines("divergence")):
        return replace(without, reach=0)
    reach, cost = None, relative_cost(cell)
    if cost > _AFFORDABLE and leaps_on_equal_rivals(cell):
        reach, cost = _LAST_ROUND_ON_EQUAL_ARMS, _COST_ON_EQUAL_ARMS
    elif cost > (_FEASIBLE if setting else _AFFORDABLE):
        arms = _arms(cell, MAX_HORIZON)
        reach, cost = int(min(arms.hand_over(arms.means), MAX_HORIZON)), 1
        reach = max(reach, _STEPPED_IF_ASKED if setting else 1)
    count = _USUAL_RUNS + max(cell.runs - _MANY_RUNS, 0) / _PLAIN_PER_FURTHER_RUN
    count = min(count / cost, 2 * cell.runs, _MOST_RUNS)
    horizons = tuple(horizon for horizon in cell.horizons if reach is None or horizon <= reach)
    runs = (setting or _LANES * math.ceil(count / _LANES),) * len(horizons)
    return replace(
        without, horizons=horizons, runs=runs, reach=reach, close_gaps=_narrows_gaps(cell)
    )


def tilted_cell(cell: Cell, record: TiltedRecord | None) -> Cell | None:
    """The cell whose runs are the tilted runs of this one, if it has any."""
    if record is None or not record.horizons:
        return None
    steps = relative_cost(cell) > _FEASIBLE and not leaps_on_equal_rivals(cell)
    method = "step" if steps else cell.method
    return replace(cell, horizons=record.horizons, runs=record.runs[0], method=method, tilted=True)


def relative_cost(cell: Cell) -> float:
    """About how many plain runs a tilted run costs, at a horizon that is long enough to leap."""
    if cell.method == "step" or cell.instance.tuned:
        return 1.0
    return _arms(cell, MAX_HORIZON).relative_cost()


def time_ratio(cell: Cell) -> float:
    """A tilted run's time over a plain run's. Only estimates use it, so it changes no row."""
    if _shortens_tilts(cell):
        return _TIME_WITH_SHORT_TILTS
    cost = _TIME_ON_CLOSE_ARMS if _narrows_gaps(cell) else relative_cost(cell)
    return min(cost, _TIME_ON_CLOSE_ARMS) if leaps_on_equal_rivals(cell) else cost


def _shortens_tilts(cell: Cell) -> bool:
    """Equal rivals make long tilts slow, and few are needed where theory rules out starving."""
    slow = relative_cost(cell) > _AFFORDABLE and leaps_on_equal_rivals(cell)
    return slow and cell.policy.limiting_slope(cell.instance) is not None


def _narrows_gaps(cell: Cell) -> bool:
    return bool(getattr(cell.instance, "random", None)) and leaps_on_close_arms(cell)


def play_tilted(
    cell: Cell, runs: range, horizons: Sequence[int], control: Control
) -> tuple[Totals, np.ndarray]:
    """The runs' totals at each horizon, and their weights."""
    try:
        arms = _arms(cell, cell.horizons[-1] if cell.tuned else MAX_HORIZON)
        listed = arms.tilts(_commit_round(cell, arms, horizons[-1], control))
        tilts = Mixture(arms, arms.shortened(listed) if _shortens_tilts(cell) else listed)
        # The totals at every stop are needed, and there can be many more stops than horizons.
        size = max(_VALUES_IN_MEMORY // (len(tilts.stops(horizons)) * (cell.instance.size + 8)), 1)
        chunks = [runs[start : start + size] for start in range(0, len(runs), size)]
        shares = control.divided(list(map(len, chunks)))
        played = [_play(cell, arms, tilts, chunk, horizons, next(shares)) for chunk in chunks]
    except RegretlabError as error:
        step_then_leap(cell, runs, horizons, control)  # A fault that plain runs have too ends here.
        raise RegretlabError(
            f"{error}. This was in a tilted run, whose rewards are possible but very unlucky; to "
            "do without such runs, set tilted_runs = 0"
        ) from error
    *totals, weights = (np.concatenate(each, axis=1) for each in zip(*played, strict=True))
    return Totals(*totals), weights


def _play(
    cell: Cell, arms: Arms, tilts: Mixture, runs: range, horizons: Sequence[int], control: Control
) -> list[np.ndarray]:
    """The per-arm arrays of `Totals`, and then the weights."""
    offset, *seeds = map(int, stream_key("tilts", cell.seed, cell.instance))
    assigned, stops = tilts.assigned(runs, offset / 2**64), tilts.stops(horizons)
    drawn, close, factors = None, None, np.ones(1)
    if (fixed := cell.instance.means_at(cell.horizons[-1])) is not None:
        true_means = np.array([fixed])
    else:
        drawn = step_then_leap(replace(cell, seed=seeds[0]), runs, [1], control).reports[0]
        if _narrows_gaps(cell):
            close = with_close_gaps(cell.instance.random, drawn, runs, (seeds[1], seeds[2]))  # type: ignore[attr-defined]
            drawn, assigned = close.means, np.where(close.narrowed, mixture.UNTILTED, assigned)
        else:
            drawn, factors = _with_fewer_close_means(cell, arms, drawn, runs, seeds[1])
        true_means = drawn
    means, until = tilts.tilted_means(true_means, assigned), tilts.until[assigned]
    changes = MeanChanges(means, until, "tilted", drawn)
    totals = step_then_leap(cell, runs, stops, control, changes=changes)
    weights = tilts.weights(true_means, horizons, totals.pulls, totals.rewards)
    weights = close.weights(weights) if close else weights
    wanted = np.searchsorted(stops, horizons)
    arrays = totals.pulls, totals.rewards, totals.reports, totals.scores
    return [*(each[wanted] if each.size else each for each in arrays), weights * factors]


def _with_fewer_close_means(
    cell: Cell, arms: Arms, drawn: np.ndarray, runs: range, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The means that each run plays in place of those drawn, and a factor for its weight.

    One run with very close means can take longer to leap than all the others. So it is kept only
    with a probability p, and then counts 1/p times. Otherwise it has typical means and weight 0.
    """
    if cell.method == "step" or arms.is_greedy() or math.isinf(arms.hand_over(arms.means)):
        return drawn, np.ones(1)

    def spacing(means: np.ndarray) -> np.ndarray:
        with_floor = np.pad(means, [(0, 0), (1, 0)], constant_values=arms.family.lowest)
        return np.diff(np.sort(with_floor)[:, -3:]).min(axis=1)

    chances = np.clip(4 * spacing(drawn) / spacing(np.array([arms.means])), 1 / 64, 1)
    kept = (seed / 2**64 + math.sqrt(2) * np.arange(runs.start, runs.stop)) % 1 < chances
    return np.where(kept[:, None], drawn, arms.means), kept / np.where(kept, chances, 1)


def _arms(cell: Cell, horizon: int) -> Arms:
    instance, policy = cell.instance, cell.policy
    assert isinstance(instance, Stochastic)
    steps = bool(leap_obstacle(cell)) or math.isinf(policy.hand_over(instance, horizon))

    def hand_over(means: Sequence[float]) -> float:
        return math.inf if steps else policy.hand_over(instance, horizon, means)

    return Arms(instance.family, instance.typical_means(horizon), hand_over)


def _commit_round(cell: Cell, arms: Arms, horizon: int, control: Control) -> float | None:
    """How long the policy takes the arms in turn, whatever they pay. None if it does not start so.

    A policy that then commits errs only through the rewards of those rounds, so a tilt must end
    just there. It is found by playing on arms that are far apart, which works for a plug-in too.
    Any round beyond the horizon gives the same rows, so the search ends soon after the horizon.
    """
    size, count = cell.instance.size, 8
    means, true_means = (np.tile(each, (count, 1)) for each in (arms.far_apart(), arms.means))
    changes = MeanChanges(means, np.full(count, math.inf), "commit", true_means)
    rounds, last = 2 * size, horizon if cell.tuned else MAX_HORIZON
    while True:
        stop = [min(rounds, last)]
        pulls = step_then_leap(cell, range(count), stop, control, changes=changes).pulls
        if np.ptp(pulls) > 1:
            return None if rounds == 2 * size else float(size * pulls.min())
        if rounds >= min(horizon + size, last):
            return math.inf
        rounds *= 4
