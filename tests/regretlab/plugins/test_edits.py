"""An edit is never answered with stale code or stale rows, and a harmless one costs nothing."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import regretlab
from regretlab.plugins import policy_class
from regretlab.plugins.excerpt import POLICY
from tests.regretlab.plugins.playing import defined, fingerprint, sweep

MINE = """
import math, types
import numpy as np
import regretlab
import helpers
from lib.more import scaled

PRIVATE = "/home/someone/data"
C = 2.0
TABLE = np.array([1.0, np.inf])
OPTIONS = types.SimpleNamespace(floor=0.25, unused=1)

def bonus(n, over=1.0, under=2.0):
    return over / (under * n) + helpers.bonus(n)

def unrelated():
    return 1

@regretlab.index_policy
def index(mean, pulls, c=C):
    '''Ours.'''
    return mean + c * C * bonus(pulls, over=3.0, under=4.0) + scaled(TABLE[0]) + OPTIONS.floor
"""
HELPERS = "import numba\nC = 3\n@numba.njit\ndef bonus(n):\n    return C / n\n"
MORE = "def maker(k):\n    return lambda x: k * x\nscaled = maker(7)\n"


def write(folder, old="", new=""):
    """Every file keeps its time, as after an edit within the same second."""
    (folder / "lib").mkdir(exist_ok=True)
    files = {"mine.py": MINE, "helpers.py": HELPERS, "lib/more.py": MORE}
    assert any(old in text for text in files.values())
    for name, text in files.items():
        (folder / name).write_text(text.replace(old, new))
        os.utime(folder / name, (1e9, 1e9))
    return folder


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("mean + c", "mean - c", True),
        ("C = 2.0", "C = 2.5", True),
        ("C = 3", "C = 4", True),
        ("C / n", "C * n", True),
        ("maker(7)", "maker(8)", True),
        ("[1.0,", "[2.0,", True),
        ("floor=0.25", "floor=0.75", True),
        ("over=3.0, under=4.0", "under=3.0, over=4.0", True),
        ("under=2.0", "under=5.0", True),
        ("unused=1", "unused=2", False),
        ("return 1", "return 2", False),
        ("Ours.", "Better\n    words.", False),
        ("    return mean + c", "    # why\n\n    return mean + c", False),
        ("import helpers", "\n\nimport helpers", False),
    ],
)
def test_the_fingerprint_follows_the_meaning(tmp_path, old, new, matters):
    before = fingerprint("mine.py:index", write(tmp_path))
    assert (fingerprint("mine.py:index", write(tmp_path, old, new)) != before) == matters
    assert not {"helpers", "lib", "lib.more"} & sys.modules.keys()


@pytest.mark.long
def test_breaking_a_line_anywhere_keeps_the_fingerprint():
    head = "import math\ndef index(mean, pulls, t, c=2.0):\n"
    body = """\
    a, b = ( mean , pulls ) ; d = ( a * b + c * t )
    for k in range( 3 ): d += ( a if a < b and k else b * a )
    return ( d + min( a , b ) * math.sqrt( c * t / pulls ) )
"""
    whole = fingerprint(defined(head + body))
    inside = [
        i for i, x in enumerate(body) if x == " " and body[:i].count("(") > body[:i].count(")")
    ]
    broken = [body[:i] + "\n" + body[i:] for i in inside] + [body.replace(" ; ", "\n    ")]
    assert {fingerprint(defined(head + each)) for each in broken} == {whole}


def test_the_kept_copy_stands_alone_and_holds_nothing_else(tmp_path):
    entry = policy_class("mine.py:index", write(tmp_path))()
    ((name, content),) = entry.attachments().items()
    assert b"return over / (under * n) + helpers.bonus(n)" in content
    assert not any(word in content for word in (b"/home", b"unrelated", bytes(tmp_path)))
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / name).write_bytes(content)
    assert policy_class(f"{name}:{POLICY}", tmp_path / "elsewhere")().identity() == entry.identity()


def test_an_infinite_default_stays_out_of_the_json():
    entry = policy_class(defined("def index(mean, cap=1e999): return min(mean, cap)"), Path())()
    assert "cap" not in json.loads(json.dumps(entry.identity(), allow_nan=False))


def test_a_function_is_kept_as_it_ran_and_not_as_its_file_reads_now(tmp_path):
    file, names = tmp_path / "old.py", {}
    exec(compile("def index(mean):\n    return mean * 2\n", file, "exec"), names)
    file.write_text("def index(mean):\n    return mean * 3\n")
    (content,) = policy_class(names["index"], Path())().attachments().values()
    assert b"* 3" not in content
    assert b"Python had no source of index" in content


def test_a_changed_constant_is_refused_and_then_played(tmp_path):
    source = "SIGN = 1\ndef index(mean):\n    return SIGN * mean"
    sure = {"kind": "bernoulli", "means": [1, 0]}
    function = defined(source)
    members, given = dict(vars(function)), sweep(function, instance=sure)
    assert set(regretlab.run(given, tmp_path).table()["regret"].to_pylist()) == {1}
    assert regretlab.plan(sweep(defined(source), instance=sure), tmp_path)[0]["rows"] == 0
    function.__globals__["SIGN"] = -1
    with pytest.raises(regretlab.RegretlabError, match="the code of 'index' was"):
        regretlab.run(given, tmp_path)
    assert set(regretlab.run(given, tmp_path, replace=True).table()["regret"].to_pylist()) == {199}
    assert vars(function) == members


def test_an_entry_pickles_without_its_files(tmp_path):
    entry = policy_class("mine.py:index", write(tmp_path))(c=5.0, ties="first")
    sent = pickle.dumps(entry)
    for file in tmp_path.rglob("*.py"):
        file.unlink()
    received = pickle.loads(sent)
    assert (received.identity(), received.kernel) == (entry.identity(), entry.kernel)
    assert received.attachments() == entry.attachments()


def test_a_second_start_compiles_nothing_and_keeps_the_source_of_a_command_line(tmp_path):
    script = f"""
import numba.core.event, regretlab, sys
def ours(mean, pulls):
    return 7.0 if pulls < 4 else mean
with numba.core.event.install_recorder("numba:compile") as compiles:
    regretlab.run({sweep()} | {{"policies": [ours]}}, sys.argv[1])
print(len(compiles.buffer))
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (
        int(
            subprocess.check_output([sys.executable, "-c", script, tmp_path / out], env=environment)
        )
        for out in "ab"
    )
    assert first > 0 == second
    (kept,) = tmp_path.glob("b/inputs/*.py")
    assert "return 7.0 if pulls < 4 else mean" in kept.read_text()
