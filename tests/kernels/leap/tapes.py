"""Reading the tapes that a leap would read, and stepping on those same rewards."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from regretlab.catalogue.entries import Instance
from regretlab.play.control import Control
from regretlab.play.kernels import Request
from regretlab.play.leaping import leap
from regretlab.play.stepping import step
from regretlab_kernels.environment import Environment
from regretlab_kernels.jit import Column, first_lane
from regretlab_kernels.leap.bandit import Leaping
from regretlab_kernels.leap.tape import load_tape, total_at
from tests.kernels.harness import entry_of

_THIS_FILE = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()


class _TapeReader(Leaping):
    name = "tape reader"
    reads_tapes = True

    def start_leaping(self, bandit):
        for k in range(self.arms):
            load_tape(bandit, k, 0.0, 0.0)

    def leap(self, bandit, t, until):
        for k in range(self.arms):
            bandit.rewards[k] = total_at(bandit, k, until)


class _Reader(entry_of(_TapeReader)):
    like: Any

    def seeding(self):
        return self.like.seeding()


class _Replaying(Environment):
    totals: Column

    def sample_reward(self, policy, t, arm):
        k, pulls = int(first_lane(True, arm)), int(first_lane(True, self.pulls[arm]))
        return self.totals[(pulls + 1) * self.arms + k] - self.rewards[arm]

    def report(self):
        return self.pulls


class _Replayed(Instance):
    totals: Any
    like: Any

    game = "adversarial"
    environment_class = _Replaying
    kernel = property(lambda self: f"replayed {_THIS_FILE}")
    family = property(lambda self: self.like.family)
    size = property(lambda self: self.like.size)

    def seeding(self):
        return {}


def read(cell, places, runs):
    """The totals after so many pulls, shaped (place, run, arm). Places may come in any order."""
    reading = replace(cell, policy=_Reader(like=cell.policy))
    return leap(Request(reading, runs, places, Control())).rewards


def step_on_tapes(cell, run):
    """The pulls of the step kernel, when each arm pays what is on its tape."""
    totals = read(cell, np.arange(cell.horizons[-1] + 1), range(run, run + 1))[:, 0].copy()
    replayed = replace(cell, instance=_Replayed(totals=totals, like=cell.instance))
    return step(replayed, range(1), cell.horizons, Control()).pulls[:, 0]
