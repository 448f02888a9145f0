"""Leaping on one thread, with the default method unless it says otherwise."""

import pytest

import regretlab
from bench.timing import (
    STANDARD,
    bernoulli,
    best_of,
    plain_seconds_per_run,
    saving,
    sweep,
)
from examples.indices import ucb1

pytestmark = pytest.mark.usefixtures("one_core")

POLICIES = {name: name for name in ("ucb1", "kl-ucb", "imed", "thompson")}
POLICIES["plug-in"] = {"name": ucb1}
MOST_ROUNDS = {2: 500_000, 10: 4_000_000}
MOST_ROUNDS_FOR_THOMPSON = {2: 25_000, 10: 150_000}


def lasting(instance, policy, horizon, method="auto", seconds=0.4):
    """A sweep that should take about so long."""
    (row,) = regretlab.plan(sweep(instance, policy, horizon, 64, method))
    runs = max(16, min(16 * round(4 * seconds / row["seconds"]), 200_000))
    return sweep(instance, policy, horizon, runs, method)


@pytest.mark.parametrize("arms", STANDARD)
@pytest.mark.parametrize("name", POLICIES)
def test_a_run_to_1e12_in_rounds_of_a_plain_ucb1_loop(name, arms, timed, report):
    instance = bernoulli(STANDARD[arms])
    unit = plain_seconds_per_run(instance, "ucb1", 10**4) / 10**4
    given = lasting(instance, POLICIES[name], 10**12)
    ours = timed(saving(given)) / given["runs"]
    most = (MOST_ROUNDS_FOR_THOMPSON if name == "thompson" else MOST_ROUNDS)[arms]
    report(ours / unit, f"{ours * 1e3:.3g} ms; a round is {unit * 1e9:.3g} ns", at_most=most)


@pytest.mark.parametrize("arms", STANDARD)
@pytest.mark.parametrize("name", POLICIES)
def test_time_to_1e15_over_time_to_1e12(name, arms, timed, report):
    near = lasting(bernoulli(STANDARD[arms]), POLICIES[name], 10**12)
    report(timed(saving(near | {"horizons": 10**15})) / best_of(saving(near)), "", at_most=2)


@pytest.mark.parametrize("arms", STANDARD)
@pytest.mark.parametrize("name", POLICIES)
def test_a_horizon_in_each_decade_to_1e12_over_the_last_alone(name, arms, timed, report):
    last = lasting(bernoulli(STANDARD[arms]), POLICIES[name], 10**12)
    every = last | {"horizons": [10**power for power in range(2, 13)]}
    report(timed(saving(every)) / best_of(saving(last)), "", at_most=2)


@pytest.mark.parametrize("horizon", [10**2, 10**4, 3 * 10**4, 10**5, 10**6, 10**7, 10**12])
@pytest.mark.parametrize("arms", STANDARD)
@pytest.mark.parametrize("name", ["ucb1", "kl-ucb", "imed", "thompson"])
def test_auto_over_the_better_of_step_and_leap(name, arms, horizon, timed, report):
    methods = ["auto", "leap"] + ["step"] * (horizon <= 10**6)
    sweeps = {way: lasting(bernoulli(STANDARD[arms]), name, horizon, way, 0.15) for way in methods}
    timed(saving(sweeps["auto"]), rounds=1)
    # In turn, so that a slow spell of the machine falls on all alike.
    laps = [
        {way: best_of(saving(given), 1) / given["runs"] for way, given in sweeps.items()}
        for _ in range(4)
    ]
    times = {way: min(lap[way] for lap in laps) for way in methods}
    detail = ", ".join(f"{way} {seconds * 1e3:.3g} ms" for way, seconds in times.items())
    report(times.pop("auto") / min(times.values()), detail, at_most=1.3)
