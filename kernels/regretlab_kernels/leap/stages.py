"""Settling a stage of an index policy: all the rounds until the leader reaches a target count.

When the leader is chosen at its target, no rival's index is above its own. That forces each rival
to have passed every count at which it would be: a lower bound, the rival's *goal*. If the leader
stays above every rival-at-its-goal all along the way, no rival passes its goal: an upper bound.
Then the goals are the exact counts, and the order of the pulls was never needed.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from regretlab_kernels.job import abandoned
from regretlab_kernels.leap.bandit import Bandit
from regretlab_kernels.leap.tape import ROOT, mean_between, node_around, total_at, totals_around
from regretlab_kernels.machine import Interval, interval, jitable, lift
from regretlab_kernels.protocol import Seat
from regretlab_kernels.ties import is_preferred

NO_DOUBT = -1
NOTES = ("goals", "totals")  # each arm's pulls and rewards at the end of the stage


class Stage(NamedTuple):
    t: int  # the round at which it starts
    leader: int
    pulls: int  # the leader's, then
    target: int


def goal_setter(index: Callable[..., Interval], uses_best_mean: bool) -> Callable[..., tuple]:
    """`index(seat, mean, pulls, best_mean, t)` takes Intervals."""

    @jitable
    def set_goals(seat: Seat, bandit: Bandit, stage: Stage, most: int) -> tuple[int, float]:
        """The rivals' forced pulls in all, given up on past `most`, and their highest mean."""
        goals, earliest = seat.notes.goals, stage.t + stage.target - stage.pulls
        leading = lift(total_at(bandit, stage.leader, stage.target) / stage.target)
        when = interval(earliest, earliest + most)
        bar = index(seat, leading, lift(stage.target), lift(-math.inf), when).hi
        for k in range(seat.arms):
            goals[k] = seat.pulls[k]
        forced, counted, highest = 0, -1, -math.inf
        while counted < forced <= most:  # forced pulls make it later, which can force more
            counted = forced
            for k in range(seat.arms):
                goal, level = int(goals[k]), 0
                when = interval(earliest + forced, earliest + most)
                while k != stage.leader and level >= 0 and forced <= most:
                    if abandoned(bandit.signals):
                        return most + 1, highest
                    end = min(node_around(bandit, k, goal, level)[1], goal + most - forced + 1)
                    mean = mean_between(bandit, k, goal, end - 1, level)
                    passed = index(seat, mean, interval(goal, end - 1), leading, when).lo > bar
                    if uses_best_mean:
                        passed &= mean.hi <= leading.lo
                    if passed or level == 0:
                        highest = max(highest, mean.hi)
                    if passed:
                        forced, goal = forced + end - goal, end
                    level = _next_level(bandit, k, goal, level, passed)
                goals[k] = goal
        return forced, highest

    return set_goals


def doubt_finder(index: Callable[..., Interval], uses_best_mean: bool) -> Callable[..., int]:
    """An index that uses the best mean is settled only while that mean is the leader's."""

    @jitable
    def rival_ceiling(seat: Seat, k: int, best_mean: Interval, when: Interval) -> float:
        goals, totals = seat.notes.goals, seat.notes.totals
        ceiling = index(seat, lift(totals[k] / goals[k]), lift(goals[k]), best_mean, when).hi
        return math.inf if math.isnan(ceiling) else ceiling

    @jitable
    def stays_ahead(
        seat: Seat, stage: Stage, forced: int, highest: float, mean: Interval, first: int, last: int
    ) -> bool:
        if uses_best_mean and not mean.lo >= highest:
            return False
        when = interval(stage.t + first - stage.pulls, stage.t + last - stage.pulls + forced)
        floor = index(seat, mean, interval(first, last), lift(-math.inf), when).lo
        for k in range(seat.arms):
            if k != stage.leader and not floor > seat.scores[k]:
                ceiling = rival_ceiling(seat, k, mean, when)
                if not is_preferred(seat, stage.leader, floor, k, ceiling):
                    return False
        return True

    @jitable
    def find_doubt(seat: Seat, bandit: Bandit, stage: Stage, forced: int, highest: float) -> int:
        """A count of the leader's at which a rival might pass its goal, or NO_DOUBT."""
        leader, goals, totals = stage.leader, seat.notes.goals, seat.notes.totals
        whole_stage = interval(stage.t, stage.t + stage.target - stage.pulls + forced)
        for k in range(seat.arms):  # one ceiling for the whole stage clears most rivals
            if k != leader:
                totals[k] = total_at(bandit, k, int(goals[k]))
                seat.scores[k] = rival_ceiling(seat, k, interval(highest, math.inf), whole_stage)
        pulls, level = stage.pulls, int(math.log2(stage.target - stage.pulls + 1))
        # A node that fails has its far end probed, so that a deep dip is found at a coarse level.
        probe, probe_total = stage.target, total_at(bandit, leader, stage.target)
        while pulls <= stage.target and not abandoned(bandit.signals):
            if probe <= stage.target:
                mean = lift(probe_total / probe)
                if not stays_ahead(seat, stage, forced, highest, mean, probe, probe):
                    return probe
            last = min(node_around(bandit, leader, pulls, level)[1] - 1, stage.target)
            mean = mean_between(bandit, leader, pulls, last, level)
            ahead = stays_ahead(seat, stage, forced, highest, mean, pulls, last)
            if ahead:
                pulls, probe = last + 1, stage.target + 1
            elif level == 0:
                return pulls
            else:
                probe, probe_total = last + 1, totals_around(bandit, leader, pulls, level)[1]
            level = _next_level(bandit, leader, pulls, level, ahead)
        return NO_DOUBT

    return find_doubt


@jitable
def _next_level(bandit: Bandit, arm: int, pulls: int, level: int, passed: bool) -> int:
    """Walk a tape with smaller nodes after a failure, and larger ones where one starts."""
    if not passed:
        return level - 1
    return level + (level < ROOT and node_around(bandit, arm, pulls, level + 1)[0] == pulls)
