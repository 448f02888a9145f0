"""Arms with fixed reward distributions."""

import inspect
import math
from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from statistics import NormalDist
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field, create_model, model_validator

from regretlab.catalogue.entries import Instance, families
from regretlab.common.messages import brief
from regretlab_kernels.parameters import (
    MAX_ARMS,
    MAX_HORIZON,
    ArmCount,
    Moderate,
    NonNegative,
    Parameters,
    Real,
    Spread,
)

if TYPE_CHECKING:
    from regretlab_kernels.environments.stochastic import StochasticArms
    from regretlab_kernels.family import RewardFamily

FORMS = ("means", "gap", "gap_scale", "random")
_FORMS_OF_MEANS = (
    " Give `means`; or `gap` (one arm has mean `best`, the others best − gap); or `gap_scale` (the "
    "same with gap = gap_scale·√(K/T)); or `random` (new means in each run)."
)
_RANDOM_KEYS = "give low and high (uniform), mean and sd (normal), or a and b (Beta)"

BetaShape = Annotated[Real, Field(ge=1e-6, le=1e12)]
Model = TypeVar("Model", bound="Stochastic")


class RandomMeans(Parameters):
    low: Moderate | None = None
    high: Moderate | None = None
    mean: Moderate | None = None
    sd: Spread | None = None
    # Unset, these two are left out of a cell's identity, which older folders stored without them.
    a: BetaShape | None = Field(None, exclude_if=lambda a: a is None)
    b: BetaShape | None = Field(None, exclude_if=lambda b: b is None)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {brief(key)}; {_RANDOM_KEYS}")
        return given

    @model_validator(mode="after")
    def _one_distribution(self) -> Self:
        if {name for name, value in self if value is not None} not in (
            {"low", "high"},
            {"mean", "sd"},
            {"a", "b"},
        ):
            raise ValueError(_RANDOM_KEYS)
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError(f"low = {self.low} must be below high = {self.high}")
        return self

    @property
    def range(self) -> tuple[float, float]:
        if self.low is not None and self.high is not None:
            return self.low, self.high
        return (math.ulp(0.0), 1.0) if self.a else (-math.inf, math.inf)

    def shares_below(self, means: np.ndarray) -> np.ndarray:
        """The distribution function, which `quantiles` inverts."""
        from scipy.special import betainc, ndtr

        if self.mean is not None and self.sd is not None:
            return ndtr((means - self.mean) / self.sd)
        low, high = self.range
        return betainc(self.a, self.b, means) if self.a else (means - low) / (high - low)

    def quantiles(self, shares: list[float]) -> list[float]:
        if self.mean is not None and self.sd is not None:
            return [self.mean + self.sd * NormalDist().inv_cdf(share) for share in shares]
        if self.a:
            from scipy.special import betaincinv

            return np.maximum(betaincinv(self.a, self.b, shares), 1e-100).tolist()
        low, high = self.range
        return [low + (high - low) * share for share in shares]


