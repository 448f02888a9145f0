"""Arms with fixed reward distributions."""

import hashlib
import inspect
import math
from collections.abc import Sequence
from decimal import Decimal
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field, StrictBool, create_model, model_validator

from regretlab.catalogue.entries import Instance, families, fields_of, left_out_at
from regretlab.catalogue.linear import LINEAR_KEYS, Actions, Dimension, LinearMeans, Theta, bound_of
from regretlab.catalogue.means import AnyRandomMeans, GivenMeans, RandomMeans
from regretlab_kernels.linear_bound import LinearBound
from regretlab_kernels.parameters import (
    MAX_ARMS,
    MAX_HORIZON,
    ArmCount,
    Moderate,
    NonNegative,
    Real,
)

if TYPE_CHECKING:
    from regretlab_kernels.environments.stochastic import StochasticArms
    from regretlab_kernels.family import RewardFamily

# Each form of means, with the remedy for means that lie outside the family's range.
_REMEDIES = {
    "means": "correct them",
    "gap": "lower gap, or raise best",
    "gap_scale": "lower gap_scale or start at a later horizon, or raise best",
    "random": "give random a low and a high like that",
    "actions": "change actions or theta, or use gaussian arms",
}
FORMS = tuple(_REMEDIES)
_FORMS_OF_MEANS = (
    " Give `means`; or `gap` (one arm has mean `best`, the others best − gap); or `gap_scale` (the "
    "same with gap = gap_scale·√(K/T)); or `random` (new means in each run); or `actions` "
    "and `theta` (the action x has the mean x·θ)."
)

Model = TypeVar("Model", bound="Stochastic")


