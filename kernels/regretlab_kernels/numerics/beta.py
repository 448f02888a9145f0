"""Upper quantiles of a Beta posterior, for shapes from 10⁻⁶ to 10¹⁵.

They are given as logits, because the quantiles themselves would often round to 1 and then tie.
"""

import math
from typing import Any

from regretlab_kernels.jit import (
    Interval,
    Number,
    any_lane,
    callable_from_python,
    has_interval,
    implements,
    interval,
    jitable,
    on_numbers,
    outlined,
    where,
)
from regretlab_kernels.numerics.divergence import kl_upper
from regretlab_kernels.numerics.elementary import log_of_positive, log_of_ratio
from regretlab_kernels.numerics.interval import SLACK
from regretlab_kernels.numerics.normal import normal_quantile
from regretlab_kernels.numerics.stirling import log_peak

_FAR = 300.0  # Beyond this logit the log density is a straight line.
_MOST_STEPS = 100
# The first step needs only a rough tail, unless the shapes are so large that it is the only step.
_ROUGH, _FINE, _GUESSED_WELL = 2.0**-16, 2.0**-54, 1e5


def posterior_logit(a: float, b: float, mean: Number, pulls: Number, odds: Number) -> Number:
    """The logit that a draw from Beta(a + wins, b + losses) exceeds with chance 1/(1 + odds).

    The odds are 0, or from 1 to 2⁵³.
    """
    return callable_from_python(_posterior_logit)(*map(float, (a, b, mean, pulls, odds)))


@on_numbers(posterior_logit)
def _posterior_logit(a: float, b: float, mean: Number, pulls: Number, odds: Number) -> Number:
    return logit_and_rate(a + mean * pulls, b + (1 - mean) * pulls, odds)[0]


@outlined
def logit_and_rate(a: Number, b: Number, odds: Number) -> tuple[Number, Number]:
    """Return the quantile's logit for Beta(a, b), and 1.01 times its derivative in ln(1 + odds).

    This is Halley's method on the log of the tail, which is concave in the logit.
    """
    peak, log_risk = log_peak(a, b), math.log(1 + max(odds, 1.0))
    wins, losses = max(a - 1 / 3, 0.1), max(b - 1 / 3, 0.1)
    budget = normal_quantile(max(odds, 1.0)) ** 2 / (2 * (wins + losses))
    logit = _logit(kl_upper(wins / (wins + losses), budget))
    solving: Any = logit == logit
    rate, tolerance = math.inf, where(min(a, b) < _GUESSED_WELL, _ROUGH, _FINE)
    for _ in range(_MOST_STEPS):
        near = min(max(logit, -_FAR), _FAR)
        ratio = math.exp(near)
        rest = 1 / (1 + ratio)
        q = ratio * rest
        slope = a * rest - b * q  # of the log density
        log_density = (
            peak
            + a * (log_of_ratio(q * (a + b) / a, -slope / a) + min(logit - near, 0.0))
            + b * (log_of_ratio(rest * (a + b) / b, slope / b) - max(logit - near, 0.0))
        )
        log_tail, hazard = _upper_tail(a, b, q, rest, slope, log_density, tolerance)
        newton = (log_tail + log_risk) / hazard
        step = where(solving, newton / max(1 + 0.5 * newton * (slope + hazard), 0.5), 0.0)
        logit, rate = logit + step, where(solving, 1.01 / hazard, rate)
        error = abs(step) * step * step * (1 + (a + b) * q * rest)
        solving &= (error > 1e-16) | (tolerance == _ROUGH)
        tolerance = where(solving, _FINE, math.inf)
        if not any_lane(solving):
            break
    return where(odds > 0, logit, -math.inf), rate


