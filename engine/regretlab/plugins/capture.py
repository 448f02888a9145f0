"""Capturing a user's function or class, by following each name that its bytecode reads."""

import ast
import builtins
import dis
import gc
import inspect
import marshal
import random
import sys
from collections.abc import Iterator, Sequence
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from regretlab.errors import RegretlabError
from regretlab.plugins.bytecode import references
from regretlab.plugins.captured import (
    Call,
    Captured,
    CapturedClass,
    LibraryName,
    Namespace,
    Place,
    Record,
    meaning,
)
from regretlab.plugins.loading import is_installed, is_library
from regretlab.plugins.sources import lines_of, verified_class, verified_source

WAY_OUT = "A policy can also be plain Python, which is never compiled: see regretlab.python_policy."
_UNSEEDED = ("random", "numpy.random", "secrets", "time")
_NEEDS_RNG = "does not follow the sweep's seed; ask for the argument `rng`, and draw from that"
_PLAIN = (bool, int, float, complex, str, bytes, type(None))
# Numba's types, ufuncs and NumPy's global generator do not say which module holds them.
_OTHER_HOMES = ("numba", "numpy", "numpy.random.mtrand", "scipy.special")
_UNDER_WAY = ...  # It stands for a value inside itself, as in a recursive function.


def python_function(value: Any) -> FunctionType | None:
    """The function itself, also from under `numba.njit` or `numba.vectorize`."""
    if type(value).__module__.startswith("numba."):
        value = getattr(getattr(value, "_dispatcher", value), "py_func", None)
    return value if isinstance(value, FunctionType) else None


class _Unusable(Exception): ...


