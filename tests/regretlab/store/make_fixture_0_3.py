"""Write the folder `format-1-0.3.0`: `python make_fixture_0_3.py DIR`, with regretlab 0.3.0.

It stands for users' results with tilted runs, so it is never written again.
"""

import sys
import tempfile
from pathlib import Path

import regretlab

TWO = {"kind": "bernoulli", "means": [0.9, 0.5], "label": "two"}


def write(folder):
    policies = [{"name": "explore-then-commit", "pulls": 20}, "ucb1"]
    tilted = {"instances": [TWO], "policies": policies, "horizons": [1e3, 1e9], "tilted_runs": 256}
    regretlab.run(tilted | {"runs": 32}, folder, threads=1)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "samples.csv")
        path.write_text("old,new\n1,2\n3,4\n2,6\n")
        samples = {"kind": "empirical", "path": str(path), "label": "samples"}
        sweep = {"instances": [samples], "policies": ["round-robin"], "horizons": 100, "runs": 8}
        regretlab.run(sweep, folder, threads=1)


if __name__ == "__main__":
    assert regretlab.__version__ == "0.3.0"
    write(sys.argv[1])