@jitable
def _upper_tail(
    a: Number,
    b: Number,
    q: Number,
    rest: Number,
    slope: Number,
    log_density: Number,
    tolerance: Number,
) -> tuple[Number, Number]:
    """The log of the mass above q, and the logit's density over that mass."""
    above = slope < q - rest  # Otherwise the fraction converges quickly only for the mass below.
    fraction = _density_over_mass_below(
        where(above, b, a),
        where(above, a, b),
        where(above, rest, q),
        where(above, -slope, slope),
        tolerance,
    )
    mass, hazard = fraction, fraction
    if any_lane((tolerance < 1) & (slope >= q - rest)):
        density = math.exp(log_density)
        mass = where(above, mass, 1 - density / fraction)
        hazard = where(above, hazard, density / mass)
    log_mass = log_of_positive(mass)
    return where(above, log_density - log_mass, log_mass), hazard


@jitable
def _density_over_mass_below(
    a: Number, b: Number, x: Number, slope: Number, tolerance: Number
) -> Number:
    """The continued fraction of DiDonato and Morris (1992), summed by Steed's method.

    Its terms are written with the slope a·(1 − x) − b·x, so nothing cancels at large shapes.
    """
    inverse, wanted = 1 / (a + 1), tolerance < 1
    total = a * (slope + 1) * inverse
    change, ratio, m = where(wanted, -1.0, 0.0), 0.0 * total, 0.0
    while any_lane(wanted):
        m += 1
        shared, following = m * (b - m) * x * inverse, 1 / (a + (2 * m + 1))
        above = shared * (a + (m - 1)) * (a + b + (m - 1)) * x * inverse
        below = m + shared + (a + m) * (slope + 1 + m * (2 - x)) * following
        carried = above * ratio
        ratio, inverse = 1 / (below + carried), following
        change = where(wanted, -change * (carried if m > 1 else above) * ratio, 0.0)
        total += change
        wanted = abs(change) > tolerance * total
    return total


@jitable
def _logit(q: Number) -> Number:
    return log_of_positive(q / (1 - q))


@implements(posterior_logit, when=has_interval)
def _bound_posterior_logit(
    a: float, b: float, mean: Interval, pulls: Interval, odds: Interval
) -> Interval:
    return interval(
        _extreme(a, b, max(mean.lo, 0.0), pulls.lo, pulls.hi, odds.lo, -1.0),
        _extreme(a, b, min(mean.hi, 1.0), pulls.hi, pulls.lo, odds.hi, 1.0),
    )


@outlined
def _extreme(
    a: float, b: float, mean: float, winning: float, losing: float, odds: float, side: float
) -> float:
    """A bound below (side −1) or above (+1), for all pulls between `winning` and `losing`.

    The quantile rises with the wins and falls with the losses, which gives one bound. It is tight
    where either is nearly fixed. Elsewhere, with shapes above 1 and N = their sum less 1, the
    quantile lies between kl_upper(p, z²/2N) at p = (first shape − 1)/N and at p = first shape/N.
    """
    fewest, most = min(winning, losing), max(winning, losing)
    varies = (most - fewest) * mean * (1 - mean) > 1
    if varies and odds >= 1 and min(a + mean * fewest, b + (1 - mean) * fewest) > 1:
        first, least, greatest = a - (side < 0), a + b - 1 + fewest, a + b - 1 + most
        centres = (first + mean * fewest) / least, (first + mean * most) / greatest
        square = normal_quantile(odds) ** 2
        if side < 0:
            q = kl_upper(min(centres), square / (2 * greatest))
        else:
            q = kl_upper(min(max(centres), 1.0), square / (2 * least))
        q *= 1 + side * SLACK
        logit = _logit(q) if q < 1 else math.inf
        return logit + side * _error(1.0, logit, odds)
    first, second = a + mean * winning, b + (1 - mean) * losing
    logit = logit_and_rate(first, second, odds)[0]
    smallest = min(a + mean * fewest, b + (1 - mean) * fewest)
    return logit + side * _error(smallest, logit, odds) if odds > 0 else logit


@jitable
def _error(smaller_shape: float, logit: float, odds: float) -> float:
    """More than twice the solver's error. A small shape flattens all but the far tail."""
    flat = smaller_shape * odds < 100
    return 4 * SLACK * (1 + abs(logit) + (1 / smaller_shape if flat else 0.0))
