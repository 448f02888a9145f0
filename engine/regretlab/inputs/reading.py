"""Converting a raw table to the array that kernels play, with every cell checked."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from regretlab.common.messages import brief, counted
from regretlab.inputs import columns as choose
from regretlab.inputs.raw import Chunk, RawTable, as_numbers, as_text, check_size
from regretlab_kernels.parameters import MAX_ARMS

Keys = Sequence[str | int] | None

_CHECKED_AT_ONCE = 2**18
_VALUES_BY_DIGEST: WeakValueDictionary[str, np.ndarray] = WeakValueDictionary()


@dataclass(frozen=True)
class Rounds:
    values: np.ndarray = field(compare=False)  # float64, with a row per round
    digest: str  # It hashes the values, so it is the same in every file format.
    names: tuple[str, ...]


class Rule(NamedTuple):
    accepts: Callable[[np.ndarray], np.ndarray]
    description: str


_ANSWER = Rule(lambda x: (x == 0) | (x == 1), "yes/no, y/n, true/false or 1/0")


def rewards(table: RawTable, keys: Keys) -> Rounds:
    return numbers_within(table, keys, 0, 1)


def numbers_within(table: RawTable, keys: Keys, low: float, high: float) -> Rounds:
    """Read a column for each arm."""
    arms = choose.named(table, keys) if keys else choose.default_arms(table)
    check_count(table, len(arms), 2, "arm")
    rule = Rule(lambda x: (x >= low) & (x <= high), f"a number from {low:g} to {high:g}")
    return _read(table, arms, rule)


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
        advice = ". If its columns were not split, set delimiter" if table.suffix == ".csv" else ""
        raise table.error(
            f"it has {counted(count, noun)}; give from {fewest} to {MAX_ARMS:,}, one in each "
            f"column{advice}"
        )


def _read(table: RawTable, columns: list[int], rule: Rule) -> Rounds:
    if table.matrix is None:
        values = _from_chunks(table, columns, rule)
    else:
        values = _from_matrix(table, table.matrix, columns, rule)
    content = hashlib.sha256(str(values.shape).encode())
    content.update(values.data)
    digest = content.hexdigest()
    # Instances that read one file share its values. A caller's array could change, so it is not.
    if table.file:
        values = _VALUES_BY_DIGEST.setdefault(digest, values)
    names = tuple(table.names[column] for column in columns) if table.names else ()
    return Rounds(values, digest, names)


def _from_matrix(table: RawTable, matrix: np.ndarray, columns: list[int], rule: Rule) -> np.ndarray:
    """No copy is made of an array that already has the form that kernels read."""
    chosen = matrix if columns == list(range(table.width)) else matrix.take(columns, axis=1)
    if np.ma.is_masked(chosen):
        row, place = _first(np.ma.getmaskarray(chosen))
        raise _cell_error(table, row + 1, columns[place], "masked", rule)
    values = np.require(chosen, np.float64, ["C", "A", "E"])
    rows_at_once = math.ceil(_CHECKED_AT_ONCE / len(columns))
    for start in range(0, len(values), rows_at_once):
        part = values[start : start + rows_at_once]
        if not (good := rule.accepts(part)).all():
            row, place = _first(~good)
            found = brief(as_text(part[row, place]))
            raise _cell_error(table, start + row + 1, columns[place], found, rule)
    return values


def _from_chunks(table: RawTable, columns: list[int], rule: Rule) -> np.ndarray:
    others = sorted(set(range(table.width)).difference(columns))
    indices = [column for column in others if choose.is_round_index(table, column)]
    empty = [column for column in others if choose.is_empty(table, column)]
    values = np.empty((0, len(columns)))
    for chunk in table.chunks:
        refuse_totals(table, chunk, indices)
        _refuse_numbers_in(table, chunk, empty)
        part = np.array([as_numbers(chunk.cells.column(column)) for column in columns]).T
        if not (good := rule.accepts(part)).all():
            row, place = _first(~good)
            cell = _cell(chunk, row, columns[place])
            found = brief(cell) if cell else "blank"
            raise _cell_error(table, chunk.row_numbers[row], columns[place], found, rule)
        start = len(values)
        check_size(table.source, (start + len(part)) * len(columns))
        values.resize((start + len(part), len(columns)), refcheck=False)  # It grows without a copy.
        values[start:] = part
    return values


def _first(flags: np.ndarray) -> tuple[int, int]:
    """The row and column of the first true value."""
    return divmod(int(flags.argmax()), flags.shape[1])


def _cell(chunk: Chunk, row: int, column: int) -> str:
    return as_text(chunk.cells.column(column)[row].as_py())


def _cell_error(table: RawTable, row: int, column: int, found: str, rule: Rule) -> Exception:
    return table.error(
        f"row {row:,}, {table.column_title(column)}, is {found}; it should be {rule.description}. "
        "Correct the cell, or list only the columns to play in columns"
    )


def refuse_totals(table: RawTable, chunk: Chunk, indices: list[int]) -> None:
    """A last row of averages looks like a round, except that it has a word in place of its date."""
    for row in range(len(chunk.row_numbers))[-5:]:
        for column in indices:
            if (cell := _cell(chunk, row, column)) and not any(map(str.isdigit, cell)):
                raise table.error(
                    f"row {chunk.row_numbers[row]:,}, {table.column_title(column)}, is "
                    f"{brief(cell)}, so this row may be a total or a note; remove it"
                )


def _refuse_numbers_in(table: RawTable, chunk: Chunk, empty: list[int]) -> None:
    """A column was left out because its first rows are empty, so the rest must be empty too."""
    for column in empty:
        for row in np.flatnonzero(~np.isnan(as_numbers(chunk.cells.column(column))))[:1]:
            raise table.error(
                f"row {chunk.row_numbers[row]:,}, {table.column_title(column)}, holds a number, "
                "but that column starts blank; fill it in or remove it"
            )
