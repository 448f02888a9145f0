"""What the engine hands to a driver, and how a driver fills it in."""

from typing import Any, NamedTuple

from regretlab_kernels import ABANDON, FRACTION_DONE
from regretlab_kernels.chance.streams import Key
from regretlab_kernels.machine import Column, in_lane, jitable, outlined, read_afresh
from regretlab_kernels.protocol import Seat


class Job(NamedTuple):
    """A range of runs, and the arrays that receive them. A driver sees each array `flat`."""

    first_run: int
    runs: int
    arms: int
    horizons: Column
    settings: Any  # the policy's
    world_settings: Any
    reward_key: Key
    coin_key: Key
    sigma: float
    tuned_horizon: float
    random_ties: bool
    pulls: Column  # this and the next three are shaped (horizon, run, arm)
    rewards: Column
    reports: Column  # the world's column; if empty, it is not recorded
    scores: Column  # likewise
    signals: Column


@jitable
def abandoned(signals: Column) -> bool:
    return read_afresh(signals, ABANDON) != 0


@jitable
def report_progress(job: Job, runs_done: float) -> None:
    job.signals[FRACTION_DONE] = runs_done / job.runs


@jitable
def record(job: Job, row: int, first: int, lanes: int, seat: Seat, report: Column) -> None:
    """Write down a checkpoint of the runs in these lanes."""
    start = (row * job.runs + first) * job.arms
    _copy(job.pulls, start, lanes, seat.pulls)
    _copy(job.rewards, start, lanes, seat.rewards)
    _copy(job.reports, start, lanes, report)
    _copy(job.scores, start, lanes, seat.scores)


@outlined
def _copy(out: Column, start: int, lanes: int, column: Column) -> None:
    if len(out):
        for k in range(len(column)):
            for lane in range(lanes):
                out[start + lane * len(column) + k] = in_lane(column, k, lane)
