"""Running again, into a folder that holds results."""

import json
import re

import numpy as np
import pytest

import regretlab
from regretlab import RegretlabError
from regretlab.catalogue import POLICIES
from tests.regretlab.sweeps import TWO_ARMS, parts, snapshot, stored, sweep, undisturbed


def ucb(label, alpha=2):
    return {"name": "ucb1", "alpha": alpha, "label": label}


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"runs": 100},
        {"horizons": [10, 100, 300]},
        {"runs": 100, "horizons": [10, 100, 300]},
        {"policies": ["thompson", "round-robin", "ucb1"]},
        {"instances": [{"kind": "bernoulli", "gap": 0.2, "arms": 3}, TWO_ARMS]},
        {"policies": ["ucb1", "round-robin", ucb("the same again")]},
    ],
)
def test_a_larger_sweep_adds_only_what_is_missing(changes, tmp_path):
    regretlab.run(sweep(), tmp_path)
    before = snapshot(tmp_path / "runs")
    results = regretlab.run(sweep(**changes), tmp_path)
    assert before.items() <= snapshot(tmp_path / "runs").items()
    assert stored(tmp_path) == undisturbed(sweep(**changes))
    assert results.incomplete is None


@pytest.mark.parametrize("changes", [{"runs": 8}, {"horizons": 10}, {"policies": ["ucb1"]}])
def test_a_smaller_sweep_changes_nothing(changes, tmp_path):
    regretlab.run(sweep(), tmp_path)
    before = snapshot(tmp_path)
    regretlab.run(sweep(**changes), tmp_path)
    assert snapshot(tmp_path) == before


def test_a_larger_horizon_can_have_fewer_runs(tmp_path):
    regretlab.run(sweep(), tmp_path)
    results = regretlab.run(sweep(runs=16, horizons=[10, 100, 300]), tmp_path)
    assert [cell.runs for cell in results.cells] == [(64, 64, 16)] * 2
    assert (results.rows, results.missing()) == (2 * (64 + 64 + 16), [])


@pytest.mark.parametrize(
    "changes",
    [
        {"policies": [ucb("c"), ucb("b", 1)]},
        {"policies": [ucb("b"), ucb("a", 1)]},
        {"instances": [TWO_ARMS | {"label": "../=1+1 <b>"}]},
    ],
)
def test_a_new_label_renames_without_playing(changes, tmp_path, monkeypatch):
    first = sweep(policies=[ucb("a"), ucb("b", 1)])
    regretlab.run(first, tmp_path)
    expected = undisturbed(first | changes)
    monkeypatch.delattr("regretlab.running.bundles.play")
    regretlab.run(first | changes, tmp_path)
    assert stored(tmp_path) == expected
    assert not (tmp_path / "removed").exists()


@pytest.mark.parametrize("labels", [("c", "b"), ("b", "a")])
def test_a_rename_reaches_the_cells_that_the_sweep_leaves_out(labels, tmp_path):
    three = {"kind": "bernoulli", "gap": 0.2, "arms": 3}
    first = sweep(instances=[TWO_ARMS, three], policies=[ucb("a"), ucb("b", 1), "round-robin"])
    regretlab.run(first, tmp_path)
    instance, policies = TWO_ARMS | {"label": "pair"}, [ucb(labels[0]), ucb(labels[1], 1)]
    results = regretlab.run(sweep(instances=instance, policies=policies), tmp_path)
    whole = sweep(instances=[instance, three], policies=[*policies, "round-robin"])
    assert stored(tmp_path) == undisturbed(whole)
    assert results.table() == regretlab.run(whole).table()


def test_a_rename_never_gives_two_cells_the_same_labels(tmp_path):
    regretlab.run(sweep(policies=[ucb("a")]), tmp_path)
    other = {"instances": {"kind": "bernoulli", "gap": 0.2}}
    regretlab.run(sweep(**other, policies=[ucb("a"), ucb("b")]), tmp_path)
    results = regretlab.run(sweep(policies=[ucb("b")]), tmp_path)
    assert [cell.policy.label for cell in results.cells] == ["b", "a", "b"]
    assert len(stored(tmp_path)) == results.rows == 3 * 128


def test_running_again_says_what_it_found(tmp_path, capsys):
    regretlab.run(sweep(), tmp_path)
    assert not re.search("Renamed|Keeping|Found", capsys.readouterr().err)
    regretlab.run(sweep(policies=[ucb("UCB")], runs=96), tmp_path)
    renamed, kept, found, *_ = capsys.readouterr().err.splitlines()
    assert renamed == "Renamed 'ucb1' to 'UCB'"
    assert "1 stored cell that this sweep does not have (round-robin on two)" in kept
    assert found == "Found 128 of 192 rows already stored"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"horizons": [10, 50, 100]}, "had 100 where they now have 50"),
        ({"per_arm": False}, "per_arm was true and is now false"),
        ({"method": "auto"}, 'method was "step" and is now "auto"'),
        ({"policies": [ucb("ucb1", 1), "round-robin"]}, "alpha of 'ucb1' was 2.0 and is now 1.0"),
        ({"instances": [TWO_ARMS | {"means": [0.5, 0.3]}]}, "the means of 'two' was"),
        (
            {"instances": [TWO_ARMS | {"means": [0.5, 0.3]}], "policies": ["thompson"]},
            "the means of 'two' was",
        ),
    ],
)
def test_another_meaning_is_refused_until_replaced(changes, message, tmp_path):
    before = regretlab.run(sweep(), tmp_path).table().to_pylist()
    files = snapshot(tmp_path)
    with pytest.raises(RegretlabError, match=f"{message}.*--replace"):
        regretlab.run(sweep(**changes), tmp_path)
    assert snapshot(tmp_path) == files

    regretlab.run(sweep(**changes), tmp_path, replace=True)
    assert stored(tmp_path) == undisturbed(sweep(**changes))
    (aside,) = (tmp_path / "removed").iterdir()
    kept = regretlab.load(aside).table().to_pylist() + stored(tmp_path).to_pylist()
    assert all(row in kept for row in before)


