"""Policies in plain Python. They share one kernel for each kind of instance."""

import math
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import regretlab
from examples.information_directed import InformationDirected, least_ratio
from regretlab.plugins import policy_class
from regretlab.plugins.excerpt import POLICY
from regretlab_kernels.user_code import python_policy
from tests.naive import Setting
from tests.naive.games import play_bandit
from tests.naive.player import Player, draw, largest
from tests.regretlab.plugins.playing import ARMS, column, defined, fingerprint, sweep

PREDICTING = {"kind": "predicting"}


@regretlab.python_policy
class Ucb:
    def __init__(self, arms, alpha=2):
        self.pulls, self.rewards = [0] * arms, [0.0] * arms

    def choose(self, t, alpha, scores):
        for k, (n, total) in enumerate(zip(self.pulls, self.rewards, strict=True)):
            scores[k] = total / n + math.sqrt(alpha * math.log(t) / n) if n else math.inf
        return scores.argmax()

    def learn(self, arm, reward):
        self.pulls[arm] += 1
        self.rewards[arm] += reward


@regretlab.python_policy
class Sampling:
    """Thompson sampling, with random numbers from any of the places where a package gets them."""

    def __init__(self, arms, rng, source="rng", sharpness=1.0):
        self.counts, self.sharpness = np.ones((2, arms)), sharpness
        self.beta = {
            "rng": rng.beta,
            "closure": lambda a, b: rng.beta(a, b),
            "spawned": rng.spawn(1)[0].beta,
            "legacy": np.random.RandomState(rng.integers(2**32)).beta,
            "own": random.Random(rng.random()).betavariate,
            "numpy": lambda a, b: np.random.beta(a, b),
            "python": lambda a, b: random.betavariate(a, b),
        }[source]

    def choose(self):
        return np.argmax([self.beta(a, b) for a, b in self.sharpness * self.counts.T])

    def learn(self, arm, reward):
        self.counts[:, arm] += reward, 1 - reward


SOURCES = ["rng", "closure", "spawned", "legacy", "own", "numpy", "python"]


def test_it_meets_the_same_rewards_and_pulls_as_a_built_in_policy_does():
    ours = column("pulls", {"name": Ucb, "alpha": [0.5, 2]})
    assert (ours == column("pulls", {"name": "ucb1", "alpha": [0.5, 2], "ties": "first"})).all()
    assert (ours[:16] != ours[16:]).any()


@pytest.mark.long
def test_it_learns_a_late_reward_only_when_that_is_told():
    pulls = column("pulls", Ucb, instance=ARMS | {"delay": 3}, horizons=5)
    assert pulls.tolist() == [[4, 1, 0]] * 16


class NaiveThompson(Player):
    def choose(self):
        beta = self.setting.rng.betavariate
        draws = [beta(1 + s, 1 + n - s) for s, n in zip(self.sums, self.pulls, strict=True)]
        return draw(largest(draws), self.setting.rng)


def test_a_random_policy_agrees_with_its_twin_and_a_changed_one_does_not():
    arms = {"kind": "bernoulli", "means": [0.7, 0.3]}
    setting = Setting(2, 30, means=arms["means"], rng=random.Random(0))
    twin = [play_bandit(arms, NaiveThompson(setting))["regret"] for _ in range(600)]
    policies = {"name": Sampling, "sharpness": [1, 0.3]}
    ours = column("regret", policies, instance=arms, horizons=30, runs=600).reshape(2, -1)
    agree = [stats.ttest_ind(twin, each, equal_var=False).pvalue > 1e-3 for each in ours]
    assert agree == [True, False]


def test_rows_depend_on_the_seed_and_the_run_alone_whatever_generator_is_used(tmp_path):
    before = np.random.get_state()[1].tolist(), random.getstate()
    given = sweep({"name": Sampling, "source": SOURCES}, horizons=30)
    whole = regretlab.run(given, threads=1).table()
    regretlab.run(given | {"runs": 3}, tmp_path)
    assert regretlab.run(given, tmp_path, threads=3).table() == whole
    assert regretlab.run(given | {"seed": 1}).table() != whole
    assert (np.random.get_state()[1].tolist(), random.getstate()) == before


