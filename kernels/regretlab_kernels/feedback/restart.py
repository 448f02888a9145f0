"""Restarts by the likelihood ratio test (GLR) of Besson, Kaufmann, Maillard and Seznec (2022).

The test asks whether an arm's rewards split into two parts with different means. Two facts give
the answers of a scan of all the splits, without such a scan.

- The statistic is convex in a split's pulls and total. So it is largest at a vertex of the convex
  hull of the splits, and a random walk's hull has about 2·ln n vertices.
- New rewards raise the maximum by at most the statistic of the split between old and new. So the
  hull need not be read until the sum of those rises could pass the threshold.
"""

import math
from typing import Any

import numpy as np

from regretlab_kernels.declarations import History, PerArm, PerRun, constant
from regretlab_kernels.feedback.totals import Told
from regretlab_kernels.jit import Mask, Number, any_lane, first_lane, jitable, outlined, where
from regretlab_kernels.numerics.elementary import log_of_positive

_SPLIT_EVERY, _TEST_EVERY = 5, 10
_LONGEST_QUEUE = 64
_MARGIN = 1e-3  # This is far above the rounding error of the bound.


class HullFull(OverflowError):
    """A hull has more vertices than there is room for. The argument is the room."""


class Restart(Told):
    """Vertex i of an arm's upper hull is in row 2·(i·arms + arm), and that of its lower one next.

    Vertex 0 is the origin, and the last vertex is the latest split.
    """

    log_horizon: float = constant(lambda horizon: math.log(horizon))
    first_period: float = constant(
        lambda arms, horizon: math.sqrt(arms * horizon / max(math.log(horizon), 1e-30))
    )
    room: int  # for the vertices of one hull

    vertex_pulls: History
    vertex_totals: History
    queue_arms: History
    queue_pulls: History
    queue_totals: History
    queued: PerRun
    last_upper: PerArm
    last_lower: PerArm
    split_totals: PerArm  # the total at the latest split
    bounds: PerArm  # upper bounds on the largest statistic, as of the latest split
    restart_round: PerRun

    def choose(self, policy: Any, t: int) -> Number:
        period = max(np.floor(self.first_period / math.sqrt(self.restarts[0] + 1)), 1.0)
        forced = t - period * np.floor(t / period)
        chosen = policy.choose_as_told(self, t)
        policy.note_chance(where(forced < self.arms, 1.0, math.nan))
        return where(forced < self.arms, forced, chosen)

    def clock(self, t: int) -> Number:
        return t - self.restart_round

    def may_have_unpulled(self, t: int) -> bool:
        return True

    def add(self, policy: Any, t: int, arm: Number, reward: Number) -> None:
        pulls, total = self.add_to_arm(arm, reward)
        policy.update_statistics(self, arm, pulls, total)
        split = _SPLIT_EVERY * np.floor(pulls / _SPLIT_EVERY)
        due = split == pulls
        if not any_lane(due):
            return
        family, before, bound = policy.family.of_arm(arm), self.split_totals[arm], self.bounds[arm]
        rise = _statistic(family, pulls - _SPLIT_EVERY, before, pulls, total)
        bound += where(due & (pulls > _SPLIT_EVERY), rise, 0.0)
        self.split_totals[arm] = total = where(due, total, before)
        place = self.queued
        self.queue_arms[place], self.queue_pulls[place], self.queue_totals[place] = (
            arm,
            pulls,
            total,
        )
        self.queued += where(due, 1.0, 0.0)

        tested = pulls == _TEST_EVERY * np.floor(pulls / _TEST_EVERY)
        threshold = 1.5 * log_of_positive(pulls) + 0.5 * self.log_horizon
        changed = tested & ~(bound <= threshold - _MARGIN)
        if any_lane(changed | (self.queued == _LONGEST_QUEUE)):
            self.empty_queue()
            # The other runs tighten their bounds too, since that costs nothing more.
            bound = self.largest_statistic(family, arm, split, total)
            changed &= bound > threshold
        self.bounds[arm] = bound
        if any_lane(changed):
            self.start_again(changed)
            self.restate_all(policy)

    @outlined
    def empty_queue(self) -> None:
        """Splits wait in a queue, so that all the runs can extend their hulls together."""
        for place in range(_LONGEST_QUEUE):
            due = place < self.queued
            if not any_lane(due):
                break
            arm = where(due, self.queue_arms[place], 0.0)
            pulls, total = self.queue_pulls[place], self.queue_totals[place]
            self.extend_hull(self.last_upper, 0, arm, due, pulls, total)
            self.extend_hull(self.last_lower, 1, arm, due, pulls, total)
        self.queued = 0.0

    def extend_hull(
        self, last_vertices: Any, side: int, arm: Number, due: Mask, pulls: Number, total: Number
    ) -> None:
        """One step of Andrew's monotone chain."""
        last, first_row, step = last_vertices[arm], 2 * arm + side, 2 * self.arms
        row = first_row + step * last
        x, y, dropping = self.vertex_pulls[row], self.vertex_totals[row], due & (last > 0)
        while any_lane(dropping):
            row = first_row + step * max(last - 1, 0.0)
            earlier_x, earlier_y = self.vertex_pulls[row], self.vertex_totals[row]
            turn = (y - earlier_y) * (pulls - x) - (total - y) * (x - earlier_x)
            dropping &= turn >= 0 if side else turn <= 0
            x, y, last = earlier_x, earlier_y, where(dropping, last - 1, last)
            dropping &= last > 0
        if any_lane(last + 1 >= self.room):
            raise HullFull(self.room)
        row = first_row + step * (last + 1)  # A run that is not due writes past its last vertex.
        self.vertex_pulls[row], self.vertex_totals[row] = pulls, total
        last_vertices[arm] = where(due, last + 1, last)

    @outlined
    def largest_statistic(self, family: Any, arm: Number, pulls: Number, total: Number) -> Number:
        largest = 0 * total
        for side in range(2):
            last, vertex = self.last_lower[arm] if side else self.last_upper[arm], 1
            while any_lane(vertex < last):
                row = 2 * (vertex * self.arms + arm) + side
                early, early_total = self.vertex_pulls[row], self.vertex_totals[row]
                found = _statistic(family, early, early_total, pulls, total)
                largest, vertex = max(largest, where(vertex < last, found, 0.0)), vertex + 1
        return largest

    def start_again(self, changed: Mask) -> None:
        counted = 0.0
        for k in range(self.arms):
            counted += self.pulls[k]
            self.restarts[k] += where(changed, 1.0, 0.0)
            for column in (
                *(self.pulls, self.rewards, self.squares),
                *(self.last_upper, self.last_lower, self.split_totals, self.bounds),
            ):
                column[k] = where(changed, 0.0, column[k])
        self.restart_round += where(changed, counted, 0.0)


class RestartOneRun(Restart):
    """Gives t as a plain number, for a formula that cannot take a different t in each lane."""

    def clock(self, t: int) -> Number:
        return t - first_lane(True, self.restart_round)


def hull_room(arms: int, horizon: int) -> int:
    """Room for far more vertices than noisy rewards give. Untouched memory costs nothing."""
    return min(horizon // _SPLIT_EVERY + 2, max(2**15 // arms, 100))


@jitable
def _statistic(
    family: Any, early: Number, early_total: Number, pulls: Number, total: Number
) -> Number:
    """s·d(m₁, m) + (n − s)·d(m₂, m), for the split after s = `early` pulls."""
    mean, late = total / pulls, pulls - early
    late_mean = min(max((total - early_total) / late, family.lowest), family.highest)
    before = early * family.divergence(early_total / early, mean)
    return before + late * family.divergence(late_mean, mean)
