"""The best mean so far, with or without rounds of uniform exploration."""

import math
from collections.abc import Callable

import numpy as np

from regretlab_kernels.chance.continuous import exponential
from regretlab_kernels.chance.streams import below, uniform
from regretlab_kernels.job import abandoned
from regretlab_kernels.leap.bandit import Bandit, mean_ahead, pull_many
from regretlab_kernels.machine import Number, jitable, where
from regretlab_kernels.policies.incumbent import MEMOS, NOTES, best_kept, keep
from regretlab_kernels.policies.index import index_policy
from regretlab_kernels.protocol import Leaper, Policy, Pull, Seat
from regretlab_kernels.ties import FIRST_PULLS, best_mean_arm, first_pull, is_preferred


@index_policy
@jitable
def greedy(mean: Number) -> Number:
    return mean


@jitable
def _keep_mean(seat: Seat, _: int, pull: Pull) -> None:
    keep(seat, pull.arm, pull.rewards / pull.pulls)


def _exploring(chance: Callable[[Seat, int], float], leaper: Leaper | None) -> Policy:
    @jitable
    def choose(seat: Seat, t: int) -> Number:
        share = chance(seat, t) if t >= seat.arms else 0.0
        arm = best_kept(seat, t) if share < 1 else 0.0
        if share == 0:
            return arm
        # Below the count of arms, this is uniform again, and so it also picks the arm to explore.
        u = uniform(seat.coins) * (seat.arms / share)
        return where(u < seat.arms, np.floor(u), arm)

    return Policy(choose, _keep_mean, notes=NOTES, memos=MEMOS, leaper=leaper)


@jitable
def _constant(seat: Seat, _: int) -> float:
    return seat.settings[0]


@jitable
def _decaying(seat: Seat, t: int) -> float:
    return min(1.0, seat.settings[0] * seat.arms / (t + 1))


@jitable
def _leap_greedily(seat: Seat, bandit: Bandit, t: int, until: int) -> None:
    block = until - t
    while t < until and not abandoned(bandit.signals):
        leader, block = int(best_mean_arm(seat)), min(4 * block, until - t)
        while block > 1 and not _stays_best(seat, bandit, leader, block):
            block //= 2
        pull_many(seat, bandit, leader, block)
        t += block


@jitable
def _stays_best(seat: Seat, bandit: Bandit, leader: int, block: int) -> bool:
    floor = mean_ahead(bandit, leader, seat.rewards[leader], seat.pulls[leader], block).lo
    for k in range(seat.arms):
        if k != leader and not is_preferred(seat, leader, floor, k, seat.scores[k]):
            return False
    return True


@jitable
def _leap_to_explorations(seat: Seat, bandit: Bandit, t: int, until: int) -> None:
    """Propose explorations at the present chance, which only falls, and thin them."""
    while t < until and not abandoned(bandit.signals):
        if t < seat.arms:
            arm = first_pull(seat, t)
        else:
            chance = _decaying(seat, t)
            wait = exponential(seat.coins) / -math.log1p(-chance) if chance > 0 else math.inf
            proposed = t + int(min(wait, until - t))
            _leap_greedily(seat, bandit, t, proposed)
            if (t := proposed) == until:
                return
            explores = uniform(seat.coins) * chance < _decaying(seat, t)
            arm = below(seat.coins, seat.arms) if explores else best_mean_arm(seat)
        pull_many(seat, bandit, int(arm), 1)
        t += 1


epsilon_greedy = _exploring(_constant, None)
decaying_greedy = _exploring(_decaying, Leaper(_leap_to_explorations, notes=FIRST_PULLS))
