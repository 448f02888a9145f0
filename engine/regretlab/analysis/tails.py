"""What tilted runs say about a cell's rare runs, and what is left unknown. See docs/rare.md.

For any cap c, E[R] = E[min(R, c)] + E[(R − c)⁺]. Plain runs estimate the first term, and weighted
tilted runs the second.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from regretlab.analysis.reading import read_aligned
from regretlab.analysis.selection import MIN_TILTED_RUNS, tilted_runs_by_horizon
from regretlab.common.estimates import VALUES_PER_CHUNK, Estimate, Matrix, Moments
from regretlab.games.lookup import has_random_means, stored_gap_at_risk
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import StoredRows

LARGE_SHARE = 0.25  # of the mean. From here on, a note says how much the rare runs carry.
RARE_RUNS = "rare runs carry"
RARE_RUNS_MEANING = (
    "this share of the expected regret lies above the 95% quantile, so a typical run does far "
    "better. The estimate includes it, with the help of tilted runs."
)
# Rarer events add nothing to a mean, and the tilts are too coarse for them.
LEAST_CHANCE = 1e-18
_RARE = 0.05
_LEAST_WEIGHT = 1e-100  # Smaller weights are limited against overflow, and so are not accurate.
_LOW_CAP_GAIN = 0.6
_RUNS_FOR_QUANTILES = 4096
_ENOUGH_HITS = 100  # With so many plain runs above a level, tilted runs are not consulted.


class Tail(NamedTuple):
    """A cell's rare runs. Each array has a row for each of its horizons."""

    runs: Matrix  # how many tilted runs are stored
    caps: Matrix  # They are infinite where the plain runs count in full.
    excess: Matrix  # weight·(regret − cap)⁺ of each tilted run, or NaN if it is not stored
    shares: Matrix  # the part of the mean that lies above the 95% quantile, or NaN
    unreached: np.ndarray  # whether rare runs are possible, and too few tilted runs reach it
    worst: Matrix  # the largest regret that a run can have, or 0 if there are no rare runs
    starving: Matrix  # an upper bound on the chance that a run ends up without its best arm
    one_pull: Matrix  # the most that one bad pull costs, or 0 unless tilted runs differ in regret

    def unseen(self, index: int, runs: int) -> float:
        """The most that unseen runs could add to the mean, with confidence 95%."""
        chance = min(3 / runs, self.starving[index]) if self.unreached[index] else 0
        return float(chance * self.worst[index])

    def note(self, index: int) -> str:
        if (share := self.shares[index]) >= LARGE_SHARE:
            amount = "over 99%" if share > 0.99 else f"{share:.0%}"
            return f"{RARE_RUNS} {amount}" + ", and more unseen" * bool(self.runs[index] == 0)
        return ""


class _Tilted(NamedTuple):
    """Tilted rows by horizon and run, with NaN where there is none."""

    regret: Matrix
    weight: Matrix
    gap: Matrix

    def excess(self, caps: Matrix, per_gap: bool) -> Matrix:
        return self.weight * np.maximum(
            self.regret - caps[:, None] / (self.gap if per_gap else 1), 0
        )


def tail_of(results: StoredRows, cell: CellRecord, loaded: Matrix | None = None) -> Tail:
    """A caller that has already read the cell's regret passes it as `loaded`."""
    stored = tilted_runs_by_horizon(results, cell)
    runs = np.array([stored.get(horizon, 0) for horizon in cell.horizons])
    gap = stored_gap_at_risk(cell)
    worst = gap * np.array(cell.horizons, float)
    caps, shares, starving = (np.full(len(runs), value) for value in (np.inf, np.nan, 1.0))
    one_pull = np.zeros(len(runs))
    excess = np.zeros((len(runs), max(stored.values(), default=0)))
    if (reached := runs > 1).any():
        part = cell.at(np.array(cell.horizons)[reached].tolist())
        tilted = _read(results, part, excess.shape[1])
        one_pull[reached] = gap * (np.nanmax(tilted.regret, 1) > np.nanmin(tilted.regret, 1))
        caps[reached], shares[reached] = _caps(
            results, part, tilted, loaded if reached.all() else None
        )
        excess[reached] = tilted.excess(caps[reached], _cap_is_divided_by_gap(cell))
    last = max((horizon for horizon in stored if stored[horizon] >= MIN_TILTED_RUNS), default=None)
    if last and (beyond := ~reached & (np.array(cell.horizons) > last)).any():
        left = _left_behind(results, cell, last, excess.shape[1])
        excess[beyond], starving[beyond], shares[beyond] = left
    unreached = (worst > 0) & (runs < MIN_TILTED_RUNS)
    return Tail(runs, caps, excess, shares, unreached, worst, starving, one_pull)


