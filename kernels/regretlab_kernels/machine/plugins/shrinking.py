"""Lets a user's √(x / pulls) be computed as √x · shrink, as the built-in indices write it.

The division and the root would be most of a round, and shrink = 1/√pulls is kept between pulls.
`Pulls` stands in for the count, and has only the operations that lead to such a root, so a formula
that uses the count in any other way does not compile with it, and is left as it is.
"""

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from regretlab_kernels.machine import Number
from regretlab_kernels.machine.compiling import meaning_of


class Pulls(NamedTuple):
    """factor · pulls."""

    factor: Number
    shrink: Number


class RootOfPulls(NamedTuple):
    """factor · √pulls."""

    factor: Number
    shrink: Number


class PerPull(NamedTuple):
    """factor / pulls."""

    factor: Number
    shrink: Number


def _rule(functions: tuple[Any, ...], classes: tuple[Any, ...], rule: Any) -> None:
    """A class of None stands for any number."""

    def fits(*kinds: Any) -> bool:
        return tuple(getattr(kind, "instance_class", None) for kind in kinds) == classes

    meaning_of(*functions, when=fits)(rule)


def _scalable(kind: Any) -> None:
    _rule(_TIMES, (None, kind), lambda x, y: kind(x * y.factor, y.shrink))
    _rule(_TIMES, (kind, None), lambda x, y: kind(x.factor * y, x.shrink))
    _rule(_OVER, (kind, None), lambda x, y: kind(x.factor / y, x.shrink))


_TIMES, _OVER, _ROOT = (operator.mul,), (operator.truediv,), (math.sqrt, np.sqrt)
for _kind in (Pulls, RootOfPulls, PerPull):
    _scalable(_kind)
_rule(_OVER, (None, Pulls), lambda x, y: PerPull(x / y.factor, y.shrink))
_rule(_OVER, (None, RootOfPulls), lambda x, y: x / y.factor * y.shrink)
_rule(_ROOT, (Pulls,), lambda x: RootOfPulls(math.sqrt(x.factor), x.shrink))
_rule(_ROOT, (PerPull,), lambda x: math.sqrt(x.factor) * x.shrink)
_rule((operator.pow,), (PerPull, None), lambda x, y: x.factor**y * x.shrink ** (2 * y))
