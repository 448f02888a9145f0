"""A frozen copy of a user's code, with every helper and constant that it can reach.

The copy is what is compiled, fingerprinted and sent to workers, so the three cannot disagree. It
is made from bytecode, since a function's source may be gone, or edited since it was run.
"""

import hashlib
import marshal
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import PurePath
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

import regretlab
from regretlab.errors import RegretlabError
from regretlab.plugins.bytecode import outline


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


@dataclass(frozen=True, eq=False)
class CapturedClass(Captured):
    """Its `defaults` are its members and bases, and its `names` are what its source reads."""

    @cached_property
    def fingerprint(self) -> str:
        return digest(meaning(self.defaults))


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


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