@regretlab.python_policy
class Tossing(Sampling):
    tosses = 0

    def choose(self, t):
        self.tosses += 1
        assert self.tosses == t + 1, "a prediction has changed the state"
        return self.beta(1, 1) < 0.5


@pytest.mark.parametrize("source", SOURCES)
def test_a_prediction_has_other_random_numbers_and_leaves_the_run_as_it_was(source):
    def play(predicting):
        wanted = {"__init__": ["arms", "rng", "source"], "choose": ["t"]}
        with (player := python_policy.Player(Tossing, wanted, {"source": source})).playing():
            player.start(7, 2, 100, 0.5, 0)
            rounds = [
                (predicting and player.predict(t, 8 + t) // 2, player.choose(t)) for t in range(100)
            ]
        return np.array(rounds).T

    (predicted, chosen), (_, undisturbed) = play(True), play(False)
    assert chosen.tolist() == undisturbed.tolist()
    assert stats.binomtest(sum(predicted == chosen), 100).pvalue > 1e-3


@pytest.mark.long
def test_the_adversary_predicts_all_but_the_random_numbers():
    earned = column("rewards", Ucb, Tossing, instance=PREDICTING, runs=4).reshape(2, -1).sum(axis=1)
    assert earned[0] == 0
    assert stats.binomtest(int(earned[1]), 800).pvalue > 1e-3


@pytest.mark.long
def test_each_argument_has_its_value_and_each_default_its_type():
    seen = []

    @regretlab.python_policy(name="asking")
    class Asking:
        def __init__(self, arms, horizon, sigma, rng=None, size=3, mode="a", cap=None, fixed=(1,)):
            seen.append((arms, horizon, sigma, type(rng), size, mode, cap, fixed))

        @staticmethod
        def choose(**_):
            return 1.0

    given = {"name": Asking, "size": [2.0, 2.5], "mode": "b", "sigma": 3}
    results = regretlab.run(sweep(given, horizons=[5, 7], runs=1))
    assert results.policies[0] == "asking(size=2, mode=b, sigma=3)"
    expected = {
        (3, T, 3.0, np.random.Generator, n, "b", None, (1,)) for T in (5, 7) for n in (2, 2.5)
    }
    assert set(seen) >= expected
    assert {type(each[4]) for each in seen} == {int, float}


def test_a_trace_shows_its_scores_and_replays_the_kept_copy(tmp_path):
    regretlab.run(sweep(Ucb, horizons=9), tmp_path)
    lines = regretlab.trace(tmp_path, run_plugins=True)
    bonus = math.sqrt(2 * math.log(3))
    assert lines[3]["scores"] == pytest.approx([line["reward"] + bonus for line in lines[:3]])
    assert "matches 1 stored row" in lines.notes[-1]


MINE = """
import collections, dataclasses, functools, logging, threading
import numpy as np
import scipy.stats
from scipy.special import expit
import regretlab
import helpers

PRIVATE = "/home/someone/data"
SETTINGS = {"scale": [1.0, 2.0], "names": {"a", "b", "c"}}
PRIOR, LOG = scipy.stats.beta(2, 3), logging.getLogger("mine")
Pair = collections.namedtuple("Pair", "a b")

@dataclasses.dataclass
class Tally:
    wins: float = 1.5

@functools.cache
def halves(n):
    return 0 if n == 0 else 0.5 + halves(n - 1)

def unrelated():
    return 1

class Base:
    level = 0.9
    def __init__(self, arms):
        self.tallies = [Tally() for _ in range(arms)]
    @property
    def total(self):
        return sum(each.wins for each in self.tallies)

@regretlab.python_policy
class Ours(Base):
    '''Ours.'''
    def __init__(self, arms, c=1.0):
        super().__init__(arms)
    def choose(self, t, rng):
        LOG.debug("%s", SETTINGS["names"])
        x = self.total * self.level + halves(3) + helpers.bonus(t) + SETTINGS["scale"][1]
        return int(x + expit(t) + PRIOR.rvs() + scipy.stats.norm.cdf(rng.random())) % 3
    def learn(self, arm, reward):
        self.tallies[arm].wins += Pair(reward, 0).a
"""


def write(folder, old="", new=""):
    files = {"mine.py": MINE, "helpers.py": "C = 3\ndef bonus(n):\n    return C * n\n"}
    assert any(old in text for text in files.values())
    for name, text in files.items():
        (folder / name).write_text(text.replace(old, new))
    return folder


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("+= Pair", "-= Pair", True),
        ("c=1.0", "c=2.0", True),
        ("level = 0.9", "level = 0.8", True),
        ("[1.0, 2.0]", "[1.0, 3.0]", True),
        ("beta(2, 3)", "beta(2, 4)", True),
        ("float = 1.5", "float = 2.5", True),
        ("0.5 + halves", "0.6 + halves", True),
        ("sum(each", "max(each", True),
        ("C = 3", "C = 4", True),
        ("import expit", "import erf as expit", True),
        ("norm.cdf", "norm.pdf", True),
        ('"a", "b", "c"', '"c", "a", "b"', False),
        ("return 1", "return 2", False),
        ("Ours.", "Better\n    words.", False),
        ("import helpers", "\n# why\nimport helpers", False),
    ],
)
def test_the_fingerprint_follows_the_meaning(tmp_path, old, new, matters):
    before = fingerprint("mine.py:Ours", write(tmp_path))
    assert (fingerprint("mine.py:Ours", write(tmp_path, old, new)) != before) == matters


