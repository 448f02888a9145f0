"""A user's function as an option of a stochastic instance."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from regretlab.catalogue.changing import OPTIONS
from regretlab.plugins.compiling import Compiler
from regretlab.plugins.entry import as_users_code, find_plugin, refuse_reserved_names
from regretlab.plugins.plugin import Plugin


def find_function(given: Any, folder: Path, form: str, *models: Any) -> Plugin:
    """Capture a function whose parameters will be fields beside those of these models."""
    plugin = find_plugin(given, folder, form)
    for model in models:
        refuse_reserved_names(plugin, model, *OPTIONS)
    return plugin


def fingerprint_key(option: str) -> str:
    return f"{option}_code"


def users_option(make_mixin: Callable[[Compiler], Any], plugin: Plugin) -> Any:
    """The option's class. It keeps only the function's name, because a function is not pickled."""
    mixin = make_mixin(compiler := Compiler(plugin))
    name = {mixin.option: (Annotated[str, BeforeValidator(lambda _: plugin.name)], ...)}
    made = as_users_code(mixin, compiler, fingerprint_key(mixin.option), **name)
    made.recipe = partial(users_option, make_mixin, plugin)
    return made
