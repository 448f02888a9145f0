"""Estimates against exact answers. Seeds are fixed, and an estimate may be 4 errors off."""

import math
from functools import cache

import numpy as np
import pytest
from scipy import stats

import regretlab
from regretlab.analysis import luck
from regretlab.play.mixture import Mixture
from tests.naive import exact
from tests.regretlab.rare.cells import FRAGILE, committing, last_row, played

long = pytest.mark.long


def assert_near(value, se, truth, truth_se=0.0):
    assert abs(value - truth) < 4 * math.hypot(se, truth_se)
    assert se < 0.25 * truth


@cache
def bad_pulls(alpha, horizon):
    return exact.bad_pulls(exact.ucb1(alpha), (0.9, 0.6), horizon)


def coverage(rows, truth):
    return np.mean([row["low"] <= truth <= row["high"] for row in rows])


@pytest.mark.parametrize(
    ("kind", "means", "pulls"),
    [
        ("bernoulli", [0.7, 0.5], 200),
        ("bernoulli", [0.5, 0.7, 0.5, 0.45], 300),
        ("bernoulli", [0.7, 0.4, 0.7], 100),
        ("bernoulli", [1.0, 0.8], 70),
        ("bernoulli", [0.5, 0.49], 10**5),
        pytest.param("gaussian", [0.3, 0.0], 1000, marks=long),
    ],
)
def test_explore_then_commit_meets_its_closed_form(kind, means, pulls):
    row = last_row(means, committing(pulls), 1e15, 2000, kind)
    assert_near(row["mean"], row["se"], exact.explore_then_commit(kind, means, pulls, 10**15))
    assert row["sample_mean"] < row["mean"] / 10
    assert row["rare_share"] > 0.9 and row["note"].startswith("rare runs carry")


@long
def test_other_families_and_unequal_noise_meet_closed_forms():
    poisson = stats.skellam(200 * 2.0, 200 * 1.2)
    row = last_row([2.0, 1.2], committing(200), 1e15, 2000, "poisson")
    assert_near(row["mean"], row["se"], 0.8e15 * (poisson.cdf(-1) + poisson.pmf(0) / 2))
    row = last_row([2.0, 1.0], committing(100), 1e15, 2000, "exponential")
    assert_near(row["mean"], row["se"], 1e15 * stats.f.cdf(0.5, 200, 200))
    arms = {"kind": "gaussian", "means": [0.0, 1.0], "sigmas": [2.0, 0.5]}
    row = last_row(None, committing(100), 1e15, 2000, instances=[arms])
    assert_near(row["mean"], row["se"], 1e15 * stats.norm.sf(math.sqrt(100 / 4.25)))


@long
def test_a_plug_in_that_commits_is_found_out():
    class Commits(regretlab.Policy):
        arm: regretlab.PerRun

        def choose(self, t):
            if t == 120:
                self.arm = regretlab.where(self.rewards[1] > self.rewards[0], 1.0, 0.0)
            return float(t % 2) if t < 120 else self.arm

    row = last_row([1.0, 0.0], Commits, 1000, 100, "gaussian", above=100)
    assert_near(row["p_above"], row["p_above_se"], stats.norm.sf(math.sqrt(30)))


@long
def test_random_means_meet_an_integral_of_the_closed_form():
    arms = {"kind": "gaussian", "random": {"mean": 3, "sd": 2}}
    gaps = np.linspace(0, 20, 20_001)
    regret = gaps * (2 + (1e6 - 4) * stats.norm.sf(gaps))
    truth = np.average(regret, weights=stats.norm.pdf(gaps, scale=math.sqrt(8)))
    row = last_row(None, committing(2), 1e6, 100, instances=[arms], tilted_runs=20_000)
    assert_near(row["mean"], row["se"], truth)
    assert row["se"] < 0.05 * truth


@pytest.mark.parametrize("method", ["step", "leap"])
@pytest.mark.parametrize(("alpha", "pulls"), [(0.5, 70), (0.1, 50), (2, 60)])
def test_tail_probabilities_meet_the_dynamic_programme(alpha, pulls, method):
    policy, above = {"name": "ucb1", "alpha": alpha}, 0.3 * (pulls + 0.5)
    row = last_row([0.9, 0.6], policy, 100, 200, above=above, tilted_runs=20_000, method=method)
    assert_near(row["p_above"], row["p_above_se"], bad_pulls(alpha, 100)[pulls + 1 :].sum())


