"""The driver of eliminating policies. It draws all of an arm's pulls in a block at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from regretlab_kernels import FRACTION_DONE
from regretlab_kernels.drivers.job import Job, abandoned, record
from regretlab_kernels.drivers.layout import Layout, Workspace, clear, open_streams
from regretlab_kernels.family import RewardFamily
from regretlab_kernels.jit import flat, jitable
from regretlab_kernels.random.flips import count_heads


def elimination_memory(arms: int) -> tuple[np.ndarray, np.ndarray]:
    """Each arm's unused coin flips, and the list of live arms."""
    return np.zeros(2 * arms, np.uint64), np.zeros(arms, np.int64)


def _sum_sampler(family: type[RewardFamily]) -> Callable[..., float]:
    """The fastest way that the family offers to draw the sum of an arm's next rewards."""

    def by_words(job: Job, environment: Any, arm: int, count: int, spare: np.ndarray) -> float:
        return count_heads(environment.rng, count, environment.true_means[arm], spare, arm)

    def at_once(job: Job, environment: Any, arm: int, count: int, spare: np.ndarray) -> float:
        own, mean = environment.family.of_arm(arm), environment.true_means[arm]
        return own.sample_sum(environment.rng, float(count), mean) if count else 0.0

    def singly(job: Job, environment: Any, arm: int, count: int, spare: np.ndarray) -> float:
        own, mean, total = environment.family.of_arm(arm), environment.true_means[arm], 0.0
        while count and not abandoned(job):
            count, total = count - 1, total + own.sample(environment.rng, mean)
        return total

    chosen = by_words if family.binary else at_once if family.defines("sample_sum") else singly
    return jitable(chosen)


def elimination_kernel(layout: Layout) -> Callable[[Any], None]:
    """Return a kernel that records a score of 1 for each live arm, at each cap on the samples."""
    objects: Any = layout.objects
    sample_sum = _sum_sampler(layout.classes.family)

    def eliminate(arguments: tuple[Job, Workspace, np.ndarray, np.ndarray]) -> None:
        job, workspace, spare, live = flat(arguments)
        environment, _, policy = objects(job, workspace, 0, None)
        arms, caps = job.arms, job.checkpoints

        for run in range(job.runs):
            clear(workspace)
            for k in range(arms):
                live[k], spare[2 * k], spare[2 * k + 1] = k, 0, 0
            number = job.first_run + run
            open_streams(environment, policy, job.environment_key, job.policy_key, number)
            environment.start(run)
            count, blocks, passes, samples = arms, 0, 0, 0
            done = 0  # the pulls of this block that were made before a cap cut it short
            count, block = policy.review(live, count, blocks, passes)
            for checkpoint in range(len(caps)):
                while count > 1 and samples < caps[checkpoint]:
                    if abandoned(job):
                        return
                    until = done + caps[checkpoint] - samples
                    whole = float(block) * count <= until
                    until = block * count if whole else until
                    for place in range(count):
                        arm, times, behind = live[place], block, count - 1 - place
                        if done or not whole:
                            times = (until + behind) // count - (done + behind) // count
                        environment.pulls[arm] += times
                        environment.rewards[arm] += sample_sum(job, environment, arm, times, spare)
                    samples, done = samples + until - done, 0 if whole else until
                    if whole:
                        blocks, passes = blocks + 1, passes + block
                        count, block = policy.review(live, count, blocks, passes)
                for k in range(arms):
                    policy.scores[k] = 0.0
                for place in range(count):
                    policy.scores[live[place]] = 1.0
                record(job, checkpoint, run, 1, environment, policy)
            job.signals[FRACTION_DONE] = (run + 1) / job.runs

    return eliminate
