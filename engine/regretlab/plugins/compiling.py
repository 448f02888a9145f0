"""From a captured policy to its kernel parts, and from their faults back to the user's lines."""

from collections import namedtuple
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from regretlab.plugins.bytecode import layout
from regretlab.plugins.capture import Borrowed, Captured, Namespace, Place, Record, digest
from regretlab.plugins.plugin import Plugin
from regretlab.plugins.remedies import CARET, remedy
from regretlab_kernels.machine import jitable
from regretlab_kernels.machine.plugins import calls
from regretlab_kernels.machine.plugins.aliases import numpy_where
from regretlab_kernels.machine.plugins.foreign import (
    Uncompilable,
    guarded,
    last_failure,
    remembered,
)
from regretlab_kernels.policies import plugged
from regretlab_kernels.policies.index import NanIndex

_SOURCE = digest(*(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
_built: dict[str, tuple[FunctionType, ...]] = {}


class Obstacle(NamedTuple):
    place: Place
    reason: str


class Compiler:
    """Numba sees fresh copies of the functions, so the user's own are never registered.

    The copies have made-up file names and start at line 1. What is compiled can therefore be used
    again after the functions have moved, and faults are placed where they stand today.
    """

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        captured = [part for part in plugin.parts if isinstance(part, Captured)]
        lines = [(each.fingerprint, layout(each.code)) for each in captured]
        self.key = digest(_SOURCE, plugin.fingerprint, list(plugin.parameters), lines)
        self._files = {f"<plug-in {self.key} {n}>": each for n, each in enumerate(captured)}
        self._obstacles: dict[str, Obstacle | None] = {}
        self._copies: dict[int, Any] = {}

    @cached_property
    def casts(self) -> dict[str, str]:
        """Numbers are floats, unless the code compiles only if the whole ones are ints."""
        defaults = self._plugin.parameters
        flags = {name: "bool" for name, value in defaults.items() if isinstance(value, bool)}
        whole = [name for name, value in defaults.items() if type(value) is int]
        whole += sorted(self._plugin.wanted & {"arms"}) if self._plugin.is_index else []
        for casts in (flags, flags | dict.fromkeys(whole, "int")):
            if (obstacle := self._tried("floats", casts)) is None:
                return casts
            reason = remedy(obstacle.reason, is_index=self._plugin.is_index) or obstacle.reason
            if reason == CARET:  # with ints c^2 would compile, and be no square
                break
        assert obstacle is not None
        raise obstacle.place.fault(f"{self._plugin.name} cannot be compiled: {reason}")

    def obstacle(self, numbers: str) -> Obstacle | None:
        """What keeps an index from taking "lanes" or "intervals"."""
        if numbers not in self._obstacles:
            self._obstacles[numbers] = self._tried(numbers, self._fastest_casts)
        return self._obstacles[numbers]

    @cached_property
    def _fastest_casts(self) -> dict[str, str]:
        # Shrinking changes the rounding. Without a logarithm, that could part arms that should tie.
        if {"pulls", "t"} <= self._plugin.wanted and "log" in self._plugin.borrowed:
            casts = self.casts | {"pulls": calls.SHRUNK}
            if self._tried("lanes", casts) is None:
                return casts
        return self.casts

    @property
    def shrinks(self) -> bool:
        return self._fastest_casts != self.casts

    @cached_property
    def policy(self) -> Any:
        if not self._plugin.is_index:
            return plugged.stateful(self._plugged(self.casts))
        lone, solves = self.obstacle("lanes") is not None, "kl_upper" in self._plugin.borrowed
        return plugged.index(
            self._plugged(self._fastest_casts), one_at_a_time=lone, uses_kl_upper=solves
        )

    @contextmanager
    def explaining_faults(self, settings: str) -> Iterator[None]:
        name, functions = self._plugin.name + settings, self._plugin.functions
        try:
            yield
        except NanIndex as fault:
            mean, pulls, t = fault.args
            inputs = f"mean = {mean:.15g}, pulls = {pulls:.0f} and t = {t}"
            reason = f"the index of {name} is NaN at {inputs}; look for 0/0, inf − inf, or the "
            raise functions["index"].place().fault(f"{reason}root or log of a negative") from None
        except plugged.NoSuchArm as fault:
            arm, arms, t = fault.args
            reason = f"{name} chose arm {arm} at t = {t}, but the arms are 0 to {arms - 1}"
            raise functions["choose"].place().fault(reason) from None
        except Exception as fault:
            gist = f"{name} raised {type(fault).__name__}: {fault}".partition("\n")[0]
            raise self._place(*last_failure()).fault(gist.rstrip(": ")) from None

    def _tried(self, numbers: str, casts: dict[str, str]) -> Obstacle | None:
        def attempt() -> Any:
            try:
                if self._plugin.is_index:
                    return calls.try_index(self._plugged(casts), numbers)
                return calls.try_stateful(self._plugged(casts))
            except Uncompilable as refusal:
                return refusal.args

        found = remembered(digest(self.key, numbers, casts), attempt)
        return Obstacle(self._place(*found[1:]), found[0]) if found else None

    def _place(self, file: str, line: int | None) -> Place:
        if file not in self._files:
            return next(iter(self._plugin.functions.values())).place()
        function = self._files[file]
        return function.place(line + function.code.co_firstlineno - 1 if line else None)

    def _plugged(self, casts: dict[str, str]) -> calls.Plugged:
        if self.key not in _built:
            _built[self.key] = self._copy(tuple(self._plugin.functions.values()))
        return calls.Plugged(_built[self.key], list(self._plugin.parameters), casts)

    def _copy(self, value: Any) -> Any:
        match value:
            case Captured():
                if id(value) not in self._copies:
                    self._copies[id(value)] = guarded(self._function(value))
                return self._copies[id(value)]
            case Namespace():
                module = ModuleType(value.library or "namespace")
                vars(module).update(self._copy(value.members))
                return module
            case Borrowed():
                found = getattr(import_module(value.module), value.name)
                return numpy_where if found is np.where else found
            case Record():
                if value.values is not None:
                    return _record(value.name, value.fields)(*self._copy(value.values))
                # Numba miscounts the fields of a class that has defaults, so a function has them.
                fields = ", ".join(value.fields)
                known = {"_kind": _record(value.name, value.fields), "__name__": __name__}
                make = eval(f"lambda {fields}: _kind({fields})", known)
                make.__defaults__ = self._copy(value.defaults) or None
                return jitable(make)
            case dict():
                return {name: self._copy(part) for name, part in value.items()}
            case tuple():
                return tuple(map(self._copy, value))
        return value

    def _function(self, captured: Captured) -> FunctionType:
        code, names, arguments = captured.code, self._copy(captured.names), captured.arguments
        file = next(file for file, each in self._files.items() if each is captured)
        code = _moved(code, file, code.co_firstlineno - 1)
        code = code.replace(co_argcount=len(arguments), co_kwonlyargcount=0, co_posonlyargcount=0)
        first = min(map(arguments.index, captured.defaults), default=len(arguments))
        defaults = self._copy(tuple(captured.defaults.get(name) for name in arguments[first:]))
        cells = tuple(CellType(names.get(name)) for name in code.co_freevars)
        copy = FunctionType(code, names | {"__name__": __name__}, None, defaults or None, cells)
        # Kernels from the disk cache share one table of symbols, so no two functions may be alike.
        copy.__qualname__ = f"{code.co_name}_{digest(file)}"
        return copy


def _moved(code: CodeType, file: str, lines_up: int) -> CodeType:
    inner = (_moved(c, file, lines_up) if isinstance(c, CodeType) else c for c in code.co_consts)
    first = code.co_firstlineno - lines_up
    return code.replace(co_filename=file, co_firstlineno=first, co_consts=tuple(inner))


@cache
def _record(name: str, fields: tuple[str, ...]) -> Any:
    return namedtuple(name, fields)
