"""Best-arm identification on one thread, through the public API."""

import time

import pytest

import regretlab
from bench.plain.fixed_confidence import samples
from bench.timing import bernoulli, best_of, saving, sweep

pytestmark = pytest.mark.usefixtures("one_core")

INSTANCES = {
    "bernoulli-4": bernoulli([0.5, 0.45, 0.43, 0.4]),
    "bernoulli-10": bernoulli([0.7, *(0.5 - 0.04 * k for k in range(9))]),
    "gaussian-3": {"kind": "gaussian", "means": [1.0, 0.5, 0.0]},
    "gaussian-10": {"kind": "gaussian", "means": [1.0, *(0.7 - 0.1 * k for k in range(9))]},
}
TARGETS = {"track-and-stop": 20, "kl-lucb": 5}


def plain_seconds_per_sample(instance, policy):
    samples(instance, policy, 1)
    runs, seconds = 1, 0.0
    while seconds < 0.3:
        runs, started = 2 * runs, time.process_time()
        played = samples(instance, policy, runs).sum()
        seconds = time.process_time() - started
    return seconds / played


@pytest.mark.parametrize("label", INSTANCES)
@pytest.mark.parametrize("name", TARGETS)
def test_fixed_confidence_against_a_plain_loop(name, label, timed, report):
    instance, policy = INSTANCES[label], {"name": name, "delta": 0.01}
    (row,) = regretlab.run(sweep(instance, policy, 10**9, 1024), quiet=True).summary()
    given = sweep(
        instance, policy, 10**9, max(1024, (6e7 if name == "kl-lucb" else 1e7) / row["samples"])
    )
    seconds = timed(saving(given), warm=False)
    ours, plain = (
        seconds / given["runs"] / row["samples"],
        plain_seconds_per_sample(instance, policy),
    )
    detail = f"{ours * 1e9:.3g} ns a sample against {plain * 1e9:.3g}"
    report(plain / ours, detail, at_least=TARGETS[name])


@pytest.mark.parametrize("kind", ["bernoulli", "gaussian", "poisson", "exponential"])
@pytest.mark.parametrize("name", ["sequential-halving", "successive-rejects"])
def test_cost_of_a_budget_of_1e12_over_that_of_1e5(name, kind, timed, report):
    instance = {"kind": kind, "gap": 0.05, "arms": 20}
    small, large = (saving(sweep(instance, name, budget, 20_000)) for budget in (10**5, 10**12))
    seconds = timed(large)
    report(seconds / best_of(small), f"{seconds / 20_000 * 1e6:.3g} µs a run", at_most=1.5)
