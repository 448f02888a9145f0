"""On the same rewards, an index policy's leap and step make the same pulls."""

import math
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from regretlab.catalogue import POLICIES
from regretlab_kernels.forms.index import index_policy
from regretlab_kernels.jit import where
from regretlab_kernels.leap import bandit
from tests.kernels.harness import INDEX_POLICIES, cell_of, entry_of, on_both_families, totals_of
from tests.kernels.leap.tapes import step_on_tapes

EDGES = st.sampled_from([0.0, 0.002, 0.5, 0.998, 1.0])
MEANS = st.lists(st.floats(0, 1) | st.floats(0.4, 0.6) | EDGES, min_size=2, max_size=6)
CLOSE_MEANS = st.lists(st.sampled_from([0.5, 0.5, 0.499, 0.48]), min_size=2, max_size=12)
MEANS |= CLOSE_MEANS
HORIZONS = st.sets(st.integers(1, 200) | st.integers(10**4, 60_000), min_size=1, max_size=4)
PRIORS = st.floats(-6, 3).map(lambda power: 10**power) | st.floats(0.1, 10)
RUNS = st.integers(0, 10**6)
few = settings(max_examples=settings().max_examples // 4)


def cell_for(name, kind, means, horizons):
    policy = {"name": name, "ties": "first"}  # Random ties would use different random numbers.
    return cell_of(policy, {"kind": kind, "means": means}, sorted(horizons), "leap")


def agrees(cell, run):
    return (totals_of(cell, range(run, run + 1)).pulls[:, 0] == step_on_tapes(cell, run)).all()


@pytest.mark.parametrize(("name", "kind"), on_both_families(INDEX_POLICIES))
@few
@given(MEANS, HORIZONS, RUNS)
@example([0.5, 0.4, 0.45], {1000, 500_000}, 0)
@example([0.5, 0.5, 0.4, 0.499], {1000, 77_777, 300_000}, 0)
@example([0.5] * 5, {13}, 0)  # IMED meets ln 3 = kl(0, 2/3), a tie that rounding decides.
def test_built_in_indices(name, kind, means, horizons, run):
    assert agrees(cell_for(name, kind, means, horizons), run)


@few
@given(PRIORS, PRIORS, MEANS, HORIZONS, RUNS)
@example(1, 300, [0.9, 0.5, 0.0], {100, 50_000}, 0)  # arms wait long for a first pull
def test_an_index_without_first_pulls(a, b, means, horizons, run):
    cell = cell_for("bayes-ucb", "bernoulli", means, horizons)
    assert agrees(replace(cell, policy=POLICIES["bayes-ucb"](a=a, b=b, ties="first")), run)


@index_policy
def erratic(mean, pulls, t):
    """Monotonic in nothing, so only the interval bounds can certify a stage."""
    bonus = math.sqrt(math.log(t) / pulls) * where(abs(t - 20_000) < 9000, 0.3, 2.0)
    return abs(mean - 0.3) + bonus - where((pulls > 300) & (pulls < 330), 0.02, 0.0)


@few
@given(MEANS, HORIZONS, RUNS)
@pytest.mark.long
def test_an_index_that_is_not_monotonic(means, horizons, run):
    cell = cell_for("ucb1", "bernoulli", means, horizons)
    assert agrees(replace(cell, policy=entry_of(erratic)(ties="first")), run)


@index_policy
def erratic_in_the_best_mean(mean, pulls, best_mean, t):
    """It can favour an arm for being behind, and it falls with t for a while."""
    behind = best_mean - mean
    penalty = pulls * behind**2 * where(abs(best_mean - 0.51) < 0.004, -0.2, 2.0)
    return -penalty - math.log(pulls) * where(abs(t - 20_000) < 9000, 1.0, 0.5) + best_mean


@few
@given(MEANS, HORIZONS, RUNS)
@pytest.mark.long
def test_an_index_that_is_not_monotonic_in_the_best_mean(means, horizons, run):
    cell = cell_for("ucb1", "bernoulli", means, horizons)
    assert agrees(replace(cell, policy=entry_of(erratic_in_the_best_mean)(ties="first")), run)


@pytest.mark.parametrize("name", ["ucb1", "imed"])
def test_equal_arms_agree_in_many_runs(name):
    cell = cell_for(name, "bernoulli", [0.5] * 4 + [0.4], range(3000, 30_001, 3000))
    assert all(agrees(cell, run) for run in range(40))


@pytest.mark.parametrize("kind", ["bernoulli", "gaussian"])
def test_an_envelope_that_is_far_too_narrow_fails(kind, monkeypatch):
    monkeypatch.setattr(bandit, "LOG_RISK", 0.01)
    cell = cell_for("ucb1", kind, [0.5, 0.4], [3000, 10_000, 30_000])
    assert not all(agrees(cell, run) for run in range(30))


@pytest.mark.parametrize(("name", "kind"), on_both_families(INDEX_POLICIES))
@settings(max_examples=settings().max_examples // 20)
@given(st.sets(st.integers(1, 10**7) | st.integers(1, 10**15 - 1), max_size=6), RUNS)
def test_far_beyond_stepping_the_pulls_do_not_depend_on_the_stages(name, kind, stops, run):
    cells = (cell_for(name, kind, [0.3, 0.6, 0.5], {*some, 10**15}) for some in (stops, ()))
    stopping, direct = (totals_of(cell, range(run, run + 1)).pulls[-1] for cell in cells)
    assert (stopping == direct).all()


@pytest.mark.parametrize(
    ("name", "means", "horizon"),
    [
        *((name, [0.5, 0.4, 0.5], 10**11) for name in ("ucb1", "kl-ucb", "imed", "moss")),
        *((name, [0.5, 0.499], 10**13) for name in ("ucb1", "imed")),
        *((name, [0.01] * 30, 3000) for name in ("ucb1", "moss", "greedy")),  # many random ties
    ],
)
def test_nor_do_they_on_close_arms_or_with_random_ties(name, means, horizon):
    stops = [horizon // 1000, horizon // 7, horizon - 100, horizon]
    cells = (
        cell_of(name, {"kind": "bernoulli", "means": means}, some, "leap", 4)
        for some in (stops, [horizon])
    )
    stopping, direct = (totals_of(cell).pulls[-1] for cell in cells)
    assert (stopping == direct).all()
