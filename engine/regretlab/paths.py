"""Paths as users give them."""

import os
from pathlib import Path


def expanded(path: str | os.PathLike[str]) -> Path:
    """With ~ as the home folder. `Path.expanduser` would raise on a name such as ~draft.toml."""
    return Path(os.path.expanduser(path))
