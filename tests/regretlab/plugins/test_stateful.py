"""Policies with their own state and random numbers."""

import math
import random
from typing import NamedTuple

import numpy as np
import pytest
from scipy import stats

import regretlab
from regretlab import stateful_policy
from regretlab_kernels.jit import flat
from regretlab_kernels.jit.compiling import callable_from_python
from regretlab_kernels.random.streams import open_stream
from regretlab_kernels.user_code.adapters import generator
from tests.naive import Setting
from tests.naive.games import play_bandit
from tests.naive.player import Player, draw, largest
from tests.regretlab.plugins.playing import ARMS, EXAMPLE, column, sweep


class PerturbedHistory(Player):
    a = 1.1

    def choose(self):
        return draw(largest([self.perturbed(arm) for arm in self.arms]), self.setting.rng)

    def perturbed(self, arm):
        if not self.pulls[arm]:
            return math.inf
        flips = math.ceil(self.a * self.pulls[arm])
        heads = self.setting.rng.getrandbits(flips).bit_count()
        return (self.sums[arm] + heads) / (self.pulls[arm] + flips)


def test_the_example_agrees_with_its_twin_and_another_scale_does_not():
    rng = random.Random(0)
    setting = Setting(3, 200, means=ARMS["means"], rng=rng)
    twin = [play_bandit(ARMS, PerturbedHistory(setting))["regret"] for _ in range(800)]
    same, other = column("regret", {"name": EXAMPLE, "a": [1.1, 3]}, runs=4000).reshape(2, -1)
    assert stats.ttest_ind(twin, same, equal_var=False).pvalue > 1e-3
    assert stats.ttest_ind(twin, other, equal_var=False).pvalue < 1e-3


def test_rows_depend_on_the_seed_and_the_run_alone(tmp_path):
    caller = np.random.get_state()[1].copy()
    whole = regretlab.run(sweep(EXAMPLE, runs=100), threads=1).table()
    regretlab.run(sweep(EXAMPLE, runs=1), tmp_path)
    assert regretlab.run(sweep(EXAMPLE, runs=100), tmp_path, threads=3).table() == whole
    assert len(set(whole["regret"].to_pylist())) > 50
    assert regretlab.run(sweep(EXAMPLE, runs=100, seed=1)).table() != whole
    assert (np.random.get_state()[1] == caller).all()


class Turn(NamedTuple):
    taken: np.ndarray
    stride: int = 1


def test_the_adversary_predicts_with_a_copy_of_the_state():
    def choose(state, arms):
        state.taken[0] += state.stride
        return state.taken[0] % arms

    in_turn = stateful_policy(lambda: Turn(np.zeros(1, np.int64)), choose, lambda: None)
    rows = regretlab.run(sweep(in_turn, instance={"kind": "predicting"})).table().to_pylist()
    assert {(*row["pulls"], *row["rewards"]) for row in rows} == {(100, 100, 0, 0)}


def test_the_adversary_cannot_predict_the_random_numbers():
    tossing = stateful_policy(lambda: None, lambda rng, arms: rng.choice(arms), lambda: None)
    earned = column("rewards", tossing, instance={"kind": "predicting"}, runs=100).sum(axis=1)
    assert earned.mean() == pytest.approx(100, abs=4 * math.sqrt(50 / 100))


@pytest.mark.parametrize("arm", [-1, 3])
def test_an_arm_that_does_not_exist_is_an_error(arm):
    straying = stateful_policy(lambda: 0, lambda to=0: int(to), lambda: None, name="straying")
    with pytest.raises(regretlab.RegretlabError, match=f"chose arm {arm} at t = 0.*0 to 2"):
        column("regret", {"name": straying, "to": arm})


@callable_from_python
def draws(words, key, a):
    open_stream(flat(words), key, 0.0)
    rng, ones = generator(flat(words)), np.ones(5000)
    chosen = [rng.choice(np.arange(3), p=np.array([0.2, 0.0, 0.8])) for _ in ones]
    return rng.beta(a * ones, 3), rng.binomial(1000, 0.7, size=5000), rng.normal(scale=ones), chosen


@pytest.mark.long
def test_the_generator_draws_and_refuses_as_numpy_does():
    stream = np.zeros(4, np.uint64), tuple(np.arange(4, dtype=np.uint64))
    betas, heads, normals, chosen = draws(*stream, 2.0)
    assert stats.kstest(betas, stats.beta(2, 3).cdf).pvalue > 1e-3
    assert stats.kstest(betas, stats.beta(2.2, 3).cdf).pvalue < 1e-3
    assert stats.kstest(normals, stats.norm.cdf).pvalue > 1e-3
    assert stats.binomtest(int(heads.sum()), 5_000_000, 0.7).pvalue > 1e-3
    assert set(chosen) == {0, 2}
    assert stats.binomtest(chosen.count(0), 5000, 0.2).pvalue > 1e-3
    with pytest.raises(ValueError, match="a > 0"):
        draws(*stream, 0.0)


COVARIANCE = np.array([[2.0, 1.0, 3.0], [1.0, 1.0, 2.0], [3.0, 2.0, 5.0]])  # It is singular.


@callable_from_python
def draws_with_sizes(words, key, cov):
    open_stream(flat(words), key, 0.0)
    rng, three = generator(flat(words)), np.array([1.0, 2.0, 5.0])
    return (
        rng.beta(three, 3, size=(5000, 3)),
        rng.multivariate_normal(three, cov, size=20_000),
        rng.multinomial(10, three / 8, size=(50, 100)),
        rng.dirichlet([1.0, 3.0], 5000),
        rng.integers(3, size=5000),
    )


@pytest.mark.long
def test_the_generator_takes_sizes_and_draws_vectors_as_numpy_does():
    stream = np.zeros(4, np.uint64), tuple(np.arange(4, dtype=np.uint64))
    betas, normals, counts, shares, wholes = draws_with_sizes(*stream, COVARIANCE)
    for k, a in enumerate([1, 2, 5]):
        assert stats.kstest(betas[:, k], stats.beta(a, 3).cdf).pvalue > 1e-3
        assert stats.binomtest(int(counts[..., k].sum()), 50_000, a / 8).pvalue > 1e-3
    for x in np.array([[1, 0, 0], [1, -1, 0], [0, 1, 1]]):
        laws = (stats.norm(x @ [1, 2, 5], f * math.sqrt(x @ COVARIANCE @ x)) for f in (1, 1.1))
        assert [stats.kstest(normals @ x, law.cdf).pvalue > 1e-3 for law in laws] == [True, False]
    assert counts.shape == (50, 100, 3) and (counts.sum(axis=2) == 10).all()
    assert stats.kstest(shares[:, 0], stats.beta(1, 3).cdf).pvalue > 1e-3
    assert set(wholes) == {0, 1, 2}
    with pytest.raises(ValueError, match="a covariance matrix"):
        draws_with_sizes(*stream, COVARIANCE - np.eye(3))
