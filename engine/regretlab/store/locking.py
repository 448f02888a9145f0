"""Locks that let one process write to a folder, or the shards of one sweep write together.

Each writer holds a lock file of its own. A writer that is starting also holds the start lock, so
only one at a time looks for other writers and changes the manifest. All are locks of the operating
system, so a killed process leaves none behind.
"""

import errno
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from regretlab.errors import RegretlabError

_START_LOCK = "gate"  # Earlier versions of regretlab lock this file too, so keep its name.
_POLL_SECONDS = 0.1
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EINVAL)


class WriterId(NamedTuple):
    """Writers may work together if they have the same group and different shard numbers."""

    group: str = "alone"
    shard: int = 0


class Locks:
    def __init__(self, folder: Path, writer: WriterId) -> None:
        self._folder, self._writer = folder, writer
        self._start = _lock(folder / _START_LOCK)
        self._own = folder / f"{writer.group}-{writer.shard}.lock"
        # A file is written here, and then renamed into place. Each lock has a draft of its own.
        self.draft = folder / f"{_START_LOCK}.draft"

    @contextmanager
    def starting(self) -> Iterator[None]:
        """Hold the start lock. Other writers may still be saving rows."""
        try:
            self._start.acquire()
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
            raise RegretlabError(
                f"the disk of {self._folder.parent} has no working file locks (flock: "
                f"{error.strerror}), so two commands could damage the results; use a folder on "
                "another disk, or mount this one with locks"
            ) from error
        try:
            self.draft.unlink(missing_ok=True)
            yield
        finally:
            self._start.release()

    @contextmanager
    def writing(self, say: Callable[[str], None]) -> Iterator[None]:
        """Within `starting`, wait until no other group writes, and hold this writer's lock."""
        if self._must_wait():
            say(f"Waiting for another regretlab process that is writing to {self._folder.parent}")
        while self._must_wait():
            self._start.release()
            time.sleep(_POLL_SECONDS)
            self._start.acquire()
        with _lock(self._own):
            self.draft = self._own.with_suffix(".draft")
            try:
                yield
            finally:
                self.draft.unlink(missing_ok=True)

    def admit_other_shards(self) -> None:
        """Release the start lock, once the manifest is written."""
        self._start.release()

    def _must_wait(self) -> bool:
        for other in self._folder.glob("*.lock"):
            if other != self._own and other.name.startswith(f"{self._writer.group}-"):
                continue
            try:
                with _lock(other, blocking=False):
                    other.with_suffix(".draft").unlink(missing_ok=True)  # A killed writer left it.
            except Timeout:
                return True
        return False


def _lock(path: Path, *, blocking: bool = True) -> FileLock:
    # A soft lock is a marker file, which would block the folder for ever after a kill.
    return FileLock(path, blocking=blocking, fallback_to_soft=False)
