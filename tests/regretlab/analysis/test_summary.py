import math
import subprocess
import sys

import numpy as np
import pytest

import regretlab
from regretlab.analysis import summary
from regretlab.tables.digits import with_error
from tests.regretlab.sweeps import TWO_ARMS, parts, sweep


def groups(results):
    return results.table().to_pandas().groupby(["policy", "horizon"])


def test_every_figure_is_that_of_the_stored_rows(results):
    table, expected = results.summary(plain=True), groups(results)
    assert len(table) == len(expected)
    for row in table:
        rows = expected.get_group((row["policy"], row["horizon"]))
        regret = rows["regret"]
        assert row["runs"] == len(rows)
        assert (row["mean"], row["se"]) == pytest.approx((regret.mean(), regret.sem()), abs=1e-12)
        found = [row[key] for key in ("min", "q05", "median", "q95", "q99", "max")]
        assert found == pytest.approx(np.quantile(regret, [0, 0.05, 0.5, 0.95, 0.99, 1]))
        assert row["pulls"] == pytest.approx(np.stack(rows["pulls"]).mean(axis=0))


def test_a_cell_too_large_to_hold_gives_the_same_summary(grown, monkeypatch):
    whole = grown.summary()
    monkeypatch.setattr(summary, "MAX_VALUES_IN_MEMORY", 450)
    for row, expected in zip(grown.summary(), whole, strict=True):
        assert row.pop("pulls") == expected.pop("pulls") and row == pytest.approx(expected)


@pytest.mark.parametrize("reader", ["summary", "slope", "compare"])
def test_readers_say_what_is_missing(reader, grown, holed):
    assert "incomplete: 64 of 960 rows" in getattr(holed, reader)().notes[0]
    assert "incomplete" not in getattr(grown, reader)().render()


def test_results_with_no_rows_yet_are_an_error(tmp_path):
    regretlab.run(sweep(), tmp_path)
    for part in parts(tmp_path):
        part.unlink()
    with pytest.raises(regretlab.RegretlabError, match="incomplete"):
        regretlab.summary(tmp_path)


def test_filters(grown):
    (row,) = regretlab.summary(grown.folder, policy="round-robin", instance="two", horizon=1e2)
    assert (row["mean"], row["se"], row["pulls"]) == (pytest.approx(5), 0, [50, 50])


def test_without_per_arm_columns_there_are_no_pulls():
    assert all("pulls" not in row for row in regretlab.run(sweep(per_arm=False)).summary())


def test_pulls_at_the_largest_horizon_do_not_overflow():
    given = sweep(runs=20_000, horizons=1e15, policies=["round-robin"], method="leap")
    assert regretlab.run(given).summary()[0]["pulls"] == pytest.approx([5e14, 5e14])


def test_a_mean_that_stuck_runs_dominate_is_marked():
    policies = ["ucb1", {"name": "ucb1", "alpha": 0.1}]
    instance = {"kind": "bernoulli", "means": [0.7, 0.4]}
    given = sweep(runs=1024, horizons=30_000, policies=policies, instances=[instance])
    results = regretlab.run(given | {"tilted_runs": 0})
    assert [row["note"] for row in results.summary()] == ["", "a few runs dominate"]
    assert [
        row[results.cells[0].instance.label][-1] == "†" for row in results.summary(pivot=True)
    ] == [False, True]


def test_the_pivot_is_at_the_last_horizon_that_policies_share():
    policies = ["ucb1", {"name": "thompson", "max_horizon": 100}]
    instances = [TWO_ARMS, {"kind": "bernoulli", "gap": 0.3, "label": "policy"}]
    results = regretlab.run(sweep(horizons=[10, 100, 200], policies=policies, instances=instances))
    cells = [with_error(row["mean"], row["se"]) for row in results.summary(horizon=100)]
    pivot = results.summary(pivot=True)
    assert pivot.title.endswith("T = 100")
    assert pivot == [
        {"policy": "ucb1", "two": cells[0], "policy (regret)": cells[2]},
        {"policy": "thompson", "two": cells[1], "policy (regret)": cells[3]},
    ]


