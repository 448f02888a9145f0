"""A user's code as an entry like those of the catalogue."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar

from pydantic import create_model

from regretlab.catalogue.entries import Entry, Instance
from regretlab.catalogue.labels import TABLE
from regretlab.catalogue.policies import PolicyEntry, policy_model
from regretlab.plugins.captured import digest
from regretlab.plugins.compiling import Compiler
from regretlab.plugins.excerpt import POLICY, excerpt
from regretlab.plugins.loading import load
from regretlab.plugins.plugin import Plugin
from regretlab.plugins.python_policy import Interpreter, python_plugin
from regretlab_kernels.policy import Policy

FINGERPRINT = "code"  # the key that marks a plug-in's identity
_SWEEP_KEYS = {"name", "label", "max_horizon", "kind", "ties", TABLE, FINGERPRINT}


def find_plugin(given: Any, folder: Path, form: str | None = None) -> Plugin:
    """Capture "FILE.py:NAME" or an object. It is a policy, unless `form` says what else."""
    variable, given = load(given, folder) if isinstance(given, str) else (None, given)
    variable = None if variable == POLICY else variable
    if not form and hasattr(given, "__python_policy__"):
        return python_plugin(given, variable)
    return Plugin.of(given, variable, form)


def policy_class(given: Any, folder: Path) -> type[PolicyEntry]:
    """The entry for "FILE.py:NAME", a function, a stateful policy or a class."""
    return UserPolicy.model_for(find_plugin(given, folder))


def kept_name(content: bytes) -> str:
    """The file name that a result folder gives an excerpt."""
    return f"plug-in-{digest(content)[:16]}.py"


def refuse_reserved_names(plugin: Plugin, model: Any, *others: str) -> None:
    """Its parameters will be fields beside those of this model."""
    reserved = {*dir(model), *model.__class_vars__, *model.model_fields, *_SWEEP_KEYS, *others}
    for name in plugin.parameters:
        if name in reserved or name.startswith(("_", "model_")):
            functions = [each for each in plugin.functions.values() if name in each.defaults]
            place = [*functions, *plugin.functions.values()][0].place()
            raise place.fault(f"a parameter cannot be named {name}; rename it, such as my_{name}")


def as_users_code(
    model: Any, compiler: Any, make: Any, key: str = FINGERPRINT, **fields: Any
) -> Any:
    """The model with a fingerprint under this key, a copy for the folder, and errors by line.

    An instance gains these several times if its kind and its options are all plug-ins.
    `make(plugin)` must give the same class again, after pickling.
    """
    plugin, content = compiler.plugin, excerpt(compiler.plugin).encode()

    class UsersCode(model):
        is_users_code: ClassVar[bool] = True

        @property
        def kernel(self) -> str:
            return f"{super().kernel} {compiler.key}"

        @property
        def notice(self) -> str | None:
            return compiler.notice or super().notice

        def identity(self) -> dict[str, Any]:
            # JSON has no infinity. Only a default can be one, and defaults are in the fingerprint.
            given = super().identity().items()
            finite = {k: v for k, v in given if not isinstance(v, float) or math.isfinite(v)}
            return finite | {key: plugin.fingerprint}

        def seeding(self) -> dict[str, Any]:
            """The fingerprint is left out, so that rows do not depend on the version of Python."""
            return {name: value for name, value in super().seeding().items() if name != key}

        def attachments(self) -> dict[str, Any]:
            return super().attachments() | {kept_name(content): content}

        @contextmanager
        def explaining_faults(self) -> Iterator[None]:
            values = {name: getattr(self, name) for name in plugin.parameters}
            with super().explaining_faults(), compiler.explaining_faults(values):
                yield

    made = create_model(model.__name__, __base__=UsersCode, __doc__=model.__doc__, **fields)
    made._recipe = partial(make, plugin)
    return made


class UserEntry(Entry):
    """A policy or an instance kind that is a plug-in."""

    _compiler: ClassVar[Any]  # a Compiler or an Interpreter

    @classmethod
    @cache
    def definition(cls) -> str:
        functions = cls._compiler.plugin.functions.values()
        return "\n\n".join(each.source or "(no source)" for each in functions)


class UserPolicy(UserEntry, PolicyEntry):
    @classmethod
    def model_for(cls, plugin: Plugin) -> type["UserPolicy"]:
        of_a_class = [*dir(Policy), *Policy.__annotations__] if plugin.form == "class" else []
        refuse_reserved_names(plugin, cls, *of_a_class)
        compiler = Interpreter(plugin) if plugin.live else Compiler(plugin)
        model = policy_model(compiler.policy(), cls)
        model._compiler = compiler
        return as_users_code(model, compiler, cls.model_for)

    @property
    def kernel(self) -> str:
        """The policy's name is no part of it, so renaming one compiles nothing."""
        return "plug-in"

    @property
    def one_run_at_a_time(self) -> bool:
        """After restarts, each run has a t of its own."""
        needs_plain_t = "restart" in self.forgetting and not self._compiler.takes_varying_t
        return self.declared.one_run_at_a_time or needs_plain_t

    def leap_obstacle(self, instance: Instance) -> str | None:
        if not self._compiler.plugin.is_formula:
            return f"{self.name} has its own state, so it plays every round"
        return super().leap_obstacle(instance) or self.notice
