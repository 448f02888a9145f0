"""The leaper of Thompson sampling, by thinning.

Draw a level between the leader's posterior and its rivals'. A round goes to the leader unless
some arm's draw falls on the wrong side of the level. In the natural parameter a posterior is
log-concave, so its tangent at the level covers that tail. Each arm raises an *alarm* with the
probability of its cover's mass, the rounds between alarms are skipped, and an alarm's proposal
is accepted with the ratio of density to cover.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from regretlab_kernels.chance.continuous import exponential
from regretlab_kernels.chance.streams import uniform
from regretlab_kernels.job import abandoned
from regretlab_kernels.leap.bandit import Bandit, mean_ahead, pull_many, reward_variance
from regretlab_kernels.machine import jitable
from regretlab_kernels.protocol import Leaper, Seat
from regretlab_kernels.ties import FIRST_PULLS, arm_with, first_pull

# These only trade time: any values give the same law.
_MOST_ALARMS, _SHORTEST_BLOCK, _LONGEST_BLOCK, _MOST_PLAIN_ROUNDS = 0.4, 1 / 64, 1, 256


class Posterior(NamedTuple):
    """A conjugate family. An arm's posterior has the centre total/weight."""

    counts: Callable[..., tuple[float, float]]  # (seat, k) -> total, weight
    draw: Callable[..., float]  # (seat, k)
    tangent: Callable[..., tuple[float, float]]  # (seat, k, level) -> density, slope of its log
    # (seat, k, level, shift in the natural parameter) -> the mean there, the rise in log density
    shifted: Callable[..., tuple[float, float]]
    # (seat, bounds on the centre, weight, surprise) -> a level, a bound on the cover's mass below
    floor: Callable[..., tuple[float, float]]


def thompson_leaper(posterior: Posterior) -> Leaper:
    counts, draw, tangent, shifted, floor = posterior

    @jitable
    def choose(seat: Seat, bandit: Bandit, t: int) -> int:
        if bandit.gaussian and t < seat.arms:
            return int(first_pull(seat, t))
        best = -math.inf
        for k in range(seat.arms):
            seat.scores[k] = draw(seat, k)
            best = max(best, seat.scores[k])
        return int(arm_with(seat, seat.scores, best))

    @jitable
    def find_leader(seat: Seat, bandit: Bandit) -> int:
        """The arm that is most surely good, which after a slow start is not the most pulled."""
        leader, best = 0, -math.inf
        for k in range(seat.arms):
            total, weight = counts(seat, k)
            centre = total / weight
            assured = centre - 3 * math.sqrt(reward_variance(bandit, centre) / weight)
            if assured > best:
                leader, best = k, assured
        return leader

    @jitable
    def cover_rival(seat: Seat, k: int, level: float) -> None:
        density, seat.notes.slopes[k] = tangent(seat, k, level)
        steepness = -seat.notes.slopes[k]
        seat.notes.chances[k] = density / steepness if 0 <= density < steepness else 1.0

    @jitable
    def crossing(seat: Seat, k: int, level: float, slope: float) -> float:
        """An alarm's draw on the far side of the level, or NaN if it is a false alarm."""
        depth = exponential(seat.coins)
        value, rise = shifted(seat, k, level, -depth / slope)
        cost = -rise - depth  # ln(cover / density)
        u = uniform(seat.coins)
        return value if u < 1 - cost or u < math.exp(-cost) else math.nan

    @jitable
    def contest(seat: Seat, leader: int, level: float, any_alarm: float) -> int:
        """The arm of a round that has at least one alarm, the chance of which is `any_alarm`."""
        chances, slopes = seat.notes.chances, seat.notes.slopes
        u, reached = uniform(seat.coins) * any_alarm, 0.0
        challenger, challenge, dip = leader, -math.inf, math.nan
        for k in range(seat.arms):
            reached += chances[k] * (1 - reached)
            if u >= reached:
                continue
            u, reached, slope = uniform(seat.coins), 0.0, slopes[k]  # afresh for the next alarm
            if k == leader:  # its alarms come with a chance that holds for the whole block
                density, slope = tangent(seat, k, level)
                if uniform(seat.coins) * chances[k] * slope >= density:
                    continue
            value = crossing(seat, k, level, slope)
            if k == leader:
                dip = value
            elif value > challenge:
                challenger, challenge = k, value
        # Every other arm's draw is on its own side of the level, and is made only if it matters.
        if math.isnan(dip):
            if challenger == leader:
                return leader
            return challenger if challenge > draw_beside(seat, leader, level, True) else leader
        if challenger == leader:
            for k in range(seat.arms):
                value = dip if k == leader else draw_beside(seat, k, level, False)
                if value > challenge:
                    challenger, challenge = k, value
        return challenger

    @jitable
    def draw_beside(seat: Seat, k: int, level: float, above: bool) -> float:
        while True:
            value = draw(seat, k)
            if (value >= level) == above:
                return value

    @jitable
    def leap_block(seat: Seat, bandit: Bandit, t: int, until: int) -> int:
        """Skip from alarm to alarm while that pays, and return the round reached."""
        chances = seat.notes.chances
        leader, steepest = find_leader(seat, bandit), 0.0
        total, weight = counts(seat, leader)
        centre = total / weight
        for k in range(seat.arms):
            rival_total, rival_weight = counts(seat, k)
            steepest = max(steepest, 0.0 if k == leader else centre * rival_weight - rival_total)
        # A longer block lowers the level, which raises the rivals' alarms by about a half.
        share = (
            weight * reward_variance(bandit, centre) / (16 * bandit.surprise * steepest * steepest)
        )
        share = min(share, _LONGEST_BLOCK) if share > _SHORTEST_BLOCK else _SHORTEST_BLOCK
        end = min(t + 1 + int(share * weight), until)
        centres = mean_ahead(bandit, leader, total, weight, end - t)
        # So does a deeper level, but the leader's own alarms fall as exp(−depth).
        depth = max(math.log(weight / 400 * (1 + 30 * share)), 1.5)
        level, dips = floor(seat, centres, weight, depth)
        if not 0 <= dips < _MOST_ALARMS:
            return t
        for k in range(seat.arms):
            if k != leader:
                cover_rival(seat, k, level)
        chances[leader] = dips

        while t < end and not abandoned(bandit.signals):
            any_alarm = 0.0
            for k in range(seat.arms):
                any_alarm += chances[k] * (1 - any_alarm)
            if not any_alarm < _MOST_ALARMS:
                break
            quiet = int(min(exponential(seat.coins) / -math.log1p(-any_alarm), end - t))
            pull_many(seat, bandit, leader, quiet)
            t += quiet
            if t < end:
                arm = contest(seat, leader, level, any_alarm)
                pull_many(seat, bandit, arm, 1)
                t += 1
                if arm != leader:
                    cover_rival(seat, arm, level)
        return t

    @jitable
    def advance(seat: Seat, bandit: Bandit, t: int, until: int) -> None:
        while t < until and not abandoned(bandit.signals):
            reached = leap_block(seat, bandit, t, until) if t >= seat.arms else t
            if reached == t:
                reached = min(t + 1 + min(t // 64, _MOST_PLAIN_ROUNDS), until)
                for plain in range(t, reached):
                    pull_many(seat, bandit, choose(seat, bandit, plain), 1)
            t = reached

    return Leaper(advance, notes=("chances", "slopes", *FIRST_PULLS))
