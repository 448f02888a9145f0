"""An entry is an instance or a policy with its parameters set, as a sweep names it."""

import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from regretlab_kernels.parameters import GameName, Parameters

if TYPE_CHECKING:
    import numpy as np

    from regretlab_kernels.environment import Environment
    from regretlab_kernels.family import RewardFamily


class Entry(Parameters):
    """Its fields are the parameters, and the first paragraph of its docstring is its definition."""

    game: ClassVar[GameName]
    derived_fields: ClassVar[tuple[str, ...]] = ()  # A sweep cannot set these.
    version: ClassVar[int] = 1  # This is raised whenever the entry's seeded rows change.
    is_users_code: ClassVar[bool] = False
    # A class that is made at run time cannot be pickled, so it has a call that makes it again.
    _recipe: ClassVar[Callable[[], Any]]

    @classmethod
    @cache
    def definition(cls) -> str:
        return " ".join((inspect.getdoc(cls) or "").partition("\n\n")[0].split())

    @classmethod
    def settable_fields(cls) -> dict[str, Any]:
        return {
            name: each for name, each in cls.model_fields.items() if name not in cls.derived_fields
        }

    @property
    def kernel(self) -> str:
        """Entries with the same value here are played by the same compiled code."""
        raise NotImplementedError

    @property
    def tuned(self) -> bool:
        """Whether it depends on the horizon, so that each horizon needs a run of its own."""
        return False

    @property
    def notice(self) -> str | None:
        """What its user should know before it plays, such as that it will be slow."""
        return None

    def explaining_faults(self) -> AbstractContextManager[None]:
        """Wraps each call of a kernel, to turn an error in a user's code into a message."""
        return nullcontext()

    def identity(self) -> dict[str, Any]:
        """All that fixes the meaning of its rows, as JSON. Labels are no part of it."""
        return self.model_dump(mode="json")

    def seeding(self) -> dict[str, Any]:
        """The part of its identity that names its random streams."""
        return self.identity()

    def attachments(self) -> dict[str, Any]:
        """The user's files that a result folder keeps, by name."""
        return {}

    def __reduce__(self) -> tuple[Any, ...]:
        values = {name: getattr(self, name) for name in type(self).model_fields}
        return constructed, (recipe_of(type(self)), values, self.__pydantic_private__)


def recipe_of(model: type) -> Any:
    """What stands for the class in a pickle: its own recipe, or else the class itself."""
    return vars(model).get("_recipe", model)


def class_of(recipe: Any) -> Any:
    return recipe if isinstance(recipe, type) else recipe()


def constructed(recipe: Any, values: dict[str, Any], private: Any) -> Any:
    """An entry from values that were checked before. A table that was read is in `private`."""
    entry = class_of(recipe).model_construct(**values)
    object.__setattr__(entry, "__pydantic_private__", private)
    return entry


def left_out_at(default: Any) -> Any:
    """A field that an identity omits at its default, so that adding it changes no stored cell."""
    return Field(default, exclude_if=lambda value: value == default)


def fields_of(parameters: Sequence[Any]) -> dict[str, Any]:
    """The definitions of declared parameters, for `create_model`."""
    return {
        each.name: (each.annotation, left_out_at(None))
        if each.default is None
        else each.field_definition()
        for each in parameters
    }


class Instance(Entry):
    kind: ClassVar[str]
    environment_class: ClassVar["type[Environment]"]
    scripted: ClassVar[bool] = False  # It draws nothing, so only the policy makes runs differ.
    means_move: ClassVar[bool] = False  # Its arms are stochastic, and their means change.
    is_corrupted: ClassVar[bool] = False  # The policy is told other rewards than the arms pay.
    one_run_at_a_time: ClassVar[bool] = False

    @property
    def size(self) -> int:
        """K arms, or N experts."""
        raise NotImplementedError

    @property
    def environment(self) -> "type[Environment]":
        return self.environment_class

    def environment_values(self, horizon: int) -> dict[str, Any]:
        """The environment's parameters, by name."""
        return dict(self)

    @property
    def family(self) -> "RewardFamily":
        """The family of its rewards. Policies treat an adversary's rewards as Bernoulli."""
        return families()["bernoulli"]()

    @property
    def kernel(self) -> str:
        return f"{self.kind} {self.environment.__name__}"

    @property
    def scale(self) -> float:
        """About the standard deviation of a reward."""
        return 0.5

    @property
    def last_round(self) -> int | None:
        """Where the instance runs out, as a table does. It is then the default horizon."""
        return None

    def means_at(self, horizon: int) -> Sequence[float] | None:
        """The arms' means, if they are the same in every run and round."""
        return None

    @property
    def has_random_means(self) -> bool:
        """Whether each run draws its own means, and keeps them."""
        return False

    @property
    def feature_count(self) -> int:
        """The length of an action, or 0 if the arms have no features."""
        return 0

    @property
    def is_contextual(self) -> bool:
        """Whether each round has new actions."""
        return False

    def breaks_at(self, horizon: int) -> tuple[int, ...]:
        """The rounds after which the means jump."""
        return ()

    @property
    def lateness(self) -> dict[str, int]:
        """Its `delay` and `batch`, unless every reward is told at once."""
        return {}

    @property
    def alters_feedback(self) -> bool:
        return self.is_corrupted or bool(self.lateness)

    @property
    def leap_obstacle(self) -> str | None:
        """Why no policy can leap on it."""
        return None

    @property
    def puts_best_arm_first(self) -> bool:
        """Whether arm 0 is the best, although the user did not choose an order."""
        return False

    def with_best_arm_at(self, values: dict[str, Any], places: "np.ndarray") -> dict[str, Any]:
        """The environment's values, if in each run arm 0 changes places with the given arm."""
        raise NotImplementedError

    @classmethod
    def replayed(cls, settings: Mapping[str, Any], attachment: str) -> dict[str, Any]:
        """The keys that play a stored instance again, from its copy in the result folder."""
        raise NotImplementedError

    def refusal(self, horizons: Sequence[int]) -> str | None:
        """Why it cannot be played to these horizons, with the remedy."""
        return None

    def identity(self) -> dict[str, Any]:
        return {"kind": self.kind, **super().identity()}


@cache
def families() -> "dict[str, type[RewardFamily]]":
    from regretlab_kernels.family import RewardFamily

    return {family.name: family for family in built_in("families", RewardFamily)}


def built_in(package: str, base: type) -> Iterator[Any]:
    """The named subclasses that a package of the kernels defines, as classes or as formulas."""
    parent = import_module(f"regretlab_kernels.{package}")
    for module in pkgutil.iter_modules(parent.__path__, f"{parent.__name__}."):
        for value in vars(import_module(module.name)).values():
            declared = getattr(value, "policy", value)
            named = isinstance(declared, type) and "name" in vars(declared)
            if named and issubclass(declared, base) and value.__module__ == module.name:
                yield declared
