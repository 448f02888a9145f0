"""How linear policies leap on fixed actions.

Suppose that only the leader b is pulled, j more times, and that this moves its estimate by δ. With
c(x) = xᵀV⁻¹b, the estimate of each action x then moves by δ·c(x)/c(b), and its squared width falls
by j·c(x)²/(1 + j·c(b)). So bounds on δ give bounds on every index throughout a block of rounds.
"""

import math
from typing import Any, ClassVar

from regretlab_kernels.jit import Interval, Number, interval, jitable, lift, outlined, related
from regretlab_kernels.leap.bandit import Bandit, Leaping
from regretlab_kernels.numerics.interval import ESTIMATE
from regretlab_kernels.regression import ArmEstimates, Regression, dot

_SHORTEST_BLOCK = 6  # Any value gives the same law.
_LEAST_SQUARE = 1e-200  # It stands in for the squared width of a zero action.


class LinearLeaping(Leaping, Regression):
    def start_leaping(self, bandit: Bandit) -> None:
        """With fixed actions, the pulls and the totals are all the state."""
        for k in range(self.arms):
            if self.pulls[k] > 0:
                self.add_in_leap(k, self.pulls[k], self.rewards[k])

    def pull(self, bandit: Bandit, arm: int, count: int) -> None:
        self.add_in_leap(arm, float(count), paid(bandit, arm, count))

    @outlined
    def add_in_leap(self, arm: int, count: float, total: float) -> None:
        self.add(arm, count, total)

    def follow(self, leader: int) -> tuple[float, float]:
        """Select the leader b, and put V⁻¹b in `solved`. Returns b's estimate and c(b)."""
        self.select(leader)
        mean, square = self.solve_for_selected()
        self.finish_solving()
        return mean, max(square, _LEAST_SQUARE)


@jitable
def paid(bandit: Bandit, arm: int, count: int) -> float:
    """Pull an arm so many times, and return the total of those rewards."""
    before = bandit.rewards[arm]
    bandit.pull(arm, count)
    return bandit.rewards[arm] - before


@jitable
def shift_ahead(bandit: Bandit, leader: int, mean: float, square: float, block: int) -> Interval:
    """Bounds on δ. The leader's estimate moves like a sample mean of 1/c(b) rewards."""
    ahead = bandit.mean_ahead(leader, mean / square, 1 / square, block)
    # Unlike a sample mean, an estimate can start outside the range of the rewards.
    return interval(min(ahead.lo - mean, 0.0), max(ahead.hi - mean, 0.0))


class LinearIndexLeaping(LinearLeaping, ArmEstimates):
    uses_best_mean: ClassVar[bool]

    def index_at(self, mean: Any, width: Any, best_mean: Any, log_det: Any, t: Any) -> Number:
        """The index of an action. The arguments are numbers, or all Intervals."""
        raise NotImplementedError

    def leap(self, bandit: Bandit, t: int, until: int) -> None:
        """A block grows while one arm keeps the lead, and halves until it is certain to hold."""
        block, leader = 1, -1
        while t < until and not bandit.abandoned():
            arm = int(self.choose(t))
            block = min(block + block // 4 + 1 if arm == leader else 1, until - t)
            while block >= _SHORTEST_BLOCK and not self.keeps_lead(bandit, arm, t, block):
                block //= 2
            count = block if block >= _SHORTEST_BLOCK else 1
            self.pull(bandit, arm, count)
            leader, t = arm, t + count

    def keeps_lead(self: Any, bandit: Bandit, leader: int, t: int, block: int) -> bool:
        """Whether the leader is certain to have the largest index in all rounds of the block."""
        mean, square = self.follow(leader)
        shift, growth = shift_ahead(bandit, leader, mean, square, block), block * square
        when = interval(t, t + block)
        log_det = interval(self.log_det, self.log_det + math.log1p(growth))
        own: Any = mean + shift

        lo = hi = 0.0
        for k in range(self.arms if self.uses_best_mean else 0):
            if k != leader:
                ahead = self.offset(k, mean, square, shift)
                lo, hi = max(lo, ahead.lo), max(hi, ahead.hi)
        best_mean = _beside(own, interval(lo, hi))

        width = interval(math.sqrt(square / (1 + growth)), math.sqrt(square))
        top = lift(self.index_at(_beside(own, lift(0.0)), width, best_mean, log_det, when))
        for k in range(self.arms):
            if k != leader:
                overlap, now = dot(self.actions, k, self.solved), self.squared_widths[k]
                later = max(now - overlap * (block / (1 + growth)) * overlap, 0.0)
                width = interval(math.sqrt(later), math.sqrt(now))
                estimate = _beside(own, self.offset(k, mean, square, shift))
                lead = top - self.index_at(estimate, width, best_mean, log_det, when)
                if lead.may_be_nan or not lead.lo > 0:
                    return False
        return True

    def offset(self, k: int, mean: float, square: float, shift: Any) -> Interval:
        """Bounds on arm k's estimate minus the leader's."""
        return self.estimates[k] - mean + (dot(self.actions, k, self.solved) / square - 1) * shift


@jitable
def _beside(leader: Interval, offset: Interval) -> Interval:
    """An estimate that is known to move with the leader's.

    Actions that are alike have estimates that move together. Separate bounds on the two would
    overlap long before the lead could change.
    """
    both = interval(leader.lo + offset.lo, leader.hi + offset.hi)
    return related(both, ESTIMATE, offset.lo, offset.hi)
