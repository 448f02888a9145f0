"""Each form of policy, made to work with feedback that is late or that forgets.

A formula and Thompson sampling depend only on the totals, so they use the feedback's totals.
Any other policy keeps its state, and learns each reward as it is told.
"""

import math
from typing import Any

from regretlab_kernels.declarations import PerArm, PerRun
from regretlab_kernels.environment import Feedback
from regretlab_kernels.feedback.late import Late, LateLearning
from regretlab_kernels.feedback.totals import Told
from regretlab_kernels.forms.formula import STORED
from regretlab_kernels.forms.index import IndexPolicy
from regretlab_kernels.forms.sampling import SamplingPolicy
from regretlab_kernels.forms.weights import WeightedDraws, total_of
from regretlab_kernels.jit import Column, Number, any_lane, where
from regretlab_kernels.numerics.elementary import log_of_positive
from regretlab_kernels.parameters import cached
from regretlab_kernels.policies.linear_ids import LinearIds
from regretlab_kernels.policies.successive_elimination import SuccessiveElimination
from regretlab_kernels.policies.thompson import Thompson
from regretlab_kernels.policy import FirstPulls, Policy, Pull


class _Adapter(Policy):
    def choose_as_told(self, told: Told, t: int) -> Number:
        return self.choose(t)

    def finish_round(self, t: int) -> None:
        """Do nothing. The policy's own method becomes `finish_learning`, which follows a reward."""

    def finish_late_round(self, t: int, arm: Number, was_told: bool) -> None:
        """Called after every round, with the arm that was pulled in it."""

    def update_statistics(self, told: Told, arm: Number, pulls: Number, total: Number) -> None:
        """Called with an arm's new totals, whenever they have changed."""

    def note_at_pull(self, arm: Number) -> Number:
        """What the policy will need to know of this round, when its reward is told."""
        return 0.0

    def recall_note(self, note: Number) -> None:
        """Called before the policy learns that reward."""

    @staticmethod
    def members_for(policy: Any) -> dict[str, Any]:
        return {}


class _FromTotals(_Adapter):
    def choose_as_told(self: Any, told: Told, t: int) -> Number:
        best = self.score_arms(told, t, self.scores)
        if self.has_first_pulls and told.may_have_unpulled(t):
            best = where(told.favour_unpulled(self.scores, math.inf, -math.inf), math.inf, best)
        self.check_scores(self.scores, t)
        arm = self.argmax(self.scores, best)
        if self.traced:
            self.convert_scores()
        return arm


class _Formula(_FromTotals):
    def score_arms(self: Any, told: Told, t: int, scores: Column) -> Number:
        """Return the best score. A run with an unpulled arm has its scores replaced afterwards."""
        clock, best = max(told.clock(t), 1.0), -math.inf
        best_mean = self.largest_mean() if self.uses_best_mean else 0.0
        for k in range(self.arms):
            scores[k] = score = self.score_as_told(k, best_mean, clock)
            best = max(best, score)
        return best

    def update_statistics(self: Any, told: Told, arm: Number, pulls: Number, total: Number) -> None:
        pulls = where(pulls > 0, pulls, 1.0)
        # Rounding in a window's totals must not take the mean out of the rewards' range.
        self.mean[arm] = mean = min(max(total / pulls, told.least), told.most)
        if self.wants_inv_sqrt_pulls:
            self.inv_sqrt_pulls[arm] = 1 / math.sqrt(pulls)
        if self.wants_log_pulls:
            self.log_pulls[arm] = log_of_positive(pulls)
        if self.wants_variance:
            self.variance[arm] = told.variance(arm, mean, pulls)

    @staticmethod
    def members_for(policy: Any) -> dict[str, Any]:
        statistics = policy.stored_statistics()
        if policy.has_first_pulls:  # A user's formula need not cope with n = 0.
            statistics["pulls"] = "_where(self.pulls[k] > 0, self.pulls[k], 1.0)"
        return {
            "__annotations__": dict.fromkeys(STORED, PerArm),
            "score_as_told": policy.call("self, k, best_mean, t", statistics, _where=where),
        } | {f"wants_{name}": name in policy.wanted() for name in STORED}


