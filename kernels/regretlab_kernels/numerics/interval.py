"""Interval arithmetic: given bounds on its inputs, a formula bounds its own float result.

Rounding is monotonic, so for +, −, ×, / and sqrt the results at the corners are exact bounds.
Other functions are widened by more than their error. A bound of NaN says nothing, and fails every
comparison. Every rule sets `may_be_nan` if its result can be NaN, and bounds its other results.
"""

import math
import operator
from collections.abc import Callable

import numpy as np

from regretlab_kernels.jit import (
    Interval,
    Maybe,
    interval_or_nan,
    jitable,
    maybe,
    on_intervals,
    related,
    where,
)
from regretlab_kernels.numerics.elementary import POWERS

# The sources of Intervals that are a count, a mean or a linear policy's estimate plus an offset,
# with no function applied.
COUNT, MEAN, ESTIMATE = 1, 2, 3
SLACK = 2.0**-46
_POWER_SLACK = 2.0**-38  # A power is exp(y·ln x), whose error grows with the exponent.
_TINIEST = 2.0**-1060


@jitable
def widened(lo: float, hi: float, may_be_nan: bool, slack: float = SLACK) -> Interval:
    """Widen bounds by a function's relative error. Zero and infinities stay as they are."""
    shrunk, grown = 1 - slack, 1 + slack
    lo, hi = lo * where(lo > 0, shrunk, grown), hi * where(hi > 0, grown, shrunk)
    return interval_or_nan(lo, hi, may_be_nan)


@jitable
def with_known_order(
    mean: Interval, pulls: Interval, best_mean: Interval, t: Interval, other_pulls: float
) -> tuple[Interval, Interval, Interval, Interval]:
    """Record that best_mean is at least the mean, and t at least the pulls plus `other_pulls`."""
    if best_mean.source != MEAN:
        best_mean = related(best_mean, MEAN, 0.0, math.inf)
    mean, pulls = related(mean, MEAN, 0.0, 0.0), related(pulls, COUNT, 0.0, 0.0)
    return mean, pulls, best_mean, related(t, COUNT, other_pulls, math.inf)


@jitable
def known_at_least(x: Interval, y: Interval) -> bool:
    """Whether their offsets show that x ≥ y."""
    return (x.source != 0) & (x.source == y.source) & (x.least_offset >= y.most_offset)


@jitable
def _from(x: Interval, y: Interval, lo: float, hi: float, new_nan: bool) -> Interval:
    return interval_or_nan(lo, hi, x.may_be_nan | y.may_be_nan | new_nan)


@jitable
def _hull(
    x: Interval, y: Interval, corners: tuple[float, float, float, float], new_nan: bool
) -> Interval:
    a, b, c, d = corners
    if math.isnan(abs(a) + abs(b) + abs(c) + abs(d)):
        return interval_or_nan(math.nan, math.nan, True)
    return _from(x, y, min(min(a, b), min(c, d)), max(max(a, b), max(c, d)), new_nan)


@jitable
def _without_nan_bounds(x: Interval) -> Interval:
    """Replace NaN bounds by infinities, because min and max would drop a NaN."""
    lo, hi = where(x.lo == x.lo, x.lo, -math.inf), where(x.hi == x.hi, x.hi, math.inf)
    return interval_or_nan(lo, hi, x.may_be_nan | (not x.lo <= x.hi))


@on_intervals(operator.add, operator.iadd)
def _add(x: Interval, y: Interval) -> Interval:
    total = _from(x, y, x.lo + y.lo, x.hi + y.hi, math.isnan(x.lo + y.hi) | math.isnan(x.hi + y.lo))
    count, shift = (x, y) if x.source == COUNT else (y, x)
    if count.source == COUNT and shift.lo == shift.hi and shift.lo == np.floor(shift.lo):
        return related(total, COUNT, count.least_offset + shift.lo, count.most_offset + shift.lo)
    base, added = (x, y) if x.source == ESTIMATE else (y, x)
    if base.source == ESTIMATE:
        return related(total, ESTIMATE, base.least_offset + added.lo, base.most_offset + added.hi)
    return total


