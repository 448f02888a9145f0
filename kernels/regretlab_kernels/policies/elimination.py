"""Successive elimination: the live arms in turn, dropping those that are clearly worse."""

import math

from regretlab_kernels.job import abandoned
from regretlab_kernels.leap.bandit import Bandit, mean_ahead, pull_many
from regretlab_kernels.machine import Number, any_lane, jitable, where
from regretlab_kernels.protocol import Leaper, Policy, Pull, Seat


@jitable
def _margin(seat: Seat, passes: Number) -> Number:
    """2r: how far an arm's mean may fall behind."""
    return 4 * seat.sigma * math.sqrt(math.log(seat.horizon) / passes)


@jitable
def _start(seat: Seat) -> None:
    for k in range(seat.arms):
        seat.notes.successors[k] = (k + 1) % seat.arms
    seat.memo.lowest, seat.memo.highest = math.inf, -math.inf


@jitable
def _choose(seat: Seat, _: int) -> Number:
    return seat.memo.turn


@jitable
def _learn(seat: Seat, _: int, pull: Pull) -> None:
    memo = seat.memo  # with the extremes of this pass's totals
    memo.turn = seat.notes.successors[pull.arm]
    pass_ended = memo.turn <= pull.arm
    lowest, highest = min(memo.lowest, pull.rewards), max(memo.highest, pull.rewards)
    memo.lowest = where(pass_ended, math.inf, lowest)
    memo.highest = where(pass_ended, -math.inf, highest)
    # The totals of most passes are too close for a drop, with room to spare for rounding.
    if any_lane(pass_ended & ((highest - lowest) ** 2 > 0.99 * _margin(seat, 1) ** 2 * pull.pulls)):
        _drop(seat, pass_ended, pull.pulls)
        first = _link_live_arms(seat)
        memo.turn = where(pass_ended, first, memo.turn)


@jitable
def _link_live_arms(seat: Seat) -> Number:
    """Give each arm the next live one as its successor, and return the first."""
    successors, dropped, following = seat.notes.successors, seat.notes.dropped, 0.0
    for _ in range(2):  # the second lap links the last arms to the first
        for k in range(seat.arms - 1, -1, -1):
            successors[k], following = following, where(dropped[k] == 0, float(k), following)
    return following


@jitable
def _drop(seat: Seat, pass_ended: Number, passes: Number) -> None:
    dropped, best = seat.notes.dropped, -math.inf
    for k in range(seat.arms):
        best = max(best, where(dropped[k] == 0, seat.rewards[k], -math.inf))
    least = best - passes * _margin(seat, passes)
    for k in range(seat.arms):
        dropped[k] = where(pass_ended & (seat.rewards[k] < least), 1.0, dropped[k])


@jitable
def _leap(seat: Seat, bandit: Bandit, t: int, until: int) -> None:
    """Many passes at once, while no arm can be dropped in between. It starts at round 0."""
    dropped, done, passes = seat.notes.dropped, 0, 1
    while t < until and not abandoned(bandit.signals):
        live = 0
        for k in range(seat.arms):
            live += dropped[k] == 0
        passes = until - t if live == 1 else min(2 * passes, max(min(done, (until - t) // live), 1))
        while live > 1 and passes > 1 and not _none_can_drop(seat, bandit, done, passes):
            passes //= 2
        for k in range(seat.arms):
            if dropped[k] == 0 and t < until:
                pull_many(seat, bandit, k, passes)
                t += passes
        done += passes
        _drop(seat, True, float(done))


@jitable
def _none_can_drop(seat: Seat, bandit: Bandit, done: int, passes: int) -> bool:
    lowest, highest = math.inf, -math.inf
    for k in range(seat.arms):
        if seat.notes.dropped[k] == 0:
            mean = mean_ahead(bandit, k, seat.rewards[k], done, passes)
            lowest, highest = min(lowest, mean.lo), max(highest, mean.hi)
    return highest - lowest < _margin(seat, float(done + passes))


successive_elimination = Policy(
    _choose,
    _learn,
    _start,
    notes=("successors", "dropped"),
    memos=("turn", "lowest", "highest"),
    leaper=Leaper(_leap, notes=("dropped",)),
)
