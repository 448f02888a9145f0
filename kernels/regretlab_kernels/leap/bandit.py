"""The arms as a leaper meets them: paying many pulls at once, and within known envelopes."""

import math
from typing import NamedTuple

from regretlab_kernels.chance.discrete import binomial
from regretlab_kernels.chance.normal import normal
from regretlab_kernels.chance.streams import uniform
from regretlab_kernels.machine import Column, Interval, interval, jitable
from regretlab_kernels.protocol import Seat

SURPRISE = 80 * math.log(2)  # each side of an envelope fails with probability exp(−SURPRISE)


class Bandit(NamedTuple):
    means: Column
    sigma: float
    dice: Column
    surprise: float
    memory: Column  # the leaper's own floats
    keys: Column  # and a key's worth of words for each arm
    signals: Column

    gaussian = False  # type: ignore[misc]  # on the class, so that a kernel holds only its own case


class GaussianBandit(Bandit):
    gaussian = True


@jitable
def pull_many(seat: Seat, bandit: Bandit, arm: int, count: float) -> None:
    mean = bandit.means[arm]
    if bandit.gaussian:
        total = count * mean + bandit.sigma * math.sqrt(count) * normal(bandit.dice)
    elif count == 1:
        total = 1.0 if uniform(bandit.dice) < mean else 0.0
    else:
        total = binomial(bandit.dice, float(count), mean)
    seat.pulls[arm] += count
    seat.rewards[arm] += total


@jitable
def deviation(bandit: Bandit, variance: float, surprise: float) -> float:
    """How far a sum with this variance strays from its mean (Bernstein's inequality)."""
    jump = 0.0 if bandit.gaussian or variance == 0 else surprise / 3
    return jump + math.sqrt(jump * jump + 2 * surprise * variance)


@jitable
def reward_variance(bandit: Bandit, mean: float) -> float:
    return bandit.sigma**2 if bandit.gaussian else mean * (1 - mean)


@jitable
def mean_ahead(bandit: Bandit, arm: int, total: float, pulls: float, count: float) -> Interval:
    """Where total/pulls stays over the arm's next `count` pulls."""
    mean = bandit.means[arm]
    slack = deviation(bandit, count * reward_variance(bandit, mean), bandit.surprise)
    expected, end = total + mean * count, pulls + count
    lo = min((total - slack) / pulls, (expected - slack) / end)
    hi = max((total + slack) / pulls, (expected + slack) / end)
    if bandit.gaussian:
        return interval(lo, hi)
    return interval(max(lo, total / end), min(hi, (total + count) / end))
