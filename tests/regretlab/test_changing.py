"""Changing means, forgetting and late feedback, through the public API."""

import pickle

import numpy as np
import pytest
from scipy import stats

import regretlab
from regretlab.sweep.grid import Grid
from tests.naive.changing import reflected

SWAP = {"kind": "bernoulli", "segments": [[0.9, 0.1], [0.1, 0.9]]}
FIXED = {"kind": "bernoulli", "means": [0.6, 0.45, 0.2]}


def sweep(instance, policy, horizons=100, runs=8, **more):
    return {
        "instances": [instance],
        "policies": [policy],
        "horizons": horizons,
        "runs": runs,
    } | more


def rows(*given, **more):
    return regretlab.run(sweep(*given, **more), quiet=True).table().to_pydict()


@pytest.mark.parametrize("method", ["step", "leap"])
@pytest.mark.parametrize("breaks", [{}, {"breaks": [50]}])
def test_a_fixed_arm_is_wrong_for_half_of_a_swap(method, breaks):
    found = rows(SWAP | breaks, "fixed-arm", method=method)
    assert (found["regret"], found["optimal_pulls"]) == ([40] * 8, [50] * 8)


def test_without_breaks_each_horizon_has_its_own():
    three = SWAP | {"segments": [[0.9, 0.1], [0.1, 0.9], [0.5, 0.5]]}
    assert rows(three, "fixed-arm", [2, 10, 100], 3)["optimal_pulls"][::3] == [1, 7, 67]
    assert rows(SWAP | {"breaks": [50]}, "fixed-arm", [10, 60], 3)["regret"][::3] == [0, 8]


def test_regret_carries_over_from_stepping_to_leaping():
    instance = SWAP | {"segments": [[0.9, 0.1], [0.1, 0.9]] * 2, "breaks": [50, 10**6, 10**12]}
    found = rows(instance, "fixed-arm", [100, 10**9, 10**15], 3)
    assert found["method"][::3] == ["step", "leap", "leap"]
    assert found["optimal_pulls"][::3] == [50, 10**9 - 10**6 + 50, 10**12 - 10**6 + 50]
    assert found["regret"][-1] == pytest.approx(0.8 * (10**15 - found["optimal_pulls"][-1]))


@pytest.mark.parametrize("policy", ["ucb1", "thompson"])
@pytest.mark.long
def test_leaping_between_breaks_has_the_law_of_stepping(policy):
    instance = SWAP | {"segments": [[0.8, 0.3, 0.5], [0.2, 0.9, 0.5], [0.6, 0.1, 0.5]]}
    step, leap = (rows(instance, policy, 3000, 1000, method=m)["regret"] for m in ("step", "leap"))
    early = rows(instance | {"breaks": [700, 2000]}, policy, 3000, 1000, method="leap")["regret"]
    assert stats.ks_2samp(step, leap).pvalue > 1e-4 > stats.ks_2samp(step, early).pvalue


@pytest.mark.long
def test_a_policy_leaps_over_a_late_swap():
    found = rows(SWAP | {"breaks": [10**11]}, "ucb1", [10**11, 10**12], 3)
    assert set(found["method"]) == {"leap"}
    assert max(found["regret"][:3]) < 200 < 10**4 < min(found["regret"][3:]) < 10**11


def test_a_discount_of_a_half_gives_the_counts_by_hand():
    instance = {"kind": "bernoulli", "means": [0.0, 1.0]}
    lines = regretlab.trace(
        sweep(instance, {"name": "ucb1", "discount": 0.5, "alpha": 0, "ties": "first"}), rounds=3
    )
    assert [line["arm"] for line in lines[:3]] == [0, 1, 1]
    assert (lines[2]["told_pulls"], lines[2]["told_means"]) == ([0.25, 1.5], [0, 1])


@pytest.mark.parametrize("discount", [0.5, 1e-300])
def test_a_count_that_would_underflow_gives_no_nan(discount):
    policy = {"name": "ucb1", "discount": discount, "alpha": 0}
    lines = regretlab.trace(sweep(FIXED | {"means": [0.0, 1.0]}, policy, 5000), start=5000)
    assert (lines[0]["indices"], lines[0]["regret"]) == ([0, 1], 1)