def test_a_slope_and_a_difference_meet_their_closed_forms():
    horizons, policies = [10**9, 10**10], [committing(200), committing(250)]
    results = played([0.7, 0.5], None, horizons, 1000, policies=policies, tilted_runs=4000)
    (early, late), (_, other) = (
        [exact.explore_then_commit("bernoulli", [0.7, 0.5], pulls, h) for h in horizons]
        for pulls in (200, 250)
    )
    row = results.slope()[0]
    assert_near(row["slope"], row["se"], (late - early) / math.log(10))
    assert row["exponent"] == pytest.approx(1, abs=0.01)
    assert row["note"].startswith("faster than ln T; rare runs carry")
    row = results.compare()[-1]
    assert_near(row["difference"], row["se"], late - other)
    assert row["better"] == "explore-then-commit(pulls=250)"


@pytest.mark.long
def test_greedy_is_never_called_better_than_ucb1():
    for seed in range(12):
        results = played([0.9, 0.1], None, 1e9, 100, policies=["greedy", "ucb1"], seed=seed)
        assert results.compare()[0]["better"] == "ucb1"


def commit_case(means, pulls, horizon):
    truth = exact.explore_then_commit("bernoulli", means, pulls, horizon)
    return means, committing(pulls), horizon, truth


COVERAGE = {
    "greedy": lambda: (
        *([0.9, 0.1], "greedy", 1e9),
        0.8e9 * exact.bad_pulls(exact.greedy, (0.9, 0.1), 60)[45:].sum(),
    ),
    "fragile": lambda: ([0.9, 0.6], FRAGILE, 100, 0.3 * bad_pulls(0.1, 100) @ np.arange(101)),
    "near tie": lambda: commit_case([0.9, 0.8999, 0.5], 20, 10**6),
    "tie up to rounding": lambda: commit_case([0.9, 0.3 * 3, 0.3], 20, 10**12),
    "commit": lambda: commit_case([0.7, 0.5], 200, 10**12),
    "ten arms": lambda: commit_case([0.6] + [0.3] * 9, 150, 10**12),
    "low rewards": lambda: commit_case([0.1, 0.001], 100, 10**7),
}


@pytest.mark.parametrize(
    ("case", "seeds"),
    [
        *((case, 30) for case in ("greedy", "fragile", "near tie")),
        *(pytest.param(case, 200, marks=long) for case in COVERAGE),
    ],
)
def test_intervals_of_20_runs_cover_the_truth_and_are_narrow(case, seeds):
    """It fails if 95% intervals would cover so seldom with a chance under 1 in 1,000."""
    *cell, truth = COVERAGE[case]()
    rows = [last_row(*cell, 20, seed=seed) for seed in range(seeds)]
    assert coverage(rows, truth) >= stats.binom.ppf(0.001, seeds, 0.95) / seeds
    assert np.quantile([row["high"] - row["low"] for row in rows], 0.95) < 2 * truth


@long
def test_a_policy_that_explores_one_arm_after_the_other_is_found_out():
    @regretlab.index_policy
    def one_by_one(mean, pulls):
        return regretlab.where(pulls < 50, 1e6 + pulls, mean + regretlab.where(pulls > 50, 1e3, 0))

    row = last_row([1.0, 0.0], one_by_one, 1e9, 20, "gaussian")
    assert_near(row["mean"], row["se"], 50 + 1e9 * stats.norm.sf(5))


@long
def test_close_random_means_are_found_out():
    arms = {"kind": "gaussian", "sigma": 0.5, "random": {"low": 0, "high": 1}}
    row = last_row(None, committing(1e7), 1e15, 20, instances=[arms])
    # The gap has the density 2 near 0, and ∫ x·Φ(−x/s) dx is s²/4.
    assert_near(row["mean"], row["se"], 1e7 / 3 + 1e15 * 2 * (0.5 / 1e7) / 4)


@long
def test_means_of_very_different_sizes_keep_their_digits():
    assert last_row([1, 1e-20], "kl-ucb", 1e12, 20, "exponential")["mean"] == pytest.approx(1, 0.1)


