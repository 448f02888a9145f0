"""A cell is one instance with one policy, and a task is a range of a cell's runs."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from regretlab.catalogue.entries import Instance
from regretlab.catalogue.labels import LabelParts
from regretlab.catalogue.policies import PolicyEntry
from regretlab_kernels.parameters import BEST_ARM_GAMES, GameName

Method = Literal["auto", "step", "leap"]


class Preferences(NamedTuple):
    """What a pilot has learned: for some kinds of tilt, a factor on their even shares."""

    kinds: np.ndarray = np.empty(0, int)  # ascending
    factors: np.ndarray = np.empty(0)
    bands: np.ndarray | None = None  # the shares of the narrowed gaps between random means


@dataclass(frozen=True)
class Cell:
    instance: Instance
    policy: PolicyEntry
    instance_label: str
    policy_label: str
    horizons: tuple[int, ...]  # ascending, and already cut at the policy's max_horizon
    runs: int
    seed: int = 0
    method: Method = "auto"
    per_arm: bool = True
    label_parts: tuple[LabelParts, ...] = field(default=(LabelParts("", {}),) * 2, compare=False)
    tilted_runs: int | None = None  # the sweep's setting; None leaves the count to the engine
    tilted: bool = False  # whether `runs` and `horizons` are those of the cell's tilted runs
    pooled: bool = False  # whether its rows get the ratio that pools plain and tilted runs
    preferences: Preferences = field(default=Preferences(), compare=False)
    work_limit: int = 2**19  # the steps of each tilted run's leap. A pilot may raise it.

    def __str__(self) -> str:
        return f"{self.policy_label} on {self.instance_label}"

    @property
    def game(self) -> GameName:
        """The game whose regret the rows hold."""
        return self.policy.game if self.policy.game in BEST_ARM_GAMES else self.instance.game

    @property
    def is_stationary(self) -> bool:
        """Whether the means stay, and the policy learns every reward at once and for good."""
        return not (
            self.instance.means_move or self.instance.alters_feedback or self.policy.forgetting
        )

    @property
    def can_be_tilted(self) -> bool:
        """Whether the policy learns from its own pulls of fixed arms that have a likelihood."""
        policy, instance = self.policy.declared, self.instance
        learns = not (policy.ignores_rewards or policy.has_full_information())
        fixed = self.game == "stochastic" and not instance.means_move
        return learns and fixed and instance.family.defines("divergence")

    @property
    def hides_best_arm(self) -> bool:
        """Whether each run moves the best arm to a random place, so that no order is favoured."""
        return self.instance.puts_best_arm_first and not self.policy.is_symmetric

    @property
    def tuned(self) -> bool:
        """Whether each horizon is a run of its own, and not a checkpoint of one run."""
        return self.instance.tuned or self.policy.tuned


@dataclass(frozen=True)
class Task:
    """The unit of work, of saving and of distribution."""

    cell: Cell
    runs: range
    horizons: tuple[int, ...]  # the cell's horizons whose rows are wanted
