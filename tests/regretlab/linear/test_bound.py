"""The lower bound of a linear instance, and where it is shown."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

import regretlab
from regretlab import RegretlabError
from regretlab.figures.theory import asymptote
from tests.kernels.linear.instances import FIVE_ACTIONS, SPHERE, THREE_ACTIONS
from tests.regretlab.sweeps import command

SIGMA = THREE_ACTIONS["sigma"]


def bound(actions, theta, sigma=1.0, **options):
    return regretlab.bounds(actions=actions, theta=theta, sigma=sigma, **options)[0]


@pytest.mark.parametrize(
    ("actions", "theta", "sigma", "constant", "allocation"),
    [
        (THREE_ACTIONS["actions"], [1, 0], SIGMA, 3.2, [math.inf, 3.2, 0]),
        ([[1, 0], [0.99, 0.04]], [1, 0], SIGMA, 20, [math.inf, 2000]),
        ([[1e8, 0], [0, 1e-8], [0.99e8, 0.04e-8]], [1e-8, 0], SIGMA, 3.2, [math.inf, 3.2, 0]),
        (np.eye(3), [1, 0.5, 0], 1, 6, [math.inf, 8, 2]),
        ([[1, 1], [0.5, 0.5], [0, 0]], [1, 0], 1, 0, [math.inf, 0, 0]),
        ([[0, 0], [1, 0], [0, 1]], [-1, -2], 1, 3, [math.inf, 2, 0.5]),
        ([[1, 0, 0], [1, 0, 0], [0, 1, 0]], [1, 0, 5], 1, 2, [math.inf, math.inf, 2]),
    ],
)
def test_known_bounds(actions, theta, sigma, constant, allocation):
    found = bound(actions, theta, sigma)
    assert found["linear_bound"] == pytest.approx(constant, rel=1e-6)
    assert found["allocation"] == pytest.approx(allocation, rel=1e-5)


def test_the_bound_on_five_actions():
    found = bound(FIVE_ACTIONS["actions"], FIVE_ACTIONS["theta"], 0.5)
    assert found["linear_bound"] == pytest.approx(23.81, abs=0.005)


def slack(actions, gaps, allocation):
    """Each constraint's right side over its left side, from the definition."""
    pulls = np.where(gaps == 0, 1e9, allocation)
    root = np.linalg.qr(actions * np.sqrt(pulls)[:, None], mode="r")  # H can round to singular.
    return (gaps**2 / 2 / ((actions @ np.linalg.inv(root)) ** 2).sum(axis=1))[gaps > 0]


@settings(max_examples=settings().max_examples // 10)
@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(1, 5))
def test_the_allocation_is_feasible_and_a_general_solver_finds_none_cheaper(seed, dimension, more):
    rng = np.random.default_rng(seed)
    actions, theta = rng.normal(size=(dimension + more, dimension)), rng.normal(size=dimension)
    found = bound(actions, theta)
    gaps = max(found["means"]) - np.array(found["means"])
    allocation = np.where(gaps > 0, found["allocation"], 0)
    assert slack(actions, gaps, allocation).min() > 0.99
    assert allocation @ gaps == pytest.approx(found["linear_bound"], rel=1e-3)

    def cost(logs):
        return math.log(np.exp(logs) @ gaps)

    room = {"type": "ineq", "fun": lambda logs: np.log(slack(actions, gaps, np.exp(logs)))}
    start, limits = np.full(len(gaps), 8.0), [(-15, 15)] * len(gaps)
    other = minimize(cost, start, constraints=room, bounds=limits, method="SLSQP").x
    cheapest = math.exp(cost(other)) / slack(actions, gaps, np.exp(other)).min()
    assert (
        0.999 * found["linear_bound"] <= cheapest and found["linear_bound"] <= found["lai_robbins"]
    )


@pytest.mark.parametrize(
    "found",
    [
        lambda: bound([[1, 0], [0, 1], [0, 0]], [1, 1]),
        lambda: bound([[1, 0], [0, 1]], [1, 0], [1, 2]),
        lambda: bound([[1, 0], [0, 1]], [0.6, 0.5], None, kind="bernoulli"),
    ],
    ids=["two best actions", "unequal sigmas", "bernoulli"],
)
def test_there_is_none_outside_the_theorem(found):
    assert found()["linear_bound"] is None and found()["lai_robbins"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either means, or actions"),
        ({"means": [1, 0], "actions": [[1], [0]], "theta": [1]}, "either means, or actions"),
        ({"actions": "sphere", "theta": [1, 0]}, "for one instance"),
        ({"actions": [[1], [0]], "theta": {"sd": 1}}, "theta = .* should be a list"),
        ({"actions": [[1], [0]]}, "need a theta"),
        ({"actions": [[1], [0]], "theta": [1], "delta": 0.1}, "remove delta"),
        ({"actions": [[2], [0]], "theta": [1], "kind": "bernoulli"}, "can reach 2"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(RegretlabError, match=message):
        regretlab.bounds(**options)


def test_the_command_takes_actions():
    options = "--actions", "1,0;0,1;0.99,0.04", "--theta", "1,0", "--format", "json"
    (row,) = json.loads(command("bounds", *options).stdout)
    assert row["linear_bound"] == pytest.approx(32)


@pytest.fixture(scope="module")
def results():
    instances = [THREE_ACTIONS | {"label": "three"}, SPHERE | {"label": "drawn"}]
    sweep = {"instances": instances, "policies": ["oful", "ucb1"], "horizons": [1000, 3000]}
    return regretlab.run(sweep | {"runs": 8, "tilted_runs": 0}, quiet=True)


def test_lai_robbins_is_shown_only_for_a_policy_that_ignores_the_features(results):
    found = [(row["linear_bound"], row["lai_robbins"]) for row in results.slope()]
    near = pytest.approx
    assert found == [(near(3.2), None), (near(3.2), near(20.2)), (None, None), (None, None)]
    assert results.summary()[0]["linear_bound"] == near(3.2)
    assert "linear bound" in results.slope(pivot=True).render()


@pytest.mark.parametrize(
    ("policies", "name", "constant"),
    [
        (["ucb1"], "Lai–Robbins asymptote", 20.2),
        (["ucb1", "oful"], "asymptote of the linear bound", 3.2),
    ],
)
def test_a_figure_draws_the_bound_that_holds_for_all_its_policies(
    results, policies, name, constant
):
    figure = results.plot("slope", instance="three", policy=policies, yscale="linear")
    notes = " ".join(text.get_text() for text in figure.findobj(lambda x: hasattr(x, "get_text")))
    assert name in " ".join(notes.split()) and ("Robbins" in notes) == ("Robbins" in name)
    cells = results.select(instance="three", policy=policies).cells
    assert asymptote(cells[-1], [10**9], cells)[1] == pytest.approx([constant])


@pytest.mark.long
def test_in_the_study_only_information_directed_sampling_stays_near_the_bound():
    results = regretlab.run("end-of-optimism", runs=8, quiet=True)
    (table,), figures = regretlab.conclude("end-of-optimism", results)
    ratios = {row["policy"]: row["ratio"] for row in table if row["instance"] == "ε = 0.01"}
    assert 1 < ratios["linear-ids"] < 2.5 and min(ratios["oful"], ratios["linear-thompson"]) > 4
    assert "end-of-optimism" in figures
