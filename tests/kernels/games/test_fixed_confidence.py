"""Runs are replayed round by round, and the twins judge each choice and the stop."""

import numpy as np
import pytest

import regretlab
from regretlab.play.best_arm import traced
from regretlab.play.control import Control
from tests.kernels.games.playing import cell_of, rows
from tests.naive import Setting
from tests.naive.best_arm import is_sure, lucb_bounds, tracked_arms

NAMES = ["track-and-stop", "kl-lucb"]
ROUNDS = 300


def arms(*means, kind="bernoulli", **more):
    return {"kind": kind, "means": means} | more


def long(instance):
    return pytest.param(instance, marks=pytest.mark.long)


INSTANCES = [
    arms(0.3, 0.8, 0.5, 0.1),
    arms(1.0, 0.9, 0.0),
    arms(0.2, 0.0),
    arms(0.0, 1.5, 0.8, -3.0, 0.5, kind="gaussian", sigma=0.8),
    arms(0.0, 1.0, kind="gaussian", sigma=1.0),
    long(arms(0.0, 3.0, 1.5, kind="poisson")),
    long(arms(0.01, 3.0, 1.0, kind="exponential")),
]


def history(instance, name, run):
    """The pulls and means before each round, with its arm. The arm is None where the run stops."""
    cell = cell_of(instance, {"name": name, "delta": 0.05}, 10**6)
    totals = traced(cell, run, cell.horizons, range(1, ROUNDS + 1), Control())
    pulls, rewards = totals.pulls[:, 0], totals.rewards[:, 0]
    assert (pulls[cell.instance.size] == 1).all()
    for t in range(cell.instance.size, ROUNDS):
        (pulled,) = np.nonzero(pulls[t + 1] - pulls[t])
        yield pulls[t].tolist(), (rewards[t] / pulls[t]).tolist(), next(iter(pulled), None)
        if not len(pulled):
            return


def setting_of(instance):
    kind = instance["kind"] if instance["kind"] in ("poisson", "exponential") else None
    return Setting(len(instance["means"]), ROUNDS, instance.get("sigma"), kind=kind)


def tracking_faults(instance, d, runs):
    faults = 0
    for run in range(runs):
        for pulls, means, arm in history(instance, "track-and-stop", run):
            stops = is_sure(pulls, means, d, 0.05)
            faults += arm not in ([None] if stops else tracked_arms(pulls, means, d))
    return faults


@pytest.mark.parametrize("runs", [2, pytest.param(4, marks=pytest.mark.long)])
@pytest.mark.parametrize("instance", INSTANCES, ids=str)
def test_track_and_stop_picks_the_arms_of_the_exact_weights(instance, runs):
    assert tracking_faults(instance, setting_of(instance).divergence, runs) == 0


def test_a_slightly_different_divergence_picks_other_arms():
    exact = setting_of(INSTANCES[0]).divergence
    assert tracking_faults(INSTANCES[0], lambda x, y: exact(x, y) * (1 + 0.05 * (x - y)), 2) > 0


