"""The options of stochastic instances: means that change, and feedback that is late or corrupted.

Each class here is mixed in before the model of any stochastic kind. An instance that has none of
these options keeps its plain model.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, get_args

import numpy as np
from pydantic import Field, create_model, field_validator, model_validator

from regretlab.catalogue.entries import Instance, class_of, constructed, left_out_at, recipe_of
from regretlab.catalogue.means import decimal_gaps
from regretlab.catalogue.stochastic_instances import FORMS, Stochastic
from regretlab.errors import RegretlabError
from regretlab_kernels.parameters import MAX_HORIZON, Moderate, Whole

if TYPE_CHECKING:
    _Base = Stochastic
else:  # The fields of Stochastic must come from the kind's model, which narrows them.
    _Base = Instance

OPTIONS = ("segments", "breaks", "drift", "schedule", "corruption", "delay", "batch")
DEFAULT_DELAY_AND_BATCH = {"delay": 0, "batch": 1}
_BREAK_IN_ROUNDS = 2000  # A break costs a leap about as much as stepping this often, for each arm.


class WithOptions(_Base):
    option: ClassVar[str]  # the key of a sweep that asks for this class
    plain_model: ClassVar[type[Stochastic]]

    @property
    def lateness(self) -> dict[str, int]:
        given = {name: getattr(self, name) for name in DEFAULT_DELAY_AND_BATCH}
        return {} if given == DEFAULT_DELAY_AND_BATCH else given

    def as_plain(self, **changes: Any) -> Stochastic:
        values = {name: getattr(self, name) for name in self.plain_model.model_fields}
        return constructed(self.plain_model, values | changes, self.__pydantic_private__)


class Corrupted(WithOptions):
    """A subclass gives the function, and has its parameters as fields."""

    option = "corruption"
    is_corrupted = True

    corrupt: ClassVar[Callable[..., Any]]
    corruption_parameters: ClassVar[Sequence[Any]]

    corruption: str  # the function's name

    @property
    def kernel(self) -> str:
        return f"{super().kernel} {self.corruption}"


class Changing(WithOptions):
    means_move = True

    @property
    def fixed(self) -> Stochastic:
        """A plain instance with means that are typical of this one."""
        raise NotImplementedError

    def means_at(self, horizon: int) -> None:
        return None

    def typical_means(self, horizon: int) -> Sequence[float]:
        return self.fixed.typical_means(horizon)

    def refusal(self, horizons: Sequence[int]) -> str | None:
        return self.fixed.refusal(horizons)

    @property
    def leap_obstacle(self) -> str | None:
        return "its means change in every round"


class Drifting(Changing):
    option = "drift"

    drift: Annotated[Moderate, Field(ge=0)]

    @cached_property
    def fixed(self) -> Stochastic:
        return self.as_plain()

    @property
    def environment(self) -> Any:
        from regretlab_kernels.environments.changing import drifting

        return drifting(self.fixed.environment)

    def environment_values(self, horizon: int) -> dict[str, Any]:
        return self.fixed.environment_values(horizon) | {"drift": self.drift}


class OwnMeans(Changing):
    """An instance whose option gives all the means, in place of the plain forms."""

    takes_arms: ClassVar[bool] = False

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_the_form(cls, given: dict[str, Any]) -> dict[str, Any]:
        for name in (*FORMS, "best", *["arms"] * (not cls.takes_arms)):
            if given.get(name) is not None:
                raise ValueError(f"{cls.option} already gives the arms their means; remove {name}")
        return given

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        return self

    def with_means(self, means: Iterable[float]) -> Stochastic:
        return self.as_plain(means=tuple(map(float, means)), arms=None)

    @property
    def mean_range(self) -> tuple[float, float]:
        family = self.family_class
        return max(family.lowest, family.least_mean), min(family.highest, 1e100)


class Segmented(OwnMeans):
    option = "segments"

    segments: tuple[tuple[float, ...], ...]  # `mixed` gives it the family's limits
    breaks: tuple[Annotated[Whole, Field(ge=0, le=MAX_HORIZON)], ...] | None = None

    @field_validator("segments")
    @classmethod
    def _equally_long(cls, segments: Sequence[Sequence[float]]) -> Any:
        for place, means in enumerate(segments):
            if len(means) != len(segments[0]):
                raise ValueError(
                    f"segments[{place}] has {len(means):,} means and segments[0] has "
                    f"{len(segments[0]):,}; give every segment one mean for each arm"
                )
        return segments

    @field_validator("breaks")
    @classmethod
    def _rising(cls, breaks: Sequence[int] | None) -> Any:
        if breaks and breaks[0] == 0:
            raise ValueError("the first segment starts at round 0 without a break; remove the 0")
        for place, (earlier, later) in enumerate(pairwise(breaks or ()), 1):
            if later <= earlier:
                raise ValueError(
                    f"breaks[{place}] = {later:,} is not after {earlier:,}; list the rounds in "
                    "rising order, each counted from the start of the run"
                )
        return breaks

    @model_validator(mode="after")
    def _one_break_between_segments(self) -> Self:
        if self.breaks is not None and len(self.breaks) != len(self.segments) - 1:
            raise ValueError(
                f"breaks has {len(self.breaks):,} values, and there are {len(self.segments):,} "
                "segments; give one break between each segment and the next"
            )
        return self

    @property
    def size(self) -> int:
        return len(self.segments[0])

    @property
    def tuned(self) -> bool:
        return self.breaks is None and len(self.segments) > 1

    def breaks_at(self, horizon: int) -> tuple[int, ...]:
        count = len(self.segments)
        return self.breaks or tuple(j * horizon // count for j in range(1, count))

    @cached_property
    def fixed(self) -> Stochastic:
        return self.with_means(largest_row(self._arrays["segment_means"]))

    @cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        gaps = {means: decimal_gaps(means) for means in set(self.segments)}
        return {
            "segment_means": np.array(self.segments, float),
            "segment_gaps": np.array([gaps[means] for means in self.segments]),
        }

    @property
    def environment(self) -> Any:
        from regretlab_kernels.environments.changing import Segments

        return Segments

    def environment_values(self, horizon: int) -> dict[str, Any]:
        return self._arrays | {"starts": np.array([0, *self.breaks_at(horizon), math.inf])}

    def refusal(self, horizons: Sequence[int]) -> str | None:
        for place, start in enumerate(self.breaks or ()):
            if start >= horizons[-1]:
                return (
                    f"breaks[{place}] = {start:,} is not before the last horizon, "
                    f"{horizons[-1]:,}, so segments[{place + 1}] would never be played; lower "
                    "the break, or add a larger horizon"
                )
        # A user's distribution is sampled at these means, so only some segments are tried.
        tried = (self.with_means(means).refusal(horizons) for means in self.segments[:8])
        return next(filter(None, tried), None)

    @property
    def leap_obstacle(self) -> None:
        return None

    def hand_over(self, horizon: int, on_means: Callable[..., float]) -> float:
        """The round at which leaping starts.

        It is late enough to suit every segment that remains, and to repay the cost of the breaks.
        """
        if not (last := on_means(self.segments[-1])):
            return 0
        breaks = self.breaks_at(horizon)
        rounds = max(last, _BREAK_IN_ROUNDS * self.size * len(breaks))
        for means, end in zip(self.segments, breaks, strict=False):
            if end > rounds:
                rounds = max(rounds, min(on_means(means), end))
        return rounds


def largest_row(means: np.ndarray) -> np.ndarray:
    """The row with the mean that is furthest from 0, where floats are at their coarsest."""
    return means[np.maximum(means.max(axis=1), -means.min(axis=1)).argmax()]


MIXINS: dict[str, type[WithOptions]] = {
    each.option: each for each in (Segmented, Drifting, Corrupted)
} | dict.fromkeys(DEFAULT_DELAY_AND_BATCH, WithOptions)


def with_options(model: type[Instance], names: Iterable[str]) -> type[Instance]:
    """The model of a stored instance with these keys. It lacks the functions that play it."""
    for option, mixin in MIXINS.items():
        if option in names and option not in model.model_fields:
            model = mixed(mixin, model)
    return model


@lru_cache(maxsize=256)
def mixed(mixin: type[WithOptions], model: type[Stochastic]) -> type[Stochastic]:
    if issubclass(mixin, Changing) and issubclass(model, Changing):
        raise RegretlabError(
            f"{model.option} and {mixin.option} each change the means; keep only one"
        )
    # These fields are added here so that they follow the means in a label.
    fields: dict[str, Any] = {
        name: (Annotated[Whole, Field(ge=least, le=MAX_HORIZON)], left_out_at(least))
        for name, least in DEFAULT_DELAY_AND_BATCH.items()
    }
    if mixin is Segmented:
        means: Any = get_args(model.model_fields["means"].annotation)[0]
        fields["segments"] = Annotated[tuple[means, ...], Field(min_length=1)], ...
    made: Any = create_model(model.kind, __base__=(mixin, model), __doc__=model.__doc__, **fields)
    made.plain_model = getattr(model, "plain_model", model)
    made._recipe = partial(_mixed_again, recipe_of(mixin), recipe_of(model))
    return made


def _mixed_again(*recipes: Any) -> type[Stochastic]:
    return mixed(*map(class_of, recipes))
