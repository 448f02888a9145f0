"""Thompson sampling: the arm whose draw from its posterior is largest."""

import math

from regretlab_kernels.chance.continuous import Shape, beta, gamma_shape
from regretlab_kernels.chance.normal import normal
from regretlab_kernels.chance.streams import uniform
from regretlab_kernels.leap.posteriors import BETA, NORMAL
from regretlab_kernels.leap.thompson import thompson_leaper
from regretlab_kernels.machine import Number, any_lane, jitable, where
from regretlab_kernels.protocol import Policy, Pull, Seat
from regretlab_kernels.ties import FIRST_PULLS, arm_with, first_pull

# The Gamma shapes of the posterior's two parameters, each in its three parts.
_SHAPES = ("a", "a_d", "a_spread", "b", "b_d", "b_spread")


@jitable
def _keep_shapes(seat: Seat, arm: Number, a: Number, b: Number) -> None:
    notes = seat.notes
    notes.a[arm], notes.a_d[arm], notes.a_spread[arm] = gamma_shape(a)
    notes.b[arm], notes.b_d[arm], notes.b_spread[arm] = gamma_shape(b)


@jitable
def _start_at_prior(seat: Seat) -> None:
    for k in range(seat.arms):
        _keep_shapes(seat, k, *seat.settings)


@jitable
def _choose_by_beta(seat: Seat, _: int) -> Number:
    notes, best = seat.notes, -math.inf
    for k in range(seat.arms):
        a = Shape(notes.a[k], notes.a_d[k], notes.a_spread[k])
        b = Shape(notes.b[k], notes.b_d[k], notes.b_spread[k])
        seat.scores[k] = draw = beta(seat.coins, a, b)
        best = max(best, draw)
    return arm_with(seat, seat.scores, best)


@jitable
def as_win(seat: Seat, reward: Number) -> Number:
    """A reward inside (0, 1) counts as a win with that probability."""
    partial = (reward > 0) & (reward < 1)
    if any_lane(partial):
        return where(uniform(seat.coins, partial) < reward, 1.0, 0.0)
    return reward


@jitable
def _count_win(seat: Seat, _: int, pull: Pull) -> None:
    won = as_win(seat, pull.reward)
    _keep_shapes(seat, pull.arm, seat.notes.a[pull.arm] + won, seat.notes.b[pull.arm] + (1 - won))


@jitable
def _choose_by_normal(seat: Seat, t: int) -> Number:
    if t < seat.arms:
        return first_pull(seat, t)
    best = -math.inf
    for k in range(seat.arms):
        seat.scores[k] = draw = seat.notes.means[k] + seat.notes.spreads[k] * normal(seat.coins)
        best = max(best, draw)
    return arm_with(seat, seat.scores, best)


@jitable
def _keep_posterior(seat: Seat, _: int, pull: Pull) -> None:
    seat.notes.means[pull.arm] = pull.rewards / pull.pulls
    seat.notes.spreads[pull.arm] = seat.sigma / math.sqrt(pull.pulls)


_on_gaussian = Policy(
    _choose_by_normal,
    _keep_posterior,
    notes=("means", "spreads", *FIRST_PULLS),
    leaper=thompson_leaper(NORMAL),
)
thompson = Policy(
    _choose_by_beta,
    _count_win,
    _start_at_prior,
    notes=_SHAPES,
    leaper=thompson_leaper(BETA),
    on_gaussian=_on_gaussian,
)
