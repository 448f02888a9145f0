import pytest
from scipy import stats

import regretlab
from regretlab.analysis import compare
from tests.regretlab.sweeps import sweep


def test_differences_are_paired_by_run_and_corrected_for_their_number(results):
    regret = (
        results.table().to_pandas().set_index(["policy", "horizon", "run"])["regret"].sort_index()
    )
    table = results.compare(plain=True)
    policies = len(results.cells)
    assert len(table) == 5 * policies * (policies - 1) // 2
    for row in table:
        paired = regret[row["policy"], row["horizon"]] - regret[row["versus"], row["horizon"]]
        assert row["runs"] == paired.count()
        assert (row["difference"], row["se"]) == pytest.approx((paired.mean(), paired.sem()))
        nearer = min(row["high"] - row["difference"], row["difference"] - row["low"])
        assert nearer == pytest.approx(stats.t.isf(0.025 / len(table), row["runs"] - 1) * row["se"])


def test_a_baseline_is_compared_with_the_others_only(grown):
    table = grown.compare(baseline="ucb1", horizon=1000)
    assert [(row["policy"], row["versus"], row["better"]) for row in table] == [
        ("thompson", "ucb1", "thompson"),
        ("round-robin", "ucb1", "ucb1"),
    ]
    assert len(grown.compare(baseline="ucb1", policy="thompson", horizon=1000)) == 1


def test_only_shared_runs_and_horizons_are_compared(tmp_path):
    regretlab.run(sweep(policies=["ucb1"], runs=80), tmp_path)
    (row,) = regretlab.run(
        sweep(policies=["thompson"], runs=48, horizons=[100, 500]), tmp_path
    ).compare()
    assert (row["horizon"], row["runs"]) == (100, 48)


def test_too_few_policies_or_too_many_pairs_are_refused(grown, monkeypatch):
    with pytest.raises(regretlab.RegretlabError, match="no two policies"):
        grown.compare(policy="ucb1")
    monkeypatch.setattr(compare, "MAX_COMPARISONS", 14)
    with pytest.raises(regretlab.RegretlabError, match="name a baseline"):
        grown.compare()
