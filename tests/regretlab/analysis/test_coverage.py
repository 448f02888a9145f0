"""Over many seeds, 95% intervals hold a known truth about 95% of the time."""

import math

import pytest

import regretlab
from tests.regretlab.sweeps import sweep

# Exact expected regrets on (0.6, 0.4) at T = 60, as in tests/reference. At T = 1, thompson has 0.1.
UCB1, THOMPSON, ROUND_ROBIN = 3.164819074, 3.077734889, 6


@pytest.mark.parametrize(
    ("seeds", "tilted_runs"),
    [(200, None), *(pytest.param(4000, runs, marks=pytest.mark.long) for runs in (0, None))],
)
def test_intervals_cover_the_truth(seeds, tilted_runs):
    policies = ["thompson", {"name": "ucb1", "alpha": 0.75}, "round-robin"]
    given = sweep(instances=[{"kind": "bernoulli", "means": [0.6, 0.4]}], policies=policies)
    given |= {"horizons": [1, 60], "tilted_runs": tilted_runs}
    truths = {
        "summary": [THOMPSON],
        "slope": [(THOMPSON - 0.1) / math.log(60)],
        "compare": [THOMPSON - UCB1, THOMPSON - ROUND_ROBIN, UCB1 - ROUND_ROBIN],
    }
    covered, covered_if_narrow = dict.fromkeys(truths, 0), dict.fromkeys(truths, 0)
    for seed in range(seeds):
        results = regretlab.run(given | {"seed": seed}, threads=1, quiet=True)
        tables = {
            "summary": results.summary(policy="thompson", horizon=60),
            "slope": results.slope(policy="thompson"),
            "compare": results.compare(horizon=60),
        }
        for name, table in tables.items():
            misses = [
                abs(2 * truth - row["low"] - row["high"]) / (row["high"] - row["low"])
                for row, truth in zip(table, truths[name], strict=True)
            ]
            covered[name] += (max(misses) <= 1) / seeds
            covered_if_narrow[name] += (max(misses) <= 0.7) / seeds
    # Three standard errors below. Intervals that are too wide are caught by the second line, since
    # 0.7 of a normal 95% interval covers 83%, and 0.7 of Bonferroni's three cover about 77%.
    margin = 3 * math.sqrt(0.95 * 0.05 / seeds)
    assert all(share > 0.95 - margin for share in covered.values()), covered
    most = 0.83 + 3 * math.sqrt(0.83 * 0.17 / seeds) + 0.02  # 0.02 is for the skewness correction.
    assert all(share < most for share in covered_if_narrow.values()), covered_if_narrow
