"""The Bernoulli divergence kl and its inverse, accurate however close the two means are."""

import math
from typing import Any

from regretlab_kernels.jit import (
    Interval,
    Number,
    any_lane,
    callable_from_python,
    interval_or_nan,
    jitable,
    on_intervals,
    on_numbers,
    where,
)
from regretlab_kernels.numerics.elementary import log1p_of_finite, log_of_positive, log_of_ratio
from regretlab_kernels.numerics.interval import SLACK, known_at_least, widened

_BELOW_ONE = 1 - 2.0**-53
_TINY = 2.0**-1000


def kl(p: Number, q: Number) -> Number:
    """The Kullback–Leibler divergence between two Bernoulli distributions.

    Parameters
    ----------
    p, q : float
        Their means, from 0 to 1.

    Returns
    -------
    float
        p·ln(p/q) + (1 − p)·ln((1 − p)/(1 − q)), or NaN for means outside that range.

    Examples
    --------
    >>> import regretlab
    >>> round(regretlab.kl(0.4, 0.5), 6)
    0.020136
    """
    return kl_given_rise(p, q, q - p) if 0 <= p <= 1 and 0 <= q <= 1 else math.nan


def kl_given_rise(p: float, q: float, rise: float) -> float:
    """kl(p, q) in Python, for a caller who knows rise = q − p more exactly than q."""
    return _deviance(p, q, rise) + _deviance(1 - p, 1 - q, -rise)


def _deviance(x: float, y: float, rise: float) -> float:
    """x·ln(x/y) + y − x. It is never negative, so nothing cancels when two are added."""
    if x == 0:
        return rise
    if y == 0:
        return math.inf
    if abs(rise) > x / 10:
        return x * (math.log(x) - math.log(y)) + rise
    return x * math.fsum((-rise / x) ** power / power for power in range(2, 20))


def kl_above(p: Number, q: Number) -> Number:
    """kl(p, q) where q is above p, and otherwise 0."""
    return callable_from_python(_kl_above)(float(p), float(q))


def kl_upper(mean: Number, budget: Number) -> Number:
    """The index of KL-UCB for rewards in [0, 1].

    Parameters
    ----------
    mean : float
        An arm's mean reward, from 0 to 1.
    budget : float
        The divergence that is allowed, such as ln t / n.

    Returns
    -------
    float
        The largest q with ``kl(mean, q) <= budget``, or NaN if there is none.

    Examples
    --------
    >>> import regretlab
    >>> round(regretlab.kl_upper(0.4, regretlab.kl(0.4, 0.5)), 9)
    0.5
    """
    return callable_from_python(_solve)(float(mean), float(budget))


@on_numbers(kl)
def _kl(p: Number, q: Number) -> Number:
    falls, valid = q < p, (min(p, q) >= 0) & (max(p, q) <= 1) & (p == p) & (q == q)
    return where(valid, kl_above(where(falls, 1 - p, p), where(falls, 1 - q, q)), math.nan)


@on_intervals(kl)
def _bound_kl(p: Any, q: Any) -> Interval:
    outside = not (p.lo >= 0 and q.lo >= 0 and p.hi <= 1 and q.hi <= 1)
    bounds: Any = kl_above(p, q)
    if not known_at_least(q, p):
        bounds = max(bounds, kl_above(1 - p, 1 - q))
    return interval_or_nan(bounds.lo, bounds.hi, outside or p.may_be_nan or q.may_be_nan)


@jitable
def entropy(p: Number) -> Number:
    return -(p * log_of_positive(p + _TINY) + (1 - p) * log_of_positive(1 - p + _TINY))


@on_numbers(kl_above)
def _kl_above(p: Number, q: Number) -> Number:
    rise, rest = q - p, 1 - p
    inverse = 1 / rest
    finite = -p * log1p_of_finite(rise / max(p, _TINY))
    finite -= rest * log_of_ratio((1 - q) * inverse, -rise * inverse)
    return where(rise > 0, where(q < 1, max(finite, 0.0), math.inf), 0.0)


@on_intervals(kl_above)
def _bound_kl_above(p: Interval, q: Interval) -> Interval:
    if known_at_least(p, q):
        return interval_or_nan(0.0, 0.0, False)
    # The two terms of kl cancel, so its error is in proportion to q − p.
    lo = kl_above(p.hi, q.lo) - SLACK * max(q.lo - p.hi, 0.0)
    hi = kl_above(p.lo, q.hi) + SLACK * max(q.hi - p.lo, 0.0)
    return widened(max(lo, 0.0), hi, False)


@on_intervals(kl_upper)
def _bound_kl_upper(p: Interval, budget: Interval) -> Interval:
    outside = p.lo < 0 or p.hi > 1 or budget.lo < 0 or p.may_be_nan or budget.may_be_nan
    lo = kl_upper(where(p.lo < 0, 0.0, p.lo), where(budget.lo < 0, 0.0, budget.lo))
    hi = kl_upper(where(p.hi > 1, 1.0, p.hi), budget.hi)
    ceiling, hi = where(hi < 1, _BELOW_ONE, 1.0), hi + margin_of_root(hi)
    return interval_or_nan(
        where(lo < 1, lo - margin_of_root(lo), lo), where(hi > ceiling, ceiling, hi), outside
    )


@jitable
def margin_of_root(q: Number) -> Number:
    """Twice the error of `kl_upper`. It shrinks near 1, where the indices of good arms crowd."""
    return SLACK * min(q, 1 - q) + 2.0**-50 * q


@on_numbers(kl_upper)
def _solve(p: Number, budget: Number) -> Number:
    """NaN outside 0 ≤ p ≤ 1 and budget ≥ 0.

    With 1 − q = (1 − p)·exp(−w), kl is convex and nearly linear in w, and Halley's method needs
    two steps from a guess that is right for both small and large budgets.
    """
    rest, share, reach = 1 - p, (1 + p) / 3, min(budget, 1e3)
    root = math.sqrt(reach * (share * share * reach + 2 * p * rest))
    w = ((1 - share) * reach + root) / max(rest, _TINY)
    rise = -rest * math.expm1(-w)
    solving: Any = (w > max(1e-7 * p, 1e-100)) & (rest > 0) & (p > 0)
    for _ in range(8):
        q, headroom = p + rise, rest - rise
        excess = rest * w - p * log1p_of_finite(rise / max(p, _TINY)) - reach
        step = where(solving, -excess * rise * q / (rise * rise - 0.5 * excess * p * headroom), 0.0)
        w += step
        rise += headroom * step * (1 - 0.5 * step)
        solving = abs(step) > 5e-6 * min(w, 1.0)
        if not any_lane(solving):
            break
        rise = where(solving, -rest * math.expm1(-w), rise)
    # Only a mean of 1 has the bound 1, so that rounding cannot make another arm tie with it.
    bound = where(rest > 0, min(p + rise, _BELOW_ONE), 1.0)
    return where((p >= 0) & (rest >= 0) & (budget >= 0), bound, math.nan)
