"""Where a run's state lies in memory, and how a driver gets a seat and a backstage over it."""

from collections import namedtuple
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from regretlab_kernels.chance.streams import STATE_WORDS, Key, open_stream
from regretlab_kernels.job import Job
from regretlab_kernels.machine import Column, Number, columns, jitable, memo_over
from regretlab_kernels.protocol import Backstage, Names, Seat


class Room(NamedTuple):
    """The memory of the runs in play: one stretch for each group of Lanes."""

    groups: int
    floats: Column
    words: Column


@dataclass(frozen=True)
class Seating:
    notes: Names  # the policy's
    memos: Names = ()
    world_notes: Names = ()
    width: int = 0
    shared: bool = False  # all runs have the same state, and differ only in tallies and streams

    def room(self, arms: int, groups: int = 1) -> Room:
        lanes, state = max(self.width, 1), self._columns * arms + len(self.memos)
        floats = 2 * arms * lanes * groups + state if self.shared else state * lanes * groups
        words = 2 * STATE_WORDS * lanes * groups
        return Room(groups, _aligned(floats, np.float64), _aligned(words, np.uint64))

    @property
    def _columns(self) -> int:
        """An odd count, so that interleaved columns use the whole of a CPU's cache."""
        return (4 + len(self.notes) + len(self.world_notes)) | 1

    @cached_property
    def seater(self) -> Callable[..., tuple[Backstage, Seat]]:
        width, lanes, shared, count = self.width, max(self.width, 1), self.shared, self._columns
        state_width, memos = 0 if shared else width, len(self.memos)
        notes, world_notes, memo = _named(self.notes), _named(self.world_notes), _memo(self.memos)
        middle, end = 4 + len(self.notes), 4 + len(self.notes) + len(self.world_notes)

        @jitable
        def take_seats(job: Job, room: Room, group: int, own: Any) -> tuple[Backstage, Seat]:
            arms, streams = job.arms, group * 2 * STATE_WORDS * lanes
            dice, coins = columns(room.words, streams, STATE_WORDS, 2, width)
            if shared:
                start, size = 2 * arms * lanes * room.groups, count * arms
                state = columns(room.floats, start, arms, count, 0)
                tallies = columns(room.floats, 2 * arms * lanes * group, arms, 2, width)
            else:
                start, size = group * (count * arms + memos) * lanes, count * arms * lanes
                state = columns(room.floats, start, arms, count, width)
                tallies = state[:2]
            remembered = memo(columns(room.floats, start + size, memos, 1, state_width)[0])
            rules = job.tuned_horizon, job.sigma, job.settings, job.random_ties, len(job.scores) > 0
            seen = tallies[0], tallies[1], state[2], state[3], notes(*state[4:middle])
            stage = Backstage(job.world_settings, world_notes(*state[middle:end]), dice)
            return stage, Seat(arms, *rules, *seen, remembered, coins, own)

        return take_seats


@jitable
def clear(floats: Column) -> None:
    for place in range(len(floats)):
        floats[place] = 0.0


@jitable
def open_streams(stage: Backstage, seat: Seat, reward_key: Key, coin_key: Key, run: Number) -> None:
    open_stream(stage.dice, reward_key, run)
    open_stream(seat.coins, coin_key, run)


def _aligned(size: int, dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    raw: np.ndarray = np.zeros(size + 8, dtype)
    return raw[-raw.ctypes.data % 64 // 8 :][:size]


# One type for each set of names, so that policies share what they have compiled.
_named = cache(lambda names: namedtuple("Notes", names))
_memo = cache(memo_over)
