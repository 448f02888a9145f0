"""Which cells get tilted runs, and what is said where there are none."""

import pytest

import regretlab
from regretlab.running.cost import Cost
from regretlab.running.pilot import Pilot
from tests.regretlab.rare.cells import committing, given, played

EQUAL_RIVALS = [0.9, 0.6, 0.6]


@pytest.mark.parametrize(
    ("means", "policy", "horizon", "runs", "tilted_runs"),
    [
        ([0.9, 0.6], "ucb1", 1e9, 1000, 64),
        ([0.9, 0.6], "ucb1", 100, 24, 64),
        ([0.9, 0.6], "ucb1", 1e9, 4, 0),
        ([0.9, 0.6], "ucb1", 1000, 4000, 0),
        ([0.9, 0.6], "round-robin", 1e9, 100, 0),
        ([0.5, 0.5], "ucb1", 1000, 100, 0),
        ([1.0, 0.0], "ucb1", 1000, 100, 0),
    ],
)
def test_the_plan_counts_them(means, policy, horizon, runs, tilted_runs):
    (row,) = regretlab.plan(given(means, policy, horizon, runs))
    assert (row["rows"], row["tilted_runs"], row["tilted_rows"]) == (runs, tilted_runs, tilted_runs)
    assert (0 < row["tilted_seconds"] < row["seconds"]) == bool(tilted_runs)


@pytest.mark.parametrize("wrong", [-1, 0.5, "many", True, 10**7])
def test_a_wrong_count_is_refused(wrong):
    with pytest.raises(regretlab.RegretlabError, match="tilted_runs"):
        played([0.9, 0.6], "ucb1", 100, 10, tilted_runs=wrong)


def test_the_pilot_asks_for_many_runs_only_where_rare_runs_matter():
    results = played([0.7, 0.5], None, 1e12, 100, policies=["ucb1", committing(200)])
    few, many = (row["tilted_runs"] for row in results.summary())
    assert few == 64 and many > 2000


def test_tilted_runs_that_would_stall_stop_early_and_say_so():
    results = played(
        [0.9, 0.8, 0.8], None, [1e3, 1e15], 64, policies=["thompson", "ucb1"], tilted_runs=256
    )
    rounds = results.select(policy="thompson", horizon=1e15).tilted().table()["rounds"].to_numpy()
    assert rounds.min() < 1e9 and rounds.max() == 1e15
    for table in (results.summary(), results.slope(), results.compare()):
        assert any("thompson" in note and "beyond T = 1000" in note for note in table.notes)
    assert "unseen" not in " ".join(results.summary(horizon=1e3).notes)
    early, late = results.compare()
    assert early["better"] == "thompson"
    assert late["high"] < 0 and late["better"] is None
    assert "unseen runs could overturn it" in late["note"]


def test_a_policy_that_hardly_ever_starves_wins_on_equal_rivals():
    policies = ["ucb1", {"name": "ucb1", "alpha": 4}]
    results = played(EQUAL_RIVALS, None, [1e6, 1e15], 32, policies=policies)
    assert results.compare()[-1]["better"] == "ucb1"


@pytest.mark.long
@pytest.mark.parametrize(
    "arms",
    [
        {"kind": "bernoulli", "segments": [[0.9, 0.5], [0.9, 0.5]]},
        {"kind": "beta", "means": [0.9, 0.5]},
    ],
)
def test_no_winner_is_named_where_arms_cannot_be_tilted(arms):
    policies = [committing(35), committing(80)]
    (row,) = played(None, None, 1e7, 32, instances=[arms], policies=policies).compare()
    assert row["difference"] < 0 and row["better"] is None


def test_without_tilted_runs_no_interval_has_zero_width():
    results = played([0.7, 0.5], committing(200), [1e9, 1e12], 1000, tilted_runs=0)
    row, (fit,) = results.summary()[-1], results.slope()
    assert (row["mean"], row["min"], row["max"], fit["slope"]) == (40, 40, 40, 0)
    assert 0 < row["low"] < 3_674_899 < row["high"] and row["se"] > 0
    assert fit["low"] <= 0 < 531_000 < fit["high"]
    assert "40 ± 2e8" in results.summary().render("text")
    assert "there are no tilted runs" in results.summary().notes[0]


def test_what_is_not_random_keeps_its_exact_value():
    table = played([0.7, 0.5], "round-robin", 1e12, 10, tilted_runs=0).summary()
    assert (table[0]["low"], table[0]["high"], table.notes) == (1e11, 1e11, [])
    assert played([0.7, 0.5], committing(200), 400, 100).summary()[0]["se"] == 0


def test_without_tilted_runs_greedy_is_not_called_better():
    sweep = {"policies": ["greedy", "ucb1"], "tilted_runs": 0}
    rows = [played([0.9, 0.1], None, 1e9, 30, seed=s, **sweep).compare()[0] for s in range(10)]
    assert any(row["high"] < 0 for row in rows)
    assert all(row["better"] != "greedy" for row in rows)


@pytest.mark.parametrize("more", [{"kind": "beta"}, {"drift": 0.01}])
def test_a_plan_says_what_cannot_be_tilted(more, monkeypatch):
    monkeypatch.setattr(Pilot, "costs", lambda self, tasks: [Cost(1e-3)])
    arms = {"kind": "bernoulli", "means": [0.9, 0.6]} | more
    table = regretlab.plan(given(None, "ucb1", 1000, 100, instances=[arms]))
    assert table[0]["tilted_runs"] == 0 and "can be tilted" in table.notes[-1]


def test_a_slope_far_below_the_bound_is_not_excused():
    def slope(alpha):
        policy = {"name": "ucb1", "alpha": alpha}
        return played([0.9, 0.6], policy, [1e9, 1e12, 1e15], 300).slope(start=1)

    low, fair = slope(0.19), slope(0.5)
    assert low[0]["note"] == "far below Lai–Robbins" and "finite T" not in " ".join(low.notes)
    assert fair[0]["note"] == "" and "finite T" in " ".join(fair.notes)


@pytest.mark.long
def test_a_formula_that_fails_only_on_unlucky_rewards_is_explained():
    @regretlab.index_policy
    def rooted(mean, pulls):
        return mean**0.5 + 1 / pulls

    with pytest.raises(regretlab.RegretlabError, match=r"in a tilted run.*tilted_runs = 0"):
        played([7.0, 6.0], rooted, 100, 100, "gaussian")
    assert played([7.0, 6.0], rooted, 100, 100, "gaussian", tilted_runs=0).rows == 100


def test_a_nearly_certain_best_arm_does_not_stall():
    results = played([1 - 1e-12, 0.5], "kl-ucb", 1e12, 20)
    assert results.tilted().table()["rounds"].to_numpy().min() == 1e12


def test_runs_that_agree_by_chance_keep_an_error():
    rows = [played([0.9, 0], "ucb1", 1000, 32, seed=seed).summary()[0] for seed in range(40)]
    assert any(row["q05"] == row["max"] for row in rows)
    assert min(row["se"] for row in rows) > 0


def test_a_weight_at_the_limit_of_floats_is_not_given_as_a_probability():
    assert played([0.3, 0.95], "ucb1", 1e12, 300).summary(above=1e5)[0]["p_above"] == 0
