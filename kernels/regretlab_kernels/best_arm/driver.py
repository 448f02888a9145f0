"""The best-arm driver: blocks of passes over the live arms, with each arm's pulls drawn at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from regretlab_kernels.chance.flips import count_heads
from regretlab_kernels.job import Job, abandoned, record, report_progress
from regretlab_kernels.machine import Column, flat, jitable
from regretlab_kernels.policies.best_arm import NOTES, Review
from regretlab_kernels.protocol import Seat, World
from regretlab_kernels.seating import Room, Seating, clear, open_streams

_SEATING = Seating(NOTES)


def workspace(arms: int) -> tuple[Room, np.ndarray, np.ndarray]:
    return _SEATING.room(arms), np.zeros(2 * arms, np.uint64), np.zeros(arms, np.int64)


@jitable
def _pull(seat: Seat, dice: Column, spare: Column, arm: int, times: int) -> None:
    seat.pulls[arm] += times
    seat.rewards[arm] += count_heads(dice, times, seat.shown[arm], spare, arm)


def sampler(review: Review, world: World) -> Callable[[Any], None]:
    """The scores that it records are 1 for the live arms, so a run has stopped if one is left."""
    start_world, take_seats = world.start, _SEATING.seater

    def sample(arguments: tuple[Job, Room, np.ndarray, np.ndarray]) -> None:
        job, room, spare, live = flat(arguments)
        stage, seat = take_seats(job, room, 0, None)
        arms, horizons = job.arms, job.horizons

        for run in range(job.runs):
            clear(room.floats)
            for k in range(arms):
                live[k], spare[2 * k], spare[2 * k + 1] = k, 0, 0
            open_streams(stage, seat, job.reward_key, job.coin_key, job.first_run + run)
            start_world(stage, seat)
            count, blocks, passes, samples, done = arms, 0, 0, 0, 0
            count, block = review(seat, live, count, blocks, passes)
            for row in range(len(horizons)):
                while count > 1 and samples < horizons[row]:
                    if abandoned(job.signals):
                        return
                    # `done` of the block's pulls were made before an earlier horizon cut it short.
                    until = done + horizons[row] - samples
                    whole = float(block) * count <= until
                    until = block * count if whole else until
                    for place in range(count):
                        times, behind = block, count - 1 - place
                        if done or not whole:
                            times = (until + behind) // count - (done + behind) // count
                        _pull(seat, stage.dice, spare, live[place], times)
                    samples, done = samples + until - done, 0 if whole else until
                    if whole:
                        blocks, passes = blocks + 1, passes + block
                        count, block = review(seat, live, count, blocks, passes)
                for k in range(arms):
                    seat.scores[k] = 0.0
                for place in range(count):
                    seat.scores[live[place]] = 1.0
                record(job, row, run, 1, seat, seat.shown)
            report_progress(job, run + 1)

    return sample
