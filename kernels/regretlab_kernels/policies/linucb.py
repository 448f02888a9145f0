"""LinUCB."""

from regretlab_kernels.forms.linear import linear_policy
from regretlab_kernels.jit import Number
from regretlab_kernels.parameters import NonNegative


@linear_policy(name="linucb")
def linucb(mean: Number, width: Number, alpha: NonNegative = 1.0) -> Number:
    """The action with the largest m + alpha·w, where m = x·θ̂ and w = √(xᵀV⁻¹x).

    Li, Chu, Langford and Schapire (2010).
    """
    return mean + alpha * width