def capped_regret(
    results: StoredRows, cells: Sequence[CellRecord], tails: Sequence[Tail], loaded: Matrix | None
) -> Iterator[list[Matrix]]:
    """min(regret, cap) of each cell's plain runs, for one range of runs after another."""
    capping = [bool(np.isfinite(tail.caps).any()) for tail in tails]
    for regrets, gaps in _plain(results, cells, loaded, any(capping)):
        yield [
            np.minimum(regret, tail.caps[:, None] / gap) if capped else regret
            for regret, gap, tail, capped in zip(regrets, gaps, tails, capping, strict=True)
        ]


def tilted_regret(results: StoredRows, cell: CellRecord) -> list[tuple[Matrix, Matrix]]:
    """The regrets and weights of the tilted runs at each of the cell's horizons."""
    tilted = _read(results, cell, max(tilted_runs_by_horizon(results, cell).values(), default=0))
    pairs = zip(tilted.regret, tilted.weight, strict=True)
    return [(regret[~np.isnan(weight)], weight[~np.isnan(weight)]) for regret, weight in pairs]


def tilted_chance(hits: int, runs: int, weights: Matrix) -> Estimate | None:
    """An event's probability from tilted runs, unless the plain runs give it more precisely.

    The event happened in `hits` of the plain runs. `weights` is 0 for the tilted runs without it.
    """
    if hits >= min(runs, _ENOUGH_HITS) or len(weights) < 2 or weights.max() < _LEAST_WEIGHT:
        return None
    scale = weights.max()  # The squares of tiny weights would underflow.
    (estimate,) = Moments(1).add(weights[None] / scale).estimates()
    mean, se = estimate.mean or 0.0, estimate.se or 0.0
    if hits * (se / mean) ** 2 > 1 - hits / runs:
        return None
    return estimate._replace(mean=float(min(mean * scale, 1)), se=float(se * scale))


