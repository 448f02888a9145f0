"""Each run's adjusted regret: weighted, and with its luck taken out. See docs/rare.md.

The mean over the plain runs plus the mean over the tilted runs estimates the expected regret.
Owen and Zhou (2000), "Safe and effective importance sampling".
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from regretlab.analysis.luck import Luck
from regretlab.analysis.reading import Loader, read_aligned
from regretlab.analysis.selection import MIN_TILTED_RUNS, runs_by_horizon
from regretlab.common.estimates import Matrix
from regretlab.games.base import LoadedBlock
from regretlab.games.lookup import stored_gap_at_risk
from regretlab.store.manifest import CellRecord
from regretlab.store.stored import StoredRows, whole_cell

LARGE_SHARE = 0.25  # of the mean. From here on, a note says how much the rare runs carry.
RARE_RUNS = "rare runs carry"
RARE_RUNS_MEANING = (
    "a quarter or more of the expected regret lies above the 95% quantile, so a typical run "
    "does far better. The estimate includes it, with the help of tilted runs."
)
_FOLDS = 10
_MOST_FITTED_RUNS, _FEWEST_FITTED_RUNS, _FITTED_ROWS = 4096, 128, 2**19
_LEAST_VARIANCE_OF_WEIGHTS = 1e-3
_PLAIN, _TILTED = False, True


class _Runs(NamedTuple):
    """Runs of one kind. Each value is shaped (horizon, run), and is NaN where there is no row."""

    regret: Matrix
    likelihood_ratio: Matrix
    weight: Matrix
    rounds: Matrix
    fold: Matrix
    luck: Any  # a matrix for each term

    @classmethod
    def of(cls, stacked: np.ndarray) -> "_Runs":
        return cls._make([*stacked[:5], stacked[5:]])


class Pool:
    """The regression of one cell's regret, or of a function of it, at each of the cell's horizons.

    The coefficients are fitted to the first few thousand runs of each kind. Runs are divided into
    folds, and a run gets the coefficients of the other folds, so the estimate has no bias.
    """

    def __init__(
        self, results: StoredRows, cell: CellRecord, of: Callable[[Matrix], Matrix] = np.asarray
    ) -> None:
        self.cell, self._of, self._luck = cell, of, Luck(cell)
        self._sources = {_PLAIN: results, _TILTED: replace(results, cells=()).tilted()}
        counts = [runs_by_horizon(source, cell) for source in self._sources.values()]
        self._runs, stored = (np.array([n.get(h, 0) for h in cell.horizons]) for n in counts)
        self.tilted_runs = np.where(
            (stored > 1) & (self._runs > 0) & (not results.plain), stored, 0
        )
        self._gap = stored_gap_at_risk(cell)
        self.worst = self._gap * np.array(cell.horizons, float)  # the largest regret of a run
        self.lacks_tilted_runs = (self.worst > 0) & (self.tilted_runs < MIN_TILTED_RUNS)
        self.shares = np.full(len(cell.horizons), np.nan)  # of the mean, above the 95% quantile
        self._unplayed_rounds = np.zeros(len(cell.horizons))  # of stopped runs, in expectation
        self._kinds = [_PLAIN, _TILTED] if self.tilted_runs.any() else [_PLAIN]
        has_luck = self._luck.columns and max(self._runs) >= min(self._luck.runs_needed)
        self._is_fitted = not results.plain and bool(has_luck or _TILTED in self._kinds)
        if self._is_fitted:
            self._fit(len(whole_cell(results, cell).horizons))

    def loader(self) -> Loader:
        """What gives the adjusted values of the plain runs."""
        if self._is_fitted:
            return self._loader(_PLAIN, self._adjusted)
        return Loader(self.cell, ["regret"], lambda block: self._of(block.columns["regret"]))

    def tilted_values(self) -> Iterator[Matrix]:
        """The adjusted values of the tilted runs. They are 0 at a horizon that has none."""
        if _TILTED in self._kinds:
            for values in self._read(_TILTED, self._adjusted):
                yield np.where(self.tilted_runs[:, None] > 0, values, 0)

    def weighted(self, tilted: bool) -> tuple[Matrix, Matrix]:
        """Every run's regret, and its weight within its kind of run, before luck is taken out."""
        runs = _Runs.of(np.concatenate(list(self._read(tilted, self._stacked)), axis=2))
        return runs.regret, self._weights(tilted, runs)

    def hidden_regret(self, index: int, runs: int) -> float:
        """The most that runs which were not seen, or not finished, could add to the mean."""
        if self.lacks_tilted_runs[index]:
            return float(min(3 / runs, 1) * self.worst[index])  # with confidence 95%
        return float(self._unplayed_rounds[index] * self._gap)

    def note(self, index: int) -> str:
        if (share := self.shares[index]) >= LARGE_SHARE:
            return f"{RARE_RUNS} {'over 99%' if share > 0.99 else f'{share:.0%}'}"
        return ""

    def _loader(self, tilted: bool, load: Callable[[bool, LoadedBlock], np.ndarray]) -> Loader:
        columns = ["regret", *self._luck.columns]
        columns += ["likelihood_ratio"] if _TILTED in self._kinds else []
        columns += ["weight", "rounds"] if tilted else []
        return Loader(self.cell, columns, partial(load, tilted))

    def _read(self, tilted: bool, load: Callable[..., np.ndarray]) -> Iterator[np.ndarray]:
        return (
            each for (each,) in read_aligned(self._sources[tilted], [self._loader(tilted, load)])
        )

    def _runs_in(self, block: LoadedBlock) -> _Runs:
        """A column that was not read is 1."""
        folds = np.arange(block.runs.start, block.runs.stop)[None] % _FOLDS
        stored = [block.columns.get(name, np.ones((1, 1))) for name in _Runs._fields[:4]]
        return _Runs._make([*stored, folds, self._luck.terms(block)])

    def _stacked(self, tilted: bool, block: LoadedBlock) -> np.ndarray:
        *stored, luck = self._runs_in(block)
        return np.array(np.broadcast_arrays(*stored, *luck))

    def _weights(self, tilted: bool, runs: _Runs, rows: Any = slice(None)) -> Matrix:
        """Where the likelihood ratio is high, the tilted runs take over from the plain ones."""
        odds = (self.tilted_runs / np.maximum(self._runs, 1))[rows, None]
        odds = np.where(odds > 0, odds * runs.likelihood_ratio, 0) ** 2  # Veach's power heuristic
        pooled, cap = runs.weight * (odds if tilted else 1) / (1 + odds), self._caps[rows, None]
        return np.where(np.isinf(cap), pooled, runs.weight * (runs.regret > cap) if tilted else 1)

    def _variables(self, tilted: bool, runs: _Runs, rows: Any = slice(None)) -> list[Matrix]:
        """The weighted regret, and then the controls, whose means add up to 0 over both kinds."""
        weights, cap = self._weights(tilted, runs, rows), self._caps[rows, None]
        origin = self._origins[rows, None]
        if tilted:
            response = self._of(runs.regret) - self._of(np.where(np.isinf(cap), origin, cap))
            pooled = weights * np.isinf(cap)
            return [weights * response, pooled, *(pooled * term for term in runs.luck)]
        response = self._of(np.minimum(runs.regret, cap)) - self._of(origin)
        if _TILTED not in self._kinds:  # Every weight is 1.
            return [response, weights - 1, *runs.luck]
        return [weights * response, weights - 1, *(weights * term for term in runs.luck)]

    def _adjusted(self, tilted: bool, block: LoadedBlock) -> Matrix:
        runs, rows = self._runs_in(block), block.horizon_indices
        response, *controls = self._variables(tilted, runs, rows)
        for control, coefficients in zip(controls, self._coefficients[:, rows], strict=True):
            if coefficients.any():
                response -= control * coefficients.take(runs.fold[0], axis=1)
        return response if tilted else response + self._of(self._origins[rows, None])

    def _fit(self, horizons: int) -> None:
        most = min(max(_FITTED_ROWS // horizons, _FEWEST_FITTED_RUNS), _MOST_FITTED_RUNS)
        first = {kind: self._first_runs(kind, most) for kind in self._kinds}
        plain, ordered = first[_PLAIN], np.sort(first[_PLAIN].regret)
        seen = np.maximum(np.isfinite(ordered).sum(axis=1), 1)
        median, q95, largest = (
            np.nan_to_num(ordered[np.arange(len(seen)), seen - 1 - (seen * above).astype(int)])
            for above in (0.5, 0.05, 0)
        )
        self._origins = median  # Measured from a typical value, a constant regret stays exact.
        # Plain rows of 0.3.0, or from a sweep without tilted runs, have no ratio. If most of the
        # first runs or the last one lack it, the tilted runs add only what lies above a cap.
        lack_ratios = 2 * np.isfinite(plain.likelihood_ratio).sum(axis=1) <= seen
        if _TILTED in first and max(self._runs) > most:
            *_, last = self._sources[_PLAIN].blocks(self.cell, "likelihood_ratio")
            lack_ratios |= last.read()["likelihood_ratio"].null_count > 0
        self._caps = np.where(lack_ratios & (self.tilted_runs > 0), largest, np.inf)

        above, below = (
            _outside_folds(side, plain, _total) for side in (plain.luck > 0, plain.luck < 0)
        )
        allowed = self._luck.usable(self._runs, above / np.maximum(above + below, 1))
        sizes = {_PLAIN: self._runs, _TILTED: self.tilted_runs}
        covariances: Any = sum(
            _covariances(self._variables(kind, runs), runs)
            / np.maximum(sizes[kind], 1)[:, None, None]
            for kind, runs in first.items()
        )
        # Weights that hardly vary may do so only through rewards that no run has seen.
        covariances[..., 1, 1] += _LEAST_VARIANCE_OF_WEIGHTS / np.maximum(self._runs, 1)
        self._coefficients = _least_squares(covariances, np.insert(allowed, 0, True, axis=-1))
        if _TILTED in first:
            self._describe_rare_runs(first, q95)

    def _describe_rare_runs(self, first: dict[bool, _Runs], q95: Matrix) -> None:
        weights = {kind: self._weights(kind, runs) for kind, runs in first.items()}
        mean, rare = (
            sum(_mean(weights[k] * np.maximum(runs.regret - least, 0)) for k, runs in first.items())
            for least in (0, q95[:, None])
        )
        np.divide(rare, mean, out=self.shares, where=(self.tilted_runs > 0) & (mean > 0))
        rounds_left = np.array(self.cell.horizons)[:, None] - first[_TILTED].rounds
        self._unplayed_rounds = _mean(weights[_TILTED] * rounds_left)

    def _first_runs(self, tilted: bool, most: int) -> _Runs:
        chunks = []
        for values in self._read(tilted, self._stacked):
            chunks.append(values)
            if sum(chunk.shape[2] for chunk in chunks) >= most:
                break
        return _Runs.of(np.concatenate(chunks, axis=2)[..., :most])


def _mean(values: Matrix) -> Matrix:
    """Each row's mean, over the runs that have it."""
    return np.nansum(values, axis=1) / np.maximum(np.isfinite(values).sum(axis=1), 1)


def _total(values: np.ndarray) -> np.ndarray:
    return values.sum(axis=-1)


def _outside_folds(values: np.ndarray, runs: _Runs, summed: Callable[..., Any]) -> np.ndarray:
    """For each fold, a sum over the runs of all the others.

    `values` are shaped (variable, horizon, run), and the result starts with (fold, horizon).
    """
    folds, by_horizon = np.fmax.reduce(runs.fold), values.swapaxes(0, 1)
    sums = [summed(by_horizon[..., folds == fold]) for fold in range(_FOLDS)]
    return np.tensordot(1 - np.eye(_FOLDS), sums, 1)


def _covariances(variables: list[Matrix], runs: _Runs) -> np.ndarray:
    present = np.isfinite(variables[0])
    sums = _outside_folds(np.where(present, [present, *variables], 0), runs, lambda x: x @ x.mT)
    moments = sums / np.maximum(sums[..., :1, :1], 1)  # The first variable counts the runs.
    means = moments[..., 1:, :1]
    return moments[..., 1:, 1:] - means * means.mT


def _least_squares(covariances: Any, allowed: np.ndarray) -> np.ndarray:
    """The coefficients of the first variable on the others, shaped (control, horizon, fold)."""
    among, with_response = covariances[..., 1:, 1:], covariances[..., 1:, :1]
    variances = np.diagonal(among, axis1=2, axis2=3)
    used = allowed & (variances > 1e-200)
    scale = (used / np.sqrt(np.where(used, variances, 1)))[..., None]
    correlations = scale * among * scale.mT + 1e-9 * np.eye(used.shape[-1])
    return (scale * np.linalg.solve(correlations, scale * with_response))[..., 0].T