@pytest.mark.parametrize("instance", INSTANCES, ids=str)
def test_kl_lucb_pulls_the_leader_and_its_challenger_until_their_bounds_part(instance):
    for run in range(2):
        rounds = list(history(instance, "kl-lucb", run))
        for t in range(0, len(rounds), 2):
            pulls, means, arm = rounds[t]
            lower, upper = lucb_bounds(pulls, means, setting_of(instance), 0.05)
            leader = means.index(max(means)) if arm is None else arm
            highest = max(upper[:leader] + upper[leader + 1 :])
            assert means[leader] == max(means)
            assert (arm is None) == (lower[leader] > highest)
            for _, _, challenger in rounds[t + 1 : t + 2]:
                assert challenger != leader
                assert upper[challenger] == pytest.approx(highest, rel=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_a_run_depends_on_neither_its_task_nor_the_caps(name):
    case = arms(0.6, 0.3, 0.3, 0.5), {"name": name, "delta": 0.3}
    alone = [rows(*case, 10**9, range(run, run + 1)) for run in (0, 17, 2047, 2099)]
    caps = [2, 500, 10**9]
    together = rows(*case, caps, range(2100))
    for row in alone:
        assert row == {key: [column[4200 + row["run"][0]]] for key, column in together.items()}
    samples = np.reshape(together["samples"], (3, -1))
    assert (samples == np.minimum(samples[2], np.array(caps)[:, None])).all()
    assert [each is None for each in together["correct"]] == (samples < samples[2]).ravel().tolist()


@pytest.mark.parametrize("name", NAMES)
def test_a_thousand_arms_and_a_tiny_delta(name):
    found = rows(arms(*[0.0] * 999, 1.0), {"name": name, "delta": 0.1}, 10**6, range(3))
    assert found["correct"] == [True] * 3
    found = rows(arms(0.2, 0.8), {"name": name, "delta": 1e-100}, 10**6, range(64))
    (bounds,) = regretlab.bounds([0.2, 0.8], delta=1e-100)
    assert all(found["correct"])
    assert 0.97 < np.mean(found["samples"]) / bounds["sample_bound"] < 2.2


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("mean", [0.0, 1.0])
def test_equal_best_arms_are_announced_before_they_run_to_the_cap(name, mean, capsys):
    sweep = {"instances": [arms(mean, mean, 0.0)], "policies": [{"name": name, "delta": 0.1}]}
    sweep |= {"horizons": 1000, "runs": 8}
    assert any("T* is infinite" in note for note in regretlab.plan(sweep).notes)
    (row,) = regretlab.run(sweep).summary()
    assert "T* is infinite" in capsys.readouterr().err
    assert (row["capped"], row["samples"], row["sample_bound"]) == (8, 1000, np.inf)


def test_a_trace_ends_where_the_run_stops():
    sweep = {"instances": [arms(0.9, 0.2)], "policies": [{"name": "track-and-stop", "delta": 0.1}]}
    results = regretlab.run(sweep | {"horizons": 10**12, "runs": 4}, quiet=True)
    lines, stored = regretlab.trace(results, run=3, rounds=500), results.table().to_pylist()[3]
    assert [line["round"] for line in lines] == [*range(1, stored["samples"] + 1)]
    assert (lines[-1]["pulls"], lines[-1]["correct"]) == (stored["pulls"], stored["correct"])
    assert sum(lines[-1]["weights"]) == pytest.approx(1)


@pytest.mark.long
@pytest.mark.parametrize("name", NAMES)
def test_the_error_rate_is_below_delta_on_random_instances(name):
    instance = {"kind": "bernoulli", "random": {"low": 0.0, "high": 1.0}, "arms": 4}
    found = rows(instance, {"name": name, "delta": 0.1}, 10**4, range(2000))
    assert found["correct"].count(False) < 0.1 * found["correct"].count(True)
    assert found["means"] == rows(instance, "round-robin", 1, range(2000))["means"]


@pytest.mark.long
def test_arms_with_their_own_sigma_are_sampled_in_the_optimal_shares():
    means, sigmas = [1.0, 0.5, 0.0], [0.3, 2.0, 1.0]
    policy = {"name": "track-and-stop", "delta": 1e-100}
    found = rows(arms(*means, kind="gaussian", sigmas=sigmas), policy, 10**9, range(256))
    (bounds,) = regretlab.bounds(means, kind="gaussian", sigma=sigmas, delta=1e-100)
    pulls = np.sum(found["pulls"], axis=0)
    assert pulls / pulls.sum() == pytest.approx(bounds["weights"], abs=0.01)
    assert 0.97 < np.mean(found["samples"]) / bounds["sample_bound"] < 1.06


@pytest.mark.long
@pytest.mark.parametrize("name", NAMES)
def test_an_assumed_sigma_replaces_the_true_one(name):
    def samples(**options):
        policy = {"name": name, "delta": 1e-50} | options
        return np.mean(rows(arms(0.7, 0.3), policy, 10**9, range(256))["samples"])

    narrow, wide = (samples(family="gaussian", sigma=sigma) for sigma in (0.5, 1.0))
    assert wide / narrow == pytest.approx(4, rel=0.05)