def test_the_kept_copy_a_pickle_and_another_process_have_the_same_policy(tmp_path):
    given = regretlab.Sweep(**sweep("mine.py:Ours", runs=2, horizons=9), folder=write(tmp_path))
    regretlab.run(given, tmp_path / "out")
    assert regretlab.plan(given, tmp_path / "out")[0]["rows"] == 0
    entry = policy_class("mine.py:Ours", tmp_path)()
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).identity()['code'])\n"
    script += "from tests.regretlab.plugins.playing import *\n"
    script += f"print(fingerprint('mine.py:Ours', Path({str(tmp_path)!r})))"
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(entry))
    assert printed.decode().split() == [entry.identity()["code"]] * 2
    for file in tmp_path.glob("*.py"):
        file.unlink()
    (kept,) = tmp_path.glob("out/inputs/*.py")
    assert not any(word in kept.read_text() for word in ("/home", "unrelated", str(tmp_path)))
    assert policy_class(f"{kept}:{POLICY}", tmp_path).name == "Ours"
    assert "matches 1 stored row" in regretlab.trace(tmp_path / "out", run_plugins=True).notes[-1]


def test_a_class_without_source_plays_and_its_edit_is_noticed(tmp_path):
    source = "import regretlab\n@regretlab.python_policy\nclass P:\n  def choose(self): return {}"
    first, edited = (sweep(defined(source.format(arm), "P")) for arm in (0, 1))
    assert regretlab.run(first, tmp_path).summary()[0]["pulls"] == [200, 0, 0]
    with pytest.raises(regretlab.RegretlabError, match="the code of 'P' was"):
        regretlab.run(edited, tmp_path)


