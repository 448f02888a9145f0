"""The step driver: one loop that plays every round of any policy in any world."""

from collections.abc import Callable
from typing import Any

from regretlab_kernels.job import Job, abandoned, record, report_progress
from regretlab_kernels.machine import Column, Number, flat, foreseen, jitable, lane_numbers
from regretlab_kernels.protocol import Backstage, Policy, Pull, Seat, World
from regretlab_kernels.seating import Room, Seating, clear, open_streams

_ARMS_IN_CACHE, _MOST_SHARING = 32, 32
_ARM_ROUNDS_BETWEEN_LOOKS = 2_000


def _seating(policy: Policy, world: World, width: int) -> Seating:
    """A policy that sees every reward of a world that has no dice learns the same in every run."""
    shared = policy.full_information and world.same_in_every_run
    return Seating(policy.notes, policy.memos, world.notes, width, shared)


def room_for(policy: Policy, world: World, arms: int, width: int) -> Room:
    seating = _seating(policy, world, width)
    groups = min(_MOST_SHARING, 2**15 // arms) if seating.shared else _ARMS_IN_CACHE // arms
    return seating.room(arms, max(groups, 1) if width > 1 else 1)


def _round(policy: Policy, world: World, seating: Seating) -> Callable[..., Number]:
    """Several groups of Lanes take each round in turn. They are independent, so the CPU works on
    the next while the last waits for a division, and what depends on t alone is computed once.
    """
    choose, learn, digest = policy.choose, policy.learn, policy.digest
    deal, pay = world.deal, world.pay
    take_seats, shared = seating.seater, seating.shared
    guessing = seating.width == 1 and not policy.erratic

    @jitable
    def play_round(job: Job, room: Room, groups: int, own: Any, t: int, last_arm: Number) -> Number:
        for group in range(groups):
            stage, seat = take_seats(job, room, group, own)
            if not shared or group == 0:
                deal(stage, seat, t)
            arm = choose(seat, t)
            if guessing:
                arm = foreseen(arm, last_arm)
                last_arm = arm
            reward = pay(stage, seat, t, arm)
            count, total = seat.pulls[arm] + 1, seat.rewards[arm] + reward
            seat.pulls[arm], seat.rewards[arm] = count, total
            if not shared or group == groups - 1:
                learn(seat, t, Pull(arm, reward, count, total))
        for group in range(1 if shared else groups):
            digest(take_seats(job, room, group, own)[1], t)
        return last_arm

    return play_round


def stepper(policy: Policy, world: World, width: int) -> Callable[[Any], None]:
    """Build the loop for Lanes of this width."""
    start_policy, start_world, report = policy.start, world.start, world.report or _shown
    seating = _seating(policy, world, width)
    take_seats, play_round = seating.seater, _round(policy, world, seating)

    def step(arguments: tuple[Job, Room]) -> None:
        job, room = flat(arguments)
        stretch = _ARM_ROUNDS_BETWEEN_LOOKS // job.arms + 1
        for first in range(0, job.runs, room.groups * width):
            lanes = min(room.groups * width, job.runs - first)
            groups = 1 if width == 1 else (lanes + width - 1) // width
            clear(room.floats)
            for group in range(groups):
                stage, seat = take_seats(job, room, group, None)
                # Spare lanes repeat the last run.
                run = min(first + group * width + lane_numbers(seat.pulls[0]), job.runs - 1)
                open_streams(stage, seat, job.reward_key, job.coin_key, job.first_run + run)
                start_world(stage, seat)
                own, last_arm = start_policy(seat), 0 * run

            played = 0
            for row in range(len(job.horizons)):
                while played < job.horizons[row]:
                    if abandoned(job.signals):
                        return
                    until = min(played + stretch, job.horizons[row])
                    for t in range(played, until):
                        last_arm = play_round(job, room, groups, own, t, last_arm)
                    played = until
                    share = played / job.horizons[len(job.horizons) - 1]
                    report_progress(job, first + lanes * share)
                for group in range(groups):
                    stage, seat = take_seats(job, room, group, own)
                    start = first + group * width
                    record(job, row, start, min(width, job.runs - start), seat, report(stage, seat))

    return step


@jitable
def _shown(_: Backstage, seat: Seat) -> Column:
    return seat.shown