@pytest.mark.long
def test_a_trace_shows_the_means_and_the_restarts(tmp_path):
    given = sweep(SWAP | {"breaks": [200]}, {"name": "ucb1", "restart": "glr"}, 400)
    regretlab.run(given, tmp_path, quiet=True)
    lines = regretlab.trace(tmp_path, rounds=400)
    assert "Checked: it matches 1 stored row." in lines.notes
    assert [lines[199]["means"], lines[200]["means"]] == SWAP["segments"]
    first = next(line for line in lines if line["restarts"])
    assert first["round"] > 200
    assert (first["told_pulls"], sum(first["pulls"])) == ([0, 0], first["round"])


def test_feedback_that_is_not_late_gives_the_plain_rows():
    assert rows(FIXED | {"delay": 0, "batch": 1}, "ucb1") == rows(FIXED, "ucb1")


@pytest.mark.long
def test_a_window_of_the_horizon_has_the_plain_law():
    plain, whole, short = (
        rows(FIXED, {"name": "ucb1", "window": window}, 200, 4000)["regret"]
        for window in (None, 10**12, 150)
    )
    assert stats.ks_2samp(plain, whole).pvalue > 1e-4 > stats.ks_2samp(plain, short).pvalue


@pytest.mark.parametrize("policy", [{"restart": "glr"}, {"window": 20}], ids=str)
@pytest.mark.long
def test_a_run_does_not_depend_on_the_others(policy):
    given = SWAP, {"name": "ucb1"} | policy, 2000
    assert rows(*given, 1)["rewards"] == rows(*given, 400)["rewards"][:1]


@pytest.mark.parametrize("drift", [0.3, 5.0])
def test_drift_is_reflected_at_the_ends_of_the_range(drift):
    found = rows(FIXED | {"means": [0.9, 0.0], "drift": drift}, "round-robin", 3, 4000)["regret"]
    steps, expected = np.random.default_rng(0).normal(0, drift, (4000, 2, 2)), []
    for first, second in steps:
        one = [reflected(m + step, 0, 1) for m, step in zip([0.9, 0.0], first, strict=True)]
        two = [reflected(m + step, 0, 1) for m, step in zip(one, second, strict=True)]
        expected.append(max(one) - one[1] + max(two) - two[0])
    assert stats.ks_2samp(found, expected).pvalue > 1e-4


@pytest.mark.long
def test_a_table_gives_each_round_its_means(tmp_path):
    table = tmp_path / "means.csv"
    table.write_text("a,b\n" + "0.9,0.1\n" * 3 + "0.25,0.75\n" * 2)
    given = sweep({"kind": "bernoulli", "schedule": table}, "round-robin", None, 4)
    results = regretlab.run(given, tmp_path / "out", quiet=True)
    (row,) = results.summary()
    assert (row["instance"], row["horizon"]) == ("bernoulli(schedule=means.csv)", 5)
    assert row["mean"] == pytest.approx(0.8 + 0.5)
    table.unlink()
    assert regretlab.trace(tmp_path / "out")[3]["means"] == [0.25, 0.75]


def test_lists_of_options_are_swept():
    instance = SWAP | {"segments": [SWAP["segments"], [[0, 1], [1, 0]]], "breaks": [[5], [9]]}
    cells = Grid(regretlab.Sweep.of(sweep(instance, {"name": "ucb1", "window": [5, 9]}))).cells()
    assert len(cells) == 8
    assert str(cells[0]) == (
        "ucb1(window=5) on bernoulli(segments=[[0.9, 0.1], [0.1, 0.9]], breaks=[5])"
    )


@pytest.mark.parametrize(
    "instance",
    [
        SWAP | {"delay": 3},
        FIXED | {"drift": 0.1},
        {"kind": "gaussian", "schedule": np.arange(200.0).reshape(100, 2)},
    ],
)
def test_an_instance_can_be_sent_to_another_process(instance):
    (cell,) = Grid(regretlab.Sweep.of(sweep(instance, "ucb1"))).cells()
    copy = pickle.loads(pickle.dumps(cell)).instance
    assert (type(copy), copy.identity()) == (type(cell.instance), cell.instance.identity())


@pytest.mark.long
def test_theory_is_quoted_only_where_it_holds():
    given = sweep(FIXED, "ucb1", [100, 200, 400])
    given["instances"] += [FIXED | {"delay": 5}, SWAP | {"breaks": [50]}]
    found = regretlab.run(given, quiet=True).slope()
    assert [row["limit"] is None for row in found] == [False, True, True]
    assert [row["lai_robbins"] is None for row in found] == [False, False, True]


