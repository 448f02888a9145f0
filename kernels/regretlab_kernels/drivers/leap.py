"""The leap driver. It takes over a run's totals, and has the policy leap to each checkpoint."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from regretlab_kernels import FRACTION_DONE
from regretlab_kernels.declarations import Shape
from regretlab_kernels.drivers.job import Job, abandoned, record, record_extras
from regretlab_kernels.drivers.layout import Layout, Workspace, clear, open_streams
from regretlab_kernels.jit import columns, constructor, flat
from regretlab_kernels.leap.bandit import Bandit
from regretlab_kernels.leap.tape import MEMORY_PER_TAPE, finish_tapes
from regretlab_kernels.random.streams import STATE_WORDS, Key


class HandOver(NamedTuple):
    """Where stepping left the runs: at round 0, or after every arm's first pull."""

    rounds: int
    pulls: np.ndarray  # This and the next are shaped (run, arm), or empty at round 0.
    rewards: np.ndarray
    extras: np.ndarray  # shaped (record, run, arm)
    environment_key: Key  # The leap draws from new streams.
    policy_key: Key
    log_risk: float
    work_left: np.ndarray  # for each run. A run stops early if it has none left.


def tape_memory(layout: Layout, arms: int) -> tuple[np.ndarray, np.ndarray]:
    """Each arm has two tapes: one for its tilted pulls, and one for the rest."""
    tapes = 2 * arms if getattr(layout.classes.policy, "reads_tapes", False) else 0
    return np.zeros(MEMORY_PER_TAPE * tapes), np.zeros(STATE_WORDS * tapes, np.uint64)


def leap_kernel(layout: Layout) -> Callable[[Any], None]:
    objects: Any = layout.objects
    hands_over_state = layout.hands_over_state
    make_bandit = constructor(Bandit, Bandit.state(Shape.SUPPLIED))

    def leap(arguments: tuple[Job, Workspace, HandOver, np.ndarray, np.ndarray]) -> None:
        job, workspace, handed, tapes, tape_keys = flat(arguments)
        environment, feedback, policy = objects(job, workspace, 0, None)
        arms = environment.family, environment.true_means, environment.pulls, environment.rewards
        shared = environment.rng, handed.log_risk

        for run in range(job.runs):
            number, played = job.first_run + run, handed.rounds
            clear(workspace)
            open_streams(environment, policy, job.environment_key, job.policy_key, number)
            environment.start(run)  # Random means come out as they did for stepping.
            policy.start()
            left = columns(handed.work_left, run, 1, 1, 0)[0]
            rest = environment.tilt(run), left, tapes, tape_keys, job.signals
            bandit = make_bandit((arms + shared + rest,))
            environment.move_means(played)
            open_streams(environment, policy, handed.environment_key, handed.policy_key, number)
            for k in range(job.arms if played else 0):
                place = run * job.arms + k
                environment.take_over(k, handed.pulls[place], handed.rewards[place])
            if hands_over_state and played:
                policy.take_over(handed.extras, run * job.arms, job.runs * job.arms)
            new_means = True
            for checkpoint in range(len(job.checkpoints)):
                while True:
                    if environment.move_means(played) or new_means:
                        policy.start_leaping(bandit)
                    until = environment.next_move(job.checkpoints[checkpoint])
                    policy.leap(bandit, played, until)
                    if abandoned(job):
                        return
                    played, new_means = until, False
                    if played == job.checkpoints[checkpoint]:
                        break
                record(job, checkpoint, run, 1, environment, policy)
                record_extras(job, checkpoint, run, 1, environment, feedback)
                job.signals[FRACTION_DONE] = (
                    run + (checkpoint + 1) / len(job.checkpoints)
                ) / job.runs
            finish_tapes(bandit)

    return leap
