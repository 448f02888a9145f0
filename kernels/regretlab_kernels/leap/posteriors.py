"""The two posteriors of Thompson sampling, as its leaper needs them."""

import math

from regretlab_kernels.chance.continuous import beta, gamma_shape
from regretlab_kernels.chance.normal import normal
from regretlab_kernels.leap.thompson import Posterior
from regretlab_kernels.machine import Interval, jitable
from regretlab_kernels.numerics.divergence import kl_above, kl_upper
from regretlab_kernels.numerics.stirling import log_logit_density
from regretlab_kernels.protocol import Seat

_FAR = 700.0  # exp would soon overflow, and the log density is long since a straight line

# The natural parameter of a Bernoulli mean is its logit, where every prior is log-concave.


@jitable
def _shapes(seat: Seat, k: int) -> tuple[float, float]:
    return seat.settings[0] + seat.rewards[k], seat.settings[1] + (seat.pulls[k] - seat.rewards[k])


@jitable
def _beta_counts(seat: Seat, k: int) -> tuple[float, float]:
    a, b = _shapes(seat, k)
    return a, a + b


@jitable
def _beta_draw(seat: Seat, k: int) -> float:
    a, b = _shapes(seat, k)
    return beta(seat.coins, gamma_shape(a), gamma_shape(b))


@jitable
def _beta_tangent(seat: Seat, k: int, level: float) -> tuple[float, float]:
    a, b = _shapes(seat, k)
    return math.exp(log_logit_density(a, b, level)), a * (1 - level) - b * level


@jitable
def _beta_shifted(seat: Seat, k: int, level: float, shift: float) -> tuple[float, float]:
    a, b = _shapes(seat, k)
    mirrored = level > 0.5  # work from the nearer of 0 and 1, or the two terms below cancel
    near, toward, count = (1 - level, -shift, b) if mirrored else (level, shift, a)
    growth, beyond = math.expm1(min(toward, _FAR)), max(toward - _FAR, 0.0)
    value = near * (1 + growth) / (1 + near * growth)
    rise = count * toward - (a + b) * (math.log1p(near * growth) + beyond)
    return 1 - value if mirrored else value, rise


@jitable
def _beta_floor(_: Seat, centres: Interval, weight: float, surprise: float) -> tuple[float, float]:
    miss = 1 - centres.lo
    level = 1 - kl_upper(miss, surprise / weight)
    widest = min(max(centres.lo, 0.5), centres.hi)
    variance = widest * (1 - widest) + 2.0**-52
    divergence = kl_above(miss, 1 - level)
    return level, _mass_below(variance, weight, divergence, centres.lo - level)


# For a Gaussian mean it is taken to be the mean itself.


@jitable
def _normal_counts(seat: Seat, k: int) -> tuple[float, float]:
    return seat.rewards[k], seat.pulls[k]


@jitable
def _normal_draw(seat: Seat, k: int) -> float:
    spread = seat.sigma / math.sqrt(seat.pulls[k])
    return seat.rewards[k] / seat.pulls[k] + spread * normal(seat.coins)


@jitable
def _normal_tangent(seat: Seat, k: int, level: float) -> tuple[float, float]:
    precision, height = seat.pulls[k] / seat.sigma**2, seat.rewards[k] / seat.pulls[k] - level
    peak = math.sqrt(precision / (2 * math.pi))
    return peak * math.exp(-0.5 * precision * height**2), precision * height


@jitable
def _normal_shifted(seat: Seat, k: int, level: float, shift: float) -> tuple[float, float]:
    precision, height = seat.pulls[k] / seat.sigma**2, seat.rewards[k] / seat.pulls[k] - level
    return level + shift, precision * shift * (height - shift / 2)


@jitable
def _normal_floor(
    seat: Seat, centres: Interval, weight: float, surprise: float
) -> tuple[float, float]:
    depth = seat.sigma * math.sqrt(2 * surprise / weight)
    # A few ulp more, for a posterior that is narrower than the floats near its centre.
    level = centres.lo - depth - abs(centres.lo) * 2.0**-48
    return level, _mass_below(seat.sigma**2, weight, surprise / weight, depth)


@jitable
def _mass_below(variance: float, weight: float, divergence: float, depth: float) -> float:
    """The tangent's mass, with Stirling's bound for the peak. It only falls as pulls are added."""
    return math.sqrt(variance / (2 * math.pi * weight)) * math.exp(-weight * divergence) / depth


BETA = Posterior(_beta_counts, _beta_draw, _beta_tangent, _beta_shifted, _beta_floor)
NORMAL = Posterior(_normal_counts, _normal_draw, _normal_tangent, _normal_shifted, _normal_floor)
