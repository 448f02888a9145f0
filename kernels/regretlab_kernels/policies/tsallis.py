"""Tsallis-INF: p = s/(L − x)², with x solved for in each round.

With u = 1/(L − x), the equation is (Σ u²)^(−1/2) = √s. Its left side is nearly straight in x, so
one step from the last round's sums comes close, and one pass over the arms usually settles it.
"""

import math

from regretlab_kernels.machine import Number, any_lane, jitable, where
from regretlab_kernels.policies.weights import estimated_loss, start_level, weighing
from regretlab_kernels.protocol import Pull, Seat

# A last step of at most this share of √s leaves an error of about its cube.
_SETTLED = 5e-5


@jitable
def _step(root: float, squares: Number, cubes: Number, fourths: Number) -> Number:
    """Chebyshev's step for x, from Σ u², Σ u³ and Σ u⁴. Far from the solution it nears Newton's."""
    scale = 1 / (squares * cubes)
    newton = (1 - root * math.sqrt(squares)) * (squares * squares * scale)
    bend = 1.5 * (fourths * squares - cubes * cubes) * scale * newton
    return newton * (1 - min(max(bend, -0.25), 0.25))


@jitable
def _survey(seat: Seat, x: Number) -> None:
    losses, inverses, memo = seat.notes.losses, seat.notes.inverses, seat.memo
    second = third = fourth = 0.0
    smallest = math.inf
    for k in range(seat.arms):
        smallest = min(smallest, losses[k])
        inverses[k] = u = 1 / (losses[k] - x)
        square = u * u
        second, third, fourth = second + square, third + square * u, fourth + square * square
    memo.x, memo.least_loss = x, smallest
    memo.squares, memo.cubes, memo.fourths = second, third, fourth


@jitable
def _start(seat: Seat) -> None:
    start_level(seat)
    _survey(seat, -math.sqrt(seat.arms))


@jitable
def _charge_and_guess(seat: Seat, t: int, pull: Pull) -> None:
    losses, memo = seat.notes.losses, seat.memo
    root, squares, cubes, fourths = math.sqrt(t + 2), memo.squares, memo.cubes, memo.fourths
    if any_lane(pull.reward < 1):
        loss = losses[pull.arm]
        losses[pull.arm] = charged = loss + estimated_loss(seat, pull, 0.0)
        old, new = 1 / (loss - memo.x), 1 / (charged - memo.x)
        old_square, new_square = old * old, new * new
        squares += new_square - old_square
        cubes += new_square * new - old_square * old
        fourths += new_square * new_square - old_square * old_square
    step = _step(root, squares, cubes, fourths)
    # The solution lies below min L − √s, so a step is cut short well before the pole at min L.
    memo.x = min(memo.x + step, memo.least_loss - root / 2)


@jitable
def _solve(seat: Seat, t: int) -> None:
    weights, inverses, memo = seat.notes.weights, seat.notes.inverses, seat.memo
    root, x = math.sqrt(t + 2), memo.x
    while True:
        _survey(seat, x)
        step = _step(root, memo.squares, memo.cubes, memo.fourths)
        unsettled = abs(step) > _SETTLED * root
        if not any_lane(unsettled):
            break
        x = where(unsettled, min(x + step, memo.least_loss - root / 2), x)
    summed = 0.0
    for k in range(seat.arms):
        shift = step * inverses[k]
        u = inverses[k] * (1 + shift + shift * shift)
        weights[k] = u * u
        summed += u * u
    memo.total = summed


_MEMOS = ("x", "least_loss", "squares", "cubes", "fourths")
tsallis_inf = weighing(_charge_and_guess, _start, ("inverses",), _MEMOS, digest=_solve)
