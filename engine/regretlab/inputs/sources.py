"""Opening a file, an array or a data frame as a raw table."""

import csv
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from regretlab.common.messages import brief
from regretlab.common.paths import expanded
from regretlab.errors import RegretlabError
from regretlab.inputs.delimited import read_delimited
from regretlab.inputs.raw import HEAD_ROWS, Chunk, RawTable, as_text, check_size

_OTHER_FORMATS = re.compile(r"\.(xls.?|ods|numbers|npz|mat|pkl|pickle|rds|rdata|feather|h5|zip)")
_CHUNK_CELLS = 2**20
_COPY_BYTES = 2**20


class CsvOptions(NamedTuple):
    header: int | None = None
    delimiter: str | None = None
    encoding: str = "utf-8"


class SourceFile(NamedTuple):
    """A table's file, with the hash that its bytes had when the table was read."""

    path: Path
    suffix: str
    sha256: str

    @classmethod
    def of(cls, path: Path, suffix: str) -> "SourceFile":
        with path.open("rb") as file:
            return cls(path, suffix, hashlib.file_digest(file, "sha256").hexdigest())

    def copy_to(self, target: BinaryIO) -> None:
        """Copy the file, and raise if it no longer holds what was read."""
        digest = hashlib.sha256()
        if not os.access(self.path, os.R_OK):
            raise _changed(self.path)
        with self.path.open("rb") as file:
            while block := file.read(_COPY_BYTES):
                digest.update(block)
                target.write(block)
        if digest.hexdigest() != self.sha256:
            raise _changed(self.path)


@contextmanager
def opened(source: Any, folder: Path, options: CsvOptions, unbounded: bool) -> Iterator[RawTable]:
    """The table is read lazily, so errors within the `with` block are explained too."""
    file = folder / expanded(source) if isinstance(source, str | os.PathLike) else None
    name = str(file or "the array")
    try:
        if file and _OTHER_FORMATS.fullmatch(file.suffix.lower()):
            raise RegretlabError(
                f"{file} cannot be read; save its sheet or table as CSV or Parquet"
            )
        before = _size_and_time(file)
        table = _from_file(file, options, unbounded) if file else _in_memory(source, name)
        for option, default in CsvOptions._field_defaults.items():
            if table.suffix != ".csv" and getattr(options, option) != default:
                raise RegretlabError(
                    f"{option} applies only to CSV, which {name} is not; remove it"
                )
        yield table
        if _size_and_time(file) != before:
            raise _changed(name)
    except FileNotFoundError:
        raise RegretlabError(f"there is no file {name}; correct path") from None
    except UnicodeError:
        raise RegretlabError(
            f"{name} is not {options.encoding} text; save it as CSV in UTF-8, or set encoding, "
            'such as "cp1252" or "utf-16"'
        ) from None
    except MemoryError:
        raise RegretlabError(f"{name} does not fit in memory; keep fewer rows") from None
    except (OSError, ValueError, TypeError, csv.Error, pa.ArrowException) as error:
        remedy = f"as CSV in {options.encoding}, as Parquet or as .npy"
        raise RegretlabError(
            f"{name} cannot be read ({str(error)[:200]}); give a table of numbers "
            + (remedy if file else "with a column for each arm")
        ) from None


def _changed(file: object) -> RegretlabError:
    return RegretlabError(f"{file} changed while it was being read; run the sweep again")


def _size_and_time(file: Path | None) -> tuple[int, int] | None:
    return (file.stat().st_size, file.stat().st_mtime_ns) if file else None


def _from_file(file: Path, options: CsvOptions, unbounded: bool) -> RawTable:
    suffix = file.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return replace(_parquet(file), file=file, suffix=".parquet")
    if suffix == ".npy":
        check_size(str(file), np.lib.format.open_memmap(file, mode="r").size)
        return replace(_array(np.load(file), str(file)), file=file)
    return read_delimited(file, *options, unbounded)


