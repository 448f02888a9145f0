"""The leap driver: it takes over a run's tallies, and has a leaper carry them to each horizon."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from regretlab_kernels.chance.streams import STATE_WORDS, Key
from regretlab_kernels.job import Job, abandoned, record, report_progress
from regretlab_kernels.leap.bandit import Bandit, GaussianBandit
from regretlab_kernels.machine import Column, flat
from regretlab_kernels.protocol import Leaper, World
from regretlab_kernels.seating import Room, Seating, clear, open_streams


class HandOver(NamedTuple):
    """Where stepping left the runs: at round 0, or after every first pull."""

    rounds: int
    pulls: Column  # shaped (run, arm), and unread if no round was stepped
    rewards: Column
    reward_key: Key  # new streams, for the rounds from here on
    coin_key: Key
    surprise: float


def workspace(leaper: Leaper, arms: int) -> tuple[Room, np.ndarray, np.ndarray]:
    memory, keys = np.zeros(leaper.memory_per_arm * arms), np.zeros(STATE_WORDS * arms, np.uint64)
    return Seating(leaper.notes).room(arms), memory, keys


def leaping(leaper: Leaper, world: World, bounded: bool) -> Callable[[Any], None]:
    start_world, start_leaper, advance = world.start, leaper.start, leaper.advance
    take_seats = Seating(leaper.notes).seater
    family: Any = Bandit if bounded else GaussianBandit

    def leap(arguments: tuple[Job, HandOver, Room, np.ndarray, np.ndarray]) -> None:
        job, handed, room, memory, keys = flat(arguments)
        stage, seat = take_seats(job, room, 0, None)
        bandit = family(
            seat.shown, job.sigma, stage.dice, handed.surprise, memory, keys, job.signals
        )

        for run in range(job.runs):
            clear(room.floats)
            open_streams(stage, seat, job.reward_key, job.coin_key, job.first_run + run)
            start_world(stage, seat)  # the means that stepping drew
            open_streams(stage, seat, handed.reward_key, handed.coin_key, job.first_run + run)
            played = handed.rounds
            for k in range(job.arms if played else 0):
                place = run * job.arms + k
                seat.pulls[k], seat.rewards[k] = handed.pulls[place], handed.rewards[place]
            start_leaper(seat, bandit)
            for row in range(len(job.horizons)):
                advance(seat, bandit, played, job.horizons[row])
                if abandoned(job.signals):
                    return
                played = job.horizons[row]
                record(job, row, run, 1, seat, seat.shown)
                report_progress(job, run + (row + 1) / len(job.horizons))

    return leap
