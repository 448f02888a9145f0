"""A few seeded rows of every policy, so that they cannot change without a new kernel version.

After raising a version or adding a policy, run `python -m tests.regretlab.play.test_pinned`. It
pins what is new, and leaves alone the rows of versions that are pinned already.
"""

import json
from pathlib import Path

import pytest

from regretlab.catalogue import POLICIES
from regretlab.catalogue.cell import Task
from regretlab.play.control import Control
from regretlab.play.route import leap_obstacle
from regretlab.play.task import play
from regretlab_kernels import VERSION
from tests.kernels.harness import LINEAR, STOCHASTIC, cell_of, on_both_families

PINNED = Path(__file__).with_name("pinned.json")
KINDS = {
    "bernoulli": {"means": [0.3, 0.6, 0.45]},
    # On these three, the default hand-over and the rules for close or many arms decide the rows.
    "close": {"kind": "bernoulli", "means": [0.5, 0.495]},
    "equal": {"kind": "bernoulli", "means": [0.5, 0.5, 0.4]},
    "many": {"kind": "bernoulli", "gap": 0.2, "arms": 300},
    "gaussian": {"means": [0.3, 0.9, -0.2]},
    "exponential": {"means": [0.3, 0.9, 0.5]},
    "poisson": {"means": [3, 19, 15]},
    "beta": {"means": [0.3, 0.6, 0.45]},
    "student-t": {"means": [0.3, 0.9, -0.2], "df": 3},
    "linear": {"kind": "gaussian", "actions": [[1, 0], [0, 1], [0.6, 0.5]], "theta": [1.5, 0]},
    "contextual": {
        "kind": "gaussian",
        "actions": "sphere",
        "arms": 3,
        "theta": [1, 0],
        "contextual": True,
    },
    "coin-flips": {"arms": 3},
    "predicting": {"arms": 3},
    "leader-trap": {},
    "alternating": {"arms": 3, "gap": 0.2},
    "noisy-experts": {"errors": [0.3, 0.2, 0.4]},
    "splitting": {"experts": 8, "budget": 20},
}
CASES = [
    *on_both_families(STOCHASTIC),
    *[
        (name, "noisy-experts" if entry.game == "experts" else "bernoulli")
        for name, entry in POLICIES.items()
        if name not in STOCHASTIC + LINEAR
    ],
    *[("exp3", kind) for kind in ("coin-flips", "predicting", "leader-trap", "alternating")],
    *[(name, kind) for name in ("ucb1", "imed", "thompson") for kind in ("close", "equal", "many")],
    *[(name, "linear") for name in LINEAR],
    ("oful", "contextual"),
    ("randomized-majority", "splitting"),
    *[("thompson", kind) for kind in ("exponential", "poisson")],
    *[("uniform", kind) for kind in ("beta", "student-t")],
]


def current(name, kind):
    """The case's name with its versions, and its rows."""
    given = {"epsilon": 0.2, "delta": 0.1} if POLICIES[name].game == "best-arm" else {}
    given = {key: value for key, value in given.items() if key in POLICIES[name].model_fields}
    case = {"name": name} | given, {"kind": kind} | KINDS[kind]
    cell = cell_of(*case, [10**7 if given else 300], "auto", 3)
    if not leap_obstacle(cell):
        cell = cell_of(*case, [300, 10**6 if kind == "equal" else 10**9], "auto", 3)
    rows = play(Task(cell, range(3), cell.horizons), Control()).to_pylist()
    key = f"{name} {cell.policy.version} on {kind} {cell.instance.version}, kernels {VERSION}"
    counts = ((row["rewards"] or [row["mistakes"] or 0])[0] for row in rows)
    return key, [*(row["regret"] for row in rows), *counts]


@pytest.mark.parametrize(("name", "kind"), CASES)
def test_seeded_rows_are_those_of_their_version(name, kind):
    key, values = current(name, kind)
    assert values == pytest.approx(json.loads(PINNED.read_text())[key], rel=1e-9)


if __name__ == "__main__":
    pinned = json.loads(PINNED.read_text())
    found = dict(current(*case) for case in CASES)
    lines = [f"{json.dumps(key)}: {json.dumps(pinned.get(key, found[key]))}" for key in found]
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
