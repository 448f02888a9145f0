"""The estimate of expected regret: what it saves in runs and in time, and what it costs."""

import time

import numpy as np
import pytest

import regretlab
from bench.timing import STANDARD, bernoulli, best_of, plain_seconds_per_run, saving, sweep
from examples.indices import ucb1

SEEDS, RUNS = 30, 1000
TWO_ARMS = bernoulli(STANDARD[2])
FRAGILE = {"name": "ucb1", "alpha": 0.1}
GAINS = {  # the instance, the policy, the horizon and the target
    "ucb1, 1e4": (TWO_ARMS, "ucb1", 10**4, 100),
    "kl-ucb, 1e4": (TWO_ARMS, "kl-ucb", 10**4, 20),
    "thompson, 1e4": (TWO_ARMS, "thompson", 10**4, 3),
    "ucb1, 1e12": (TWO_ARMS, "ucb1", 10**12, 1000),
    "kl-ucb, 1e12": (TWO_ARMS, "kl-ucb", 10**12, 100),
    "thompson, 1e12": (TWO_ARMS, "thompson", 10**12, 10),
    "ucb1, ten arms, 1e4": (bernoulli(STANDARD[10]), "ucb1", 10**4, 1),
    "thompson, ten arms, 1e4": (bernoulli(STANDARD[10]), "thompson", 10**4, 1),
    "ucb1, gaussian, 1e4": ({"kind": "gaussian", "means": [0.5, 0.0]}, "ucb1", 10**4, 1),
    "ucb1, random, 1e4": (
        {"kind": "bernoulli", "random": {"low": 0, "high": 1}, "arms": 5},
        *("ucb1", 10**4, 1),
    ),
    "plug-in, 1e4": (TWO_ARMS, {"name": ucb1}, 10**4, 1),
}
COSTS = {  # Rare runs do not matter in these.
    "ucb1, 1e4": (STANDARD[2], "ucb1", 10**4),
    "ucb1, 9 horizons to 1e4": (STANDARD[2], "ucb1", {"from": 100, "to": 1e4, "per_decade": 4}),
    "ucb1, 1e5": (STANDARD[2], "ucb1", 10**5),
    "ucb1, ten arms, 1e5": (STANDARD[10], "ucb1", 10**5),
    "ucb1, 1e12": (STANDARD[2], "ucb1", 10**12),
    "kl-ucb, 1e12": (STANDARD[2], "kl-ucb", 10**12),
    "thompson, 1e12": (STANDARD[2], "thompson", 10**12),
    "ucb1, equal rivals, 1e12": ([0.5, 0.3, 0.3], "ucb1", 10**12),
    "thompson, equal rivals, 1e12": ([0.5, 0.3, 0.3], "thompson", 10**12),
}


def by_default(instance, policy, horizons, runs, seed=0):
    return sweep(instance, policy, horizons, runs, "auto") | {"tilted_runs": None, "seed": seed}


@pytest.mark.parametrize("cell", GAINS.values(), ids=GAINS)
def test_plain_variance_over_the_estimates(cell, one_core, report):
    """The estimate's variance is its spread over the seeds. The time includes `summary`."""
    instance, policy, horizon, target = cell
    estimates, regrets, seconds = [], [], []
    for seed in range(SEEDS + 1):
        started = time.perf_counter()
        results = regretlab.run(by_default(instance, policy, horizon, RUNS, seed), threads=1)
        estimates.append(results.summary()[0]["mean"])
        seconds.append(time.perf_counter() - started)
        regrets.append(results.table("regret")["regret"].to_numpy())
    gain, detail = np.var(regrets) / RUNS / np.var(estimates, ddof=1), ""
    if "means" in instance:
        name = policy if isinstance(policy, str) else "ucb1"
        loop = RUNS * plain_seconds_per_run(instance, name, 10**4) * horizon / 10**4
        detail = f"an error bar {gain * loop / np.mean(seconds[1:]):.3g}x sooner than a plain loop"
    report(gain, detail, at_least=target)


@pytest.mark.parametrize("cell", COSTS.values(), ids=COSTS)
def test_time_with_tilted_runs_over_without(cell, one_core, timed, report):
    means, policy, horizons = cell
    given = by_default(bernoulli(means), policy, horizons, 4000)
    ours, plain = timed(saving(given), rounds=2), best_of(saving(given | {"tilted_runs": 0}), 2)
    report(ours / plain, f"{ours:.2f} s against {plain:.2f} s", at_most=1.5)


@pytest.mark.parametrize("policy", ["ucb1", "thompson", FRAGILE], ids=str)
def test_percent_of_curves_with_a_band_over_twice_the_usual(policy, report):
    horizons = {"from": 100, "to": 1e4, "per_decade": 6}
    sweeps = (by_default(bernoulli([0.9, 0.8]), policy, horizons, 200, seed) for seed in range(100))
    tables = [regretlab.run(given).summary() for given in sweeps]
    means, widths = np.array([[(r["mean"], r["high"] - r["low"]) for r in t] for t in tables]).T
    wide = (widths > 2 * np.median(widths, axis=1, keepdims=True)).any(axis=0)
    falling = (np.diff(means, axis=0) < 0).any(axis=0)
    report(max(wide.sum(), 0.01), f"{falling.sum()} of 100 curves fall", at_most=5)
