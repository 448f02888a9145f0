import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from regretlab.common.estimates import Moments, binomial_interval


def estimate(values):
    return Moments(1).add(np.array([values], dtype=float)).estimates()[0]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 1000), min_size=3, max_size=60, unique=True), st.data())
def test_streamed_moments_are_those_of_the_whole_even_far_from_zero(values, data):
    cut = data.draw(st.integers(0, len(values)))
    shifted = np.array([[*values[:cut], np.nan, *values[cut:]]]) + 1e15
    (found,) = Moments(1).add(shifted[:, :cut]).add(shifted[:, cut:]).estimates()
    assert found.runs == len(values)
    assert found.mean == pytest.approx(np.mean(values) + 1e15, abs=0.25)
    assert found.se == pytest.approx(stats.sem(values))
    assert found.skewness == pytest.approx(stats.skew(values), abs=1e-9)


def test_one_run_has_no_error_and_equal_runs_have_none_to_speak_of():
    assert estimate([3.0]).interval() == (None, None)
    assert estimate([0.1] * 1000).interval() == (0.1, 0.1)


def test_the_largest_regrets_do_not_overflow():
    assert estimate([0, 1e115, 1e115]).mean == pytest.approx(2e115 / 3)


def test_a_symmetric_sample_gets_students_interval():
    values = [1, 2, 4, 6, 7]
    assert estimate(values).interval() == pytest.approx(
        stats.t.interval(0.95, 4, 4, stats.sem(values))
    )


def test_the_interval_covers_a_skewed_mean_where_students_does_not():
    """Over 8,000 samples a coverage has a standard error of 0.003."""
    samples = Moments(8000).add(np.random.default_rng(0).gamma(0.5, size=(8000, 40))).estimates()

    def coverage(estimates):
        return np.mean([low <= 0.5 <= high for low, high in (e.interval() for e in estimates)])

    assert 0.935 < coverage(samples) < 0.965
    assert coverage(each._replace(skewness=0) for each in samples) < 0.93


@pytest.mark.parametrize(
    ("runs", "outliers", "size", "dominated"),
    [
        (10_000, 1, 4e8, True),
        (10_000, 50, 1e5, True),
        (20, 1, 1e5, True),
        (10_000, 0, 0, False),
        (10_000, 1, 1e4, False),  # far out, but only a hundredth of the mean
        (10_000, 3000, 1e5, False),  # much of the mean, but not rare
    ],
)
def test_a_mean_is_marked_when_a_few_runs_make_much_of_it(runs, outliers, size, dominated):
    values = np.random.default_rng(0).exponential(133, runs)
    values[:outliers] = size
    assert estimate(values).dominated == dominated


@pytest.mark.parametrize("hits", [0, 3, 50])
def test_a_proportion_has_the_exact_interval(hits):
    assert binomial_interval(hits, 50) == pytest.approx(stats.binomtest(hits, 50).proportion_ci())