def test_a_new_kernel_version_replaces_only_its_cells(tmp_path, monkeypatch):
    regretlab.run(sweep(), tmp_path)
    before = set(parts(tmp_path))
    monkeypatch.setattr(POLICIES["ucb1"], "version", 99)
    with pytest.raises(RegretlabError, match=r"kernel version.*1 cell \(ucb1 on two\)"):
        regretlab.run(sweep(), tmp_path)
    results = regretlab.run(sweep(), tmp_path, replace=True)
    assert len(before & set(parts(tmp_path))) == 1
    assert results.policies == ("ucb1", "round-robin")


def test_a_table_is_kept_and_its_content_is_part_of_the_meaning(tmp_path):
    file, out = tmp_path / "r.npy", tmp_path / "out"
    rewards = np.random.default_rng(0).random((50, 3))
    np.save(file, rewards)
    instances = [{"kind": "table", "path": path} for path in (file, rewards / 2)]
    policies = ["ucb1", {"name": "ucb1", "label": "early", "max_horizon": 20}]
    given = sweep(instances=instances, policies=policies, horizons=None)
    results = regretlab.run(given, out)
    assert [cell.horizons for cell in results.cells] == [(50,), (20,)] * 2
    copies = {
        cell.instance.label: np.load(out / "inputs" / cell.instance.attachments[0])
        for cell in results.cells
    }
    np.testing.assert_equal(
        copies, {"table(path=r.npy)": rewards, "table(path=array)": rewards / 2}
    )
    assert str(tmp_path) not in (out / "manifest.json").read_text(encoding="utf-8")

    np.save(file, 1 - rewards)
    with pytest.raises(RegretlabError, match=r"table of .*r.npy\)' has changed.*is inputs/"):
        regretlab.run(given, out)
    regretlab.run(given, out, replace=True)
    (copy,) = out.glob("removed/*/inputs/*")
    np.testing.assert_equal(np.load(copy), rewards)


def test_a_cell_without_rows_can_change_freely(tmp_path):
    regretlab.run(sweep(), tmp_path)
    for part in parts(tmp_path):
        part.unlink()
    regretlab.run(sweep(seed=1), tmp_path)
    assert stored(tmp_path) == undisturbed(sweep(seed=1))


def test_cells_that_share_files_are_renamed_and_dropped_one_by_one(tmp_path):
    instances = [{"kind": "bernoulli", "gap": [gap / 1000 for gap in range(100)]}]
    many = sweep(runs=4, instances=instances, policies=[ucb("a"), ucb("b", 1)])
    regretlab.run(many, tmp_path)
    assert len(parts(tmp_path)) < 100
    regretlab.drop(tmp_path, policy="b")
    renamed = many | {"policies": [ucb("c")]}
    regretlab.run(renamed, tmp_path)
    assert stored(tmp_path) == undisturbed(renamed)
    (aside,) = (tmp_path / "removed").iterdir()
    assert regretlab.load(aside).table() == regretlab.run(many).select(policy="b").table()


def test_drop_needs_a_cell_that_exists(tmp_path):
    regretlab.run(sweep(), tmp_path)
    before = snapshot(tmp_path)
    with pytest.raises(RegretlabError, match="say which cells"):
        regretlab.drop(tmp_path)
    with pytest.raises(RegretlabError, match="did you mean 'ucb1'"):
        regretlab.drop(tmp_path, policy="ucb")
    assert snapshot(tmp_path) == before


def test_drop_takes_only_what_an_iterator_names(tmp_path):
    regretlab.run(sweep(), tmp_path)
    with pytest.raises(RegretlabError, match="say which cells"):
        regretlab.drop(tmp_path, policy=iter([]))
    assert regretlab.drop(tmp_path, policy=iter(["ucb1"])).policies == ("round-robin",)


def test_the_manifest_has_the_defaults_and_no_path(tmp_path):
    regretlab.run(sweep(), tmp_path)
    text = (tmp_path / "manifest.json").read_text(encoding="utf-8")
    manifest = json.loads(text)
    assert manifest["format"] == 1
    assert manifest["policies"][0]["parameters"] == {"name": "ucb1", "alpha": 2, "ties": "random"}
    assert "alpha·ln t" in manifest["policies"][0]["definition"]
    assert {"numba", "pyarrow"} <= manifest["cells"][0]["libraries"].keys()
    assert str(tmp_path) not in text
