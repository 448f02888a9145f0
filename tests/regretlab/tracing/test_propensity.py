"""A round's propensity is the chance that a naive twin gives to the pulled arm."""

import random

import numpy as np
import pytest
from scipy import integrate, stats

import regretlab
from tests.naive import POLICIES, Setting, twin
from tests.naive.changing import Told
from tests.naive.player import largest
from tests.naive.stochastic import Imed
from tests.regretlab.plugins.playing import ARMS, sweep

EXACT = [
    *("kl-ucb", "moss", "imed", "maillard", "bayes-ucb", "gradient", "greedy", "exp3"),
    *("tsallis-inf", "uniform", "round-robin", "explore-then-commit", "successive-elimination"),
    {"name": "decaying-greedy", "c": 3},
    {"name": "epsilon-greedy", "initial": 1.0, "step_size": 0.5},
]
LINEAR = {
    "kind": "gaussian",
    "sigma": 0.3,
    "actions": [[1, 0], [0, 1], [0.9, 0.3]],
    "theta": [1, 0],
}


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


def rounds(*policies, options=(), **changes):
    """Each column by run and round."""
    given = sweep(*policies, **{"horizons": 60, "method": "step"} | changes)
    rows = regretlab.rounds(given, quiet=True, **dict(options)).drop_columns(["instance", "policy"])
    return {name: rows[name].to_numpy().reshape(given["runs"], -1) for name in rows.column_names}


def twins_chances(found, make_twin):
    for arms, rewards in zip(found["arm"].tolist(), found["reward"].tolist(), strict=True):
        player = make_twin()
        for arm, reward in zip(arms, rewards, strict=True):
            if isinstance(player, Imed):  # The twin's rounding parts indices that are equal.
                yield largest(np.round(player.indices(), 12).tolist())[arm]
            else:
                yield player.probabilities()[arm]
            player.update(arm, reward)


@pytest.mark.parametrize(
    "given",
    [
        "ucb1",
        {"name": "ucb1", "ties": "first"},
        {"name": "epsilon-greedy", "epsilon": 0.3},
        {"name": "epsilon-greedy", "ties": "first"},
        *map(long, EXACT),
    ],
    ids=str,
)
def test_it_is_exact_with_ties_counted(given):
    given = given if isinstance(given, dict) else {"name": given}
    found = rounds(given, options={"redraws": 0})
    expected = twins_chances(found, lambda: twin(given, Setting(3, 60)))
    assert found["propensity"].ravel() == pytest.approx([*expected], abs=1e-9)


@pytest.mark.long
@pytest.mark.parametrize(
    ("given", "late"),
    [
        ({"name": "maillard", "restart": "glr"}, {}),
        ({"name": "ucb1", "window": 4}, {}),
        ({"name": "epsilon-greedy"}, {"delay": 7, "batch": 2}),
    ],
    ids=str,
)
def test_it_is_exact_behind_any_feedback(given, late):
    found = rounds(given, instance=ARMS | late, options={"redraws": 0})
    expected = twins_chances(found, lambda: Told(given, Setting(3, 60), **late))
    assert found["propensity"].ravel() == pytest.approx([*expected], abs=1e-9)


@pytest.mark.long
def test_it_is_exact_where_runs_would_share_their_state():
    table = np.random.default_rng(0).random((60, 3))
    given = sweep("hedge", instance={"kind": "table", "path": table}, horizons=60)
    found = rounds("hedge", instance=given["instances"][0])
    weights = np.exp(np.sqrt(8 * np.log(3) / 60) * (table.cumsum(axis=0) - table))
    chances = weights / weights.sum(axis=1, keepdims=True)
    assert found["propensity"] == pytest.approx(chances[np.arange(60), found["arm"]])
    assert found["regret"][:, -1].tolist() == regretlab.run(given).table()["regret"].to_pylist()


@pytest.mark.long
@pytest.mark.parametrize("name", ["linucb", "linear-ids"])
def test_it_is_exact_for_linear_policies(name):
    found = rounds(name, instance=LINEAR, runs=3, horizons=30)
    for arms, rewards, ours in zip(found["arm"], found["reward"], found["propensity"], strict=True):
        player = POLICIES[name](2, 0.3, random.Random(0))
        for t, (arm, reward) in enumerate(zip(arms, rewards, strict=True)):
            player.t = t
            player.look_at(LINEAR["actions"])
            # While all estimates tie, linear-ids draws twice, so that round has an estimate.
            assert ours[t] == pytest.approx(player.probabilities()[arm], abs=1e-3 if t else 0.07)
            if player.learns_from_this_round():
                player.learn(LINEAR["actions"][arm], reward)