def _in_memory(source: Any, name: str) -> RawTable:
    if isinstance(source, Mapping):  # It maps names to columns. Short ones get nulls.
        columns = {str(key): _arrow_column(np.ma.asarray(each)) for key, each in source.items()}
        rows = max(map(len, columns.values()), default=0)
        padded = (pa.chunked_array([c, pa.nulls(rows - len(c), c.type)]) for c in columns.values())
        source = pa.table(list(padded), names=list(columns))
    if hasattr(source, "__arrow_c_stream__"):
        table = pa.table(source)
        check_size(name, table.num_rows * table.num_columns)
        return _arrow(table.schema, table.to_batches(_chunk_rows(table.schema)), name)
    if not hasattr(source, "__len__") or isinstance(source, range):
        raise RegretlabError(f"path = {brief(source)}: give a file, an array or a data frame")
    if (
        isinstance(source, list | tuple)
        and len({len(x) for x in source if isinstance(x, Sized)}) > 1
    ):
        raise RegretlabError(
            f"{name} has rows of different lengths; make them equal, or give each arm's values "
            'in a dict, such as {"a": [0.1, 0.7], "b": [0.4]}'
        )
    # np.asarray would drop the mask of an array, or of the rows in a list.
    keeps_mask = isinstance(source, np.ma.MaskedArray | list | tuple)
    return _array(np.ma.asarray(source) if keeps_mask else np.asarray(source), name)


def _array(array: np.ndarray, name: str) -> RawTable:
    check_size(name, array.size)
    if array.dtype.names and array.ndim == 1:
        fields = {field: _arrow_column(array[field]) for field in array.dtype.names}
        return _in_memory(pa.table(fields), name)
    if array.ndim != 2 or not array.size:
        raise RegretlabError(
            f"{name} has shape {array.shape}; give it rows, and a column for each arm"
        )
    if array.dtype.kind in "biuf":
        return RawTable(name, array.shape[1], chunks=_as_one_chunk(array), matrix=array)
    if array.dtype.kind not in "OSUT":
        raise RegretlabError(f"{name} holds {array.dtype} values; give it real numbers")
    texts = np.ma.filled(array.astype(object), "masked").astype(str)
    columns = {str(number): column for number, column in enumerate(texts.T)}
    return replace(_in_memory(pa.table(columns), name), names=())


def _as_one_chunk(matrix: np.ndarray) -> Iterator[Chunk]:
    columns = np.ma.filled(matrix.astype(float), np.nan).T
    yield Chunk(np.arange(1, len(matrix) + 1), pa.record_batch([*columns], [""] * len(columns)))


def _arrow_column(values: np.ndarray) -> pa.Array:
    """Masked values become nulls. Arrow takes only the machine's own byte order."""
    data = np.ma.getdata(values).astype(values.dtype.newbyteorder("="), copy=False)
    return pa.array(data, mask=np.ma.getmaskarray(values))


def _parquet(file: Path) -> RawTable:
    source = pa.OSFile(os.fsencode(file))
    table = pyarrow.parquet.ParquetFile(source, pre_buffer=False, buffer_size=2**16)
    schema = table.schema_arrow
    check_size(str(file), table.metadata.num_rows * len(schema))
    return _arrow(schema, table.iter_batches(_chunk_rows(schema)), str(file))


def _chunk_rows(schema: pa.Schema) -> int:
    return max(HEAD_ROWS, _CHUNK_CELLS // max(1, len(schema)))


def _arrow(schema: pa.Schema, batches: Iterable[pa.RecordBatch], name: str) -> RawTable:
    index = (schema.pandas_metadata or {}).get("index_columns", ())
    kept = [number for number, column in enumerate(schema.names) if column not in index]
    filled = (batch.select(kept) for batch in batches if len(batch))
    if (first := next(filled, None)) is None:
        raise RegretlabError(f"{name} has no rows of numbers; give it at least one")

    def chunks() -> Iterator[Chunk]:
        row = 1
        for batch in chain([first], filled):
            yield Chunk(np.arange(row, row + len(batch)), batch)
            row += len(batch)

    columns = (map(as_text, column.to_pylist()) for column in first[:HEAD_ROWS].columns)
    names = [column.strip() for column in first.schema.names]
    return RawTable(name, len(kept), names, list(zip(*columns, strict=True)), chunks())
