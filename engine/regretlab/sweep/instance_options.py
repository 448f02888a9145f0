"""The model of an instance whose item may have options, such as changing means or a delay."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from regretlab.catalogue.changing import MIXINS, OPTIONS, mixed
from regretlab.catalogue.entries import Instance
from regretlab.catalogue.stochastic_instances import Stochastic
from regretlab.common.checks import placed
from regretlab.errors import RegretlabError

TAKING_FUNCTIONS = ("schedule", "corruption")  # These options can be a user's function.


def model_for(
    model: type[Instance], given: Mapping[str, Any], place: str, folder: Path
) -> type[Instance]:
    for option in OPTIONS:
        is_known = option in model.model_fields or option in model.derived_fields
        if given.get(option) is not None and not is_known:
            with placed(f"{place}.{option}"):
                model = mixed(_mixin(option, given[option], model, folder), model)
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
    if option in TAKING_FUNCTIONS and is_function(value):
        from regretlab.plugins.option import users_option

        return users_option(option, value, folder, model)
    if option == "schedule":
        from regretlab.catalogue.means_table import Tabled

        return Tabled
    if option == "corruption":
        from regretlab.catalogue.corruption import named_corruption

        return named_corruption(value)
    return MIXINS[option]
