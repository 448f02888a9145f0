"""The totals that a policy sees: of all that it was told, of a window, or discounted."""

import math
from typing import Any, ClassVar

from regretlab_kernels import RESTARTS, TOLD_PULLS, TOLD_REWARDS
from regretlab_kernels.declarations import History, PerArm, PerRun, constant
from regretlab_kernels.environment import Extras, Feedback, record_extra
from regretlab_kernels.jit import Column, Mask, Number, any_lane, first_lane, jitable, where
from regretlab_kernels.policy import Pull

_WINDOWS_BETWEEN_RECOUNTS = 16
_FEW_ARMS = 5  # Up to this many arms, a loop is faster than addressing each run's own arm.
_LEAST_COUNT = 1e-100


class Told(Feedback):
    """A feedback that keeps its own totals for the policy. It forgets nothing; subclasses may."""

    keeps_squares: ClassVar[bool] = False
    bounded: ClassVar[bool] = False  # whether rewards lie in [0, 1]

    least: float  # Every reward that the policy is told lies between these two.
    most: float

    pulls: PerArm
    rewards: PerArm
    squares: PerArm  # of the distance from `origin`, so that a large mean costs no digits.
    restarts: PerArm  # Every arm has the same number.
    origin: PerRun  # the first reward, or 0 for bounded rewards
    has_origin: PerRun

    def choose(self, policy: Any, t: int) -> Number:
        return policy.choose_as_told(self, t)

    def tell(self, policy: Any, t: int, pull: Pull) -> None:
        self.take(policy, t, pull.arm, pull.reward)

    def take(self, policy: Any, t: int, arm: Number, reward: Number) -> None:
        reward = policy.counted_reward(reward)
        if self.keeps_squares and not self.bounded:
            self.origin, self.has_origin = where(self.has_origin > 0, self.origin, reward), 1.0
        self.add(policy, t, arm, reward)

    def add(self, policy: Any, t: int, arm: Number, reward: Number) -> None:
        pulls, total = self.add_to_arm(arm, reward)
        policy.update_statistics(self, arm, pulls, total)

    def add_to_arm(self, arm: Number, reward: Number) -> tuple[Number, Number]:
        """Count a reward, and return the arm's new pulls and total."""
        if self.arms <= _FEW_ARMS:
            pulls = total = 0 * reward
            for k in range(self.arms):
                pulled = arm == k
                self.pulls[k] = count = where(pulled, self.pulls[k] + 1, self.pulls[k])
                self.rewards[k] = paid = where(pulled, self.rewards[k] + reward, self.rewards[k])
                pulls, total = where(pulled, count, pulls), where(pulled, paid, total)
        else:
            pulls, total = self.pulls[arm] + 1, self.rewards[arm] + reward
            self.pulls[arm], self.rewards[arm] = pulls, total
        if self.keeps_squares:
            self.squares[arm] += (reward - self.origin) ** 2
        return pulls, total

    def rounds_told(self, t: int) -> int:
        """How many of the first t rounds the policy has been told of."""
        return t

    def clock(self, t: int) -> Number:
        """The policy's t. Rounds whose rewards are still to come count in full."""
        return float(t)

    def restate_all(self, policy: Any) -> None:
        for k in range(self.arms):
            policy.update_statistics(self, k, self.pulls[k], self.rewards[k])

    def may_have_unpulled(self, t: int) -> bool:
        """The first K rounds pull each arm once."""
        return self.rounds_told(t) < self.arms

    def variance(self, k: Number, mean: Number, pulls: Number) -> Number:
        return max(self.squares[k] / pulls - (mean - self.origin) ** 2, 0.0)

    def favour_unpulled(self, scores: Column, high: float, low: float) -> Mask:
        """In runs where some arms have n = 0, those of the lowest `rank` score `high`."""
        least = math.inf
        for k in range(self.arms):
            least = min(least, self.pulls[k])
        if any_lane(least == 0):
            fewest = math.inf
            for k in range(self.arms):
                fewest = min(fewest, where(self.pulls[k] == 0, self.rank(k), math.inf))
            for k in range(self.arms):
                favoured = (self.pulls[k] == 0) & (self.rank(k) == fewest)
                scores[k] = where(least == 0, where(favoured, high, low), scores[k])
        return least == 0

    def rank(self, k: int) -> Number:
        """Among arms with n = 0, the lowest rank goes first."""
        return 0.0

    def record_extras(self, extras: Extras) -> None:
        record_extra(extras, TOLD_PULLS, self.pulls)
        record_extra(extras, TOLD_REWARDS, self.rewards)
        record_extra(extras, RESTARTS, self.restarts)


