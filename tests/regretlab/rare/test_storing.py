"""Tilted rows resume, shard and travel like any others."""

import json
import math
import pickle
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import regretlab
from regretlab.play import tilted
from regretlab.reporting.recipe import sweeps
from regretlab.running import tilted as running
from regretlab_kernels import VERSION
from tests.naive import exact
from tests.regretlab.rare.cells import FRAGILE, committing, given
from tests.regretlab.sweeps import ORDER, stored

HORIZONS = [30, 1000, 1e4, 1e6]
SWEEP = given([0.9, 0.6], None, HORIZONS, 64, policies=[FRAGILE, committing(40), "round-robin"])
COMMITS = "explore-then-commit"


def tilted_rows(folder):
    """The rows as a reader without regretlab sees them."""
    return pq.read_table(folder / "tilted").sort_by(ORDER)


def run(folder=None, *, shard=None, replace=False, **changes):
    return regretlab.run(SWEEP | changes, folder, shard=shard, replace=replace, quiet=True)


@pytest.fixture(scope="module")
def expected():
    return run().tilted().table().sort_by(ORDER)


def test_they_lie_beside_the_plain_rows_which_stay_the_same(expected, tmp_path):
    run(tmp_path / "with")
    run(tmp_path / "without", tilted_runs=0)
    rows = [stored(tmp_path / name).drop(["likelihood_ratio"]) for name in ("with", "without")]
    assert rows[0] == rows[1]
    assert tilted_rows(tmp_path / "with") == expected
    assert set(expected["policy"].to_pylist()) == {"ucb1(alpha=0.1)", f"{COMMITS}(pulls=40)"}
    assert len(tilted_rows(tmp_path / "without")) == 0


def test_more_runs_and_horizons_only_add_rows(tmp_path):
    run(tmp_path, runs=4, horizons=HORIZONS[:1])
    for runs, horizons in [(8, 1), (20, 2), (20, 3), (64, 4)]:
        before = set(tmp_path.glob("*/*-*-*.parquet"))
        results = run(tmp_path, runs=runs, horizons=HORIZONS[:horizons])
        assert before < set(tmp_path.glob("*/*-*-*.parquet"))
    at_once = run()
    assert results.incomplete is None and results.table() == at_once.table()
    for grown, row in zip(results.summary(), at_once.summary(), strict=True):
        assert abs(grown["mean"] - row["mean"]) <= 4 * math.hypot(grown["se"], row["se"])


def test_a_finished_sweep_plays_no_pilot(tmp_path, monkeypatch):
    before = run(tmp_path).summary()
    monkeypatch.setattr(running, "learn_tilts", None)
    assert run(tmp_path).summary() == before


def test_chunks_change_only_the_rounding_of_the_pilots_sums(expected, monkeypatch):
    monkeypatch.setattr(tilted, "_VALUES_IN_MEMORY", 20_000)
    rows = run().tilted().table().sort_by(ORDER)
    assert rows.drop(["weight"]) == expected.drop(["weight"])
    assert rows["weight"].to_pylist() == pytest.approx(expected["weight"].to_pylist())


def test_shards_give_the_same_rows(expected, tmp_path):
    assert "tilted rows are missing" in run(tmp_path, shard="0/3").incomplete
    run(tmp_path, shard="2/3")
    assert run(tmp_path, shard="1/3").incomplete is None
    assert tilted_rows(tmp_path) == expected


@pytest.mark.long
def test_a_cluster_gives_the_same_rows(expected):
    from distributed import Client

    with Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as client:
        assert regretlab.run(SWEEP, client=client).tilted().table().sort_by(ORDER) == expected


def test_they_can_be_added_later_and_are_never_dropped_by_asking_for_fewer(expected, tmp_path):
    run(tmp_path, tilted_runs=0)
    row = run(tmp_path).summary(policy=COMMITS, horizon=1e6)[0]
    truth = exact.explore_then_commit("bernoulli", [0.9, 0.6], 40, 10**6)
    assert abs(row["mean"] - truth) < 4 * row["se"] < truth
    for fewer in (0, 16):
        assert run(tmp_path, tilted_runs=fewer).summary()[0]["tilted_runs"] > 1000
    assert tilted_rows(tmp_path) == expected


