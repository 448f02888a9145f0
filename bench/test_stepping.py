"""Stepping on one thread. Each ratio is the yardstick's time over regretlab's."""

import math

import numpy as np
import pytest

from bench import vectorised
from bench.timing import (
    STANDARD,
    bernoulli,
    best_of,
    plain_seconds_per_run,
    saving,
    sweep,
)
from examples.indices import kl_ucb, ucb1
from regretlab.catalogue import POLICIES

pytestmark = pytest.mark.usefixtures("one_core")

HEADLINE = ["ucb1", "kl-ucb", "thompson", "exp3"]
# These look at one arm in a round, so a plain loop of them does little but draw a reward.
ONE_ARM_A_ROUND = {
    *("explore-then-commit", "successive-elimination", "uniform", "round-robin", "fixed-arm"),
    *("second-best", "uniform-sampling", "median-elimination", "racing"),
}
ADVERSARIES = ["coin-flips", "predicting", "alternating", "leader-trap", "table"]
KINDS = {
    "stochastic": ["bernoulli", "gaussian"],
    "adversarial": ["bernoulli", *ADVERSARIES],
    "experts": ["noisy-experts", "splitting"],
    "best-arm": ["bernoulli"],
}
MEASURED_ELSEWHERE = {"sequential-halving", "successive-rejects", "track-and-stop", "kl-lucb"}
MATRIX = [
    (name, kind, arms)
    for name, entry in POLICIES.items()
    if name not in MEASURED_ELSEWHERE and not entry.declared.uses_actions()
    for kind in KINDS[entry.game] + ADVERSARIES * (name == "ucb1")
    for arms in (2, 10, 100, 1000)
    if not (kind == "gaussian" and entry.declared.needs_bounded_rewards)
    and (kind != "leader-trap" or arms == 2)
]


def instance_of(kind, arms, horizon, fresh):
    means = [round(fresh.uniform(0.1, 0.9), 4) for _ in range(arms)]
    if kind == "table":
        rewards = np.random.default_rng(fresh.randrange(2**32)).random((horizon, arms))
        return {"kind": kind, "path": rewards * means}
    return {"kind": kind} | {
        "predicting": {"arms": arms},
        "alternating": {"arms": arms, "gap": means[0] / 3},
        "leader-trap": {},
        "noisy-experts": {"errors": [mean / 2 for mean in means]},
        "splitting": {"experts": arms, "budget": horizon // 3},
    }.get(kind, {"means": means})


@pytest.mark.parametrize("arms", STANDARD)
@pytest.mark.parametrize("name", HEADLINE)
def test_against_the_fastest_baseline(name, arms, timed, report):
    horizon, instance = 10**4, bernoulli(STANDARD[arms])
    theirs = {"Numba loop": plain_seconds_per_run(instance, name, horizon, 0.5)}
    if name in vectorised.POLICIES:
        runs = 512 if name == "kl-ucb" else 4096 if arms == 2 else 1024
        theirs["JAX"] = best_of(vectorised.player(name, STANDARD[arms], horizon, runs), 2) / runs
    runs = 64 * round(4 / min(theirs.values()) / 64)
    ours = timed(saving(sweep(instance, name, horizon, runs))) / runs
    times = ", ".join(f"{who} {s / horizon * 1e9:.3g}" for who, s in theirs.items())
    report(min(theirs.values()) / ours, f"{ours / horizon * 1e9:.3g} ns a round; {times}", 5)


def case_of(name, kind, arms, rounds, fresh):
    """An instance, a policy and a horizon, for a run of about so many rounds."""
    if POLICIES[name].game != "best-arm":
        return instance_of(kind, arms, rounds, fresh), {"name": name}, rounds
    epsilon = min(math.sqrt(20 * arms / rounds), 0.3)
    best = fresh.uniform(0.65, 0.9)
    means = [best - fresh.uniform(0, 2 * epsilon) for _ in range(arms)]
    return bernoulli(means), {"name": name, "epsilon": epsilon, "delta": 0.1}, 10**15


def against_plain_loop(case, theirs, runs, timed):
    ours = timed(saving(sweep(*case, runs)), rounds=2) / runs
    return theirs / ours, f"T = {case[2]:.3g}, {runs} runs, {ours * 1e3:.3g} ms each"


@pytest.mark.parametrize(("name", "kind", "arms"), MATRIX)
def test_many_runs_against_a_plain_loop(name, kind, arms, fresh, timed, report):
    brief = arms == 1000 and name not in ONE_ARM_A_ROUND and "greedy" not in name
    case = case_of(name, kind, arms, 2000 if brief else 10**4, fresh)
    theirs = plain_seconds_per_run(*case)
    runs = max(100, round(0.5 / theirs))
    ratio, detail = against_plain_loop(case, theirs, runs, timed)
    report(ratio, detail, 1 if arms == 1000 or name in ONE_ARM_A_ROUND else 4)


@pytest.mark.parametrize(("name", "kind", "arms"), [cell for cell in MATRIX if cell[1] != "table"])
def test_one_run_against_a_plain_loop(name, kind, arms, fresh, timed, report):
    """The run is long enough that a sweep's fixed cost, which is timed apart, does not decide."""
    rounds = 2 * arms
    while True:
        case = case_of(name, kind, arms, rounds, fresh)
        theirs = plain_seconds_per_run(*case, seconds=0)
        if theirs >= 0.15:
            break
        rounds = round(rounds * min(0.2 / theirs, 8))
    ratio, detail = against_plain_loop(case, theirs, 1, timed)
    report(ratio, detail, 1)


@pytest.mark.parametrize("runs", [1, 256])
@pytest.mark.parametrize("arms", [2, 10, 100, 1000])
def test_the_leader_against_predicting_with_the_plain_loops_ties(arms, runs, timed, report):
    """This adversary makes a tie in nearly every round, so here the rule for ties is the work."""
    policy = {"name": "follow-the-leader", "ties": "first"}
    instance, horizon = {"kind": "predicting", "arms": arms}, 10**8 // (arms + 5) // min(runs, 64)
    theirs = plain_seconds_per_run(instance, policy["name"], horizon)
    target = 5 if runs > 1 and arms < 1000 else 1
    report(*against_plain_loop((instance, policy, horizon), theirs, runs, timed), target)


@pytest.mark.parametrize("runs", [1, 100, 10**6])
@pytest.mark.parametrize("name", ["ucb1", "thompson", "exp3"])
def test_runs_of_100_rounds_against_a_plain_loop(name, runs, fresh, timed, report):
    case = case_of(name, "bernoulli", 2, 100, fresh)
    report(*against_plain_loop(case, plain_seconds_per_run(*case), runs, timed), 1)


@pytest.mark.parametrize("arms", STANDARD)
@pytest.mark.parametrize(("name", "plug_in"), [("ucb1", ucb1), ("kl-ucb", kl_ucb)])
def test_a_plug_ins_time_over_the_built_ins(name, plug_in, arms, timed, report):
    built_in, plugged = (
        saving(sweep(bernoulli(STANDARD[arms]), {"name": each}, 10**4, 4096))
        for each in (name, plug_in)
    )
    report(timed(plugged) / best_of(built_in), "", at_most=2)
