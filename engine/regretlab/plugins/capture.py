"""A frozen copy of a user's function, with every helper and constant that it can reach.

The copy is what is compiled, fingerprinted and sent to workers, so the three cannot disagree. It
is made from bytecode, since a function's source may be gone, or edited since it was run.
"""

import builtins
import dis
import hashlib
import inspect
import marshal
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

import regretlab
import regretlab_kernels
from regretlab.errors import RegretlabError
from regretlab.plugins.bytecode import outline, references
from regretlab.plugins.sources import lines_of, verified_source

LIBRARIES = ("numba", "numpy", "scipy", "regretlab", "regretlab_kernels")
PYTHON_ITSELF = str(PurePath(dis.__file__).parent)
_OUR_FOLDERS = [f"{each.__path__[0]}{os.sep}" for each in (regretlab, regretlab_kernels)]
WAY_OUT = "A policy can also be plain Python, which is never compiled: see regretlab.python_policy."
_UNSEEDED = ("random", "numpy.random", "secrets", "time")
PLAIN = (bool, int, float, complex, str, bytes, type(None))


@dataclass(frozen=True)
class LibraryName:
    """A library's function or class, which is kept by name."""

    module: str
    name: str

    @classmethod
    def of(cls, value: Any) -> "LibraryName":
        """Our own public names are kept as `regretlab.NAME`, wherever they are defined."""
        public = value.__name__ in dir(regretlab) and value is getattr(regretlab, value.__name__)
        return cls("regretlab" if public else value.__module__, value.__name__)

    def imported(self) -> Any:
        return getattr(import_module(self.module), self.name)


@dataclass(frozen=True)
class Record:
    """A named tuple's class, or with `values` an instance of it."""

    name: str
    fields: tuple[str, ...]
    defaults: tuple[Any, ...]
    values: tuple[Any, ...] | None = None


@dataclass(frozen=True)
class Call:
    """A value that is kept as the call that makes it."""

    function: Any
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Namespace:
    """The attributes that are read from a module or another object."""

    library: str | None
    members: dict[str, Any] = field(default_factory=dict)


class Place(NamedTuple):
    file: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"

    def fault(self, reason: str, *advice: str | None) -> RegretlabError:
        lines = f"{self}: {reason}", self.text and f"    {self.text}", *advice
        return RegretlabError("\n".join(filter(None, lines)))


@dataclass(frozen=True, eq=False)
class Captured:
    bytecode: bytes
    source: str | None  # a `def` or a lambda, without decorators
    lines: dict[int, str]
    defaults: dict[str, Any] = field(default_factory=dict)
    names: dict[str, Any] = field(default_factory=dict)  # its globals and closure variables

    @property
    def code(self) -> CodeType:
        return marshal.loads(self.bytecode)

    @property
    def arguments(self) -> tuple[str, ...]:
        code = self.code
        return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]

    @cached_property
    def fingerprint(self) -> str:
        """Comments, docstrings, layout and the file's name are no part of it."""
        return digest(outline(self.code), *map(meaning, (self.defaults, self.names)))

    def place(self, line: int | None = None) -> Place:
        code = self.code
        if line is None:  # the first line can be a decorator's
            plain = (n for n, text in self.lines.items() if text.startswith(("def ", "class ")))
            line = code.co_firstlineno if code.co_name == "<lambda>" else next(plain, None)
        line = line or code.co_firstlineno
        return Place(PurePath(code.co_filename).name, line, self.lines.get(line, ""))


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def python_function(value: Any) -> FunctionType | None:
    """The function itself, also from under `numba.njit` or `numba.vectorize`."""
    if type(value).__module__.startswith("numba."):
        value = getattr(getattr(value, "_dispatcher", value), "py_func", None)
    return value if isinstance(value, FunctionType) else None


def capture(functions: Sequence[FunctionType]) -> tuple[Captured, ...]:
    return tuple(map(Capturer().function, functions))


def reachable(value: Any) -> Iterator[Any]:
    """All the captured values inside one, each once, and each after those that it needs."""
    seen: set[int] = set()

    def visit(value: Any) -> Iterator[Any]:
        if id(value) not in seen:
            seen.add(id(value))
            match value:
                case Captured(defaults=defaults, names=names):
                    parts = (*defaults.values(), *names.values())
                case Namespace(members=members):
                    parts = tuple(members.values())
                case _:
                    parts = value if isinstance(value, tuple) else ()
            for part in parts:
                yield from visit(part)
            yield value

    return visit(value)


class Unusable(Exception): ...


