"""A policy learns from corrupted rewards, and is scored on the true ones."""

import pickle
import random

import numpy as np
import pytest
from scipy import stats

import regretlab
from regretlab import RegretlabError
from regretlab.sweep.grid import Grid
from tests.naive import Setting, twin
from tests.naive.changing import Told, corrupted_regret, told_reward
from tests.regretlab.plugins.playing import ARMS, column, sweep

SUPPRESSED = ARMS | {"means": [0.7, 0.4, 0.7], "corruption": "suppress", "budget": 12}
OUTLIERS = ARMS | {"corruption": "outliers", "rate": 0.1, "value": -3}
SOURCE = """
import regretlab

def wave(t, arm, period=40.0):
    return 0.8 if t // period % 2 == arm else 0.3

@regretlab.corruption
def flip(reward, spent, budget=10.0):
    return regretlab.where(spent < budget, 1 - reward, reward)

@regretlab.corruption
def suppress(reward, mean, best_mean, spent, budget=1.0):
    return regretlab.where((mean == best_mean) & (spent < budget), 0.0, reward)

def branching(reward, arm, t, mean, rng):
    if arm == 1 and t >= 5:
        return mean + rng.uniform(10, 11)
    return reward
"""


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE)
    return tmp_path / "mine.py"


@pytest.mark.parametrize(
    ("given", "late"),
    [
        ({"name": "ucb1"}, {}),
        long({"name": "kl-ucb"}, {}),
        long({"name": "tsallis-inf"}, {}),
        long({"name": "ucb1", "window": 30}, {"delay": 4}),
    ],
    ids=str,
)
def test_each_round_of_suppress_matches_the_twin(given, late):
    results = regretlab.run(sweep(given, instance=SUPPRESSED | late, tilted_runs=0), quiet=True)
    rows = regretlab.rounds(results, runs=4, quiet=True).to_pylist()
    for run, stored in enumerate(results.table().to_pylist()[:4]):
        player = Told(given, Setting(3, 200), **late) if late else twin(given, Setting(3, 200))
        spent, paid = 0, [0, 0, 0]
        for row in rows[200 * run :][:200]:
            arm, reward = row["arm"], row["reward"]
            told = told_reward(SUPPRESSED, arm, reward, spent, None)
            assert row["told_reward"] == told
            assert row["propensity"] == pytest.approx(player.probabilities()[arm])
            player.update(arm, told)
            spent, paid[arm] = spent + abs(told - reward), paid[arm] + reward
        assert spent > 5
        assert paid == stored["rewards"]
        assert stored["regret"] == pytest.approx(0.3 * stored["pulls"][1])


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "instance", "fault"),
    [("ucb1", OUTLIERS, {"rate": 0.03}), ("thompson", SUPPRESSED, {"budget": 8})],
)
def test_regret_has_the_twins_law(name, instance, fault):
    ours = column("regret", name, instance=instance, runs=2000, horizons=100, tilted_runs=0)

    def p_value(given):
        rng = random.Random(0)
        players = (twin({"name": name}, Setting(3, 100, rng=rng)) for _ in range(1000))
        theirs = [corrupted_regret(given, player, 100, rng) for player in players]
        return stats.ks_2samp(ours.round(6), np.round(theirs, 6)).pvalue

    assert p_value(instance) > 1e-4 > p_value(instance | fault)


def test_a_users_function_plays_as_the_built_in_one_does(file):
    mine = SUPPRESSED | {"corruption": f"{file}:suppress"}
    ours, theirs = (
        column("rewards", "ucb1", instance=i, tilted_runs=0) for i in (SUPPRESSED, mine)
    )
    assert (ours == theirs).all()


@pytest.mark.long
def test_a_function_that_branches_gets_the_arm_the_round_and_the_mean(file):
    given = sweep("round-robin", instance=ARMS | {"corruption": f"{file}:branching"})
    for row in regretlab.rounds(given, quiet=True).to_pylist():
        if row["arm"] == 1 and row["round"] > 5:
            assert 10.4 <= row["told_reward"] <= 11.4
        else:
            assert row["told_reward"] == row["reward"]


@pytest.mark.long
def test_a_folder_keeps_it_beside_a_schedule_and_notices_an_edit(file, tmp_path):
    instance = {"kind": "bernoulli", "schedule": f"{file}:wave", "corruption": f"{file}:flip"}
    given, out = sweep("ucb1", instance=instance | {"budget": 3}), tmp_path / "out"
    (row,) = regretlab.run(given, out, quiet=True).summary()
    assert row["instance"] == "bernoulli(schedule=mine.py:wave, corruption=flip, budget=3)"
    file.write_text(SOURCE.replace("1 - reward", "0.5"))
    with pytest.raises(RegretlabError, match=r"the corruption of .* was edited"):
        regretlab.run(given, out, quiet=True)
    with pytest.raises(RegretlabError, match="run-plugins"):
        regretlab.rounds(out)
    rows = regretlab.rounds(out, to=4, run_plugins=True, quiet=True).slice(0, 4).to_pylist()
    assert [abs(row["told_reward"] - row["reward"]) for row in rows] == [1, 1, 1, 0]


@pytest.mark.parametrize("name", ["suppress", "{}:flip"])
def test_it_can_be_sent_to_another_process(file, name):
    instance = SUPPRESSED | {"corruption": name.format(file), "drift": 0.1, "delay": 2}
    (cell,) = Grid(regretlab.Sweep.of(sweep("ucb1", instance=instance))).cells()
    copy = pickle.loads(pickle.dumps(cell.instance))
    assert (copy.identity(), copy.kernel) == (cell.instance.identity(), cell.instance.kernel)


def test_a_policy_neither_leaps_nor_has_its_limiting_slope():
    given = sweep("ucb1", instance=SUPPRESSED, horizons=[100, 200, 400], tilted_runs=0)
    (row,) = regretlab.run(given, quiet=True).slope()
    assert row["limit"] is None
    assert row["lai_robbins"] > 0
    with pytest.raises(RegretlabError, match="corrupted rewards have to be told round by round"):
        regretlab.run(given | {"method": "leap"})


@pytest.mark.parametrize(
    ("instance", "name", "words"),
    [
        (ARMS | {"corruption": "supress"}, "ucb1", r"instances\[0\].corruption.*mean 'suppress'"),
        (ARMS | {"corruption": "suppress"}, "ucb1", "budget"),
        (SUPPRESSED | {"budget": -1}, "ucb1", r"instances\[0\].budget = -1"),
        (OUTLIERS | {"rate": 2}, "ucb1", r"instances\[0\].rate = 2"),
        (OUTLIERS | {"corruption": lambda rewards: 0.0}, "ucb1", "did you mean 'reward'"),
        (ARMS | {"corruption": lambda reward, gap=1: 0.0}, "ucb1", "rename it"),
        ({"kind": "coin-flips", "corruption": "suppress"}, "exp3", "option of stochastic arms"),
        (SUPPRESSED, "hedge", "bandit feedback"),
        (SUPPRESSED, {"name": "racing", "epsilon": 0.1, "delta": 0.1}, "remove .*corruption"),
        long(OUTLIERS, "thompson", "reward -3 at t = .* from 0 to 1.*gaussian"),
        long(ARMS | {"corruption": lambda reward: reward / reward}, "ucb1", "reward nan at t ="),
    ],
)
def test_a_mistake_is_refused_with_its_remedy(instance, name, words):
    with pytest.raises(RegretlabError, match=words):
        regretlab.run(sweep(name, instance=instance, tilted_runs=0), quiet=True)