class Stochastic(Instance):
    game = "stochastic"
    family_class: ClassVar["type[RewardFamily]"]
    family_parameters: ClassVar[tuple[str, ...]]

    means: Annotated[tuple[Moderate, ...], Field(min_length=2, max_length=MAX_ARMS)] | None = None
    best: Moderate | None = None
    gap: Annotated[Moderate, Field(ge=0)] | None = None
    gap_scale: NonNegative | None = None
    random: RandomMeans | None = None
    arms: ArmCount | None = None

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_the_form(cls, given: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in given.items() if value is not None}
        defaults = {"best": 0.5} if given.keys() & {"gap", "gap_scale"} else {}
        return defaults | ({} if "means" in given else {"arms": 2}) | given

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        forms = [form for form in FORMS if getattr(self, form) is not None]
        if len(forms) != 1:
            found = " and ".join(forms) or "none"
            raise ValueError(f"give exactly one of {', '.join(FORMS)}; found {found}")
        if self.best is not None and forms[0] in ("means", "random"):
            raise ValueError(f"best goes with gap or gap_scale, not with {forms[0]}; remove it")
        if self.means is not None and self.arms is not None:
            raise ValueError("means already fixes the number of arms; remove arms")
        return self

    @property
    def size(self) -> int:
        return self.arms or len(self.means or ())

    @property
    def tuned(self) -> bool:
        return self.gap_scale is not None

    def gap_at(self, horizon: int) -> float:
        """The gap that the user asked for, or 0 if the means are given in another form."""
        return self.gap or (self.gap_scale or 0) * math.sqrt(self.size / horizon)

    def means_at(self, horizon: int) -> Sequence[float] | None:
        if self.best is None:
            return self.means
        # Subtract in decimal, so that the gap is the one that was written.
        worse = float(Decimal(repr(self.best)) - Decimal(repr(self.gap_at(horizon))))
        return (self.best,) + (worse,) * (self.size - 1)

    @property
    def family(self) -> "RewardFamily":
        return self.family_class.of(
            **{each: getattr(self, each) for each in self.family_parameters}
        )

    @property
    def scale(self) -> float:
        family = self.family.assumed()
        arms = range(self.size if family.defines("of_arm") else 1)
        if (sigma := min(family.of_arm(k).sigma for k in arms)) > 0:
            return sigma
        best = max(self.typical_means(MAX_HORIZON))
        return max(math.sqrt(family.variance(best)), 1e-100) if family.defines("variance") else 1.0

    @property
    def environment(self) -> "type[StochasticArms]":
        from regretlab_kernels.environments import stochastic

        if self.random is None:
            return stochastic.FixedMeans
        if self.random.a:
            return stochastic.BetaMeans
        return stochastic.UniformMeans if self.random.sd is None else stochastic.NormalMeans

    def environment_values(self, horizon: int) -> dict[str, Any]:
        if (means := self.means_at(horizon)) is None:
            return dict(self.random or {})
        unchanging = dict.fromkeys(("early_means", "change_rounds"), np.empty(0))
        return {"means": np.array(means), "gaps": decimal_gaps(means)} | unchanging

    @property
    def puts_best_arm_first(self) -> bool:
        return self.best is not None and getattr(self, "sigmas", None) is None

    def with_best_arm_at(self, values: dict[str, Any], places: np.ndarray) -> dict[str, Any]:
        def rows(name: str) -> np.ndarray:
            means = np.broadcast_to(values[name].reshape(-1, self.size), (len(places), self.size))
            return swap_with_first(means.copy(), places).ravel()

        return values | {name: rows(name) for name in ("means", "early_means") if len(values[name])}

    def identity(self) -> dict[str, Any]:
        """A family's unset parameters are left out, so that a new one changes no stored cell."""
        given = super().identity().items()
        return {k: v for k, v in given if v is not None or k not in self.family_parameters}

    def gaps(self, totals: Any, horizon: int) -> np.ndarray:
        """Each arm's gap. Where each run draws its own means, the shape is that of the totals."""
        return self.environment.gaps(totals.reports, self.environment_values(horizon))

    def refusal(self, horizons: Sequence[int]) -> str | None:
        if refusal := self.family.refusal(self.size):
            return refusal
        lowest, highest = self.family_class.lowest, self.family_class.highest
        allowed = "above 0" if lowest > 0 else f"from {lowest:g} to {highest:g}"
        allowed = allowed.replace("to inf", "up")
        if self.random is not None:
            low, high = self.random.range
            if low < lowest or high > highest:
                return (
                    f"{self.kind} arms need means {allowed}; give random a low and a high like that"
                )
        elif (least := min(self.means_at(horizons[0]) or ())) < max(
            lowest, self.family_class.least_mean
        ):
            remedy = "lower gap_scale or start at a later horizon" if self.tuned else "lower gap"
            return (
                f"the bad arms would have mean {least:.6g}, and {self.kind} arms need means "
                f"{allowed}; {remedy}, or raise best"
            )
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        return _built_in_instance, (self.kind, dict(self))

    def typical_means(self, horizon: int) -> Sequence[float]:
        """The means. Random ones are represented by evenly spaced quantiles, best first."""
        if self.random is None:
            return self.means_at(horizon) or ()
        return self.random.quantiles([rank / (self.size + 1) for rank in range(self.size, 0, -1)])

    @property
    def fixed_means(self) -> Sequence[float] | None:
        """The means, where they depend on neither the run nor the horizon."""
        return None if self.tuned else self.means_at(1)


def swap_with_first(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """In each run, swap arm 0 with the arm at `places`. The last axes are the run and the arm."""
    runs, first = np.arange(len(places)), values[..., 0].copy()
    values[..., 0] = values[..., runs, places]
    values[..., runs, places] = first
    return values


def decimal_gaps(means: Sequence[float]) -> np.ndarray:
    """The gaps between the means as they were written, so that 0.9 and 0.8 are 0.1 apart."""
    best = Decimal(repr(max(means)))
    gap_of = {mean: float(best - Decimal(repr(mean))) for mean in set(means)}
    return np.array([gap_of[mean] for mean in means])


@cache
def instance_model(kind: str) -> type[Stochastic]:
    return family_model(families()[kind], Stochastic)


def family_model(family: "type[RewardFamily]", base: type[Model]) -> type[Model]:
    """The instance kind of a reward family. It adds the family's parameters and limits."""
    kind, least = family.name, max(family.lowest, family.least_mean)
    mean: Any = Annotated[Real, Field(ge=least, le=min(family.highest, 1e100))]
    if least > 0:
        mean = Annotated[mean, BeforeValidator(_above_zero)]
    fields: dict[str, Any] = {
        "means": (
            Annotated[tuple[mean, ...], Field(min_length=2, max_length=MAX_ARMS)] | None,
            None,
        ),
        "best": (mean | None, None),
    }
    own = {each.name: each.field_definition() for each in family.parameters()}
    fields |= own
    definition = (inspect.getdoc(family) or "").partition("\n\n")[0] + _FORMS_OF_MEANS
    model = create_model(kind, __base__=base, __doc__=definition, **fields)
    model.kind, model.version = kind, family.version
    model.family_class, model.family_parameters = family, tuple(own)
    return model


def _above_zero(mean: Any) -> Any:
    if isinstance(mean, int | float) and mean <= 0:
        raise ValueError("it should be above 0")
    return mean


def _built_in_instance(kind: str, values: dict[str, Any]) -> Stochastic:
    return instance_model(kind).model_construct(**values)


@cache
def family_model_without_theory() -> type[Stochastic]:
    from regretlab_kernels.family import RewardFamily

    return family_model(type("Unknown", (RewardFamily,), {"name": "unknown"}), Stochastic)
