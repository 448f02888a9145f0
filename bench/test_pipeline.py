"""All that surrounds the kernels: starting, threads, a cluster, writing and reading."""

import os
import subprocess
import sys
import tempfile

import pyarrow.parquet as pq
import pytest

import regretlab
from bench.timing import STANDARD, bernoulli, best_of, saving, sweep
from regretlab.catalogue.cell import Task
from regretlab.play.control import Control
from regretlab.play.stepping import step
from regretlab.running.pilot import Pilot
from regretlab.sweep.grid import Grid

TWO_ARMS = bernoulli(STANDARD[2])
FIVE_HORIZONS = [10, 30, 100, 300, 1000]


def python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)


def start(policy, horizon, cold):
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/tiny.toml", "w") as file:
            file.write("tilted_runs = 0\n")
            file.write(f'runs = 10\nhorizons = {horizon}\npolicies = ["{policy}"]\n')
            file.write('[[instances]]\nkind = "bernoulli"\nmeans = [0.5, 0.4]\n')
        cache = {"NUMBA_CACHE_DIR": f"{folder}/cache"} if cold else {}
        python("-m", "regretlab", "run", file.name, "--out", f"{folder}/out", **cache)


@pytest.mark.parametrize("cache", ["warm", "cold"])
@pytest.mark.parametrize("horizon", [100, 10**12])
@pytest.mark.parametrize("policy", ["ucb1", "kl-ucb", "thompson"])
def test_start_over_importing_numba_and_pyarrow(policy, horizon, cache, timed, report):
    imports, cold = best_of(lambda: python("-c", "import numba, pyarrow.parquet")), cache == "cold"
    ours = timed(lambda: start(policy, horizon, cold), rounds=1 if cold else 3, warm=not cold)
    report(ours / imports, f"{ours:.2f} s against {imports:.2f} s", at_most=15 if cold else 3)


@pytest.mark.parametrize("policy", ["ucb1", "thompson"])
def test_speed_of_two_threads_over_one(policy, timed, report):
    given = sweep(TWO_ARMS, policy, 10**4, 10**5 if policy == "ucb1" else 10**4)
    report(best_of(saving(given)) / timed(saving(given, threads=2)), "", 1.8)


def test_a_million_runs_over_the_kernel_alone(one_core, timed, report):
    given = sweep(TWO_ARMS, "ucb1", FIVE_HORIZONS, 10**6)
    (cell,) = Grid(regretlab.Sweep.of(given)).cells()
    kernel = best_of(lambda: step(cell, range(10**5), cell.horizons, Control())) * 10
    ours = timed(saving(given))
    report(ours / kernel, f"{ours:.2f} s against {kernel:.2f} s", at_most=1.6)


PILOTED = {
    "steps": sweep(TWO_ARMS, "ucb1", 10**5, 3000),
    "leaps": sweep(TWO_ARMS, "ucb1", 10**12, 1000, "auto"),
    "2,000 cells": sweep(
        {"kind": "bernoulli", "gap": [k / 5000 for k in range(2000)]}, "ucb1", 1000, 64
    ),
}


@pytest.mark.parametrize("name", PILOTED)
def test_the_pilot_over_a_short_sweep(name, one_core, timed, report):
    cells = Grid(regretlab.Sweep.of(PILOTED[name])).cells()
    tasks = [Task(cell, range(cell.runs), cell.horizons) for cell in cells]
    whole = timed(saving(PILOTED[name]), rounds=1)
    report(best_of(lambda: Pilot().costs(tasks)) / whole, f"of {whole:.2f} s", at_most=0.1)


@pytest.fixture(scope="module")
def hundred_million_rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    given = sweep(TWO_ARMS, "ucb1", list(range(20, 220, 20)), 10**7)
    regretlab.run(given, folder, quiet=True)
    return folder


@pytest.mark.parametrize("reader", ["summary", "slope"])
def test_reading_1e8_rows_over_pyarrow(reader, hundred_million_rows, timed, report):
    columns = ["regret", "pulls", "rewards"]  # The arms' luck needs the last two.
    theirs = best_of(lambda: pq.read_table(hundred_million_rows / "runs", columns=columns), 2)
    ours = timed(getattr(regretlab.load(hundred_million_rows), reader), rounds=2, warm=False)
    report(ours / theirs, f"{ours:.2f} s against {theirs:.2f} s", at_most=3)


PEAK = """
import re, sys, regretlab
getattr(regretlab, sys.argv[1])(*eval(sys.argv[2]))
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("command", ["run", "summary", "slope"])
def test_peak_gigabytes_for_ten_million_runs(
    command, hundred_million_rows, tmp_path, timed, report
):
    given = repr((sweep(TWO_ARMS, "ucb1", FIVE_HORIZONS, 10**7), str(tmp_path)))
    if command != "run":
        given = f"[regretlab.load({str(hundred_million_rows)!r})]"
    peaks = []
    timed(lambda: peaks.append(int(python("-c", PEAK, command, given).stdout)), 1, warm=False)
    report(peaks[0] * 1024 / 1e9, "", at_most=1)


def test_speed_of_two_dask_workers_over_two_threads(timed, report):
    from distributed import Client

    given = sweep(TWO_ARMS, "thompson", 10**5, 24_000)
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=1, **options) as client:
        ours = timed(saving(given, threads=None, client=client), rounds=1, warm=False)
    report(best_of(saving(given, threads=2), 1) / ours, f"{ours:.1f} s", 0.85)
