"""Linear index policies: pull the action whose index is largest, from its estimate and its width.

The same function is compiled for Lanes to step, and for floats and Intervals to leap.
"""

import math
from collections.abc import Callable
from typing import Annotated, Any, ClassVar

from pydantic import Field

from regretlab_kernels.forms.formula import ByFormula, declare
from regretlab_kernels.jit import Number, jitable, where
from regretlab_kernels.leap.linear import LinearIndexLeaping
from regretlab_kernels.parameters import Real, cached
from regretlab_kernels.policy import Policy

FailureChance = Annotated[Real, Field(ge=1e-300, le=1)]


def linear_policy(
    function: Callable[..., Any] | None = None, *, name: str | None = None, **attributes: Any
) -> Any:
    """Declare a policy for linear bandits that pulls the action with the largest index.

    It has the parameter `ridge`, the λ in V = λ·I + Σ x·xᵀ, and it makes no first pulls.

    Parameters
    ----------
    function : function
        The index of one action x. It names the statistics that it wants, from `mean` (x·θ̂),
        `width` (√(xᵀV⁻¹x)), `best_mean`, `log_det` (ln(det V / λᵈ)), `t`, `arms`, `dimension`,
        `ridge`, `horizon`, `sigma` and `rng`. Its other arguments have defaults, and can be swept.
    name, **attributes
        As for `index_policy`.

    Returns
    -------
    function
        The same function, which still works in plain Python.

    Examples
    --------
    >>> import math, regretlab
    >>> @regretlab.linear_policy
    ... def mine(mean, width, t, c=1.5):
    ...     return mean + width * math.sqrt(c * math.log(t + 1))
    >>> arms = {"kind": "gaussian", "actions": [[1, 0], [0, 1], [0.6, 0.6]], "theta": [1, 0]}
    >>> regretlab.run({"instances": [arms], "policies": [mine], "horizons": 100, "runs": 8})
    <Results 'sweep': 1 cell, 8 rows>
    """
    return declare(LinearIndexPolicy, function, attributes | {"name": name})


class LinearIndexPolicy(ByFormula, LinearIndexLeaping):
    score_name = "indices"
    statistics: ClassVar[dict[str, str]] = {
        **{name: name for name in ("mean", "width", "best_mean", "log_det", "t")},
        **{name: f"float(self.{name})" for name in ("arms", "dimension")},
        **{name: f"self.{name}" for name in ("ridge", "horizon", "rng")},
        "sigma": "self.family.sigma",
    }

    def choose(self, t: int) -> Number:
        if self.contextual:
            self.solve_for_all_arms()
        best, best_mean = -math.inf, self.largest_estimate() if self.uses_best_mean else 0.0
        log_det = self.log_det
        for k in range(self.arms):
            mean, width = self.estimates[k], math.sqrt(self.squared_widths[k])
            self.scores[k] = score = self.index_at(mean, width, best_mean, log_det, float(t))
            best = max(best, score)
        self.check_scores(self.scores, t)
        return self.argmax(self.scores, best)

    def mean_of_arm(self, k: int) -> Number:
        return self.estimates[k]

    @classmethod
    @cached
    def build_class(cls, bounded: bool) -> type[Policy]:
        members: dict[str, Any] = {
            f"uses_{name}": name in cls.wanted() for name in ("best_mean", "log_det")
        }
        members["index_at"] = cls.call("self, mean, width, best_mean, log_det, t", {})
        return cls.with_members(members)


@jitable
def radius(sigma: float, log_det: Number, log_risk: Number, ridge: float, norm: float) -> Number:
    """ρ(δ), where `log_risk` is ln(1/δ). With the chance 1 − δ, every mean is within ρ·width."""
    return sigma * math.sqrt(log_det + 2 * log_risk) + math.sqrt(ridge) * norm


@jitable
def log_risk(delta: Any, t: Number) -> Number:
    """ln(1/δ). A δ that is not set is NaN, and stands for 1/(t + 1)."""
    return math.log(where(delta > 0, 1 / delta, t + 1))