def test_a_few_rows_without_a_ratio_do_not_spoil_many_with_one(tmp_path):
    run(tmp_path, tilted_runs=0)
    grown, fresh = (run(each, runs=1000).summary()[-5] for each in (tmp_path, None))
    assert grown["policy"].startswith(COMMITS) and grown["se"] < 1.5 * fresh["se"]


def test_many_short_runs_all_count_beside_earlier_tilted_runs(tmp_path):
    given = {"horizons": 30, "policies": ["ucb1"]}
    few = run(tmp_path, **given).summary()[0]
    many = run(tmp_path, runs=40_000, **given).summary()[0]
    fresh = run(runs=40_000, **given).summary()[0]
    assert many["tilted_runs"] == few["tilted_runs"] > 0 and many["se"] < 1.5 * fresh["se"]


def test_a_folder_from_before_them_opens_and_gains_them(expected, tmp_path):
    plain = run(tmp_path, tilted_runs=0).summary()
    shutil.rmtree(tmp_path / "tilted")
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    for cell in manifest["cells"]:
        del cell["tilted"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    before = regretlab.load(tmp_path)
    assert before.incomplete is None and before.summary() == plain
    run(tmp_path)
    assert tilted_rows(tmp_path) == expected


def test_a_lost_or_damaged_part_is_noticed_and_played_again(expected, tmp_path):
    run(tmp_path)
    lost, *_, damaged = sorted(tmp_path.glob("tilted/*-*-*.parquet"))
    lost.unlink()
    assert " tilted rows are missing" in regretlab.summary(tmp_path).notes[0]
    content = bytearray(damaged.read_bytes())
    content[-20] ^= 1
    damaged.write_bytes(content)
    with pytest.raises(regretlab.RegretlabError, match="is damaged"):
        regretlab.summary(tmp_path)
    run(tmp_path)
    assert tilted_rows(tmp_path) == expected


def test_they_follow_their_cell_when_it_is_renamed_replaced_or_dropped(tmp_path):
    run(tmp_path, policies=[FRAGILE])
    renamed = [FRAGILE | {"label": "new"}]
    before = run(tmp_path, policies=renamed).summary()
    assert set(tilted_rows(tmp_path)["policy"].to_pylist()) == {"new"}
    run(tmp_path, policies=renamed, seed=1, replace=True)
    (removed,) = tmp_path.glob("removed/*")
    assert regretlab.summary(removed) == before != regretlab.summary(tmp_path)
    regretlab.drop(tmp_path, policy="new", quiet=True)
    assert len(tilted_rows(tmp_path)) == 0


def test_the_tilted_runs_of_version_0_3_0_still_count():
    folder = Path(__file__).parents[1] / "store" / "format-1-0.3.0"
    row = regretlab.summary(folder, policy=COMMITS, horizon=1e9)[0]
    truth = exact.explore_then_commit("bernoulli", [0.9, 0.5], 20, 10**9)
    assert abs(row["mean"] - truth) < 4 * row["se"] < truth and row["sample_mean"] == 8


def test_they_travel_in_a_pickle_and_in_the_recipe():
    results = run(tilted_runs=70)
    assert pickle.loads(pickle.dumps(results)).summary() == results.summary()
    (recipe,) = sweeps(results.cells)
    assert regretlab.run(tomllib.loads(recipe)).tilted().table() == results.tilted().table()


def test_the_rows_are_pinned():
    """After a deliberate change, raise the kernels' version and say so in the changelog."""
    results = run(horizons=HORIZONS[:2], method="step")
    rows = results.tilted().table()
    sums = [rows[name].to_numpy().sum() for name in ("regret", "weight")]
    sums.append(np.log(rows["likelihood_ratio"]).sum())
    assert (VERSION, *sums) == pytest.approx((3, 313336.2, 4206.790124323, 13591.6151571), rel=1e-9)
