"""The page's policy and family work when their two files are added to a copy of the package."""

import json
import math
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from tests.docs.test_examples import ROOT

pytestmark = pytest.mark.long

FILES = re.compile(r"```python\n# (kernels/\S+)\n(.*?)```", re.DOTALL)
TABLE = np.random.default_rng(0).random((300, 3)).round(2)
SCRIPT = f"""
import json, numpy, regretlab

def run(instance, policy, horizons, runs):
    sweep = dict(instances=[instance], policies=[policy], horizons=horizons, runs=runs)
    return regretlab.run(sweep, quiet=True)

table = dict(kind="table", path=numpy.array({TABLE.tolist()}))
arms = dict(kind="geometric", means=[3.0, 1.0])
leapt = run(dict(kind="gaussian", means=[1, 0]), "asymptotic-ucb", [1e9, 1e12, 1e15], 300)
print(json.dumps(dict(
    pulls=run(table, dict(name="asymptotic-ucb", ties="first"), 300, 8).table()["pulls"][0].as_py(),
    leapt=leapt.slope()[0],
    first_rewards=run(arms, "kl-ucb", 2, 20_000).table()["rewards"].to_pylist(),
    learnt=run(arms, "kl-ucb", [300, 1000, 3000], 300).slope()[0],
)))
"""


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    shutil.copytree(ROOT / "kernels", folder / "kernels", ignore=shutil.ignore_patterns("__py*"))
    files = FILES.findall((ROOT / "docs/architecture.md").read_text(encoding="utf-8"))
    assert len(files) == 2
    for path, source in files:
        (folder / path).write_text(source, encoding="utf-8")
    places = {"PYTHONPATH": os.pathsep.join(map(str, [folder / "kernels", ROOT / "engine"]))}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        env=os.environ | places,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def naive_pulls(c):
    paid = [[TABLE[arm, arm]] for arm in range(3)]
    for t in range(3, len(TABLE)):
        level = c * math.log(1 + t * math.log(t) ** 2)
        arm = np.argmax([np.mean(each) + 0.5 * math.sqrt(level / len(each)) for each in paid])
        paid[arm].append(TABLE[t, arm])
    return list(map(len, paid))


def test_the_policy_pulls_as_its_definition_says(found):
    assert naive_pulls(2) == found["pulls"] != naive_pulls(1.5)


def test_the_policy_leaps_with_its_limiting_slope(found):
    assert found["leapt"]["limit"] == 2
    assert found["leapt"]["slope"] == pytest.approx(2, rel=0.2)


def test_the_family_pays_geometric_rewards(found):
    counts = np.bincount(np.minimum(found["first_rewards"], 9).astype(int)[:, 0])

    def fit(mean):
        chances = np.diff([0, *stats.geom(1 / (1 + mean), loc=-1).cdf(range(9)), 1])
        return stats.chisquare(counts, chances * counts.sum()).pvalue

    assert fit(3) > 1e-4 > fit(3.2)


def test_the_family_has_its_constant_and_kl_ucb_learns_on_it(found):
    constant = 2 / (math.log(1 / 3) - 2 * math.log(2 / 4))
    assert found["learnt"]["lai_robbins"] == pytest.approx(constant)
    assert found["learnt"]["slope"] == pytest.approx(constant, rel=0.35)
