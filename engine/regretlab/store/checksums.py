"""The CRC-32 checksums in a part's footer: of each column, of the footer and of the whole file.

A reader checks only the footer and the columns that it reads, so a summary does not pay for the
per-arm lists. Parquet's own checksums are not enough, as they skip the footer and page headers.
Files from regretlab 0.2.0 and earlier have only the last checksum, and are always checked whole.
"""

import zlib
from collections.abc import Collection

import pyarrow as pa
import pyarrow.parquet as pq

# Each marker is followed by 8 hexadecimal digits for each checksum. The footer holds labels only
# as JSON, which has no raw line break, so a label cannot imitate a marker.
_COLUMNS, _FOOTER, _FILE = b"\ncolumns=", b"\nfooter=", b"crc32="
_DIGITS = 8
_MAGIC = b"PAR1"


class Damaged(Exception):
    """A file's bytes are not those that were written."""


def placeholder(schema: pa.Schema) -> bytes:
    """Return the footer entry that `fill` overwrites. Store it after the list of pieces."""
    zeros = b"0" * _DIGITS
    return _COLUMNS + zeros * len(schema) + _FOOTER + zeros + b"\n" + _FILE + zeros


def fill(content: bytearray) -> None:
    """Write the checksums into a finished Parquet file."""
    file = pa.BufferReader(pa.py_buffer(content))
    metadata = pq.read_metadata(file)
    columns = b"".join(_of_column(file, metadata, k) for k in range(metadata.num_columns))
    _put(content, _COLUMNS, columns)
    _put(content, _FOOTER, _of_footer(_footer(file)))
    _put(content, _FILE, _of_file(content))


def is_truncated(file: pa.NativeFile) -> bool:
    """Whether the end of the file is lost. One wrong byte there is damage, and not truncation."""
    if file.size() < 3 * len(_MAGIC):
        return True
    end = file.read_at(len(_MAGIC), file.size() - len(_MAGIC))
    return sum(found != expected for found, expected in zip(end, _MAGIC, strict=True)) > 1


def verified(file: pa.NativeFile, columns: Collection[str] | None) -> pq.ParquetFile:
    """Open a part after checking its footer and these columns, or every byte for None."""
    if is_truncated(file):
        raise Damaged
    footer = _footer(file)
    if columns is None or _FOOTER not in footer:
        content = file.read_at(file.size(), 0)
        _expect(content, _FILE, _of_file(content))
        return pq.ParquetFile(file)
    _expect(footer, _FOOTER, _of_footer(footer))
    parquet = pq.ParquetFile(file)
    for number, name in enumerate(parquet.schema_arrow.names if columns else ()):
        if name in columns:
            _expect(footer, _COLUMNS, _of_column(file, parquet.metadata, number), number)
    return parquet


def _footer(file: pa.NativeFile) -> bytes:
    """A Parquet file ends with its metadata, their length in 4 bytes, and 4 magic bytes."""
    size = file.size()
    length = min(size, int.from_bytes(file.read_at(4, size - 8), "little") + 8)
    return file.read_at(length, size - length)


def _of_column(file: pa.NativeFile, metadata: pq.FileMetaData, number: int) -> bytes:
    checksum = 0
    for group in range(metadata.num_row_groups):
        chunk = metadata.row_group(group).column(number)
        file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
        checksum = zlib.crc32(file.read_buffer(chunk.total_compressed_size), checksum)
    return b"%08x" % checksum


def _of_footer(footer: bytes) -> bytes:
    """The footer's checksum skips its own digits, and those of the whole file's checksum."""
    return _without(footer, _after(footer, _FOOTER), _DIGITS + 1 + len(_FILE) + _DIGITS)


def _of_file(content: bytes | bytearray) -> bytes:
    return _without(content, _after(content, _FILE), _DIGITS)


def _without(content: bytes | bytearray, start: int, length: int) -> bytes:
    view = memoryview(content)
    return b"%08x" % zlib.crc32(view[start + length :], zlib.crc32(view[:start]))


def _after(content: bytes | bytearray, marker: bytes) -> int:
    return content.rfind(marker) + len(marker)


def _put(content: bytearray, marker: bytes, digits: bytes) -> None:
    start = _after(content, marker)
    content[start : start + len(digits)] = digits


def _expect(content: bytes, marker: bytes, digits: bytes, number: int = 0) -> None:
    if not content.startswith(digits, _after(content, marker) + number * _DIGITS):
        raise Damaged
