"""The exact chance of a policy's choice, found by watching its random stream.

A choice that leaves the stream where it was is certain. A choice that moves the stream only in one
of the policy's methods that draw an arm, such as `argmax`, has the chance of that draw.
"""

import math
from typing import Any

from regretlab_kernels.declarations import PerRun
from regretlab_kernels.jit import Column, Mask, Number, any_lane, where
from regretlab_kernels.parameters import cached
from regretlab_kernels.policy import Policy
from regretlab_kernels.random.streams import uniform_from


class _Watched(Policy):
    can_share_state = False
    notes_chances = True

    is_redrawing: PerRun
    noted_chance: PerRun
    last_draw_start: PerRun  # This and the next are positions of the stream.
    last_draw_end: PerRun
    last_draw_arm: PerRun
    last_draw_chance: PerRun

    def choose_with_chance(self, feedback: Any, t: int) -> tuple[Number, Number, Mask]:
        """The arm, its chance or else NaN, and whether that chance is sure to be right."""
        start, self.noted_chance = self.stream_position(), math.nan
        arm = 0 * start + feedback.choose(self, t)
        end, noted = self.stream_position(), self.noted_chance
        drawn = (self.last_draw_start == start) & (self.last_draw_end == end)
        drawn &= self.last_draw_arm == arm
        certain = (start == end) & (not self.is_interpreted)  # Python has other generators.
        chance = where(certain, 1.0, where(drawn, self.last_draw_chance, math.nan))
        is_sure = (noted == noted) | certain | (drawn & self.returns_its_draw)
        return arm, where(noted == noted, noted, chance), is_sure

    def note_chance(self, chance: Number) -> None:
        self.noted_chance = chance

    def stream_position(self) -> Number:
        return uniform_from(self.rng[0])

    def note_draw(self, start: Number, arm: Number, chance: Number) -> None:
        end = self.stream_position()
        moved = start != end
        self.last_draw_start = where(moved, start, self.last_draw_start)
        self.last_draw_end = where(moved, end, self.last_draw_end)
        self.last_draw_arm = where(moved, arm, self.last_draw_arm)
        self.last_draw_chance = where(moved, chance, self.last_draw_chance)

    def argmax(self: Any, values: Column, best: Number) -> Number:
        start, tied = self.stream_position(), 0.0
        arm = self.unwatched_argmax(values, best)
        for k in range(self.arms):
            tied += values[k] == best
        self.note_draw(start, arm, 1 / tied)
        return arm

    def draw_arm(self: Any, weights: Column, total: Number) -> Number:
        start = self.stream_position()
        arm = self.unwatched_draw_arm(weights, total)
        self.note_draw(start, arm, weights[arm] / total)
        return arm

    def draw_between(self: Any, usual: Number, other: Number, chance: Number) -> Number:
        start = self.stream_position()
        arm = self.unwatched_draw_between(usual, other, chance)
        self.note_draw(start, arm, (arm == usual) * (1 - chance) + (arm == other) * chance)
        return arm

    def first_pull(self: Any, t: int) -> Number:
        start = self.stream_position()
        arm = self.unwatched_first_pull(t)
        self.note_draw(start, arm, 1 / (self.arms - t) if self.random_ties else 1.0)
        return arm


def _choose_or_predict(self: Any, t: int) -> Number:
    return self.predict(t) if any_lane(self.is_redrawing > 0) else self.unwatched_choose(t)


@cached
def watched(policy: type[Policy]) -> type[Policy]:
    """A subclass that makes the same choices, and also has `choose_with_chance`."""
    names = "choose", "argmax", "draw_arm", "draw_between", "first_pull"
    members = {f"unwatched_{name}": getattr(policy, name, None) for name in names}
    # Such a policy has state that the driver cannot restore, so it has to redraw on a copy.
    if policy.one_run_at_a_time and policy.predict is not Policy.predict:
        members["choose"] = _choose_or_predict
    return type(f"Watched{policy.__name__}", (_Watched, policy), members)
