"""IMED (Honda and Takemura, 2015), negated so that the largest index wins."""

import math
from dataclasses import replace

from regretlab_kernels.machine import Number, any_lane, jitable, where
from regretlab_kernels.numerics.divergence import entropy, kl_above
from regretlab_kernels.policies.index import index_policy
from regretlab_kernels.policies.statistics import largest_mean, on_notes
from regretlab_kernels.protocol import Pull, Seat
from regretlab_kernels.ties import arm_with


@jitable
def _bounded(mean: Number, pulls: Number, log_pulls: Number, best_mean: Number) -> Number:
    return -(pulls * kl_above(mean, best_mean) + log_pulls)


@jitable
def _gaussian(
    mean: Number, pulls: Number, log_pulls: Number, best_mean: Number, sigma: float
) -> Number:
    return -(pulls * (0.5 / sigma**2) * max(best_mean - mean, 0.0) ** 2 + log_pulls)


_plain = index_policy(_bounded, _gaussian)
_choose_plainly, _learn_plainly, _score_of = _plain.choose, _plain.learn, on_notes(_bounded)


@jitable
def _learn(seat: Seat, t: int, pull: Pull) -> None:
    _learn_plainly(seat, t, pull)
    if seat.arms > 2:
        seat.notes.entropy[pull.arm] = entropy(pull.rewards / pull.pulls)


@jitable
def _score_two(seat: Seat) -> Number:
    """Only the arm that is behind has a divergence to compute. Returns the best score."""
    means, log_pulls = seat.notes.mean, seat.notes.log_pulls
    second_lags = means[1] < means[0]
    lagging = _score_of(seat, where(second_lags, 1.0, 0.0), max(means[0], means[1]), 0.0)
    seat.scores[0] = where(second_lags, -log_pulls[0], lagging)
    seat.scores[1] = where(second_lags, lagging, -log_pulls[1])
    return max(seat.scores[0], seat.scores[1])


@jitable
def _score_roughly(seat: Seat, t: int) -> Number:
    """With kl multiplied out, all arms share two logarithms. Returns the best score.

    That form loses digits, so the result is NaN unless the best index is clear of the rest.
    """
    means, log_pulls, entropies = seat.notes.mean, seat.notes.log_pulls, seat.notes.entropy
    best_mean, best, pulls = largest_mean(seat), -math.inf, 0.0
    log_win, log_loss = math.log(best_mean), max(math.log(1 - best_mean), -1e300)
    for k in range(seat.arms):
        kl = -(entropies[k] + means[k] * log_win + (1 - means[k]) * log_loss)
        score = -(seat.pulls[k] * where(means[k] < best_mean, kl, 0.0) + log_pulls[k])
        pulls = where(score > best, seat.pulls[k], pulls)
        seat.scores[k], best = score, max(best, score)
    close, doubts = best - 1e-12 * t, 0.0
    for k in range(seat.arms):
        doubts += (seat.scores[k] > close) & ((seat.scores[k] < best) | (seat.pulls[k] != pulls))
    return where(doubts > 0, math.nan, best)


@jitable
def _choose(seat: Seat, t: int) -> Number:
    if t >= seat.arms and not seat.traced:
        best = _score_two(seat) if seat.arms == 2 else _score_roughly(seat, t)
        if not any_lane(best != best):
            return arm_with(seat, seat.scores, best)
    return _choose_plainly(seat, t)


imed = replace(_plain, choose=_choose, learn=_learn, notes=(*_plain.notes, "entropy"))
