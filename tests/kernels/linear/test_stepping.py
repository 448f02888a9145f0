"""Each linear kernel's rounds are replayed to its naive twin."""

import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import regretlab
from regretlab.play.control import Control
from regretlab.play.stepping import step
from tests.kernels.harness import LINEAR, cell_of, totals_of
from tests.kernels.linear.instances import AWKWARD, FIVE_ACTIONS, SPHERE, listed
from tests.naive.linear import POLICIES as TWINS

INDICES = [
    {"name": "linucb", "alpha": 0.7, "ridge": 0.3},
    {"name": "oful", "norm": 0.4, "ridge": 2},
    {"name": "oful", "delta": 0.01},
    {"name": "linear-imed", "norm": 0.5},
]


def twin_of(policy, dimension, sigma, exact=False, run=0):
    parameters = {key: value for key, value in policy.items() if key != "name"}
    return TWINS[policy["name"]](dimension, sigma, random.Random(run), exact, **parameters)


def replay(policy, instance, rounds, runs=1, seed=0, fault=None, exact=False):
    """Yield the twin before each round, with the kernel's arm and its scores."""
    cell = cell_of(policy, instance, [rounds], seed=seed)
    found = step(cell, range(max(runs, 3)), range(rounds + 1), Control(), scores=True)
    actions, delay = instance["actions"], instance.get("delay", 0)
    for run in range(runs):
        twin = twin_of(policy | (fault or {}), len(actions[0]), instance["sigma"], exact, run)
        waiting = []
        for twin.t in range(rounds):
            twin.look_at(actions)
            before, after = (twin.t, run), (twin.t + 1, run)
            (arm,) = np.flatnonzero(found.pulls[after] - found.pulls[before])
            yield twin, arm, found.scores[after]
            reward = (found.rewards[after] - found.rewards[before])[arm]
            waiting.append(twin.learns_from_this_round() and (actions[arm], reward))
            if len(waiting) > delay and (told := waiting.pop(0)):
                twin.learn(*told)


def has_the_twins_indices(rounds, tolerance=1e-9):
    return all(
        scores[arm] == scores.max()
        and scores == pytest.approx(twin.indices(), rel=tolerance, abs=1e-9)
        for twin, arm, scores in rounds
    )


@st.composite
def instances(draw):
    dimension = draw(st.integers(1, 4))
    vectors = st.lists(
        st.integers(-20, 20).map(lambda n: n / 10), min_size=dimension, max_size=dimension
    )
    return listed(draw(st.lists(vectors.filter(any), min_size=2, max_size=5)), draw(vectors))


