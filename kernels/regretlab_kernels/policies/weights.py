"""What the policies that draw an arm by weight share."""

from collections.abc import Callable
from typing import Any

from regretlab_kernels.chance.streams import uniform
from regretlab_kernels.machine import Column, Number, jitable, where
from regretlab_kernels.protocol import Names, Policy, Pull, Seat


@jitable
def least(column: Column) -> Number:
    found = column[0]
    for k in range(1, len(column)):
        found = min(found, column[k])
    return found


@jitable
def total_of(column: Column) -> Number:
    found = column[0] + column[1]  # two arms never enter the loop
    for k in range(2, len(column)):
        found += column[k]
    return found


@jitable
def choose_by_weight(seat: Seat, _: int) -> Number:
    """Draw an arm, for a policy that has the note `weights` and the memo `total`.

    The total is summed in the arms' order, so the running sum reaches it exactly, and an arm of no
    weight is never drawn.
    """
    weights, total = seat.notes.weights, seat.memo.total
    for k in range(seat.arms if seat.traced else 0):
        seat.scores[k] = weights[k] / total
    target, running = uniform(seat.coins) * total, weights[0]
    arm = where(running <= target, 1.0, 0.0)
    for k in range(1, seat.arms - 1):
        running += weights[k]
        arm += running <= target
    return arm


@jitable
def start_level(seat: Seat) -> None:
    for k in range(seat.arms):
        seat.notes.weights[k] = 1.0
    seat.memo.total = seat.arms


@jitable
def estimated_loss(seat: Seat, pull: Pull, gamma: float) -> Number:
    """The pull's loss over (its probability + gamma)."""
    total = seat.memo.total
    return (1 - pull.reward) * total / (seat.notes.weights[pull.arm] + gamma * total)


def weighing(
    learn: Callable[..., None],
    start: Callable[..., None] = start_level,
    notes: Names = (),
    memos: Names = (),
    **others: Any,
) -> Policy:
    """The policy that draws by the weights which it learns, with these further notes and memos."""
    notes, memos = ("weights", "losses", *notes), ("total", *memos)
    return Policy(choose_by_weight, learn, start, notes, memos, **others)


@jitable
def rounds_between_refreshes(eta: float) -> int:
    """How long weights may be multiplied before they are taken afresh from the losses.

    Until then rounding adds up to little, and no weight falls by more than e⁻⁴⁰. It is a power of
    two, which makes the test for it cheap.
    """
    return 64 if eta <= 0.625 else 32 if eta <= 1.25 else 4 if eta <= 10 else 1
