import json
import os
import subprocess
import sys

import pytest

import regretlab
from regretlab.sweep.grid import Grid
from tests.regretlab.sweeps import command, stored, undisturbed, write_sweep

IMPORTS = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}


def imported(done):
    assert done.returncode == 0, done.stderr
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_plan_run_and_drop(tmp_path):
    file = write_sweep(tmp_path / "mine.toml", runs=1)
    planned = command("plan", file, "--runs", "1e2", "--format", "json", cwd=tmp_path)
    assert [(row["policy"], row["rows"], row["method"]) for row in json.loads(planned.stdout)] == [
        ("ucb1", 200, "step"),
        ("round-robin", 200, "step"),
    ]
    assert list(tmp_path.iterdir()) == [file]

    expected = undisturbed(write_sweep(tmp_path / "other.toml", runs=100))
    done = command("run", file, "--runs", "1e2", cwd=tmp_path, env=IMPORTS)
    assert stored(tmp_path / "results/mine") == expected
    assert not done.stdout
    assert not imported(done) & {"matplotlib", "pyarrow.dataset", "rich.progress", "dask"}

    assert command("drop", tmp_path / "results/mine", "--policy", "ucb1").returncode == 0
    assert regretlab.load(tmp_path / "results/mine").policies == ("round-robin",)


def test_an_error_is_one_line_that_cannot_steer_the_terminal(tmp_path):
    policy = '{ name = "fixed-arm", arm = 2, label = "\\u001b[2J" }'
    done = command("run", write_sweep(tmp_path / "s.toml", policies=f"[{policy}]"), cwd=tmp_path)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert line.startswith("error: ")
    assert r"\x1b[2J, cannot play" in line
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("word", ["--help", "-h", "--version", "show log-t", "run --help"])
def test_help_loads_no_heavy_library(word):
    assert not imported(command(*word.split(), env=IMPORTS)) & {
        "numba",
        "pyarrow",
        "scipy",
        "matplotlib",
    }


def test_output_is_utf8_in_any_locale():
    done = command("list", env=os.environ | {"PYTHONIOENCODING": "ascii"}, encoding="utf-8")
    assert "√" in done.stdout


def test_a_listed_study_can_be_copied(tmp_path):
    rows = json.loads(command("list", "--format", "json").stdout)
    by_name = {row["name"]: row for row in rows}
    assert by_name["ucb1"]["parameters"].items() >= {"alpha": 2, "ties": "random"}.items()
    assert all(row["definition"] for row in rows)
    assert by_name["log-t"]["type"] == "study"
    (tmp_path / "copy.toml").write_text(command("show", "log-t").stdout, encoding="utf-8")
    copy, study = (Grid(regretlab.Sweep.of(given)) for given in (tmp_path / "copy.toml", "log-t"))
    assert copy.cells() == study.cells()
    assert "did you mean 'log-t'" in command("show", "logt").stderr


def test_ctrl_c_during_start_up_leaves_no_traceback():
    script = """
import signal, sys
sys.addaudithook(lambda e, a: e == "import" and a[0] == "typer" and signal.raise_signal(2))
signal.signal(2, signal.default_int_handler)
from regretlab.cli import main
main()
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, done.stderr) == (130, "")
