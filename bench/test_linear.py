"""Linear bandits on one thread. Times are CPU times, and ours include writing Parquet."""

import math
import time

import numpy as np
import pytest

import regretlab
from bench import vectorised_linear
from bench.plain import linear as plain
from bench.timing import saving, sweep

pytestmark = pytest.mark.usefixtures("one_core")

HORIZON = 1000
SHAPES = [(3, 2), (30, 5), (100, 10)]
CELLS = [(*shape, contextual) for shape in SHAPES for contextual in (False, True)]
OTHERS = [
    (name, *cell)
    for name in ("oful", "linear-thompson", "linear-imed", "linear-ids")
    for cell in CELLS
    if not (name == "linear-ids" and cell[2])
]
THREE_ACTIONS = {"kind": "gaussian", "actions": [[1, 0], [0, 1], [0.99, 0.04]], "theta": [1, 0]}
THREE_ACTIONS["sigma"] = math.sqrt(0.1)


@regretlab.linear_policy
def own_oful(mean, width, log_det, t, sigma, ridge, norm=1.0):
    radius = sigma * math.sqrt(log_det + 2 * math.log(t + 1)) + math.sqrt(ridge) * norm
    return mean + radius * width


def instance_of(arms, dimension, contextual, fresh):
    rng = np.random.default_rng(fresh.randrange(2**32))
    given = {"kind": "gaussian", "theta": rng.standard_normal(dimension).tolist()}
    if contextual:
        return given | {"actions": "cube", "arms": arms, "contextual": True}
    actions = rng.uniform(-1, 1, (arms, dimension)) / math.sqrt(dimension)
    return given | {"actions": actions.tolist()}


def cpu_seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def seconds_per_run(play, least_runs, seconds):
    """`play(runs)` is timed on enough runs to take about so long."""
    runs = least_runs
    while (taken := cpu_seconds(lambda: play(runs))) < seconds / 2:  # noqa: B023
        runs *= 4 if taken < seconds / 8 else 2
    return taken / runs


def ours(instance, policy, horizon=HORIZON, method="step"):
    def play(runs):
        saving(sweep(instance, policy, horizon, runs, method))()

    play(3)  # This compiles.
    return seconds_per_run(play, 32 if method == "step" else 3, 0.6)


def plain_loop(instance, name, horizon=HORIZON):
    play = plain.player(instance, name)
    return seconds_per_run(lambda runs: play(horizon, runs), 1, 0.1)


def nanoseconds(**seconds):
    return ", ".join(f"{who} {each / HORIZON * 1e9:.3g} ns" for who, each in seconds.items())


@pytest.mark.parametrize(("arms", "dimension", "contextual"), CELLS)
def test_linucb_against_the_faster_baseline(arms, dimension, contextual, fresh, report):
    instance, runs = instance_of(arms, dimension, contextual, fresh), 32 if contextual else 128
    jax = cpu_seconds(vectorised_linear.player(instance, HORIZON, runs)) / runs
    own, numba = ours(instance, "linucb"), plain_loop(instance, "linucb")
    report(min(jax, numba) / own, nanoseconds(regretlab=own, Numba=numba, JAX=jax), 2)


@pytest.mark.parametrize(("name", "arms", "dimension", "contextual"), OTHERS)
def test_linear_policies_against_a_plain_loop(name, arms, dimension, contextual, fresh, report):
    instance = instance_of(arms, dimension, contextual, fresh)
    own, numba = ours(instance, name), plain_loop(instance, name)
    report(numba / own, nanoseconds(regretlab=own, Numba=numba), 4)


@pytest.mark.parametrize(("arms", "dimension", "contextual"), CELLS[::2] + CELLS[3:4])
def test_a_users_linear_index_over_the_built_in(arms, dimension, contextual, fresh, report):
    instance = instance_of(arms, dimension, contextual, fresh)
    users, built_in = ours(instance, {"name": own_oful}), ours(instance, "oful")
    report(users / built_in, nanoseconds(own_oful=users, oful=built_in), at_most=1.5)


def test_a_users_linear_index_over_the_built_in_to_1e12(report):
    users, built_in = (ours(THREE_ACTIONS, p, 10**12, "auto") for p in ({"name": own_oful}, "oful"))
    report(users / built_in, f"{users * 1e3:.3g} ms a run", at_most=1.5)


@pytest.mark.parametrize("name", ["oful", "linear-thompson", "linear-ids"])
def test_a_linear_run_to_1e12_in_rounds_of_the_plain_linucb_loop(name, report):
    unit = plain_loop(THREE_ACTIONS, "linucb") / HORIZON
    own = ours(THREE_ACTIONS, name, 10**12, "auto")
    report(own / unit, f"{own * 1e3:.3g} ms; a round is {unit * 1e9:.3g} ns", at_most=2e7)


@pytest.mark.parametrize("name", ["linucb", "oful", "linear-thompson", "linear-imed", "linear-ids"])
def test_the_plain_linear_loop_plays_the_same_policy(name):
    theirs = plain.player(THREE_ACTIONS, name)(300, 2000)
    given = sweep(THREE_ACTIONS, {"name": name, "ties": "first"}, 300, 2000)
    own = regretlab.run(given, quiet=True).table()["regret"]
    error = math.sqrt((np.var(theirs) + np.var(own)) / 2000)
    assert abs(np.mean(theirs) - np.mean(own)) < 4 * error