HEAD = "import numpy as np, regretlab, scipy.linalg\n@regretlab.python_policy\nclass ours:\n"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            "  def choose(self, t):\n    self.f(t)\n    return 0\n"
            "  def f(self, t):\n    return 0 // (4 - t)",
            [
                "failed at t = 4",
                "line 5, in choose",
                "line 8, in f",
                "0 // (4 - t)",
                "ZeroDivision",
            ],
        ),
        ("  def choose(self):\n    scipy.linalg.inv([[0]])", ["line 5, in choose", "LinAlgError"]),
        ("  def __init__(self):\n    exit(3)\n  def choose(self): pass", ["line 5", "SystemExit"]),
        ("  def choose(self):\n    return 3", ["line 3", "chose arm 3 at t = 0", "0 to 2"]),
        ("  def choose(self):\n    return 0.5", ["chose arm 0.5"]),
        ("  def choose(self):\n    return np.nan", ["chose arm nan"]),
        ("  def choose(self):\n    pass", ["chose arm None"]),
        ("  def choose(self):\n    return np.ones(3)", ["chose arm array"]),
        ("  def choose(self, time):\n    pass", ["time of ours.choose needs a default"]),
        ("  def choose(self, reward):\n    pass", ["reward of ours.choose needs a default"]),
        ("  def pick(self):\n    pass", ["a method choose"]),
        ("  def choose(self, label=1):\n    pass", ["cannot be named label"]),
        ("  def choose(self, a=1): pass\n  def learn(self, a=2): pass", ["two defaults"]),
        ("  def choose(self):\n    R.random()\nR = np.random.default_rng()", ["line 5", "seed"]),
        ("  pass\nclass ours:\n  def choose(self): pass", ["@regretlab.python_policy"]),
    ],
)
def test_a_mistake_shows_the_users_own_lines(tmp_path, body, words):
    (tmp_path / "mine.py").write_text(HEAD + body)
    with pytest.raises(regretlab.RegretlabError) as caught:
        regretlab.run(regretlab.Sweep(**sweep("mine.py:ours"), folder=tmp_path))
    assert [each for each in words if each not in str(caught.value)] == []
    assert "regretlab_kernels" not in str(caught.value)


def test_the_example_has_the_gaps_and_information_of_sampled_posteriors():
    policy, rng = InformationDirected(3), np.random.default_rng(0)
    for arm, reward in [(0, 1), (0, 1), (0, 0), (1, 0), (1, 1), (1, 0), (2, 1)]:
        policy.learn(arm, reward)
    means = rng.beta(policy.wins, policy.losses, (400_000, 3))
    best, overall = means.argmax(axis=1), means.mean(axis=0)
    information = sum(
        np.mean(best == a) * np.array([*map(stats.entropy, *pairs)])
        for a in range(3)
        for pairs in [[np.c_[p, 1 - p] for p in (means[best == a].mean(axis=0), overall)]]
    )
    gaps, found = policy.gaps_and_information()
    assert gaps == pytest.approx(means.max(axis=1).mean() - overall, abs=0.002)
    assert found == pytest.approx(information, rel=0.03)
    # With q on the second arm, (1 + q)² / (1 + 4q) is least at q = 1/2.
    assert least_ratio(np.array([1, 2, 9]), np.array([1, 5, 1])).tolist() == [0.5, 0.5, 0]
    assert column("regret", InformationDirected, horizons=20, runs=2).shape == (2,)


@regretlab.python_policy
class LinUcb:
    def __init__(self, actions):
        self.gram, self.total = np.eye(actions.shape[1]), np.zeros(actions.shape[1])

    def choose(self, actions):
        solved = np.linalg.solve(self.gram, actions.T).T
        return np.argmax(solved @ self.total + np.sqrt(np.sum(solved * actions, axis=1)))

    def learn(self, arm, reward, actions):
        self.gram += np.outer(actions[arm], actions[arm])
        self.total += reward * actions[arm]


def compiled_choose(state, actions):
    solved = np.linalg.solve(state[0], actions.T).T
    return np.argmax(solved @ state[1] + np.sqrt(np.sum(solved * actions, axis=1)))


def compiled_learn(state, arm, reward, actions):
    state[0][:] += np.outer(actions[arm], actions[arm])
    state[1][:] += reward * actions[arm]


FREE_FORM = regretlab.stateful_policy(
    lambda actions: (np.eye(3), np.zeros(actions.shape[1])), compiled_choose, compiled_learn
)


@pytest.mark.long
@pytest.mark.parametrize(
    ("policy", "options"),
    [
        (LinUcb, {}),
        (LinUcb, {"contextual": True}),
        (LinUcb, {"contextual": True, "delay": 2}),
        (FREE_FORM, {"contextual": True}),
    ],
)
def test_with_the_actions_it_plays_as_the_built_in_linucb_does(policy, options):
    arms = {"kind": "gaussian", "actions": "cube", "arms": 5, "dimension": 3, "theta": {"sd": 1}}
    ours, built_in = column("regret", policy, "linucb", instance=arms | options).reshape(2, -1)
    assert ours == pytest.approx(built_in) and ours.max() > 0


