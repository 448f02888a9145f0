"""Each kernel's rounds are replayed to its naive twin, which must find them likely."""

import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from regretlab.play.control import Control
from regretlab.play.stepping import step
from tests.kernels.harness import INDEX_POLICIES, STOCHASTIC, cell_of, on_both_families, totals_of
from tests.naive import setting_of, twin

ROUNDS = 150
WITH_PROBABILITIES = [name for name in STOCHASTIC if name != "thompson"]
PARAMETERS = {
    "ucb1": {"alpha": 0.7},
    "kl-ucb": {"c": 2},
    "ucb-v": {"zeta": 0.8, "c": 0.3},
    "thompson": {"a": 0.5, "b": 2},
    "bayes-ucb": {"a": 0.5, "b": 2},
    "decaying-greedy": {"c": 3},
    "fixed-arm": {"arm": 1},
}
MEANS = st.lists(st.floats(0, 1) | st.sampled_from([0.0, 0.5, 1.0]), min_size=2, max_size=5).filter(
    lambda means: len(set(means)) > 1
)


def case(name, kind, long=False, **parameters):
    marks = [pytest.mark.long] * long
    return pytest.param(
        {"name": name} | parameters, kind, marks=marks, id=f"{name}-{kind}-{parameters}"
    )


def cases(names):
    """A Beta prior goes with Bernoulli arms only."""
    return [
        case(name, kind, **({} if kind != "bernoulli" and "a" in given else given))
        for name, kind in on_both_families(names)
        for given in [PARAMETERS.get(name, {})]
    ]


def instance_of(kind, means):
    if kind == "sigmas":
        return {
            "kind": "gaussian",
            "means": means,
            "sigmas": [0.1, 0.3, 0.02, 1, 0.2][: len(means)],
        }
    means = [mean + 0.001 for mean in means] if kind == "exponential" else means
    options = {"gaussian": {"sigma": 0.1}, "student-t": {"df": 2.5, "sigma": 0.1}}
    return {"kind": kind, "means": means} | options.get(kind, {})


def replay(policy, instance, runs, twin_policy=None, seed=0):
    """Yield the twin before each round, with the kernel's arm."""
    cell = cell_of(policy, instance, [ROUNDS], seed=seed)
    pulls, rewards, *_ = step(cell, range(max(runs, 3)), range(ROUNDS + 1), Control())
    setting = setting_of(instance, policy, ROUNDS, random.Random(0))
    for run in range(runs):
        player = twin(twin_policy or policy, setting)
        for t in range(ROUNDS):
            (arm,) = np.flatnonzero(pulls[t + 1, run] - pulls[t, run])
            yield player, arm
            player.update(arm, float(rewards[t + 1, run, arm] - rewards[t, run, arm]))


def allows(player, arm):
    if player.probabilities()[arm] > 0:
        return True
    indices = player.indices() if hasattr(player, "indices") else None
    return bool(indices) and math.isclose(indices[arm], max(indices), abs_tol=1e-12)


