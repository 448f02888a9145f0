"""Follow the leader: the arm with the least loss so far, having seen every arm's rewards."""

import math

from regretlab_kernels.machine import Number, any_lane, jitable, where
from regretlab_kernels.protocol import Policy, Pull, Seat
from regretlab_kernels.ties import arm_with, show


@jitable
def _choose(seat: Seat, _: int) -> Number:
    gains, memo = seat.notes.gains, seat.memo
    show(seat, gains)
    if seat.random_ties and any_lane(memo.second == memo.best):
        return arm_with(seat, gains, memo.best)
    return memo.leader


@jitable
def _learn(seat: Seat, _: int, __: Pull) -> None:
    """An arm's gain is −L. Ties are rare, so the pass that adds the losses also finds the arm."""
    gains, memo = seat.notes.gains, seat.memo
    best = second = -math.inf
    leader = 0.0
    for k in range(seat.arms):
        gains[k] = gain = gains[k] - (1 - seat.shown[k])
        leader = where(gain > best, float(k), leader)
        best, second = max(best, gain), max(second, min(best, gain))
    memo.leader, memo.best, memo.second = leader, best, second


follow_the_leader = Policy(
    _choose, _learn, notes=("gains",), memos=("leader", "best", "second"), full_information=True
)
