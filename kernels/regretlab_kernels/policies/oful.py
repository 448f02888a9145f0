"""Optimism in the face of uncertainty, for linear bandits."""

from regretlab_kernels.forms.linear import FailureChance, linear_policy, log_risk, radius
from regretlab_kernels.jit import Number
from regretlab_kernels.parameters import NonNegative


@linear_policy(name="oful")
def oful(
    mean: Number,
    width: Number,
    log_det: Number,
    t: Number,
    sigma: float,
    ridge: float,
    delta: FailureChance | None = None,
    norm: NonNegative = 1.0,
) -> Number:
    """The action with the largest m + ρ·w, where ρ = σ·√(ln(det V / λᵈ) + 2·ln(1/delta)) + √λ·norm.
    By default delta is 1/(t + 1).

    Abbasi-Yadkori, Pál and Szepesvári (2011).
    """
    return mean + radius(sigma, log_det, log_risk(delta, t), ridge, norm) * width
