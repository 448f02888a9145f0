"""Short sweeps of one plug-in."""

from pathlib import Path

import numpy as np

import regretlab
from regretlab.plugins import policy_class

ARMS = {"kind": "bernoulli", "means": [0.5, 0.4, 0.3]}
EXAMPLE = f"{Path(__file__).with_name('stateful_history.py')}:perturbed_history"


def sweep(*policies, instance=ARMS, **changes):
    given = {"runs": 16, "horizons": 200, "tilted_runs": 0}
    return given | {"instances": [instance], "policies": policies} | changes


def column(name, *policies, **changes):
    rows = regretlab.run(sweep(*policies, **changes), quiet=True).table([name])
    return np.array(rows[name].to_pylist())


def defined(source, name="index"):
    """A function as a notebook or a prompt makes it: with no file behind it."""
    cell = {"__name__": "__main__"}
    exec(compile(source, "<cell>", "exec"), cell)
    return cell[name]


def fingerprint(given, folder=Path()):
    return policy_class(given, folder)().identity()["code"]
