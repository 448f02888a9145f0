"""The argmax of indices that are `kl_upper(mean, budget)`, mostly without solving for any.

kl is convex in q, so its tangent at any one level bounds every arm's index from above, with two
logarithms for all arms. The arm with the highest bound has the highest index if that index is
above the second-highest bound, which takes two logarithms more. They give the next round's level.
"""

from dataclasses import replace

import numpy as np

from regretlab_kernels.machine import Memo, Number, alternative, any_lane, jitable, where
from regretlab_kernels.numerics.divergence import Mean, entropy
from regretlab_kernels.numerics.elementary import log_of_positive
from regretlab_kernels.policies.statistics import Index, largest_mean, on_notes
from regretlab_kernels.protocol import Policy, Pull, Seat
from regretlab_kernels.ties import arm_with

_MARGIN = 1e-9  # far above the rounding here, so the choice is that of the solved indices
_TRIES = 4


def screened(policy: Policy, index: Index) -> Policy:
    """The same index policy, screened if its index turns out to have that form."""
    solve_and_choose, learn_mean, unsolved = policy.choose, policy.learn, on_notes(index, Mean)

    @jitable
    def learn(seat: Seat, t: int, pull: Pull) -> None:
        learn_mean(seat, t, pull)
        seat.notes.entropy[pull.arm] = entropy(pull.rewards / pull.pulls)

    def choose(seat: Seat, t: int) -> Number: ...

    @alternative(choose)
    def _screen_first(seat: Seat, t: int) -> Number:
        if t > seat.arms and not seat.traced:
            for k in range(seat.arms):
                seat.notes.budget[k] = unsolved(seat, k, 0.0, float(t)).budget
            if _found_best(seat):
                return arm_with(seat, seat.scores, 1.0)
        chosen = solve_and_choose(seat, t)
        _set_level(seat.memo, seat.scores[chosen])
        return chosen

    alternative(choose)(solve_and_choose)
    notes, memos = (*policy.notes, "entropy", "budget"), ("level", "log_rest", "logit")
    return replace(policy, choose=choose, learn=learn, notes=notes, memos=memos)


@jitable
def _found_best(seat: Seat) -> bool:
    """Whether every lane is settled. If so, the best arms score 1 and the rest 0."""
    means, entropies, budgets = seat.notes.mean, seat.notes.entropy, seat.notes.budget
    memo = seat.memo
    for _ in range(_TRIES):
        level, log_rest, logit = memo.level, memo.log_rest, memo.logit
        best = mean = budget = its_entropy = second = -1.0
        for k in range(seat.arms):
            spare = budgets[k] + entropies[k] + log_rest + means[k] * logit  # budget − kl
            height = level - means[k]
            bound = min(level + spare * (level * (1 - level)) / height, 1.0)
            bound = where(budgets[k] >= 0, where(height > 1e-5, bound, 1.0), 2.0)
            leads = bound > best
            mean, budget = where(leads, means[k], mean), where(leads, budgets[k], budget)
            its_entropy = where(leads, entropies[k], its_entropy)
            seat.scores[k], best = bound, max(best, bound)
        for k in range(seat.arms):
            alike = (means[k] == mean) & (budgets[k] == budget)
            second = max(second, where(alike, -1.0, seat.scores[k]))
            seat.scores[k] = alike
        bar = second + _MARGIN
        usable = (second > -1) & (bar < 1 - _MARGIN)
        _set_level(memo, where(usable, bar, (level + 1) / 2))
        above = (mean >= bar) | (budget + its_entropy + memo.log_rest + mean * memo.logit > 1e-13)
        settled, valid = (usable & above) | (second == -1), best < 2
        if not any_lane(~(settled & valid)):
            return True
        if any_lane(best == 1) and not any_lane(~((settled | _found_perfect(seat)) & valid)):
            return True
    return False


@jitable
def _found_perfect(seat: Seat) -> Number:
    """Only a mean of 1 has the index 1. Where there are any, those arms score 1 and the rest 0."""
    found = largest_mean(seat) == 1
    for k in range(seat.arms):
        seat.scores[k] = where(found, np.floor(seat.notes.mean[k]), seat.scores[k])
    return found


@jitable
def _set_level(memo: Memo, level: Number) -> None:
    memo.level = level = min(max(level, _MARGIN), 1 - _MARGIN)
    memo.log_rest = log_rest = log_of_positive(1 - level)
    memo.logit = log_of_positive(level) - log_rest
