"""The step driver: one loop that plays every round of any policy in any environment."""

from collections.abc import Callable
from typing import Any

from regretlab_kernels import FRACTION_DONE
from regretlab_kernels.drivers.job import Job, abandoned, extras_at, record, record_extras
from regretlab_kernels.drivers.layout import Layout, Workspace, clear, open_streams
from regretlab_kernels.jit import (
    Number,
    borrowed,
    flat,
    jitable,
    keep_alive,
    lane_numbers,
    speculate,
)

_ARMS_IN_CACHE = 32  # The state of so many arms, summed over the groups, fits the fastest cache.
_MOST_GROUPS_SHARING = 32
_ARM_ROUNDS_BETWEEN_SIGNALS = 2_000


def group_count(layout: Layout, arms: int) -> int:
    """How many groups of runs take each round in turn.

    They are independent, so the CPU works on one while another waits for a division, and what
    depends only on t is computed once for them all.
    """
    groups = min(_MOST_GROUPS_SHARING, 2**15 // arms) if layout.shared else _ARMS_IN_CACHE // arms
    return max(groups, 1) if layout.width > 1 else 1


def _round_player(layout: Layout) -> Callable[..., Number]:
    objects, shared = layout.objects, layout.shared
    speculating = layout.width == 1 and layout.classes.policy.usually_repeats_arm

    @jitable
    def play_round(
        job: Job, workspace: Workspace, groups: int, custom_state: Any, t: int, last_arm: Number
    ) -> Number:
        for group in range(groups):
            environment, feedback, policy = objects(job, workspace, group, custom_state)
            if not shared or group == 0:
                environment.move_means(t)
                environment.begin_round(policy, t)
            arm = feedback.choose(policy, t)
            if speculating:
                arm = speculate(arm, last_arm)
                last_arm = arm
            pull = environment.count_pull(arm, environment.sample_reward(policy, t, arm))
            environment.count_regret(arm)
            if not shared or group == groups - 1:
                feedback.tell(policy, t, pull)
        for group in range(1 if shared else groups):
            objects(job, workspace, group, custom_state)[2].finish_round(t)
        return last_arm

    return play_round


def step_kernel(layout: Layout) -> Callable[[Any], None]:
    objects, width, play_round = layout.objects, layout.width, _round_player(layout)
    hands_over_state = layout.hands_over_state
    between_signals = 0 if layout.classes.policy.is_interpreted else _ARM_ROUNDS_BETWEEN_SIGNALS

    @jitable
    def runs_of(job: Job, first: int, example: Number) -> Number:
        """The run in each lane. Spare lanes repeat the last run."""
        return min(first + lane_numbers(example), job.runs - 1)

    def step(arguments: tuple[Job, Workspace]) -> None:
        job, workspace = flat(arguments)
        stretch = between_signals // job.arms + 1
        last_round = job.checkpoints[len(job.checkpoints) - 1]
        for first in range(0, job.runs, workspace.groups * width):
            count = min(workspace.groups * width, job.runs - first)
            groups = 1 if width == 1 else (count + width - 1) // width
            clear(workspace)
            for group in range(groups):
                environment, _, policy = objects(job, workspace, group, None)
                run = runs_of(job, first + group * width, environment.pulls[0])
                open_streams(
                    environment, policy, job.environment_key, job.policy_key, job.first_run + run
                )
                environment.start(run)
                started, last_arm = policy.start(), 0 * run

            custom_state, played = borrowed(started), 0
            for checkpoint in range(len(job.checkpoints)):
                while played < job.checkpoints[checkpoint]:
                    if abandoned(job):
                        return
                    until = min(played + stretch, job.checkpoints[checkpoint])
                    for t in range(played, until):
                        last_arm = play_round(job, workspace, groups, custom_state, t, last_arm)
                    played = until
                    job.signals[FRACTION_DONE] = (first + count * (played / last_round)) / job.runs
                for group in range(groups):
                    environment, feedback, policy = objects(job, workspace, group, None)
                    start = first + group * width
                    runs = min(width, job.runs - start)
                    record(job, checkpoint, start, runs, environment, policy)
                    if hands_over_state:
                        policy.record_state(extras_at(job, checkpoint, start, runs))  # type: ignore[attr-defined]
                    record_extras(job, checkpoint, start, runs, environment, feedback)
            keep_alive(started)

    return step
