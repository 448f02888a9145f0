"""Indices that ask for `rng` or `best_mean`, sampling policies, and the examples of each."""

import math
import random

import numpy as np
import pytest
from scipy import stats

import regretlab
from examples.indices import imed, inflated_thompson
from examples.nonparametric_thompson import nonparametric_thompson
from examples.perturbed_history import perturbed_history
from regretlab.plugins import policy_class
from regretlab_kernels.user_code import stream_methods  # noqa: F401
from tests.kernels.random.test_samplers import LEVEL, fit, on_lanes
from tests.naive import Setting
from tests.naive.games import play_bandit
from tests.naive.player import Player, draw, largest
from tests.regretlab.plugins.playing import ARMS, column
from tests.regretlab.plugins.test_mistakes import message
from tests.regretlab.plugins.test_stateful import PerturbedHistory

GAUSSIAN = {"kind": "gaussian", "means": [0.5, 0.0, 0.2], "sigma": 0.7}


class Nonparametric(Player):
    def start(self):
        self.histories = [[1.0] for _ in self.arms]

    def choose(self):
        return draw(largest([*map(self.reweighted, self.histories)]), self.setting.rng)

    def reweighted(self, history):
        weights = [self.setting.rng.expovariate(1) for _ in history]
        return sum(w * x for w, x in zip(weights, history, strict=True)) / sum(weights)

    def learn(self, arm, reward, rewards):
        self.histories[arm].append(reward)


@regretlab.sampling_policy
def boltzmann(mean, best_mean, pulls, c=2.0):
    return math.exp(-c * pulls * (best_mean - mean) ** 2)


def same_law(first, second):
    return stats.ttest_ind(first, second, equal_var=False).pvalue > 1e-3


@pytest.mark.parametrize(
    ("example", "twin", "fault"),
    [
        (perturbed_history, PerturbedHistory, {"a": 3}),
        pytest.param(nonparametric_thompson, Nonparametric, {"bound": 3}, marks=pytest.mark.long),
    ],
)
@pytest.mark.long
def test_an_example_agrees_with_its_twin_and_a_changed_one_does_not(example, twin, fault):
    setting = Setting(3, 100, means=ARMS["means"], rng=random.Random(0))
    naive = [play_bandit(ARMS, twin(setting))["regret"] for _ in range(800)]
    regrets = column("regret", example, {"name": example} | fault, horizons=100, runs=4000)
    assert [same_law(naive, each) for each in regrets.reshape(2, -1)] == [True, False]


def test_a_random_index_is_thompson_sampling_only_without_inflation():
    policies = "thompson", {"name": inflated_thompson, "c": [1, 1.3]}
    built_in, *ours = column("regret", *policies, instance=GAUSSIAN, runs=20_000).reshape(3, -1)
    assert [same_law(built_in, each) for each in ours] == [True, False]


@pytest.mark.parametrize("policy", [imed, inflated_thompson, perturbed_history, boltzmann])
def test_these_step_many_runs_at_once(policy):
    entry = policy_class(policy, None)()
    assert (entry.notice, entry.one_run_at_a_time) == (None, False)


def test_a_users_imed_pulls_as_the_built_in_one_does():
    policies = {"name": "imed", "ties": "first"}, {"name": imed, "ties": "first", "label": "ours"}
    assert np.array_equal(*column("pulls", *policies, horizons=3000).reshape(2, -1))


@pytest.mark.parametrize(("policy", "slope"), [(imed, 4.966), (boltzmann, 5.0)])
@pytest.mark.long
def test_they_leap_with_the_slope_of_their_theory(policy, slope):
    arms, horizons = {"kind": "bernoulli", "means": [0.5, 0.4]}, 10 ** np.arange(9, 16)
    regret = column("regret", policy, instance=arms, horizons=horizons, runs=1500)
    fitted = np.polyfit(np.log(horizons), np.median(regret.reshape(7, -1), axis=1), 1)[0]
    assert fitted == pytest.approx(slope, rel=0.06)


@pytest.mark.long
def test_thinning_has_the_law_of_stepping():
    policies = {"name": boltzmann, "c": [2, 2.1]}
    stepped, leapt = (
        np.log(column("regret", policies, horizons=20_000, runs=4000, method=way)).reshape(2, -1)
        for way in ("step", "leap")
    )
    assert [same_law(stepped[0], each) for each in leapt] == [True, False]


@pytest.mark.parametrize(
    ("weight", "words"),
    [
        ("mean - 0.7", "make it finite and at least 0"),
        ("math.sqrt(mean - 2)", "is NaN at mean = "),
        ("0 * mean", "is 0 for every arm at t = 3"),
    ],
)
def test_an_invalid_weight_is_reported_at_its_line(tmp_path, weight, words):
    source = f"@regretlab.sampling_policy\ndef ours(mean):\n  return {weight}"
    text = message(tmp_path, source, regretlab.run)
    assert "mine.py, line " in text and words in text


def binomial(rng, n, p):
    return rng.binomial(n, p)


@pytest.mark.parametrize(
    ("method", "given", "law"),
    [
        (binomial, (7, 0.3), stats.binom(7, 0.3)),
        (binomial, (3000, 0.8), stats.binom(3000, 0.8)),
        *((binomial, (flips, 0.5), stats.binom(flips, 0.5)) for flips in (1, 64, 65, 1024, 1025)),
        (lambda rng, a, b: rng.gamma(a, b), (0.4, 3), stats.gamma(0.4, scale=3)),
        (lambda rng, a, b: rng.integers(a, b), (2, 7), stats.randint(2, 7)),
        (lambda rng, a, b: rng.chisquare(a), (3, 0), stats.chi2(3)),
        (lambda rng, a, b: rng.standard_t(a), (4, 0), stats.t(4)),
        (lambda rng, a, b: rng.lognormal(a, b), (1, 2), stats.lognorm(2, scale=math.e)),
    ],
)
def test_draws_for_many_runs_at_once_have_numpys_laws(method, given, law):
    assert fit(on_lanes(method, *given), law) > LEVEL


@pytest.mark.long
def test_choice_with_a_size_and_dirichlet():
    def choose(rng, scores):
        picks = rng.choice(3, size=2, replace=False, p=np.array([0.7, 0.2, 0.1]))
        return picks[1] if rng.dirichlet(np.array([1.0, 3.0]))[0] < 0.5 else 2

    policy = regretlab.stateful_policy(lambda: 0, choose, lambda: None)
    second = np.array([0.7 * (0.2 / 0.8 + 0.1 / 0.9), 0.2 * (0.7 / 0.3 + 0.1 / 0.9)]) * 7 / 8
    pulls = column("pulls", policy, runs=500).sum(axis=0)
    assert stats.chisquare(pulls, pulls.sum() * np.append(second, 1 - second.sum())).pvalue > LEVEL


@pytest.mark.long
@pytest.mark.parametrize("more", ["0", "math.sin(mean)"], ids=["many runs", "one run"])
def test_a_parameter_outside_its_range_is_the_same_error_however_runs_are_played(tmp_path, more):
    source = f"def ours(mean, rng, arms):\n  x = {more} + rng.integers(arms)\n"
    source += "  return rng.beta(mean - 2, 1) + x"
    text = message(tmp_path, source, regretlab.run)
    assert "line 4: ours raised ValueError: rng.beta needs a > 0, b > 0" in text