@pytest.mark.parametrize("policy", INDICES, ids=str)
@settings(max_examples=settings().max_examples // 10)
@given(instances(), st.integers(0, 1000))
def test_every_index_is_the_twins(policy, instance, seed):
    assert has_the_twins_indices(replay(policy, instance, 60, seed=seed))


def test_a_twin_that_is_slightly_off_disagrees():
    assert not has_the_twins_indices(replay(INDICES[0], FIVE_ACTIONS, 60, fault={"ridge": 0.301}))


def has_the_twins_mix(rounds):
    """In round 0 all the estimates tie, and the scores show one way to break the tie."""
    return all(
        twin.probabilities()[arm] > 0
        and (not twin.total.any() or scores == pytest.approx(twin.probabilities(), abs=2e-4))
        for twin, arm, scores in rounds
    )


QUICK_TO_LEARN = listed([[1, 0.1], [0, 1], [0.6, 0.5], [-0.5, 0.2]], [1.5, 0], sigma=0.2)


@pytest.mark.parametrize("delay", [0, pytest.param(7, marks=pytest.mark.long)])
def test_linear_ids_explores_and_exploits_as_its_twin_does(delay):
    policy = {"name": "linear-ids", "norm": 0.8}
    instance = QUICK_TO_LEARN | ({"delay": delay} if delay else {})
    exploring = [twin.learns_from_this_round() for twin, *_ in replay(policy, instance, 150)]
    assert 10 < sum(exploring) < 140
    assert has_the_twins_mix(replay(policy, instance, 150, runs=2))
    assert not has_the_twins_mix(replay(policy, instance, 150, fault={"norm": 0.81}))


def agreement(policy, fault=None):
    """The p-value that the kernel takes the best estimate as often as the twin would."""
    ours = theirs = 0
    for twin, arm, _ in replay(policy, FIVE_ACTIONS, 40, runs=150, fault=fault):
        leader, other = twin.means.argmax(), twin.choose()
        ours, theirs = ours + (arm == leader != other), theirs + (other == leader != arm)
    return stats.binomtest(int(ours), int(ours + theirs)).pvalue


def test_linear_thompson_has_the_twins_law():
    policy = {"name": "linear-thompson", "scale": 0.8, "ridge": 0.5}
    assert agreement(policy) > 1e-4 > agreement(policy, {"scale": 1.0})


@pytest.mark.parametrize(
    "options", [{}, pytest.param({"delay": 3, "batch": 2}, marks=pytest.mark.long)], ids=str
)
def test_a_contextual_run_is_the_twins(options):
    instance = SPHERE | {"theta": [0.5, -1, 0, 0.2], "contextual": True} | options
    sweep = {"instances": [instance], "policies": ["oful"], "horizons": 80, "runs": 3}
    rows = regretlab.rounds(sweep, runs=3, actions=True, quiet=True).to_pylist()[-80:]
    twin, regret, told = twin_of({"name": "oful"}, 4, 1.0), 0, 0
    for twin.t, row in enumerate(rows):
        while told < twin.t - twin.t % options.get("batch", 1) - options.get("delay", 0):
            twin.learn(rows[told]["action"], rows[told]["reward"])
            told += 1
        twin.look_at(row["actions"])
        assert np.linalg.norm(row["actions"], axis=1) == pytest.approx(1)
        assert row["arm"] == twin.choose() or twin.t <= options.get("delay", 0) + 1
        means = np.dot(row["actions"], instance["theta"])
        regret += means.max() - means[row["arm"]]
        assert row["regret"] == pytest.approx(regret)


def last_indices(actions, theta, rounds, **parameters):
    """The indices of linucb after so many rounds, and the pulls by then, with no noise."""
    policy = {"name": "linucb", "ties": "first"} | parameters
    cell = cell_of(policy, listed(actions, theta, sigma=1e-100), [rounds + 1])
    found = step(cell, range(3), [rounds, rounds + 1], Control(), scores=True)
    return found.scores[1, 0], found.pulls[0, 0].tolist()


def test_huge_features_keep_their_width():
    indices, pulls = last_indices([[1e8, 3e8], [0, 0]], [0, 0], 100)
    assert pulls == [100, 0] and indices[0] ** 2 == pytest.approx(0.01, rel=1e-9)


def test_a_tiny_ridge_keeps_the_width_of_an_unexplored_action():
    indices, pulls = last_indices([[1, 1], [1, -1]], [1, 1], 10**6, ridge=1e-12, alpha=1e-6)
    assert pulls == [10**6, 0] and (indices[1] / 1e-6) ** 2 == pytest.approx(2e12, rel=1e-6)


def test_three_rewards_of_1_give_the_index_1_25():
    indices, pulls = last_indices([[0, 1], [0, 0]], [0, 1], 3)
    assert pulls == [3, 0] and indices[0] == pytest.approx(1.25, rel=1e-14)


@pytest.mark.parametrize("ridge", [1, 1e-12])
def test_features_of_all_sizes_give_the_indices_of_exact_arithmetic(ridge):
    actions = [[1e8, 3e8, 0], [1, 0, 1e-3], [2e4, -1, 5], [0, 0, 1e-3]]
    instance = listed(actions, [1e-5, -3e-6, 0.1])
    policy = {"name": "linucb", "ridge": ridge, "alpha": 30}
    assert has_the_twins_indices(replay(policy, instance, 40, exact=True), 1e-6)


@pytest.mark.parametrize("name", LINEAR)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_actions_play_and_are_learnt(name, case):
    instance = AWKWARD[case]
    found = totals_of(cell_of(name, instance, [3000, 4000], runs=16))
    means = np.dot(instance["actions"], instance["theta"])
    late = np.diff(found.pulls, axis=0)[0].mean(axis=0)
    # A zero action has no width, so its index of linear-imed is infinite.
    if (name, case) != ("linear-imed", "a zero action that is best"):
        assert late[means == means.max()].sum() > 800
    assert late.sum() == 1000 and np.isfinite(found.rewards).all()
    if case == "duplicates":
        assert stats.binomtest(int(16 * late[0]), int(16 * (late[0] + late[2]))).pvalue > 1e-4


@pytest.mark.parametrize("name", LINEAR)
def test_a_run_does_not_depend_on_the_runs_beside_it(name):
    instance = listed([[1e5, 0], [1, 1], [1, 1], [-1, 2e3]], [1e-5, -4e-4])
    cell = cell_of(name, instance, [400], runs=40)
    together, apart = totals_of(cell), totals_of(cell, range(21, 24))
    assert (together.rewards[:, 21:24] == apart.rewards).all()


def drawn_means(**form):
    instance = {"kind": "gaussian", "arms": 2} | form
    return totals_of(cell_of("linucb", instance, [1], runs=4000)).reports[0]


@pytest.mark.parametrize(
    ("form", "law"),
    [
        ({"actions": "sphere", "theta": [0, 2, 0]}, stats.uniform(-2, 4)),
        ({"actions": "cube", "theta": [0, 0, 0, 1]}, stats.uniform(-0.5, 1)),
        ({"actions": "sphere", "theta": {"sd": 3}, "dimension": 5}, stats.norm(0, 3)),
        (
            {"actions": [[0, 0, 1], [1, 0, 0]], "arms": None, "theta": {"norm": 2}},
            stats.uniform(-2, 4),
        ),
    ],
)
def test_drawn_means_have_their_law(form, law):
    means = drawn_means(**form)[:, 1]
    assert stats.kstest(means, law.cdf).pvalue > 1e-4 > stats.kstest(1.2 * means, law.cdf).pvalue


def test_the_radius_of_oful_uses_the_policys_own_sigma():
    cell = cell_of({"name": "oful", "sigma": 3, "delta": 1 / math.e}, FIVE_ACTIONS, [1])
    indices = step(cell, range(3), [1], Control(), scores=True).scores[0, 0]
    assert indices[0] == pytest.approx(3 * math.sqrt(2) + 1)