@pytest.mark.parametrize(
    ("policy", "kind"),
    [
        *cases(WITH_PROBABILITIES),
        *(case("kl-ucb", kind) for kind in ("poisson", "exponential", "sigmas", "student-t")),
        *(case("imed", kind, long=True) for kind in ("poisson", "exponential", "sigmas", "beta")),
        case("ucb1", "sigmas", long=True),
        case("ucb1", "exponential", sigma=0.8),
        case("kl-ucb", "poisson", family="gaussian", sigma=1.5),
        case("bayes-ucb", "gaussian", prior_mean=0.7, prior_sd=0.05),
        case("bayes-ucb", "sigmas", long=True, prior_sd=0.3),
        case("greedy", "gaussian", initial=0.6),
        case("greedy", "gaussian", step_size=0.2),
        case("greedy", "gaussian", initial=2, step_size=0.1),
    ],
)
@settings(max_examples=settings().max_examples // 10)
@given(MEANS, st.integers(0, 1000))
def test_every_choice_is_one_that_the_twin_could_make(policy, kind, means, seed):
    rounds = replay(policy, instance_of(kind, means), 1, seed=seed)
    assert all(allows(player, arm) for player, arm in rounds)


def test_a_twin_that_is_slightly_off_disagrees():
    instance = instance_of("bernoulli", [0.6, 0.5, 0.4])
    rounds = replay({"name": "ucb1"}, instance, 3, {"name": "ucb1", "alpha": 1.95})
    assert not all(allows(player, arm) for player, arm in rounds)


def agreement(policy, kind, twin_policy=None):
    """The p-value that the kernel takes the best mean so far as often as the twin would."""
    ours = theirs = 0
    for player, arm in replay(policy, instance_of(kind, [0.5, 0.52, 0.48]), 300, twin_policy):
        leader = max(player.arms, key=lambda k: player.sums[k] / max(player.pulls[k], 1))
        other = player.choose()
        ours, theirs = ours + (arm == leader != other), theirs + (other == leader != arm)
    return stats.binomtest(int(ours), int(ours + theirs)).pvalue if ours + theirs else 1


@pytest.mark.parametrize(
    ("policy", "kind"),
    [
        *cases([name for name in STOCHASTIC if name not in INDEX_POLICIES]),
        *(case("thompson", kind) for kind in ("poisson", "exponential")),
        *(case(name, "sigmas", long=True) for name in ("thompson", "maillard")),
        case("thompson", "gaussian", prior_mean=0.6, prior_sd=0.03),
        case("epsilon-greedy", "gaussian", initial=0, step_size=0.3),
        case("gradient", "gaussian", step_size=3),
        case("gradient", "gaussian", step_size=3, baseline=False),
    ],
)
def test_random_choices_have_the_twins_law(policy, kind):
    assert agreement(policy, kind) > 1e-4


@pytest.mark.parametrize(
    ("policy", "kind", "fault"),
    [
        ({"name": "epsilon-greedy"}, "bernoulli", {"epsilon": 0.13}),
        ({"name": "gradient", "step_size": 3}, "gaussian", {"step_size": 2}),
        ({"name": "gradient", "step_size": 3, "baseline": False}, "gaussian", {"baseline": True}),
        ({"name": "thompson", "prior_mean": 0.6, "prior_sd": 0.03}, "gaussian", {"prior_sd": 0.04}),
    ],
)
def test_a_law_that_is_slightly_off_fails(policy, kind, fault):
    assert agreement(policy, kind, policy | fault) < 1e-4


def test_greedy_spreads_its_pulls_over_arms_that_never_pay():
    pulls = totals_of(cell_of("greedy", instance_of("bernoulli", [0, 0, 0]), [30_000])).pulls
    assert stats.chisquare(pulls[0].sum(axis=0)).pvalue > 1e-4


def test_first_ties_take_the_lowest_arm():
    policy = {"name": "greedy", "ties": "first"}
    pulls = totals_of(cell_of(policy, instance_of("bernoulli", [0, 0, 0]), [100])).pulls
    assert pulls[0].tolist() == [[98, 1, 1]] * 8


@pytest.mark.parametrize("name", STOCHASTIC)
def test_means_of_exactly_0_and_1_pay_exactly_that(name):
    found = totals_of(cell_of(name, instance_of("bernoulli", [0, 1, 0, 1]), [500]))
    assert (found.pulls.sum(axis=2) == 500).all()
    assert (found.rewards == found.pulls * [0, 1, 0, 1]).all()


@pytest.mark.parametrize(
    "name", ["kl-ucb", "kl-ucb-plus", "bayes-ucb", "imed", "moss", "greedy", "decaying-greedy"]
)
@settings(max_examples=settings().max_examples // 4)
@given(MEANS)
def test_shortcuts_choose_as_scoring_every_arm_does(name, means):
    cell = cell_of(name, instance_of("bernoulli", means), [20_000])
    scored = step(cell, range(8), cell.horizons, Control(), scores=True)
    assert (scored.pulls == totals_of(cell).pulls).all()
