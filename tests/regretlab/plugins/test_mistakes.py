"""A mistake in a plug-in gets a few lines about the user's own code."""

import numpy as np
import pytest

import regretlab
from tests.regretlab.plugins.playing import sweep

HEAD = "import math, random, numpy as np, regretlab\n"
STATEFUL = "\nours = regretlab.stateful_policy(start, choose, learn)"
MIXED = "start = lambda: {'n': [0], 's': [0.0]}\nlearn = lambda: None\n"


def message(folder, source, action=regretlab.plan, name="mine.py:ours"):
    (folder / "mine.py").write_text(HEAD + source)
    with pytest.raises(regretlab.RegretlabError) as caught:
        action(regretlab.Sweep(**sweep(name), folder=folder))
    text = str(caught.value)
    assert len(text) < 650 + len(str(folder))
    assert not any(word in text for word in ("<plug-in", "Lanes", "closure__"))
    if "compiled" in text and "instance" not in text:
        assert "regretlab.python_policy" in text
    return text


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("def ours(mean:\n  return 1", 2, "SyntaxError"),
        ("import nowhere", 2, "ModuleNotFoundError"),
        ("raise SystemExit(0)", 2, "SystemExit"),
        ("def ours(means):\n  return 1", 2, "did you mean 'mean'"),
        ("def ours(mean, c):\n  return 1", 2, "needs a default"),
        ("def ours(*all):\n  return 1", 2, "name each argument"),
        ("def ours(mean, t=1):\n  return 1", 2, "remove its default"),
        ("def ours(mean, c='a'):\n  return 1", 2, "should be a number"),
        ("def ours(mean, label=1):\n  return 1", 2, "cannot be named label"),
        ("def ours(mean):\n  x = 1\n  return sqrt(mean)", 4, "sqrt is not defined"),
        ("def ours(mean):\n  return math.sqr(mean)", 3, "math.sqr does not exist"),
        ("def ours(mean):\n  return math.sqrt(mean, 1)", 3, "no sqrt(float64, int)"),
        ("def f(x):\n\n  return x.size_of\ndef ours(mean):\n  return f(mean)", 4, "size_of"),
        ("def ours(mean):\n  import os\n  return 1", 3, "IMPORT_NAME"),
        ("@regretlab.index_policy\ndef ours(mean):\n  pass", 3, "returns nothing"),
        ("def ours(mean):\n  if mean:\n    return 1", 2, "nothing on some path"),
        ("def ours(mean):\n  return np.argmax(mean)", 2, "one arm's numbers"),
        ("def ours(mean):\n  return mean[0]", 3, "one arm's numbers"),
        ("def ours(mean):\n  return mean^0.5", 3, "x ** y"),
        ("def ours(mean, c=2):\n  return mean + (c^2)", 3, "x ** y"),
        (MIXED + "def choose(state):\n  return np.argmin(state)" + STATEFUL, 2, "tuple of arrays"),
        *(
            (
                f"choose = lambda: 0\nlearn = lambda: None\ndef start(arms):\n  return {empty}"
                + STATEFUL,
                5,
                "[0.0][:0]",
            )
            for empty in ("[[] for _ in range(arms)]", "[[]] * arms", "[]", "{}, 1", "[set()]")
        ),
        ("from scipy.special import erf\ndef ours(mean):\n  return erf(mean)", 4, "python_policy"),
        (
            "start = choose = lambda: 0\ndef learn():\n  pair = (1, 2.0)\n  pair[0] = 3" + STATEFUL,
            5,
            "an array of one",
        ),
        ("import scipy.stats\ndef ours(t):\n  return scipy.stats.t.cdf(t)", 4, "no scipy.stats.t"),
        ("def ours(mean):\n  return mean, 1", 2, "one number"),
        ("def ours(mean):\n  return ours(mean)", 3, "calls itself"),
        ("def ours(t):\n  return np.ones(2).flat[int(t)]", 3, "use .ravel()"),
        ("D = {}\ndef ours(mean):\n  return D['c']", 4, "D is a dict"),
        ("def ours(mean):\n  return np.random.rand()", 3, "seed"),
        ("from random import random\ndef ours(mean):\n  return random()", 4, "seed"),
        ("R = np.random.default_rng()\ndef ours(mean):\n  return R.random()", 4, "seed"),
        ("start = learn = lambda: None\ndef choose():\n  return 0.5" + STATEFUL, 3, "as an int"),
        ("start = choose = lambda: 0\ndef learn(state):\n  return 1" + STATEFUL, 3, "in place"),
        ("start = learn = lambda a=1: None\nchoose = lambda a=2: 0" + STATEFUL, 3, "only once"),
    ],
)
def test_before_anything_is_played(tmp_path, source, line, words):
    text = message(tmp_path, source)
    assert f"mine.py, line {line}: " in text
    assert words in text


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("nine.py:ours", "did you mean 'mine.py'"),
        ("mine.py:hours", "did you mean 'ours'"),
        ("mine.py", '"mine.py:NAME"'),
        ("mine.py:C", "should be a function"),
    ],
)
def test_a_wrong_name(tmp_path, name, words):
    assert words in message(tmp_path, "C = 1\ndef ours(mean): return mean", name=name)


def test_a_file_that_starts_a_sweep_of_itself(tmp_path):
    source = f"ours = 1\nregretlab.run({sweep(f'{tmp_path}/mine.py:ours')})"
    assert "__main__" in message(tmp_path, source)


def test_a_nan_names_the_policy_and_its_inputs(tmp_path):
    source = "def ours(mean, pulls, t, c=5):\n  return math.sqrt(c - t) - pulls + 0 * mean"
    text = message(tmp_path, source, regretlab.run)
    assert "ours(c=5) is NaN at mean = " in text
    assert "pulls = 2 and t = 6" in text


def test_an_index_out_of_range_is_placed_where_its_line_stands_today(tmp_path):
    helper = "def count(state, arm):\n  state[arm] += 1\n"
    rest = "start = lambda: np.zeros(2)\nchoose = lambda t: t % 3\n"
    rest += "def learn(state, arm):\n  count(state, arm)" + STATEFUL
    for blank in (0, 5):
        text = message(tmp_path, "\n" * blank + helper + rest, regretlab.run)
        assert f"mine.py, line {3 + blank}: ours raised IndexError" in text
        assert text.endswith("state[arm] += 1")


def test_an_error_inside_numpy_is_placed_at_the_call(tmp_path):
    source = "start = learn = lambda: None\ndef choose(t):\n  np.zeros(5 - t)\n  return 0"
    assert "line 4: ours raised ValueError" in message(tmp_path, source + STATEFUL, regretlab.run)


def test_a_mixed_dict_is_refused_before_anything_runs(tmp_path):
    source = MIXED + "choose = lambda state: state['n'][0]" + STATEFUL
    text = message(tmp_path, source, regretlab.plan)
    assert "line 2: " in text and "tuple of arrays" in text


@pytest.mark.long
def test_the_advice_on_empty_lists_works():
    def choose(state):
        return np.argmin(np.array([len(each) for each in state]))

    def learn(state, arm, reward):
        state[arm].append(reward)

    policy = regretlab.stateful_policy(lambda arms: [[0.0][:0] for _ in range(arms)], choose, learn)
    assert regretlab.run(sweep(policy)).summary()[0]["pulls"] == [67, 67, 66]
