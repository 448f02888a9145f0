"""Write a small result folder with every feature of the format: `python make_fixture.py DIR`.

A new format gets a new folder. The old ones stay as they are, since they stand for users' results.
"""

import sys

import numpy as np

import regretlab
from regretlab.running import tasks


@regretlab.index_policy
def bold(mean, pulls, c=1.0):
    return mean + c / pulls


def write(folder):
    tasks.FEWEST_SHARED_FILES = 2  # so that some cells share a file
    two = {"kind": "bernoulli", "means": [0.9, 0.8], "label": "two"}
    drawn = {"kind": "bernoulli", "random": {"low": 0, "high": 1}, "label": "drawn"}
    table = {"kind": "table", "path": np.tile([1.0, 0.0], (100, 1)), "label": "table"}
    experts = {"kind": "splitting", "experts": 16, "budget": 3, "label": "experts"}
    racing = {"name": "racing", "epsilon": 0.5, "delta": 0.1, "label": "racing"}
    for instances, policies, horizons in [
        ([two, drawn], ["round-robin", "ucb1", bold], [10, 100]),
        ([two], ["round-robin"], [10, 100, 1e12]),
        ([table], ["round-robin"], [100]),
        ([experts], ["halving"], [150]),
        ([two], [racing], [1e6]),
    ]:
        sweep = regretlab.Sweep(runs=8, horizons=horizons, instances=instances, policies=policies)
        regretlab.run(sweep, folder, threads=1)


if __name__ == "__main__":
    write(sys.argv[1])
