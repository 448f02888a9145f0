"""Stochastic instances that tell the policy other rewards than those that the arms pay."""

import inspect
from collections.abc import Callable
from functools import cache, partial
from typing import Any, Literal

from pydantic import create_model

from regretlab.catalogue.changing import Corrupted
from regretlab.catalogue.entries import fields_of
from regretlab.common.messages import brief, suggestion
from regretlab.errors import RegretlabError
from regretlab_kernels.declarations import Parameter
from regretlab_kernels.feedback.corrupted import ARGUMENTS, BUILT_IN


def named_corruption(name: Any) -> type[Corrupted]:
    if isinstance(name, list):
        raise RegretlabError("corruptions are not swept; give each an instance")
    if not isinstance(name, str) or name not in BUILT_IN:
        raise RegretlabError(
            f"{brief(name)} is neither a function nor a built-in corruption; "
            f"{suggestion(name, BUILT_IN)}"
        )
    return _built_in(name)


def corrupting(function: Callable[..., Any], **fields: Any) -> type[Corrupted]:
    """The option with this function, whose parameters become those of the instance."""
    parameters = [
        Parameter(name, name, each.annotation, each.default)
        for name, each in inspect.signature(function).parameters.items()
        if name not in ARGUMENTS
    ]
    made = create_model("Corrupted", __base__=Corrupted, **fields, **fields_of(parameters))
    made.corrupt, made.corruption_parameters = staticmethod(function), parameters
    return made


@cache
def _built_in(name: str) -> type[Corrupted]:
    made = corrupting(BUILT_IN[name], corruption=(Literal[name], ...))
    made._recipe = partial(_built_in, name)
    return made
