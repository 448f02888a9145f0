"""Arms that pay their first pulls from other means, and record their totals on a ladder of pulls.

The ladder holds the whole numbers that have at most `digits` binary digits after the leading 1.
With 0 digits these are the powers of two, and with 2 digits there are four in each doubling.
"""

from typing import Any, NamedTuple

import numpy as np

from regretlab_kernels.declarations import PerArm, PerRun
from regretlab_kernels.environment import Environment
from regretlab_kernels.jit import (
    ONE_BITS,
    Column,
    Number,
    any_lane,
    bits_of,
    first_lane,
    float_of,
    jitable,
    outlined,
    where,
)
from regretlab_kernels.parameters import cached
from regretlab_kernels.policy import Pull


class Tilt(NamedTuple):
    """One run's tilt, and the place for its totals on the ladder."""

    means: Column
    length: float  # the pulls of each arm that these means pay
    digits: int  # This is negative for arms that are never tilted.
    totals: Column  # shaped (run, arm, rung)
    rungs: int
    first: int  # the place of this run's first total


def ladder(digits: int) -> np.ndarray:
    """The pulls at each rung. A few of the lowest rungs are fractions, which no arm ever has."""
    return np.outer(2.0 ** np.arange(51), 1 + np.arange(2**digits) / 2**digits).ravel()


@jitable
def _spare_bits(digits: int) -> Any:
    """The bits of a float that are 0 on the ladder."""
    return np.uint64((1 << (52 - digits)) - 1)


@jitable
def rung_of(pulls: float, digits: int) -> int:
    """The highest rung that is not above this positive number."""
    return int(np.int64(bits_of(pulls) - ONE_BITS) >> (52 - digits))


@jitable
def next_on_ladder(pulls: float, digits: int) -> float:
    above = float_of((bits_of(pulls) | _spare_bits(digits)) + np.uint64(1))
    return max(above, pulls + 1)


@jitable
def record_total(tilt: Tilt, row: int, pulls: float, total: float) -> None:
    """`row` is an arm of the tilt's run. The arms of later runs follow."""
    rung = rung_of(pulls, tilt.digits)
    if rung < tilt.rungs:
        tilt.totals[tilt.first + row * tilt.rungs + rung] = total


class _Tiltable(Environment):
    """It is mixed into arms with fixed `true_means`. Its arrays are empty if they are not used."""

    given_means: np.ndarray  # shaped (run, arm). They replace the means that the runs draw.
    tilted_means: np.ndarray  # shaped (run, arm)
    tilt_lengths: np.ndarray
    ladder_totals: np.ndarray  # shaped (run, arm, rung)
    rungs: int
    digits: int

    paying_means: PerArm
    run: PerRun
    tilt_length: PerRun

    def start(self: Any, run: Any) -> None:
        self.start_untilted(run)
        self.run, is_tilted = run, len(self.tilt_lengths) > 0
        if is_tilted:
            self.tilt_length = self.tilt_lengths[run]
        for k in range(self.arms):
            if len(self.given_means):
                self.true_means[k] = self.given_means[run * self.arms + k]
            self.paying_means[k] = self.true_means[k]
            if is_tilted:
                self.paying_means[k] = self.tilted_means[run * self.arms + k]

    def tilt(self, run: int) -> Tilt:
        length, first = first_lane(True, self.tilt_length), run * self.arms * self.rungs
        return Tilt(self.paying_means, length, self.digits, self.ladder_totals, self.rungs, first)  # type: ignore[arg-type]

    def sample_reward(self, policy: Any, t: int, arm: Number) -> Number:
        return self.family.of_arm(arm).sample(self.rng, self.paying_means[arm])

    def count_pull(self: Any, arm: Number, reward: Number) -> Pull:
        pull = self.count_untilted(arm, reward)
        if self.rungs and any_lane(_is_on_ladder(pull.pulls, self.digits)):
            ended = pull.pulls == self.tilt_length
            if any_lane(ended):
                self.paying_means[arm] = where(ended, self.true_means[arm], self.paying_means[arm])
            _record_totals(self.tilt(0), self.run, pull)
        return pull


@jitable
def _is_on_ladder(pulls: Number, digits: int) -> Any:
    return float_of(bits_of(pulls) & ~_spare_bits(digits)) == pulls


@outlined
def _record_totals(tilt: Tilt, runs: Number, pull: Pull) -> None:
    """Record the lanes whose pull is on the ladder. `tilt` is that of run 0."""
    due = _is_on_ladder(pull.pulls, tilt.digits)
    while any_lane(due):
        run = first_lane(due, runs)
        row = int(run * len(tilt.means) + first_lane(due, pull.arm))
        record_total(tilt, row, first_lane(due, pull.pulls), first_lane(due, pull.rewards))
        due = due & (runs != run)


@cached
def tiltable(arms: type[Environment]) -> type[Environment]:
    methods = {"start_untilted": arms.start, "count_untilted": arms.count_pull}
    return type(f"Tiltable{arms.__name__}", (_Tiltable, arms), methods)
