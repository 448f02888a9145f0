"""Converting a raw table to the array that kernels play, with every cell checked."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regretlab.common.messages import brief, counted
from regretlab.inputs import columns as choose
from regretlab.inputs.raw import Chunk, RawTable, as_numbers, check_size
from regretlab_kernels.parameters import MAX_ARMS

Keys = Sequence[str | int] | None

_ROW_LABELS = ("", "#", "id", "index", "row", "arm", "action", "name", "unnamed: 0")
_CHECKED_AT_ONCE = 2**18
_THOUSANDS = r"^\s*[-+]?[1-9]\d{0,2},\d{3}\s*$"
_VALUES_BY_DIGEST: WeakValueDictionary[str, np.ndarray] = WeakValueDictionary()


@dataclass(frozen=True)
class Rounds:
    values: np.ndarray = field(compare=False)  # float64, with a row per round
    digest: str  # It hashes the values, so it is the same in every file format.
    names: tuple[str, ...]


class Rule(NamedTuple):
    """What a cell may hold."""

    accepts: Callable[[np.ndarray], np.ndarray]
    description: str
    remedy: str = "Correct the cell, or list only the columns to play in columns"

    def error(self, table: RawTable, row: int, column: int, found: str) -> Exception:
        return table.cell_error(
            row, column, f"is {found}; it should be {self.description}. {self.remedy}"
        )


_ANSWER = Rule(lambda x: (x == 0) | (x == 1), "yes/no, y/n, true/false or 1/0")


def numbers_within(table: RawTable, keys: Keys, low: float, high: float) -> Rounds:
    """Read a column for each arm."""
    arms = choose.named(table, keys) if keys else choose.default_arms(table)
    check_count(table, len(arms), 2, "arm")
    rule = Rule(lambda x: (x >= low) & (x <= high), f"a number from {low:g} to {high:g}")
    return _read(table, arms, rule)


def features(table: RawTable, keys: Keys, largest: float) -> Rounds:
    """Read a row for each action. A feature can rise, so only a name marks a column of labels."""
    labels = {column for column, name in enumerate(table.names) if name.casefold() in _ROW_LABELS}
    chosen = choose.named(table, keys) if keys else sorted({*range(table.width)} - labels)
    check_count(table, len(chosen), 1, "feature")
    return _read(
        table, chosen, Rule(lambda x: np.abs(x) <= largest, f"a number within ±{largest:g}")
    )


def advice(table: RawTable, keys: Keys, outcome: str | int | None) -> Rounds:
    """Read a column for each expert, followed by the outcome's column."""
    if outcome is None and not table.names and table.suffix == ".npy":
        outcome = table.width - 1
    if outcome is None and "outcome" not in map(str.casefold, table.names):
        raise table.error(
            "no column is named outcome; rename it, or set outcome to its name or its number from 0"
        )
    (last,) = choose.named(table, ["outcome" if outcome is None else outcome])
    chosen = choose.named(table, keys) if keys else choose.playable(table)
    experts = [column for column in chosen if column != last]
    check_count(table, len(experts), 1, "expert")
    return _read(table, [*experts, last], _ANSWER)


def check_count(table: RawTable, count: int, fewest: int, noun: str) -> None:
    if not fewest <= count <= MAX_ARMS:
        unsplit = ". If its columns were not split, set delimiter" if table.width == 1 else ""
        raise table.error(
            f"it has {counted(count, noun)}; give from {fewest} to {MAX_ARMS:,}{unsplit}"
        )


def _read(table: RawTable, columns: list[int], rule: Rule) -> Rounds:
    if table.matrix is None:
        values = np.empty((0, len(columns)))
        for _, part in checked_chunks(table, columns, rule):
            start = len(values)
            check_size(table.source, values.size + part.size)
            values.resize((start + len(part), len(columns)), refcheck=False)  # This makes no copy.
            values[start:] = part
    else:
        values = _from_matrix(table, table.matrix, columns, rule)
    content = hashlib.sha256(str(values.shape).encode())
    content.update(values.data)
    digest = content.hexdigest()
    # Instances that read one file share its values. Arrays are not shared, as they can change.
    if table.file:
        values = _VALUES_BY_DIGEST.setdefault(digest, values)
    return Rounds(values, digest, tuple(table.names[column] for column in columns if table.names))


