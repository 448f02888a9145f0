import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from regretlab.errors import RegretlabError
from regretlab.play.route import route
from tests.kernels.harness import STOCHASTIC, cell_of

TWO_ARMS = {"kind": "bernoulli", "means": [0.5, 0.4]}
MEANS = st.lists(st.floats(0, 1), min_size=2, max_size=5)
INSTANCES = MEANS.map(lambda means: {"kind": "bernoulli", "means": means}) | st.sampled_from(
    [
        {"kind": "gaussian", "means": [1e100, -1e100], "sigma": 1e-100},
        {"kind": "gaussian", "means": [5e-324, 0], "sigma": 1e100},
        {"kind": "gaussian", "random": {"mean": 0, "sd": 1}, "arms": 7},
        {"kind": "bernoulli", "random": {"low": 0.5, "high": 0.5 + 1e-15}},
        {"kind": "gaussian", "gap_scale": 1},
    ]
)


@given(st.sampled_from(STOCHASTIC), INSTANCES, st.integers(1, 10**15), st.integers(1, 10**9))
def test_the_hand_over_is_fixed(name, instance, horizon, runs):
    cell = cell_of(name, instance, [horizon], "auto", runs)
    if not cell.tuned:
        assert route(cell).hand_over == route(replace(cell, horizons=(10**15,), runs=1)).hand_over


@pytest.mark.parametrize(
    "instance",
    [{"kind": "bernoulli", "means": [0.5, 0.1, 0.5]}, {"kind": "bernoulli", "gap_scale": 1}],
)
def test_where_no_arm_stands_out_an_index_leaps_and_thompson_steps(instance):
    assert route(cell_of("ucb1", instance, [10**12], "auto")).hand_over < 10**6
    assert route(cell_of("thompson", instance, [10**12], "auto")).hand_over == math.inf


def test_on_many_arms_thompson_leaps_almost_from_the_start():
    many = cell_of("thompson", {"kind": "bernoulli", "gap": 0.1, "arms": 300}, [10**5], "auto")
    assert route(many).hand_over == 300


def test_a_variance_near_underflow_still_gives_a_hand_over():
    tiny = cell_of("ucb1", {"kind": "bernoulli", "means": [0.0, 5e-324]}, [10**12], "auto")
    assert route(tiny).hand_over == 5000


def test_leap_is_refused_with_the_reason_and_the_remedy():
    with pytest.raises(RegretlabError, match=r"epsilon-greedy has to play every round.*auto"):
        route(cell_of("epsilon-greedy", TWO_ARMS, [100], "leap"))
