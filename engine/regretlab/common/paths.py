"""Users' paths, and writing a file so that a failure leaves the previous one intact."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from regretlab.common.messages import brief
from regretlab.errors import RegretlabError

MAX_NAME_BYTES, MAX_PATH_BYTES = 255, 4000


def expanded(path: str | os.PathLike[str]) -> Path:
    """Check a user's path, and replace a leading ~ with the home folder."""
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str):
        raise RegretlabError(f"{brief(path)} is not a path; give text or a pathlib.Path")
    text = os.path.expanduser(text)  # Path.expanduser raises on a name such as ~draft.toml.
    try:
        encoded = text.encode()
    except UnicodeError:
        raise RegretlabError(f"the path {brief(text)} is not UTF-8; use another name") from None
    if b"\0" in encoded:
        raise RegretlabError(f"the path {brief(text)} has a null character; use another name")
    longest_name = max((len(name.encode()) for name in Path(text).parts), default=0)
    if longest_name > MAX_NAME_BYTES or len(encoded) > MAX_PATH_BYTES:
        raise RegretlabError(
            f"the path {brief(text)} is too long; keep each name within {MAX_NAME_BYTES} bytes, "
            f"and the whole within {MAX_PATH_BYTES:,}"
        )
    return Path(text)


@contextmanager
def output_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, whose content then replaces the user's file."""
    given = expanded(path)
    try:
        file = Path(os.path.realpath(given))  # A symbolic link stays, and its target is replaced.
        if given.exists() and not given.is_file():
            yield given  # A pipe or a device must be written to, and not replaced.
            return
        draft = file.with_name(f".regretlab-{os.urandom(4).hex()}{given.suffix}")
        with replacing(file, draft):
            if file.exists():
                file.open("ab").close()  # Refuse a read-only file. A rename would replace it.
                draft.touch()
                with suppress(OSError):  # Some disks have no permissions.
                    shutil.copymode(file, draft)
            yield draft
    except OSError as error:
        raise RegretlabError(
            f"cannot write {given}: {error.strerror or error}. Any earlier file of that name is "
            "unchanged; fix the cause, or give --out another path"
        ) from error


@contextmanager
def replacing(file: Path, draft: Path) -> Iterator[None]:
    """Rename `draft` to `file` once the caller has written it.

    After any failure, even a power cut, `file` has either its old content or all the new content.
    """
    make_folder(file.parent)
    try:
        yield
        sync(draft)
        draft.replace(file)
    finally:
        with suppress(OSError):
            draft.unlink()
    sync(file.parent)


def make_folder(folder: Path) -> None:
    """Create a folder and its parents, so that they survive a power cut."""
    if not folder.exists():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync(folder.parent)


def sync(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on the disk."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        # Some file systems cannot sync a folder, and a folder can be writable but not readable.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EACCES):
            raise
