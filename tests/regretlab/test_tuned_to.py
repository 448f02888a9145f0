"""With `tuned_to`, a policy is tuned once and its horizons are checkpoints of one run."""

import pytest
from scipy import stats

import regretlab
from tests.regretlab.plugins.playing import column, sweep


@pytest.mark.parametrize(
    "given",
    [
        {"name": "moss"},
        {"name": "exp3"},
        pytest.param({"name": "ucb1", "restart": "glr"}, marks=pytest.mark.long),
    ],
    ids=str,
)
def test_its_checkpoints_lie_on_the_run_to_that_horizon(given):
    options = {"horizons": [199, 200, 201], "tilted_runs": 0}
    separate = column("pulls", given, **options).reshape(3, 16, 3)
    once = column("pulls", given | {"tuned_to": 200}, **options).reshape(3, 16, 3)
    assert (once[1] == separate[1]).all()
    assert (abs(once[1:] - once[:-1]).sum(axis=2) == 1).all()
    early = column("pulls", given | {"tuned_to": 1e6}, **options).reshape(3, 16, 3)
    assert (early[1] != separate[1]).any()


@pytest.mark.long
@pytest.mark.parametrize("name", ["successive-elimination", "explore-then-commit"])
def test_a_leap_through_checkpoints_has_the_law_of_stepping(name):
    arms = {"kind": "bernoulli", "means": [0.8, 0.3, 0.5]}
    options = {"instance": arms, "horizons": [100, 301, 3000], "runs": 1000, "tilted_runs": 0}
    step, leap, other = (
        column("regret", {"name": name, "tuned_to": to}, method=method, **options)[-1000:]
        for to, method in [(1000, "step"), (1000, "leap"), (3000, "leap")]
    )
    assert stats.ks_2samp(step, leap).pvalue > 1e-4 > stats.ks_2samp(step, other).pvalue


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"name": "ucb1"}, "does not use the horizon; remove tuned_to"),
        ({"name": "exp3", "eta": 0.1}, "does not use the horizon; remove tuned_to"),
        ({"name": "uniform"}, "uniform is not tuned to the horizon"),
        ({"name": "moss", "tuned_to": 0}, r"policies\[0\].tuned_to = 0"),
    ],
)
def test_it_is_refused_where_it_would_do_nothing(given, words):
    with pytest.raises(regretlab.RegretlabError, match=words):
        regretlab.run(sweep({"tuned_to": 100} | given))
