"""CSV and similar text files: finding the delimiter and the header, and reading the rows."""

import csv
import math
import os
import statistics
from collections.abc import Iterator
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regretlab.common.messages import brief, counted
from regretlab.errors import RegretlabError
from regretlab.inputs.columns import INDEX_NAME
from regretlab.inputs.raw import HEAD_ROWS, MISSING, Chunk, RawTable, as_number, is_number

DELIMITERS = "\t;|, "  # The comma is tried late, because it may be a decimal comma.
_CHUNK_BYTES = 2**22


class FileRow(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_number(self) -> bool:
        return any(map(is_number, self.cells))

    @property
    def is_text(self) -> bool:
        return self.filled > 1 and not self.has_number

    @property
    def has_missing_value(self) -> bool:
        return any(cell.casefold() in MISSING for cell in self.cells if cell)

    @property
    def is_header_with_numbers(self) -> bool:
        """Whether it names an outcome column, or numbers the columns from 0 or from 1."""
        if "outcome" in map(str.casefold, self.cells):
            return True
        cells = [cell for cell in self.cells if cell]
        counting = [str(k) for k in range(len(cells) + 1)]
        return "2" in cells and cells in (counting[:-1], counting[1:])


def read_delimited(
    file: Path, header: int | None, delimiter: str | None, encoding: str, unbounded: bool
) -> RawTable:
    """With `unbounded` values, a first row such as 1,2 may be data, and columns may end early."""
    delimiter = delimiter or _delimiter(file, encoding)
    rows = _head(file, delimiter, encoding, header or 0)
    if header is None:
        names, body = _find_header(file, rows, unbounded)
    elif header and (not rows or rows[0].line != header):
        raise RegretlabError(f"{file}: row {header} is empty; set header to the row with the names")
    else:
        names, body = (rows[0].cells, rows[1:]) if header else ([], rows)
    if not body:
        raise RegretlabError(f"{file} has no rows of numbers; give it at least one")
    width = len(body[0].cells)
    names = names and _align_header(names, body)
    if any(names[width:]):
        raise _width_error(file, body[0].line, width, len(names))
    hint = f". If row {body[0].line} holds the columns' names, set header = {body[0].line}"
    return RawTable(
        str(file),
        width,
        names=names and (names + [""] * width)[:width],
        head=[row.cells for row in body if len(row.cells) == width],
        chunks=_chunks(file, delimiter, encoding, body[0].line, width, unbounded),
        file=file,
        suffix=".csv",
        hint=hint if body[0].is_text and not body[0].has_missing_value else "",
    )


def _align_header(names: list[str], body: list[FileRow]) -> list[str]:
    """NumPy starts a header with "# ", and R writes no name above its row numbers."""
    first, *rest = names
    spare = len(names) - len(body[0].cells)
    if first == "#" and spare == 1 and names[-1]:
        return rest
    if first.startswith("# ") and not any(name.startswith("#") for name in rest):
        return [first[2:].strip(), *rest]
    numbered = all(row.cells[0] == str(k) and row.cells[-1] for k, row in enumerate(body, 1))
    if spare == -1 and numbered and len(body) > 1 and not INDEX_NAME.fullmatch(first.casefold()):
        return ["", *names]
    return names


def _head(file: Path, delimiter: str, encoding: str, first_line: int = 0) -> list[FileRow]:
    """The first rows that are not empty."""

    def rows(lines: Iterator[str]) -> Iterator[FileRow]:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
        line = 0
        for cells in reader:
            row, line = FileRow(line + 1, [cell.strip() for cell in cells]), reader.line_num
            if row.filled and row.line >= first_line:
                yield row

    with file.open(encoding=encoding, newline="") as lines:
        return list(islice(rows(line.lstrip("\ufeff") for line in lines), HEAD_ROWS))


def _delimiter(file: Path, encoding: str) -> str:
    """The first delimiter that splits a row into values only, or else into any values."""
    candidates = []
    for delimiter in DELIMITERS:
        try:
            rows = _head(file, delimiter, encoding)
        except csv.Error:  # With the wrong delimiter, a long line is one cell that is too large.
            continue
        lower = [row for row in rows[len(rows) // 2 :] if len(row.cells) > 1]
        if any(row.has_number or row.has_missing_value for row in lower):
            if all(is_number(cell) for cell in rows[-1].cells if cell) and rows[-1].filled > 1:
                return delimiter
            candidates.append(delimiter)
    return candidates[0] if candidates else ","


def _find_header(
    file: Path, rows: list[FileRow], unbounded: bool
) -> tuple[list[str], list[FileRow]]:
    """Return the names, if any, and the rows of data.

    The header is the first of the fullest rows of text above the numbers. Titles are dropped.
    """
    usual = statistics.mode([row.filled for row in reversed(rows) if row.has_number] or [0])
    first = next((k for k, r in enumerate(rows) if r.has_number and r.filled >= usual), len(rows))
    texts = [row for row in rows[:first] if row.is_text]
    for place, row in enumerate(rows[: first + 1]):
        if row.filled > 1 and row.is_header_with_numbers:
            if not (unbounded and "".join(row.cells).isdigit()):
                return row.cells, rows[place + 1 :]
            if all(len(text.cells) != len(row.cells) for text in texts):
                raise _ambiguous_header(file, row)
    if not texts:
        body = list(dropwhile(lambda row: not row.has_number, rows))
        if body and _could_be_names(body[0].cells):
            # In the row "x,y", y is a name and not a yes if the rows below it have no words.
            first_row, last_row = (
                [c.lstrip("# ")[:1].isalpha() for c in body[k].cells if c] for k in (0, -1)
            )
            if all(first_row) and not any(last_row):
                return body[0].cells, body[1:]
            raise _ambiguous_header(file, body[0])
        return [], body
    header = max(texts, key=lambda row: row.filled)
    # A row such as "drug,NA" is like the rows below it, if they have words too.
    is_like_data = unbounded and header.has_missing_value and _could_be_names(rows[-1].cells)
    if is_like_data or MISSING.issuperset(map(str.casefold, header.cells)):
        raise _ambiguous_header(file, header, "if it is a row of data, fill in its missing values")
    return header.cells, rows[rows.index(header) + 1 :]


def _could_be_names(cells: list[str]) -> bool:
    """Data frames call two unnamed columns 0 and 1, and a row with a word in it may be a header."""
    has_word = any(
        cell.lstrip("# ")[:1].isalpha() and math.isinf(as_number(cell)) for cell in cells
    )
    return has_word or cells in (["0", "1"], ["", "0", "1"])


def _ambiguous_header(
    file: Path, row: FileRow, otherwise: str = "if it holds values, set header = false"
) -> RegretlabError:
    return RegretlabError(
        f"{file}: row {row.line}, {brief(row.cells)}, may or may not hold the columns' "
        f"names. If it does, set header = {row.line}; {otherwise}"
    )


def _width_error(file: Path, row: int, found: int, expected: int) -> RegretlabError:
    return RegretlabError(
        f"{file}: row {row:,} has {counted(found, 'cell')} where the table has {expected:,} "
        "columns; correct that row, or set header or delimiter if the table was misread"
    )


def _chunks(
    file: Path, delimiter: str, encoding: str, first_line: int, width: int, may_end_short: bool
) -> Iterator[Chunk]:
    """Every row that is not empty, as text."""
    skipped: list[int] = []
    errors: list[RegretlabError] = []
    short: list[FileRow] = []

    def on_wrong_width(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.replace(delimiter, "").strip():
            if not may_end_short or row.actual_columns > width:
                errors.append(_width_error(file, row.number, row.actual_columns, width))
                return "error"
            short.append(FileRow(row.number, next(csv.reader([row.text], delimiter=delimiter))))
        skipped.append(row.number)
        return "skip"

    names = [str(column) for column in range(width)]
    reading = {"skip_rows": first_line - 1, "column_names": names, "encoding": encoding}
    parsing = {"delimiter": delimiter, "ignore_empty_lines": False, "newlines_in_values": True}
    try:
        batches = pyarrow.csv.open_csv(
            pa.OSFile(os.fsencode(file)),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=_CHUNK_BYTES, **reading),
            pyarrow.csv.ParseOptions(invalid_row_handler=on_wrong_width, **parsing),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        for batch in batches:
            lines = np.arange(first_line, first_line + len(batch) + len(skipped))
            lines = lines[~np.isin(lines, skipped)][: len(batch)]
            first_line = lines[-1] + 1 if len(lines) else first_line
            chunk = _without_empty_rows(Chunk(lines, batch))
            if short and (chunk.row_numbers > short[0].line).any():
                raise _width_error(file, short[0].line, len(short[0].cells), width)
            yield chunk
    except pa.ArrowInvalid:
        if errors:
            raise errors[0] from None
        raise
    if short:
        columns = [[r.cells[k] if k < len(r.cells) else "" for r in short] for k in range(width)]
        yield Chunk(np.array([row.line for row in short]), pa.record_batch(columns, names=names))


def _without_empty_rows(chunk: Chunk) -> Chunk:
    filled = None
    for column in chunk.cells.columns:
        has_text = pc.utf8_length(pc.utf8_trim_whitespace(column)).cast(pa.bool_())
        filled = has_text if filled is None else pc.or_(filled, has_text)
        if not filled.false_count:
            return chunk
    kept = np.from_dlpack(pc.indices_nonzero(filled)).astype(int)
    return Chunk(chunk.row_numbers[kept], chunk.cells.filter(filled))
