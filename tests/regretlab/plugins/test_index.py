"""A user's index: which kernels it gets, and that they compute what it says."""

import math
from itertools import pairwise
from math import sqrt

import numba
import numpy as np
import pytest
from scipy import stats

import regretlab
from regretlab.catalogue import POLICIES
from regretlab.play.route import route
from regretlab.plugins import policy_class
from regretlab.sweep.grid import Grid
from regretlab_kernels.families.bernoulli import Bernoulli
from regretlab_kernels.forms.kl_screen import KlScreen
from regretlab_kernels.policies.ucb import ucb1
from tests.regretlab.plugins.playing import column, sweep

GAUSSIAN = {"kind": "gaussian", "means": [0.5, 0.0]}


@regretlab.index_policy
def own_ucb(mean, pulls, t, c=2):
    return mean + math.sqrt(c * math.log(t) / pulls)


def branching(mean, pulls, t):
    if pulls < 3:
        return 9.0
    return mean + 1 / pulls + 0 * t


def branchless(mean, pulls, t):
    return regretlab.where(pulls < 3, 9.0, mean + 1 / pulls + 0 * t)


@numba.njit
def jitted_bonus(pulls, t):
    return sqrt(np.log(t) / pulls)


def spelled(mean, pulls, variance, t, arms, sigma, *, heavy=True):
    total = np.where(pulls < 3, 2, min(mean, 0.7, 0.9)) + max(mean, 0.1, variance, 0.2)
    total += np.maximum(np.sqrt(variance), np.abs(mean - 0.5)) * np.exp(-pulls / arms)
    total += math.log2(t) / math.log10(pulls + 1) + np.log2(pulls) - np.log10(pulls)
    total += np.minimum(pulls, 4) + np.where(t > 9, sigma, 2.0) + np.clip(mean, 0.3, 0.6)
    total += np.power(pulls, -0.3) + np.square(mean) + np.log1p(mean) + np.expm1(mean)
    return float(total) - np.log(pulls) * heavy + 0.1 * (mean > 0.5) + jitted_bonus(pulls, t)


def rooted(mean, pulls, t):
    level = math.log(t)
    return mean + 3 * level / np.sqrt(2 * pulls) + (level / (pulls * 4) / 3) ** 0.5


def planned(policy, **changes):
    """The method and its reason. `plan` would also compile both kernels."""
    (cell,) = Grid(regretlab.Sweep.of(sweep(policy, horizons=1e9, **changes))).cells()
    return route(cell).method, route(cell).reason


def test_the_formula_of_ucb1_pulls_as_ucb1_does():
    ours = column("pulls", {"name": own_ucb, "c": [0.5, 2], "ties": "first"})
    assert (ours == column("pulls", {"name": "ucb1", "alpha": [0.5, 2], "ties": "first"})).all()
    assert (ours[:16] != ours[16:]).any()


def test_it_leaps_to_the_slope_of_ucb1():
    two = {"kind": "bernoulli", "means": [0.5, 0.4]}
    results = regretlab.run(sweep(own_ucb, instance=two, runs=64, horizons=[1e9, 1e12, 1e15]))
    assert {sum(pulls) for pulls in results.table()["pulls"].to_pylist()[-64:]} == {10**15}
    assert results.slope(start=1e9)[0]["slope"] == pytest.approx(20, rel=0.1)


@pytest.mark.parametrize("formula", [pytest.param(spelled, marks=pytest.mark.long), rooted])
def test_each_spelling_gets_both_kernels_and_its_value_in_python(formula):
    assert planned(formula)[0] == "step, then leap"
    lines, totals = regretlab.trace(sweep(formula, horizons=40)), np.zeros(3)
    for before, line in pairwise(lines):
        totals[before["arm"]] += before["reward"]
        for total, pulls, index in zip(
            totals, before["pulls"], line["indices"] or (), strict=False
        ):
            known = {"mean": total / pulls, "pulls": pulls, "t": before["round"]}
            if formula is spelled:
                known |= {"variance": total / pulls * (1 - total / pulls), "arms": 3, "sigma": 0.5}
            assert index == pytest.approx(formula(**known), rel=1e-12)
    assert lines[-1]["indices"]


@pytest.mark.long
@pytest.mark.parametrize("formula", [spelled, rooted])
def test_each_spelling_leaps_as_it_steps(formula):
    stepped, leapt = (
        column("regret", formula, runs=2000, horizons=2e4, method=way) for way in ("step", "leap")
    )
    assert stats.ttest_ind(stepped, leapt).pvalue > 1e-3
    assert stats.ttest_ind(stepped, 1.05 * leapt).pvalue < 1e-3


def test_an_if_runs_one_run_at_a_time_and_says_where(capsys):
    (method, reason), notes = planned(branching), regretlab.plan(sweep(branching)).notes
    line = branching.__code__.co_firstlineno + 1
    assert method == "step"
    assert "one run at a time" in reason
    assert f"test_index.py, line {line} (`if pulls < 3:`)" in reason
    assert any("one run at a time" in note for note in notes)
    slow = regretlab.run(sweep({"name": branching, "ties": "first"})).table()["pulls"].to_pylist()
    assert "one run at a time" in capsys.readouterr().err
    assert slow == column("pulls", {"name": branchless, "ties": "first"}).tolist()
    with pytest.raises(regretlab.RegretlabError, match=f"cannot leap.*line {line}"):
        regretlab.plan(sweep(branching, method="leap"))


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        (lambda mean, pulls: mean + 1 / math.floor(pulls), "cannot leap, because of floor in "),
        (lambda mean, pulls: mean + pulls % 2, "because of % in "),
        (lambda mean, pulls: math.sin(pulls), "because of sin in "),
        (lambda mean, rng: rng.poisson(mean), "because of poisson in "),
        (branching, "because of a branch in "),
    ],
)
def test_a_note_on_lost_speed_names_the_operation(formula, words):
    assert words in policy_class(formula, None)().notice


