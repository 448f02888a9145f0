import cProfile
import pstats
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regretlab
from regretlab import RegretlabError, Sweep
from regretlab.sweep.grid import Grid
from regretlab.sweep.horizons import horizons_of
from tests.regretlab.sweeps import TWO_ARMS, sweep


def cells(**changes):
    return Grid(Sweep.of(sweep(**changes))).cells()


def bernoulli(**parameters):
    return {"instances": [{"kind": "bernoulli", **parameters}]}


@pytest.mark.parametrize(
    ("instance", "labels"),
    [
        ({"means": [0.5, 0.4]}, ["bernoulli(means=[0.5, 0.4])"]),
        ({"means": np.array([1.0, 0.0])}, ["bernoulli(means=[1, 0])"]),
        ({"means": [[1, 0], [0, 1]], "label": "x"}, ["x (means=[1, 0])", "x (means=[0, 1])"]),
        ({"arms": 2, "best": 0.5, "gap": 0.1}, ["bernoulli(gap=0.1)"]),
        (
            {"gap": 0.1, "arms": range(2, 4)},
            ["bernoulli(gap=0.1)", "bernoulli(gap=0.1, arms=3)"],
        ),
        ({"gap": [0.1 + 0.2], "arms": 5, "label": "x"}, ["x (gap=0.3)"]),
        ({"random": {"low": 0, "high": 1}}, ["bernoulli(random={low=0, high=1})"]),
    ],
)
def test_instance_labels(instance, labels):
    found = cells(**bernoulli(**instance), policies="ucb1")
    assert [cell.instance_label for cell in found] == labels


def test_long_lists_of_means_get_short_distinct_labels():
    means = np.random.default_rng(0).random((2, 1000))
    means[1, :-1] = means[0, :-1]
    first, second = (c.instance_label for c in cells(**bernoulli(means=means), policies="ucb1"))
    assert first != second
    assert len(first) < 80


def test_swept_lists_are_crossed():
    found = cells(
        **bernoulli(gap=[0.1, 0.2], arms=[2, 10]),
        policies=["thompson", {"name": "ucb1", "alpha": [0.5, 2]}],
    )
    assert [c.policy_label for c in found] == ["thompson", "ucb1(alpha=0.5)", "ucb1"] * 4
    shapes = [(c.instance.gap, c.instance.size) for c in found[::3]]
    assert shapes == [(0.1, 2), (0.1, 10), (0.2, 2), (0.2, 10)]


def test_max_horizon_cuts_one_policy():
    found = cells(horizons=[10, 100, 1e3], policies=[{"name": "ucb1", "max_horizon": 5e2}, "imed"])
    assert [cell.horizons for cell in found] == [(10, 100), (10, 100, 1000)]


@pytest.mark.parametrize(
    ("given", "horizons"),
    [
        (1e6, (10**6,)),
        ([100, 10, 10.0], (10, 100)),
        (np.array([1e15]), (10**15,)),
        ({"from": 1e2, "to": 1e3, "per_decade": 2}, (100, 316, 1000)),
        ({"from": 3, "to": 500}, (3, 30, 300, 500)),
        ({"from": 7, "to": 7}, (7,)),
        ({"from": 1, "to": 3, "per_decade": 100}, (1, 2, 3)),
    ],
)
def test_horizons(given, horizons):
    assert horizons_of(given) == horizons


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 1000), st.integers(0, 11), st.integers(1, 30))
def test_raising_to_keeps_the_earlier_horizons(start, decades, per_decade):
    short, longer = (
        horizons_of({"from": start, "to": start * 10**count, "per_decade": per_decade})
        for count in (decades, decades + 1)
    )
    assert longer[: len(short)] == short
    assert short[-1] == start * 10**decades


