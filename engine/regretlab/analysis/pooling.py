"""Each run's adjusted regret: weighted, and with its luck taken out. See docs/rare.md.

The mean over the plain runs plus the mean over the tilted runs estimates the expected regret.
Owen and Zhou (2000), "Safe and effective importance sampling".
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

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
    "this share of the expected regret lies above the 95% quantile, so a typical run does far "
    "better. The estimate includes it, with the help of tilted runs."
)
_FOLDS = 10
_MOST_FITTED_RUNS, _FEWEST_FITTED_RUNS, _FITTED_ROWS = 4096, 128, 2**19
_LEAST_BALANCE = 0.2
_TILTED_COLUMNS = ("regret", "likelihood_ratio", "weight", "rounds")


class Pool:
    """The regression of one cell's regret, or of a function of it, at each of the cell's horizons.

    The coefficients are fitted to the first few thousand runs of each kind. Runs are divided into
    folds, and a run gets the coefficients of the other folds, so the estimate has no bias.
    """

    def __init__(
        self, results: StoredRows, cell: CellRecord, of: Callable[[Matrix], Matrix] = np.asarray
    ) -> None:
        self.cell, self._of, self._luck = cell, of, Luck(cell)
        self._sources = {False: results, True: replace(results, cells=()).tilted()}
        counts = [runs_by_horizon(source, cell) for source in self._sources.values()]
        self._runs, tilted_runs = (np.array([n.get(h, 0) for h in cell.horizons]) for n in counts)
        self.tilted_runs = tilted_runs * (tilted_runs > 1) * (self._runs > 0) * (not results.plain)
        self._gap = stored_gap_at_risk(cell)
        self.worst = self._gap * np.array(cell.horizons, float)  # the largest regret of a run
        self.unreached = (self.worst > 0) & (self.tilted_runs < MIN_TILTED_RUNS)
        self.shares = np.full(len(cell.horizons), np.nan)  # of the mean, above the 95% quantile
        self._unplayed = np.zeros(len(cell.horizons))
        has_luck = self._luck.columns and max(self._runs) >= min(self._luck.runs_needed)
        self._is_plain = results.plain or not (has_luck or self.tilted_runs.any())
        if not self._is_plain:
            self._fit(len(whole_cell(results, cell).horizons))

    def loader(self) -> Loader:
        """What gives the adjusted values of the plain runs."""
        if self._is_plain:
            return Loader(self.cell, ["regret"], lambda block: self._of(block.columns["regret"]))
        return self._loader(False, self._adjusted)

    def tilted_values(self) -> Iterator[Matrix]:
        """The adjusted values of the tilted runs. They are 0 at a horizon that has none."""
        loaders = [self._loader(True, self._adjusted)]
        for (values,) in (
            read_aligned(self._sources[True], loaders) if self.tilted_runs.any() else ()
        ):
            yield np.where(self.tilted_runs[:, None] > 0, values, 0)

    def weighted(self, tilted: bool) -> tuple[Matrix, Matrix]:
        """Every run's regret, and its weight within its kind of run, before luck is taken out."""

        def load(tilted: bool, block: LoadedBlock) -> np.ndarray:
            values = self._values(tilted, block)
            return np.array([values[0], self._weights(tilted, values, block.horizon_indices)])

        loader = self._loader(tilted, load)
        chunks = [values for (values,) in read_aligned(self._sources[tilted], [loader])]
        return tuple(np.concatenate(chunks, axis=2))

    def unseen(self, index: int, runs: int) -> float:
        """The most that runs which were not seen, or not finished, could add to the mean."""
        if self.unreached[index]:
            return float(min(3 / runs, 1) * self.worst[index])  # with confidence 95%
        return float(self._unplayed[index] * self._gap)

    def note(self, index: int) -> str:
        if (share := self.shares[index]) >= LARGE_SHARE:
            return f"{RARE_RUNS} {'over 99%' if share > 0.99 else f'{share:.0%}'}"
        return ""

    def _loader(self, tilted: bool, load: Callable[[bool, LoadedBlock], np.ndarray]) -> Loader:
        columns = _TILTED_COLUMNS[: 4 if tilted else 1 + self.tilted_runs.any()]
        return Loader(self.cell, [*columns, *self._luck.columns], partial(load, tilted))

    def _values(self, tilted: bool, block: LoadedBlock) -> np.ndarray:
        """The `_TILTED_COLUMNS`, the fold and the terms of luck, each by horizon and run."""
        ones = np.ones_like(block.columns["regret"])
        folds = ones * (np.arange(block.runs.start, block.runs.stop) % _FOLDS)
        stored = (block.columns.get(name, ones) for name in _TILTED_COLUMNS)
        return np.array([*stored, folds, *self._luck.terms(block)])

    def _weights(self, tilted: bool, values: np.ndarray, rows: np.ndarray | slice) -> Matrix:
        """Where the likelihood ratio is high, the tilted runs take over from the plain ones."""
        regret, ratio, weight = values[:3]
        odds = (self.tilted_runs / np.maximum(self._runs, 1))[rows, None]
        odds = np.where(odds > 0, odds * ratio, 0) ** 2  # Veach's power heuristic
        pooled = weight * (odds if tilted else 1) / (1 + odds)
        # Plain rows that were played without tilted runs, or by 0.3.0, have no ratio. The tilted
        # runs then add only what lies above them all.
        cap = self._caps[rows, None]
        return np.where(np.isinf(cap), pooled, weight * (regret > cap) if tilted else 1)

    def _variables(self, tilted: bool, values: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """The weighted regret, and then the variables whose means add up to 0 over both kinds."""
        weights, cap = self._weights(tilted, values, rows), self._caps[rows, None]
        regret, origin, pooled = values[0], self._origins[rows, None], weights
        if tilted:
            origin, pooled = np.where(np.isinf(cap), origin, cap), weights * np.isinf(cap)
        else:
            regret = np.minimum(regret, cap)
        response = weights * (self._of(regret) * 1.0 - self._of(origin))
        return np.array([response, pooled - (not tilted), *(pooled * values[5:])])

    def _adjusted(self, tilted: bool, block: LoadedBlock) -> Matrix:
        values, rows = self._values(tilted, block), block.horizon_indices
        response, *controls = self._variables(tilted, values, rows)
        folds = values[4, 0].astype(int)
        for control, coefficients in zip(controls, self._coefficients[:, rows], strict=True):
            response -= control * coefficients[:, folds]
        return response if tilted else response + self._of(self._origins[rows, None])

    def _fit(self, horizons: int) -> None:
        most = min(max(_FITTED_ROWS // horizons, _FEWEST_FITTED_RUNS), _MOST_FITTED_RUNS)
        kinds = [False, True][: 1 + self.tilted_runs.any()]
        first = [self._first_runs(tilted, most) for tilted in kinds]
        ordered = np.sort(first[False][0])
        seen = np.maximum(np.isfinite(ordered).sum(axis=1), 1)
        median, q95, largest = (
            np.nan_to_num(ordered[np.arange(len(seen)), seen - 1 - (seen * above).astype(int)])
            for above in (0.5, 0.05, 0)
        )
        lacks_ratio = (np.isfinite(first[False][0]) & np.isnan(first[False][1])).any(axis=1)
        self._origins = median  # Measured from a typical value, a constant regret stays exact.
        self._caps = np.where(lacks_ratio & (self.tilted_runs > 0), largest, np.inf)
        samples = [
            (self._variables(tilted, values, slice(None)), values[4], runs)
            for tilted, values, runs in zip(
                kinds, first, (self._runs, self.tilted_runs), strict=False
            )
        ]
        enough_runs = self._runs[:, None] >= [0, *self._luck.runs_needed]
        self._coefficients = _coefficients(samples, enough_runs)
        if len(kinds) > 1:
            weights = [self._weights(tilted, first[tilted], slice(None)) for tilted in kinds]
            mean, rare = (
                sum(_mean(w * np.maximum(x[0] - c, 0)) for w, x in zip(weights, first, strict=True))
                for c in (0, q95[:, None])
            )
            np.divide(rare, mean, out=self.shares, where=(self.tilted_runs > 0) & (mean > 0))
            rounds_left = np.array(self.cell.horizons)[:, None] - first[True][3]
            self._unplayed = _mean(weights[True] * rounds_left)

    def _first_runs(self, tilted: bool, most: int) -> np.ndarray:
        chunks = []
        for (values,) in read_aligned(self._sources[tilted], [self._loader(tilted, self._values)]):
            chunks.append(values)
            if sum(chunk.shape[2] for chunk in chunks) >= most:
                break
        return np.concatenate(chunks, axis=2)[..., :most]


def _mean(values: Matrix) -> Matrix:
    """Each row's mean, over the runs that have it."""
    return np.nansum(values, axis=1) / np.maximum(np.isfinite(values).sum(axis=1), 1)


def _coefficients(
    samples: list[tuple[np.ndarray, Matrix, Matrix]], allowed: np.ndarray
) -> np.ndarray:
    """The least-squares coefficients without each fold, shaped (control, horizon, fold).

    Each independent sample has its variables, its runs' folds, and its full size at each horizon.
    """
    covariances, totals, sizes = 0.0, 0.0, 0.0
    for variables, folds, runs in samples:
        present = np.isfinite(variables[0])
        x = np.where(present, [present, *variables], 0).swapaxes(0, 1)
        by_fold = [x[..., np.fmax.reduce(folds) == fold] for fold in range(_FOLDS)]
        sums = np.array(
            [np.concatenate([f @ f.mT, abs(f).sum(2, keepdims=True)], 2) for f in by_fold]
        )
        sums = np.tensordot(1 - np.eye(_FOLDS), sums, 1)
        moments = sums / np.maximum(sums[..., :1, :1], 1)
        means = moments[..., 1:, :1]
        covariance = moments[..., 1:, 1:-1] - means * means.mT
        covariances = covariances + covariance / np.maximum(runs, 1)[:, None, None]
        totals, sizes = totals + means[..., 1:, 0], sizes + moments[..., 2:, -1]
    # A control that has nearly always had one sign is balanced by rewards that no run has seen,
    # such as a win on an arm that seldom pays. The sample says nothing of its true coefficient.
    variances = np.diagonal(covariances, axis1=2, axis2=3)[..., 1:]
    used = allowed & (abs(totals) < (1 - _LEAST_BALANCE) * sizes) & (variances > 1e-200)
    scale = (used / np.sqrt(np.where(used, variances, 1)))[..., None]
    correlations = scale * covariances[..., 1:, 1:] * scale.mT + 1e-9 * np.eye(used.shape[-1])  # type: ignore[index]
    return (scale * np.linalg.solve(correlations, scale * covariances[..., 1:, :1]))[..., 0].T  # type: ignore[index]
