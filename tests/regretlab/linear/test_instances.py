"""Linear instances in a sweep: their forms, their refusals, and the rest of the engine on them."""

import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import regretlab
from regretlab import RegretlabError
from regretlab.games.lookup import stochastic_instance
from regretlab.store.manifest import EntryRecord
from regretlab.sweep.grid import Grid
from regretlab.sweep.sweep import Sweep
from tests.kernels.linear.instances import FIVE_ACTIONS, SPHERE, THREE_ACTIONS, listed
from tests.regretlab.sweeps import ORDER, stored

CONTEXTS = SPHERE | {"contextual": True}
ROWS = [[1.0, 0.0], [2.0, -1.5], [3.0, 0.25]]


def sweep(instance, policy="oful", **changes):
    given = {"instances": [instance], "policies": [policy], "horizons": [30, 100], "runs": 24}
    return given | {"tilted_runs": 0} | changes


def cells(instance, policy="oful", **changes):
    return Grid(Sweep.of(sweep(instance, policy, **changes))).cells()


def two(**changes):
    return listed([[1, 0], [0, 1]], [1, 0]) | changes


@pytest.mark.parametrize(
    ("instance", "message"),
    [
        (two(actions=[[1, 0], [0, 1, 2]]), "actions[1] has 3 numbers and actions[0] has 2"),
        (two(theta=[1, 0, 0]), "each action has 2 numbers, but theta has the length 3"),
        (two(actions=[[1, 0], [0, math.nan]]), "actions[1][1] = nan: it should be a finite number"),
        (two(theta=[math.nan, 0]), "theta[0] = nan: it should be a finite number"),
        (two(actions=[[1, 0], [0, "1"]]), "actions[1][1] = '1': it should be a number"),
        (two(actions=[[1, 0]]), "it should have at least 2 values"),
        (two(actions=[1, 0]), "give a list of numbers for each action"),
        (two(actions=[[], []]), "it should have at least 1 values"),
        (two(actions="spheer"), '"sphere" or "cube"'),
        (two(actions="missing.csv"), "there is no file"),
        (two(theta=None), "actions need a theta"),
        (two(theta={"sd": 1, "norm": 1}), "or { sd = … } or { norm = … }"),
        (two(theta=1), "give a vector"),
        (two(arms=2), "actions already fixes the number of arms"),
        (two(means=[1, 0]), "found means and actions"),
        (two(contextual=True), "give arms"),
        (two(drift=0.1), "drift moves each mean by itself"),
        (two(segments=[[1, 0]]), "remove actions"),
        ({"kind": "gaussian", "means": [1, 0], "theta": [1]}, "theta goes with actions"),
        ({"kind": "gaussian", "gap": 1, "contextual": True}, "contextual goes with actions"),
        (SPHERE | {"dimension": None}, "needs a dimension"),
        (SPHERE | {"dimension": 1001}, "less than or equal to 1000"),
        (SPHERE | {"dimension": 1000, "arms": 1001}, "more than the limit of 1,000,000"),
        (two(actions=np.ones((2, 1001))), "it should have at most 1,000 values"),
        (SPHERE | {"kind": "bernoulli"}, "can reach -1, and bernoulli arms need means from 0 to 1"),
        (
            {"kind": "bernoulli", "actions": [[1, 0], [1, 1]], "theta": [0.7, 0.5]},
            "the means can reach 1.2",
        ),
        (
            {"kind": "poisson", "actions": ROWS, "theta": [1, 2], "contextual": True, "arms": 2},
            "the means can reach -1",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_instance_is_refused_with_its_cause(instance, message):
    with pytest.raises(RegretlabError, match=re.escape(message)):
        cells(instance)


@pytest.mark.parametrize(
    ("instance", "policy", "message"),
    [
        (two(), {"name": "linucb", "ridge": 0}, "ridge = 0: it should be greater"),
        (two(), {"name": "oful", "ridge": -1}, "ridge = -1: it should be greater"),
        (two(), {"name": "oful", "delta": 0}, "delta = 0: it should be greater"),
        (two(), {"name": "oful", "window": 5}, "oful cannot forget"),
        ({"kind": "gaussian", "means": [1, 0]}, "linucb", "give the instance actions and theta"),
        ({"kind": "coin-flips"}, "linucb", "give the instance actions and theta"),
        (CONTEXTS, "ucb1", "use a linear policy"),
        (CONTEXTS, "hedge", "use a linear policy"),
        (CONTEXTS, "linear-ids", "it needs fixed actions"),
        (two(sigma=1, sigmas=[1, 2]), "oful", "it needs one σ for all arms"),
        ({"kind": "poisson", "actions": ROWS, "theta": [1, 0]}, "oful", "give the policy a sigma"),
        (CONTEXTS | {"delay": 500_000}, "oful", "(delay + batch) × dimension is too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_policy_that_does_not_fit_is_refused_with_the_reason(instance, policy, message):
    with pytest.raises(RegretlabError, match=re.escape(message)):
        cells(instance, policy, horizons=10**6)


def test_a_contextual_run_cannot_leap():
    with pytest.raises(RegretlabError, match="each round has new actions"):
        regretlab.plan(sweep(CONTEXTS, method="leap"))


def test_means_that_are_equal_as_written_tie():
    (cell,) = cells(listed([[1, 1], [3, 0], [0, 1]], [0.1, 0.2]))
    assert cell.instance.fixed_means == (0.3, 0.3, 0.2)


@pytest.mark.parametrize(
    ("changes", "count"),
    [
        ({"theta": [[1, 0], [0, 1], [1, 1]]}, 3),
        ({"theta": [{"sd": 1}, {"norm": 1}]}, 2),
        ({"actions": [ROWS, ROWS[:2]]}, 2),
        ({"actions": [np.array(ROWS), np.eye(2)]}, 2),
        ({"actions": ["sphere", "cube"], "arms": [2, 3, 4], "contextual": [True, False]}, 12),
        ({"actions": "cube", "arms": 5, "theta": {"sd": 1}, "dimension": [2, 5, 9]}, 3),
    ],
)
def test_each_key_can_be_swept(changes, count):
    assert len({cell.instance_label for cell in cells(two(**changes))}) == count


def test_a_table_of_actions_is_the_same_in_every_form(tmp_path):
    frame = pd.DataFrame(ROWS, columns=["x", "y"])
    frame.to_csv(tmp_path / "indexed.csv")
    frame.to_csv(tmp_path / "bare.csv", index=False, header=False, float_format="%g")
    frame.to_csv(tmp_path / "european.csv", index=False, sep=";", decimal=",")
    frame.assign(name=["a", "b", "c"]).to_parquet(tmp_path / "named.parquet")
    frame.assign(price=7).to_csv(tmp_path / "wider.csv", index=False)
    np.save(tmp_path / "array.npy", ROWS)
    files = [str(file) for file in tmp_path.iterdir() if file.stem != "wider"]
    picked = {"path": str(tmp_path / "wider.csv"), "columns": ["x", "y"]}
    labels = [cell.instance_label for cell in cells(two(actions=[files[0], picked]))]
    assert f"actions={Path(files[0]).name}," in labels[0] and "wider.csv" in labels[1]
    (expected,) = cells(two(actions=ROWS))
    for source in [*files, picked, frame, np.array(ROWS)]:
        (cell,) = cells(two(actions=source))
        assert cell.instance.identity() == expected.instance.identity(), source


def test_a_blank_feature_is_named(tmp_path):
    (file := tmp_path / "actions.csv").write_text("x,y\n1,0\n0,\n2,2\n")
    with pytest.raises(RegretlabError, match=r"row 3, column 'y', is blank"):
        cells(two(actions=str(file)))


def test_a_k_armed_policy_plays_fixed_actions_as_it_plays_their_means():
    means = {"kind": "gaussian", "means": [0.6, 0.3, 0.4, 0.63, 0.56], "sigma": 0.5}
    first, second = (
        regretlab.run(sweep(each, "ucb1", runs=3000), quiet=True).summary(plain=True)[-1]
        for each in (FIVE_ACTIONS, means)
    )
    assert abs(first["mean"] - second["mean"]) < 4 * math.hypot(first["se"], second["se"])


def test_contextual_rows_have_no_per_arm_columns():
    rows = regretlab.run(sweep(CONTEXTS), quiet=True).table()
    assert all(rows[name].null_count == len(rows) for name in ("pulls", "rewards", "means", "gap"))
    assert min(rows["regret"].to_pylist()) > 0


@pytest.mark.parametrize(
    ("instance", "policy", "horizons"),
    [(CONTEXTS, "oful", [30, 100]), (SPHERE, "linear-ids", [100, 10**6])],
    ids=["contextual", "leaping"],
)
def test_resuming_and_shards_give_the_rows_of_one_run(instance, policy, horizons, tmp_path):
    given = sweep(instance, policy, horizons=horizons)
    regretlab.run(given | {"runs": 7, "horizons": horizons[:1]}, tmp_path / "resumed", quiet=True)
    regretlab.run(given, tmp_path / "resumed", quiet=True)
    for shard in ("0/2", "1/2"):
        regretlab.run(given, tmp_path / "shards", shard=shard, quiet=True)
    whole = regretlab.run(given, quiet=True).table().sort_by(ORDER)["regret"]
    assert stored(tmp_path / "resumed")["regret"] == whole == stored(tmp_path / "shards")["regret"]


@pytest.mark.long
def test_dask_gives_the_same_rows(tmp_path):
    from distributed import Client, LocalCluster

    given = sweep(None, instances=[CONTEXTS, two(actions=np.array(ROWS), delay=2)])
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        regretlab.run(given, tmp_path, client=client, quiet=True)
    whole = regretlab.run(given, quiet=True).table().sort_by(ORDER)
    assert stored(tmp_path)["regret"] == whole["regret"]


@pytest.mark.parametrize("form", [{"actions": "actions.csv"}, {"contextual": True, "arms": 2}])
@pytest.mark.long
def test_a_stored_run_is_traced_without_its_table(form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "actions.csv").write_text("x,y\n1,0\n2,-1.5\n3,0.25\n")
    results = regretlab.run(sweep(two(actions=ROWS) | form), "folder", quiet=True)
    (tmp_path / "actions.csv").unlink()
    last = regretlab.trace("folder", run=5, rounds=100)[-1]
    rows = results.table().to_pylist()
    (row,) = (row for row in rows if (row["run"], row["horizon"]) == (5, 100))
    assert last["regret"] == row["regret"] and last["indices"][last["arm"]] == max(last["indices"])


@pytest.mark.parametrize("instance", [THREE_ACTIONS, SPHERE], ids=["fixed", "drawn"])
def test_the_estimate_agrees_with_many_plain_runs(instance):
    given = sweep(instance, "linear-thompson", horizons=300)
    (pooled,) = regretlab.run(given | {"runs": 400, "tilted_runs": 400}, quiet=True).summary()
    (many,) = regretlab.run(given | {"runs": 40_000, "seed": 1}, quiet=True).summary(plain=True)
    assert pooled["tilted_runs"] == 400
    error = math.hypot(pooled["se"], many["se"])
    assert abs(pooled["mean"] - many["mean"]) < 4 * error < 0.3 * many["mean"]


def test_an_older_folder_opens_whose_own_distribution_has_a_theta():
    parameters = {"kind": "gamma", "means": [1.0, 0.5], "theta": 2.0, "code": "0a1b"}
    record = EntryRecord("gamma(theta=2)", parameters, "", ("plug-in-0a1b.py",))
    assert stochastic_instance(record).fixed_means == (1.0, 0.5)
