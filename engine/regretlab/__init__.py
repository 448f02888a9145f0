"""Monte Carlo sweeps of bandit and expert-advice policies."""

import ast
from importlib import import_module
from pathlib import Path
from typing import Any

__version__ = "0.2.0"

# Each name is imported on first use, so that a command pays only for the libraries it needs.
_HOMES = {
    alias.name: statement.module
    for statement in ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
    if isinstance(statement, ast.ImportFrom)
    for alias in statement.names
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "list":  # the command's name, which `import *` must not bring
        name = "built_ins"
    if name not in _HOMES:
        raise AttributeError(f"module 'regretlab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
