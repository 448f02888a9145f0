"""A dataset of rounds holds the runs that a sweep plays, however it is divided."""

import shutil
import signal
from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest

import regretlab
from regretlab import RegretlabError
from regretlab.tracing import dataset
from tests.regretlab.plugins.playing import ARMS, sweep
from tests.regretlab.sweeps import command, start, wait_until, write_sweep

COLUMNS = ["instance", "policy", "run", "round", "arm", "reward", "regret", "propensity"]
CONTEXTUAL = {"kind": "gaussian", "actions": "sphere", "arms": 4, "theta": [0.6, 0.8]}
CONTEXTUAL |= {"contextual": True}


def rounds(source, **options):
    return regretlab.rounds(source, quiet=True, **options)


def by_run(rows, name, runs=16):
    values = np.array(rows[name].to_pylist())
    return values.reshape(runs, -1, *values.shape[1:])


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize(
    ("instance", "name"),
    [
        (ARMS, "ucb1"),
        ({"kind": "bernoulli", "gap": 0.1, "arms": 12}, {"name": "ucb1", "ties": "first"}),
        long({"kind": "gaussian", "random": {"mean": 0, "sd": 1}, "arms": 3}, "thompson"),
        long(ARMS | {"drift": 0.05, "delay": 3}, {"name": "ucb1", "window": 20}),
        long({"kind": "predicting"}, "exp3-anytime"),
    ],
    ids=str,
)
def test_the_rounds_add_up_to_the_stored_rows(instance, name):
    given = sweep(name, instance=instance, horizons=[7, 200], tilted_runs=0)
    stored, rows = regretlab.run(given, quiet=True).table(), rounds(given, redraws=9)
    assert rows.column_names == COLUMNS
    assert (by_run(rows, "run") == np.arange(16)[:, None]).all()
    assert (by_run(rows, "round") == np.arange(1, 201)).all()
    arms, rewards, regret = (by_run(rows, key) for key in ("arm", "reward", "regret"))
    for row in stored.to_pylist():
        played, size = np.s_[row["run"], : row["horizon"]], row["arms"]
        assert np.bincount(arms[played], minlength=size).tolist() == row["pulls"]
        assert np.bincount(arms[played], rewards[played], size).tolist() == row["rewards"]
        assert regret[played][-1] == row["regret"]


def test_a_trace_shows_the_same_rounds():
    rows = rounds(sweep("ucb1"), runs=[5], to=50).to_pylist()
    for row, line in zip(rows, regretlab.trace(sweep("ucb1"), run=5)[:50], strict=True):
        assert all(row[key] == line[key] for key in ("round", "arm", "reward", "regret"))


@pytest.mark.parametrize(
    ("table", "stretch"), [(8 * 1000, 3 * 40), (8 * 70, 3 * 9), (10**6, 10**4)]
)
def test_the_rows_do_not_depend_on_how_they_are_divided(monkeypatch, table, stretch):
    results = regretlab.run(sweep("ucb1", horizons=[70, 200], runs=40, tilted_runs=0), quiet=True)
    whole = rounds(results)
    monkeypatch.setattr(dataset, "_TABLE_VALUES", table)
    monkeypatch.setattr(dataset, "_STRETCH_VALUES", stretch)
    assert rounds(results).equals(whole)


def test_cells_runs_and_rounds_are_chosen():
    given = sweep({"name": "ucb1", "alpha": [1, 3]}, {"name": "thompson", "max_horizon": 10})
    given["horizons"] = [10, 200]
    rows = rounds(given, runs=3, to=12).group_by("policy", use_threads=False)
    assert rows.aggregate([("round", "max"), ("run", "max")]).to_pydict() == {
        "policy": ["ucb1(alpha=1)", "ucb1(alpha=3)", "thompson"],
        "round_max": [12, 12, 10],
        "run_max": [2, 2, 2],
    }
    rows = rounds(given, policy="ucb1(alpha=3)", runs=np.array([7, 2, 3]), to=1)
    assert rows["run"].to_pylist() == [2, 3, 7]


def test_a_tuned_cell_plays_the_run_of_the_first_horizon_that_reaches_the_last_round():
    shrinking = {"kind": "bernoulli", "gap_scale": 1}
    given = sweep("ucb1", instance=shrinking, horizons=[50, 200], tilted_runs=0)
    results = regretlab.run(given, quiet=True)
    first_pulls = [by_run(rounds(results, to=to), "regret")[0, 1] for to in (40, 50, 51, None)]
    assert first_pulls == pytest.approx([0.2, 0.2, 0.1, 0.1])


