"""What the benchmarks share: the standard instances, and clocks for both sides of a ratio."""

import tempfile
import timeit

import regretlab
from bench import plain

STANDARD = {2: [0.5, 0.4], 10: [0.1, 0.05, 0.05, 0.05, 0.02, 0.02, 0.02, 0.01, 0.01, 0.01]}


def bernoulli(means):
    return {"kind": "bernoulli", "means": means}


def sweep(instance, policy, horizons, runs, method="step"):
    """It has no tilted runs, which no yardstick plays either. They are timed apart."""
    given = {"horizons": horizons, "runs": int(runs), "method": method, "tilted_runs": 0}
    return given | {"instances": [instance], "policies": [policy]}


def saving(given, **options):
    """A call that runs the sweep through the public API, and writes Parquet."""

    def run():
        with tempfile.TemporaryDirectory() as folder:
            regretlab.run(given, folder, quiet=True, **({"threads": 1} | options))

    return run


def best_of(call, repeats=3):
    return min(timeit.repeat(call, number=1, repeat=repeats))


def plain_seconds_per_run(instance, policy, horizon, seconds=0.1):
    play, runs = plain.player(instance, policy), 1
    while (taken := best_of(lambda: play(horizon, runs), 1)) <= seconds / 2:  # noqa: B023
        runs *= 2
    return min(taken, best_of(lambda: play(horizon, runs), 1)) / runs
