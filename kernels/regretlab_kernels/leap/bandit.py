"""The arms as a leaping policy meets them, and what such a policy has to define."""

import math
from typing import Any, ClassVar

import numpy as np

from regretlab_kernels import ABANDON
from regretlab_kernels.asymptotics import hand_over_after_learning, noise_ratio
from regretlab_kernels.declarations import Declared, Supplied
from regretlab_kernels.environments.tilted import Tilt, next_on_ladder, record_total, rung_of
from regretlab_kernels.family import RewardFamily
from regretlab_kernels.jit import Column, Interval, interval, outlined, read_volatile
from regretlab_kernels.policy import Policy
from regretlab_kernels.random.streams import Stream

LOG_RISK = 80 * math.log(2)  # Each side of an envelope fails with probability exp(−LOG_RISK).


class Bandit(Declared):
    """It pays many pulls at once, and bounds where an arm's sample mean can go."""

    family: Supplied[RewardFamily]
    means: Supplied[Column]
    pulls: Supplied[Column]
    rewards: Supplied[Column]
    rng: Supplied[Stream]
    log_risk: Supplied[float]
    tilt: Supplied[Tilt]
    work_left: Supplied[Column]
    tapes: Supplied[np.ndarray]
    tape_keys: Supplied[np.ndarray]
    signals: Supplied[np.ndarray]

    def abandoned(self) -> bool:
        """Whether the run must stop. A long loop calls this in each step, which counts as work."""
        self.work_left[0] -= 1
        return self.work_left[0] < 0 or read_volatile(self.signals, ABANDON) != 0

    def mean_after(self, arm: int, pulls: float) -> float:
        """The mean of the reward that follows so many pulls of the arm."""
        return self.tilt.means[arm] if pulls < self.tilt.length else self.means[arm]

    def pull(self, arm: int, count: float) -> None:
        self.work_left[0] -= 1
        pulls, digits = self.pulls[arm], self.tilt.digits
        if digits >= 0 and rung_of(pulls, digits) != rung_of(pulls + count, digits):
            self.pull_by_rungs(arm, pulls + count)
        elif count:
            family, mean = self.family.of_arm(arm), self.mean_after(arm, pulls)
            self.rewards[arm] += family.sample_sum(self.rng, float(count), mean)
        self.pulls[arm] = pulls + count

    @outlined
    def pull_by_rungs(self, arm: int, end: float) -> None:
        """A tilt may end at any rung of its ladder, so the total at each of them is recorded."""
        pulls, tilt, family = self.pulls[arm], self.tilt, self.family.of_arm(arm)
        while pulls < end:
            rung = next_on_ladder(pulls, tilt.digits)
            stop = min(rung, end)
            self.rewards[arm] += family.sample_sum(
                self.rng, stop - pulls, self.mean_after(arm, pulls)
            )
            if stop == rung:
                record_total(tilt, arm, rung, self.rewards[arm])
            pulls = stop

    def pull_in_turn(self, t: int, until: int) -> None:
        """Pull arm t mod K in each round."""
        arms = len(self.means)
        for k in range(arms):
            self.pull(k, (until - k - 1) // arms - (t - k - 1) // arms)

    def mean_ahead(self, arm: int, total: float, pulls: float, count: float) -> Interval:
        """Bounds on total/pulls while the arm's next `count` rewards are added to it."""
        family, done, end = self.family.of_arm(arm), self.pulls[arm], pulls + count
        first, last = self.mean_after(arm, done), self.mean_after(arm, done + count - 1)
        low, high = min(first, last), max(first, last)  # They differ if a tilt ends on the way.
        below = above = family.deviation(low, count * family.variance(low), self.log_risk)
        if high > low:
            above = family.deviation(high, count * family.variance(high), self.log_risk)
        lo = min((total - below) / pulls, (total + low * count - below) / end)
        hi = max((total + above) / pulls, (total + high * count + above) / end)
        least, most = (total + family.lowest * count) / end, (total + family.highest * count) / end
        return interval(max(lo, least), min(hi, most))


class Leaping(Policy):
    """A policy that can leap.

    `auto` first steps for `hand_over` rounds, or for `latest_hand_over` if that is fewer. By
    default, `hand_over` is about `rounds_per_pull` times the bad pulls for each unit of ln T.
    """

    hand_over: ClassVar[Any] = hand_over_after_learning
    latest_hand_over: ClassVar[Any] = None
    rounds_per_pull: ClassVar[float] = 300
    pulls_per_log: ClassVar[Any] = lambda family, mean, best: 8 * noise_ratio(family, mean, best)

    reads_tapes: ClassVar[bool] = False
    # If the totals are not all its state, `record_state` fills so many extra records while it
    # steps, and `take_over` reads them.
    state_records: ClassVar[int] = 0

    def start_leaping(self, bandit: Bandit) -> None:
        """Called at the hand-over, and again whenever the means have changed."""

    def leap(self, bandit: Bandit, t: int, until: int) -> None:
        """Make all the pulls from round t to round `until`, going by the totals so far."""
        raise NotImplementedError

    @classmethod
    def leap_obstacle(cls, family: type[RewardFamily], assumed: type[RewardFamily]) -> str | None:
        """Why the policy cannot leap on this family, although other policies can."""
        return None
