"""Adversaries: each fixes a reward for every arm in every round."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from regretlab.catalogue.entries import Instance
from regretlab_kernels.environments import adversaries
from regretlab_kernels.parameters import MAX_ARMS, ArmCount, Probability


class Adversary(Instance):
    game = "adversarial"

    @property
    def size(self) -> int:
        return getattr(self, "arms", 2)

    @property
    def expected_rewards(self) -> Sequence[float]:
        """Means with the gaps that the arms have in every round. By default there are no gaps."""
        return (0.0,)


class CoinFlips(Adversary):
    """Independent Bernoulli rewards with the given `means`, or with mean 1/2 on each of `arms`
    arms. Regret is against the arm that did best in the run.
    """

    kind = "coin-flips"
    environment_class = adversaries.CoinFlips

    means: Annotated[tuple[Probability, ...], Field(min_length=2, max_length=MAX_ARMS)] | None = (
        None
    )
    arms: ArmCount | None = None

    @model_validator(mode="before")
    @classmethod
    def _two_arms_by_default(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given if given.get("means") is not None else {"arms": 2} | given

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.means is None) == (self.arms is None):
            raise ValueError("give either means or arms; means already fixes the number of arms")
        return self

    @property
    def size(self) -> int:
        return self.arms or len(self.means or ())

    @property
    def expected_rewards(self) -> Sequence[float]:
        return self.means or (0.5,) * self.size

    def environment_values(self, horizon: int) -> dict[str, Any]:
        return {"means": np.array(self.expected_rewards)}


class Predicting(Adversary):
    """Reward 0 for the arm that a copy of the policy picks, and 1 for the rest. The copy shares
    all state, and redraws only this round's random numbers.
    """

    kind = "predicting"
    environment_class = adversaries.Predicting

    arms: ArmCount = 2


class LeaderTrap(Adversary):
    """Two arms with rewards (1/2, 0), then (0, 1), (1, 0), (0, 1), …: the leader always loses."""

    kind = "leader-trap"
    environment_class = adversaries.LeaderTrap
    scripted = True


class Alternating(Adversary):
    """Bernoulli rewards. Arm 0 has mean 1 and the rest 1 − gap in even phases; in odd phases the
    means are gap and 0. Phase j = 0, 1, … lasts ⌈1.6ʲ⌉ rounds.
    """

    kind = "alternating"
    environment_class = adversaries.Alternating

    arms: ArmCount = 2
    gap: Probability

    @property
    def expected_rewards(self) -> Sequence[float]:
        return self.gap, 0.0

    def environment_values(self, horizon: int) -> dict[str, Any]:
        lengths = (-(-(8**phase) // 5**phase) for phase in range(75))  # 1.6⁷⁴ exceeds any horizon.
        starts = np.array(list(accumulate(lengths, initial=0)))
        return {"gap": self.gap, "phase_starts": starts, "best_arms": np.empty(0)}

    @property
    def puts_best_arm_first(self) -> bool:
        return True

    def with_best_arm_at(self, values: dict[str, Any], places: np.ndarray) -> dict[str, Any]:
        return values | {"best_arms": places.astype(float)}