def test_the_curve_of_a_fragile_policy_does_not_fall():
    horizons = {"from": 100, "to": 1e4, "per_decade": 6}
    for seed in range(5, 10):
        rows = played([0.9, 0.8], FRAGILE, horizons, 200, seed=seed).summary()
        assert np.diff([row["mean"] for row in rows]).min() > 0


@pytest.mark.parametrize(
    ("policy", "more"),
    [
        pytest.param({"name": "ucb1", "alpha": 0.1, "window": 500}, {}, marks=long),
        pytest.param(FRAGILE, {"delay": 3}, marks=long),
        (committing(5), {"gap": 0.3, "best": 0.9, "arms": 3, "means": None}),
    ],
)
def test_tilted_runs_agree_with_many_plain_runs(policy, more):
    arms = [{"kind": "bernoulli", "means": [0.9, 0.6]} | more]
    few = last_row(None, policy, 1000, 20, instances=arms, tilted_runs=4000)
    many = played(None, policy, 1000, 100_000, instances=arms, seed=1).summary(plain=True)[0]
    assert few["tilted_runs"] == 4000
    assert_near(few["mean"], few["se"], many["mean"], many["se"])


def test_without_tilted_runs_the_intervals_of_greedy_cover_too_seldom():
    rows = [last_row([0.95, 0.05], "greedy", 1e9, 100, seed=s, tilted_runs=0) for s in range(60)]
    stuck = 0.9 * exact.bad_pulls(exact.greedy, (0.95, 0.05), 60)[45:].sum()
    assert coverage(rows, stuck * 1e9) < 0.7


def weight_errors(instance, policy, method="auto"):
    """How many standard errors the mean weight is from 1, at each horizon."""
    given = {"instances": [instance], "tilted_runs": 8000, "method": method}
    results = played(None, policy, [3, 100, 1e4], 8, **given)
    weights = results.tilted().table("weight")["weight"].to_numpy().reshape(3, -1)
    return np.abs(weights.mean(axis=1) - 1) / stats.sem(weights, axis=1)


@pytest.mark.parametrize(
    "form",
    [
        {"means": [0.9, 0.6]},
        {"means": [0.3, 0.8, 0.8, 0.0]},
        {"gap": 0.3, "arms": 12},
        pytest.param({"random": {"low": 0, "high": 1}, "arms": 3}, marks=long),
    ],
)
def test_weights_average_one(form):
    assert weight_errors({"kind": "bernoulli", **form}, FRAGILE).max() < 4


@pytest.mark.parametrize("policy", [FRAGILE, "thompson", committing(30)], ids=str)
def test_weights_average_one_where_tilts_end_within_a_leap(policy):
    assert weight_errors({"kind": "bernoulli", "means": [0.9, 0.7]}, policy, "leap").max() < 4


def test_a_wrong_weight_is_seen(monkeypatch):
    """The planted fault plays each tilt for twice the pulls that it is weighed for."""
    drawn = Mixture.drawn

    def too_long(self, uniforms):
        means, lengths = drawn(self, uniforms)
        return means, 2 * lengths

    monkeypatch.setattr(Mixture, "drawn", too_long)
    assert weight_errors({"kind": "bernoulli", "means": [0.9, 0.6]}, FRAGILE).max() > 4


def test_luck_cuts_the_spread_over_seeds_and_adds_no_bias():
    truth = 0.3 * bad_pulls(2, 100) @ np.arange(101)
    rows = [last_row([0.9, 0.6], "ucb1", 100, 200, seed=s, tilted_runs=0) for s in range(40)]
    adjusted, plain = np.array([(row["mean"], row["sample_mean"]) for row in rows]).T
    assert plain.var() > 10 * adjusted.var()
    assert abs(adjusted.mean() - truth) < 4 * stats.sem(adjusted)


def test_luck_that_the_runs_have_seen_on_one_side_only_is_not_used(monkeypatch):
    """No run sees the second arm pay, so its luck is a multiple of its pulls, as regret is."""
    results = played([0.5, 1e-9], "ucb1", 1000, 40, tilted_runs=0)
    (row,) = results.summary()
    assert row["mean"] == pytest.approx(row["sample_mean"], rel=0.05)
    monkeypatch.setattr(luck, "_BALANCE_FOR_LUCK", 0)
    assert results.summary()[0]["mean"] < 0.01 * row["sample_mean"]


