"""The wait from an idea to its result, and what plain Python adds to a round."""

import os
import subprocess
import sys
import time

import pytest

import regretlab
from bench.timing import STANDARD, bernoulli, best_of, saving, sweep

SIX = ["ucb1", "kl-ucb", "thompson", "moss", "epsilon-greedy", "exp3"]
INDEX = """
import math
def mine(mean, pulls, t):
    return mean + math.sqrt({} * math.log(t) / pulls)
"""
CLASS = """
import regretlab
@regretlab.python_policy
class mine:
    def choose(self, t):
        return int(t > {})
"""


def seconds_to_run(folder, policies, horizon, threads):
    """The whole command, with the kernel cache in this folder."""
    text = f"runs = 10\nhorizons = {horizon}\ntilted_runs = 0\npolicies = {policies}\n"
    text += 'instances = [{ kind = "bernoulli", means = [0.5, 0.4] }]\n'
    (folder / "sweep.toml").write_text(text)
    command = [sys.executable, "-m", "regretlab", "run", "sweep.toml", "--threads", str(threads)]
    command += ["--out", f"out-{time.monotonic_ns()}"]
    options = {"cwd": folder, "env": os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}}
    return best_of(lambda: subprocess.run(command, check=True, capture_output=True, **options), 1)


def test_cold_start_on_two_cores_over_one(tmp_path_factory, report):
    one, two = (seconds_to_run(tmp_path_factory.mktemp("cold"), SIX, 1000, n) for n in (1, 2))
    report(two / one, f"{two:.1f} s against {one:.1f} s, for six policies", at_most=0.65)


@pytest.mark.parametrize(
    ("source", "horizon"),
    [(INDEX, 1000), (INDEX, 10**9), (CLASS, 1000)],
    ids=["index", "leaping index", "plain Python"],
)
def test_an_edit_over_a_warm_start(source, horizon, tmp_path, report):
    seconds = []
    for constant in (2, 3, 3):
        (tmp_path / "mine.py").write_text(source.format(constant))
        seconds.append(seconds_to_run(tmp_path, ["mine.py:mine"], horizon, 2))
    report(seconds[1] / seconds[2], f"{seconds[1]:.1f} s against {seconds[2]:.1f} s")


@regretlab.python_policy
class Idle:
    def choose(self, t, rng):
        return 0

    def learn(self, arm, reward):
        pass


def test_microseconds_that_plain_python_adds_to_a_round(timed, report):
    seconds = timed(saving(sweep(bernoulli(STANDARD[2]), Idle, 10**4, 100)))
    report(seconds, "a million rounds of a class that does nothing", at_most=5)
