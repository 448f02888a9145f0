"""Fresh functions from captured ones, so that the user's own are never registered with Numba.

The copies have made-up file names and start at line 1. Compiled code therefore stays valid when the
functions move in their file, and an error is still reported at the line where it now stands.
"""

from collections import namedtuple
from functools import cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from regretlab.plugins.captured import Captured, LibraryName, Namespace, Record, digest
from regretlab_kernels.jit import jitable
from regretlab_kernels.user_code.aliases import numpy_where
from regretlab_kernels.user_code.trials import with_checks


class Copier:
    def __init__(self, files: dict[str, Captured]) -> None:
        self._files = files
        self._copies: dict[int, Any] = {}

    def copy(self, value: Any) -> Any:
        match value:
            case Captured():
                if id(value) not in self._copies:
                    self._copies[id(value)] = with_checks(self._function(value))
                return self._copies[id(value)]
            case Namespace():
                module = ModuleType(value.library or "namespace")
                vars(module).update(self.copy(value.members))
                return module
            case LibraryName():
                found = value.imported()
                return numpy_where if found is np.where else found
            case Record():
                if value.values is not None:
                    return _record(value.name, value.fields)(*self.copy(value.values))
                # Numba mishandles a named tuple's defaults, so a function supplies them.
                fields = ", ".join(value.fields)
                known = {"_kind": _record(value.name, value.fields), "__name__": __name__}
                make = eval(f"lambda {fields}: _kind({fields})", known)
                make.__defaults__ = self.copy(value.defaults) or None
                return jitable(make)
            case dict():
                return {name: self.copy(part) for name, part in value.items()}
            case tuple():
                return tuple(map(self.copy, value))
        return value

    def _function(self, captured: Captured) -> FunctionType:
        code, names, arguments = captured.code, self.copy(captured.names), captured.arguments
        file = next(file for file, each in self._files.items() if each is captured)
        code = _moved(code, file, code.co_firstlineno - 1)
        code = code.replace(co_argcount=len(arguments), co_kwonlyargcount=0, co_posonlyargcount=0)
        first = min(map(arguments.index, captured.defaults), default=len(arguments))
        defaults = self.copy(tuple(captured.defaults.get(name) for name in arguments[first:]))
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
