"""IMED for linear bandits. Its index is negated here, so that the largest one wins."""

from math import log

from regretlab_kernels.forms.linear import FailureChance, linear_policy, log_risk, radius
from regretlab_kernels.jit import Number
from regretlab_kernels.parameters import NonNegative


@linear_policy(name="linear-imed")
def linear_imed(
    mean: Number,
    width: Number,
    best_mean: Number,
    log_det: Number,
    t: Number,
    sigma: float,
    ridge: float,
    delta: FailureChance | None = None,
    norm: NonNegative = 1.0,
) -> Number:
    """The action with the least (m* − m)²/(ρ·w)² − ln (ρ·w)², where ρ is that of oful.

    Bian and Tan (2024), first variant.
    """
    bonus = radius(sigma, log_det, log_risk(delta, t), ridge, norm) * width
    square = max(bonus**2, 1e-300)  # A zero action has no width.
    return log(square) - (best_mean - mean) ** 2 / square
