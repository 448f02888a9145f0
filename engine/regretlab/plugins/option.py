"""A user's function as an option of a stochastic instance.

The instance's kind and its other options can be plug-ins too, so each function has a fingerprint
and a copy of its own.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, create_model

from regretlab.catalogue.changing import OPTIONS
from regretlab.plugins.compiling import Compiler
from regretlab.plugins.entry import find_plugin, kept_name, refuse_reserved_names
from regretlab.plugins.excerpt import excerpt
from regretlab.plugins.plugin import Plugin


def find_function(given: Any, folder: Path, form: str, *models: Any) -> Plugin:
    """Capture a function whose parameters will be fields beside those of these models."""
    plugin = find_plugin(given, folder, form)
    for model in models:
        refuse_reserved_names(
            plugin, {*dir(model), *model.__class_vars__, *model.model_fields, *OPTIONS}
        )
    return plugin


def fingerprint_key(option: str) -> str:
    return f"{option}_code"


def as_users_code(mixin: Any, compiler: Compiler) -> Any:
    """The option's class, with a fingerprint, a copy for the folder, and errors by line."""
    plugin, key = compiler.plugin, fingerprint_key(mixin.option)

    class UsersOption(mixin):
        @property
        def kernel(self) -> str:
            return f"{super().kernel} {compiler.key}"

        @property
        def notice(self) -> str | None:
            return compiler.notice or super().notice

        def identity(self) -> dict[str, Any]:
            # JSON has no infinity. Only a default can be one, and defaults are in the fingerprint.
            finite = {k: v for k, v in super().identity().items() if v not in (math.inf, -math.inf)}
            return finite | {key: plugin.fingerprint}

        def seeding(self) -> dict[str, Any]:
            """As for any plug-in, the fingerprint is left out."""
            return {name: value for name, value in super().seeding().items() if name != key}

        def attachments(self) -> dict[str, Any]:
            content = excerpt(plugin).encode()
            return super().attachments() | {kept_name(content): content}

        @contextmanager
        def explaining_faults(self) -> Iterator[None]:
            settings = {name: getattr(self, name) for name in plugin.parameters}
            with super().explaining_faults(), compiler.explaining_faults(settings):
                yield

    # The entry keeps only the function's name, because the function itself is not pickled.
    field: Any = {mixin.option: (Annotated[str, BeforeValidator(lambda _: plugin.name)], ...)}
    return create_model(mixin.__name__, __base__=UsersOption, **field)
