"""What the engine hands to a driver, and how a driver fills in the results."""

from typing import Any, NamedTuple

import numpy as np

from regretlab_kernels import ABANDON
from regretlab_kernels.environment import Environment, Extras, Feedback, copy_out
from regretlab_kernels.jit import jitable, read_volatile
from regretlab_kernels.policy import Policy
from regretlab_kernels.random.streams import Key


class Values(NamedTuple):
    """The parameters and constants of each object, in the order of its class's `fields()`."""

    policy: tuple[Any, ...]
    assumed_family: tuple[Any, ...]
    environment: tuple[Any, ...]
    family: tuple[Any, ...]
    feedback: tuple[Any, ...] = ()


class Job(NamedTuple):
    """A range of runs, and the arrays that receive them. A driver sees each array flattened."""

    first_run: int
    runs: int
    arms: int
    checkpoints: np.ndarray  # the rounds after which the totals are recorded
    values: Values
    environment_key: Key
    policy_key: Key
    pulls: np.ndarray  # This and the next three are shaped (checkpoint, run, arm).
    rewards: np.ndarray
    reports: np.ndarray  # This and the next are left empty when they are not wanted.
    scores: np.ndarray
    extras: np.ndarray  # shaped (checkpoint, record, run, arm), with as many records as are wanted
    signals: np.ndarray


@jitable
def abandoned(job: Job) -> bool:
    return read_volatile(job.signals, ABANDON) != 0


@jitable
def record(
    job: Job, checkpoint: int, first: int, runs: int, environment: Environment, policy: Policy
) -> None:
    """Record a checkpoint of the runs that are played together, starting with run `first`."""
    start = (checkpoint * job.runs + first) * job.arms
    copy_out(job.pulls, start, runs, environment.pulls)
    copy_out(job.rewards, start, runs, environment.rewards)
    copy_out(job.reports, start, runs, environment.report())
    copy_out(job.scores, start, runs, policy.scores)


@jitable
def record_extras(
    job: Job, checkpoint: int, first: int, runs: int, environment: Environment, feedback: Feedback
) -> None:
    extras = extras_at(job, checkpoint, first, runs)
    environment.record_extras(extras)
    feedback.record_extras(extras)


@jitable
def extras_at(job: Job, checkpoint: int, first: int, runs: int) -> Extras:
    stride = job.runs * job.arms
    count = len(job.extras) // (len(job.checkpoints) * stride)
    return Extras(job.extras, checkpoint * count * stride + first * job.arms, stride, count, runs)
