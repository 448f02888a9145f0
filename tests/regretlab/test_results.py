import tempfile

import numpy as np
import pytest

import regretlab
from regretlab import RegretlabError
from regretlab.store.rows import SCHEMA
from tests.regretlab.sweeps import sweep, write_sweep

POLICIES = [{"name": "ucb1", "alpha": [0.5, 1]}, "round-robin"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Grown in steps, so that each cell lies in several blocks."""
    folder = tmp_path_factory.mktemp("grown")
    regretlab.run(sweep(policies=POLICIES, runs=32), folder)
    regretlab.run(sweep(policies=POLICIES, horizons=[10, 100, 200]), folder)
    return regretlab.load(folder)


def test_the_table_is_in_one_order_however_it_was_batched(results):
    assert (
        results.table() == regretlab.run(sweep(policies=POLICIES, horizons=[10, 100, 200])).table()
    )
    assert results.table().schema == SCHEMA
    assert results.table(["run"])["run"].to_pylist() == list(range(64)) * 9
    assert results.table("regret") == results.table(iter(["regret"])) == results.table(["regret"])
    assert repr(results) == "<Results 'sweep': 3 cells, 576 rows>"


def test_a_block_is_a_rectangle_of_the_chosen_columns(results):
    view = results.select(horizon=[10, 2e2])
    for runs, horizons, read in view.blocks(view.cells[0], ["horizon", "run"]):
        rows = read()
        assert rows.column_names == ["horizon", "run"]
        expected = np.meshgrid(horizons, runs, indexing="ij")
        assert np.array_equal(rows.columns, np.reshape(expected, (2, -1)))
    assert view.rows == len(view.table()) == 3 * 2 * 64


def test_select_takes_labels_or_names(results):
    def labels(**filters):
        return set(results.select(**filters).table()["policy"].to_pylist())

    assert labels(policy="ucb1(alpha=1)", instance="two") == {"ucb1(alpha=1)"}
    assert labels(policy="ucb1", instance="bernoulli") == {"ucb1(alpha=0.5)", "ucb1(alpha=1)"}
    assert results.select(policy="round-robin").policies == results.policies


def test_what_is_not_there_is_named_with_what_is(results, tmp_path):
    with pytest.raises(RegretlabError, match="did you mean 'round-robin'"):
        results.select(policy="roundrobin")
    with pytest.raises(RegretlabError, match="no horizon 50; choose from 10, 100, 200"):
        results.select(horizon=50)
    with pytest.raises(RegretlabError, match="did you mean 'regret'"):
        results.table(["regrets"])
    with pytest.raises(RegretlabError, match="there are no results in"):
        regretlab.load(tmp_path / "nothing")


def test_results_that_were_changed_since_loading_are_not_misread(tmp_path):
    before = regretlab.run(sweep(), tmp_path)
    regretlab.drop(tmp_path, policy="ucb1")
    with pytest.raises(RegretlabError, match="load it again"):
        before.table()


def test_without_a_folder_nothing_is_left_on_disk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    results = regretlab.run(sweep())
    assert (results.folder, len(results.table())) == (None, 256)
    assert not list(tmp_path.iterdir())


def test_plan_counts_only_what_a_folder_lacks(results):
    larger = sweep(policies=[*POLICIES, "thompson"], horizons=[10, 100, 200], runs=100)
    assert [row["rows"] for row in regretlab.plan(larger)] == [300] * 4
    assert [row["rows"] for row in regretlab.plan(larger, results.folder)] == [108] * 3 + [300]
    notes = regretlab.plan(larger | {"seed": 1}, results.folder).notes
    assert "Needs --replace: seed was 0 and is now 1." in notes


def test_labels_may_come_in_an_array(results):
    rows = results.compare(baseline="round-robin", policy=np.array(results.policies[:2]))
    assert {row["policy"] for row in rows} == set(results.policies[:2])


def test_a_tilde_is_the_home_folder_in_every_path(tmp_path, monkeypatch):
    home, elsewhere = tmp_path / "home", tmp_path / "elsewhere"
    home.mkdir()
    elsewhere.mkdir()
    plot = regretlab.plot  # loaded now, so that Matplotlib keeps its cache in the real home
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(elsewhere)
    write_sweep(home / "s.toml", horizons=[10], policies='["ucb1"]')
    results = regretlab.run("~/s.toml", "~/out")
    plot(results, out="~/curve.svg")
    assert results.report("~/page.html") == home / "page.html"
    assert "Checked: it matches 1 stored row." in regretlab.trace("~/out").notes
    assert {path.name for path in home.iterdir()} == {"s.toml", "out", "curve.svg", "page.html"}
    assert not list(elsewhere.iterdir())


def test_a_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sweep(tmp_path / "~draft.toml")
    assert regretlab.run("~draft.toml", "~draft").folder == tmp_path / "~draft"


def test_a_label_selects_its_entry_whatever_was_swept(tmp_path):
    policies = [
        {"name": "ucb1", "alpha": [0.5, 1], "label": "Ours"},
        {"name": "ucb1", "alpha": 3, "label": "Ours (tuned)"},
        {"name": "ucb1", "alpha": [4], "label": "Theirs (v=2)"},
    ]
    instances = [{"kind": "bernoulli", "gap": [0.1], "arms": [2], "label": "Easy"}]
    results = regretlab.run(sweep(policies=policies, instances=instances), tmp_path)
    ours = ["Ours (alpha=0.5)", "Ours (alpha=1)"]
    assert [cell.policy.label for cell in results.select("Easy", "Ours").cells] == ours
    assert len(results.select(policy="Ours (tuned)").cells) == 1
    assert {row["versus"] for row in results.compare(baseline="Ours")} == set(ours)
    assert regretlab.trace(tmp_path, instance="Easy", policy="Theirs (v=2)").title.startswith(
        "Theirs (v=2) (alpha=4) on Easy (gap=0.1, arms=2)"
    )
    with pytest.raises(RegretlabError, match="no policy 'Theirs'"):
        results.select(policy="Theirs")
    left = regretlab.drop(tmp_path, policy="Ours")
    assert left.policies == ("Ours (tuned)", "Theirs (v=2) (alpha=4)")


def test_a_label_selects_its_swept_tables(tmp_path):
    paths = [str(tmp_path / name) for name in ("a.npy", "b.npy")]
    for seed, path in enumerate(paths):
        np.save(path, np.random.default_rng(seed).random((100, 2)))
    instances = [{"kind": "table", "path": paths, "label": "Clicks"}]
    results = regretlab.run(sweep(instances=instances, policies=["ucb1"]))
    assert len(results.select("Clicks").cells) == 2
