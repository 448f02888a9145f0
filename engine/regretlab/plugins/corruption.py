"""A user's function as the `corruption` of a stochastic instance."""

from functools import partial
from pathlib import Path
from typing import Any

from regretlab.catalogue.changing import Corrupted
from regretlab.catalogue.corruption import corrupting
from regretlab.plugins.compiling import Compiler
from regretlab.plugins.option import as_users_code, find_function
from regretlab.plugins.plugin import Plugin


def users_corruption(given: Any, folder: Path, model: type) -> type[Corrupted]:
    """The option for "FILE.py:NAME" or a function, to be mixed into this model."""
    return _mixin(find_function(given, folder, "corruption", model, Corrupted))


def _mixin(plugin: Plugin) -> type[Corrupted]:
    compiler = Compiler(plugin)
    formula = compiler.formula()
    made = as_users_code(corrupting(formula.adapted({})), compiler)
    made.one_run_at_a_time = formula.one_run_at_a_time
    made.recipe = partial(_mixin, plugin)
    return made
