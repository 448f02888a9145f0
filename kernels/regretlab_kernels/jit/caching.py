"""The names under which compiled code is kept on disk.

A name covers the files that define the code's classes, and the kernel files that those import,
directly or not. Comments, docstrings and layout are no part of it.
"""

import ast
import contextlib
import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba

from regretlab_kernels.jit import internals

_PACKAGE = Path(__file__).parents[1]
_KERNEL_FILES = {  # by the name of the module
    ".".join(path.parts[len(_PACKAGE.parts) - 1 :])[:-3].removesuffix(".__init__"): path
    for path in _PACKAGE.rglob("*.py")
}
# These define operators and functions of `math` for our types, so code uses them with no import.
_ALWAYS_USED = [path for path in _KERNEL_FILES.values() if path.parent.name in ("jit", "numerics")]
_UNIQUE_TO_PROCESS = os.urandom(16).hex()
_first_read = {path: path.read_bytes() for path in _KERNEL_FILES.values()}


def cache_name(*parts: Any) -> str:
    """A hash of the parts, and of the compiler and the CPU that they are compiled with."""
    compiler = sys.version, numba.__version__, internals.processor()
    return hashlib.sha256(repr((compiler, parts)).encode()).hexdigest()[:32]


def cached_on_disk(name: str, find: Callable[[], Any]) -> Any:
    """The JSON value that `find` gives. It is stored beside the kernels, for the next start."""
    if (folder := internals.cache_folder()) is None:
        return find()
    file = folder / f"{name}.json"
    with contextlib.suppress(OSError, ValueError):
        return json.loads(file.read_bytes())
    found, draft = find(), file.with_suffix(f".{os.urandom(4).hex()}")
    with contextlib.suppress(OSError):
        draft.write_text(json.dumps(found))
        draft.replace(file)
    return found


def code_digest(*used: Any) -> str:
    """A hash of the code behind these classes and functions."""
    return cache_name(sorted(_outline(path)[0] for path in files_used(*used)))


def files_used(*used: Any) -> set[Path]:
    modules = [sys.modules.get(name) for each in used for name in _defining_modules(each)]
    waiting = [Path(file) for each in modules if (file := getattr(each, "__file__", None))]
    waiting += _ALWAYS_USED
    found = set()
    while waiting:
        if (path := waiting.pop()) not in found and path.suffix == ".py":
            found.add(path)
            waiting += [_KERNEL_FILES[name] for name in _outline(path)[1] if name in _KERNEL_FILES]
    return found


def _defining_modules(value: Any) -> Iterator[str]:
    """A class that is made with `type` can have methods from other files than its own."""
    yield getattr(value, "__module__", "")
    for base in getattr(value, "__mro__", ()):
        members = (getattr(each, "__func__", each) for each in vars(base).values())
        yield from (each.__module__ for each in members if isinstance(each, FunctionType))
        yield base.__module__


def _outline(path: Path) -> tuple[str, list[str]]:
    """A hash of a file's code, and the modules that it may import."""
    source = path.read_bytes() if path.exists() else b""
    digest, imports = _parsed(_first_read.setdefault(path, source))
    # After an edit, this process may hold either version. Its kernels must not serve another.
    return digest if source == _first_read[path] else _UNIQUE_TO_PROCESS, imports


@cache
def _parsed(source: bytes) -> tuple[str, list[str]]:
    def parse() -> tuple[str, list[str]]:
        tree, imports = ast.parse(source), []
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                node.body = node.body[ast.get_docstring(node) is not None :]
            elif isinstance(node, ast.Import):
                imports += [each.name for each in node.names]
            elif isinstance(node, ast.ImportFrom):
                imports += [f"{node.module}", *(f"{node.module}.{e.name}" for e in node.names)]
        return cache_name(ast.dump(tree)), imports

    # Parsing every file would add a quarter of a second to each start.
    return cached_on_disk(f"source-{cache_name(hashlib.sha256(source).digest())}", parse)
