"""Compiling a sweep's kernels in worker processes, from a script with no main guard."""

import os
import signal
import subprocess
import sys
import time

import pytest

import regretlab
from regretlab.running import compiling
from tests.regretlab.plugins.playing import sweep

SCRIPT = """
import numba.core.event, regretlab
from regretlab.running import compiling
compiling.available_cores = lambda: 2
print("started", flush=True)
def ours(mean, pulls):
    return mean + 1 / pulls
arms = {"kind": "bernoulli", "means": [0.5, 0.4]}
sweep = {"instances": [arms], "policies": ["round-robin", ours], "runs": 3, "horizons": 50}
with numba.core.event.install_recorder("numba:compile") as compiles:
    rows = regretlab.run(sweep | {"tilted_runs": 0}, threads=2, quiet=True).table()
names = {each.data["dispatcher"].py_func.__qualname__ for _, each in compiles.buffer}
print(sum(name.startswith("kernel_") for name in names), rows["regret"].to_pylist())
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}

    def start(cache):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)}
        command = [sys.executable, tmp_path / "script.py"]
        return subprocess.Popen(command, env=environment, text=True, **options)

    return start


@pytest.mark.long
def test_a_worker_compiles_one_of_two_kernels_and_the_rows_are_the_same(start):
    (cold, errors), (warm, _) = start("cache").communicate(), start("cache").communicate()
    assert errors == ""
    assert cold.startswith("started\n1 [") and warm.startswith("started\n0 [")
    assert cold.partition("[")[2] == warm.partition("[")[2]


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="It finds the workers in /proc.")
def test_ctrl_c_leaves_no_worker_behind(start):
    def children():
        command = ["pgrep", "-g", str(process.pid), "-f", "popen_loky"]
        return subprocess.run(command, capture_output=True).stdout.split()

    process = start("cache")
    while not (workers := children()):
        assert process.poll() is None
        time.sleep(0.05)
    os.kill(process.pid, signal.SIGINT)
    assert "Interrupted" in process.communicate(timeout=30)[1]
    assert not any(os.path.exists(f"/proc/{int(worker)}") for worker in workers)


def test_no_process_is_started_for_kernels_that_are_cached(monkeypatch):
    given = sweep("ucb1", "thompson")
    regretlab.run(given)
    monkeypatch.setattr(compiling, "MOST_PROCESSES", 2)
    monkeypatch.setattr(compiling, "available_cores", lambda: 2)
    monkeypatch.setitem(sys.modules, "loky", None)  # Importing it would now fail.
    assert regretlab.run(given, threads=2).rows == 32
