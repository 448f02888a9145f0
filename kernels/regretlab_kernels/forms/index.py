"""Index policies: pull each arm once, and then the arm whose index is largest.

The same function is compiled for Lanes to step, and for Intervals to leap.
"""

import math
from collections.abc import Callable
from typing import Any

from regretlab_kernels.forms.formula import FormulaPolicy, declare
from regretlab_kernels.forms.stored_scores import StoredScores
from regretlab_kernels.jit import Number, any_lane
from regretlab_kernels.leap.index import IndexLeaping
from regretlab_kernels.policy import Policy, Pull


def index_policy(
    function: Callable[..., Any] | None = None,
    *,
    name: str | None = None,
    limiting_slope: Callable[..., float | None] | None = None,
    **attributes: Any,
) -> Any:
    """Declare a policy that pulls each arm once, and then the arm with the largest index.

    Parameters
    ----------
    function : function
        The index of one arm. It names the statistics that it wants, from `mean`, `pulls`,
        `variance`, `inv_sqrt_pulls`, `log_pulls`, `best_mean`, `t`, `arms`, `horizon`, `sigma`,
        `family` and `rng`. Its other arguments have defaults, and can be swept.
    name : str, optional
        The policy's name. By default it is the function's.
    limiting_slope : function, optional
        The limit of regret / ln T, for `slope` to show. It asks by name for `means`, `family`,
        `sigma` and the policy's parameters.
    **attributes
        Other attributes of `Policy`, such as ``needs_bounded_rewards=True``.

    Returns
    -------
    function
        The same function, which still works in plain Python.

    Examples
    --------
    >>> import math, regretlab
    >>> @regretlab.index_policy
    ... def mine(mean, pulls, t, c=1.5):
    ...     return mean + math.sqrt(c * math.log(t) / pulls)
    >>> arms = {"kind": "bernoulli", "means": [0.5, 0.4]}
    >>> regretlab.run({"instances": [arms], "policies": [mine], "horizons": 100, "runs": 8})
    <Results 'sweep': 1 cell, 8 rows>
    """
    options = attributes | {"name": name, "limiting_slope": limiting_slope}
    return declare(IndexPolicy, function, options)


class IndexPolicy(FormulaPolicy, IndexLeaping):
    score_name = "indices"

    def choose_by_index(self, t: int) -> Number:
        if self.has_first_pulls and t < self.arms:
            return self.first_pull(t)
        best, best_mean = -math.inf, self.largest_mean() if self.uses_best_mean else 0.0
        for k in range(self.arms):
            self.scores[k] = score = self.score_of(k, best_mean, float(t))
            best = max(best, score)
        self.check_scores(self.scores, t)
        return self.argmax(self.scores, best)

    choose = choose_by_index

    @classmethod
    def scoring_class(cls) -> tuple[type[Policy], set[str]]:
        wanted = cls.wanted()
        if wanted & {"t", "best_mean", "rng"}:
            return IndexPolicy, wanted | {"mean"}
        return _ScoredAtPulls, wanted & {"variance"}

    @classmethod
    def extra_methods(cls) -> dict[str, Any]:
        return {"index_at": cls.call_for_leaping()}


class _ScoredAtPulls(IndexPolicy, StoredScores):
    """An index that changes only when its arm is pulled is computed only then."""

    def learn(self, t: int, pull: Pull) -> None:
        mean, variance = pull.rewards / pull.pulls, self.store_statistics(t, pull)
        self.store_score(pull.arm, self.score_at(pull.arm, mean, pull.pulls, variance, 0.0, 0.0))

    def choose(self, t: int) -> Number:
        # After the first pulls, only the leader's index can have changed.
        suspect = t == self.arms or any_lane(self.leader_score != self.leader_score)
        if self.checks_scores and t >= self.arms and suspect:
            self.check_scores(self.stored_scores, t)
        return self.best_stored(t)
