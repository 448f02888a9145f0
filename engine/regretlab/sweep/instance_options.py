"""The model of an instance whose item may have options, such as changing means or a delay."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from regretlab.catalogue.changing import MIXINS, OPTIONS, mixed
from regretlab.catalogue.entries import Instance
from regretlab.catalogue.stochastic_instances import Stochastic
from regretlab.errors import RegretlabError


def model_for(
    model: type[Instance], given: Mapping[str, Any], place: str, folder: Path
) -> type[Instance]:
    for option in OPTIONS:
        is_known = option in model.model_fields or option in model.derived_fields
        if given.get(option) is not None and not is_known:
            try:
                model = mixed(_mixin(option, given[option], model, folder), model)
            except RegretlabError as error:
                raise RegretlabError(f"{place}.{option}: {error}") from None
    return model


def is_function(value: Any) -> bool:
    """Whether it is a function or "FILE.py:NAME"."""
    if isinstance(value, str):
        return ".py:" in value or value.endswith(".py")
    return callable(value)


def _mixin(option: str, value: Any, model: type[Instance], folder: Path) -> Any:
    if not issubclass(model, Stochastic):
        raise RegretlabError(
            f"it is an option of stochastic arms, such as bernoulli, and not of {model.kind}; "
            "remove it"
        )
    if option == "breaks":  # With segments, it would already be a field of the model.
        raise RegretlabError("it goes with segments; give those, or remove it")
    if isinstance(value, list | tuple) and value and is_function(value[0]):
        raise RegretlabError("functions are not swept; give each an instance")
    make = TAKING_FUNCTIONS.get(option)
    return make(value, folder, model) if make else MIXINS[option]


def _schedule(value: Any, folder: Path, model: type[Stochastic]) -> Any:
    from regretlab.catalogue.means_table import Tabled
    from regretlab.plugins.schedule import users_schedule

    return users_schedule(value, folder, model) if is_function(value) else Tabled


def _corruption(value: Any, folder: Path, model: type[Stochastic]) -> Any:
    from regretlab.catalogue.corruption import named_corruption
    from regretlab.plugins.corruption import users_corruption

    return users_corruption(value, folder, model) if is_function(value) else named_corruption(value)


# These options can be a user's function, so their class depends on their value.
TAKING_FUNCTIONS = {"schedule": _schedule, "corruption": _corruption}
