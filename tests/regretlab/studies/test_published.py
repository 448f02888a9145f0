"""The studies show what their sources are known for."""

import numpy as np
import pytest

import regretlab
from tests.regretlab.figures.test_parameters import lines


@pytest.mark.long
def test_the_testbed_has_the_books_curves_and_an_inverted_u_for_each_policy():
    (table,), figures = regretlab.conclude("testbed", regretlab.run("testbed", runs=400))
    reward, optimal = (lines(axes) for axes in figures["testbed"].axes)
    # With 400 runs, the standard error of a share is at most 0.025.
    assert 0.25 < optimal["greedy"][-1, 1] < 0.45 and 0.72 < optimal["ε = 0.1"][-1, 1] < 0.88
    spike = dict(reward["UCB, c = 2"].tolist())
    assert spike[11] > spike[10] + 0.5 and spike[11] > spike[13]
    optimism, baseline = (lines(figures[name].axes[0]) for name in ("optimism", "baseline"))
    assert optimism["optimistic, Q₀ = 5"][-1, 1] > optimism["realistic, ε = 0.1"][-1, 1] + 0.05
    for name in ("gradient, α = 0.1", "gradient, α = 0.4"):
        assert baseline[name][-1, 1] > baseline[f"{name}, no baseline"][-1, 1] + 0.2
    for points in lines(figures["parameter-study"].axes[0]).values():
        assert 0 < np.argmax(points[:, 1]) < len(points) - 1
    assert max(table, key=lambda row: row["reward"])["policy"] == "UCB"


def test_on_low_rewards_kl_ucb_is_far_ahead_of_ucb():
    (table,), figures = regretlab.conclude("low-rewards", regretlab.run("low-rewards", runs=32))
    regret = {row["policy"]: row["median"] for row in table}
    assert regret["KL-UCB+"] < regret["KL-UCB"] < regret["UCB-Tuned"] < regret["UCB"]
    assert regret["UCB-V"] < regret["UCB"]
    assert len(figures["low-rewards"].axes) == len(figures["boxes"].axes[0].patches) == 6
