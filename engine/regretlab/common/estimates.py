"""A mean over independent runs, with its standard error and confidence interval.

SciPy is imported where it is used, because playing a sweep loads this module and never needs it.
"""

import math
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]  # a row for each quantity, a column for each run; NaN where absent
Indices = NDArray[np.intp]

VALUES_PER_CHUNK = 1 << 16  # few enough to stay in the CPU's cache
DOMINATED = "a few runs dominate"
_RARE_SHARE_OF_RUNS = 0.04
_LARGE_SHARE_OF_MEAN = 0.25
_FEW_RUNS = 4  # A mean that rests on n outlying runs has a skewness of about 1/√n.


class Estimate(NamedTuple):
    runs: int
    mean: float | None
    se: float | None
    skewness: float = 0.0
    tilted: bool = False  # Tilted runs have looked for rare events.
    extremes: tuple[float, float] | None = None  # what a run could give, where all gave the same
    student: bool = False  # Its interval is Student's, with no correction for skewness.

    def plus(self, tilted: "Estimate") -> "Estimate":
        """Add an independent estimate from tilted runs. Second and third cumulants add up."""
        if self.mean is None or tilted.mean is None or tilted.se is None:
            return self
        if self.se is None:
            return self._replace(mean=self.mean + tilted.mean)
        se = math.hypot(self.se, tilted.se)
        parts = (self, self.se), (tilted, tilted.se)
        skew = sum(e.skewness / math.sqrt(e.runs) * (part / se) ** 3 for e, part in parts if part)
        return Estimate(self.runs, self.mean + tilted.mean, se, skew * math.sqrt(self.runs), True)

    def within(self, least: float, most: float) -> "Estimate":
        """Allow for unseen runs between these values. If both are 0, no runs can be unseen.

        Where all the runs gave the same, the error becomes what one such run would make it.
        """
        if not (least or most):
            return self
        if self.mean is None or self.se != 0:
            return self._replace(tilted=False)
        least, most = min(least, self.mean), max(most, self.mean)
        se = max(most - self.mean, self.mean - least) / self.runs
        return self._replace(se=se, tilted=False, extremes=(least, most))

    def interval(self, alpha: float = 0.05) -> tuple[float, float] | tuple[None, None]:
        """Student's interval of confidence 1 − alpha, widened on the side of the long tail.

        Regret is skewed, and a sample that lacks the tail has both too low a mean and too small
        an error. Hall's cubic transformation of the t statistic corrects for that.
        """
        if self.mean is None or self.se is None:
            return None, None
        if self.extremes:
            chance = binomial_interval(0, self.runs, alpha)[1]
            low, high = (self.mean + chance * (value - self.mean) for value in self.extremes)
            return low, high
        narrow = wide = _t_quantile(self.runs - 1, alpha)
        if (skew := abs(self.skewness) / math.sqrt(self.runs)) > 1e-6 and not self.student:
            wide = max(narrow, 3 * (1 - math.cbrt(1 - skew * (narrow + skew / 6))) / skew)
        below, above = (narrow, wide) if self.skewness > 0 else (wide, narrow)
        return self.mean - below * self.se, self.mean + above * self.se

    @property
    def dominated(self) -> bool:
        """Whether a few outlying runs make up much of the mean.

        If a share f of the runs lie far out, the skewness is 1/√f, and they add sd/skewness to
        the mean. A small sample cannot show a tiny share, so there one run in ten counts as rare.
        """
        if self.mean is None or not self.se:
            return False
        rare = self.skewness**2 >= min(1 / _RARE_SHARE_OF_RUNS, max(6, self.runs / 3))
        if self.tilted:  # Rare events are then expected, and only too few of them are a fault.
            rare = self.skewness**2 >= self.runs / _FEW_RUNS
        sd = self.se * math.sqrt(self.runs)
        return rare and sd > _LARGE_SHARE_OF_MEAN * abs(self.mean * self.skewness)

    def as_row(self, key: str, alpha: float = 0.05) -> dict[str, float | None]:
        """The keys that a table's row has for it. The mean goes under `key`."""
        low, high = self.interval(alpha)
        return {"runs": self.runs, key: self.mean, "se": self.se, "low": low, "high": high}


class Moments:
    """The first three moments of several quantities, accumulated over runs."""

    def __init__(self, quantities: int) -> None:
        # Powers are taken about a value of the sample, so that a small spread keeps its digits.
        self._origin = np.full(quantities, np.nan)
        self._sums = np.zeros((4, quantities))

    def add(self, values: Matrix, indices: Indices | slice = slice(None)) -> Self:
        """Add more runs of all the quantities, or of those at `indices`."""
        width = max(256, VALUES_PER_CHUNK // len(values))
        for start in range(0, values.shape[1], width):
            self._add_chunk(values[:, start : start + width], indices)
        return self

    def estimates(self) -> list[Estimate]:
        return list(map(_estimate, self._origin.tolist(), *self._sums.tolist()))

    def _add_chunk(self, values: Matrix, indices: Indices | slice) -> None:
        origin = self._origin[indices]
        if (unset := np.isnan(origin)).any():
            origin = self._origin[indices] = np.where(unset, np.fmin.reduce(values, axis=1), origin)
        offsets = values - origin[:, None]
        runs, totals = np.full(len(values), values.shape[1]), offsets.sum(axis=1)
        if np.isnan(totals).any():
            absent = np.isnan(offsets)
            offsets[absent] = 0
            runs, totals = runs - absent.sum(axis=1), offsets.sum(axis=1)
        squares = np.einsum("qr,qr->q", offsets, offsets)
        cubes = np.einsum("qr,qr,qr->q", offsets, offsets, offsets)
        self._sums[:, indices] += np.array([runs, totals, squares, cubes])


def binomial_interval(hits: float, trials: float, alpha: float = 0.05) -> tuple[float, float]:
    """Clopper and Pearson's exact interval for a probability, of confidence 1 − alpha."""
    from scipy.special import betaincinv

    low = betaincinv(hits, trials - hits + 1, alpha / 2) if hits else 0
    high = betaincinv(hits + 1, trials - hits, 1 - alpha / 2) if hits < trials else 1
    return float(low), float(high)


def _estimate(origin: float, runs: float, total: float, squares: float, cubes: float) -> Estimate:
    if runs < 2:
        return Estimate(int(runs), origin if runs else None, None)
    shift = total / runs
    variance = max(0.0, squares / runs - shift * shift)
    third = cubes / runs - shift * (3 * variance + shift * shift)
    skewness = third / variance / math.sqrt(variance) if variance and math.isfinite(third) else 0.0
    return Estimate(int(runs), origin + shift, math.sqrt(variance / (runs - 1)), skewness)


@lru_cache(maxsize=1024)
def _t_quantile(degrees_of_freedom: int, alpha: float) -> float:
    from scipy.special import stdtrit

    return -float(stdtrit(degrees_of_freedom, alpha / 2))
