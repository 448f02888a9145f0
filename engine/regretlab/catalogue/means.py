"""The forms in which a stochastic instance gives its means. `linear.py` has one more.

Each form has the same members. `means` is None unless the means are the same in every run and
round. `range` has the least and the greatest mean that an arm can have. `typical` represents drawn
means by evenly spaced quantiles, best first.
"""

import math
from collections.abc import Sequence
from decimal import Decimal
from statistics import NormalDist
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from regretlab.catalogue.entries import left_out_at
from regretlab.common.messages import brief
from regretlab_kernels.parameters import Moderate, Parameters, Real, Spread

_RANDOM_KEYS = "give low and high (uniform), mean and sd (normal), or a and b (Beta)"

BetaShape = Annotated[Real, Field(ge=1e-6, le=1e12)]


class GivenMeans(NamedTuple):
    means: Sequence[float]

    @property
    def range(self) -> tuple[float, float]:
        return min(self.means), max(self.means)

    @property
    def environment(self) -> Any:
        from regretlab_kernels.environments.stochastic import FixedMeans

        return FixedMeans

    def environment_values(self) -> dict[str, Any]:
        return {"means": np.array(self.means)}

    def typical(self, arms: int) -> Sequence[float]:
        return self.means


class RandomMeans(Parameters):
    """The distribution from which each run draws every arm's mean. Each subclass sets two keys."""

    given_by: ClassVar[tuple[str, str]]
    means: ClassVar[None] = None

    low: Moderate | None = None
    high: Moderate | None = None
    mean: Moderate | None = None
    sd: Spread | None = None
    a: BetaShape | None = left_out_at(None)
    b: BetaShape | None = left_out_at(None)

    @property
    def range(self) -> tuple[float, float]:
        return -math.inf, math.inf

    def shares_below(self, means: np.ndarray) -> np.ndarray:
        """The distribution function, which `quantiles` inverts."""
        raise NotImplementedError

    def quantiles(self, shares: Sequence[float]) -> list[float]:
        raise NotImplementedError

    @property
    def environment(self) -> Any:
        """The environment that has the name of this class."""
        from regretlab_kernels.environments import stochastic

        return getattr(stochastic, type(self).__name__)

    def environment_values(self) -> dict[str, Any]:
        return dict(self)

    def typical(self, arms: int) -> Sequence[float]:
        return self.quantiles(even_shares(arms))


class UniformMeans(RandomMeans):
    given_by = ("low", "high")

    @model_validator(mode="after")
    def _low_below_high(self) -> Self:
        low, high = self.range
        if low >= high:
            raise ValueError(f"low = {low} must be below high = {high}")
        return self

    @property
    def range(self: Any) -> tuple[float, float]:
        return self.low, self.high

    def shares_below(self: Any, means: np.ndarray) -> np.ndarray:
        return (means - self.low) / (self.high - self.low)

    def quantiles(self: Any, shares: Sequence[float]) -> list[float]:
        return [self.low + (self.high - self.low) * share for share in shares]


class NormalMeans(RandomMeans):
    given_by = ("mean", "sd")

    def shares_below(self: Any, means: np.ndarray) -> np.ndarray:
        from scipy.special import ndtr

        return ndtr((means - self.mean) / self.sd)

    def quantiles(self: Any, shares: Sequence[float]) -> list[float]:
        return [self.mean + self.sd * NormalDist().inv_cdf(share) for share in shares]


class BetaMeans(RandomMeans):
    given_by = ("a", "b")

    @property
    def range(self) -> tuple[float, float]:
        return math.ulp(0.0), 1.0

    def shares_below(self, means: np.ndarray) -> np.ndarray:
        from scipy.special import betainc

        return betainc(self.a, self.b, means)

    def quantiles(self, shares: Sequence[float]) -> list[float]:
        from scipy.special import betaincinv

        return np.maximum(betaincinv(self.a, self.b, shares), 1e-100).tolist()


def distribution(given: Any) -> Any:
    """The subclass of `RandomMeans` that has the given keys."""
    if not isinstance(given, dict):
        return given
    for key in given:
        if key not in RandomMeans.model_fields:
            raise ValueError(f"unknown key {brief(key)}; {_RANDOM_KEYS}")
    for each in RandomMeans.__subclasses__():
        if {*each.given_by} == {key for key, value in given.items() if value is not None}:
            return each(**given)
    raise ValueError(_RANDOM_KEYS)


AnyRandomMeans = Annotated[RandomMeans, BeforeValidator(distribution)]


def even_shares(arms: int) -> list[float]:
    return [rank / (arms + 1) for rank in range(arms, 0, -1)]


def decimal_gaps(means: Sequence[float]) -> np.ndarray:
    """The gaps between the means as they were written, so that 0.9 and 0.8 are 0.1 apart."""
    best = Decimal(repr(max(means)))
    gap_of = {mean: float(best - Decimal(repr(mean))) for mean in set(means)}
    return np.array([gap_of[mean] for mean in means])
