"""Sampling policies: pull each arm once, and then draw an arm in proportion to its weight."""

import math
from collections.abc import Callable
from typing import Any

from regretlab_kernels.declarations import PerArm
from regretlab_kernels.forms.formula import FormulaPolicy, declare
from regretlab_kernels.jit import Column, Number, any_lane
from regretlab_kernels.leap.sampling import SamplingLeaping
from regretlab_kernels.policy import Policy


def sampling_policy(
    function: Callable[..., Any] | None = None,
    *,
    name: str | None = None,
    limiting_slope: Callable[..., float | None] | None = None,
    **attributes: Any,
) -> Any:
    """Declare a policy that pulls each arm once, and then draws arms in proportion to weights.

    Parameters
    ----------
    function : function
        The weight of one arm, which is finite and not negative. Some arm's weight must be above 0.
        Its arguments are those of an `index_policy`.
    name, limiting_slope, **attributes
        As for `index_policy`.

    Returns
    -------
    function
        The same function, which still works in plain Python.

    Examples
    --------
    >>> import math, regretlab
    >>> @regretlab.sampling_policy
    ... def softmax(mean, best_mean, temperature=0.1):
    ...     return math.exp((mean - best_mean) / temperature)
    >>> arms = {"kind": "bernoulli", "means": [0.5, 0.4]}
    >>> regretlab.run({"instances": [arms], "policies": [softmax], "horizons": 100, "runs": 8})
    <Results 'sweep': 1 cell, 8 rows>
    """
    options = attributes | {"name": name, "limiting_slope": limiting_slope}
    return declare(SamplingPolicy, function, options)


class SamplingPolicy(FormulaPolicy, SamplingLeaping):
    score_name = "probabilities"

    weights: PerArm

    def choose(self, t: int) -> Number:
        if t < self.arms:
            return self.first_pull(t)
        total, best_mean = 0.0, self.largest_mean() if self.uses_best_mean else 0.0
        for k in range(self.arms):
            self.weights[k] = weight = self.score_of(k, best_mean, float(t))
            total += weight
        self.check_scores(self.weights, t)
        return self.draw_arm(self.weights, total)

    def refuse_invalid_scores(self, scores: Column, t: int) -> None:
        least, total = math.inf, 0.0
        for k in range(self.arms):
            least, total = min(least, scores[k]), total + scores[k]
        if any_lane((least < 0) | (total == 0) | (total == math.inf) | (total != total)):
            for k in range(self.arms):
                self.refuse_score((scores[k] < 0) | (scores[k] * 0 != 0), scores[k], k, t)
            self.refuse_score((total == 0) | (total == math.inf), total, 0, t)

    @classmethod
    def scoring_class(cls) -> tuple[type[Policy], set[str]]:
        return SamplingPolicy, cls.wanted() | {"mean"}

    @classmethod
    def extra_methods(cls) -> dict[str, Any]:
        return {"weight_at": cls.call_for_leaping()}
