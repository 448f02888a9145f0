"""Exponential weights on estimated losses. A round changes one loss, and so one weight."""

import math

from regretlab_kernels.machine import Column, Number, any_lane, jitable, polynomial, where
from regretlab_kernels.numerics.elementary import decay
from regretlab_kernels.policies.weights import (
    estimated_loss,
    least,
    start_level,
    total_of,
    weighing,
)
from regretlab_kernels.protocol import Pull, Seat

_FADED = 1e-9
_CHARGED = ("arm", "reward", "loss")  # the last pull, and that arm's total loss
_exp_near_zero = polynomial([1 / math.factorial(power) for power in range(8)])


@jitable
def _charge(seat: Seat, pull: Pull, gamma: float) -> None:
    losses, memo = seat.notes.losses, seat.memo
    memo.arm, memo.reward = pull.arm, pull.reward
    losses[pull.arm] = memo.loss = losses[pull.arm] + estimated_loss(seat, pull, gamma)


@jitable
def _charge_unbiased(seat: Seat, _: int, pull: Pull) -> None:
    _charge(seat, pull, 0.0)


@jitable
def _charge_implicitly_exploring(seat: Seat, _: int, pull: Pull) -> None:
    _charge(seat, pull, seat.settings[1])


@jitable
def _reweigh(seat: Seat, weights: Column, eta: Number, faded: Number) -> None:
    """Take the weights afresh. Where they have faded, count losses from the smallest."""
    losses = seat.notes.losses
    shift = where(faded, least(losses), 0.0)
    for k in range(seat.arms):
        losses[k] -= shift
        weights[k] = decay(eta, losses[k])


@jitable
def _weigh(seat: Seat, _: int) -> None:
    weights, memo, eta = seat.notes.weights, seat.memo, seat.settings[0]
    if any_lane(memo.reward < 1):
        weights[memo.arm] = decay(eta, memo.loss)
        memo.total = total_of(weights)
        faded = memo.total < _FADED
        if any_lane(faded):
            _reweigh(seat, weights, eta, faded)
            memo.total = total_of(weights)


@jitable
def _falling_rate(seat: Seat, t: int) -> float:
    return seat.settings[0] / math.sqrt(t + 1)


@jitable
def _start_anytime(seat: Seat) -> None:
    start_level(seat)
    seat.memo.anchor = _falling_rate(seat, 0)
    for k in range(seat.arms):
        seat.notes.anchored[k] = 1.0


@jitable
def _weigh_anytime(seat: Seat, t: int) -> None:
    """Weights are kept at an earlier rate, the anchor, and a short series brings them up to date.

    The rate is within 1/128 of the anchor, so the series is off by under 2⁻⁵⁸ of a unit weight.
    """
    notes, memo = seat.notes, seat.memo
    eta = _falling_rate(seat, t + 1)
    if any_lane(memo.reward < 1):
        notes.anchored[memo.arm] = decay(memo.anchor, memo.loss)
    outdated, faded = eta < memo.anchor * (1 - 1 / 128), memo.total < 1 / 32
    if any_lane(outdated | faded):
        memo.anchor = where(outdated, eta, memo.anchor)
        _reweigh(seat, notes.anchored, memo.anchor, outdated | faded)
    fall, summed = memo.anchor - eta, 0.0
    for k in range(seat.arms):
        notes.weights[k] = weight = notes.anchored[k] * _exp_near_zero(fall * notes.losses[k])
        summed += weight
    memo.total = summed


exp3 = weighing(_charge_unbiased, memos=_CHARGED, digest=_weigh)
exp3_ix = weighing(_charge_implicitly_exploring, memos=_CHARGED, digest=_weigh)
exp3_anytime = weighing(
    _charge_unbiased, _start_anytime, ("anchored",), (*_CHARGED, "anchor"), digest=_weigh_anytime
)
