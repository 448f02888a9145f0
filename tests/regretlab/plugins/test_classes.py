"""A user's subclass of Policy, which is the form that the built-in policies have."""

import math
import pickle

import numpy as np
import pytest

import regretlab
from regretlab.plugins import policy_class
from regretlab.plugins.excerpt import POLICY
from tests.regretlab.plugins.playing import column, sweep
from tests.regretlab.plugins.test_mistakes import message


class RecentMean(regretlab.Policy):
    """Arms in turn; then the best sum of each arm's last `window` rewards, with a bonus."""

    window: int = 3
    bonus: float = regretlab.derived(lambda horizon: 1 / math.sqrt(horizon))

    recent: regretlab.Buffer = regretlab.buffer(lambda window: window)
    sums: regretlab.PerArm
    last_arm: regretlab.PerRun

    def choose(self, t):
        if t < self.arms * self.window:
            return t % self.arms
        best, arm = -math.inf, 0.0
        for k in range(self.arms):
            score = self.sums[k] + self.bonus * (self.last_arm == k)
            best, arm = max(best, score), regretlab.where(score > best, float(k), arm)
        return arm

    def learn(self, t, pull):
        place = pull.pulls - self.window * np.floor(pull.pulls / self.window)
        self.sums[pull.arm] += pull.reward - self.recent[pull.arm, place]
        self.recent[pull.arm, place] = pull.reward
        self.last_arm = pull.arm


def naive_pulls(table, window, bonus):
    seen, arm = [[] for _ in table[0]], 0
    for t, rewards in enumerate(table):
        scores = [sum(each[-window:]) + bonus * (k == arm) for k, each in enumerate(seen)]
        arm = t % len(seen) if t < len(seen) * window else int(np.argmax(scores))
        seen[arm].append(rewards[arm])
    return list(map(len, seen))


@pytest.mark.parametrize("window", [1, 2, 5])
def test_its_state_of_each_shape_and_its_derived_default_work(window):
    table = np.random.default_rng(0).integers(5, size=(200, 3)) / 4
    pulls = column(
        "pulls", {"name": RecentMean, "window": window}, instance={"kind": "table", "path": table}
    )
    assert pulls.tolist() == [naive_pulls(table, window, 200**-0.5)] * 16


def test_it_depends_on_the_horizon_only_until_the_derived_default_is_set():
    model = policy_class(RecentMean, None)
    assert model().tuned and not model(bonus=0.1).tuned


class Halves(regretlab.Policy):
    def choose(self, t):
        return 0 if t < self.horizon // 4 else 1


@pytest.mark.long
def test_a_class_that_reads_the_horizon_plays_each_horizon_apart():
    pulls = column("pulls", Halves, horizons=[8, 100], runs=3)[::3]
    assert pulls.tolist() == [[2, 6, 0], [25, 75, 0]]
    assert column("pulls", {"name": Halves, "tuned_to": 8})[0].tolist() == [2, 198, 0]


def test_the_kept_copy_and_a_pickle_are_the_same_policy(tmp_path):
    entry = policy_class(RecentMean, None)(window=2)
    ((name, content),) = entry.attachments().items()
    (tmp_path / name).write_bytes(content)
    assert policy_class(f"{name}:{POLICY}", tmp_path)(window=2).identity() == entry.identity()
    assert pickle.loads(pickle.dumps(entry)).identity() == entry.identity()


def test_buffers_past_the_limit_are_refused():
    table = {"kind": "table", "path": np.zeros((200, 3))}
    with pytest.raises(regretlab.RegretlabError, match="in buffers for each run"):
        regretlab.run(sweep({"name": RecentMean, "window": 10**9}, instance=table))


HEAD = "class ours(regretlab.Policy):\n  x: regretlab.PerArm\n  def choose(self, t):\n"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("    if self.x[0] > 0:\n      return 1\n    return 0", "use regretlab.where"),
        ("    self.pulls[0] = 1\n    return 0", "cannot be changed"),
        ("    return self.y", "self.y is not declared"),
        ("    return self.x[self.x[0] + 7]", "IndexError"),
    ],
)
def test_a_mistake_is_reported_at_its_line(tmp_path, body, words):
    text = message(tmp_path, HEAD + body, regretlab.run)
    assert "mine.py, line 5: " in text and words in text


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (HEAD + "    return self.x[0] + 0.5", "chose arm 0.5"),
        (HEAD + "    return 0\n  true_means: regretlab.Revealed", "cannot read"),
        (HEAD + "    return np.argmax(self.x)", "self.argmax(self.scores, largest)"),
        (HEAD + "    return np.argmax([self.x[k] for k in range(2)])", "self.argmax("),
        (HEAD + "    return np.argmax(np.array([self.x[0], self.x[1]]))", "self.argmax("),
        (HEAD + "    return 0\n  y: float", "ours.y has no value"),
        (
            HEAD + "    return 0\n  def learn(self, t, arm, reward):\n    pass",
            "line 6: learn should take (self, t, pull); the arm",
        ),
        (HEAD + "    return 0\n  def learn(self, k, r):\n    self.x[k] += r", "(self, t, pull)"),
        (HEAD + "    return 0\n  def learn(self, p, t):\n    self.x[p.arm] = 1", "(self, t, pull)"),
        (HEAD.replace(", t)", ")") + "    return 0", "line 4: choose should take (self, t)"),
        (HEAD + "    return 0\n  def start(self, arms):\n    pass", "start should take (self)"),
        (HEAD + "    self.y = self.x[0]\n    return 0\n  y: float = 0.0", "regretlab.PerRun"),
        ("class ours(regretlab.Policy):\n  pass", "no method choose"),
    ],
)
def test_other_mistakes(tmp_path, source, words):
    assert words in message(tmp_path, source, regretlab.run)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            "    self.x[0] = self.rewards[0] / self.pulls[0]\n    return self.argmax(self.x, 0.0)",
            "0/0",
        ),
        ("    self.x[0] = math.inf\n    return self.draw_arm(self.x, self.x[0])", "finite total"),
    ],
)
def test_a_nan_score_or_an_infinite_weight_is_reported(tmp_path, body, words):
    text = message(tmp_path, HEAD + body, regretlab.run)
    assert "mine.py, line 6: " in text and words in text
