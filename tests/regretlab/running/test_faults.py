"""Signals and concurrent runs. After each, the same command ends with the usual rows."""

import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import regretlab
from tests.regretlab.sweeps import (
    parts,
    runs_lasting,
    start,
    stored,
    sweep,
    undisturbed,
    wait_until,
    write_sweep,
)


def lasting(path, seconds, **changes):
    runs = runs_lasting(seconds, 2000)
    return write_sweep(path, runs=runs, horizons=[10, 2000], policies='["ucb1"]', **changes)


@pytest.mark.parametrize("kills", [3, pytest.param(200, marks=pytest.mark.long)])
def test_sigkill_at_any_moment(kills, tmp_path):
    files = [lasting(tmp_path / f"{seed}.toml", 0.3, seed=seed) for seed in (0, 1)]
    expected = [undisturbed(file) for file in files]
    rng, out = random.Random(0), tmp_path / "out"
    regretlab.run(files[1], out)
    for kill in range(kills):
        file, removed = files[kill % 2], len(list(out.glob("removed/*")))
        old = set(parts(out))
        with start("run", file, "--out", out, "--replace") as process:
            wait_until(lambda removed=removed: len(list(out.glob("removed/*"))) > removed)
            if kill % 3:  # among the new rows, and not while the old ones are set aside
                wait_until(lambda old=old: set(parts(out)) - old)
            time.sleep(rng.random() * (0.005, 0.02, 0.15)[kill % 3])
            process.kill()
        rows = stored(out)
        assert len(rows.group_by(["run", "horizon"]).aggregate([])) == len(rows)
        regretlab.run(file, out, replace=True, quiet=True)
        assert stored(out) == expected[kill % 2]
        assert not list(out.rglob("*.draft"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_at_once_and_says_how_to_resume(number, tmp_path):
    policies = '[{ name = "round-robin", max_horizon = 10 }, "ucb1"]'
    file = write_sweep(tmp_path / "s.toml", horizons=[10, 10**9], policies=policies)
    with start("run", file, "--out", tmp_path / "out") as process:
        wait_until(lambda: parts(tmp_path / "out"))
        process.send_signal(number)
        try:
            _, stderr = process.communicate(timeout=2)
        finally:
            process.kill()
    assert process.returncode == 128 + number
    assert f"regretlab run {file} --out" in stderr
    assert "Traceback" not in stderr
    assert regretlab.load(tmp_path / "out").rows == 64


INTERRUPTED = """
import os, signal, threading, time
import regretlab
from regretlab.running import bundles, timer
from tests.regretlab.sweeps import sweep, wait_until

def interrupting(task, control, play=bundles.play):
    if task.horizons[-1] > 10 and not sent:
        time.sleep(0.3)  # An earlier cell needs a moment to be saved.
        sent.append(os.kill(os.getpid(), signal.SIGINT))
    return play(task, control)

regretlab.run(sweep())
sent, {module}.play = [], interrupting
policies = ["ucb1", dict(name="round-robin", max_horizon=10)]
try:
    regretlab.run(sweep(runs=8, horizons=[10, 1e9], policies=policies), threads=1)
except KeyboardInterrupt as caught:
    print(caught.results.table()["policy"].to_pylist())
wait_until(lambda: all(each.name != "regretlab" for each in threading.enumerate()), seconds=2)
"""


@pytest.mark.parametrize(("module", "rows"), [("bundles", 8), ("timer", 0)], ids=["run", "pilot"])
def test_ctrl_c_in_python_hands_over_the_finished_rows(module, rows, pytestconfig):
    script = INTERRUPTED.format(module=module)
    options = {"capture_output": True, "text": True, "cwd": pytestconfig.rootpath, "timeout": 300}
    done = subprocess.run([sys.executable, "-c", script], **options)
    assert (done.returncode, done.stdout.strip()) == (0, str(["round-robin"] * rows)), done.stderr


@pytest.mark.parametrize(
    "shards", [["0/1", "0/1"], ["0/3", "1/3", "2/3"], ["0/2", "1/3", "0/1"]], ids=" ".join
)
def test_commands_on_one_folder_at_once(shards, tmp_path):
    file, out = lasting(tmp_path / "s.toml", 0.5), tmp_path / "out"
    expected = undisturbed(file)
    processes = [start("run", file, "--out", out, "--shard", shard) for shard in shards]
    stderr = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * len(shards), stderr
    assert stored(out) == expected
    if shards[-1] == "2/3":
        assert "Waiting" not in "".join(stderr)


@pytest.mark.long
def test_eight_processes_share_a_cold_cache(tmp_path):
    file, out = write_sweep(tmp_path / "s.toml", runs=256), tmp_path / "out"
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    processes = [start("run", file, "--out", out, "--shard", f"{i}/8", env=cold) for i in range(8)]
    stderr = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 8, stderr
    assert stored(out) == undisturbed(file)
    assert list((tmp_path / "cache").rglob("*.nbi"))


def test_calls_from_threads(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(regretlab.run, [sweep()] * 3, [tmp_path, tmp_path, None]))
    assert stored(tmp_path) == undisturbed(sweep())
    assert results[0].table() == results[1].table() == results[2].table()


def test_calls_from_a_forked_pool(tmp_path):
    expected = regretlab.run(sweep()).table()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        calls = [(sweep(), out) for out in (tmp_path, tmp_path, None)]
        results = pool.starmap_async(regretlab.run, calls).get(timeout=60)
    assert [each.table() for each in results] == [expected] * 3
