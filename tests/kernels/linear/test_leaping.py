"""On fixed actions, leaping and stepping sample one law."""

import numpy as np
import pytest

from regretlab.catalogue import POLICIES
from regretlab.play.route import route
from regretlab_kernels.leap import bandit
from regretlab_kernels.policies.linear_thompson import LinearThompson
from tests.kernels.harness import LINEAR, cell_of, entry_of, totals_of
from tests.kernels.leap.test_law import LIMIT, distance
from tests.kernels.linear.instances import AWKWARD, SPHERE, THREE_ACTIONS, listed

QUICK = ["oful", "linear-thompson", "linear-ids"]
NAMES = [pytest.param(name, marks=[pytest.mark.long] * (name not in QUICK)) for name in LINEAR]
# Two rivals are alike, so both often beat the leader in one draw of θ.
ALIKE = listed([[1, 0, 0], [0.6, 0.7, 0], [0.6, 0.68, 0.1], [0.8, -0.3, 0.4]], [1, 0.1, -0.2], 0.3)
BERNOULLI = {"kind": "bernoulli", "actions": [[1, 0], [0, 1], [0.5, 0.5], [0.9, -0.3]]}
BERNOULLI["theta"] = [0.9, 0.4]


def outcomes(policy, instance, horizon, runs, method):
    """Per run: ln(pulls) of each arm, and the reward."""
    found = totals_of(cell_of(policy, instance, [horizon // 3, horizon], method, runs))
    assert ([horizon // 3, horizon] == found.pulls.sum(axis=2).T).all()
    pulls = found.pulls[-1] if not found.reports.size else np.sort(found.pulls[-1])
    return [*np.log1p(pulls).T, found.rewards[-1].sum(axis=1)]


def distance_from_stepping(policy, instance, horizon, runs, method="leap"):
    leapt, stepped = (outcomes(policy, instance, horizon, runs, way) for way in (method, "step"))
    return max(map(distance, leapt, stepped))


@pytest.mark.parametrize("name", NAMES)
def test_leaping_has_the_law_of_stepping(name):
    assert distance_from_stepping(name, ALIKE, 10_000, 1500) < LIMIT


@pytest.mark.parametrize("name", NAMES)
def test_a_leap_takes_over_from_stepping(name):
    instance = listed(ALIKE["actions"], ALIKE["theta"], 0.05)
    horizon = 3 * int(route(cell_of(name, instance, [10**9], "auto")).hand_over) + 3
    assert distance_from_stepping(name, instance, horizon, 800, "auto") < LIMIT


@pytest.mark.long
@pytest.mark.parametrize("name", LINEAR)
@pytest.mark.parametrize(
    "instance", [THREE_ACTIONS, BERNOULLI, SPHERE | {"sigma": 0.2}, *AWKWARD.values()], ids=str
)
def test_the_law_holds_on_other_instances(name, instance):
    assert distance_from_stepping(name, instance, 20_000, 600) < LIMIT


@pytest.mark.parametrize("name", ["oful", pytest.param("linear-imed", marks=pytest.mark.long)])
def test_without_noise_an_index_leaps_to_the_pulls_of_stepping(name):
    policy = {"name": name, "sigma": 0.3, "ties": "first"}
    instance = listed([[1, 0.1], [0.1, 1.2], [0.9, 0.3], [0, 0]], [1, 0.03], sigma=1e-100)
    horizons = np.geomspace(10, 300_000, 40).astype(int)
    leapt, stepped = (
        totals_of(cell_of(policy, instance, horizons, way, 3)) for way in ("leap", "step")
    )
    assert (leapt.pulls == stepped.pulls).all() and leapt.pulls[-1, 0, 2] > 100


def test_an_index_that_ignores_the_leaders_noise_fails(monkeypatch):
    policy = {"name": "oful", "norm": 0, "delta": 1, "sigma": 0.1}
    instance = listed([[1, 0], [0, 1]], [0.1, 0], sigma=1)
    assert distance_from_stepping(policy, instance, 300, 100_000) < LIMIT
    monkeypatch.setattr(bandit, "LOG_RISK", 0.0)
    assert distance_from_stepping(policy, instance, 300, 100_000) > LIMIT


class CountsEachRival(LinearThompson):
    """It accepts a draw once for each rival that is ahead in it."""

    def rivals_ahead(self, leader, rival):
        return 1


@pytest.mark.long
def test_thompson_that_counts_a_draw_twice_fails(monkeypatch):
    assert distance_from_stepping("linear-thompson", ALIKE, 10_000, 10_000) < LIMIT
    monkeypatch.setitem(POLICIES, "linear-thompson", entry_of(CountsEachRival))
    assert distance_from_stepping("linear-thompson", ALIKE, 10_000, 10_000) > LIMIT


@pytest.mark.parametrize("name", QUICK)
def test_a_leap_reaches_1e15_with_logarithmic_regret(name):
    found = totals_of(cell_of(name, ALIKE, [10**9, 10**15], "leap", 3))
    early, late = found.pulls[:, :, 1:].sum(axis=(1, 2))
    assert (found.pulls[-1].sum(axis=1) == 10**15).all() and 1.1 * early < late < 3 * early
