"""A table as its source holds it, and the conversion of its cells to numbers."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regretlab.common.messages import brief
from regretlab.errors import RegretlabError

MAX_CELLS = 10**9
HEAD_ROWS = 50
MISSING = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "missing"}
_WORDS = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}
_WORDS |= dict.fromkeys(MISSING, math.nan)


class Chunk(NamedTuple):
    """Consecutive rows of a table, so that a large file is never in memory as text."""

    row_numbers: np.ndarray  # from 1, as a spreadsheet shows them
    cells: pa.RecordBatch

    def text(self, row: int, column: int) -> str:
        return as_text(self.cells.column(column)[row].as_py())


@dataclass(frozen=True)
class RawTable:
    """A table whose cells have not been converted or checked yet."""

    source: str  # what messages call it
    width: int
    names: Sequence[str] = ()  # empty if there is no header
    head: Sequence[Sequence[str]] = ()  # the first rows, as text
    chunks: Iterable[Chunk] = ()
    matrix: np.ndarray | None = None  # the same cells, if they came as an array of numbers
    file: Path | None = None
    suffix: str = ".npy"  # the format in which a result folder keeps its copy
    hint: str = ""  # This ends every error message, if the header may have been misread.

    def error(self, message: str) -> RegretlabError:
        return RegretlabError(f"{self.source}: {message}{self.hint}")

    def cell_error(self, row: int, column: int, problem: str) -> RegretlabError:
        return self.error(f"row {row:,}, {self.column_title(column)}, {problem}")

    def column_title(self, column: int) -> str:
        name = self.names and self.names[column]
        return f"column {brief(name)}" if name else f"column {column} (counted from 0)"


def check_size(source: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise RegretlabError(
            f"{source} has more than the limit of {MAX_CELLS:,} cells; keep fewer rows or columns"
        )


def as_text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()


def folded(name: str) -> str:
    """The name without its letter case, Unicode form, spacing and invisible characters."""
    words = unicodedata.normalize("NFKC", name).casefold().split()
    return "".join(filter(str.isprintable, " ".join(words)))


def as_number(text: str) -> float:
    """Return NaN for a missing value and infinity for other text. A comma is a decimal comma."""
    text = text.strip().lower().replace(",", ".").replace("−", "-")
    if text in _WORDS:
        return _WORDS[text]
    if "_" in text:  # Python would read 0_1 as 1.
        return math.inf
    try:
        # Moving the point in the text rounds once, where dividing by 100 would round twice.
        return float(f"{text[:-1].rstrip()}e-2" if text.endswith("%") else text)
    except ValueError:
        return math.inf


def is_number(text: str) -> bool:
    return math.isfinite(as_number(text))


def as_numbers(cells: pa.Array) -> np.ndarray:
    """Apply `as_number` to a column. Arrow converts it if it can, which is many times faster."""
    if (values := _cast(cells)) is not None:
        return values
    if pa.types.is_temporal(cells.type):  # As text, a duration is a bare count of its units.
        return np.full(len(cells), np.inf)
    try:
        texts = pc.replace_substring(cells.cast(pa.large_string()), ",", ".")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return np.full(len(cells), np.inf)
    if (values := _cast(pc.utf8_trim_whitespace(texts))) is not None:
        return values
    distinct = texts.dictionary_encode("encode")
    values = np.array([as_number(text or "") for text in distinct.dictionary.to_pylist()])
    return values[np.from_dlpack(distinct.indices).astype(int)]


def _cast(cells: pa.Array) -> np.ndarray | None:
    if cells.null_count or pa.types.is_decimal(cells.type):  # Decimals round best through text.
        return None
    try:
        cells[:8].cast(pa.float64())  # A cast that fails is slow, so try a few cells first.
        return np.from_dlpack(cells.cast(pa.float64()))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError):
        return None
