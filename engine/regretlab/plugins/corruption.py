"""A user's function as the `corruption` of a stochastic instance."""

from pathlib import Path
from typing import Any

from regretlab.catalogue.changing import Corrupted
from regretlab.catalogue.corruption import corrupting
from regretlab.plugins.compiling import Compiler
from regretlab.plugins.option import find_function, users_option


def users_corruption(given: Any, folder: Path, model: type) -> type[Corrupted]:
    """The option for "FILE.py:NAME" or a function, to be mixed into this model."""
    return users_option(_mixin, find_function(given, folder, "corruption", model, Corrupted))


def _mixin(compiler: Compiler) -> type[Corrupted]:
    formula = compiler.formula()
    made = corrupting(formula.adapted({}))
    made.one_run_at_a_time = formula.one_run_at_a_time
    return made
