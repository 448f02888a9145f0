"""Leaping and stepping sample one law. The long version would see a bias of 1% at T = 10⁵."""

import hashlib
import math
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
from scipy import stats

from regretlab.catalogue import POLICIES
from regretlab_kernels.families.bernoulli import Bernoulli
from regretlab_kernels.jit import jitable
from regretlab_kernels.leap import bandit
from regretlab_kernels.policies.thompson import Thompson
from tests.kernels.harness import LEAPING, cell_of, entry_of, on_both_families, totals_of

LIMIT = 4  # standard errors
MEANS = [0.45, 0.7, 0.3, 0.5]
CASES = [
    *on_both_families(LEAPING),
    ({"name": "thompson", "a": 0.3, "b": 0.5}, "bernoulli"),
    ({"name": "decaying-greedy", "c": 3}, "gaussian"),
    ({"name": "explore-then-commit", "pulls": 30}, "bernoulli"),
]


def outcomes(policy, kind, horizon, runs, method, means=MEANS):
    """Per run: ln(bad pulls), whose mean shifts by 0.01 under a bias of 1%, and the reward."""
    instance = {"kind": kind, "means": means} | ({"sigma": 0.5} if kind == "gaussian" else {})
    cell = cell_of(policy, instance, [horizon // 3, horizon], method, runs)
    if cell.tuned:
        cell = cell_of(policy, instance, [horizon], method, runs)
    found = totals_of(cell)
    assert (found.pulls.sum(axis=2) == np.array(cell.horizons)[:, None]).all()
    bad_pulls = horizon - found.pulls[-1, :, np.argmax(means)]
    return np.log(np.maximum(bad_pulls, 1)), found.rewards[-1].sum(axis=1)


def distance(first, second):
    """In standard errors: the worse of the means' difference and the Kolmogorov–Smirnov test."""
    error = math.hypot(stats.sem(first), stats.sem(second))
    shape = stats.norm.isf(stats.ks_2samp(first, second, method="asymp").pvalue / 2)
    return max(abs(first.mean() - second.mean()) / max(error, 1e-9), shape)


def distance_from_stepping(policy, kind, horizon, runs, method="leap", **instance):
    leapt, stepped = (
        outcomes(policy, kind, horizon, runs, way, **instance) for way in (method, "step")
    )
    return max(map(distance, leapt, stepped))


@pytest.mark.parametrize(("policy", "kind"), CASES, ids=str)
def test_leaping_has_the_law_of_stepping(policy, kind):
    assert distance_from_stepping(policy, kind, 10_000, 1500) < LIMIT


@pytest.mark.parametrize("means", [[1.0, 0.9], [0.02, 0.01], [0.5, 0.5, 0.2], [0.0, 0.05]], ids=str)
@pytest.mark.long
def test_thompson_at_the_edges(means):
    assert distance_from_stepping("thompson", "bernoulli", 20_000, 2000, means=means) < LIMIT


@pytest.mark.long
def test_thompson_with_priors_so_small_that_a_logit_passes_the_range_of_exp():
    policy, means = {"name": "thompson", "a": 1e-6, "b": 0.002}, [0.45, 0.1, 0.1, 0.1]
    assert distance_from_stepping(policy, "bernoulli", 3000, 15_000, means=means) < LIMIT


_tangent = jitable(Bernoulli.posterior_tangent)


class _LightTails(Bernoulli):
    def posterior_tangent(self, posterior, level):
        density, slope = _tangent(self, posterior, level)
        return 0.75 * density, slope


class _Understating(entry_of(Thompson.for_family(Bernoulli))):
    """Its leap takes each tail to be 25% lighter than it is."""

    kernel: ClassVar[str] = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()

    def assumed_family(self, instance):
        return _LightTails()


@pytest.mark.long
def test_a_tail_bound_that_is_too_low_fails(monkeypatch):
    assert distance_from_stepping("thompson", "bernoulli", 3000, 8000) < LIMIT
    monkeypatch.setitem(POLICIES, "thompson", _Understating)
    assert distance_from_stepping("thompson", "bernoulli", 3000, 8000) > LIMIT


# The best arm is in the last of three sections. No arm stands out at first.
MANY_MEANS = [*np.linspace(0.05, 0.6, 67).tolist(), 0.8, 0.3, 0.5]


@pytest.mark.long
def test_thompson_keeps_the_law_on_many_arms(monkeypatch):
    assert distance_from_stepping("thompson", "bernoulli", 900, 1500, means=MANY_MEANS) < LIMIT
    monkeypatch.setitem(POLICIES, "thompson", _Understating)
    assert distance_from_stepping("thompson", "bernoulli", 900, 1500, means=MANY_MEANS) > LIMIT


@pytest.mark.long
@pytest.mark.parametrize("horizon", [200, 5000])
@pytest.mark.parametrize(
    ("policy", "kind"),
    [
        *(("thompson", kind) for kind in ("bernoulli", "gaussian", "poisson", "exponential")),
        ({"name": "thompson", "a": 1e-6, "b": 1e-6}, "bernoulli"),
        ({"name": "thompson", "a": 2, "b": 0.01}, "bernoulli"),
        ({"name": "thompson", "a": 2, "b": 0.01, "ties": "first"}, "bernoulli"),
        ({"name": "thompson", "prior_sd": 0.3}, "gaussian"),
    ],
    ids=str,
)
def test_thompson_keeps_the_law_on_many_arms_of_each_kind(policy, kind, horizon):
    runs = 4_000_000 // (horizon + 200)
    assert distance_from_stepping(policy, kind, horizon, runs, means=MANY_MEANS) < LIMIT


@pytest.mark.parametrize("policy", ["kl-ucb", "thompson", "decaying-greedy", "round-robin"])
def test_the_hand_over_keeps_the_law(policy):
    assert distance_from_stepping(policy, "bernoulli", 60_000, 600, "auto") < LIMIT


@pytest.mark.parametrize(
    ("policy", "means"),
    [
        pytest.param("greedy", [0.5, 0.48], marks=pytest.mark.long),
        ({"name": "decaying-greedy", "c": 0.5}, [0.5, 0.48]),
        pytest.param("successive-elimination", MEANS, marks=pytest.mark.long),
    ],
    ids=str,
)
def test_an_envelope_that_is_far_too_narrow_fails(policy, means, monkeypatch):
    assert distance_from_stepping(policy, "gaussian", 10_000, 15_000, means=means) < LIMIT
    monkeypatch.setattr(bandit, "LOG_RISK", 1e-3)
    assert distance_from_stepping(policy, "gaussian", 10_000, 15_000, means=means) > LIMIT


@pytest.mark.long
@pytest.mark.parametrize(("policy", "kind"), CASES, ids=str)
def test_a_bias_of_one_percent_would_show(policy, kind):
    horizon, pilot = 10**5, outcomes(policy, kind, 10**5, 2000, "leap")[0]
    # A policy that often settles on a bad arm has no typical count of bad pulls. Use its reward.
    column, spread = (0, pilot.std()) if pilot.std() < 0.6 else (1, 0.25)
    runs = max(2000, int(2 * ((LIMIT + 1) * spread / 0.01) ** 2))
    leapt, stepped = (outcomes(policy, kind, horizon, runs, way) for way in ("leap", "step"))
    assert max(map(distance, leapt, stepped)) < LIMIT
    biased = leapt[0] + 0.01 if column == 0 else leapt[1] * 1.01
    assert distance(biased, leapt[column]) > LIMIT


@pytest.mark.long
def test_thompson_keeps_the_law_when_its_rival_is_close():
    stepped, leapt = (
        outcomes("thompson", "bernoulli", 600_000, 500, method, [0.5, 0.494])[0]
        for method in ("step", "leap")
    )
    assert distance(stepped, leapt) < LIMIT
