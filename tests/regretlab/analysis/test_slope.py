import numpy as np
import pytest
from scipy import stats

import regretlab
from regretlab.analysis import slope
from tests.regretlab.sweeps import sweep


def curves(results, policy, start):
    """Runs down, horizons across; only the runs that have them all."""
    rows = results.select(policy=policy).table().to_pandas().query("horizon >= @start")
    return rows.pivot(index="run", columns="horizon", values="regret").dropna()


@pytest.mark.parametrize(("start", "first"), [(None, 100), (11, 30), (1, 10)])
def test_each_run_is_fitted_and_the_fits_are_averaged(results, start, first):
    for row in results.slope(start=start, plain=True):
        regret = curves(results, row["policy"], first)
        logs = np.log(regret.columns.to_numpy(float))
        fits = np.polyfit(logs, regret.T, 1)[0]
        assert (row["from"], row["to"], row["runs"]) == (first, 1000, len(regret))
        assert (row["slope"], row["se"]) == pytest.approx((fits.mean(), stats.sem(fits)), abs=1e-10)
        assert row["exponent"] == pytest.approx(np.polyfit(logs, np.log(regret.mean()), 1)[0])


def test_theory_stands_beside_the_fit(grown):
    ucb1, thompson, linear = grown.slope()
    assert (ucb1["limit"], ucb1["complexity"]) == pytest.approx((20, 10))
    assert thompson["limit"] == thompson["lai_robbins"] == pytest.approx(4.96635)
    assert (linear["limit"], linear["exponent"], linear["se"]) == (None, pytest.approx(1), 0)
    assert [row["note"] for row in (ucb1, linear)] == ["horizons too short", "faster than ln T"]


def test_a_slope_at_its_limit_gets_no_note_even_below_lai_robbins():
    instance = {"kind": "bernoulli", "gap": 0.3}
    given = sweep(instances=[instance], policies=["thompson"], runs=8000, method="leap")
    (row,) = regretlab.run(given | {"horizons": [1e9, 1e15]}).slope()
    assert 0.95 * row["limit"] < row["slope"] < row["lai_robbins"]
    assert row["note"] == ""


@pytest.mark.parametrize("form", [{"random": {"low": 0, "high": 1}}, {"gap_scale": 0.5}])
def test_instances_without_fixed_means_have_no_constants(form):
    given = sweep(instances=[{"kind": "bernoulli", **form}], policies=["ucb1"], tilted_runs=0)
    results = regretlab.run(given)
    (row,) = results.slope(plain=True)
    assert (row["limit"], row["lai_robbins"], row["complexity"]) == (None, None, None)
    rises = curves(results, "ucb1", 1).diff(axis=1)[100] / np.log(10)
    assert (row["slope"], row["se"]) == pytest.approx((rises.mean(), rises.sem()))


def test_no_regret_has_slope_zero_and_no_exponent():
    rows = regretlab.run(sweep(instances=[{"kind": "bernoulli", "gap": 0}])).slope()
    assert {(row["slope"], row["exponent"], row["complexity"]) for row in rows} == {(0, None, 0)}


def test_a_cell_that_ends_before_the_window_is_named_and_the_rest_are_fitted():
    policies = ["ucb1", {"name": "round-robin", "max_horizon": 10}]
    results = regretlab.run(sweep(policies=policies))
    fitted, short = results.slope()
    assert fitted["slope"] > 0
    assert (short["slope"], short["note"]) == (None, "needs two horizons")
    with pytest.raises(regretlab.RegretlabError, match="start at an earlier one"):
        results.slope(start=100)


TO_20_000 = [100, 200, 500, 1000, 2000, 5000, 10_000, 20_000]
SHORT, FASTER = "horizons too short", "faster than ln T"


@pytest.fixture(scope="module")
def transient():
    """Logarithmic policies and then others, over a window in which all grow like a power of T."""
    policies = [{"name": "ucb1", "alpha": 0.5}, "moss", "ucb-v", "exp3", "round-robin"]
    instances = [{"kind": "bernoulli", "gap": 0.05}]
    return regretlab.run(sweep(instances=instances, policies=policies, horizons=TO_20_000))


def test_a_logarithmic_policy_in_its_transient_is_not_called_faster_than_ln_t(transient):
    rows = transient.slope()
    assert all(row["exponent"] > 0.3 for row in rows)
    assert [row["note"] for row in rows] == [SHORT, SHORT, SHORT, FASTER, FASTER]


def test_a_policy_that_theory_does_not_know_is_judged_by_its_runs(transient, monkeypatch):
    monkeypatch.setattr(slope, "is_logarithmic", lambda policy: None)
    rows = transient.slope(policy=["ucb1", "moss", "ucb-v", "round-robin"])
    assert [row["note"] for row in rows] == [SHORT, SHORT, SHORT, FASTER]


def test_a_steady_exponent_gives_away_an_unknown_policy_with_square_root_regret(monkeypatch):
    monkeypatch.setattr(slope, "is_logarithmic", lambda policy: None)
    given = sweep(policies=["exp3", "ucb1"], horizons=TO_20_000, runs=256)
    exp3, ucb1 = regretlab.run(given | {"instances": [{"kind": "bernoulli", "gap": 0.2}]}).slope()
    assert exp3["exponent"] == pytest.approx(0.5, abs=0.05)
    assert (exp3["note"], ucb1["note"]) == (FASTER, SHORT)


@pytest.mark.parametrize(
    ("form", "note"), [({"random": {"low": 0, "high": 1}}, SHORT), ({"gap_scale": 0.5}, FASTER)]
)
def test_a_gap_that_shrinks_with_t_is_no_transient(form, note):
    given = sweep(instances=[{"kind": "bernoulli", **form}], policies=["ucb1"], horizons=[99, 999])
    (row,) = regretlab.run(given).slope()
    assert row["exponent"] > 0.3 and row["note"] == note
