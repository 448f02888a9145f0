"""A part is one Parquet file of rows, and a piece is the rows of one task within it.

A part holds one large piece or many small ones. Its footer lists them, so the files alone say
which rows exist, and saving a task takes one rename.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Any, NamedTuple, Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from regretlab.errors import RegretlabError
from regretlab.store import checksums
from regretlab.store.rows import repeated_text

_PIECES_KEY = b"regretlab"
_COUNTERS = ("run", "horizon", "arms")


class Piece(NamedTuple):
    """A task's rows, ordered by horizon and then by run."""

    key: str  # the key of its cell in the manifest
    labels: tuple[str, str]  # the instance and policy that are written in its rows
    runs: range
    horizons: tuple[int, ...]

    @property
    def rows(self) -> int:
        return len(self.runs) * len(self.horizons)


class PartBytes(Protocol):
    """Where the bytes of a part are kept."""

    def open(self) -> pa.NativeFile: ...


class Unreadable(Enum):
    TRUNCATED = auto()  # Its rows count as missing.
    DAMAGED = auto()  # Readers refuse it.


@dataclass(frozen=True, eq=False)
class Part:
    source: PartBytes
    pieces: tuple[Piece, ...]
    columns: tuple[str, ...] = ()  # Only the parts of a folder list their columns.

    @classmethod
    def from_footer(cls, source: PartBytes, *, verify: bool) -> "Part | Unreadable":
        """Read the list of pieces. With `verify`, check every byte of the file as well."""
        with source.open() as file:
            if checksums.is_truncated(file):
                return Unreadable.TRUNCATED
            try:
                parquet = checksums.verified(file, None if verify else ())
                return cls(source, _pieces(parquet), tuple(parquet.schema_arrow.names))
            except checksums.Damaged:
                return Unreadable.DAMAGED

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        """Read those of the columns that the part has, or all, after checking their bytes."""
        try:
            with self.source.open() as file:
                parquet = checksums.verified(file, columns)
                if _without_labels(_pieces(parquet)) == _without_labels(self.pieces):
                    return parquet.read(columns).replace_schema_metadata()
        except FileNotFoundError:
            pass
        except checksums.Damaged:
            raise damage_error(self.source) from None
        except OSError as error:
            raise RegretlabError(f"cannot read {self.source}: {error}") from error
        raise RegretlabError(f"{self.source} has changed since it was opened; load it again")


def damage_error(source: PartBytes) -> RegretlabError:
    return RegretlabError(
        f"{source} is damaged; run the sweep again, without --shard, to replace it, or delete it "
        "to read the other rows"
    )


def encode(pieces: Sequence[Piece], tables: Sequence[pa.Table]) -> bytearray:
    """Return the bytes of a part that holds one table for each piece."""
    table = pa.concat_tables(tables)
    index = [[p.key, p.labels, [p.runs.start, p.runs.stop], p.horizons] for p in pieces]
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, table.schema, **_writer_options(table.schema)) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(
            {_PIECES_KEY: json.dumps(index), "checksums": checksums.placeholder(table.schema)}
        )
    content = bytearray(sink.getvalue())
    checksums.fill(content)
    return content


@cache
def no_rows(schema: pa.Schema) -> bytes:
    """Return the bytes of a Parquet file with these columns and no rows."""
    sink = pa.BufferOutputStream()
    pq.ParquetWriter(sink, schema, **_writer_options(schema)).close()
    return sink.getvalue().to_pybytes()


def relabelled(table: pa.Table, labels: tuple[str, str]) -> pa.Table:
    for name, label in zip(("instance", "policy"), labels, strict=True):
        if name in table.column_names:
            column = repeated_text((label, table.num_rows))
            table = table.set_column(table.column_names.index(name), name, column)
    return table


def _writer_options(schema: pa.Schema) -> dict[str, Any]:
    return {
        "column_encoding": {n: "DELTA_BINARY_PACKED" for n in schema.names if n in _COUNTERS},
        "use_dictionary": [
            f"{field.name}.list.element" if pa.types.is_list(field.type) else field.name
            for field in schema
            if field.name not in _COUNTERS
        ],
        # A small limit soon stops the hashing of columns whose values never repeat.
        "dictionary_pagesize_limit": 2**17,
        # These three settings make writing a fifth faster on rows with many arms.
        "write_batch_size": 2**16,
        "data_page_size": 2**16,
        "data_page_version": "1.0",
        "compression": "snappy",
        # Statistics take a fifth of the time, and say little about a file of one cell.
        "write_statistics": False,
        "store_schema": False,
    }


def _pieces(parquet: pq.ParquetFile) -> tuple[Piece, ...]:
    return tuple(
        Piece(key, tuple(labels), range(*runs), tuple(horizons))
        for key, labels, runs, horizons in json.loads(parquet.metadata.metadata[_PIECES_KEY])
    )


def _without_labels(pieces: Sequence[Piece]) -> list[tuple[str, range, tuple[int, ...]]]:
    return [(piece.key, piece.runs, piece.horizons) for piece in pieces]