def test_it_is_refused_where_there_are_no_actions():
    with pytest.raises(regretlab.RegretlabError, match="needs the arms' features"):
        regretlab.plan(sweep(LinUcb))


def test_its_tilted_runs_repeat_and_narrow_the_estimate(tmp_path):
    given = sweep(Ucb, horizons=50, runs=32, tilted_runs=32)
    first, second = (regretlab.run(given, out).summary()[0] for out in (None, tmp_path))
    (plain,) = regretlab.summary(tmp_path, plain=True)
    assert first["mean"] == second["mean"] == pytest.approx(plain["mean"], abs=4 * plain["se"])
    assert first["se"] < plain["se"]


@regretlab.python_policy
class Biased:
    def choose(self, rng):
        return 0 if rng.random() < 0.8 else 1


@pytest.mark.long
def test_its_propensities_are_estimated_without_changing_the_run():
    lines = regretlab.rounds(sweep(Biased, runs=2, horizons=50), quiet=True).to_pydict()
    arms, chances = np.array(lines["arm"]), np.array(lines["propensity"])
    assert (
        np.bincount(arms).tolist()
        == column("pulls", Biased, runs=2, horizons=50).sum(0)[:2].tolist()
    )
    assert [chances[arms == arm].mean() for arm in (0, 1)] == pytest.approx([0.8, 0.2], abs=0.04)


@pytest.mark.long
def test_dask_workers_play_it_without_its_files(tmp_path):
    distributed = pytest.importorskip("distributed")
    given = regretlab.Sweep(**sweep("mine.py:Ours", horizons=9), folder=write(tmp_path))
    with distributed.Client(n_workers=1, threads_per_worker=1, dashboard_address=None) as client:
        assert regretlab.run(given, client=client).table() == regretlab.run(given).table()


def play_class(cls, **changes):
    given = {"instances": [{"kind": "bernoulli", "means": [0.3, 0.4, 0.7]}], "horizons": 30}
    given |= {"policies": [regretlab.python_policy(cls)], "runs": 6, "tilted_runs": 0}
    return given | changes


def test_it_is_known_to_be_slow():
    assert policy_class(Ucb, None).declared.is_interpreted


def test_a_reward_that_would_never_be_told_is_refused():
    class Updating:
        def choose(self):
            return 0

        def update(self, arm, reward):
            pass

    with pytest.raises(regretlab.RegretlabError, match=r"Updating\.update .* name it learn"):
        regretlab.run(play_class(Updating))


def test_a_default_for_arms_gives_way_to_the_instance():
    class Last:
        def choose(self, arms=2):
            return arms - 1

    assert regretlab.run(play_class(Last)).summary()[0]["max"] == 0


def test_state_that_all_runs_share_is_refused():
    class Sharing:
        counts = np.zeros(3)

        def choose(self):
            self.counts[0] += 1
            return 0

    with pytest.raises(regretlab.RegretlabError, match="changes counts, which all runs share"):
        regretlab.run(play_class(Sharing))


@pytest.mark.parametrize("seed", [0, None])
@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
def test_its_own_generators_differ_between_runs_and_repeat(make, seed):
    class Own:
        def __init__(self):
            self.source = make(seed)

        def choose(self):
            return int(3 * self.source.random())

    first, again = (regretlab.run(play_class(Own)).table()["regret"] for _ in range(2))
    assert first == again and len(first.unique()) > 1


def test_a_copy_that_changes_the_real_run_is_refused():
    class Closure:
        def __init__(self):
            turns = iter(range(10**6))
            self.turn = lambda: next(turns) % 3

        def choose(self):
            return self.turn()

    with pytest.raises(regretlab.RegretlabError, match="differently from its own copy"):
        regretlab.run(play_class(Closure, instances=[PREDICTING]))
