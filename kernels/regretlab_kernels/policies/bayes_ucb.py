"""Bayes-UCB (Kaufmann, Cappé and Garivier, 2012): the posterior's quantile at 1 − 1/(t + 1)."""

from dataclasses import replace
from math import exp, inf, log

from regretlab_kernels.machine import Number, any_lane, jitable, where
from regretlab_kernels.numerics.beta import logit_and_rate, posterior_logit
from regretlab_kernels.numerics.normal import normal_quantile
from regretlab_kernels.policies.index import index_policy
from regretlab_kernels.policies.thompson import as_win
from regretlab_kernels.protocol import Pull, Seat
from regretlab_kernels.ties import arm_with

_MARGIN = 1e-6  # far above the solver's error, so the choice is that of the solved indices


@jitable
def _bounded(mean: Number, pulls: Number, t: Number, a: float, b: float) -> Number:
    return posterior_logit(a, b, mean, pulls, t)


@jitable
def _gaussian(mean: Number, shrink: Number, t: Number, sigma: float) -> Number:
    return mean + sigma * normal_quantile(t) * shrink


_by_logits = index_policy(_bounded, _gaussian, first_pulls=False)
_choose_by_logits, _learn_mean = _by_logits.choose, _by_logits.learn


@jitable
def _choose_and_show_quantiles(seat: Seat, t: int) -> Number:
    arm = _choose_by_logits(seat, t)
    for k in range(seat.arms):
        seat.scores[k] = 1 / (1 + exp(-seat.scores[k]))
    return arm


@jitable
def _choose_lazily(seat: Seat, t: int) -> Number:
    """The same arm, from about one solve in a round.

    Between its pulls an arm's logit rises with ln(1 + t), and is concave in it. So it stays above
    its last solved value and below the tangent there, and only the highest tangent needs solving.
    """
    if t == 0:
        return _choose_by_logits(seat, t)
    (a, b), now, means = seat.settings, log(1 + t), seat.notes.mean
    logits, rates = seat.notes.logits, seat.notes.rates
    solved_at = seat.notes.solved_at  # ln(1 + t), or 0 after a pull
    while True:
        best = second = floor = mean = pulls = -inf
        for k in range(seat.arms):
            margin = where(solved_at[k] < now, _MARGIN * (1 + abs(logits[k])), 0.0)
            ceiling = logits[k] + rates[k] * (now - solved_at[k]) + margin
            seat.scores[k] = ceiling = where(solved_at[k] > 0, ceiling, inf)
            leads = (ceiling > best) | ((ceiling == best) & (margin > 0))
            mean, pulls = where(leads, means[k], mean), where(leads, seat.pulls[k], pulls)
            floor, best = where(leads, logits[k] - margin, floor), max(best, ceiling)
        for k in range(seat.arms):
            alike = (means[k] == mean) & (seat.pulls[k] == pulls)
            second = max(second, where(alike, -inf, seat.scores[k]))
        if not any_lane((best == inf) | ((floor < best) & (floor <= second))):
            return arm_with(seat, seat.scores, best)
        logit, rate = logit_and_rate(a + mean * pulls, b + (1 - mean) * pulls, float(t))
        for k in range(seat.arms):
            alike = (means[k] == mean) & (seat.pulls[k] == pulls)
            logits[k], rates[k] = where(alike, logit, logits[k]), where(alike, rate, rates[k])
            solved_at[k] = where(alike, now, solved_at[k])


@jitable
def _choose(seat: Seat, t: int) -> Number:
    return _choose_and_show_quantiles(seat, t) if seat.traced else _choose_lazily(seat, t)


@jitable
def _learn_wins(seat: Seat, t: int, pull: Pull) -> None:
    wins, solved_at = seat.notes.wins, seat.notes.solved_at
    won = as_win(seat, pull.reward)
    total = wins[pull.arm] + won
    wins[pull.arm], solved_at[pull.arm] = total, 0.0
    _learn_mean(seat, t, Pull(pull.arm, won, pull.pulls, total))


bayes_ucb = replace(
    _by_logits,
    choose=_choose,
    learn=_learn_wins,
    notes=(*_by_logits.notes, "wins", "solved_at", "logits", "rates"),
)
