"""A user's function as an option of a stochastic instance."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from regretlab.catalogue.changing import OPTIONS, Corrupted
from regretlab.catalogue.corruption import corrupting
from regretlab.plugins.compiling import Compiler
from regretlab.plugins.entry import as_users_code, find_plugin, refuse_reserved_names
from regretlab.plugins.plugin import Plugin
from regretlab.plugins.schedule import Scheduled, scheduled


def users_option(option: str, given: Any, folder: Path, model: type) -> Any:
    """The option's class for "FILE.py:NAME" or a function, to be mixed into this model."""
    form, base, make_mixin = _OPTIONS[option]
    plugin = find_plugin(given, folder, form)
    for each in (model, base):  # The function's parameters will be fields beside theirs.
        refuse_reserved_names(plugin, each, *OPTIONS)
    return _mixin(make_mixin, plugin)


def fingerprint_key(option: str) -> str:
    return f"{option}_code"


def _mixin(make_mixin: Callable[[Compiler], Any], plugin: Plugin) -> Any:
    """The class keeps only the function's name, because a function is not pickled."""
    mixin = make_mixin(compiler := Compiler(plugin))
    name = {mixin.option: (Annotated[str, BeforeValidator(lambda _: plugin.name)], ...)}
    make = partial(_mixin, make_mixin)
    return as_users_code(mixin, compiler, make, fingerprint_key(mixin.option), **name)


def _corrupted(compiler: Compiler) -> type[Corrupted]:
    formula = compiler.formula()
    made = corrupting(formula.adapted({}))
    made.one_run_at_a_time = formula.one_run_at_a_time
    return made


# For each option: the decorator of its function, its base class, and what makes its own class.
_OPTIONS = {
    "schedule": ("mean_schedule", Scheduled, scheduled),
    "corruption": ("corruption", Corrupted, _corrupted),
}
