"""The time of runs that stop by themselves follows their samples, and not their cap."""

import numpy as np
import pytest

import regretlab
from regretlab.running.stopping import typical_samples
from tests.kernels.games.playing import cell_of, rows
from tests.naive.best_arm import PAC

ARMS = {"kind": "bernoulli", "means": [0.3, 0.1, 0.2, 0.0]}


@pytest.mark.parametrize("delta", [0.01, 1e-30])
@pytest.mark.parametrize("name", ["track-and-stop", "kl-lucb", *PAC])
def test_the_predicted_samples_are_right_to_a_factor_of_two_or_so(name, delta):
    policy = {"name": name, "delta": delta} | ({"epsilon": 0.02} if name in PAC else {})
    played = np.mean(rows(ARMS, policy, 10**12, range(64))["samples"])
    assert 0.4 < typical_samples(cell_of(ARMS, policy, 10**12))[0] / played < 2.5


def test_a_far_cap_does_not_make_a_slow_sweep_look_endless():
    def seconds(*means):
        sweep = {"policies": [{"name": "kl-lucb", "delta": 0.1}], "horizons": 10**15, "runs": 16}
        instances = [{"kind": "bernoulli", "means": means}]
        return regretlab.plan(sweep | {"instances": instances}, quiet=True)[0]["seconds"]

    assert 10 < seconds(0.5, 0.4999) < 10**5 < 10**7 < seconds(0.5, 0.5)
