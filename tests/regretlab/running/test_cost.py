"""The pilot, on runs whose time is a known formula and on real runs."""

import math
import pickle
import random
import time
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

import regretlab
from regretlab import RegretlabError
from regretlab.running import collecting, cost, pilot, threads, timer
from tests.regretlab.sweeps import TWO_ARMS, stored, sweep


def cell(policy="ucb1", method="auto", *, horizons, runs, **instance):
    instances = [{"kind": "bernoulli", **instance} if instance else TWO_ARMS]
    given = {"method": method, "horizons": horizons, "runs": runs, "tilted_runs": 0}
    return sweep(policies=[policy], instances=instances, **given)


class Accepted(Exception):
    """The sweep got past the refusals."""


@pytest.fixture
def pretend(monkeypatch):
    """Give the pilot a formula for the seconds of (runs, rounds, cell), and play nothing."""
    clock = SimpleNamespace(seconds=0.0, cells=set())

    def accept(*arguments):
        raise Accepted

    def install(formula, noise=1):
        rng = random.Random(0)

        def timing(self, runs, rounds, seconds=math.inf, cell=None):
            needed = (4e-4 + formula(runs, rounds, self.task.cell)) * noise ** rng.random()
            taken = min(needed, max(seconds, 0.02))
            self.spent += taken
            clock.seconds += taken
            clock.cells.add(str(self.task.cell))
            return timer.Timing(runs, rounds, taken, pa.table({}) if taken == needed else None)

        monkeypatch.setattr(timer.Timer, "_time", timing)
        return clock

    monkeypatch.setattr(timer, "_encoded", lambda rows: (0, 1))
    monkeypatch.setattr(pilot, "time", SimpleNamespace(process_time=lambda: 1 + clock.seconds))
    monkeypatch.setattr(collecting, "dispatch", accept)
    return install


def in_lanes(runs, rounds, cell):
    return 1e-8 * math.ceil(runs / 8) * rounds


STEPPING = {
    "in lanes": in_lanes,
    "a millisecond a round": lambda runs, rounds, cell: 1e-3 * runs * rounds,
    "a slow start": lambda runs, rounds, cell: 0.03 + in_lanes(runs, rounds, cell),
    "one run serves all": lambda runs, rounds, cell: 1e-8 * rounds,
}


@pytest.mark.parametrize("horizon", [10**5, 10**12])
@pytest.mark.parametrize("name", ["in lanes", "a millisecond a round"])
def test_stepping_is_extrapolated_to_within_a_fifth(name, horizon, pretend):
    clock = pretend(STEPPING[name])
    (row,) = regretlab.plan(cell(method="step", horizons=horizon, runs=640))
    assert row["seconds"] == pytest.approx(STEPPING[name](640, horizon, None), rel=0.2)
    assert row["at_least"] == ((name, horizon) != ("in lanes", 10**5))
    assert row["time"].startswith("at least") == row["at_least"]
    assert clock.seconds < 3


@pytest.mark.parametrize("name", STEPPING)
def test_a_stepping_sweep_that_just_fits_is_accepted_despite_noise(name, pretend):
    pretend(STEPPING[name], noise=2)
    hours = STEPPING[name](32, 10**11, None) / 3600
    with pytest.raises(Accepted):
        regretlab.run(cell(method="step", horizons=1e11, runs=32), threads=1, max_hours=hours)


@pytest.mark.parametrize("name", STEPPING)
def test_one_that_is_far_past_the_limit_is_refused_at_once(name, pretend):
    """A slow start leaves no time to see what more runs add, so its estimate is 5 times too low."""
    clock = pretend(STEPPING[name])
    hours = STEPPING[name](32, 10**11, None) / 3600 / (20 if name == "a slow start" else 5)
    with pytest.raises(RegretlabError, match="would take about"):
        regretlab.run(cell(method="step", horizons=1e11, runs=32), threads=1, max_hours=hours)
    assert clock.seconds < 1.5


@pytest.mark.parametrize("policy", ["thompson", {"name": "kl-lucb", "delta": 0.1}])
def test_a_run_that_may_leap_or_stop_is_not_extrapolated(policy, pretend):
    pretend(lambda runs, rounds, cell: 1e-7 * runs * min(rounds, 1e9))
    given = cell(policy, horizons=1e15, runs=100)
    table = regretlab.plan(given, threads=1)
    assert table[0]["at_least"] and 1 < table[0]["seconds"] < 1e4
    assert "at least" in table.notes[0]
    assert "keeps growing" in table.notes[1] and "317 years" in table.notes[1]
    with pytest.raises(Accepted):
        regretlab.run(given, threads=1, max_hours=1e4 / 3600)


def test_rounds_that_get_slower_are_noted_but_not_counted_on(pretend):
    pretend(lambda runs, rounds, cell: 1e-9 * runs * rounds**2)
    table = regretlab.plan(cell(method="step", horizons=1e7, runs=3))
    assert table[0]["at_least"] and table[0]["seconds"] < 3e5 / 100
    assert table.notes[1].endswith("3 days.")


