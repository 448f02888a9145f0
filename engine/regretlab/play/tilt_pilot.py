"""The tilt pilot of a cell: which tilts matter, and how many runs they need.

It counts work and never takes a timing, so its result follows from the sweep and the seed alone.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regretlab.catalogue.cell import Cell, Preferences
from regretlab.common.estimates import Matrix
from regretlab.games import game_of
from regretlab.games.lookup import gap_at_risk
from regretlab.play.close_gaps import EVEN_BANDS
from regretlab.play.control import Control
from regretlab.play.mixture import EVEN_SHARE
from regretlab.play.route import route
from regretlab.play.tilted import Sample, samples

FEWEST_RUNS, _MOST_RUNS = 64, 16384
_USUAL_RUNS = 1024  # beside 1,000 plain runs, if rare runs vary as much as usual ones
_WANTED_ERROR = 0.04  # Beyond the usual number, runs are added only to reach this relative error.
_PLAIN_RUNS, _RUNS_IN_PASSES = 16, (128, 256, 512, 512)
USUAL_PILOT_RUNS = _PLAIN_RUNS + _RUNS_IN_PASSES[0]
# Work is counted in the steps of a leap, and one step takes about 0.1 µs.
_WORK_OVER_PLAIN, _AFFORDABLE_WORK = 8, 2**26
_ARM_ROUNDS_PER_STEP, _STEPS_PER_PYTHON_ROUND = 256, 256
_NEGLIGIBLE = 0.01  # of the mean regret


class Findings(NamedTuple):
    preferences: Preferences
    work_limit: int
    runs: int
    reach: int | None  # the last horizon at which stopped runs hide little, or None for all


def learn_tilts(cell: Cell, control: Control) -> Findings:
    """Shift the shares towards the tilts that lead to unusually large regret, pass by pass."""
    horizons = [*{math.floor(math.log(horizon, 4)): horizon for horizon in cell.horizons}.values()]
    plain = _Pass(replace(cell, tilted=False), _PLAIN_RUNS, horizons, control, "pilot")
    low, high = np.quantile(plain.regret, [0.25, 0.75], axis=1, keepdims=True)
    spread, unusual = high - low + 1e-9 * high + 1e-50, high + 4 * (high - low)
    limit = max(_WORK_OVER_PLAIN * int(np.median(plain.work)), cell.work_limit)
    cell = replace(cell, tilted=True, work_limit=limit)
    stepping = min(route(cell).hand_over, horizons[-1]) * cell.instance.size / _ARM_ROUNDS_PER_STEP
    if cell.policy.declared.is_interpreted:
        stepping = horizons[-1] * _STEPS_PER_PYTHON_ROUND
    passes: list[_Pass] = []
    affordable = max(_AFFORDABLE_WORK / (stepping + plain.work.mean() + 1), 2 * cell.runs)
    for most in _RUNS_IN_PASSES:
        runs = min(most, 32 * math.ceil(affordable / 64))
        passes.append(tilted := _Pass(cell, runs, horizons, control, f"pilot {len(passes)}"))
        excesses = [each.weights * np.maximum(each.regret - unusual, 0) for each in passes]
        scales = np.hstack(excesses).mean(axis=1, keepdims=True) + spread / 100
        cell = replace(cell, preferences=_preferences(passes, [e / scales for e in excesses]))
        affordable = max(_AFFORDABLE_WORK / (stepping + tilted.work.mean() + 1), 2 * cell.runs)
        # A small sample tends to miss the likeliest way to a huge regret, so such a run counts
        # extra, and most of all when it is decided whether the first pass was enough.
        size = tilted.regret / (unusual + spread) + 1
        count, cautious = (
            min(_runs_wanted(cell, tilted, excesses[-1], size**power, spread), affordable)
            for power in (0.25, 1 if len(passes) == 1 else 0.25)
        )
        if max(cautious, cell.tilted_runs or 0) < min(2 * most, _USUAL_RUNS):
            break
    unplayed = (tilted.weights * (np.array(horizons)[:, None] - tilted.rounds)).mean(axis=1)
    hidden = unplayed * gap_at_risk(cell.instance, cell.policy, cell.horizons[0])
    too_late = np.flatnonzero(hidden > _NEGLIGIBLE * (tilted.weights * tilted.regret).mean(axis=1))
    reach = [1, *horizons][too_late[0]] if len(too_late) else None
    return Findings(
        cell.preferences, limit, FEWEST_RUNS * max(math.ceil(count / FEWEST_RUNS), 1), reach
    )


class _Pass:
    """Runs that are played only to learn from. Its arrays are shaped (horizon, run)."""

    def __init__(
        self, cell: Cell, runs: int, horizons: Sequence[int], control: Control, purpose: str
    ) -> None:
        self.regret, self.weights, self.rounds = np.empty((3, len(horizons), runs))
        self.work, self.samples = np.zeros(runs), list[tuple[tuple[slice, slice], Sample]]()
        for rows in (
            [slice(i, i + 1) for i in range(len(horizons))] if cell.tuned else [slice(None)]
        ):
            played, start = replace(cell, horizons=(horizons[rows][-1],)), 0
            for sample in samples(played, range(runs), horizons[rows], control, purpose):
                place = rows, slice(start, start := start + sample.runs.size)
                self.regret[place] = game_of(cell).columns(played, sample.totals)["regret"]
                self.weights[place] = sample.weights()
                self.rounds[place], self.work[place[1]] = sample.totals.pulls.sum(2), sample.work
                self.samples.append((place, sample))


def _runs_wanted(cell: Cell, tilted: _Pass, excess: Matrix, extra: Matrix, spread: Matrix) -> float:
    """Runs in proportion to the spread of the rare part, as far as its error calls for them."""
    usual = _USUAL_RUNS * math.sqrt(max(cell.runs / 1000, 1))
    mean = (tilted.weights * tilted.regret).mean(axis=1, keepdims=True) + spread
    for_wanted_error = ((excess / mean).std(axis=1).max() / _WANTED_ERROR) ** 2
    in_proportion = usual * (excess * extra / spread).std(axis=1).max()
    return min(in_proportion, max(for_wanted_error, usual), _MOST_RUNS)


def _preferences(passes: Sequence[_Pass], importance: Sequence[np.ndarray]) -> Preferences:
    """For each kind of tilt, the importance that it accounts for, over its even share."""
    from regretlab_kernels.drivers.likelihood import credits

    kinds, earned, even, bands = [], [], [], np.append(1e-100 * EVEN_BANDS, 0)
    for each, values in zip(passes, importance, strict=True):
        for place, sample in each.samples:
            per_ratio = values[place] * each.weights[place] * sample.gap_ratios
            earned.append(credits(sample.mixture.tilts, sample.runs, per_ratio))
            even.append(sample.mixture.even * sample.runs.size / len(sample.means))
            kinds.append(sample.mixture.kinds)
            np.add.at(bands, np.broadcast_to(sample.bands, values[place].shape), values[place])
    distinct, places = np.unique(np.concatenate(kinds), return_inverse=True)
    credit, share = (np.bincount(places, np.concatenate(each)) for each in (earned, even))
    bands = np.convolve(bands[:-1], [1, 2, 2, 2, 1], "same")  # A pilot has few runs in each band.
    bands = EVEN_SHARE * EVEN_BANDS + (1 - EVEN_SHARE) * bands / bands.sum()
    return Preferences(distinct, credit / share, bands)
