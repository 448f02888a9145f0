"""Runs to T = 10¹⁵. A leaper that had stalled would never finish these."""

import math
import threading
from dataclasses import replace

import numpy as np
import pytest

from regretlab.play.control import Control, Stopped
from regretlab.play.kernels import Tilting
from regretlab.play.leaping import step_then_leap
from tests.kernels.harness import LEAPING, cell_of, on_both_families, totals_of

FAR = 10**15


@pytest.mark.parametrize(("name", "kind"), on_both_families(LEAPING))
def test_pulls_sum_to_the_horizon(name, kind):
    cell = cell_of(name, {"kind": kind, "means": [0.2, 0.7, 0.4]}, [FAR - 1], "auto")
    assert (totals_of(cell).pulls.sum(axis=2) == FAR - 1).all()


@pytest.mark.parametrize(
    ("name", "limit"), [("ucb1", 20), ("kl-ucb", 4.966), ("imed", 4.966), ("thompson", 4.966)]
)
def test_the_slope_is_within_five_percent_of_its_limit(name, limit):
    horizons = 10 ** np.arange(9, 16)
    cell = cell_of(name, {"kind": "bernoulli", "means": [0.5, 0.4]}, horizons, "auto", 3000)
    regret = 0.1 * totals_of(cell).pulls[..., 1].mean(axis=1)
    assert np.polyfit(np.log(horizons), regret, 1)[0] == pytest.approx(limit, rel=0.05)


@pytest.mark.parametrize(
    ("policy", "means"),
    [
        ("kl-ucb", [1.0, 0.9]),
        ("kl-ucb-plus", [0.5, 0.4]),
        ("imed", [1.0, 0.0, 0.99]),
        ("ucb-v", [0.0, 0.01]),
        ("thompson", [0.002, 0.001]),
        ("thompson", [0.9, 1.0]),
        ({"name": "thompson", "a": 0.1, "b": 0.1}, [1.0, 0.0, 0.5]),
        ({"name": "thompson", "a": 1, "b": 300}, [0.9, 0.5]),  # a bad arm leads for long
        ({"name": "ucb1", "alpha": 0.05}, [0.6, 0.5]),  # so too
        ("bayes-ucb", [1.0, 0.0, 0.9]),  # some arms are never pulled
        ("bayes-ucb", [0.0, 0.01]),
        ({"name": "bayes-ucb", "a": 0.1, "b": 0.1}, [1.0, 0.0, 0.99]),
        ({"name": "bayes-ucb", "a": 1e-6, "b": 1e-6}, [0.5, 0.4]),
        ({"name": "greedy", "ties": "first"}, [0.0, 0.5]),
    ],
    ids=str,
)
def test_hard_cases_do_not_stall(policy, means):
    cell = cell_of(policy, {"kind": "bernoulli", "means": means}, [FAR], "leap", 12)
    assert (totals_of(cell).pulls.sum(axis=2) == FAR).all()


@pytest.mark.parametrize("name", ["ucb1", "thompson"])
def test_gaussian_arms_leap_at_any_scale(name):
    instance = {"kind": "gaussian", "means": [-1e6, -1e6 - 30], "sigma": 100}
    bad_pulls = totals_of(cell_of(name, instance, [FAR], "leap", 200)).pulls[0, :, 1]
    per_log = (8 if name == "ucb1" else 2) * (100 / 30) ** 2
    assert np.median(bad_pulls) == pytest.approx(per_log * math.log(FAR), rel=0.25)


@pytest.mark.parametrize("method", ["step", "leap"])
@pytest.mark.parametrize("name", ["ucb1", "thompson", "greedy", "decaying-greedy"])
def test_an_endless_run_stops_when_told(name, method):
    cell, control = cell_of(name, {"kind": "bernoulli", "means": [1, 1]}, [FAR], method), Control()
    totals_of(cell_of(name, {"kind": "bernoulli", "means": [1, 1]}, [5], method))
    threading.Timer(0.1, control.stop).start()
    with pytest.raises(Stopped):
        step_then_leap(cell, range(8), cell.horizons, control)


def test_thompson_leaps_after_the_best_arm_was_starved_for_long():
    cell = cell_of("thompson", {"kind": "bernoulli", "means": [0.5, 0.4]}, [10**4, FAR], "auto", 16)
    cell = replace(cell, tilted_runs=None)
    starved = Tilting(
        tilted_means=np.tile([0.1, 0.4], (16, 1)),
        tilt_lengths=np.full(16, 32.0),
        ladder_totals=np.empty((16, 2, 6)),
    )
    pulls = step_then_leap(cell, range(16), cell.horizons, Control(), tilting=starved).pulls
    assert (pulls[0, :, 0] <= 32).any()
    assert (pulls[-1, :, 0] > 0.99 * FAR).all()
