"""Rewards that are told after a delay, or in batches."""

from typing import Any

from regretlab_kernels.declarations import History, constant
from regretlab_kernels.feedback.totals import Told
from regretlab_kernels.jit import Number
from regretlab_kernels.policy import Pull


def ring_size(delay: int, batch: int) -> int:
    """A power of two, so that finding a round's slot takes no division."""
    return 1 << (delay + batch - 1).bit_length()


class Late(Told):
    """Holds rewards back in a ring. It can be mixed in before any subclass of `Told`."""

    delay: int
    batch: int
    last_slot: int = constant(lambda delay, batch: ring_size(delay, batch) - 1)

    waiting_arms: History
    waiting_rewards: History

    def rounds_told(self, t: int) -> int:
        if self.batch == 1:
            return max(t - self.delay, 0)
        return max(t - t % self.batch - self.delay, 0)

    def tell(self, policy: Any, t: int, pull: Pull) -> None:
        self.hold(policy, t & self.last_slot, pull)
        stop = t + 1 - self.delay if self.batch == 1 or (t + 1) % self.batch == 0 else 0
        for played in range(max(stop - self.batch, 0), stop):
            self.release(policy, t, played & self.last_slot)
        policy.finish_late_round(t, pull.arm, stop > 0)

    def hold(self, policy: Any, slot: int, pull: Pull) -> None:
        self.waiting_arms[slot], self.waiting_rewards[slot] = pull.arm, pull.reward

    def release(self, policy: Any, t: int, slot: int) -> None:
        self.take(policy, t, self.waiting_arms[slot], self.waiting_rewards[slot])

    def rank(self, k: int) -> Number:
        return self.environment.pulls[k]


class LateLearning(Late):
    """For a policy with its own state, which learns from each reward as it is told.

    While it learns, it has the note that it made at the pull, and the arm has the pulled action.
    """

    waiting_notes: History
    waiting_actions: History  # the features of each slot's action, if the actions change

    def add(self, policy: Any, t: int, arm: Number, reward: Number) -> None:
        pulls, total = self.add_to_arm(arm, reward)
        policy.learn(t, Pull(arm, reward, pulls, total))
        policy.finish_learning(t)

    def held_features(self) -> int:
        return self.environment.dimension if self.environment.means_move else 0

    def hold(self, policy: Any, slot: int, pull: Pull) -> None:
        self.waiting_arms[slot], self.waiting_rewards[slot] = pull.arm, pull.reward
        self.waiting_notes[slot], count = policy.note_at_pull(pull.arm), self.held_features()
        for i in range(count):
            self.waiting_actions[slot * count + i] = self.environment.actions[pull.arm, i]

    def release(self, policy: Any, t: int, slot: int) -> None:
        policy.recall_note(self.waiting_notes[slot])
        self.swap_action(slot)
        self.take(policy, t, self.waiting_arms[slot], self.waiting_rewards[slot])
        self.swap_action(slot)

    def swap_action(self, slot: int) -> None:
        actions, arm = self.environment.actions, self.waiting_arms[slot]
        count = self.held_features()
        for i in range(count):
            held = self.waiting_actions[slot * count + i]
            self.waiting_actions[slot * count + i], actions[arm, i] = actions[arm, i], held