def chance_of_the_largest_draw(arm, wins, losses):
    grid = np.linspace(0, 1, 401)[:, None]
    below = stats.beta.cdf(grid, wins, losses)
    below[:, arm] = stats.beta.pdf(grid[:, 0], wins[arm], losses[arm])
    return integrate.simpson(below.prod(axis=1), x=grid[:, 0])


def test_thompsons_estimate_counts_the_real_choice_and_binomial_redraws():
    found, chances = rounds("thompson", horizons=20, options={"redraws": 199}), []
    for arms, rewards in zip(found["arm"], found["reward"], strict=True):
        wins, losses = np.ones(3), np.ones(3)
        for arm, reward in zip(arms, rewards, strict=True):
            chances.append(chance_of_the_largest_draw(arm, wins, losses))
            wins[arm], losses[arm] = wins[arm] + reward, losses[arm] + 1 - reward
    hits, p = found["propensity"].ravel() * 200 - 1, np.array(chances)
    assert hits == pytest.approx(hits.round())
    errors = (hits - 199 * p) / np.sqrt(199 * p * (1 - p))
    assert abs(errors.mean()) < 4 / np.sqrt(len(errors))
    assert 0.85 < errors.std() < 1.15


def errors_of_weighted_means(found, propensity):
    """In standard errors, for each arm."""
    weighted = [(found["arm"] == arm) * found["reward"] / propensity for arm in range(3)]
    by_run = np.mean(weighted, axis=2)
    return (by_run.mean(axis=1) - ARMS["means"]) / stats.sem(by_run, axis=1)


@pytest.mark.parametrize("name", ["thompson", "epsilon-greedy", long("exp3")])
def test_weighting_recovers_each_arms_mean(name):
    found = rounds(name, runs=1000, horizons=30, options={"redraws": 299})
    if name == "epsilon-greedy":  # The first pulls leave an arm no chance in some rounds.
        found = {key: values[:, 3:] for key, values in found.items()}
    assert np.abs(errors_of_weighted_means(found, found["propensity"])).max() < 4
    assert np.abs(errors_of_weighted_means(found, found["propensity"] ** 0.7)).max() > 4


def test_redraws_change_no_run_and_depend_on_no_other_run():
    together, without = rounds("thompson"), rounds("thompson", options={"redraws": 0})
    assert (together["arm"] == without["arm"]).all()
    assert np.isnan(without["propensity"]).all()
    some = rounds("thompson", runs=4, options={"runs": [9, 10, 11, 12]})
    assert (some["propensity"] == together["propensity"][9:13]).all()


class Leaning(regretlab.Policy):
    merges: bool = False
    weights: regretlab.PerArm
    choices: regretlab.PerRun

    def choose(self, t):
        self.choices += 1  # A redraw must not count.
        for k in range(self.arms):
            self.weights[k] = 1.0 + (k == 0) * self.choices
        arm = self.draw_arm(self.weights, self.arms + self.choices)
        return min(arm, 1.0) if self.merges else arm


@pytest.mark.long
def test_a_users_draw_is_exact_unless_the_policy_then_changes_the_arm():
    found = rounds(Leaning, horizons=10)
    first = (found["round"] + 1) / (found["round"] + 3)
    assert found["propensity"] == pytest.approx(np.where(found["arm"], (1 - first) / 2, first))
    found = rounds({"name": Leaning, "merges": True}, horizons=10)
    assert found["propensity"] == pytest.approx(np.where(found["arm"], 1 - first, first), abs=0.07)


@regretlab.python_policy
class Later:
    """It draws only from round 6 on, and from NumPy's global generator."""

    def __init__(self):
        self.choices = 0

    def choose(self):
        self.choices += 1
        return int(self.choices > 5 and np.random.random() < 0.2)


@pytest.mark.long
def test_a_python_policy_is_redrawn_on_a_copy():
    found = rounds(Later, runs=4, horizons=30)
    assert (found["propensity"][:, :5] == 1).all()
    expected = np.where(found["arm"], 0.2, 0.8)
    assert found["propensity"][:, 5:] == pytest.approx(expected[:, 5:], abs=0.17)
    stored = regretlab.run(sweep(Later, runs=4, horizons=30, tilted_runs=0), quiet=True).table()
    assert found["regret"][:, -1].tolist() == stored["regret"].to_pylist()


@pytest.mark.long
def test_free_form_state_is_redrawn_on_a_copy():
    def choose(state, rng):
        state[0] += 1
        return int(state[0] > 5 and rng.random() < 0.2)

    policy = regretlab.stateful_policy(lambda: np.zeros(1), choose, lambda: None, name="later")
    found = rounds(policy, runs=4, horizons=30)
    assert (found["propensity"][:, :5] == 1).all()
    expected = np.where(found["arm"], 0.2, 0.8)
    assert found["propensity"][:, 5:] == pytest.approx(expected[:, 5:], abs=0.06)