class _Sampling(_Formula):
    def choose_as_told(self: Any, told: Told, t: int) -> Number:
        self.score_arms(told, t, self.weights)
        if told.may_have_unpulled(t):
            told.favour_unpulled(self.weights, 1.0, 0.0)
        self.check_scores(self.weights, t)
        return self.draw_arm(self.weights, total_of(self.weights))


class _Thompson(_FromTotals):
    draw = Thompson.draw  # The variants draw from posteriors that they have stored.

    def score_arms(self: Any, told: Told, t: int, scores: Column) -> Number:
        best = -math.inf
        for k in range(self.arms):
            scores[k] = draw = self.draw(k)
            best = max(best, draw)
        return best

    def check_scores(self, scores: Column, t: int) -> None:
        """A draw is always valid."""


class _FirstPulls(_Adapter):
    def choose_as_told(self: Any, told: Told, t: int) -> Number:
        if self.has_first_pulls and told.may_have_unpulled(t):  # The runs all agree on this.
            told.favour_unpulled(self.scores, math.inf, -math.inf)
            return self.argmax(self.scores, math.inf)
        return self.choose(t)


class _Weights(_Adapter):
    chance_at_pull: PerRun

    def note_at_pull(self: Any, arm: Number) -> Number:
        return self.weights[arm] / self.total_weight

    def recall_note(self, note: Number) -> None:
        self.chance_at_pull = note

    def estimated_loss(self, pull: Pull, gamma: float) -> Number:
        return (1 - pull.reward) / (self.chance_at_pull + gamma)

    def finish_late_round(self: Any, t: int, arm: Number, was_told: bool) -> None:
        """A rate that depends on t moves on without a reward, just as it does after a loss of 0."""
        if not was_told:
            self.chance_at_pull, one = 1.0, 0 * arm + 1
            self.learn(t, Pull(arm, one, one, one))
            self.finish_learning(t)


class _Ids(_Adapter):
    def note_at_pull(self: Any, arm: Number) -> Number:
        return self.exploring

    def recall_note(self: Any, note: Number) -> None:
        self.exploring = note


class _Elimination(_Adapter):
    """The turn moves on at each pull. The arms' n differ, so each arm has its own radius."""

    def learn(self, t: int, pull: Pull) -> None:
        """The totals are all that it needs."""

    def finish_late_round(self: Any, t: int, arm: Number, was_told: bool) -> None:
        self.turn = self.next_live[arm]
        ended = self.turn <= arm
        if any_lane(ended):
            best = -math.inf
            for k in range(self.arms):
                best = max(best, where(self.dropped[k] == 0, self.bound(k, -1.0), -math.inf))
            for k in range(self.arms):
                self.dropped[k] = where(ended & (self.bound(k, 1.0) < best), 1.0, self.dropped[k])
            self.turn = where(ended, self.link_live_arms(), self.turn)

    def bound(self: Any, k: int, side: float) -> Number:
        pulls = self.pulls[k]
        radius = self.radius(self.family.of_arm(k).sigma, pulls)
        return where(pulls > 0, self.rewards[k] / pulls + side * radius, side * math.inf)


# The first form that fits a policy gives its adapter.
_FORMS: dict[type[Policy], type[_Adapter]] = {
    IndexPolicy: _Formula,
    SamplingPolicy: _Sampling,
    Thompson: _Thompson,
    WeightedDraws: _Weights,
    SuccessiveElimination: _Elimination,
    LinearIds: _Ids,
    FirstPulls: _FirstPulls,
    Policy: _Adapter,
}


@cached
def adapted(
    policy: Any, totals: type[Told], is_late: bool, bounded: bool
) -> tuple[type[Policy], type[Feedback]]:
    """The classes of the policy and of its feedback that a kernel is compiled from."""
    adapter = next(
        adapter
        for form, adapter in _FORMS.items()
        if issubclass(policy, form) and form.can_forget == policy.can_forget
    )
    late = Late if policy.can_forget else LateLearning
    members = adapter.members_for(policy) | {"finish_learning": policy.finish_round}
    constants = {"keeps_squares": members.get("wants_variance", False), "bounded": bounded}
    bases = (late, totals) if is_late else (totals,)
    return (
        type(f"Told{policy.__name__}", (adapter, policy), members),
        type("".join(base.__name__ for base in bases), bases, constants),
    )