def test_each_horizon_of_a_tuned_cell_counts_as_a_run(pretend):
    pretend(in_lanes)
    (row,) = regretlab.plan(cell("moss", "step", horizons=[1e9, 2e9, 3e9], runs=64))
    assert row["seconds"] == pytest.approx(in_lanes(64, 6e9, None), rel=0.1)


def test_tilted_runs_cost_as_much_as_plain_ones_and_cause_no_refusal(pretend):
    pretend(in_lanes)
    given = cell(method="step", horizons=1e9, runs=32) | {"tilted_runs": 3200}
    (row,) = regretlab.plan(given)
    assert row["tilted_seconds"] == pytest.approx(row["seconds"] * 100 / 101, rel=0.01)
    with pytest.raises(Accepted):
        regretlab.run(given, threads=1, max_hours=60 / 3600)


@pytest.mark.parametrize(("cells", "horizon"), [(1, 1e6), (1, 1e8), (10, 1e5), (2000, 1e4)])
def test_the_pilot_takes_under_a_tenth_of_a_sweep(cells, horizon, pretend):
    clock = pretend(in_lanes)
    with pytest.raises(Accepted):
        gaps = np.linspace(0.1, 0.4, cells)
        regretlab.run(cell(method="step", horizons=horizon, runs=400, gap=gaps), threads=1)
    assert 0 < clock.seconds < cells * in_lanes(400, horizon, None) / 10


def test_many_cells_are_scaled_from_a_few_and_refused_together(pretend):
    clock = pretend(in_lanes)
    given = cell(method="step", horizons=1e10, runs=64, gap=np.linspace(0, 0.4, 2000))
    assert [row["seconds"] for row in regretlab.plan(given)] == [pytest.approx(800, 0.1)] * 2000
    assert len(clock.cells) < 20
    with pytest.raises(RegretlabError, match=r"would take about 1\d days"):
        regretlab.run(given, threads=1)


def test_one_slow_cell_does_not_get_its_quick_neighbours_refused(pretend):
    pretend(lambda runs, rounds, cell: runs * rounds * (1e-6 if cell.instance.size > 499 else 1e-9))
    given = cell(method="step", horizons=1e8, runs=64, gap=0.1, arms=range(2, 501))
    with pytest.raises(Accepted):
        regretlab.run(given, threads=1, max_hours=64 * (100 + 498 * 0.1) / 3600)


def test_a_small_sweep_has_no_pilot(monkeypatch):
    monkeypatch.delattr(timer, "play")
    assert regretlab.run(sweep(runs=1000)).rows == 4000


def test_real_runs_that_cannot_finish_are_refused_before_anything_is_written(tmp_path):
    with pytest.raises(RegretlabError, match=r"would take about [\d,]+ years"):
        regretlab.run(cell(method="step", horizons=1e15, runs=1000), tmp_path / "out", threads=1)
    assert not list(tmp_path.iterdir())


REAL = {
    "rounds": cell(method="step", horizons=3e5, runs=1000),
    "leaps": cell(horizons={"from": 1e3, "to": 1e15}, runs=1000),
    "stalled leaps": cell({"name": "kl-ucb", "c": 1e9}, horizons=2e6, runs=4),
    "many arms": cell("explore-then-commit", horizons=1e9, runs=64, means=np.linspace(0, 1, 20000)),
}


@pytest.mark.long
@pytest.mark.parametrize("given", REAL.values(), ids=REAL)
def test_a_real_time_is_within_3x_or_above_its_at_least(given, tmp_path):
    (row,) = regretlab.plan(given)
    started = time.process_time()
    regretlab.run(given, tmp_path, threads=1, quiet=True)
    ratio = row["seconds"] / (time.process_time() - started)
    assert ratio < 1.5 if row["at_least"] else 1 / 3 < ratio < 3


def test_the_disk_space_is_estimated_within_a_factor_of_two(tmp_path):
    given = cell(method="step", horizons=[10, 30, 100], runs=50_000)
    (row,) = regretlab.plan(given)
    regretlab.run(given, tmp_path, threads=1, quiet=True)
    assert 1 / 2 < row["bytes"] / sum(part.stat().st_size for part in tmp_path.glob("*/*-*-*")) < 2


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


def test_a_cpu_quota_lengthens_the_estimate(monkeypatch):
    monkeypatch.setattr(threads, "_cpu_quotas", lambda: [0.25])
    monkeypatch.setattr(pilot.Pilot, "costs", lambda self, tasks: [cost.Cost(0.1)])
    note = regretlab.plan(cell(horizons=10, runs=100)).notes[0]
    assert "about 40 s on 1 thread (with the time of 0.25 CPUs)" in note


def test_one_slow_timing_refuses_nothing(monkeypatch):
    estimates = iter([cost.Cost(1e6), cost.Cost(1e-6)])
    monkeypatch.setattr(pilot.Pilot, "costs", lambda self, tasks: [next(estimates)])
    assert regretlab.run(sweep(policies=["ucb1"], tilted_runs=0)).rows == 128
