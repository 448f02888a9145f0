"""A user's code as an entry like those of the catalogue."""

import math
from collections.abc import Set
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

from regretlab.catalogue.entries import Entry, Instance
from regretlab.catalogue.labels import TABLE
from regretlab.catalogue.policies import PolicyEntry, policy_model
from regretlab.plugins.capture import digest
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


def refuse_reserved_names(plugin: Plugin, reserved: Set[str]) -> None:
    for name in plugin.parameters:
        if name in reserved or name in _SWEEP_KEYS or name.startswith(("_", "model_")):
            functions = [each for each in plugin.functions.values() if name in each.defaults]
            place = [*functions, *plugin.functions.values()][0].place()
            raise place.fault(f"a parameter cannot be named {name}; rename it, such as my_{name}")


class UserCode(Entry):
    """What an entry gains from being the user's: a fingerprint, a copy, and errors by line."""

    _compiler: ClassVar[Any]  # a Compiler or an Interpreter
    _excerpt: ClassVar[bytes]

    @classmethod
    def model_for(cls, plugin: Plugin) -> type[Self]:
        raise NotImplementedError

    @classmethod
    def with_compiler(cls, compiler: Compiler | Interpreter) -> type[Self]:
        cls._compiler, cls._excerpt = compiler, excerpt(compiler.plugin).encode()
        return cls

    @classmethod
    @cache
    def definition(cls) -> str:
        functions = cls._compiler.plugin.functions.values()
        return "\n\n".join(each.source or "(no source)" for each in functions)

    @property
    def kernel(self) -> str:
        return self._compiler.key

    @property
    def notice(self) -> str | None:
        return self._compiler.notice

    def identity(self) -> dict[str, Any]:
        # JSON has no infinity. Only a default can be one, and defaults are in the fingerprint.
        given = super().identity().items()
        finite = {k: v for k, v in given if not isinstance(v, float) or math.isfinite(v)}
        return finite | {FINGERPRINT: self._compiler.plugin.fingerprint}

    def seeding(self) -> dict[str, Any]:
        """The fingerprint is left out, because rows should not depend on the version of Python."""
        return {key: value for key, value in super().seeding().items() if key != FINGERPRINT}

    def attachments(self) -> dict[str, Any]:
        return {kept_name(self._excerpt): self._excerpt}

    def explaining_faults(self) -> AbstractContextManager[None]:
        values = {name: getattr(self, name) for name in self._compiler.plugin.parameters}
        return self._compiler.explaining_faults(values)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (type(self).__base__, self._compiler.plugin, dict(self))


class UserPolicy(UserCode, PolicyEntry):
    @classmethod
    def model_for(cls, plugin: Plugin) -> type["UserPolicy"]:
        of_a_class = {*dir(Policy), *Policy.__annotations__} if plugin.form == "class" else set()
        refuse_reserved_names(plugin, {*dir(cls), *cls.__class_vars__, *of_a_class})
        compiler = Interpreter(plugin) if plugin.live else Compiler(plugin)
        return policy_model(compiler.policy(), cls).with_compiler(compiler)

    @property
    def one_run_at_a_time(self) -> bool:
        """After restarts, each run has a t of its own."""
        needs_plain_t = "restart" in self.forgetting and not self._compiler.takes_varying_t
        return self.declared.one_run_at_a_time or needs_plain_t

    def leap_obstacle(self, instance: Instance) -> str | None:
        if not self._compiler.plugin.is_formula:
            return f"{self.name} has its own state, so it plays every round"
        return super().leap_obstacle(instance) or self.notice


def _restored(base: type[UserCode], plugin: Plugin, values: dict[str, Any]) -> UserCode:
    return base.model_for(plugin).model_construct(**values)