@pytest.mark.long
def test_a_linear_instance_adds_the_actions():
    given = sweep("linucb", instance=CONTEXTUAL | {"delay": 2}, horizons=30)
    rows = rounds(regretlab.run(given, quiet=True), actions=True)
    arms, action, actions, regret = (
        by_run(rows, k) for k in ("arm", "action", "actions", "regret")
    )
    assert (action == actions[np.arange(16)[:, None], np.arange(30), arms]).all()
    gaps = (actions @ [0.6, 0.8]).max(axis=2) - action @ [0.6, 0.8]
    assert gaps.cumsum(axis=1) == pytest.approx(regret)
    assert rounds(given).equals(rows.drop_columns("actions"))


def test_the_command_writes_what_the_function_returns(tmp_path):
    given = write_sweep(tmp_path / "s.toml", policies='["ucb1"]')
    regretlab.run(given, tmp_path / "out", quiet=True)
    done = command("rounds", "out", "--runs", 20, "--to", "5e1", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    assert pq.read_table(tmp_path / "rounds.parquet").equals(rounds(given, runs=20, to=50))


@pytest.mark.parametrize("stop", [signal.SIGINT, long(signal.SIGTERM)])
def test_a_stopped_export_leaves_the_earlier_file(tmp_path, stop):
    given = write_sweep(tmp_path / "s.toml", runs=1, horizons=[10**8], policies='["ucb1"]')
    (out := tmp_path / "out.parquet").write_text("earlier")
    with start("rounds", given, "--out", out) as process:
        wait_until(lambda: any(each.stat().st_size > 999 for each in tmp_path.glob(".regretlab*")))
        process.send_signal(stop)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert (out.read_text(), sorted(tmp_path.iterdir())) == ("earlier", [out, given])


def test_rows_that_differ_from_the_stored_ones_leave_no_file(tmp_path):
    regretlab.run(sweep("ucb1", tilted_runs=0), tmp_path / "out", quiet=True)
    with pytest.raises(RegretlabError, match=r"run 16 of .* is not stored"):
        rounds(tmp_path / "out", runs=17)
    manifest = tmp_path / "out/manifest.json"
    manifest.write_text(manifest.read_text().replace('"seed": 0', '"seed": 1'))
    with pytest.raises(RegretlabError, match="does not match its stored row: at T = 200"):
        rounds(tmp_path / "out", out=tmp_path / "rounds.parquet")
    assert [*tmp_path.iterdir()] == [tmp_path / "out"]


def test_the_first_rows_show_that_the_rest_will_not_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**9))
    with pytest.raises(RegretlabError, match=r"2,000,000,000 rounds .* free space is 1.0 GB"):
        rounds(sweep("ucb1", runs=10**7), out=tmp_path / "rounds.parquet")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("changes", "options", "words"),
    [
        ({"horizons": 1e12}, {}, r'leaps after round [\d,]+.*--to \d+, or .*method = "step"'),
        ({"method": "leap"}, {}, 'no single rounds; use a sweep with method = "step"'),
        ({"horizons": 1e15, "method": "step"}, {}, "half of the memory.*out="),
        ({"horizons": 1e15, "method": "step"}, {"out": "x.parquet"}, "free space.*--runs or --to"),
        ({"policies": [{"name": "racing", "epsilon": 0.1, "delta": 0.1}]}, {}, "only bandit"),
        ({}, {"to": 201}, "end at round 200"),
        ({}, {"runs": 0}, "runs = 0"),
        ({}, {"runs": [-1]}, r"runs\[0\] = -1"),
        ({}, {"redraws": -1}, "redraws = -1"),
        ({}, {"out": "x.csv"}, r"end it in \.parquet"),
        ({}, {"policy": "ucb"}, "did you mean 'ucb1'"),
        ({}, {"actions": True}, "only linear instances"),
    ],
)
def test_what_cannot_be_exported_is_refused(tmp_path, monkeypatch, changes, options, words):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(RegretlabError, match=words):
        rounds(sweep("ucb1") | changes, **options)
    assert not any(tmp_path.iterdir())


def test_a_selection_a_tuple_of_runs_and_a_folders_own_files(tmp_path):
    arms = {"kind": "bernoulli", "means": [0.5, 0.4]}
    given = {"instances": [arms], "policies": ["ucb1"], "horizons": [20, 60], "runs": 8}
    results = regretlab.run(given, tmp_path, quiet=True)
    assert rounds(results.select(horizon=20), runs=(1, 2, 3)).num_rows == 60
    for name in ("parameters.parquet", "runs/rounds.parquet"):
        with pytest.raises(regretlab.RegretlabError, match="result folder's own files"):
            rounds(results, out=tmp_path / name)