class Capturer:
    """Code that is to be `compiled` can use only some values. Plain Python can use any."""

    def __init__(self, *, compiled: bool) -> None:
        self._compiled, self._is_library = compiled, is_library if compiled else is_installed
        self._seen: dict[int, tuple[Any, Any]] = {}  # Holding each value keeps its id unique.

    def capture(self, code: FunctionType | type) -> Captured:
        """Unlike a value that it reads, it is copied even if it belongs to a library."""
        self._seen[id(code)] = code, _UNDER_WAY
        try:
            made = self._class(code) if isinstance(code, type) else self._function(code)
        except _Unusable as problem:
            raise RegretlabError(f"a member of {code.__name__} {problem}") from None
        self._seen[id(code)] = code, made
        return made

    def _function(self, function: FunctionType) -> Captured:
        code = function.__code__
        last = max(line or 0 for _, line in dis.findlinestarts(code))
        text = lines_of(function)
        numbers = range(code.co_firstlineno, min(last, len(text)) + 1)
        source = verified_source(code, text)
        lines = {number: text[number - 1].strip() for number in numbers if source}
        made = Captured(marshal.dumps(code), source, lines)
        for name, each in inspect.signature(function, follow_wrapped=False).parameters.items():
            if each.default is not each.empty:
                self._keep(made.defaults, {name: each.default}, [name], made.place())
        known = vars(builtins) | function.__globals__ | _closure(function)
        for path, line in references(code):
            self._keep(made.names, known, path, made.place(line))
        return made

    def _class(self, cls: type) -> CapturedClass:
        members = self._members(cls) | {"__bases__": self._value(cls.__bases__)}
        methods = list(filter(inspect.isfunction, vars(cls).values()))
        # A class does not say where it was written, so look beside the functions found so far.
        others = filter(inspect.isfunction, (each for each, _ in reversed(self._seen.values())))
        for function in [*methods, *others]:
            if found := verified_class(cls.__name__, methods, function):
                break
        else:
            code = compile("", "<no source>", "exec").replace(co_name=cls.__name__)
            return CapturedClass(marshal.dumps(code), None, {}, members)
        node, code = found
        lines = {node.lineno: f"class {cls.__name__}:"}
        made = CapturedClass(marshal.dumps(code), ast.unparse(node), lines, members)
        known = vars(builtins) | function.__globals__
        known |= {name: each for method in methods for name, each in _closure(method).items()}
        for path, line in references(code):
            if not path[0].startswith("__"):
                self._keep(made.names, known, path, made.place(line))
        return made

    def _members(self, owner: Any) -> dict[str, Any]:
        members = vars(owner).items()
        return {k: self._value(v) for k, v in members if callable(v) or not k.startswith("__")}

    def _keep(self, into: dict[str, Any], known: Any, path: Sequence[str], place: Place) -> None:
        """Follow a dotted name through modules, and in compiled code through plain objects too."""
        if path[0] not in known and self._compiled:
            raise place.fault(f"{path[0]} is not defined; import or define it")
        name, value, length, library = path[0], known.get(path[0], _UNDER_WAY), 1, None
        try:
            while length < len(path) and self._is_followed(value, library):
                is_module = isinstance(value, ModuleType)
                library = value.__name__ if is_module and self._is_library(value.__name__) else None
                self._refuse_unseeded(library)
                into = into.setdefault(name, Namespace(library)).members
                name, length = path[length], length + 1
                if not hasattr(value, name) and self._compiled:
                    dotted = ".".join(path[:length])
                    raise place.fault(f"{dotted} does not exist; check its spelling")
                value = getattr(value, name, _UNDER_WAY)
            if library and not isinstance(value, (*_PLAIN, ModuleType)):
                into[name] = LibraryName(library, name)
            elif value is not _UNDER_WAY and (captured := self._value(value)) is not _UNDER_WAY:
                into[name] = captured
        except _Unusable as problem:
            advice = WAY_OUT if self._compiled else None
            raise place.fault(f"{'.'.join(path[:length])} {problem}", advice) from None

    def _is_followed(self, value: Any, library: str | None) -> bool:
        data = isinstance(value, (np.ndarray, np.generic, np.ufunc, list, dict, *_PLAIN))
        tuples = type(value) is tuple or _is_record(value) or _is_record(type(value))
        is_plain_object = not (data or tuples or library or python_function(value))
        return isinstance(value, ModuleType) or (self._compiled and is_plain_object)

    def _value(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if id(value) not in self._seen:
            self._seen[id(value)] = value, _UNDER_WAY
            self._seen[id(value)] = value, self._simple_value(value)
        if self._compiled and self._seen[id(value)][1] is _UNDER_WAY:
            raise _Unusable("calls itself; write the recursion as a loop")
        return self._seen[id(value)][1]

    def _simple_value(self, value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
            return np.array(value, order="C") if isinstance(value, np.ndarray) else value
        kind: Any = value if isinstance(value, type) else type(value)
        # A named tuple that is written as a class can have methods, which plain Python may call.
        is_generated = kind.__base__ is tuple and "__annotations__" not in vars(kind)
        if _is_record(kind) and (self._compiled or is_generated):
            defaults = self._value(tuple(kind._field_defaults.values()))
            values = None if value is kind else self._value(tuple(value))
            return Record(kind.__name__, kind._fields, defaults, values)
        if type(value) is tuple or (self._compiled and isinstance(value, tuple | list | range)):
            return tuple(map(self._value, value))
        owner = getattr(value, "__self__", None)
        module = getattr(value, "__module__", None) or type(owner).__module__
        self._refuse_unseeded(module)
        if named := self._library_name(value, module):
            return named
        if function := python_function(value):
            return self._function(function)
        if self._compiled:
            raise _Unusable(
                f"is a {type(value).__name__}, which compiled code cannot use; make it a number, a "
                "tuple, an array or a plain function"
            )
        return self._object(value)

    def _object(self, value: Any) -> Any:
        if type(value) in (list, dict, set, frozenset):
            items = tuple(map(self._value, value.items() if type(value) is dict else value))
            if isinstance(value, set | frozenset):
                items = tuple(sorted(items, key=lambda item: repr(meaning(item))))
            return Call(self._value(type(value)), (items,))
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, ModuleType):
            installed = is_installed(value.__name__)
            return Namespace(value.__name__) if installed else Namespace(None, self._members(value))
        if isinstance(value, np.random.BitGenerator | random.Random):
            raise _Unusable(_NEEDS_RNG)
        if hasattr(value, "__wrapped__"):  # as from functools.cache
            return self._value(value.__wrapped__)
        try:
            recipe = [tuple(p) if isinstance(p, Iterator) else p for p in value.__reduce_ex__(4)]
        except Exception:  # What cannot be pickled, such as a property, is known by its functions.
            functions = tuple(filter(inspect.isfunction, gc.get_referents(value)))
            return Call(self._value(type(value)), self._value(functions))
        return Call(LibraryName("copy", "_reconstruct"), self._value((None, None, *recipe)))

    def _library_name(self, value: Any, own_module: Any) -> LibraryName | None:
        """The name under which a library holds this very object."""
        for module in (own_module, type(value).__module__, *_OTHER_HOMES):
            if isinstance(module, str) and module in sys.modules and self._is_library(module):
                members = vars(sys.modules[module]).items()
                for name in (name for name, each in members if each is value and name != "_"):
                    is_ours = module.startswith("regretlab") and hasattr(value, "__name__")
                    return LibraryName.of(value) if is_ours else LibraryName(module, name)
        return None

    def _refuse_unseeded(self, module: str | None) -> None:
        """Numba has global generators of its own, which no run can seed."""
        if self._compiled and any(f"{module}.".startswith(f"{name}.") for name in _UNSEEDED):
            raise _Unusable(_NEEDS_RNG)


def _closure(function: FunctionType) -> dict[str, Any]:
    try:
        return dict(inspect.getclosurevars(function).nonlocals)
    except ValueError:  # a variable that has no value yet
        return {}


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")
