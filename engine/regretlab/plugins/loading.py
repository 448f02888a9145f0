"""Running a plug-in's file as it is on disk now, whatever this process has imported before."""

import importlib
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import regretlab
import regretlab_kernels
from regretlab.common.messages import suggestion
from regretlab.common.paths import expanded
from regretlab.errors import RegretlabError

LIBRARIES = ("numba", "numpy", "scipy", "regretlab", "regretlab_kernels")
_NOT_USERS_FOLDERS = tuple(
    f"{Path(str(each.__file__)).parent}{os.sep}" for each in (os, regretlab, regretlab_kernels)
)
_NAME = "regretlab_plug_in"
_importing = threading.RLock()


def load(reference: str, folder: Path) -> tuple[str, Any]:
    """The name and the object that "FILE.py:NAME" stands for."""
    file, colon, name = reference.rpartition(":")
    if not colon or reference.endswith(".py"):
        file, name = reference, ""
    path = folder / expanded(file)
    if not path.is_file():
        neighbours = (str(Path(file).with_name(each.name)) for each in path.parent.glob("*.py"))
        raise RegretlabError(f"there is no file {file} in {folder}; {suggestion(file, neighbours)}")
    members = vars(_executed(path.resolve()))
    if name not in members:
        known = [key for key, value in members.items() if callable(value) and key[0] != "_"]
        problem = f"{file} has no {name!r}" if name else f'name the policy, as in "{file}:NAME"'
        raise RegretlabError(f"{problem}; {suggestion(name, known)}")
    return name, members[name]


def _executed(path: Path) -> ModuleType:
    with _importing:
        if _NAME in sys.modules:
            raise RegretlabError(
                "a sweep is started while this file is read; put that call under "
                '`if __name__ == "__main__":`'
            )
        loader = _FromSource(_NAME, str(path))
        spec = spec_from_file_location(_NAME, path, loader=loader)
        assert spec is not None
        module = module_from_spec(spec)
        try:
            with _fresh_imports(path.parent), redirect_stdout(sys.stderr):
                sys.modules[_NAME] = module
                loader.exec_module(module)
        except (Exception, SystemExit) as fault:
            raise RegretlabError(_explained(fault, path)) from None
        finally:
            sys.modules.pop(_NAME, None)
        return module


@contextmanager
def _fresh_imports(folder: Path) -> Iterator[None]:
    """The user's other modules are read anew too, and this process keeps those that it had."""
    hidden = _forget_users_modules()
    place = sys.meta_path.index(PathFinder)
    sys.meta_path.insert(place, _Finder)
    search, sys.path = sys.path, [str(folder), *sys.path]
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path = search
        sys.meta_path.remove(_Finder)
        _forget_users_modules()
        sys.modules.update(hidden)


def _forget_users_modules() -> dict[str, ModuleType]:
    names = {
        name
        for name, module in sys.modules.copy().items()
        if _is_users_module(name, getattr(getattr(module, "__spec__", None), "origin", None))
    }
    # A folder without __init__.py has no file, but holds its modules as attributes.
    parents = {name.rpartition(".")[0] for name in names} & sys.modules.keys()
    names |= {name for name in parents if not getattr(sys.modules[name], "__file__", None)}
    return {name: sys.modules.pop(name) for name in names}


def is_users_file(file: str) -> bool:
    """Whether it is neither installed nor ours. A notebook's cell counts as a file."""
    installed = "site-packages" in file or "dist-packages" in file
    return not installed and not file.startswith(("<frozen", *_NOT_USERS_FOLDERS))


def _is_users_module(name: str, file: str | None) -> bool:
    if not file or name.partition(".")[0] in (*LIBRARIES, "__main__", "__mp_main__"):
        return False
    return file.endswith(".py") and is_users_file(file)


def is_installed(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None)
    return module in sys.modules and module != "__main__" and not _is_users_module(module, file)


def is_library(module: str) -> bool:
    """Whether compiled code calls its functions by name. Those of other modules are copied."""
    top = module.partition(".")[0]
    return top in LIBRARIES or (top in sys.stdlib_module_names and is_installed(top))


class _FromSource(SourceFileLoader):
    def get_code(self, _: str) -> CodeType:
        """A .pyc file would hide an edit that kept the size and came within the same second."""
        return self.source_to_code(self.get_data(self.path), self.path)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin and _is_users_module(name, spec.origin):
            spec.loader = _FromSource(name, spec.origin)
        return spec


def _explained(fault: BaseException, path: Path) -> str:
    frames = traceback.extract_tb(fault.__traceback__)
    places = [(each.filename, each.lineno, each.line) for each in frames]
    reason = str(fault)
    if isinstance(fault, SyntaxError) and fault.filename:
        places, reason = [(fault.filename, fault.lineno, fault.text)], fault.msg
    if not isinstance(fault, RegretlabError):
        reason = f"{type(fault).__name__}: {reason}"
    for file, line, text in reversed(places):
        if _is_users_module("", file):
            return f"{Path(file).name}, line {line}: {reason}\n    {(text or '').strip()}"
    return f"{path.name} cannot be run: {reason}"
