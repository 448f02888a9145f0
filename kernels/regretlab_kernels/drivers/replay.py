"""The driver that plays runs again with a checkpoint after every round, and notes each pull.

The job's checkpoints are the first stretch of rounds. Whenever their arrays are full, the driver
calls back into Python, and then fills the arrays again with the next stretch.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from regretlab_kernels import FRACTION_DONE
from regretlab_kernels.drivers.job import Job, abandoned, record, record_extras
from regretlab_kernels.drivers.layout import Layout, Workspace, clear, open_streams
from regretlab_kernels.environment import copy_out
from regretlab_kernels.jit import (
    Number,
    any_lane,
    bits_of,
    borrowed,
    columns,
    flat,
    jitable,
    keep_alive,
    lane_numbers,
    outlined,
    where,
)
from regretlab_kernels.random.streams import Key, mix, open_stream

NOTED = ("arm", "reward", "told_reward", "propensity")


class Log(NamedTuple):
    last_round: int
    redraws: int
    redraw_key: Key
    # It is shaped (checkpoint, run, value). NOTED is followed by the pulled action, and then by
    # all the actions if there is room for them.
    pulls: np.ndarray


class GroupMemory(NamedTuple):
    """Memory for one group of runs."""

    noted: Any  # the latest round's values for `Log.pulls`
    counts: Any  # of each arm in the latest round's redraws
    state: Any  # This and the next two are copies of the workspace's.
    features: Any
    streams: Any


Arguments = tuple[Job, Workspace, Log, GroupMemory]


def replay_kernel(layout: Layout) -> Callable[[Any], None]:
    """The policy's class must be `watched`, and the workspace must hold one group."""
    objects: Any = layout.objects
    width, first_feature = layout.width, len(NOTED)

    @jitable
    def as_column(memory: Any) -> Any:
        return columns(memory, 0, len(memory) // width, 1, width)[0]

    @outlined
    def redraw(given: Arguments, custom_state: Any, run: Number, t: int) -> tuple[int, Number]:
        """Let the policy choose with other random numbers, and leave no trace of that.

        Returns how often it chose, and how many of those choices had no exact chance.
        """
        job, workspace, log, scratch = given
        _, feedback, policy = objects(job, workspace, 0, custom_state)
        counts, key = as_column(scratch.counts), log.redraw_key
        for k in range(job.arms):
            counts[k] = 0.0
        _copy(workspace.state, scratch.state)
        _copy(workspace.features, scratch.features)
        _copy(workspace.streams, scratch.streams)
        # With a stream for each round, a run's estimates do not depend on the other runs.
        open_stream(policy.rng, (mix(key[0], bits_of(float(t))), key[1], key[2], key[3]), run)
        done, inexact, going_on = 0, 0 * run, True
        while going_on and done < log.redraws:
            policy.is_redrawing = 1.0
            arm, chance, is_sure = policy.choose_with_chance(feedback, t)
            _copy(scratch.state, workspace.state)
            _copy(scratch.features, workspace.features)
            counts[arm] += 1
            done, inexact = done + 1, inexact + (chance != chance)
            going_on = any_lane(~is_sure) and not abandoned(job)
        _copy(scratch.streams, workspace.streams)
        return done, inexact

    @jitable
    def play_round(given: Arguments, custom_state: Any, run: Number, t: int) -> None:
        job, workspace, log, scratch = given
        environment, feedback, policy = objects(job, workspace, 0, custom_state)
        environment.move_means(t)
        environment.begin_round(policy, t)
        done, inexact = 0, 0 * run
        if log.redraws and t + 1 >= job.checkpoints[0]:
            done, inexact = redraw(given, custom_state, run, t)
        arm, chance, is_sure = policy.choose_with_chance(feedback, t)
        pull = environment.count_pull(arm, environment.sample_reward(policy, t, arm))
        environment.count_regret(arm)
        feedback.tell(policy, t, pull)
        policy.finish_round(t)

        # A policy may return another arm than it drew, so its chance counts only if every redraw
        # had one too. A missing chance is NaN, which is not equal to itself.
        is_exact = is_sure | ((chance == chance) & (inexact == 0) & (done > 0))
        hits = as_column(scratch.counts)[arm]
        estimate = (hits + 1) / (done + 1 if done else math.nan)
        noted = as_column(scratch.noted)
        noted[0], noted[1], noted[2] = arm, pull.reward, feedback.told_reward(pull)
        noted[3], d = where(is_exact, chance, estimate), environment.dimension
        for i in range(d):
            noted[first_feature + i] = environment.actions[arm, i]
        for place in range(len(noted) - first_feature - d):
            noted[first_feature + d + place] = environment.actions[place // d, place % d]

    def replay(arguments: tuple[Job, Workspace, Log, Callable[[int], int]]) -> None:
        job, workspace, log, take_stretch = flat(arguments)
        noted_count = len(log.pulls) // (len(job.checkpoints) * job.runs)
        memory = GroupMemory(
            np.zeros(noted_count * width),
            np.zeros(job.arms * width),
            np.zeros(len(workspace.state)),
            np.zeros(len(workspace.features)),
            np.zeros(len(workspace.streams), np.uint64),
        )
        scratch = flat(memory)
        for first in range(0, job.runs, width):
            clear(workspace)
            environment, feedback, policy = objects(job, workspace, 0, None)
            run = min(first + lane_numbers(environment.pulls[0]), job.runs - 1)
            number, runs = job.first_run + run, min(width, job.runs - first)
            open_streams(environment, policy, job.environment_key, job.policy_key, number)
            environment.start(run)
            started = policy.start()
            custom_state, filled = borrowed(started), 0
            for played in range(log.last_round + 1):
                if abandoned(job):
                    return
                if played:
                    play_round((job, workspace, log, scratch), custom_state, number, played - 1)
                    job.signals[FRACTION_DONE] = (first + runs * played / log.last_round) / job.runs
                if played >= job.checkpoints[0]:
                    record(job, filled, first, runs, environment, policy)
                    if len(job.extras):
                        record_extras(job, filled, first, runs, environment, feedback)
                    place = (filled * job.runs + first) * noted_count
                    copy_out(log.pulls, place, runs, as_column(scratch.noted))
                    filled += 1
                is_full = filled == len(job.checkpoints) or played == log.last_round
                if is_full and first + runs == job.runs:
                    if not take_stretch(filled):
                        return
                    filled = 0
            keep_alive(started)
        keep_alive(memory)

    return replay


@jitable
def _copy(source: Any, target: Any) -> None:
    for place in range(len(source)):
        target[place] = source[place]