THREE = SWAP | {"segments": [[0.9, 0.1]] * 3}
RACING = {"name": "racing", "epsilon": 0.1, "delta": 0.1}


@pytest.mark.parametrize(
    ("instance", "policy", "message"),
    [
        (THREE | {"breaks": [60, 30]}, "ucb1", r"instances\[0\].breaks.*breaks\[1\].*rising order"),
        (THREE | {"breaks": [5, 10**14]}, "ucb1", r"instances\[0\].*breaks\[1\].*lower the break"),
        (THREE | {"breaks": [0, 30, 60]}, "ucb1", "starts at round 0 without a break"),
        (THREE | {"breaks": [5]}, "ucb1", "one break between each segment"),
        (SWAP | {"segments": [[0, 1], [0, 1, 1]]}, "ucb1", r"segments\[1\] has 3 means.*give"),
        (SWAP | {"segments": [[0, 1], [0, 1.5]]}, "ucb1", r"segments\[1\]\[1\] = 1.5.*equal to 1"),
        (SWAP | {"means": [0, 1]}, "ucb1", "remove means"),
        (SWAP | {"drift": 0.1}, "ucb1", "segments and drift.*keep only one"),
        (FIXED | {"breaks": [5]}, "ucb1", "goes with segments"),
        (FIXED | {"dealy": 5}, "ucb1", "dealy.*delay"),
        ({"kind": "coin-flips", "delay": 5}, "exp3", r"instances\[0\].delay.*remove it"),
        ({"kind": "poisson", "schedule": [[1, 2], [1, -2]]}, "ucb1", "row 2, column.*from 0 to"),
        ({"kind": "poisson", "schedule": [[1, 2]]}, "ucb1", "past the table's last row"),
        (FIXED, {"name": "ucb1", "window": 5, "discount": 0.5}, r"policies\[0\].*keep only one"),
        (FIXED, {"name": "ucb1", "window": 10**12}, r"policies\[0\].*window.*memory.*discount"),
        (FIXED, {"name": "ucb1", "discount": 1.5}, r"policies\[0\].discount"),
        (FIXED | {"delay": 10**12}, "ucb1", r"instances\[0\].*delay.*memory.*lower it"),
        (FIXED | {"delay": 1}, "hedge", "bandit feedback"),
        (SWAP, "second-best", "fixed means"),
        (SWAP, RACING, "fixed means and immediate rewards"),
        ({"kind": "predicting"}, {"name": "ucb1", "window": 5}, "remove window"),
    ],
)
def test_a_mistake_is_refused_with_its_place_and_remedy(instance, policy, message):
    with pytest.raises(regretlab.RegretlabError, match=message):
        regretlab.run(sweep(instance, policy, 10**13), quiet=True)


@pytest.mark.long
def test_a_hull_that_outgrows_its_room_stops_the_run():
    means = np.zeros((20_000, 400))
    means[:, 0] = 100 + np.sqrt(np.arange(20_000)) * 1e-4
    instance = {"kind": "gaussian", "sigma": 1e-9, "schedule": means}
    with pytest.raises(regretlab.RegretlabError, match="far less noisy"):
        rows(instance, {"name": "ucb1", "sigma": 1.0, "restart": "glr"}, 20_000, 1)


def test_a_figure_marks_the_breaks_that_its_horizons_share():
    given = sweep(SWAP | {"breaks": [50]}, "fixed-arm", [20, 40, 60, 80])
    given["instances"].append(SWAP)
    panels = regretlab.run(given, quiet=True).plot().axes
    upright = [
        [x[0] for line in axes.lines if np.ptp(x := line.get_xdata()) == 0] for axes in panels
    ]
    assert upright == [[50], []]


def test_a_delay_of_0_is_a_value_of_a_sweep_over_delays():
    results = regretlab.run(sweep(FIXED | {"delay": [0, 5, 20]}, "ucb1"), quiet=True)
    assert list(results.plot(x="delay").axes[0].lines[0].get_xdata()) == [0, 5, 20]


@pytest.mark.parametrize("instance", [SWAP, FIXED | {"delay": 5}])
def test_only_changing_means_leave_rare_runs_out_of_reach(instance):
    notes = regretlab.run(sweep(instance, "ucb1", 2000), quiet=True).summary().notes
    assert any("can be tilted" in note for note in notes) == (instance is SWAP)
