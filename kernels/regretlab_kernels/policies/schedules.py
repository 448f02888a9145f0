"""Policies that ignore their rewards."""

import math

from regretlab_kernels.chance.streams import below
from regretlab_kernels.leap.schedules import scatter_evenly, staying, take_turns
from regretlab_kernels.machine import Number, jitable, where
from regretlab_kernels.protocol import Leaper, Policy, Seat


@jitable
def _any_arm(seat: Seat, _: int) -> Number:
    return below(seat.coins, seat.arms)


@jitable
def _next_arm(seat: Seat, t: int) -> int:
    return t % seat.arms


@jitable
def _given_arm(seat: Seat, _: int) -> int:
    return int(seat.settings[0])


@jitable
def _second_best_arm(seat: Seat, _: int) -> Number:
    best, second, arm = -math.inf, -math.inf, 0.0
    for k in range(seat.arms):
        best = max(best, seat.shown[k])
    for k in range(seat.arms):
        closer = (seat.shown[k] < best) & (seat.shown[k] > second)
        second, arm = where(closer, seat.shown[k], second), where(closer, float(k), arm)
    return arm


@jitable
def _note_second_best(seat: Seat) -> None:
    seat.memo.arm = _second_best_arm(seat, 0)


@jitable
def _noted_arm(seat: Seat, _: int) -> Number:
    return seat.memo.arm


uniform_arm = Policy(_any_arm, leaper=Leaper(scatter_evenly), erratic=True)
round_robin = Policy(_next_arm, leaper=Leaper(take_turns))
fixed_arm = Policy(_given_arm, leaper=staying(_given_arm))
second_best = Policy(
    _noted_arm, start=_note_second_best, memos=("arm",), leaper=staying(_second_best_arm)
)
