"""The ways to give horizons: one number, a list, or a geometric or evenly spaced sequence."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from regretlab.common.checks import plain, refuse_unknown, validated
from regretlab.errors import RegretlabError
from regretlab.sweep.limits import MAX_HORIZONS
from regretlab_kernels.parameters import MAX_HORIZON, Parameters, Whole

Horizon = Annotated[Whole, Field(ge=1, le=MAX_HORIZON)]


class _One(Parameters):
    horizons: Horizon


class _Several(Parameters):
    horizons: Annotated[tuple[Horizon, ...], Field(min_length=1)]


class _Sequence(Parameters):
    start: Horizon = Field(alias="from")
    to: Horizon
    per_decade: Annotated[Whole, Field(ge=1, le=MAX_HORIZONS)] = 1
    step: Horizon | None = None

    def values(self) -> list[int]:
        if self.to < self.start:
            raise RegretlabError(
                f"horizons: from = {self.start} is above to = {self.to}; swap them"
            )
        if self.step:
            if "per_decade" in self.model_fields_set:
                raise RegretlabError("horizons: step and per_decade both space them; remove one")
            evenly = range(self.start, self.to, self.step)
            _refuse_too_many(len(evenly) + 1)
            return [*evenly, self.to]
        count = math.ceil(math.log10(self.to / self.start) * self.per_decade)
        steps = (divmod(step, self.per_decade) for step in range(count))
        # Whole decades are multiplied as integers, so that they come out exact.
        values = (
            round(self.start * 10**tens * 10 ** (rest / self.per_decade)) for tens, rest in steps
        )
        return [*(value for value in values if value < self.to), self.to]


def horizons_of(given: Any) -> tuple[int, ...]:
    """The horizons in ascending order, without repeats."""
    if isinstance(given, Mapping):
        refuse_unknown(given, ("from", "to", "per_decade", "step"), "horizons")
        given = sorted(set(validated(_Sequence, plain(given, "horizons"), "horizons").values()))
    if not isinstance(given := plain(given, "horizons"), list):
        return (validated(_One, {"horizons": given}, "").horizons,)
    _refuse_too_many(len(given))
    return tuple(sorted(set(validated(_Several, {"horizons": list(given)}, "").horizons)))


def _refuse_too_many(count: int) -> None:
    if count > MAX_HORIZONS:
        raise RegretlabError(
            f"horizons: {count:,} are more than the limit of {MAX_HORIZONS:,}; give fewer"
        )
