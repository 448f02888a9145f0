"""What an environment is, and how a policy is told what happened in it."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from regretlab_kernels.declarations import Declared, Supplied
from regretlab_kernels.family import RewardFamily
from regretlab_kernels.jit import Column, Number, in_lane, jitable, outlined
from regretlab_kernels.policy import Policy, Pull
from regretlab_kernels.random.streams import Stream


class Extras(NamedTuple):
    """Where the runs that are played together put a checkpoint's extra records."""

    out: np.ndarray
    start: int  # of the first record
    stride: int  # from one record to the next
    wanted: int  # how many records
    runs: int


@jitable
def record_extra(extras: Extras, number: int, column: Column) -> None:
    if number < extras.wanted:
        copy_out(extras.out, extras.start + number * extras.stride, extras.runs, column)


@outlined
def copy_out(out: np.ndarray, start: int, lanes: int, column: Column) -> None:
    """Copy a column run by run, unless `out` is empty."""
    if len(out):
        for k in range(len(column)):
            for lane in range(lanes):
                out[start + lane * len(column) + k] = in_lane(column, k, lane)


class Environment(Declared):
    """Pays the rewards, and keeps the record of what happened.

    A policy cannot read its state, except for columns that the policy declares as `Revealed`.
    """

    # This is true if it draws nothing and ignores the policy.
    same_in_every_run: ClassVar[bool] = False
    means_move: ClassVar[bool] = False

    arms: Supplied[int]
    pulls: Supplied[Column]
    rewards: Supplied[Column]  # the total that each arm has paid to the policy
    rng: Supplied[Stream]  # All policies meet the same stream in the same run.
    family: Supplied[RewardFamily]

    def start(self, run: Number) -> None:
        """Prepare a run, which is numbered within its task. All state is 0 before this."""

    def move_means(self, t: int) -> bool:
        """Set the means of the round after t rounds. Returns whether they have moved."""
        return False

    def next_move(self, limit: int) -> int:
        """The round up to which the means stay as they are, or `limit` if that is earlier."""
        return limit

    def take_over(self, k: int, pulls: float, rewards: float) -> None:
        """Carry on from an arm's totals, which another kernel has played."""
        self.pulls[k], self.rewards[k] = pulls, rewards

    def begin_round(self, policy: Any, t: int) -> None:
        """Called before the policy chooses."""

    def sample_reward(self, policy: Any, t: int, arm: Number) -> Number:
        raise NotImplementedError

    def count_pull(self, arm: Number, reward: Number) -> Pull:
        count, total = self.pulls[arm] + 1, self.rewards[arm] + reward
        self.pulls[arm], self.rewards[arm] = count, total
        return Pull(arm, reward, count, total)

    def count_regret(self, arm: Number) -> None:
        """Called after each pull, for a regret that does not follow from the totals."""

    def record_extras(self, extras: Extras) -> None:
        """Called at each checkpoint."""

    def report(self) -> Column:
        """A value for each arm, which is recorded at each checkpoint with the pulls and rewards."""
        raise NotImplementedError

    @classmethod
    def for_policy(cls, policy: type[Policy], family: type[RewardFamily]) -> type["Environment"]:
        """The class that is compiled to play this policy."""
        return cls


class Feedback(Declared):
    """Stands between the driver and the policy. This one reports each reward at once.

    The subclasses in `feedback/` delay or forget rewards. They declare `pulls` and `rewards` as
    their own state, and the policy then sees those in place of the environment's.
    """

    arms: Supplied[int]
    environment: Supplied[Any]

    def choose(self, policy: Policy, t: int) -> Number:
        return policy.choose(t)

    def tell(self, policy: Policy, t: int, pull: Pull) -> None:
        policy.learn(t, pull)

    def told_reward(self, pull: Pull) -> Number:
        """What the latest call of `tell` has passed on as this pull's reward."""
        return pull.reward

    def record_extras(self, extras: Extras) -> None:
        """Called at each checkpoint."""