def _from_matrix(table: RawTable, matrix: np.ndarray, columns: list[int], rule: Rule) -> np.ndarray:
    """No copy is made of an array that already has the form that kernels read."""
    chosen = matrix if columns == list(range(table.width)) else matrix.take(columns, axis=1)
    for row, place in np.argwhere(np.ma.getmask(chosen))[:1]:
        raise rule.error(table, row + 1, columns[place], "masked")
    values = np.require(chosen, np.float64, ["C", "A", "E"])
    rows_at_once = math.ceil(_CHECKED_AT_ONCE / len(columns))
    for start in range(0, len(values), rows_at_once):
        part = values[start : start + rows_at_once]
        for row, place in np.argwhere(~rule.accepts(part))[:1]:
            raise rule.error(table, start + row + 1, columns[place], f"'{part[row, place]}'")
    return values


def checked_chunks(
    table: RawTable, columns: list[int], rule: Rule
) -> Iterator[tuple[Chunk, np.ndarray]]:
    """Yield each chunk with the numbers in these of its columns, by row and column."""
    others = sorted(set(range(table.width)).difference(columns))
    indices = [column for column in others if choose.is_round_index(table, column)]
    empty = [column for column in others if choose.is_empty(table, column)]
    commas = _Commas(table, columns if rule.accepts(np.array(1000.0)) else [])
    for chunk in table.chunks:
        _refuse_totals(table, chunk, indices)
        _refuse_numbers_in(table, chunk, empty)
        commas.add(chunk)
        part = np.array([as_numbers(chunk.cells.column(column)) for column in columns]).T
        for row, place in np.argwhere(~rule.accepts(part))[:1]:
            cell = chunk.text(row, columns[place])
            found = brief(cell) if cell else "blank"
            raise rule.error(table, chunk.row_numbers[row], columns[place], found)
        yield chunk, part
    if commas.doubt and not commas.are_decimal:
        raise commas.doubt


@dataclass
class _Commas:
    """A cell such as 1,200 is refused, unless another cell shows that commas mark decimals."""

    table: RawTable
    columns: list[int]
    doubt: Exception | None = None
    are_decimal: bool = False

    def add(self, chunk: Chunk) -> None:
        for column in self.columns:
            if "string" not in str(chunk.cells.schema.field(column).type):
                continue
            texts = chunk.cells.column(column).cast(pa.large_string())
            if commas := pc.match_substring(texts, ",").true_count:
                unclear = pc.indices_nonzero(pc.match_substring_regex(texts, _THOUSANDS))
                self.are_decimal |= commas > len(unclear)
                for row in unclear[:1].to_pylist():
                    self.doubt = self.doubt or self.table.cell_error(
                        chunk.row_numbers[row],
                        column,
                        f"is {brief(chunk.text(row, column))}, where the comma could mark "
                        "thousands or decimals; save numbers with a point and no separators",
                    )


def _refuse_totals(table: RawTable, chunk: Chunk, indices: list[int]) -> None:
    """A last row of averages looks like a round, except that it has a word in place of its date."""
    for row in range(len(chunk.row_numbers))[-5:]:
        for column in indices:
            if (cell := chunk.text(row, column)) and not any(map(str.isdigit, cell)):
                problem = f"is {brief(cell)}, so this row may be a total or a note; remove it"
                raise table.cell_error(chunk.row_numbers[row], column, problem)


def _refuse_numbers_in(table: RawTable, chunk: Chunk, empty: list[int]) -> None:
    """A column was left out because its first rows are empty, so the rest must be empty too."""
    for column in empty:
        for row in chunk.row_numbers[np.isfinite(as_numbers(chunk.cells.column(column)))][:1]:
            problem = "holds a number, but that column starts blank; fill it in or remove it"
            raise table.cell_error(row, column, problem)
