"""Ridge regression of the rewards on the pulled actions, which the linear policies share.

V = ridge·I + Σ x·xᵀ is kept as Uᵀ·D·U, where U is upper triangular with a unit diagonal and D is
diagonal. A pull updates the factors by Givens rotations without square roots (Gentleman, 1973).
Updating V⁻¹ itself would lose every digit on large features, or with a small ridge.
"""

import math

from regretlab_kernels.declarations import Matrix, PerArm, PerRun, Revealed, Supplied, Vector
from regretlab_kernels.jit import Buffer, Column, Number, any_lane, jitable, where
from regretlab_kernels.parameters import Spread
from regretlab_kernels.policy import Pull, TieRule

# A squared width that has shrunk by this factor has lost six digits, and is computed afresh.
_MOST_SHRINKING = 2.0**-20


class Regression(TieRule):
    symmetric = True
    uses_log_det = False

    ridge: Spread = 1.0

    actions: Revealed
    dimension: Supplied[int]
    contextual: Supplied[bool]

    factor: Matrix  # U, above its diagonal
    variances: Vector  # the diagonal of D⁻¹
    coefficients: Vector  # U·θ̂
    log_det: PerRun  # ln(det V / ridgeᵈ), if `uses_log_det`
    action: Vector  # the action that is being learnt from, or that others are compared with
    solved: Vector

    def start(self) -> None:
        for i in range(self.dimension):
            self.variances[i] = 1 / self.ridge

    def learn(self, t: int, pull: Pull) -> None:
        self.add(pull.arm, 1.0, pull.reward)

    def add(self, arm: Number, count: Number, total: Number) -> None:
        """Learn that so many pulls of an arm have paid this total. A count of 0 changes nothing."""
        self.select(arm)
        self.update_factors(count, total)

    def select(self, arm: Number) -> None:
        for i in range(self.dimension):
            self.action[i] = self.actions[arm, i]

    def update_factors(self, count: Number, total: Number) -> None:
        """Add the selected action to V. This overwrites it."""
        action, growth = self.action, 0.0  # det V grows by the factor 1 + growth.
        for i in range(self.dimension):
            part, before = action[i], 1 + growth
            weighted = part * self.variances[i]
            growth += count * part * weighted
            shrink = 1 / (1 + growth)
            kept, gain = where(count > 0, before * shrink, 1.0), weighted * shrink
            self.variances[i] *= kept
            for j in range(i + 1, self.dimension):
                old, given = self.factor[i, j], action[j]
                action[j] = rest = given - part * old
                self.factor[i, j] = _moved(old, kept, gain * count, given, rest)
            rest = total - count * part * self.coefficients[i]
            self.coefficients[i] = _moved(self.coefficients[i], kept, gain, total, rest)
            total = rest
        if self.uses_log_det:
            self.log_det += math.log1p(growth)

    def solve(self) -> tuple[Number, Number]:
        """Replace the vector x in `solved` by U⁻ᵀ·x. Returns x·θ̂ and xᵀV⁻¹x."""
        mean = square = 0.0
        for i in range(self.dimension):
            part = self.solved[i]
            for j in range(i):
                part -= self.factor[j, i] * self.solved[j]
            self.solved[i] = part
            mean += part * self.coefficients[i]
            square += part * part * self.variances[i]
        return mean, square

    def solve_for_arm(self, k: int) -> tuple[Number, Number]:
        for i in range(self.dimension):
            self.solved[i] = self.actions[k, i]
        return self.solve()

    def solve_for_selected(self) -> tuple[Number, Number]:
        for i in range(self.dimension):
            self.solved[i] = self.action[i]
        return self.solve()

    def solve_for_difference(self, k: int) -> tuple[Number, Number]:
        """`solve` for the selected action minus that of arm k."""
        for i in range(self.dimension):
            self.solved[i] = self.action[i] - self.actions[k, i]
        return self.solve()

    def finish_solving(self) -> None:
        """After `solve`, this leaves V⁻¹·x in `solved`."""
        for i in range(self.dimension):
            self.solved[i] *= self.variances[i]
        self.substitute_back(self.solved)

    def substitute_back(self, vector: Column) -> None:
        """Multiply a vector by U⁻¹, in place."""
        for i in range(self.dimension - 2, -1, -1):
            part = vector[i]
            for j in range(self.dimension - 1, i, -1):
                part -= self.factor[i, j] * vector[j]
            vector[i] = part


class ArmEstimates(Regression):
    """It also keeps each arm's estimate and squared width.

    On fixed actions, a pull changes these in about K·d operations, where solving takes K·d²/2.
    """

    estimates: PerArm
    squared_widths: PerArm
    least_trusted: PerArm  # A squared width below this is computed afresh.

    start_regression = Regression.start

    def start(self) -> None:
        self.start_regression()
        self.solve_for_all_arms()

    def solve_for_all_arms(self) -> None:
        for k in range(self.arms):
            self.estimates[k], square = self.solve_for_arm(k)
            self.squared_widths[k], self.least_trusted[k] = square, square * _MOST_SHRINKING

    def add(self, arm: Number, count: Number, total: Number) -> None:
        self.select(arm)
        imprecise = not self.contextual and self.update_arms(count, total)
        self.update_factors(count, total)
        for k in range(self.arms if imprecise else 0):
            stale = self.squared_widths[k] < self.least_trusted[k]
            if any_lane(stale):
                mean, square = self.solve_for_arm(k)
                self.estimates[k] = where(stale, mean, self.estimates[k])
                self.squared_widths[k] = where(stale, square, self.squared_widths[k])
                self.least_trusted[k] = where(
                    stale, square * _MOST_SHRINKING, self.least_trusted[k]
                )

    def update_arms(self, count: Number, total: Number) -> bool:
        """Apply pulls of the selected action. Returns whether some width has lost its precision."""
        mean, square = self.solve_for_selected()
        self.finish_solving()
        shrink = 1 / (1 + count * square)
        surprise, weight, room = (total - count * mean) * shrink, count * shrink, 0.0
        for k in range(self.arms):
            overlap = dot(self.actions, k, self.solved)
            self.estimates[k] += overlap * surprise
            self.squared_widths[k] = left = self.squared_widths[k] - overlap * weight * overlap
            room = min(room, left - self.least_trusted[k])
        return any_lane(room < 0)

    def largest_estimate(self) -> Number:
        best = -math.inf
        for k in range(self.arms):
            best = max(best, self.estimates[k])
        return best


@jitable
def dot(actions: Buffer, k: int, vector: Column) -> Number:
    """The product of arm k's action with a vector."""
    total = actions[k, 0] * vector[0]
    for i in range(1, len(vector)):
        total += actions[k, i] * vector[i]
    return total


@jitable
def _moved(old: Number, kept: Number, gain: Number, given: Number, rest: Number) -> Number:
    """One update in two forms. The first is precise for a large step. The second never drifts."""
    return where(kept < 0.25, kept * old + gain * given, old + gain * rest)
