"""Explore-then-commit: every arm in turn, then the best mean for good."""

from regretlab_kernels.leap.bandit import Bandit, pull_many
from regretlab_kernels.leap.schedules import take_turns
from regretlab_kernels.machine import Number, jitable
from regretlab_kernels.protocol import Leaper, Policy, Seat
from regretlab_kernels.ties import best_mean_arm


@jitable
def _choose(seat: Seat, t: int) -> Number:
    exploration = seat.settings[0] * seat.arms
    if t < exploration:
        return float(t % seat.arms)
    if t == exploration:
        seat.memo.arm = best_mean_arm(seat)
    return seat.memo.arm


@jitable
def _leap(seat: Seat, bandit: Bandit, t: int, until: int) -> None:
    explored = int(min(seat.settings[0] * seat.arms, until))
    if t < explored:
        take_turns(seat, bandit, t, explored)
    if t <= explored < until:
        pull_many(seat, bandit, int(best_mean_arm(seat)), until - explored)
        return
    for k in range(seat.arms):
        if seat.pulls[k] > seat.settings[0]:
            pull_many(seat, bandit, k, until - t)


explore_then_commit = Policy(_choose, memos=("arm",), leaper=Leaper(_leap))
