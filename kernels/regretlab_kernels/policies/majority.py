"""Policies that follow experts. Each expert's advice is shown as 1 for yes and 0 for no."""

import math
from collections.abc import Callable

import numpy as np

from regretlab_kernels.chance.streams import uniform
from regretlab_kernels.machine import Column, Number, any_lane, jitable, where
from regretlab_kernels.policies.weights import least, rounds_between_refreshes
from regretlab_kernels.protocol import Seat, Voter

_NEGLIGIBLE = 1e-250  # a weight below this is held as 0, since subnormal floats are slow
_CLOSE = 1e-9  # a margin within this share of the total weight may be rounding


@jitable
def _start(seat: Seat) -> None:
    for k in range(seat.arms):
        seat.notes.weights[k] = 1.0


@jitable
def _show_weights(seat: Seat) -> None:
    weights, heaviest = seat.notes.weights, 0.0
    for k in range(seat.arms):
        heaviest = max(heaviest, weights[k])
    for k in range(seat.arms):
        seat.scores[k] = weights[k] / heaviest


@jitable
def _count_votes(seat: Seat) -> tuple[Number, Number]:
    """The weight that says yes, and all the weight."""
    weights, yes, total = seat.notes.weights, 0.0, 0.0
    if seat.traced:
        _show_weights(seat)
    for k in range(seat.arms):
        yes, total = yes + weights[k] * seat.shown[k], total + weights[k]
    return yes, total


@jitable
def _majority(seat: Seat) -> Number:
    yes, total = _count_votes(seat)
    return where(2 * yes >= total, 1.0, 0.0)


@jitable
def _drop_the_wrong(seat: Seat, _: int, outcome: Number) -> None:
    live, left = seat.notes.weights, 0.0
    for k in range(seat.arms):
        live[k] = stays = where(seat.shown[k] == outcome, live[k], 0.0)
        left += stays
    if any_lane(left == 0):
        for k in range(seat.arms):
            live[k] = where(left == 0, 1.0, live[k])


@jitable
def _power(base: float, exponent: Number) -> Number:
    """For whole exponents, by squaring, so that powers of 1/2 are exact."""
    power = exponent * 0 + 1
    while any_lane(exponent > 0):
        half = np.floor(exponent / 2)
        power = power * where(exponent > 2 * half, base, 1.0)
        power = where(power < _NEGLIGIBLE, 0.0, power)
        base, exponent = base * base, half
    return power


@jitable
def _penalise(seat: Seat, t: int, outcome: Number) -> None:
    (beta, eta), weights, mistakes = seat.settings, seat.notes.weights, seat.notes.mistakes
    for k in range(seat.arms):
        wrong = abs(seat.shown[k] - outcome)
        mistakes[k] += wrong
        weights[k] *= max(1 - wrong, beta)
    if (t + 1) & (rounds_between_refreshes(eta) - 1) == 0:
        fewest = least(mistakes)
        for k in range(seat.arms):
            weights[k] = _power(beta, mistakes[k] - fewest)


@jitable
def _weighted_majority(seat: Seat) -> Number:
    yes, total = _count_votes(seat)
    margin = 2 * yes - total
    close = abs(margin) < _CLOSE * total
    if any_lane(close):
        margin = where(close, _recount(seat, seat.notes.mistakes, close), margin)
    return where(margin >= 0, 1.0, 0.0)


@jitable
def _recount(seat: Seat, mistakes: Column, close: Number) -> Number:
    """A number with the margin's sign, from one rank of equal experts after another.

    Equal weights cancel exactly, so a tie is a tie, and the lightest expert can break one.
    """
    margin, level = where(close, 0.0, math.inf), least(mistakes)
    while any_lane((level < math.inf) & (abs(margin) <= seat.arms)):
        counting, votes, following = abs(margin) <= seat.arms, 0.0, math.inf
        for k in range(seat.arms):
            votes += where(mistakes[k] == level, 2 * seat.shown[k] - 1, 0.0)
            following = min(following, where(mistakes[k] > level, mistakes[k], math.inf))
        margin += where(counting, votes, 0.0)
        rescaled = counting & (margin != 0) & (following < math.inf)
        margin /= _power(seat.settings[0], where(rescaled, following - level, 0.0))
        level = following
    return margin


@jitable
def _follow_one(seat: Seat) -> Number:
    yes, total = _count_votes(seat)
    return where(uniform(seat.coins) * total < yes, 1.0, 0.0)


def _penalising(decide: Callable[[Seat], Number], uses_coins: bool) -> Voter:
    notes = ("weights", "mistakes")
    return Voter(start=_start, notes=notes, decide=decide, observe=_penalise, uses_coins=uses_coins)


halving = Voter(start=_start, notes=("weights",), decide=_majority, observe=_drop_the_wrong)
weighted_majority = _penalising(_weighted_majority, uses_coins=False)
randomized_majority = _penalising(_follow_one, uses_coins=True)
