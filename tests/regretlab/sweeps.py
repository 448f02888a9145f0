"""Small sweeps, and ways to run the command line on them."""

import os
import subprocess
import sys
import time
from functools import cache

import pyarrow.parquet as pq

import regretlab

TWO_ARMS = {"kind": "bernoulli", "means": [0.5, 0.4], "label": "two"}
COMMAND = [sys.executable, "-m", "regretlab"]
ORDER = [(name, "ascending") for name in ("instance", "policy", "horizon", "run")]


def sweep(**changes):
    base = {"runs": 64, "horizons": [10, 100], "method": "step", "instances": [TWO_ARMS]}
    return base | {"policies": ["ucb1", "round-robin"]} | changes


def write_sweep(path, *, runs=64, horizons=(10, 100), seed=0, policies='["ucb1", "round-robin"]'):
    path.write_text(
        f'seed = {seed}\nruns = {runs}\nhorizons = {list(horizons)}\nmethod = "step"\n'
        f'policies = {policies}\n[[instances]]\nkind = "bernoulli"\nmeans = [0.5, 0.4]\n'
    )
    return path


@cache
def runs_lasting(seconds, horizon):
    """How many runs of ucb1 to this horizon are estimated to take so long on one thread."""
    (row,) = regretlab.plan(sweep(runs=3200, horizons=horizon, policies=["ucb1"]))
    return max(1, round(100 * seconds / row["seconds"])) * 32


def stored(folder):
    """The rows as a reader without regretlab sees them."""
    return pq.read_table(folder / "runs").sort_by(ORDER)


def undisturbed(given):
    return regretlab.run(given).table().sort_by(ORDER)


def parts(folder):
    return sorted(folder.glob("runs/*-*-*.parquet"))


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def command(*arguments, **options):
    if "preexec_fn" in options:  # Under a limit on file sizes, Python would save broken bytecode.
        options["env"] = options.get("env", os.environ) | {"PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )


class _Process(subprocess.Popen):
    """A test that fails or waits too long ends the command, and so cannot hang on it."""

    def communicate(self, input=None, timeout=300):
        try:
            return super().communicate(input, timeout)
        finally:
            self.kill()

    def __exit__(self, error, *details):
        if error:
            self.kill()
        return super().__exit__(error, *details)


def start(*arguments, **options):
    return _Process([*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE, text=True, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.002)
