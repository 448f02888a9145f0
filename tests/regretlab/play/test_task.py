import itertools
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regretlab.catalogue.cell import Task
from regretlab.play.control import Control
from regretlab.play.task import play
from regretlab.store.rows import SCHEMA
from tests.kernels.harness import STOCHASTIC, cell_of

QUICK = ("ucb1", "kl-ucb", "thompson", "greedy", "round-robin")
THREE_ARMS = {"kind": "bernoulli", "means": [0.4, 0.5, 0.4]}
RANDOM = {"kind": "bernoulli", "random": {"low": 0.2, "high": 0.7}, "arms": 3}
NORMAL = {"kind": "gaussian", "random": {"mean": 3.0, "sd": 2.0}, "arms": 3}


def rows(cell, runs=None, horizons=None):
    table = play(Task(cell, runs or range(cell.runs), horizons or cell.horizons), Control())
    table.validate(full=True)
    assert table.schema == SCHEMA
    return table


def in_order(table):
    return table.sort_by([("horizon", "ascending"), ("run", "ascending")])


@pytest.mark.parametrize(
    ("name", "instance"),
    [
        pytest.param(name, THREE_ARMS, marks=[pytest.mark.long] * (name not in QUICK))
        for name in STOCHASTIC
    ]
    + [pytest.param(name, NORMAL, marks=pytest.mark.long) for name in ("thompson", "imed")],
    ids=str,
)
@settings(max_examples=5)
@given(st.sets(st.integers(2, 69), max_size=5))
def test_rows_do_not_depend_on_the_tasks_or_the_width_of_their_lanes(name, instance, cuts):
    cell = cell_of(name, instance, [7, 400], runs=70)
    pieces = [rows(cell, range(*ends)) for ends in itertools.pairwise([0, 1, *sorted(cuts), 70])]
    assert in_order(pa.concat_tables(pieces)) == rows(cell)


@pytest.mark.parametrize("name", ["ucb1", "thompson", "decaying-greedy", "moss"])
def test_larger_horizons_and_other_tasks_leave_leapt_rows_unchanged(name):
    cell = cell_of(name, THREE_ARMS, [100, 10**7, 10**10], "auto", runs=6)
    longer = replace(cell, horizons=(*cell.horizons, 10**15))
    assert rows(longer).slice(0, 18) == rows(cell)
    assert rows(longer, range(2, 6), (10**10,)) == rows(cell).slice(14)
    assert rows(cell)["method"].to_pylist() == ["step"] * 6 + ["leap"] * 12


def test_round_robin_has_regret_5_in_every_run():
    table = rows(cell_of("round-robin", {"kind": "bernoulli", "means": [0.9, 0.8]}, [100]))
    assert set(table["regret"].to_pylist()) == {5}
    assert set(table["gap"].to_pylist()) == {0.1}


def test_equal_means_have_no_gap_and_no_regret():
    table = rows(cell_of("ucb1", {"kind": "bernoulli", "means": [0.3, 0.3]}, [50]))
    assert table["gap"].null_count == 8 and set(table["regret"].to_pylist()) == {0}


@pytest.mark.parametrize("instance", [RANDOM, NORMAL], ids=str)
def test_a_random_instance_differs_between_runs_and_not_between_policies_or_methods(instance):
    ways = [("ucb1", "step"), ("thompson", "step"), ("ucb1", "leap")]
    first, *others = (rows(cell_of(name, instance, [60], way, 500)) for name, way in ways)
    means, pulls = (np.array(first[column].to_pylist()) for column in ("means", "pulls"))
    assert all(other["means"] == first["means"] for other in others)
    assert len(set(means.ravel())) == means.size
    centre, spread = (0.45, 0.5 / 12**0.5) if instance is RANDOM else (3, 2)
    assert (means.mean(), means.std()) == pytest.approx((centre, spread), rel=0.08)
    gaps = means.max(axis=1, keepdims=True) - means
    np.testing.assert_allclose(first["regret"], (gaps * pulls).sum(axis=1))
    np.testing.assert_array_equal(first["gap"], np.sort(gaps)[:, 1])


def test_policies_share_the_reward_stream_and_no_two_runs_or_seeds_do():
    instance = {"kind": "gaussian", "means": [0, 0]}
    cells = [cell_of(name, instance, [9], runs=2000) for name in ("fixed-arm", "round-robin")]
    totals = [np.sum(rows(cell)["rewards"].to_pylist(), axis=1) for cell in cells]
    np.testing.assert_allclose(*totals, atol=1e-12)
    reseeded = np.sum(rows(replace(cells[0], seed=1))["rewards"].to_pylist(), axis=1)
    assert len({*totals[0], *reseeded}) == 4000


def test_per_arm_false_leaves_out_the_lists():
    table = rows(replace(cell_of("ucb1", RANDOM, [5]), per_arm=False))
    assert {table[column].null_count for column in ("pulls", "rewards", "means")} == {8}


def test_numpys_own_random_state_is_untouched():
    before = np.random.get_state()
    rows(cell_of("thompson", THREE_ARMS, [10**6], "auto"))
    np.testing.assert_equal(np.random.get_state(), before)


DIGEST = """
import hashlib, sys
from tests.kernels.harness import cell_of, totals_of
from regretlab_kernels import jit
jit.WIDTH = int(sys.argv[1])
for name, kind in ("kl-ucb", "bernoulli"), ("thompson", "bernoulli"), ("ucb1", "gaussian"):
    found = totals_of(cell_of(name, {"kind": kind, "means": [0.4, 0.5, 0.45]}, [900], runs=40))
    print(hashlib.sha256(found.pulls.tobytes() + found.rewards.tobytes()).hexdigest())
"""


@pytest.mark.long
def test_rows_do_not_depend_on_the_instruction_set(monkeypatch):
    def digests(width):
        command = [sys.executable, "-c", DIGEST, str(width)]
        return subprocess.run(command, capture_output=True, check=True, text=True).stdout

    native = digests(8)
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")  # on x86: SSE2, with no AVX and no FMA
    assert digests(16) == native != ""
