"""Best-arm policies. Each is one function, called at the start and after each block of passes:

    review(seat, live, count, blocks, passes) -> (count, passes in the next block)

The first `count` places of `live` are the live arms, in order. It drops arms from them, given the
blocks and passes made so far, and the run ends when one is left.
"""

import math
from collections.abc import Callable

import numpy as np

from regretlab_kernels.chance.streams import uniform
from regretlab_kernels.machine import Column, jitable, where
from regretlab_kernels.protocol import Seat

Review = Callable[..., tuple[int, int]]
NOTES = ("earlier", "fresh")  # an arm's rewards before this phase, and in it


@jitable
def _range_of(sums: Column, live: Column, count: int) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    for place in range(count):
        value = sums[live[place]]
        low, high = where(value < low, value, low), where(value > high, value, high)
    return low, high


@jitable
def _reaching(sums: Column, live: Column, count: int, level: float) -> int:
    found = 0
    for place in range(count):
        found += sums[live[place]] >= level
    return found


@jitable
def _keep_best(seat: Seat, sums: Column, live: Column, count: int, wanted: int) -> int:
    """Keep so many arms by their sums, which are whole numbers, and return how many."""
    cut, high = _range_of(sums, live, count)
    if wanted == 1:
        cut = high
    while cut < high:
        middle = np.ceil((cut + high) / 2)
        enough = _reaching(sums, live, count, middle) >= wanted
        cut, high = (middle, high) if enough else (cut, middle - 1)
    above = _reaching(sums, live, count, cut + 1)
    tied, vacancies, kept = _reaching(sums, live, count, cut) - above, wanted - above, 0
    for place in range(count):
        arm = live[place]
        stays = sums[arm] > cut
        if sums[arm] == cut:
            stays = (uniform(seat.coins) * tied if seat.random_ties else 0.0) < vacancies
            tied, vacancies = tied - 1, vacancies - stays
        live[kept] = arm
        kept += stays
    return kept


@jitable
def uniform_sampling(seat: Seat, live: Column, count: int, blocks: int, _: int) -> tuple[int, int]:
    if blocks:
        count = _keep_best(seat, seat.rewards, live, count, 1)
    return count, seat.settings[0]


@jitable
def median_elimination(
    seat: Seat, live: Column, count: int, blocks: int, _: int
) -> tuple[int, int]:
    earlier, fresh = seat.notes.earlier, seat.notes.fresh
    if blocks:
        for place in range(count):
            arm = live[place]
            fresh[arm], earlier[arm] = seat.rewards[arm] - earlier[arm], seat.rewards[arm]
        count = _keep_best(seat, fresh, live, count, (count + 1) // 2)
    return count, seat.settings[0][blocks]


@jitable
def racing(seat: Seat, live: Column, count: int, _: int, passes: int) -> tuple[int, int]:
    """A pass adds at most 1 to an arm's lag, and the margin grows, so a block can run on until
    the pass at which the hindmost arm could first be dropped.
    """
    last_pass, log_scale = seat.settings
    if passes == last_pass:
        return _keep_best(seat, seat.rewards, live, count, 1), 0
    n = max(passes, 1)
    margin = math.sqrt(2 * n * (log_scale + 2 * math.log(n)))  # 2r, for sums in place of means
    hindmost, best = _range_of(seat.rewards, live, count)
    if hindmost + margin < best:
        kept = 0
        for place in range(count):
            live[kept] = arm = live[place]
            kept += seat.rewards[arm] + margin >= best
        count = kept
        hindmost, best = _range_of(seat.rewards, live, count)
    return count, min(int(hindmost + margin - best) + 1, last_pass - passes)
