"""Densities by Stirling's series, which keep their digits at 10¹⁵ pulls where lgamma would not."""

import math

from regretlab_kernels.jit import (
    Number,
    any_lane,
    callable_from_python,
    has_lanes,
    implements,
    jitable,
    outlined,
    polynomial,
    where,
)
from regretlab_kernels.numerics.elementary import log1p_deficit

_series = polynomial([1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188])


def stirling_error(x: Number) -> Number:
    """ln Γ(x), minus Stirling's approximation to it."""
    return callable_from_python(_of_float)(float(x))


@implements(stirling_error, when=lambda x: not has_lanes(x))
def _of_float(x: float) -> float:
    if x < 16:
        return math.lgamma(x) - (x - 0.5) * math.log(x) + x - 0.5 * math.log(2 * math.pi)
    inverse = 1 / x
    return inverse * _series(inverse * inverse)


@implements(stirling_error, when=has_lanes)
def _of_lanes(x: Number) -> Number:
    """Lanes have no lgamma, so a small x is raised by 16, with Γ(x + 1) = x·Γ(x)."""
    inverse = 1 / where(x < 16, x + 16, x)
    error = inverse * _series(inverse * inverse)
    if any_lane(x < 16):
        product = x * inverse
        for rise in range(1, 16):
            product *= (x + rise) * inverse
        lowered = error - 16 - (x - 0.5) * math.log(x * inverse) - math.log(product)
        error = where(x < 16, lowered, error)
    return error


@jitable
def log_peak(a: Number, b: Number) -> Number:
    """The largest value of `log_logit_density`."""
    errors = stirling_error(a + b) - stirling_error(a) - stirling_error(b)
    return 0.5 * math.log(a * b / (2 * math.pi * (a + b))) + errors


@outlined
def log_logit_density(a: Number, b: Number, x: Number) -> Number:
    """ln(xᵃ·(1 − x)ᵇ / B(a, b)): the density of the logit of a Beta(a, b) draw, at logit x."""
    peak, slope = log_peak(a, b), a * (1 - x) - b * x
    return peak + a * math.log1p(max(-slope / a, -1.0)) + b * math.log1p(max(slope / b, -1.0))


@jitable
def tangent_mass_bound(variance: float, pulls: float, divergence: float, distance: float) -> float:
    """Bound the mass under a posterior's tangent, beyond a level at this distance from the mean.

    The bound uses Stirling's formula for the peak, and only falls as pulls are added.
    """
    return math.sqrt(variance / (2 * math.pi * pulls)) * math.exp(-pulls * divergence) / distance


@outlined
def log_gamma_log_density(shape: float, x: float) -> float:
    """ln(xˢʰᵃᵖᵉ·e⁻ˣ / Γ(shape)): the log density of the logarithm of a Gamma draw, at ln x."""
    peak = 0.5 * math.log(shape / (2 * math.pi)) - stirling_error(shape)
    return peak - shape * log1p_deficit((x - shape) / shape, x / shape)
