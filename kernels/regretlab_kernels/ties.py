"""Taking the largest score, with ties broken at random or towards the lowest arm."""

import math

from regretlab_kernels.chance.streams import below
from regretlab_kernels.machine import Column, Number, any_lane, jitable, where
from regretlab_kernels.protocol import Seat

FIRST_PULLS = ("queue",)  # the notes of a policy that calls `first_pull`


@jitable
def arm_with(seat: Seat, values: Column, best: Number) -> Number:
    """An arm with the largest value, which is `best`. A coin is spent only on a tie."""
    if seat.arms == 2 and not any_lane(values[0] == values[1]):
        return where(values[1] > values[0], 1.0, 0.0)
    arm = tied = 0.0
    for k in range(seat.arms - 1, -1, -1):
        is_best = values[k] == best
        arm, tied = where(is_best, float(k), arm), tied + is_best
    if seat.random_ties and any_lane(tied > 1):
        to_pass, arm = below(seat.coins, tied, tied > 1), 0.0
        for k in range(seat.arms - 1):
            to_pass -= values[k] == best
            arm += to_pass >= 0
    return arm


@jitable
def show(seat: Seat, values: Column) -> None:
    """Make the values the scores, if a trace reads them."""
    for k in range(seat.arms if seat.traced else 0):
        seat.scores[k] = values[k]


@jitable
def first_pull(seat: Seat, t: int) -> Number:
    """One of the arms that have no pull yet, which all tie, by a step of Fisher and Yates' shuffle.

    The queue's places from t on hold those arms, each less its place, so that it starts in order.
    """
    for k in range(seat.arms if seat.traced else 0):
        seat.scores[k] = where(seat.pulls[k] == 0, math.inf, -math.inf)
    queue = seat.notes.queue
    place = t + below(seat.coins, seat.arms - t if seat.random_ties else 1)
    arm = queue[place] + place
    queue[place] = queue[t] + t - place
    queue[t] = arm - t
    return arm


@jitable
def is_preferred(seat: Seat, arm: int, score: float, rival: int, rival_score: float) -> bool:
    """Whether the arm beats the rival without a coin."""
    return score > rival_score or (score == rival_score and arm < rival and not seat.random_ties)


@jitable
def best_mean_arm(seat: Seat) -> Number:
    """An arm with the best mean, once each has been pulled. The means become the scores."""
    best = -math.inf
    for k in range(seat.arms):
        seat.scores[k] = seat.rewards[k] / seat.pulls[k]
        best = max(best, seat.scores[k])
    return arm_with(seat, seat.scores, best)