@pytest.mark.parametrize("means", [(1e-3, 1e-4), (0.9999, 0.999), (0.02, 0.01)])
def test_luck_does_no_harm_where_an_arm_seldom_pays_or_seldom_fails(means):
    truth = (means[0] - means[1]) * exact.bad_pulls(exact.greedy, means, 10) @ np.arange(11)
    rows = [last_row(means, "greedy", 10, 200, seed=seed) for seed in range(20)]
    errors = np.array([(row["mean"], row["sample_mean"]) for row in rows]) - truth
    adjusted, plain = (errors**2).mean(axis=0)
    assert adjusted < 2 * plain


def test_a_probability_that_few_runs_support_has_the_error_of_one_plain_run():
    """100,000 plain runs give 0.001, and the few tilted runs meet only far rarer ways."""
    results = played([0.9, 0.6, 0.3], "ucb1", 5000, 200)
    (row,) = table = results.summary(above=100)
    assert abs(row["p_above"] - 0.001) < row["p_above_se"] and "Too few runs" in table.notes[-1]
    assert results.plot("tail").axes[0].lines[0].get_ydata().min() > 1e-4


def test_plain_gives_the_plain_average_with_students_interval():
    results = played([0.9, 0.6], None, [100, 1000], 50, policies=[FRAGILE, "ucb1"])
    (early, late), (_, other) = results.table()["regret"].to_numpy().reshape(2, 2, 50)
    for row, key, values in [
        (results.summary(plain=True)[1], "mean", late),
        (results.slope(plain=True)[0], "slope", (late - early) / math.log(10)),
        (results.compare(plain=True, horizon=1000)[0], "difference", late - other),
    ]:
        interval = stats.ttest_1samp(values, 0).confidence_interval()
        assert (row[key], row["low"], row["high"]) == pytest.approx((values.mean(), *interval))
    assert results.plot(plain=True).axes[0].lines[0].get_ydata()[-1] == pytest.approx(late.mean())
    assert results.summary()[1]["mean"] != pytest.approx(late.mean())
    assert "plain averages" in results.summary(plain=True).notes[-1]


@pytest.mark.parametrize(
    "policy", ["ucb1", *(pytest.param(name, marks=long) for name in ("kl-ucb", "thompson"))]
)
def test_where_rare_runs_do_not_matter_the_estimate_agrees_with_the_plain_one(policy):
    results = played([0.5, 0.4], policy, [100, 1e4, 1e6, 1e9], 1000)
    for row, plain in zip(results.summary(), results.summary(plain=True), strict=True):
        assert row["sample_mean"] == pytest.approx(plain["mean"])
        assert abs(row["mean"] - plain["mean"]) < 4 * plain["se"]
        assert row["high"] - row["low"] <= plain["high"] - plain["low"]
        assert row["note"] == ""


def test_the_tail_plot_goes_far_below_one_in_runs():
    results = played([0.9, 0.6], {"name": "ucb1", "alpha": 0.5}, 100, 200, tilted_runs=8000)
    x, chances = results.plot("tail").axes[0].lines[0].get_data()
    truth = bad_pulls(0.5, 100)[::-1].cumsum()[::-1][np.round(x / 0.3).astype(int)]
    assert chances[-1] < 1e-5
    assert np.abs(np.log(chances / truth)).max() < math.log(2)


def test_a_probability_too_small_for_the_tilts_is_only_bounded():
    row = last_row([0.7, 0.5], committing(1100), 1e6, 100, above=1e4, tilted_runs=8000)
    assert (row["p_above"], row["p_above_se"]) == (0, 1e-18)


def test_above_is_exact_where_nothing_is_random_and_never_certain_elsewhere():
    for above, chance in [(1, 1), (99, 0)]:
        row = last_row([0.9, 0.6], "round-robin", 100, 50, above=above)
        assert (row["p_above"], row["p_above_se"]) == (chance, 0)
    for above, se in [(29, 1 / 50), (31, 0)]:
        row = last_row([0.9, 0.6], "ucb1", 100, 50, above=above, tilted_runs=0)
        assert (row["p_above"], row["p_above_se"]) == (0, se)
    with pytest.raises(regretlab.RegretlabError, match="give only one"):
        played([0.9, 0.6], "ucb1", 100, 50).summary(pivot=True, above=1)
