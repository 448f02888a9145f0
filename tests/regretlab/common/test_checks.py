import inspect
import itertools
from collections.abc import Sequence
from os import PathLike
from typing import Annotated, Literal

import numpy as np
import pytest
from pydantic import Field

from regretlab import RegretlabError, Results
from regretlab.common.checks import checked
from regretlab_kernels.parameters import Whole


@checked
def example(
    source: Results | str | PathLike[str] = "here",
    *,
    flag: bool = False,
    count: Annotated[Whole, Field(ge=1, le=10**15)] = 1,
    epsilon: Annotated[float, Field(ge=1e-100)] | None = None,
    horizon: float | Sequence[float] | None = None,
    kind: Literal["curve", "tail"] = "curve",
):
    """Its help."""
    return flag, count, horizon


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"source": None}, "source = None: it should be a Results or text in quotes or a path"),
        ({"flag": "no"}, "flag = 'no': it should be true or false, without quotes"),
        ({"flag": 1}, "flag = 1: it should be true or false"),
        ({"count": True}, "count = True: it should be a whole number"),
        ({"count": 1.5}, "count = 1.5: it should be a whole number, so round it"),
        ({"count": 10**16}, "count = 10000000000000000: it should be less than or equal to 1e15"),
        ({"epsilon": 0}, "epsilon = 0: it should be greater than or equal to 1e-100"),
        ({"horizon": "10"}, "horizon = '10': it should be a number or a list, without quotes"),
        ({"horizon": [1, None]}, "horizon[1] = None: it should be a number"),
        ({"horizon": np.nan}, "horizon = nan: it should be a finite number"),
        ({"kind": "tale"}, "kind = 'tale': it should be 'curve' or 'tail'"),
    ],
)
def test_a_bad_argument_is_named_with_what_it_should_be(given, message):
    with pytest.raises(RegretlabError) as caught:
        example(**given)
    assert str(caught.value) == message


@pytest.mark.parametrize(
    "values",
    [range(10**30), np.broadcast_to(1.0, 10**12), itertools.repeat(1), [range(10**10)]],
    ids=["range", "view", "endless", "nested"],
)
def test_a_huge_sequence_is_refused_before_it_is_copied(values):
    with pytest.raises(RegretlabError, match="horizon has more than 10,000,000 values"):
        example(horizon=values)


@pytest.mark.parametrize("values", [np.array([1, 2]), range(1, 3), iter([1, 2]), {1, 2}])
def test_numpy_values_and_iterables_arrive_as_plain_ones(values):
    assert example(flag=np.True_, count=np.float64(1e3), horizon=values) == (True, 1000, [1, 2])


def test_the_signature_and_the_help_are_kept():
    assert example.__doc__ == "Its help."
    assert "epsilon" in inspect.signature(example).parameters
