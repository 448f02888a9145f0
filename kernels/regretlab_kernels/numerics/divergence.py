"""The Bernoulli divergence kl and its inverse, accurate however close the two means are."""

import math
from typing import Any, NamedTuple

from regretlab_kernels.machine import (
    Interval,
    Number,
    any_lane,
    clipped,
    interpreted,
    jitable,
    meaning_of,
    on_intervals,
    on_numbers,
    where,
)
from regretlab_kernels.numerics.elementary import log1p_of_finite, log_of_positive, log_of_ratio
from regretlab_kernels.numerics.interval import SLACK, widened

_BELOW_ONE = 1 - 2.0**-53
_TINY = 2.0**-1000


def kl_above(p: Number, q: Number) -> Number:
    """kl(p, q) where q is above p, and otherwise 0."""
    return interpreted(_kl_above)(float(p), float(q))


def kl_upper(mean: Number, budget: Number) -> Number:
    """The largest q with kl(mean, q) ≤ budget: the index of KL-UCB, for a mean in [0, 1]."""
    return interpreted(_solve)(float(mean), float(budget))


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
    # The two terms of kl cancel, so its error is in proportion to q − p.
    lo = kl_above(p.hi, q.lo) - SLACK * max(q.lo - p.hi, 0.0)
    hi = kl_above(p.lo, q.hi) + SLACK * max(q.hi - p.lo, 0.0)
    return widened(max(lo, 0.0), hi, False)


@on_intervals(kl_upper)
def _bound_kl_upper(p: Interval, budget: Interval) -> Interval:
    outside = p.lo < 0 or p.hi > 1 or budget.lo < 0 or p.may_be_nan or budget.may_be_nan
    lo = kl_upper(where(p.lo < 0, 0.0, p.lo), where(budget.lo < 0, 0.0, budget.lo))
    hi = kl_upper(where(p.hi > 1, 1.0, p.hi), budget.hi)
    ceiling, hi = where(hi < 1, _BELOW_ONE, 1.0), hi * (1 + SLACK)
    return clipped(where(lo < 1, lo * (1 - SLACK), lo), where(hi > ceiling, ceiling, hi), outside)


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
    solving: Any = (w > 1e-7 * p) & (rest > 0) & (p > 0)
    for _ in range(8):
        q, room = p + rise, rest - rise
        excess = rest * w - p * log1p_of_finite(rise / max(p, _TINY)) - reach
        step = where(solving, -excess * rise * q / (rise * rise - 0.5 * excess * p * room), 0.0)
        w += step
        rise += room * step * (1 - 0.5 * step)
        solving = abs(step) > 5e-6 * min(w, 1.0)
        if not any_lane(solving):
            break
        rise = where(solving, -rest * math.expm1(-w), rise)
    # Only a mean of 1 has the bound 1, so that rounding cannot make another arm tie with it.
    bound = where(rest > 0, min(p + rise, _BELOW_ONE), 1.0)
    return where((p >= 0) & (rest >= 0) & (budget >= 0), bound, math.nan)


class Mean(NamedTuple):
    """In place of a mean, this makes `kl_upper` return its budget unsolved."""

    value: Number


class Unsolved(NamedTuple):
    budget: Number


@meaning_of(kl_upper, when=lambda mean, _: getattr(mean, "instance_class", None) is Mean)
def _leave_unsolved(_: Mean, budget: Number) -> Unsolved:
    return Unsolved(budget)
