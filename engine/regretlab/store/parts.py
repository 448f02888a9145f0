"""One Parquet file of results, which is called a part.

A part holds one large batch or many small ones, each a piece. Its footer lists them, so the files
alone say which rows exist, and saving a batch is one rename.
"""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from regretlab.errors import RegretlabError
from regretlab.rows import SCHEMA

_FOOTER_KEY = b"regretlab"
_SEAL = b"crc32="  # in the footer, followed by the checksum of all the other bytes
_COUNTERS = ("run", "horizon", "arms")
_WRITING = {
    "column_encoding": dict.fromkeys(_COUNTERS, "DELTA_BINARY_PACKED"),
    "use_dictionary": [
        f"{field.name}.list.element" if pa.types.is_list(field.type) else field.name
        for field in SCHEMA
        if field.name not in _COUNTERS
    ],
    "dictionary_pagesize_limit": 2**17,  # so that values that never repeat soon stop being hashed
    # Long batches into short pages of the first version are a fifth faster on rows of many arms.
    "write_batch_size": 2**16,
    "data_page_size": 2**16,
    "data_page_version": "1.0",
    "compression": "snappy",
    "write_statistics": False,  # a fifth of the time, and a part is mostly of one cell anyway
    "write_page_checksum": True,
    "store_schema": False,
}


class Piece(NamedTuple):
    """A batch's rows, ordered by horizon and then by run."""

    key: str
    labels: tuple[str, str]  # as its rows have them
    runs: range
    horizons: tuple[int, ...]

    @property
    def rows(self) -> int:
        return len(self.runs) * len(self.horizons)


class Source(Protocol):
    def open(self) -> pa.NativeFile: ...


@dataclass(frozen=True, eq=False)
class Part:
    source: Source
    pieces: tuple[Piece, ...]

    @classmethod
    def indexed(cls, source: Source, *, verify: bool) -> "Part | None":
        """The part as its footer describes it, or None if damaged. `verify` checks every byte."""
        with source.open() as file:
            if verify:
                content = file.read()
                place, checksum = _checksum(content)
                if content[place] != checksum:
                    return None
            try:
                footer = pq.ParquetFile(file).metadata
                pieces = _pieces(footer)
            except (pa.ArrowException, OSError, ValueError, LookupError, TypeError):
                return None
        return cls(source, pieces) if sum(p.rows for p in pieces) == footer.num_rows else None

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        try:
            with self.source.open() as file:
                parquet = pq.ParquetFile(file, page_checksum_verification=True)
                if _shape(_pieces(parquet.metadata)) == _shape(self.pieces):
                    return parquet.read(columns).replace_schema_metadata()
        except FileNotFoundError:
            pass
        except (pa.ArrowException, OSError) as fault:
            raise RegretlabError(
                f"{self.source} is damaged ({fault}); run the sweep again to replace it"
            ) from fault
        raise RegretlabError(f"{self.source} has changed since it was opened; load it again")


def encode(pieces: Sequence[Piece], tables: Sequence[pa.Table]) -> bytearray:
    """A whole Parquet file, in memory."""
    table = pa.concat_tables(tables)
    index = [[p.key, p.labels, [p.runs.start, p.runs.stop], p.horizons] for p in pieces]
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, table.schema, **_WRITING) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({_FOOTER_KEY: json.dumps(index), "seal": _SEAL + bytes(8)})
    content = bytearray(sink.getvalue())
    place, checksum = _checksum(content)
    content[place] = checksum
    return content


@cache
def no_rows() -> bytes:
    """A Parquet file with every column and nothing in them."""
    sink = pa.BufferOutputStream()
    pq.ParquetWriter(sink, SCHEMA, **_WRITING).close()
    return sink.getvalue().to_pybytes()


def _checksum(content: bytes | bytearray) -> tuple[slice, bytes]:
    """Where a file's checksum stands, and what it should be."""
    start = content.rfind(_SEAL) + len(_SEAL)
    view = memoryview(content)
    return slice(start, start + 8), b"%08x" % zlib.crc32(
        view[start + 8 :], zlib.crc32(view[:start])
    )


def _pieces(footer: pq.FileMetaData) -> tuple[Piece, ...]:
    return tuple(
        Piece(key, tuple(labels), range(*runs), tuple(horizons))
        for key, labels, runs, horizons in json.loads(footer.metadata[_FOOTER_KEY])
    )


def _shape(pieces: Sequence[Piece]) -> list[tuple[str, range, tuple[int, ...]]]:
    return [(piece.key, piece.runs, piece.horizons) for piece in pieces]


def relabelled(table: pa.Table, labels: tuple[str, str]) -> pa.Table:
    for name, label in zip(("instance", "policy"), labels, strict=True):
        if name in table.column_names:
            column = pa.repeat(label, table.num_rows)
            table = table.set_column(table.column_names.index(name), name, column)
    return table
