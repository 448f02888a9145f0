"""Evenly spaced horizons."""

import pytest

from regretlab import RegretlabError
from regretlab.sweep.horizons import horizons_of


@pytest.mark.parametrize(
    ("to", "expected"), [(300, (100, 200, 300)), (250, (100, 200, 250)), (100, (100,))]
)
def test_steps_end_at_to(to, expected):
    assert horizons_of({"from": 100, "to": to, "step": 1e2}) == expected


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"per_decade": 1}, "remove one"),
        ({"to": 1e15}, "more than the limit"),
        ({"step": 0}, "step"),
        ({"step": 0.5}, "step"),
        ({"from": 20}, "swap them"),
    ],
)
def test_wrong_steps_are_refused(changes, message):
    with pytest.raises(RegretlabError, match=message):
        horizons_of({"from": 1, "to": 10, "step": 1} | changes)