class Immediate(Told):
    """Tells each reward at once, so the policy needs no adapter and keeps its full speed."""

    def choose(self, policy: Any, t: int) -> Number:
        return policy.choose(t)

    def tell(self, policy: Any, t: int, pull: Pull) -> None:
        pulls, total = self.add_to_arm(pull.arm, pull.reward)
        policy.learn(t, Pull(pull.arm, pull.reward, pulls, total))


class Window(Told):
    """Counts the last `window` rewards. They lie in a ring, so a long window costs no more."""

    window: int

    window_arms: History
    window_rewards: History
    slot: PerRun
    laps: PerRun

    def add(self, policy: Any, t: int, arm: Number, reward: Number) -> None:
        slot = int(first_lane(True, self.slot))
        old_arm = where(self.laps > 0, self.window_arms[slot], -1.0)
        self.exchange(arm, reward, old_arm, self.window_rewards[slot])
        if self.arms <= _FEW_ARMS:
            self.restate_all(policy)
        else:
            for changed in (arm, max(old_arm, 0.0)):
                policy.update_statistics(self, changed, self.pulls[changed], self.rewards[changed])
        self.window_arms[slot], self.window_rewards[slot] = arm, reward
        self.slot = slot + 1
        if slot + 1 == self.window:
            self.slot, self.laps = 0.0, self.laps + 1
            if first_lane(True, self.laps) % _WINDOWS_BETWEEN_RECOUNTS == 0:
                self.recount()
                self.restate_all(policy)

    def exchange(self, arm: Number, reward: Number, old_arm: Number, old_reward: Number) -> None:
        for k in range(self.arms):
            enters, leaves = arm == k, old_arm == k
            self.pulls[k] += _change(enters, 1.0, leaves, 1.0)
            self.rewards[k] += _change(enters, reward, leaves, old_reward)
            if self.keeps_squares:
                new, old = reward - self.origin, old_reward - self.origin
                self.squares[k] += _change(enters, new * new, leaves, old * old)

    def recount(self) -> None:
        """Subtracting rewards leaves rounding errors, which must not pile up."""
        for k in range(self.arms):
            self.pulls[k] = self.rewards[k] = self.squares[k] = 0.0
        for slot in range(self.window):
            self.add_to_arm(self.window_arms[slot], self.window_rewards[slot])

    def clock(self, t: int) -> Number:
        return float(min(t, self.window))

    def may_have_unpulled(self, t: int) -> bool:
        return True


class Discount(Told):
    """Shrinks every total before it adds a reward.

    A count stops shrinking at `_LEAST_COUNT`. So it never underflows, and its arm keeps its mean.
    """

    factor: float = constant(lambda discount: max(discount, 1e-40))

    total_count: PerRun

    def add(self, policy: Any, t: int, arm: Number, reward: Number) -> None:
        self.total_count = self.total_count * self.factor + 1
        for k in range(self.arms):
            pulled, factor = arm == k, where(self.pulls[k] > _LEAST_COUNT, self.factor, 1.0)
            self.pulls[k] = self.pulls[k] * factor + where(pulled, 1.0, 0.0)
            self.rewards[k] = _shrunk(self.rewards[k], factor) + where(pulled, reward, 0.0)
            if self.keeps_squares:
                square = where(pulled, (reward - self.origin) ** 2, 0.0)
                self.squares[k] = _shrunk(self.squares[k], factor) + square
            policy.update_statistics(self, k, self.pulls[k], self.rewards[k])

    def clock(self, t: int) -> Number:
        return first_lane(True, self.total_count) + (t - self.rounds_told(t))


@jitable
def _change(enters: Any, new: Number, leaves: Any, old: Number) -> Number:
    return where(enters, new, 0.0) - where(leaves, old, 0.0)


@jitable
def _shrunk(total: Number, factor: Number) -> Number:
    """A total that would become subnormal becomes 0, because subnormal floats are slow."""
    return where(abs(total) > 1e-260, total, 0.0) * factor
