"""The driver of best-arm policies that play round by round.

Runs stop at very different rounds, and a group of lanes costs the same however few of its runs are
left. So many groups are played up to the same round, and the runs that are left are then packed
into fewer groups. A run takes its state and random streams along, so this changes no result.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from regretlab_kernels import FRACTION_DONE
from regretlab_kernels.drivers import step
from regretlab_kernels.drivers.job import Job, abandoned
from regretlab_kernels.drivers.layout import Layout, Workspace, clear, open_streams
from regretlab_kernels.jit import (
    any_lane,
    columns,
    flat,
    in_lane,
    jitable,
    lane_numbers,
    outlined,
    where,
)

_NONE = -1  # in place of a run or an arm
_MOST_GROUPS, _MOST_ARMS_IN_GROUPS = 128, 4096
_ARM_ROUNDS_BETWEEN_SIGNALS = 1024


class Slots(NamedTuple):
    """Where the runs in progress are. A slot is a lane, numbered through all the groups."""

    runs: np.ndarray  # the run in each slot
    sizes: np.ndarray  # the runs in each group
    named: np.ndarray  # the arm that each lane of one group names
    interleaved: int  # the number of groups that take each round in turn, as in the step driver
    own_scores: bool  # Record the policy's own scores, for a trace.


def group_count(layout: Layout, arms: int, runs: int) -> int:
    """Count a workspace's groups. The last group is spare, and holds copies of runs that stop."""
    if layout.classes.policy.buffers():  # Each run may then need much memory.
        return step.group_count(layout, arms) + 1
    return max(min(-(-runs // layout.width), _MOST_GROUPS, _MOST_ARMS_IN_GROUPS // arms), 1) + 1


def empty_slots(layout: Layout, arms: int, own_scores: bool) -> Slots:
    runs, sizes = np.zeros(_MOST_GROUPS * layout.width, np.int64), np.zeros(_MOST_GROUPS, np.int64)
    return Slots(runs, sizes, np.zeros(layout.width), step.group_count(layout, arms), own_scores)


def stopping_kernel(layout: Layout) -> Callable[[Any], None]:
    """Return a kernel whose checkpoints are caps on the samples, or budgets.

    The kernel records a score of 1 for the named arm, or for every arm while none is named.
    """
    objects: Any = layout.objects
    width, fixed_budget = layout.width, layout.classes.policy.game == "fixed-budget"

    @jitable
    def move_lanes(memory: Any, groups: int, source: int, target: int, moving: Any) -> None:
        """Copy a slot to the `moving` lanes of a group, whose memory is a series of rows."""
        size = len(memory) // groups
        old = columns(memory, source // width * size, size // width, 1, width)[0]
        new = columns(memory, target * size, size // width, 1, width)[0]
        for row in range(len(new)):
            new[row] = where(moving, in_lane(old, row, source % width), new[row])

    @outlined
    def copy_slot(workspace: Workspace, source: int, group: int, moving: Any) -> None:
        move_lanes(workspace.state, workspace.groups, source, group, moving)
        move_lanes(workspace.streams, workspace.groups, source, group, moving)

    @jitable
    def named_arms(slots: Slots) -> Any:
        return columns(slots.named, 0, 1, 1, width)[0]

    @outlined
    def name_arms(job: Job, workspace: Workspace, slots: Slots, group: int, t: int) -> None:
        """Call `recommend` on a copy of the lanes that stop, so that no other lane is changed."""
        spare, named = workspace.groups - 1, named_arms(slots)
        lanes, filled = lane_numbers(named[0]), 0
        for lane in range(width):
            if slots.named[lane] != _NONE:
                copy_slot(workspace, group * width + lane, spare, lanes >= filled)
                filled = lane + 1
        arm = objects(job, workspace, spare, None)[2].recommend(t)
        named[0] = where(named[0] == _NONE, _NONE, arm)

    @outlined
    def record(job: Job, workspace: Workspace, slots: Slots, slot: int, checkpoint: int) -> None:
        environment, _, policy = objects(job, workspace, slot // width, None)
        start, lane = (checkpoint * job.runs + slots.runs[slot]) * job.arms, slot % width
        for k in range(job.arms):
            job.pulls[start + k] = in_lane(environment.pulls, k, lane)
            job.rewards[start + k] = in_lane(environment.rewards, k, lane)
            if len(job.reports):
                job.reports[start + k] = in_lane(environment.report(), k, lane)
            is_live = (slots.named[lane] == _NONE) | (slots.named[lane] == k)
            score = in_lane(policy.scores, k, lane)
            job.scores[start + k] = where(slots.own_scores, score, is_live)

    @outlined
    def finish_runs(
        job: Job, workspace: Workspace, slots: Slots, group: int, t: int, checkpoint: int
    ) -> None:
        """Record the runs that stop, at this checkpoint and all later ones.

        Their lanes then repeat a run that goes on, so that no policy plays past its stop.
        """
        name_arms(job, workspace, slots, group, t)
        for slot in range(group * width, (group + 1) * width):
            if slots.runs[slot] != _NONE and slots.named[slot % width] != _NONE:
                for later in range(checkpoint, len(job.checkpoints)):
                    record(job, workspace, slots, slot, later)
                slots.runs[slot], slots.sizes[group] = _NONE, slots.sizes[group] - 1
        if slots.sizes[group]:
            going_on = _first_taken(slots.runs, group * width)
            copy_slot(workspace, going_on, group, named_arms(slots)[0] != _NONE)

    @jitable
    def play_round(
        job: Job, workspace: Workspace, slots: Slots, first: int, last: int, t: int, checkpoint: int
    ) -> None:
        for group in range(first, last):
            if slots.sizes[group]:
                environment, feedback, policy = objects(job, workspace, group, None)
                environment.begin_round(policy, t)
                arm = feedback.choose(policy, t)
                pull = environment.count_pull(arm, environment.sample_reward(policy, t, arm))
                feedback.tell(policy, t, pull)
        for group in range(first, last):
            if slots.sizes[group]:
                policy = objects(job, workspace, group, None)[2]
                policy.finish_round(t)
                stopping = policy.should_stop(t + 1)
                if any_lane(stopping):
                    named_arms(slots)[0] = where(stopping, 0.0, _NONE)
                    finish_runs(job, workspace, slots, group, t + 1, checkpoint)

    @outlined
    def pack(workspace: Workspace, slots: Slots, groups: int) -> tuple[int, int]:
        """Move the last runs to the first free slots. Returns the runs and groups that are left."""
        left, free, lanes = 0, 0, lane_numbers(named_arms(slots)[0])
        for group in range(groups):
            left += slots.sizes[group]
        needed = (left + width - 1) // width
        for slot in range(needed * width, groups * width):
            if slots.runs[slot] != _NONE:
                while slots.runs[free] != _NONE:
                    free += 1
                group = free // width  # The first run in an empty group fills all of its lanes.
                copy_slot(
                    workspace, slot, group, (lanes == free % width) | (slots.sizes[group] == 0)
                )
                slots.runs[free], slots.runs[slot] = slots.runs[slot], _NONE
                slots.sizes[group] += 1
        return left, needed

    @outlined
    def start(job: Job, workspace: Workspace, slots: Slots, first: int, count: int) -> None:
        clear(workspace)
        for group in range((count + width - 1) // width):
            environment, _, policy = objects(job, workspace, group, None)
            run = min(first + group * width + lane_numbers(environment.pulls[0]), job.runs - 1)
            number = job.first_run + run
            open_streams(environment, policy, job.environment_key, job.policy_key, number)
            environment.start(run)
            policy.start()
            slots.sizes[group] = min(count - group * width, width)
        for slot in range(len(slots.runs)):
            slots.runs[slot] = first + slot if slot < count else _NONE

    @outlined
    def record_group(
        job: Job, workspace: Workspace, slots: Slots, group: int, checkpoint: int
    ) -> None:
        """Record the runs that have not stopped. With a fixed budget, they name an arm now."""
        naming = fixed_budget & (not slots.own_scores)
        named_arms(slots)[0] = where(naming, 0.0, _NONE)
        if naming:
            name_arms(job, workspace, slots, group, job.checkpoints[checkpoint])
        for slot in range(group * width, (group + 1) * width):
            if slots.runs[slot] != _NONE:
                record(job, workspace, slots, slot, checkpoint)

    def play_to_stop(arguments: tuple[Job, Workspace, Slots]) -> None:
        job, workspace, slots = flat(arguments)
        caps, capacity = job.checkpoints, (workspace.groups - 1) * width
        longest = _ARM_ROUNDS_BETWEEN_SIGNALS // job.arms + 1
        for first in range(0, job.runs, capacity):
            count = min(capacity, job.runs - first)
            start(job, workspace, slots, first, count)
            played, groups = 0, (count + width - 1) // width
            for checkpoint in range(len(caps)):
                while groups and played < caps[checkpoint]:
                    until = min(played + min(played // 16 + 8, longest), caps[checkpoint])
                    for low in range(0, groups, slots.interleaved):
                        if abandoned(job):
                            return
                        high = min(low + slots.interleaved, groups)
                        for t in range(played, until):
                            play_round(job, workspace, slots, low, high, t, checkpoint)
                    played = until
                    left, groups = pack(workspace, slots, groups)
                    done = count - left * (1 - played / caps[len(caps) - 1])
                    job.signals[FRACTION_DONE] = (first + done) / job.runs
                for group in range(groups):
                    record_group(job, workspace, slots, group, checkpoint)

    return play_to_stop


@jitable
def _first_taken(runs: Any, slot: int) -> int:
    while runs[slot] == _NONE:
        slot += 1
    return slot