def _caps(
    results: StoredRows, cell: CellRecord, tilted: _Tilted, loaded: Matrix | None
) -> tuple[Matrix, Matrix]:
    """At each horizon, the cap and the share of the mean that rare runs carry.

    The cap is the largest plain regret, so that tilted runs add only what was never seen. But a few
    plain runs may lie far out, and tilted runs measure those better. So a low cap is taken if it
    gives a clearly smaller relative error.
    """
    per_gap, size = _cap_is_divided_by_gap(cell), len(cell.horizons)
    chunks = ((regret, gap) for (regret,), (gap,) in _plain(results, [cell], loaded, True))
    first: list[tuple[Matrix, Matrix | float]] = []
    for chunk in chunks:
        first.append(chunk)
        if sum(regret.shape[1] for regret, _ in first) >= _RUNS_FOR_QUANTILES:
            break
    if not first:
        return np.full(size, np.inf), np.full(size, np.nan)
    ordered = np.sort(np.hstack([regret * gap for regret, gap in first])[:, :_RUNS_FOR_QUANTILES])
    runs = np.isfinite(ordered).sum(axis=1)
    rare = (runs * _RARE).astype(int)
    q95 = ordered[np.arange(size), runs - 1 - rare]
    low = high = ordered[np.arange(size), runs - 1 - np.maximum(rare, np.minimum(runs // 4, 50))]
    whole, below_low = Moments(size), Moments(size)
    below_q95 = below_low if np.array_equal(low, q95) else Moments(size)
    for regret, gap in chain(first, chunks):
        whole.add(regret)
        for moments, caps in {below_low: low, below_q95: q95}.items():
            moments.add(np.minimum(regret, caps[:, None] / gap))
        high = np.fmax(high, np.fmax.reduce(regret * gap if per_gap else regret, axis=1))

    def mean_and_se(*parts: Moments) -> tuple[Matrix, Matrix]:
        found = np.array([[(e.mean, e.se) for e in part.estimates()] for part in parts], float)
        return found[..., 0].sum(axis=0), np.hypot.reduce(found[..., 1])

    low_mean, low_se = mean_and_se(below_low, Moments(size).add(tilted.excess(low, per_gap)))
    high_mean, high_se = mean_and_se(whole, Moments(size).add(tilted.excess(high, per_gap)))
    lower = low_se * high_mean < _LOW_CAP_GAIN * high_se * low_mean
    mean, common = np.where(lower, low_mean, high_mean), mean_and_se(below_q95)[0]
    shares = np.clip(1 - np.divide(common, mean, out=np.ones(size), where=mean > 0), 0, 1)
    return np.where(runs, np.where(lower, low, high), np.inf), shares


def _left_behind(
    results: StoredRows, cell: CellRecord, last: int, width: int
) -> tuple[Matrix, float, float]:
    """What the last horizon with tilted runs says about later ones.

    Regret never falls, so what lay above every plain run then is still there. And a run that has
    found its best arm by then is taken to keep it, which bounds the chance of linear regret.
    Returns that excess, that bound, and about the share of the mean that the excess makes up.
    """
    at_last = replace(cell, horizons=(last,), runs=cell.runs[:1])  # It need not be selected.
    tilted = _read(results, at_last, width)
    chunks = _plain(results, [at_last], None, True)
    largest = max((np.nanmax(regret * gap) for (regret,), (gap,) in chunks), default=np.inf)
    starved = tilted.weight * (tilted.regret > tilted.gap * last / 2)
    _, high = Moments(1).add(starved).estimates()[0].interval()
    excess = tilted.excess(np.array([largest]), _cap_is_divided_by_gap(cell))[0]
    carried = float(np.nanmean(excess))
    return excess, high or 1.0, carried and carried / (carried + largest)


def _cap_is_divided_by_gap(cell: CellRecord) -> bool:
    return has_random_means(cell) and not (cell.tilted and cell.tilted.close_gaps)


def _plain(
    results: StoredRows, cells: Sequence[CellRecord], loaded: Matrix | None, with_gaps: bool
) -> Iterator[tuple[list[Matrix], Sequence[Matrix | float]]]:
    """The cells' regret, and what a cap is divided by.

    Where each run draws its means, a small gap gives a large regret to an ordinary run. Unless
    tilted runs look for small gaps, the cap there is on regret times gap.
    """
    per_gap = [_cap_is_divided_by_gap(cell) for cell in cells]
    if with_gaps and any(per_gap):
        both = zip(*(read_aligned(results, cells, name) for name in ("regret", "gap")), strict=True)
        return (
            (
                regrets,
                [
                    np.nan_to_num(g, nan=1) if used else 1.0
                    for g, used in zip(gaps, per_gap, strict=True)
                ],
            )
            for regrets, gaps in both
        )
    regrets = read_aligned(results, cells, "regret")
    if loaded is not None:
        width = max(256, VALUES_PER_CHUNK // len(loaded))
        regrets = ([loaded[:, start : start + width]] for start in range(0, loaded.shape[1], width))
    return ((regret, [1.0] * len(cells)) for regret in regrets)


def _read(results: StoredRows, cell: CellRecord, width: int) -> _Tilted:
    """Stored runs come first in each row, and NaN fills it to `width`."""
    rows = replace(results, cells=()).tilted()
    columns = np.full((len(_Tilted._fields), len(cell.horizons), width), np.nan)
    for column, name in zip(columns, _Tilted._fields, strict=True):
        if chunks := [matrix for (matrix,) in read_aligned(rows, [cell], name)]:
            column[:, : sum(chunk.shape[1] for chunk in chunks)] = np.hstack(chunks)
    regret, weight, gap = columns
    return _Tilted(regret, weight, np.nan_to_num(gap, nan=1))  # Equal means have no gap.
