"""Weighted runs with narrowed gaps, and tilted runs on equal rivals."""

import numpy as np
import pytest
from scipy import stats

import regretlab
from regretlab.catalogue.means import distribution
from regretlab.play.close_gaps import density_ratios, narrowed

RUNS = 200_000
PRIORS = [
    ({"low": 0.2, "high": 0.9}, stats.uniform(0.2, 0.7)),
    ({"mean": 1, "sd": 3}, stats.norm(1, 3)),
    ({"a": 2, "b": 5}, stats.beta(2, 5)),
]


def gaps_of(means):
    return np.diff(np.sort(means)[:, -2:])[:, 0]


@pytest.mark.parametrize("arms", [2, 5])
@pytest.mark.parametrize(("given", "law"), PRIORS)
def test_weighted_gaps_have_the_law_of_plain_ones(given, law, arms):
    plain, drawn = law.rvs((2, RUNS, arms), np.random.default_rng(0))
    shares = np.arange(16, 0, -1) / 136
    means = narrowed(distribution(given), drawn, np.random.default_rng(1).random(RUNS), shares)
    gaps, weights = gaps_of(means), 1 / density_ratios(distribution(given), means, shares)[0]
    for gap in law.std() * np.array([1e-3, 1e-2, 0.3, 1.5]):
        expected = gaps_of(plain) < gap
        assert (
            stats.ttest_ind(weights * (gaps < gap), 1.0 * expected, equal_var=False).pvalue > 1e-4
        )
    assert np.mean(gaps < law.std() / 1000) > 10 * np.mean(gaps_of(plain) < law.std() / 1000)


@pytest.mark.long
def test_the_weighted_mean_is_that_of_many_plain_runs():
    arms = {"kind": "bernoulli", "random": {"low": 0, "high": 1}}
    given = {"instances": [arms], "policies": ["ucb1"], "horizons": 10**7, "method": "leap"}
    (few,) = regretlab.run(given | {"runs": 100, "tilted_runs": 800}).summary()
    (many,) = regretlab.run(given | {"runs": 6000, "tilted_runs": 0, "seed": 1}).summary()
    assert abs(few["mean"] - many["mean"]) < 4 * np.hypot(few["se"], many["se"])
    assert few["se"] < 2.5 * many["se"]  # Without the extra runs it would be about 8 times as much.


def test_tilted_runs_reach_the_horizon_on_equal_rivals():
    arms = {"kind": "bernoulli", "gap": 0.3, "arms": 3}
    given = {"instances": [arms], "policies": ["ucb1"], "horizons": [100, 10**12], "runs": 8}
    rows = regretlab.run(given).tilted().table()
    assert rows["horizon"].to_pylist().count(10**12) == 64
