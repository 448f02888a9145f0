"""Mean regrets on linear instances, from an independent simulator and from a paper."""

import math

import pytest

import regretlab
from tests.kernels.linear.instances import FIVE_ACTIONS, SPHERE, THREE_ACTIONS
from tests.reference.figures import LIMIT, Figure

CUBE = {"kind": "gaussian", "actions": "cube", "theta": {"sd": math.sqrt(10)}}
BERNOULLI = {"kind": "bernoulli", "actions": [[1, 0], [0, 1], [0.5, 0.5], [0.9, 0.3]]}
CONTEXTS = SPHERE | {"contextual": True, "sigma": 0.3}
ROWS = FIVE_ACTIONS | {"theta": [0.2, -0.5, 0.4], "sigma": 1, "arms": 3, "contextual": True}
THOMPSON = {"name": "linear-thompson", "ridge": 0.1}


@regretlab.linear_policy
def gp_ucb(mean, width, t, arms, sigma, ridge=0.1):
    return mean + sigma * width * math.sqrt(2 * math.log(arms * (t + 1) ** 2 * math.pi**2 / 6))


def simulated(instance, horizon, policy, mean, sd, long=False):
    policy = {"name": policy} if isinstance(policy, str) else policy
    figure = Figure("simulated", instance, horizon, policy, mean, sd=sd, runs=3000, rounded=0)
    return pytest.param(figure, marks=[pytest.mark.long] * long, id=f"{policy['name']}-{mean}")


def published(policy, mean):
    """Russo and Van Roy, "Learning to optimize via posterior sampling" (2014)."""
    instance = CUBE | {"arms": 100, "dimension": 10}
    figure = Figure("published", instance, 1000, policy, mean, rounded=0.1)
    return pytest.param(figure, id=f"published-{mean}")


@pytest.mark.parametrize(
    "figure",
    [
        simulated(FIVE_ACTIONS, 500, "linucb", 14.23, 13.059),
        simulated(FIVE_ACTIONS, 500, "oful", 19.343, 4.2727),
        simulated(FIVE_ACTIONS, 500, "linear-thompson", 15.211, 8.3677),
        simulated(FIVE_ACTIONS, 500, "linear-imed", 43.592, 6.8444),
        simulated(FIVE_ACTIONS, 500, "linear-ids", 24.041, 4.6478),
        simulated(THREE_ACTIONS, 2000, "oful", 7.3377, 3.0071),
        simulated(THREE_ACTIONS, 2000, "linear-ids", 95.375, 9.3808),
        simulated(CUBE | {"arms": 30, "dimension": 5}, 250, THOMPSON, 37.95, 16.003),
        simulated(BERNOULLI | {"theta": [0.5, 0.3]}, 500, "oful", 20.549, 2.9295, long=True),
        simulated(CONTEXTS, 300, "oful", 5.1824, 1.5625),
        simulated(CONTEXTS, 300, "linear-thompson", 7.0514, 2.0645, long=True),
        simulated(ROWS, 300, "linucb", 8.2714, 6.203, long=True),
        published(THOMPSON, 97.5),
        published({"name": gp_ucb}, 198.7),
    ],
)
def test_it_is_reproduced(figure):
    sweep = {"instances": [figure.instance], "policies": [figure.policy], "tilted_runs": 0}
    runs = 1600 if figure.source == "published" else 6400
    results = regretlab.run(sweep | {"horizons": figure.horizon, "runs": runs}, quiet=True)
    regrets = results.table()["regret"].to_numpy()
    assert figure.distance(regrets) <= LIMIT < figure.distance(1.15 * regrets)
