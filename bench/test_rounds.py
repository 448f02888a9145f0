"""Datasets of rounds, and corrupted rewards. Times are CPU time."""

import time

import pytest

import regretlab
from bench.plain.corrupted import player
from bench.test_changing import seconds_per_round
from bench.timing import STANDARD, bernoulli, saving, sweep

pytestmark = pytest.mark.usefixtures("one_core")


def flip(reward, spent, budget=10.0):
    return regretlab.where(spent < budget, 1 - reward, reward)


CORRUPTIONS = {
    "suppress": {"corruption": "suppress", "budget": 50},
    "outliers": {"corruption": "outliers", "rate": 0.05, "value": 0},
    "flip": {"corruption": flip, "budget": 50},
}


def export(given, file):
    """Millions of rows a second, and details."""
    regretlab.rounds(given, runs=min(given["runs"], 16), to=min(given["horizons"], 10), quiet=True)
    started, rows = time.process_time(), given["runs"] * given["horizons"]
    regretlab.rounds(given, out=file, quiet=True)
    seconds, row_bytes = time.process_time() - started, file.stat().st_size / rows
    file.unlink()
    return rows / seconds / 1e6, f"{row_bytes:.2g} bytes a row"


@pytest.mark.parametrize(("arms", "horizon"), [(2, 10**4), (10, 10**4), (2, 10**8)])
def test_millions_of_rows_a_second_for_ucb1_at_100_million_rows(arms, horizon, tmp_path, report):
    given = sweep(bernoulli(STANDARD[arms]), "ucb1", horizon, 10**8 // horizon)
    report(*export(given, tmp_path / "rounds.parquet"), at_least=5)


@pytest.mark.parametrize(("name", "arms", "runs"), [("ucb1", 100, 1600), ("thompson", 2, 96)])
def test_millions_of_rows_a_second_with_many_arms_or_redraws(name, arms, runs, tmp_path, report):
    given = sweep({"kind": "bernoulli", "gap": 0.1, "arms": arms}, name, 1000, runs)
    report(*export(given, tmp_path / "rounds.parquet"))


@pytest.mark.parametrize("arms", STANDARD)
@pytest.mark.parametrize(
    ("name", "corruption"), [*(("ucb1", each) for each in CORRUPTIONS), ("thompson", "suppress")]
)
def test_a_corruption_against_a_plain_loop(name, corruption, arms, report):
    options, horizon = CORRUPTIONS[corruption], 5000
    plain = player(name, corruption, STANDARD[arms], options.get("budget") or options["rate"])
    theirs = seconds_per_round(lambda runs: plain(horizon, runs), horizon, 1)
    instance = bernoulli(STANDARD[arms]) | options
    ours = seconds_per_round(lambda n: saving(sweep(instance, name, horizon, n))(), horizon, 2000)
    detail = f"ns per round: regretlab {ours * 1e9:.3g}, plain {theirs * 1e9:.3g}"
    report(theirs / ours, detail, at_least=4)
