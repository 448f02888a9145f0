"""Estimates against the CPU time and the bytes of real runs. They must be within 3x."""

import pickle
import time

import numpy as np
import pytest

import regretlab
from regretlab import RegretlabError
from regretlab.running import cost, pilot, tasks, threads, timer
from tests.regretlab.sweeps import TWO_ARMS, stored, sweep


def start(arms, horizon):
    return np.zeros(horizon)


def choose(state, t):
    total = 0.0
    for earlier in range(t):
        total += state[earlier]
    return int(total) % 2


def learn(state, arm, reward, t):
    state[t % len(state)] = reward


rereading = regretlab.stateful_policy(start, choose, learn)
STALLING = {"name": "thompson", "a": 1e12, "b": 1e12}


def cell(policy="ucb1", method="auto", *, horizons, runs, **instance):
    instances = [{"kind": "bernoulli", **instance} if instance else TWO_ARMS]
    return sweep(
        policies=[policy], instances=instances, method=method, horizons=horizons, runs=runs
    )


CELLS = {
    "rounds": cell(method="step", horizons=3e5, runs=2000),
    "rows": cell(method="step", horizons=[10, 30, 100, 300], runs=5e5),
    "leaps": cell(horizons={"from": 1e3, "to": 1e15}, runs=1000),
    "random means": cell(horizons=1e12, runs=200, random={"low": 0, "high": 1}),
    "growing history": cell(rereading, horizons=3e4, runs=4),
    "stalling leaps": (cell(STALLING, horizons=1e7, runs=16)),
    "small gap": (cell(horizons=1e12, runs=8, means=[0.5, 0.498])),
    "many arms": (cell(horizons=1e12, runs=8, gap=0.1, arms=200)),
    "thompson on many arms": cell("thompson", horizons=1e12, runs=6, gap=0.1, arms=1500),
    "rare rewards": (cell("ucb-v", "leap", horizons=1e12, runs=40, means=[1e-4, 5e-5])),
    "blocks": (cell({"name": "racing", "epsilon": 1e-4, "delta": 0.1}, horizons=1e15, runs=1e5)),
}


@pytest.mark.long
@pytest.mark.parametrize("given", CELLS.values(), ids=CELLS)
def test_time_and_disk_are_estimated_within_3x(given, tmp_path):
    (row,) = regretlab.plan(given)
    started = time.process_time()
    regretlab.run(given, tmp_path, threads=1, quiet=True)
    assert 1 / 3 < row["seconds"] / (time.process_time() - started) < 3
    assert 1 / 3 < row["bytes"] / sum(part.stat().st_size for part in tmp_path.glob("*/*-*-*")) < 3


@pytest.mark.parametrize(
    "given", [cell(STALLING, horizons=1e15, runs=1000), cell(rereading, horizons=1e6, runs=10**7)]
)
def test_a_hopeless_sweep_is_refused_before_anything_is_written(given, tmp_path):
    with pytest.raises(RegretlabError, match=r"would take about [\d,]+ (years|days)"):
        regretlab.run(given, tmp_path / "out", threads=1)
    assert not list(tmp_path.iterdir())


def test_a_small_sweep_has_no_pilot(monkeypatch):
    monkeypatch.delattr(timer, "play")
    assert regretlab.run(sweep(runs=1000)).rows == 4000


def test_the_rows_that_a_pilot_finishes_are_saved_and_are_the_same(monkeypatch, tmp_path):
    given, played = cell(horizons=[1e3, 1e12], runs=64, gap=0.03) | {"tilted_runs": 0}, []

    def recording(task, control, play=tasks.play):
        played.extend(task.runs)
        return play(task, control)

    monkeypatch.setattr(tasks, "play", recording)
    regretlab.run(given, tmp_path / "piloted")
    assert 0 not in played
    monkeypatch.setattr(pilot.Pilot, "costs", lambda self, tasks: [cost.Cost(1e-3)])
    regretlab.run(given, tmp_path / "plain")
    assert 0 in played
    assert stored(tmp_path / "piloted") == stored(tmp_path / "plain")


def test_many_cells_are_estimated_from_a_few(monkeypatch):
    timed = []

    def recording(self, task, cost=timer.Timer.cost):
        timed.append(task)
        return cost(self, task)

    monkeypatch.setattr(pilot, "LONGEST_PILOT", 0.2)
    monkeypatch.setattr(timer.Timer, "cost", recording)
    rows = regretlab.plan(cell(method="step", horizons=1e6, runs=64, gap=np.linspace(0, 0.4, 2000)))
    assert 0 < len(timed) < 1000
    assert all(row["seconds"] > 0 for row in rows)


@pytest.mark.parametrize("saved", [True, False])
def test_a_sweep_that_outlasts_its_estimate_is_stopped(saved, monkeypatch, tmp_path):
    regretlab.run(sweep())
    monkeypatch.setattr(pilot.Pilot, "costs", lambda self, tasks: [cost.Cost(1e-6)] * 2)
    given = sweep(
        horizons=[10, 1e12], policies=[{"name": "round-robin", "max_horizon": 10}, "ucb1"]
    )
    with pytest.raises(RegretlabError, match="playing ucb1 on two; the 64 finished") as caught:
        regretlab.run(given, tmp_path if saved else None, max_hours=1 / 3600)
    assert pickle.loads(pickle.dumps(caught.value)).results.rows == 64
    assert not saved or stored(tmp_path)["policy"].to_pylist() == ["round-robin"] * 64


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/", {"cpu.max": "25000 100000"}),
        ("0::/job/step", {"job/cpu.max": "25000 100000", "job/step/cpu.max": "max 100000"}),
        ("3:cpu,cpuacct:/host/x", {"cpu/cpu.cfs_quota_us": "500", "cpu/cpu.cfs_period_us": "2000"}),
    ],
)
def test_a_cpu_quota_lengthens_the_estimate(own, files, monkeypatch, tmp_path):
    for name, text in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(threads, "_CGROUPS", tmp_path)
    monkeypatch.setattr(threads, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(pilot.Pilot, "costs", lambda self, tasks: [cost.Cost(0.1)])
    (note,) = regretlab.plan(cell(horizons=10, runs=100) | {"tilted_runs": 0}).notes
    assert "about 40 s on 1 thread (with the time of 0.25 CPUs)" in note


@pytest.mark.long
def test_equal_arms_are_priced_as_a_stall_only_where_floats_run_out():
    arms = {"kind": "bernoulli", "means": [0.5, 0.5]}
    given = {"instances": [arms], "policies": ["ucb1", "kl-ucb"], "horizons": 1e15, "runs": 4}
    quick, stalled = (row["seconds"] for row in regretlab.plan(given))
    assert quick < 10 and stalled > 1e6