GAUSSIAN = {"kind": "gaussian", "gap": 1}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"horizon": 5}, "unknown key 'horizon'; did you mean 'horizons'?"),
        (
            {"policies": ["thomson"]},
            "policies[0]: unknown policy 'thomson'; did you mean 'thompson'",
        ),
        ({"policies": ["UCB1"]}, "did you mean 'ucb1'"),
        ({"policies": [{"name": "ucb1", "alfa": 1}]}, "'alfa'; did you mean 'alpha'"),
        ({"policies": [{"alpha": 1}]}, "policies[0] = {'alpha': 1}: it has no key 'name'"),
        ({"policies": [{"name": "ucb1", "alpha": []}]}, "policies[0].alpha = []"),
        ({"policies": [{"name": "ucb1", "alpha": "2"}]}, "a number, without quotes"),
        ({"policies": [{"name": "ucb1", "alpha": [1, 1.0]}]}, "'ucb1(alpha=1)' is used twice"),
        ({"policies": ["ucb1", {"name": "imed", "label": "ucb1"}]}, "policies[0] and policies[1]"),
        ({"policies": [{"name": "ucb1", "max_horizon": 5}]}, "raise it to 10 or more"),
        ({"policies": []}, "policies is missing or empty"),
        ({"instances": [TWO_ARMS | {"kind": "bernouli"}]}, "did you mean 'bernoulli'"),
        ({"instances": [TWO_ARMS | {"label": 3}]}, "instances[0].label = 3: it should be text"),
        (bernoulli(means=[0.5, 1.2]), "instances[0].means[1] = 1.2: it should be less than or"),
        (bernoulli(means=[0.5, np.nan]), "instances[0].means[1] = nan"),
        (bernoulli(means=[0.5]), "means = [0.5]: it should have at least 2 values"),
        (bernoulli(gap=0.1, arms=1e9), "instances[0].arms = 1000000000"),
        (bernoulli(gap=0.7), "instances[0], bernoulli(gap=0.7): the means can reach -0.2"),
        (bernoulli(), "instances[0]: give exactly one of"),
        ({"instances": GAUSSIAN, "policies": "ucb-v"}, "ucb-v, cannot play instances[0], gaussian"),
        ({"horizons": [0, 10]}, "horizons[0] = 0: it should be greater than or equal to 1"),
        ({"horizons": 1e16}, "horizons = 1e+16: it should be less than or equal to 1e15"),
        ({"horizons": 10.5}, "horizons = 10.5: it should be a whole number, so round it"),
        ({"seed": [0, 1]}, "seed = [0, 1]: it should be a whole number; a list is not swept here"),
        ({"instances": GAUSSIAN | {"std": 2}}, "unknown key 'std'; the choices are: "),
        ({"horizons": {"from": 10, "to": 5}}, "from = 10 is above to = 5"),
        ({"horizons": {"from": 10}}, "horizons.to is missing"),
        ({"horizons": None}, "horizons is missing"),
        ({"runs": None}, "runs is missing"),
        ({"runs": True}, "runs = True: it should be a whole number"),
        ({"seed": -1}, "seed = -1"),
        ({"method": "jump"}, "method = 'jump': it should be 'auto', 'step' or 'leap'"),
    ],
)
def test_a_bad_sweep_gets_one_message_and_writes_nothing(changes, message, tmp_path):
    with pytest.raises(RegretlabError, match=re.escape(message)):
        regretlab.run(sweep(**changes), tmp_path / "out")
    assert not list(tmp_path.iterdir())


THOUSAND = list(np.linspace(0.001, 0.4, 1000))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (bernoulli(gap=THOUSAND, best=THOUSAND, arms=range(2, 1002)), "2,000,000,000 cells"),
        (bernoulli(gap=THOUSAND, arms=100_000), "200,000,000 arms between them"),
        (bernoulli(gap=0.1, arms=100_000) | {"horizons": range(1, 1000)}, "fewer horizons"),
        (bernoulli(gap=THOUSAND) | {"horizons": range(1, 10_000)}, "2,000 cells at 9,999"),
        ({"horizons": range(1, 10**5)}, "more than the limit of 10,000"),
        ({"horizons": range(10**30)}, "horizons has more than 10,000,000 values"),
        (bernoulli(means=range(10**10)), r"instances\[0\].means has more than"),
        (bernoulli(gap=THOUSAND, arms=range(2, 50)) | {"runs": 1e10}, "the disk of"),
        (bernoulli(gap=0.1, arms=100_000) | {"runs": 1e9}, "the disk of"),
        ({"horizons": 1e13, "policies": "ucb1"}, "ucb1 on two.* max_horizon.* --max-hours"),
    ],
)
def test_a_sweep_past_a_limit_is_refused_quickly(changes, message, tmp_path):
    regretlab.plan(sweep())
    with cProfile.Profile() as profile, pytest.raises(RegretlabError, match=message):
        regretlab.run(sweep(**changes), tmp_path / "out")
    assert pstats.Stats(profile).total_calls < 5_000_000
    assert not list(tmp_path.iterdir())


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "ucb1", "é"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "kind", "from", "to", "low"]), inner)
    ),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.data(), ANYTHING)
def test_any_value_anywhere_is_accepted_or_refused_with_a_message(data, value):
    instance, policy = {"kind": "bernoulli", "gap": 0.1}, {"name": "ucb1"}
    given = sweep(instances=[instance], policies=[policy])
    places = [(given, key) for key in (*given, "seed", "per_arm")]
    places += [(instance, key) for key in ("kind", "gap", "means", "arms", "random", "label")]
    places += [(policy, key) for key in ("name", "alpha", "ties", "max_horizon")]
    table, key = places[data.draw(st.integers(0, len(places) - 1))]
    table[key] = value
    try:
        assert Grid(Sweep.of(given)).cells()
    except RegretlabError as error:
        assert "\n" not in str(error)