class Capturer:
    def __init__(self) -> None:
        self.functions: dict[FunctionType, Captured | None] = {}  # None while it is under way

    def function(self, function: FunctionType) -> Captured:
        if function in self.functions:
            if (done := self.functions[function]) is None:
                raise Unusable("calls itself; write the recursion as a loop")
            return done
        self.functions[function], code = None, function.__code__
        last = max(line or 0 for _, line in dis.findlinestarts(code))
        text = lines_of(function)
        numbers = range(code.co_firstlineno, min(last, len(text)) + 1)
        source = verified_source(code, text)
        lines = {number: text[number - 1].strip() for number in numbers if source}
        made = Captured(marshal.dumps(code), source, lines)
        given = zip(
            reversed(code.co_varnames[: code.co_argcount]),
            reversed(function.__defaults__ or ()),
            strict=False,
        )
        for name, value in [*reversed(list(given)), *(function.__kwdefaults__ or {}).items()]:
            self.keep(made.defaults, {name: value}, [name], made.place())
        known = vars(builtins) | function.__globals__ | closure(function)
        for path, line in references(code):
            self.keep(made.names, known, path, made.place(line))
        self.functions[function] = made
        return made

    def keep(self, into: dict[str, Any], known: Any, path: Sequence[str], place: Place) -> None:
        """Follow a dotted name as far as it leads through modules and plain objects."""
        if path[0] not in known:
            raise place.fault(f"{path[0]} is not defined; import or define it")
        name, value, length = path[0], known[path[0]], 1
        try:
            while length < len(path) and _is_namespace(value):
                library = getattr(value, "__name__", "") if isinstance(value, ModuleType) else ""
                _refuse_unseeded(library)
                inner = into.setdefault(name, Namespace(library if is_library(library) else None))
                into, name, length = inner.members, path[length], length + 1
                if not hasattr(value, name):
                    dotted = ".".join(path[:length])
                    raise place.fault(f"{dotted} does not exist; check its spelling")
                value = getattr(value, name)
            into[name] = self.value(value)
        except Unusable as problem:
            raise place.fault(f"{'.'.join(path[:length])} {problem}", WAY_OUT) from None

    def value(self, value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
            return np.array(value, order="C") if isinstance(value, np.ndarray) else value
        if type(value) in PLAIN:
            return value
        kind: Any = value if isinstance(value, type) else type(value)
        if _is_record(kind):
            defaults = self.value(tuple(kind._field_defaults.values()))
            values = None if value is kind else self.value(tuple(value))
            return Record(kind.__name__, kind._fields, defaults, values)
        if isinstance(value, tuple | list | range):
            return tuple(map(self.value, value))
        owner = getattr(value, "__self__", None)
        module = getattr(value, "__module__", None) or type(owner).__module__
        _refuse_unseeded(module)
        if named := _library_name(value, module):
            return named
        if function := python_function(value):
            return self.function(function)
        raise Unusable(
            f"is a {type(value).__name__}, which compiled code cannot use; make it a number, a "
            "tuple, an array or a plain function"
        )


def closure(function: FunctionType) -> dict[str, Any]:
    try:
        return dict(inspect.getclosurevars(function).nonlocals)
    except ValueError:  # a variable that has no value yet
        return {}


def is_library(module: str) -> bool:
    """A user's own module can have the name of a standard one."""
    top = module.partition(".")[0]
    if top not in sys.stdlib_module_names or top not in sys.modules:
        return top in LIBRARIES
    file = getattr(sys.modules[top], "__file__", None) or ""
    return file.startswith(PYTHON_ITSELF) or not file.endswith(".py")


def is_users_file(file: str) -> bool:
    """Whether it is neither installed nor ours. A notebook's cell counts as a file."""
    installed = "site-packages" in file or "dist-packages" in file
    return not installed and not file.startswith((PYTHON_ITSELF, "<frozen", *_OUR_FOLDERS))


def _is_record(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")


def _is_namespace(value: Any) -> bool:
    data = isinstance(value, (np.ndarray, np.generic, np.ufunc, list, dict, *PLAIN))
    tuples = type(value) is tuple or _is_record(value) or _is_record(type(value))
    return not (data or tuples or python_function(value))


def _library_name(value: Any, module: str) -> LibraryName | None:
    if module.startswith("numba.") and str(value).isidentifier():  # such as numba.float64
        module, name = "numba", str(value)
    else:
        name = getattr(value, "__name__", "")
    if not is_library(module) or getattr(sys.modules.get(module), name, None) is not value:
        return None
    return LibraryName.of(value) if module.startswith("regretlab") else LibraryName(module, name)


def _refuse_unseeded(module: str) -> None:
    if any(module == name or module.startswith(f"{name}.") for name in _UNSEEDED):
        raise Unusable(
            "does not follow the sweep's seed; ask for the argument `rng`, and draw from that"
        )


def meaning(value: Any) -> Any:
    match value:
        case Captured():
            return value.fingerprint
        case Namespace():
            return meaning(value.members)
        case Call():
            return meaning(value.function), meaning(value.arguments)
        case Record():
            return value.name, value.fields, meaning(value.defaults), meaning(value.values)
        case dict():
            return [(name, meaning(value[name])) for name in sorted(value)]
        case tuple():
            return tuple(map(meaning, value))
        case np.ndarray() | np.generic():
            return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    return value