LARGE = np.arange(200_000.0)


@pytest.mark.long
@pytest.mark.filterwarnings("error")
def test_a_large_global_array_is_read_without_a_warning():
    assert column("pulls", lambda mean, t, pulls: LARGE[int(t)] - pulls)[0].max() == 67


def test_an_if_on_the_round_keeps_its_lanes():
    assert "steps but cannot leap" in planned(lambda mean, t: mean if t > 9 else -mean)[1]


def test_the_variance_leaps_on_bernoulli_arms_and_steps_on_gaussian_arms():
    def spread(mean, variance):
        return mean + variance

    assert planned(spread)[0] == "step, then leap"
    assert "variance" in planned(spread, instance=GAUSSIAN)[1]


@pytest.mark.long
def test_an_index_that_only_a_pull_changes_plays_as_if_scored_in_every_round():
    def kept(mean, variance, pulls):
        return mean + math.sqrt(8 * (variance + 1 / pulls) / pulls)

    def scored(mean, variance, pulls, t):
        return mean + math.sqrt(8 * (variance + 1 / pulls) / pulls) + 0 * t

    first, second = (
        column("pulls", {"name": index, "ties": "first"}, instance=GAUSSIAN)
        for index in (kept, scored)
    )
    assert (first == second).all() and first.min() > 1


def test_kl_upper_gets_both_kernels_and_works_in_python():
    def own_kl(mean, pulls, t):
        return regretlab.kl_upper(mean, math.log(t) / pulls)

    assert planned(own_kl)[0] == "step, then leap"
    assert own_kl(0.0, 1, 4) == pytest.approx(0.75)


def test_a_whole_default_is_a_float_unless_the_code_needs_an_int():
    def repeated(mean, arms, times=2):
        return mean * len(np.zeros(times + arms))

    given = regretlab.Sweep.of(sweep({"name": repeated, "times": [2, 3]}))
    labels = [cell.policy_label for cell in Grid(given).cells()]
    assert labels == ["repeated", "repeated(times=3)"]
    with pytest.raises(regretlab.RegretlabError, match="whole number"):
        regretlab.plan(sweep({"name": repeated, "times": 2.5}))


def test_asking_for_the_horizon_makes_each_horizon_a_run_of_its_own():
    assert policy_class(lambda mean, horizon: mean / horizon, None)().tuned
    assert not policy_class(lambda mean, horizon=5.0: mean / horizon, None)().tuned


def test_the_theory_takes_plug_ins():
    links = regretlab.audit([0.5, 0.4], own_ucb, horizon=50, runs=2000)
    assert [row["link"] for row in links] == [1, 2, 3, 4, 5]
    assert "violated" not in {row["verdict"] for row in links}
    worst = regretlab.reasonable(own_ucb, horizon=100, runs=32)
    assert 0 < worst[0]["least_C"] < 27 * math.sqrt(2)


def test_the_two_recognised_forms_are_taken_exactly_where_they_hold():
    def compiled(formula):
        return policy_class(formula, None).declared.for_family(Bernoulli)

    def kl_bound(mean, pulls, t):
        return regretlab.kl_upper(mean, math.log(t) / pulls)

    def more_than_a_kl_bound(mean, pulls, t):
        return regretlab.kl_upper(mean, math.log(t) / pulls) + 1 / pulls

    assert issubclass(compiled(kl_bound), KlScreen)
    assert issubclass(POLICIES["kl-ucb"].declared.for_family(Bernoulli), KlScreen)
    assert not issubclass(compiled(more_than_a_kl_bound), KlScreen)
    assert "inv_sqrt_pulls" in compiled(own_ucb).wanted()
    assert "inv_sqrt_pulls" not in compiled(kl_bound).wanted()


def test_a_built_in_formula_plays_the_same_as_a_plug_in():
    ours, built_in = ({"name": name, "alpha": 0.7, "ties": "first"} for name in (ucb1, "ucb1"))
    assert (column("pulls", ours) == column("pulls", built_in)).all()
    with pytest.raises(regretlab.RegretlabError, match="alpha = -1"):
        column("pulls", ours | {"alpha": -1})


def lasting_nan(mean, pulls, limit=1e6, width=1e99):
    inside = (pulls > limit) & (pulls < limit + width)
    return mean + sqrt(regretlab.where(inside, -1.0, 20.0) / pulls)


@pytest.mark.parametrize(
    "given", [{}, {"limit": 5e8, "width": 2}, {"limit": 1500, "width": 2}], ids=str
)
def test_a_leap_reports_a_nan_of_the_leader_or_a_rival_however_briefly_it_lasts(given):
    with pytest.raises(regretlab.RegretlabError, match="is NaN at"):
        column("regret", {"name": lasting_nan} | given, horizons=1e9, method="leap", runs=1)


@pytest.mark.long
def test_the_nan_at_the_end_of_a_logarithms_domain_is_reported():
    def index(mean, pulls):
        return mean + sqrt(math.log(1e6 / pulls) / pulls)

    with pytest.raises(regretlab.RegretlabError, match="pulls = 1000001 "):
        column("regret", index, horizons=1.02e6, method="leap", runs=1)


@pytest.mark.long
def test_a_formula_that_is_a_number_only_because_t_is_above_the_pulls_still_leaps():
    def index(mean, pulls, t):
        return mean + sqrt(math.log(t / pulls) / pulls)

    assert column("pulls", index, horizons=1e15, method="leap", runs=2).sum() == 2e15
