"""Models of when leaping pays and what it costs, fitted on one AVX2 core.

A hand-over round is part of what a row means: to change one is to raise its policy's `version`.
The costs only feed estimates, and can be refitted freely.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from regretlab.catalogue.stochastic_instances import Stochastic

_START_PER_ARM = 1e-5  # seconds


class Pace(NamedTuple):
    """How a kind of leaper fares, for each unit of an instance's hardness."""

    rounds_to_step: float
    seconds_to_settle: float  # in all, until the best arm stands out
    seconds_per_log: float  # and then for each factor e in T
    seconds_per_arm_round: float  # where it can skip nothing


INDEX = Pace(300, 3e-6, 0, 15e-9)
KL_INDEX = Pace(150, 13e-6, 0, 80e-9)
QUANTILE_INDEX = Pace(60, 55e-6, 0, 800e-9)
QUICK_INDEX = Pace(60, 2.5e-6, 0, 20e-9)
THINNING = Pace(50, 4.5e-6, 0.22e-6, 30e-9)


@dataclass(frozen=True)
class Learner:
    """A policy whose leaps are short until it has told the arms apart."""

    instance: Stochastic
    pace: Pace
    pulls_per_log: Callable[[float, float], float]  # (a bad arm's mean, the best) -> pulls / ln T

    def hand_over(self, horizon: int) -> float:
        if self.instance.tuned:
            return math.inf
        hardness, arms = self._hardness(horizon, 1), self.instance.size
        rounds = self.pace.rounds_to_step * (hardness + 30 * arms) * max(math.sqrt(2 / arms), 0.15)
        return rounds if math.isinf(rounds) else float(f"{rounds:.0e}")

    def seconds(self, start: float, horizon: int, runs: int) -> float:
        # A random instance costs what its closest calls cost, and more runs hold closer ones.
        rarities = range(runs.bit_length() if self.instance.random else 1)
        shares = [2.0 ** -min(rarity + 1, rarities[-1]) for rarity in rarities]
        return runs * sum(
            share * self._seconds(self._hardness(horizon, 2.0**-rarity), start, horizon)
            for rarity, share in zip(rarities, shares, strict=True)
        )

    def _seconds(self, hardness: float, start: float, horizon: int) -> float:
        pace, arms = self.pace, self.instance.size
        per_round = pace.seconds_per_arm_round * (arms + 1)
        if math.isinf(hardness):
            return per_round * (horizon - start)
        settling = pace.seconds_to_settle * (hardness + arms) * (1 + arms / 48)
        early, late = (settling * t / (t + settling / per_round) for t in (start, horizon))
        logs = math.log(max(horizon / max(start, pace.rounds_to_step * hardness, 1), 1))
        per_log = pace.seconds_per_log * hardness + 3e-6 * arms
        return _START_PER_ARM * arms + late - early + logs * per_log

    def _hardness(self, horizon: int, closeness: float) -> float:
        """The bad arms' pulls for each factor e in T. With equal best arms it is infinite."""
        best, *others = sorted(self.instance.typical_means(horizon, closeness), reverse=True)
        if others[0] == best:
            return math.inf
        pulls = {mean: self.pulls_per_log(mean, best) for mean in set(others)}
        return math.fsum(pulls[mean] for mean in others)


@dataclass(frozen=True)
class Scheduled:
    """A policy whose leaps cost the same on any means."""

    rounds_to_step: float
    seconds_to_start: float
    seconds_per_log: float = 0
    resumes: bool = True  # whether it can take over a run that was stepped

    def hand_over(self, horizon: int) -> float:
        if self.resumes:
            return self.rounds_to_step
        return math.inf if horizon <= self.rounds_to_step else 0

    def seconds(self, start: float, horizon: int, runs: int) -> float:
        logs = math.log(max(horizon / max(start, self.rounds_to_step), 1))
        return runs * (self.seconds_to_start + self.seconds_per_log * logs)
