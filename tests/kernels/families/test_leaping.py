"""The exact and two-sample tests of leaping, on the other families that leap."""

import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

from regretlab_kernels.families.exponential import Exponential
from regretlab_kernels.families.poisson import Poisson
from regretlab_kernels.leap import bandit
from tests.kernels.harness import cell_of, totals_of
from tests.kernels.leap.test_exact import HORIZONS, RUNS, agrees
from tests.kernels.leap.test_law import LIMIT, distance

FAMILIES = ["exponential", "poisson", "sigmas"]
MEANS = st.lists(st.floats(0.01, 4) | st.floats(1, 1.3) | st.just(40.0), min_size=2, max_size=5)


def instance_of(family, means):
    if family == "sigmas":
        return {"kind": "gaussian", "means": means, "sigmas": [1, 0.4, 2, 0.1, 1][: len(means)]}
    return {"kind": family, "means": means}


def cases(quick, *others):
    long = [pytest.param(policy, f, marks=pytest.mark.long) for policy in others for f in FAMILIES]
    return pytest.mark.parametrize(("policy", "family"), [(quick, f) for f in FAMILIES] + long)


def policy_for(name, family):
    """The policy, with the assumptions that it needs to accept these arms."""
    needs = {"ucb1": {"sigma": 1}, "moss": {"sigma": 1}}
    needs["bayes-ucb"] = {"family": "gaussian", "sigma": 1}
    return {"name": name} | ({} if family == "sigmas" else needs.get(name, {}))


def with_first_ties(name, family, means, horizons):
    policy = policy_for(name, family) | {"ties": "first"}
    return cell_of(policy, instance_of(family, means), sorted(horizons), "leap")


@cases("kl-ucb", "kl-ucb-plus", "imed", "ucb1", "moss", "bayes-ucb", "greedy")
@settings(max_examples=settings().max_examples // 4)
@given(MEANS, HORIZONS, RUNS)
@example([2.0, 1.6, 1.8], {1000, 500_000}, 0)
def test_on_the_same_rewards_it_pulls_as_stepping_does(policy, family, means, horizons, run):
    assert agrees(with_first_ties(policy, family, means, horizons), run)


@pytest.mark.parametrize("family", FAMILIES)
def test_an_envelope_that_is_far_too_narrow_fails(family, monkeypatch):
    cell = with_first_ties("kl-ucb", family, [2.0, 1.8], [3000, 10_000, 30_000])
    assert all(agrees(cell, run) for run in range(10))
    monkeypatch.setattr(bandit, "LOG_RISK", 0.001)
    assert not all(agrees(cell, run) for run in range(60))


def outcomes(policy, family, method, horizon, runs, means=(1.3, 2.0, 0.7, 1.5)):
    cell = cell_of(policy_for(policy, family), instance_of(family, means), [horizon], method, runs)
    found = totals_of(cell)
    return np.log(horizon - found.pulls[-1, :, 1]), found.rewards[-1].sum(axis=1)


@cases("thompson", "maillard", "kl-ucb", "imed", "bayes-ucb", "decaying-greedy")
def test_leaping_has_the_law_of_stepping(policy, family):
    leapt, stepped = (outcomes(policy, family, way, 10_000, 3000) for way in ("leap", "step"))
    assert max(map(distance, leapt, stepped)) < LIMIT
    assert max(distance(leapt[0] + 0.1, stepped[0]), distance(leapt[1] * 1.01, stepped[1])) > LIMIT


@pytest.mark.long
@cases("thompson", "maillard")
def test_a_bias_of_one_percent_would_show(policy, family):
    leapt, stepped = (outcomes(policy, family, way, 30_000, 120_000) for way in ("leap", "step"))
    assert max(map(distance, leapt, stepped)) < LIMIT < distance(leapt[0] + 0.01, leapt[0])


@pytest.mark.parametrize(
    ("family", "divergence"),
    [("exponential", 0.5 - 1 - math.log(0.5)), ("poisson", 2 - 1 + math.log(0.5))],
)
@pytest.mark.parametrize("policy", ["kl-ucb", pytest.param("imed", marks=pytest.mark.long)])
def test_the_slope_is_within_three_percent_of_theory(policy, family, divergence):
    """Theory is Lai and Robbins. IMED solves n·d + ln n = ln T, which takes 4% off it here."""
    horizons = 10 ** np.arange(9, 16)
    cell = cell_of(policy, instance_of(family, [2.0, 1.0]), horizons, "auto", 3000)
    ratios = np.polyfit(np.log(horizons), totals_of(cell).pulls[..., 1], 1)[0] * divergence
    nats = math.log(1e12) - math.log(math.log(1e12) / divergence)  # n·d at the middle horizon
    expected = nats / (nats + 1) if policy == "imed" else 1
    assert abs(ratios.mean() - expected) < 0.03  # about five standard errors


@pytest.mark.parametrize("policy", ["kl-ucb", "thompson"])
@pytest.mark.parametrize(
    ("family", "means"),
    [
        ("exponential", [1e-90, 3e-91]),
        ("exponential", [1e90, 1e-90, 5e89]),
        ("poisson", [0.002, 0.0]),
        ("poisson", [3.0, 2.5, 1e-9]),
        ("sigmas", [0.0, -1.0, -0.5, -0.01]),
    ],
    ids=str,
)
def test_hard_cases_do_not_stall(policy, family, means):
    cell = cell_of(policy, instance_of(family, means), [10**15], "leap", 12)
    assert (totals_of(cell).pulls.sum(axis=2) == 10**15).all()


@pytest.mark.parametrize("log_risk", [0.5, 5, 50])
@pytest.mark.parametrize("count", [1, 2, 30, 10**4])
def test_the_deviations_bound_the_tails_of_sums_and_of_their_halves(count, log_risk):
    """Given their sum, each half has half of the variance that it has alone."""
    mean, risk = 3.0, math.exp(-log_risk)
    laws = {
        Exponential(): [
            stats.gamma(count, scale=mean),
            stats.beta(count, count, 0, 2 * count * mean),
        ],
        Poisson(): [stats.poisson(count * mean), stats.binom(2 * count * mean, 0.5)],
    }
    for family, (whole, half) in laws.items():
        for law, share in (whole, 1), (half, 0.5):
            reach = family.deviation(mean, share * count * family.variance(mean), log_risk)
            assert max(law.sf(count * mean + reach), law.cdf(count * mean - reach)) <= risk
