"""Capturing a class that is never compiled, and so can reach any Python object.

The class itself is played. What is captured gives its fingerprint, and the copy that results keep.
"""

import ast
import builtins
import gc
import marshal
import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from regretlab.errors import RegretlabError
from regretlab.plugins.bytecode import outline, references
from regretlab.plugins.capture import (
    PLAIN,
    Call,
    Captured,
    Capturer,
    LibraryName,
    Namespace,
    Place,
    Unusable,
    closure,
    digest,
    meaning,
)
from regretlab.plugins.loading import is_users_module
from regretlab.plugins.sources import lines_of

# SciPy's ufuncs and NumPy's global generator do not say which module holds them.
_OTHER_HOMES = ("numpy", "numpy.random.mtrand", "scipy.special")
_UNDER_WAY = ...  # It stands for a value inside itself, as in a recursive function.
_GENERATORS = (np.random.BitGenerator, random.Random)


@dataclass(frozen=True, eq=False)
class CapturedClass(Captured):
    """Its `defaults` are its members and bases, and its `names` are what its source reads."""

    @cached_property
    def fingerprint(self) -> str:
        return digest(meaning(self.defaults))


class PythonCapturer(Capturer):
    def __init__(self) -> None:
        super().__init__()
        self._seen: dict[int, tuple[Any, Any]] = {}  # Holding each value keeps its id unique.

    def captured_class(self, cls: type) -> CapturedClass:
        self._seen[id(cls)] = cls, _UNDER_WAY
        try:
            return self._class(cls)
        except Unusable as problem:
            raise RegretlabError(f"{cls.__name__} {problem}") from None

    def keep(self, into: dict[str, Any], known: Any, path: Sequence[str], place: Place) -> None:
        """A name that is missing is left for Python to report, if it is ever read."""
        name, *rest = path
        if name not in known:
            return
        value = known[name]
        try:
            if not (rest and isinstance(value, ModuleType)):
                if (captured := self.value(value)) is not _UNDER_WAY:
                    into[name] = captured
                return
        except Unusable as problem:
            raise place.fault(f"{name} {problem}") from None
        library = value.__name__ if is_installed(value.__name__) else None
        inner, member = into.setdefault(name, Namespace(library)), getattr(value, rest[0], None)
        if library and not isinstance(member, ModuleType):
            inner.members[rest[0]] = LibraryName(library, rest[0])
        else:
            self.keep(inner.members, {rest[0]: member}, rest, place)

    def value(self, value: Any) -> Any:
        if type(value) in PLAIN:
            return value
        if id(value) not in self._seen:
            self._seen[id(value)] = value, _UNDER_WAY
            self._seen[id(value)] = value, self._parts(value)
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(self.value, value))
        if type(value) in (list, dict, set, frozenset):
            items = tuple(map(self.value, value.items() if type(value) is dict else value))
            if isinstance(value, set | frozenset):
                items = tuple(sorted(items, key=lambda item: repr(meaning(item))))
            return Call(self.value(type(value)), (items,))
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
            return super().value(value)
        if named := _library_name(value):
            return named
        if isinstance(value, FunctionType):
            return self.function(value)
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, ModuleType):
            if is_installed(value.__name__):
                return Namespace(value.__name__)
            return Namespace(None, self._members(value))
        if isinstance(value, _GENERATORS):
            raise Unusable("holds a generator that does not follow the seed; ask for `rng`")
        if hasattr(value, "__wrapped__"):  # as from functools.cache or numba.njit
            return self.value(value.__wrapped__)
        try:
            recipe = [tuple(p) if isinstance(p, Iterator) else p for p in value.__reduce_ex__(4)]
        except Exception:  # What cannot be pickled, such as a property, is known by its functions.
            functions = [each for each in gc.get_referents(value) if type(each) is FunctionType]
            return Call(self.value(type(value)), self.value(tuple(functions)))
        return Call(LibraryName("copy", "_reconstruct"), self.value((None, None, *recipe)))

    def _members(self, owner: Any) -> dict[str, Any]:
        members = vars(owner).items()
        return {k: self.value(v) for k, v in members if callable(v) or not k.startswith("__")}

    def _class(self, cls: type) -> CapturedClass:
        members = self._members(cls) | {"__bases__": self.value(cls.__bases__)}
        methods = [each for each in vars(cls).values() if isinstance(each, FunctionType)]
        # A class does not say where it was written, so look beside the functions found so far.
        for function in [*methods, *reversed(self.functions)]:
            if found := _definition(cls, methods, function):
                break
        else:
            code = compile("", "<no source>", "exec").replace(co_name=cls.__name__)
            return CapturedClass(marshal.dumps(code), None, {}, members)
        node, code = found
        lines = {node.lineno: f"class {cls.__name__}:"}
        made = CapturedClass(marshal.dumps(code), ast.unparse(node), lines, members)
        known = vars(builtins) | function.__globals__
        known |= {name: each for method in methods for name, each in closure(method).items()}
        for path, line in references(code):
            if not path[0].startswith("__"):
                self.keep(made.names, known, path, made.place(line))
        return made


def is_installed(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None)
    return module in sys.modules and module != "__main__" and not is_users_module(module, file)


def _definition(
    cls: type, methods: Sequence[FunctionType], beside: FunctionType
) -> tuple[ast.ClassDef, CodeType] | None:
    """The syntax and code of the class, if the function's file has it as it was when it ran."""
    file, lines = beside.__code__.co_filename, lines_of(beside)
    own = {repr(outline(each.__code__)) for each in methods if each.__code__.co_filename == file}
    try:
        nodes = ast.walk(ast.parse("".join(lines)))
    except (SyntaxError, ValueError):
        return None
    for node in nodes:
        if isinstance(node, ast.ClassDef) and node.name == cls.__name__:
            code = compile(ast.Module([node], []), file, "exec", dont_inherit=True)
            if own <= {repr(outline(each)) for each in _codes(code)}:
                return node, code.replace(co_name=cls.__name__)
    return None


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _codes(each)


def _library_name(value: Any) -> LibraryName | None:
    """The name under which an installed package holds this very object."""
    for module in (getattr(value, "__module__", None), type(value).__module__, *_OTHER_HOMES):
        if isinstance(module, str) and is_installed(module):
            members = vars(sys.modules[module]).items()
            for name in (name for name, each in members if each is value and name != "_"):
                is_ours = module.startswith("regretlab") and hasattr(value, "__name__")
                return LibraryName.of(value) if is_ours else LibraryName(module, name)
    return None
