"""Exponential weights on every arm's true loss, at a fixed rate or an adaptive one."""

import math

from regretlab_kernels.machine import Number, any_lane, jitable, where
from regretlab_kernels.numerics.elementary import decay, log_of_positive
from regretlab_kernels.policies.weights import (
    least,
    rounds_between_refreshes,
    start_level,
    weighing,
)
from regretlab_kernels.protocol import Pull, Seat

_STEEP = 500.0  # above this rate, a weight too small to be held can matter in the next round
_INFINITE = 1e200  # stands for an infinite rate, whose product with a loss of 0 would be NaN


@jitable
def _reweigh(seat: Seat, eta: Number, smallest: Number) -> None:
    weights, losses = seat.notes.weights, seat.notes.losses
    summed = 0.0
    for k in range(seat.arms):
        weights[k] = weight = decay(eta, losses[k] - smallest)
        summed += weight
    seat.memo.total = summed


@jitable
def _discount(eta: Number, loss: Number, of_whole_loss: Number) -> Number:
    """exp(−eta·loss). Most games have only losses of 0 and 1, which need no exponential."""
    if any_lane(loss * (1 - loss) > 0):
        return decay(eta, loss)
    return where(loss == 0, 1.0, of_whole_loss)


@jitable
def _start_hedge(seat: Seat) -> None:
    start_level(seat)
    seat.memo.discount = decay(seat.settings[0], 1.0)


@jitable
def _learn_hedge(seat: Seat, t: int, _: Pull) -> None:
    eta, weights, losses = seat.settings[0], seat.notes.weights, seat.notes.losses
    of_whole_loss, summed = seat.memo.discount, 0.0
    for k in range(seat.arms):
        loss = 1 - seat.shown[k]
        losses[k] += loss
        weights[k] = weight = weights[k] * _discount(eta, loss, of_whole_loss)
        summed += weight
    seat.memo.total = summed
    if (t + 1) & (rounds_between_refreshes(eta) - 1) == 0:
        _reweigh(seat, eta, least(losses))


@jitable
def _adapt_rate(seat: Seat, _: int, __: Pull) -> None:
    """A round in which all arms pay alike has no gap."""
    memo, spread = seat.memo, 0.0
    for k in range(1, seat.arms):
        spread = max(spread, abs(seat.shown[k] - seat.shown[0]))
    if any_lane(spread > 0):
        gap, steep = _gap(seat, memo.rate), memo.rate > _STEEP
        if any_lane(steep):
            gap = where(steep, _steep_gap(seat, memo.rate), gap)
        memo.gaps += where(spread > 0, max(gap, 0.0), 0.0)
        memo.rate = min(seat.settings[0] / memo.gaps, _INFINITE)


@jitable
def _gap(seat: Seat, eta: Number) -> Number:
    weights, scale, expected, mixed = seat.notes.weights, 1 / seat.memo.total, 0.0, 0.0
    of_whole_loss = decay(eta, 1.0)
    for k in range(seat.arms):
        loss = 1 - seat.shown[k]
        expected += weights[k] * loss
        mixed += weights[k] * _discount(eta, loss, of_whole_loss)
    return expected * scale + log_of_positive(mixed * scale) * (1 / eta)


@jitable
def _add_losses(seat: Seat, _: int) -> None:
    losses, smallest = seat.notes.losses, math.inf
    for k in range(seat.arms):
        losses[k] += 1 - seat.shown[k]
        smallest = min(smallest, losses[k])
    _reweigh(seat, seat.memo.rate, smallest)


@jitable
def _steep_gap(seat: Seat, eta: Number) -> Number:
    """The gap from the total losses, for rates at which an arm of no weight can take the lead.

    Losses count from a leader's, so that the gap is exactly 0 when all leaders fare alike.
    """
    weights, losses, memo = seat.notes.weights, seat.notes.losses, seat.memo
    before, after, leaders_loss = least(losses), math.inf, 0.0
    for k in range(seat.arms):
        after = min(after, losses[k] + (1 - seat.shown[k]))
        leaders_loss = where(losses[k] == before, 1 - seat.shown[k], leaders_loss)
    expected = mixed = 0.0
    for k in range(seat.arms):
        loss = 1 - seat.shown[k]
        played = (memo.gaps > 0) | (losses[k] == before)
        expected += where(played, weights[k] / memo.total, 0.0) * (loss - leaders_loss)
        mixed += decay(eta, losses[k] + loss - after)
    spread = where(memo.gaps > 0, log_of_positive(mixed / memo.total) / eta, 0.0)
    return expected + (before + leaders_loss - after) + spread


@jitable
def _start_adahedge(seat: Seat) -> None:
    start_level(seat)
    seat.memo.rate = _INFINITE


hedge = weighing(_learn_hedge, _start_hedge, memos=("discount",), full_information=True)
adahedge = weighing(
    _adapt_rate, _start_adahedge, memos=("gaps", "rate"), digest=_add_losses, full_information=True
)
