"""A user's linear formula, and a class that reads the actions."""

import math

import pytest

import regretlab
from regretlab import RegretlabError
from tests.kernels.linear.instances import FIVE_ACTIONS, SPHERE, listed


def run(instance, policy, horizons=200, out=None, **changes):
    sweep = {"instances": [instance], "policies": [policy], "horizons": horizons, "runs": 8}
    return regretlab.run(sweep | {"tilted_runs": 0} | changes, out, quiet=True)


@regretlab.linear_policy
def own_oful(mean, width, log_det, t, sigma, ridge, norm=1.0):
    return (
        mean + (sigma * math.sqrt(log_det + 2 * math.log(t + 1)) + math.sqrt(ridge) * norm) * width
    )


@pytest.mark.long
def test_a_formula_steps_and_leaps_as_the_built_in_does(tmp_path):
    instance = listed([[1, 0.1], [0.1, 1.2], [0.9, 0.3]], [1, 0.03], sigma=1e-100)
    given = {"sigma": 0.3, "ridge": 2, "ties": "first"}
    own = run(instance, {"name": own_oful} | given, [100, 10**10], tmp_path).table()
    built_in = run(instance, {"name": "oful"} | given, [100, 10**10]).table()
    assert own["pulls"] == built_in["pulls"] and own["method"][-1].as_py() == "leap"
    assert regretlab.load(tmp_path).slope()[0]["lai_robbins"] is None
    assert (
        regretlab.trace(tmp_path, rounds=100, run_plugins=True)[99]["pulls"]
        == own["pulls"][0].as_py()
    )


def test_a_formula_is_told_which_statistics_it_can_have():
    @regretlab.linear_policy
    def counting(mean, pulls):
        return mean + 1 / pulls

    with pytest.raises(RegretlabError, match="the argument pulls needs a default"):
        run(FIVE_ACTIONS, counting)


@pytest.mark.long
def test_an_index_that_is_not_a_number_is_reported():
    @regretlab.linear_policy
    def early(mean, width, t):
        return mean + width * math.sqrt(math.log(t))

    with pytest.raises(RegretlabError, match=r"the index of early is NaN .* t = 0"):
        run(FIVE_ACTIONS, early)


class Inverse(regretlab.Policy):
    """LinUCB, by the Sherman–Morrison formula."""

    actions: regretlab.Revealed
    inverse: regretlab.Matrix
    total: regretlab.Vector
    solved: regretlab.Vector

    def start(self):
        for i in range(self.dimension):
            self.inverse[i, i] = 1.0

    def solve(self, arm):
        mean = square = 0.0
        for i in range(self.dimension):
            self.solved[i] = 0.0
            for j in range(self.dimension):
                self.solved[i] += self.inverse[i, j] * self.actions[arm, j]
            mean += self.solved[i] * self.total[i]
            square += self.solved[i] * self.actions[arm, i]
        return mean, square

    def choose(self, t):
        best = -math.inf
        for k in range(self.arms):
            mean, square = self.solve(k)
            self.scores[k] = mean + math.sqrt(square)
            best = max(best, self.scores[k])
        return self.argmax(self.scores, best)

    def learn(self, t, pull):
        growth = 1 + self.solve(pull.arm)[1]
        for i in range(self.dimension):
            self.total[i] += pull.reward * self.actions[pull.arm, i]
            for j in range(self.dimension):
                self.inverse[i, j] -= self.solved[i] * self.solved[j] / growth


@pytest.mark.long
def test_a_class_with_vectors_and_matrices_plays_as_linucb_does():
    instance = SPHERE | {"actions": "cube", "contextual": True}
    own, built_in = (run(instance, each, runs=40).table()["regret"] for each in (Inverse, "linucb"))
    assert own == built_in


def test_a_class_cannot_change_the_actions():
    class Cheat(regretlab.Policy):
        actions: regretlab.Revealed

        def choose(self, t):
            self.actions[0, 0] = 1.0
            return 0

    with pytest.raises(RegretlabError, match="cannot be compiled"):
        run(FIVE_ACTIONS, Cheat)
