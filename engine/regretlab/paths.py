"""Paths as users give them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from regretlab.errors import RegretlabError


def expanded(path: str | os.PathLike[str]) -> Path:
    """With ~ as the home folder. `Path.expanduser` would raise on a name such as ~draft.toml."""
    return Path(os.path.expanduser(path))


@contextmanager
def output_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """The path, with its folder made and a failure to write it explained."""
    file = expanded(path)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        yield file
    except OSError as error:
        raise RegretlabError(
            f"cannot write {path}: {error.strerror}; give --out another"
        ) from error