@on_intervals(operator.sub, operator.isub)
def _subtract(x: Interval, y: Interval) -> Interval:
    result = _add(x, _negate(y))
    if x.source == 0 or x.source != y.source:
        return result
    least, most = x.least_offset - y.most_offset, x.most_offset - y.least_offset
    if x.source > ESTIMATE:  # A function has been applied, so the offsets give only the sign.
        least, most = where(least >= 0, 0.0, -math.inf), where(most <= 0, 0.0, math.inf)
    lo, hi = where(result.lo < least, least, result.lo), where(result.hi > most, most, result.hi)
    return interval_or_nan(lo, hi, result.may_be_nan)


@on_intervals(operator.mul, operator.imul)
def _multiply(x: Interval, y: Interval) -> Interval:
    new_nan = (x.lo <= 0 <= x.hi and math.isinf(max(-y.lo, y.hi))) or (
        y.lo <= 0 <= y.hi and math.isinf(max(-x.lo, x.hi))
    )
    if x.lo >= 0 and y.lo >= 0:
        return _from(x, y, x.lo * y.lo, x.hi * y.hi, new_nan)
    return _hull(x, y, (x.lo * y.lo, x.lo * y.hi, x.hi * y.lo, x.hi * y.hi), new_nan)


@on_intervals(operator.truediv, operator.itruediv)
def _divide(x: Interval, y: Interval) -> Interval:
    new_nan = math.isinf(max(-x.lo, x.hi)) and math.isinf(max(-y.lo, y.hi))
    if x.lo >= 0 and y.lo > 0:
        lo, hi = x.lo / y.hi, x.hi / y.lo
        lo = where(known_at_least(x, y) and lo < 1, 1.0, lo)
        return _from(x, y, lo, where(known_at_least(y, x) and hi > 1, 1.0, hi), new_nan)
    if y.lo > 0 or y.hi < 0:
        return _hull(x, y, (x.lo / y.lo, x.lo / y.hi, x.hi / y.lo, x.hi / y.hi), new_nan)
    return _from(x, y, -math.inf, math.inf, new_nan or not (x.lo > 0 or x.hi < 0))


@on_intervals(operator.neg)
def _negate(x: Interval) -> Interval:
    return interval_or_nan(-x.hi, -x.lo, x.may_be_nan)


@on_intervals(operator.pos)
def _keep(x: Interval) -> Interval:
    return x


@on_intervals(abs, math.fabs)
def _absolute(x: Interval) -> Interval:
    x = _without_nan_bounds(x)
    return interval_or_nan(max(max(x.lo, -x.hi), 0.0), max(-x.lo, x.hi), x.may_be_nan)


@on_intervals(max)
def _larger(x: Interval, y: Interval) -> Interval:
    x, y = _without_nan_bounds(x), _without_nan_bounds(y)
    # Beside a NaN, max can return its other argument. A NaN survives only in the first place.
    lo = min(where(y.may_be_nan, x.lo, math.inf), where(x.may_be_nan, y.lo, math.inf))
    return interval_or_nan(min(lo, max(x.lo, y.lo)), max(x.hi, y.hi), x.may_be_nan)


@on_intervals(min)
def _smaller(x: Interval, y: Interval) -> Interval:
    return _negate(_larger(_negate(x), _negate(y)))


@on_intervals(math.sqrt)
def _root(x: Interval) -> Interval:
    outside = x.lo < 0
    return interval_or_nan(
        math.sqrt(where(outside, 0.0, x.lo)), math.sqrt(x.hi), x.may_be_nan | outside
    )


