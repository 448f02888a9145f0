"""The argmax of values that change only at a pull, without a look at every arm in every round."""

import math

from regretlab_kernels.machine import Number, any_lane, jitable, where
from regretlab_kernels.protocol import Seat
from regretlab_kernels.ties import FIRST_PULLS, arm_with, first_pull, show

NOTES = ("values", *FIRST_PULLS)
MEMOS = ("incumbent", "lead", "rivals")  # the arm last found best, its value, a bound on the rest


@jitable
def best_kept(seat: Seat, t: int) -> Number:
    """Each arm once, and then an arm with the largest value."""
    values, memo = seat.notes.values, seat.memo
    if t < seat.arms:
        memo.rivals = math.inf
        return first_pull(seat, t)
    if seat.traced or any_lane(~(memo.lead > memo.rivals)):
        best = second = -math.inf
        for k in range(seat.arms):
            best, second = max(best, values[k]), max(second, min(best, values[k]))
        show(seat, values)
        memo.incumbent, memo.lead, memo.rivals = arm_with(seat, values, best), best, second
    return memo.incumbent


@jitable
def keep(seat: Seat, arm: Number, value: Number) -> None:
    memo, its_own = seat.memo, arm == seat.memo.incumbent
    seat.notes.values[arm] = value
    memo.lead = where(its_own, value, memo.lead)
    memo.rivals = where(its_own, memo.rivals, max(memo.rivals, value))
