from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regretlab
from regretlab import RegretlabError, Sweep
from regretlab.catalogue.cell import Task
from regretlab.running import bundles
from regretlab.running.cost import Cost
from regretlab.running.dispatch import dispatch
from regretlab.running.pilot import Pilot
from regretlab.running.progress import Progress
from regretlab.running.work import Shard, Work, estimated
from regretlab.sweep.grid import Grid
from tests.regretlab.sweeps import parts, stored, sweep, undisturbed


def work_of(per_run, **changes):
    """Work whose runs are said to take so many seconds each."""
    cells = Grid(Sweep.of(sweep(**changes))).cells()
    tasks = [Task(cell, range(cell.runs), cell.horizons) for cell in cells]
    return [Work(str(key), task, Cost(per_run, 12 * per_run)) for key, task in enumerate(tasks)]


class FakeWorkers:
    """Workers that play nothing, and report `slowness` times the estimate."""

    compiling = False

    def __init__(self, threads, slowness=1):
        self.threads, self.cores, self.slowness = threads, threads, slowness
        self.tasks, self.waiting, self.most_waiting = [], [], 0

    def submit(self, task):
        self.tasks.append(task)
        self.waiting.append(task)
        self.most_waiting = max(self.most_waiting, len(self.waiting))

    def collect(self, timeout):
        task = self.waiting.pop(0)
        return task, bundles.Outcome(None, task.seconds * self.slowness)

    def partly_done(self):
        return 0

    def given(self, work):
        dispatch(work, self, lambda *saved: None, Progress(quiet=True), 60)
        return self


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 20_000), st.integers(1, 10**5), st.integers(2, 3000), st.integers(1, 9))
def test_tasks_cover_each_run_once_within_their_memory(runs, horizon, arms, threads):
    instances = [{"kind": "bernoulli", "gap": 0.1, "arms": arms}]
    work = work_of(1e-9 * horizon * arms, runs=runs, instances=instances)
    workers = FakeWorkers(threads).given(work)
    for key in "01":
        pieces = [piece for task in workers.tasks for piece in task.pieces if piece.key == key]
        assert [run for piece in pieces for run in piece.runs] == list(range(runs))
    assert (
        max(each.memory for task in workers.tasks for each in task.work) < 2 * bundles.TASK_MEMORY
    )
    assert workers.most_waiting <= 2 * threads


def test_cheap_cells_come_first():
    policies = ["ucb1", {"name": "thompson", "max_horizon": 10}]
    given = work_of(1, horizons=[10, 1e6], policies=policies)
    work = estimated([(each.key, each.task) for each in given], Pilot())
    assert [each.task.cell.policy_label for each in work] == ["thompson", "ucb1"]


def test_half_a_second_is_shared_evenly():
    work = work_of(1e-5, runs=50_000, policies=["ucb1"])
    busy = [0, 0]
    for task in FakeWorkers(2).given(work).tasks:
        busy[busy.index(min(busy))] += task.seconds
    assert max(busy) < 1.05 * min(busy)


def test_tasks_shrink_when_the_estimate_is_too_low():
    work = work_of(1e-5, runs=10**6, policies=["ucb1"])
    tasks = FakeWorkers(1, slowness=50).given(work).tasks
    assert max(task.seconds for task in tasks) * 50 < 60
    assert max(task.seconds for task in tasks[2:]) * 50 < 1


@pytest.mark.parametrize(("runs", "threads"), [(8, 8), (100, 2), (1000, 16)])
def test_leaps_that_the_pilot_did_not_finish_keep_every_thread_busy(runs, threads):
    (work,) = work_of(1, runs=runs, horizons=1e12, method="leap", policies=["ucb1"])
    work = replace(work, cost=Cost(1e-5, at_least=True))
    sizes = [task.work[0].rows for task in FakeWorkers(threads, 1e6).given([work]).tasks]
    assert sum(sizes) == runs
    assert max(sizes) <= min(8, runs / threads)


@pytest.mark.parametrize(("threads", "memory"), [(1, 5000), (2, 20_000), (7, 2**25)])
def test_rows_depend_on_neither_threads_nor_tasks(threads, memory, monkeypatch):
    expected = regretlab.run(sweep(runs=1000), threads=1).table()
    monkeypatch.setattr(bundles, "TASK_MEMORY", memory)
    assert regretlab.run(sweep(runs=1000), threads=threads).table() == expected


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 5000), st.integers(1, 40), st.integers(0, 100))
def test_shards_divide_the_runs(runs, total, place):
    shares = [Shard(number, total).share(runs, place) for number in range(total)]
    assert sorted(run for share in shares for run in share) == list(range(runs))
    assert max(map(len, shares)) <= 2 * runs / total + 1


def test_shards_one_after_another(tmp_path):
    first = regretlab.run(sweep(), tmp_path, shard="1/2")
    assert [(gap.cell.policy.label, gap.runs) for gap in first.missing() if not gap.tilted] == [
        ("ucb1", range(32)),
        ("round-robin", range(32, 64)),
    ]
    assert regretlab.run(sweep(), tmp_path, shard=(0, 2)).incomplete is None
    assert stored(tmp_path) == undisturbed(sweep())
    assert len(parts(tmp_path)) == 4


@pytest.mark.parametrize("shard", ["2/2", "1", "-1/2", "0/0", "a/b"])
def test_a_bad_shard_is_refused(shard):
    with pytest.raises(RegretlabError, match="I from 0 to N - 1"):
        regretlab.run(sweep(), shard=shard)