def _increasing(function: Callable[[float], float], least: float, number: int) -> None:
    underflows = function is math.exp

    @on_intervals(function)
    def rule(x: Interval) -> Interval:
        outside = x.lo < least
        lo, hi = function(where(outside, least, x.lo)), function(x.hi)
        result = widened(lo, hi, x.may_be_nan | outside)
        if underflows:
            result = _padded(result)
        source = where(0 < x.source < 2**50, 8 * x.source + number, 0)
        return related(result, source, x.least_offset, x.most_offset)


@jitable
def _padded(x: Interval) -> Interval:
    """Widen bounds that are so near 0 that their error is not relative."""
    lo = where((x.lo > 0) & (x.lo < 2.0**-1000), 0.0, x.lo)
    return interval_or_nan(lo, where(x.hi >= 0, x.hi + _TINIEST, x.hi), x.may_be_nan)


_increasing(math.log, 0.0, 0)
_increasing(math.log1p, -1.0, 1)
_increasing(math.exp, -math.inf, 2)
_increasing(math.expm1, -math.inf, 3)


@on_intervals(*POWERS)
def _power(x: Interval, y: Interval) -> Interval:
    whole = y.lo == y.hi and y.lo % 1 == 0
    if whole and y.lo == 2:
        x = _absolute(x)
        return interval_or_nan(x.lo * x.lo, x.hi * x.hi, x.may_be_nan)
    if whole and y.lo % 2 == 0:
        x = _absolute(x)
    lo, outside = x.lo, False
    if lo <= 0 and whole and y.lo < 0 and x.hi >= 0 and y.lo % 2 == 1:
        return interval_or_nan(math.nan, math.nan, True)
    if not (whole or lo >= 0):
        if y.lo != y.hi or not -math.inf < lo or math.isinf(y.lo):
            return interval_or_nan(math.nan, math.nan, True)
        lo, outside = 0.0, True
    found = _hull(x, y, (lo**y.lo, lo**y.hi, x.hi**y.lo, x.hi**y.hi), False)
    return _padded(widened(found.lo, found.hi, found.may_be_nan | outside, _POWER_SLACK))


@on_intervals(operator.lt)
def _less(x: Interval, y: Interval) -> Maybe:
    x, y = _without_nan_bounds(x), _without_nan_bounds(y)
    return maybe(x.hi < y.lo and not (x.may_be_nan | y.may_be_nan), x.lo < y.hi)


@on_intervals(operator.le)
def _at_most(x: Interval, y: Interval) -> Maybe:
    x, y = _without_nan_bounds(x), _without_nan_bounds(y)
    return maybe(x.hi <= y.lo and not (x.may_be_nan | y.may_be_nan), x.lo <= y.hi)


@on_intervals(operator.gt)
def _greater(x: Interval, y: Interval) -> Maybe:
    return _less(y, x)


@on_intervals(operator.ge)
def _at_least(x: Interval, y: Interval) -> Maybe:
    return _at_most(y, x)


@on_intervals(operator.eq)
def _equal(x: Interval, y: Interval) -> Maybe:
    return _both(_at_most(x, y), _at_most(y, x))


@on_intervals(operator.ne)
def _unequal(x: Interval, y: Interval) -> Maybe:
    return _opposite(_equal(x, y))


@on_intervals(operator.and_)
def _both(x: Maybe, y: Maybe) -> Maybe:
    return maybe(x.surely & y.surely, x.possibly & y.possibly)


@on_intervals(operator.or_)
def _either(x: Maybe, y: Maybe) -> Maybe:
    return maybe(x.surely | y.surely, x.possibly | y.possibly)


@on_intervals(operator.invert)
def _opposite(x: Maybe) -> Maybe:
    return maybe(not x.possibly, not x.surely)


@on_intervals(where)
def _choose(condition: Maybe, yes: Interval, no: Interval) -> Interval:
    if condition.surely or not condition.possibly:
        return yes if condition.surely else no
    return _hull(yes, no, (yes.lo, yes.hi, no.lo, no.hi), False)
