"""A real scheduler and real workers, as processes on loopback."""

import json
import pickle
import socket
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from distributed import Client

import regretlab
from examples.indices import ucb1
from regretlab import RegretlabError
from regretlab.running import cluster
from regretlab.running.cost import Cost
from regretlab.running.pilot import Pilot
from tests.regretlab.sweeps import (
    parts,
    runs_lasting,
    start,
    stored,
    sweep,
    undisturbed,
    wait_until,
    write_sweep,
)

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Machines(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        file = folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def worker(self, *options):
        return self._dask("worker", self.address, "--nthreads", "1", "--no-nanny", *options)

    def _dask(self, *arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
        process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)
        self.enter_context(process)
        self.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Machines(tmp_path_factory.mktemp("cluster")) as machines:
        machines.worker()
        with Client(machines.address, set_as_default=False) as client:
            client.wait_for_workers(1)
            yield client


def test_a_client_gives_the_same_rows_and_is_left_open_and_clean(shared):
    assert regretlab.run(sweep(), client=shared).table() == regretlab.run(sweep()).table()
    wait_until(
        lambda: not shared.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
    )


def test_workers_get_a_table_and_a_plug_in_without_their_files(shared, tmp_path, monkeypatch):
    (tmp_path / "r.csv").write_text("a,b\n" + "0.2,0.7\n0.9,0.5\n" * 50)
    (tmp_path / "mine.py").write_text(
        "import regretlab\n\n@regretlab.index_policy\n"
        "def bold(mean, pulls):\n    return mean + 1 / pulls\n"
    )
    table = {"kind": "table", "path": tmp_path / "r.csv"}
    given = sweep(instances=[table], policies=f"{tmp_path}/mine.py:bold")
    expected, submit = regretlab.run(given).table(), shared.submit

    def without_the_file(*arguments, **options):
        for name in ("r.csv", "mine.py"):
            (tmp_path / name).unlink(missing_ok=True)
        return submit(*arguments, **options)

    monkeypatch.setattr(shared, "submit", without_the_file)
    assert regretlab.run(given, client=shared).table() == expected


def test_a_worker_with_another_kernel_is_refused(shared, tmp_path):
    def shift(step):
        import regretlab_kernels

        regretlab_kernels.VERSION += step

    shared.run(shift, 1)
    try:
        with pytest.raises(RegretlabError, match=r"worker at .* install the same regretlab"):
            regretlab.run(sweep(), tmp_path, client=shared)
    finally:
        shared.run(shift, -1)
    assert not parts(tmp_path)


def coin(rng, mean):
    return regretlab.where(rng.random() < mean, 1.0, 0.0)


def still(t, arm):
    return 0.5 - arm / 10


USER_CODE = {
    "policy": {"policies": [ucb1]},
    "distribution": {
        "policies": ["round-robin"],
        "instances": [{"kind": regretlab.reward_distribution(coin), "means": [0.5, 0.4]}],
    },
    "schedule": {
        "instances": [{"kind": "bernoulli", "schedule": regretlab.mean_schedule(still), "arms": 2}]
    },
}


@pytest.mark.parametrize("changes", USER_CODE.values(), ids=USER_CODE)
def test_a_worker_on_another_python_is_refused_user_code(changes, shared, monkeypatch):
    """The code is sent as bytes that cannot be loaded, so a worker that tries would fail."""
    monkeypatch.setattr(cluster, "_python", lambda: "3.0")
    monkeypatch.setattr(cluster, "cloudpickle", SimpleNamespace(dumps=lambda entry: b"bytecode"))
    monkeypatch.setattr("regretlab.running.collecting.compile_kernels", lambda *arguments: None)
    monkeypatch.setattr(Pilot, "costs", lambda self, tasks: [Cost(1e-6)] * len(tasks))
    with pytest.raises(RegretlabError, match=r"worker at .* this machine has 3\.0; a plug-in"):
        regretlab.run(sweep(**changes), client=shared)


def test_such_a_worker_still_plays_built_in_policies(shared, monkeypatch):
    monkeypatch.setattr(cluster, "_python", lambda: "3.0")
    assert regretlab.run(sweep(), client=shared).incomplete is None


def test_a_worker_passes_user_code_on_to_others_unloaded():
    sent = cluster._Pickled(pickle.dumps("code"), cluster._python())
    assert sent.entry == "code"
    assert "entry" not in vars(pickle.loads(pickle.dumps(sent)))


def test_a_stopped_sweep_frees_its_workers(shared, tmp_path):
    def busy():
        return any(shared.run(lambda dask_worker: dask_worker.state.executing_count).values())

    file = write_sweep(tmp_path / "s.toml", horizons=[10**10], policies='["ucb1"]')
    with start(
        "run", file, "--out", tmp_path / "out", "--scheduler", shared.scheduler.address
    ) as run:
        wait_until(busy)
        run.terminate()
        assert run.wait(timeout=2) == 143
    wait_until(lambda: not busy(), seconds=20)


@pytest.mark.long
def test_a_worker_is_killed_and_then_the_scheduler(tmp_path):
    runs, out = runs_lasting(3, 5000), tmp_path / "out"
    file = write_sweep(tmp_path / "s.toml", runs=runs, horizons=[5000], policies='["ucb1"]')
    with Machines(tmp_path) as machines:
        first = machines.worker()
        run = machines.enter_context(
            start("run", file, "--out", out, "--scheduler", machines.address)
        )
        machines.callback(run.kill)
        wait_until(lambda: parts(out))
        first.kill()
        machines.worker()
        saved = len(parts(out))
        wait_until(lambda: len(parts(out)) > saved + 1)
        machines.scheduler.kill()
        _, stderr = run.communicate(timeout=60)
    assert run.returncode == 1
    assert "was lost. Finished tasks are kept" in stderr
    assert "Traceback" not in stderr
    assert regretlab.load(out).incomplete
    regretlab.run(file, out)
    assert stored(out) == undisturbed(file)


def test_an_address_with_no_scheduler_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("regretlab.running.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(RegretlabError, match="cannot reach a Dask scheduler"):
            regretlab.run(sweep(), tmp_path, scheduler=address)
    assert not list(tmp_path.iterdir())
