"""Results without a folder are kept in a temporary file, which even a kill cannot leave behind."""

import mmap
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from regretlab.errors import RegretlabError
from regretlab.store.parts import Part, Piece


class Scratch:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the results do)
        weakref.finalize(self, self._file.close)

    def add(self, pieces: Sequence[Piece], content: bytearray) -> Part:
        start = self._file.tell()
        try:
            self._file.write(content)
            self._file.flush()
        except OSError as error:
            raise RegretlabError(
                f"cannot write to {tempfile.gettempdir()}: {error.strerror}; give `out` a folder"
            ) from error
        return Part(_Slice(self, start, len(content)), tuple(pieces))

    def view(self, start: int, size: int) -> pa.Buffer:
        whole = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return pa.py_buffer(whole).slice(start, size)


@dataclass(frozen=True)
class _Slice:
    """The bytes of one part within the temporary file."""

    scratch: Scratch
    start: int
    size: int

    def open(self) -> pa.NativeFile:
        return pa.BufferReader(self.scratch.view(self.start, self.size))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Copy, (self.open().read(),)


@dataclass(frozen=True)
class _Copy:
    """The bytes of a pickled `_Slice`. Another process cannot open the temporary file."""

    content: bytes

    def open(self) -> pa.NativeFile:
        return pa.BufferReader(self.content)