def test_experts_show_mistakes_beside_the_guarantee_and_the_worst_run():
    instance = {"kind": "noisy-experts", "errors": [0.1, 0.3, 0.4, 0.5]}
    results = regretlab.run(sweep(instances=[instance], policies=["weighted-majority"]))
    for row in results.summary():
        rows = groups(results).get_group(("weighted-majority", row["horizon"]))
        guarantees = (math.log(4) + rows["best_mistakes"] * math.log(2)) / math.log(4 / 3)
        worst = rows["mistakes"].idxmax()
        assert row["mistakes"] == pytest.approx(rows["mistakes"].mean())
        assert row["guarantee"] == pytest.approx(guarantees.mean())
        assert (row["worst_run"], row["worst_mistakes"]) == (
            rows["run"][worst],
            rows["mistakes"][worst],
        )
        assert row["worst_guarantee"] == pytest.approx(guarantees[worst])


def test_best_arm_shows_samples_errors_and_capped_runs():
    policy = {"name": "racing", "epsilon": 0.1, "delta": 0.2}
    instance = {"kind": "bernoulli", "means": [0.7, 0.4]}
    results = regretlab.run(sweep(instances=[instance], policies=[policy], horizons=[10, 700, 1e6]))
    never, partly, always = table = results.summary()
    assert (never["capped"], never["error_rate"], never["mean"], never["max"]) == (
        64,
        None,
        None,
        None,
    )
    rows = results.select(horizon=700).table().to_pandas()
    assert 0 < partly["capped"] == rows["correct"].isna().sum() < 64
    assert (partly["runs"], partly["max"]) == (64, rows["regret"].max())
    assert partly["samples"] == pytest.approx(rows["samples"].mean())
    assert (always["capped"], always["error_rate"], always["delta"]) == (0, 0, 0.2)
    assert always["sample_scale"] == pytest.approx(200 * math.log(5))
    assert "capped runs" in table.notes[-1]


def test_the_error_rate_counts_wrong_answers():
    policy = {"name": "uniform-sampling", "epsilon": 0.6, "delta": 0.99}  # 4 pulls of each arm
    instance = {"kind": "bernoulli", "means": [0.81, 0.2]}
    results = regretlab.run(sweep(instances=[instance], policies=[policy], horizons=100, runs=2000))
    wrong = results.table()["correct"].to_pylist().count(False)
    assert results.summary()[0]["error_rate"] == wrong / 2000 > 0


def test_pulls_on_random_means_go_by_rank_in_the_summary_and_the_figure():
    instance = {"kind": "bernoulli", "random": {"low": 0, "high": 1}, "arms": 3}
    results = regretlab.run(sweep(instances=[instance], policies=["ucb1"], horizons=1000))
    by_rank = [
        [pulls for _, pulls in sorted(zip(row["means"], row["pulls"], strict=True), reverse=True)]
        for row in results.table().to_pylist()
    ]
    expected = np.mean(by_rank, axis=0)
    assert expected[0] > 3 * expected[1] > 3 * expected[2]
    table, (axes,) = results.summary(), results.plot("pulls").axes
    assert table[0]["pulls"] == pytest.approx(expected) and "by rank" in table.notes[-1]
    assert axes.lines[0].get_ydata() == pytest.approx(expected) and "rank" in axes.get_xlabel()


def test_making_tables_does_not_import_matplotlib(grown):
    program = (
        "import sys, regretlab; results = regretlab.load(sys.argv[1]); "
        "results.summary(); results.slope(); results.compare(); "
        "print(sorted({'matplotlib'} & sys.modules.keys()))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, grown.folder], timeout=300)
    assert printed.strip() == b"[]"
