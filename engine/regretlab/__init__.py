"""Monte Carlo sweeps of bandit and expert-advice policies."""

from typing import Any

import lazy_loader

__version__ = "0.4.0"

# The names in __init__.pyi are imported on first use, so a command loads only what it needs.
_import_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    # `list` is kept out of __all__, so that `import *` does not hide Python's own.
    return _import_name("built_ins" if name == "list" else name)
