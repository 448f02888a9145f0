"""Ways to call compiled parts, and to play a cell without a sweep."""

import functools
import hashlib
import inspect
import threading
from pathlib import Path

import numba
import numpy as np

from regretlab.catalogue import INSTANCES, POLICIES
from regretlab.catalogue.cell import Cell
from regretlab.catalogue.policies import policy_model
from regretlab.play.control import Control
from regretlab.play.leaping import step_then_leap
from regretlab.play.route import leap_obstacle
from regretlab.sweep.instance_options import model_for
from regretlab_kernels.forms.index import IndexPolicy
from regretlab_kernels.jit import WIDTH, columns, flat, jitable
from regretlab_kernels.jit.compiling import FLAGS
from regretlab_kernels.jit.lanes import lane_numbers
from regretlab_kernels.random.streams import STATE_WORDS, open_stream

KEY = tuple(np.array([11, 22, 33, 44], np.uint64))
LINEAR = [name for name, entry in POLICIES.items() if entry.declared.uses_actions()]
STOCHASTIC = [
    name for name in POLICIES if POLICIES[name].game == "stochastic" and name not in LINEAR
]
BOUNDED_ONLY = [name for name in STOCHASTIC if POLICIES[name].declared.needs_bounded_rewards]
MOST_SECONDS = 600
compile_now = numba.njit(**FLAGS)


def on_both_families(names):
    gaussian = [(name, "gaussian") for name in names if name not in BOUNDED_ONLY]
    return [(name, "bernoulli") for name in names] + gaussian


def cell_of(policy, instance, horizons, method="step", runs=8, seed=0):
    policy = {"name": policy} if isinstance(policy, str) else dict(policy)
    instance = dict(instance)
    model = model_for(INSTANCES[instance.pop("kind")], instance, "instance", Path())
    entries = model(**instance), POLICIES[policy.pop("name")](**policy)
    given = "instance", "policy", tuple(map(int, horizons)), runs, seed, method
    return Cell(*entries, *given, tilted_runs=0)


def entry_of(policy):
    """The entry class of a policy that a test declares. Editing the test recompiles its kernel."""
    declared = getattr(policy, "policy", policy)
    source = hashlib.sha256(Path(inspect.getfile(policy)).read_bytes()).hexdigest()
    model = policy_model(declared)
    model.kernel = f"{policy.__name__} {source}"
    return model


LEAPING = [
    name
    for name in STOCHASTIC
    if not leap_obstacle(cell_of(name, {"kind": "bernoulli", "gap": 0.1}, [10]))
]
INDEX_POLICIES = [name for name in LEAPING if issubclass(POLICIES[name].declared, IndexPolicy)]


def totals_of(cell, runs=None):
    """It refuses what a sweep would refuse, and abandons a kernel that does not end."""
    refusal = cell.instance.refusal(cell.horizons)
    assert not (refusal := refusal or cell.policy.refusal(cell.instance, cell.horizons)), refusal
    control = Control()
    timer = threading.Timer(MOST_SECONDS, control.stop)
    timer.start()
    try:
        return step_then_leap(cell, runs or range(cell.runs), cell.horizons, control)
    finally:
        timer.cancel()


@functools.cache
def mapped(function, width=WIDTH):
    """`function(x, y)` over two arrays, on Lanes of this width or on floats for width 0."""
    function, stride = jitable(function), max(width, 1)

    @compile_now
    def apply(memory, rows):
        (cells,) = columns(flat(memory), 0, 3 * rows, 1, width)
        for row in range(rows):
            cells[2 * rows + row] = function(cells[row], cells[rows + row])

    def call(x, y=0.0):
        x, y = np.broadcast_arrays(np.atleast_1d(x), y)
        rows = -(-len(x) // stride)
        memory = np.ones((3, rows * stride))
        memory[:2, : len(x)] = x, y
        apply(memory, rows)
        return memory[2, : len(x)]

    return call


@functools.cache
def sampler(function, width=WIDTH):
    """Draws of `function(stream, a, b)`, shaped (draw, lane). Lane i is stream i of one key."""
    function = jitable(function)

    @compile_now
    def fill(out, words, a, b):
        (stream,) = columns(flat(words), 0, STATE_WORDS, 1, width)
        (rows,) = columns(flat(out), 0, len(out), 1, width)
        zero = rows[0]
        open_stream(stream, KEY, numbered(zero))
        for row in range(len(out)):
            rows[row] = function(stream, zero + a, zero + b)

    numbered = jitable((lambda x: lane_numbers(x)) if width else (lambda x: x))

    def call(draws, a=0.0, b=0.0):
        out = np.zeros((draws, max(width, 1)))
        fill(out, np.zeros(STATE_WORDS * max(width, 1), np.uint64), float(a), float(b))
        return out

    return call
