import math
from itertools import islice
from unittest import mock

import numpy as np
import pytest

from tests import naive
from tests.kernels.games.playing import rows, totals_of
from tests.naive.environments import alternating_means

POLICIES = [{"name": name} for name in naive.adversarial.POLICIES]
STEEP = [
    {"name": "hedge", "eta": 1.0},
    {"name": "hedge", "eta": 900.0},
    {"name": "exp3", "eta": 3.0},
    {"name": "exp3-ix", "eta": 0.5, "gamma": 0.2},
    {"name": "follow-the-leader", "ties": "first"},
]
ROUNDS = 600
_rng = np.random.default_rng(0)
TABLES = {
    "fractions": _rng.random((ROUNDS, 2)),
    "flips": _rng.random((ROUNDS, 5)) < [0.2, 0.7, 0.5, 0.7, 0.0],
    "level, then apart": np.vstack([np.full((20, 3), 0.3), _rng.random((ROUNDS - 20, 3))]),
    "nearly level": 0.5 + 1e-4 * _rng.random((ROUNDS, 3)),
    "a change of leader": np.repeat([[1, 0], [0, 1]], [200, ROUNDS - 200], axis=0),
    "many arms, no reward": np.zeros((ROUNDS, 40)),
}


def table(rewards, **options):
    return {"kind": "table", "path": np.asarray(rewards, float), **options}


def by_round(totals):
    return np.diff(totals, axis=0, prepend=0)


@pytest.mark.parametrize("policy", POLICIES + STEEP, ids=str)
@pytest.mark.parametrize("name", TABLES)
def test_probabilities_are_the_twins_in_every_round(name, policy):
    rewards = TABLES[name].astype(float)
    played = totals_of(table(rewards), policy, range(1, ROUNDS + 1))
    player = naive.twin(policy, naive.Setting(rewards.shape[1], ROUNDS))
    arms = by_round(played.pulls[:, 5]).argmax(axis=1)
    for arm, vector, scores in zip(arms, rewards.tolist(), played.scores[:, 5], strict=True):
        expected = player.probabilities()
        assert expected[arm] > 0
        if policy["name"] == "follow-the-leader":
            assert scores.tolist() == player.losses
        else:
            assert scores == pytest.approx(expected, rel=1e-8, abs=1e-20)
            assert abs(scores.sum() - 1) < 1e-14
        # Importance weights amplify rounding, so the twin divides by the kernel's probability.
        used = expected if player.full_information else scores.tolist()
        with mock.patch.object(player, "probabilities", used.copy):
            player.update(arm, vector[arm], vector)


@pytest.mark.parametrize(
    ("instance", "policy"),
    [(table(TABLES["flips"]), policy) for policy in POLICIES]
    + [
        ({"kind": "alternating", "arms": 3, "gap": 0.3}, {"name": name})
        for name in ("hedge", "adahedge")
    ],
    ids=lambda entry: entry.get("name", ""),
)
@pytest.mark.long
def test_a_run_does_not_depend_on_its_neighbours(instance, policy):
    together = totals_of(instance, policy, [ROUNDS], range(40))
    alone = totals_of(instance, policy, [ROUNDS], range(21, 22))
    for of_all, of_one in zip(together[:4], alone[:4], strict=True):
        assert np.array_equal(of_all[:, 21], of_one[:, 0])


def test_hedge_comes_back_from_a_weight_too_small_for_a_float():
    instance = table(np.repeat([[1, 0], [0, 1]], [2000, 4000], axis=0))
    scores = totals_of(instance, {"name": "hedge", "eta": 1}, [2001, 4001, 6000]).scores[:, 0]
    assert scores == pytest.approx(np.array([[1, 0], [0.5, 0.5], [0, 1]]), abs=1e-15)


def test_regret_is_against_each_runs_own_best_arm():
    instance, policy = {"kind": "coin-flips", "arms": 3}, {"name": "hedge"}
    played, found = (
        totals_of(instance, policy, [50], range(200)),
        rows(instance, policy, 50, range(200)),
    )
    assert set(played.reports[0].argmax(axis=1)) == {0, 1, 2}
    expected = played.reports[0].max(axis=1) - played.rewards[0].sum(axis=1)
    assert found["regret"] == expected.tolist()
    assert min(found["regret"]) < 0


def test_policies_face_the_same_flips():
    instance = {"kind": "coin-flips", "means": [0.3, 0.6]}
    first, second = (totals_of(instance, name, [100]).reports for name in ("hedge", "exp3"))
    assert (first == second).all()


def test_losses_are_read_as_one_minus_x():
    found = rows(table([[0.25, 1], [0.5, 0]] * 2, losses=True), "follow-the-leader", None)
    offered = totals_of(table([[0.25, 1], [0.5, 0]] * 2, losses=True), "hedge", [4]).reports
    assert (found["horizon"][0], offered[0, 0].tolist()) == (4, [2.5, 2.0])


def test_alternating_has_the_defined_means_in_every_round():
    runs, instance = 4000, {"kind": "alternating", "arms": 3, "gap": 0.3}
    offered = by_round(totals_of(instance, "hedge", range(1, 301), range(runs)).reports).mean(
        axis=1
    )
    means = np.array(list(islice(alternating_means(3, 0.3), 300)))
    assert (abs(offered - means) <= 4.5 * np.sqrt(means * (1 - means) / runs)).all()


def test_a_policy_without_coins_loses_every_round_to_predicting():
    found = rows({"kind": "predicting", "arms": 4}, {"name": "ucb1", "ties": "first"}, 1000)
    assert set(found["regret"]) == {750}


@pytest.mark.long
def test_full_information_keeps_a_runs_random_means():
    instance = {"kind": "bernoulli", "random": {"low": 0, "high": 1}, "arms": 3}
    seeing, blind = (rows(instance, name, 200) for name in ("hedge", "exp3"))
    assert seeing["means"] == blind["means"]
    means, pulls = np.array(seeing["means"][0]), seeing["pulls"][0]
    assert seeing["regret"][0] == pytest.approx((means.max() - means) @ pulls)


@pytest.mark.parametrize("policy", POLICIES[1:] + STEEP[:-1], ids=str)
@pytest.mark.parametrize(
    "instance",
    [
        {"kind": "coin-flips", "means": [1, 0, 0.999]},
        pytest.param({"kind": "alternating", "gap": 0.9}, marks=pytest.mark.long),
        pytest.param({"kind": "predicting"}, marks=pytest.mark.long),
    ],
    ids=lambda instance: instance["kind"],
)
@pytest.mark.parametrize("rounds", [10**6, pytest.param(10**8, marks=pytest.mark.long)])
@pytest.mark.long
def test_nothing_overflows_in_a_long_run(instance, policy, rounds):
    played = totals_of(instance, policy, [rounds])
    assert played.scores.sum(axis=2) == pytest.approx(np.ones((1, 8)))
    if policy in POLICIES:
        regret = played.reports.max(axis=2) - played.rewards.sum(axis=2)
        assert regret.mean() < 4 * math.sqrt(3 * rounds * math.log(3))