class Stochastic(Instance):
    game = "stochastic"
    family_class: ClassVar["type[RewardFamily]"]
    family_parameters: ClassVar[tuple[str, ...]]

    means: Annotated[tuple[Moderate, ...], Field(min_length=2, max_length=MAX_ARMS)] | None = None
    best: Moderate | None = None
    gap: Annotated[Moderate, Field(ge=0)] | None = None
    gap_scale: NonNegative | None = None
    random: AnyRandomMeans | None = None
    actions: Actions = left_out_at(None)
    theta: Theta = left_out_at(None)
    arms: ArmCount | None = None
    dimension: Dimension | None = left_out_at(None)
    contextual: StrictBool = left_out_at(False)

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_the_form(cls, given: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in given.items() if value is not None}
        defaults = {"best": 0.5} if given.keys() & {"gap", "gap_scale"} else {}
        return defaults | ({} if given.keys() & {"means", "actions"} else {"arms": 2}) | given

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        forms = [form for form in FORMS if getattr(self, form) is not None]
        if len(forms) != 1:
            found = " and ".join(forms) or "none"
            raise ValueError(f"give exactly one of {', '.join(FORMS)}; found {found}")
        if self.best is not None and forms[0] not in ("gap", "gap_scale"):
            raise ValueError(f"best goes with gap or gap_scale, not with {forms[0]}; remove it")
        if self.means is not None and self.arms is not None:
            raise ValueError("means already fixes the number of arms; remove arms")
        return self

    @model_validator(mode="after")
    def _linear_keys(self) -> Self:
        if self.actions is None:
            for name in filter(vars(self).get, LINEAR_KEYS):
                raise ValueError(f"{name} goes with actions; give those, or remove it")
        elif "drift" in type(self).model_fields:
            raise ValueError("drift moves each mean by itself, and not along theta; remove it")
        else:
            vars(self)["dimension"] = self._linear.dimension
        return self

    @cached_property
    def _linear(self) -> LinearMeans:
        keys = self.actions, self.theta, self.contextual, self.arms, self.dimension
        return LinearMeans.checked(*keys)

    @property
    def linear_bound(self) -> LinearBound | None:
        """The lower bound for a policy that uses the features. It needs one σ for all arms."""
        if self.actions is None or self.kind != "gaussian" or self.family.defines("of_arm"):
            return None
        return bound_of(self._linear, self.family.sigma)

    @property
    def feature_count(self) -> int:
        return self.dimension or 0

    @property
    def is_contextual(self) -> bool:
        return self.contextual

    @property
    def means_move(self) -> bool:  # type: ignore[override]
        return self.contextual

    @property
    def leap_obstacle(self) -> str | None:
        return "each round has new actions" if self.contextual else None

    @property
    def form_name(self) -> str:
        return next(form for form in FORMS if getattr(self, form) is not None)

    @property
    def size(self) -> int:
        return self.arms or len(self.means or self.actions or ())

    @property
    def tuned(self) -> bool:
        return self.gap_scale is not None

    def gap_at(self, horizon: int) -> float:
        """The gap that the user asked for, or 0 if the means are given in another form."""
        return self.gap or (self.gap_scale or 0) * math.sqrt(self.size / horizon)

    def form_at(self, horizon: int) -> GivenMeans | RandomMeans | LinearMeans:
        if self.actions is not None:
            return self._linear
        if self.best is None:
            return self.random or GivenMeans(self.means or ())
        # Subtract in decimal, so that the gap is the one that was written.
        worse = float(Decimal(repr(self.best)) - Decimal(repr(self.gap_at(horizon))))
        return GivenMeans((self.best,) + (worse,) * (self.size - 1))

    def means_at(self, horizon: int) -> Sequence[float] | None:
        return self.form_at(horizon).means

    def typical_means(self, horizon: int) -> Sequence[float]:
        """The means. Drawn ones are represented by evenly spaced quantiles, best first."""
        return self.form_at(horizon).typical(self.size)

    @property
    def fixed_means(self) -> Sequence[float] | None:
        """The means, where they depend on neither the run nor the horizon."""
        return None if self.tuned else self.means_at(1)

    @property
    def has_random_means(self) -> bool:
        return self.means_at(1) is None and not self.means_move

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
        return self.form_at(1).environment

    def environment_values(self, horizon: int) -> dict[str, Any]:
        return self.form_at(horizon).environment_values()

    @property
    def puts_best_arm_first(self) -> bool:
        return self.best is not None and getattr(self, "sigmas", None) is None

    def with_best_arm_at(self, values: dict[str, Any], places: np.ndarray) -> dict[str, Any]:
        means = np.tile(values["means"], (len(places), 1))
        return values | {"means": swap_with_first(means, places).ravel()}

    def seeding(self) -> dict[str, Any]:
        """Every task names its streams, so a long list of actions is replaced by its hash."""
        if not isinstance(self.actions, tuple):
            return super().seeding()
        digest = hashlib.sha256(self._linear.table.tobytes()).hexdigest()
        return self.model_copy(update={"actions": digest}).seeding()

    def refusal(self, horizons: Sequence[int]) -> str | None:
        if refusal := self.family.refusal(self.size):
            return refusal
        lowest, highest = self.family_class.lowest, self.family_class.highest
        allowed = "above 0" if lowest > 0 else f"from {lowest:g} to {highest:g}"
        allowed = allowed.replace("to inf", "up")
        form = self.form_at(horizons[0])
        low, high = form.range
        least = lowest if form.means is None else max(lowest, self.family_class.least_mean)
        if least <= low and high <= highest:
            return None
        reach = f"the means can reach {high if high > highest else low:.6g}"
        return f"{reach}, and {self.kind} arms need means {allowed}; {_REMEDIES[self.form_name]}"


def swap_with_first(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """In each run, swap arm 0 with the arm at `places`. The last axes are the run and the arm."""
    runs, first = np.arange(len(places)), values[..., 0].copy()
    values[..., 0] = values[..., runs, places]
    values[..., runs, places] = first
    return values


@cache
def instance_model(kind: str) -> type[Stochastic]:
    model = family_model(families()[kind], Stochastic)
    model._recipe = partial(instance_model, kind)
    return model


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
    own = fields_of(family.parameters())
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


@cache
def family_model_without_theory() -> type[Stochastic]:
    from regretlab_kernels.family import RewardFamily

    return family_model(type("Unknown", (RewardFamily,), {"name": "unknown"}), Stochastic)
