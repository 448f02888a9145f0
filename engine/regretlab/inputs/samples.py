"""Reading samples of each arm's rewards: a column for each arm, or a log of arm and reward."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regretlab.common.messages import brief
from regretlab.inputs import columns as choose
from regretlab.inputs.raw import MISSING, Chunk, RawTable, as_number, as_numbers, as_text, is_number
from regretlab.inputs.reading import Keys, check_count, refuse_totals

LARGEST = 1e100
_THOUSANDS = r"^\s*[-+]?[1-9]\d{0,2},\d{3}\s*$"
_UNNAMED = re.compile(r"(Unnamed: [\d.]+)?")  # what pandas calls an index that it saved
_IDENTIFIER = re.compile(r"(?i:(.*[ _.-])?id|index)|.*[a-z]I[dD]")
_LIST_THEM = "list the columns of samples in columns"
_NAME_THEM = f"for a log, name the columns arm and reward; otherwise {_LIST_THEM}"


@dataclass(frozen=True)
class Samples:
    values: np.ndarray = field(compare=False)  # arm by arm, each sorted so that order never matters
    starts: np.ndarray = field(compare=False)  # where each arm's values start, and the last's end
    digest: str
    names: tuple[str, ...]

    def of_each_arm(self) -> list[np.ndarray]:
        return [self.values[start:end] for start, end in pairwise(self.starts.tolist())]


def samples(table: RawTable, keys: Keys) -> Samples:
    picked = choose.named(table, keys) if keys else None
    if log := _log_columns(table, picked or range(table.width)):
        names, arms = _from_log(table, *log)
    else:
        columns = picked or _sample_columns(table)
        names = [table.names[column] for column in columns if table.names]
        arms = _from_columns(table, columns)
    check_count(table, len(arms), 2, "arm")
    values = np.concatenate([np.sort(arm) for arm in arms]) + 0.0  # This turns −0 into 0.
    starts = np.cumsum([0, *map(len, arms)])
    digest = hashlib.sha256(starts.tobytes() + values.tobytes()).hexdigest()
    return Samples(values, starts, digest, tuple(names))


def _log_columns(table: RawTable, columns: Sequence[int]) -> tuple[int, int] | None:
    """The columns of the arm and of the reward, if both are among these."""
    names = {column: table.names[column].casefold() for column in columns if table.names}
    singular_first = sorted(names, key=lambda column: names[column].endswith("s"))
    arms = [c for c in singular_first if choose.is_choice_name(names[c].removesuffix("s"))]
    rewards = [c for c in singular_first if names[c].removesuffix("s") == "reward"]
    return (arms[0], rewards[0]) if arms and rewards else None


def _sample_columns(table: RawTable) -> list[int]:
    """Any number can be a sample, so a column that may hold something else is refused."""
    if table.matrix is not None:
        return list(range(table.width))
    _refuse_half_a_log(table)
    named = [column for column, name in enumerate(table.names) if not _UNNAMED.fullmatch(name)]
    chosen = []
    for column in range(min(named, default=0), table.width):  # Unnamed first columns are an index.
        if choose.is_empty(table, column) or choose.holds_dates(table, column):
            continue
        title, is_index = table.column_title(column), choose.is_round_index(table, column)
        if is_index and choose.has_index_name(table, column) and choose.counts_rows(table, column):
            continue
        if named and column not in named:
            raise table.error(f"{title} has no name; name it, or {_LIST_THEM}")
        if named and _IDENTIFIER.fullmatch(table.names[column]):
            raise table.error(f"{title} may hold identifiers; {_NAME_THEM}")
        if _counts_up(table, column) or (
            is_index and (not named or choose.has_index_name(table, column))
        ):
            raise table.error(f"{title} may number the rows; {_LIST_THEM}")
        chosen.append(column)
    return chosen


def _refuse_half_a_log(table: RawTable) -> None:
    for column, name in enumerate(table.names):
        singular = name.casefold().removesuffix("s")
        if singular == "reward" or choose.is_choice_name(singular):
            may_have_index = singular == "reward" and table.suffix != ".csv"
            raise table.error(
                f"{table.column_title(column)} suggests a log of pulls; {_NAME_THEM}"
                + (". If a data frame's index holds the arms, call reset_index()" * may_have_index)
            )


def _counts_up(table: RawTable, column: int) -> bool:
    """Whether the first rows, at least three, hold whole numbers that rise by 1."""
    numbers = [as_number(row[column]) for row in table.head]
    steps = {after - before for before, after in pairwise(numbers)}
    return len(numbers) > 2 and numbers[0].is_integer() and steps == {1}


def _from_columns(table: RawTable, columns: list[int]) -> list[np.ndarray]:
    """A column may be shorter than the others, so blanks after its last sample are allowed."""
    for column in columns:
        cells = [row[column] for row in table.head if row[column].casefold() not in MISSING]
        if cells and not any(map(is_number, cells)):
            raise table.error(
                f"{table.column_title(column)} holds text, such as {brief(cells[0])}; {_NAME_THEM}"
            )
    parts: list[list[np.ndarray]] = [[] for _ in columns]
    first_blank: dict[int, int] = {}
    for rows, place, values, _ in _cells(table, columns):
        filled = np.flatnonzero(~np.isnan(values))
        if len(filled) < len(values):
            first_blank.setdefault(place, rows[np.isnan(values).argmax()])
        if len(filled) and first_blank.get(place, np.inf) < rows[filled[-1]]:
            raise _bad_cell(table, first_blank[place], columns[place], "blank")
        parts[place].append(values[filled])
    arms = [np.concatenate(each) for each in parts]
    for column in (column for column, arm in zip(columns, arms, strict=True) if not len(arm)):
        raise table.error(
            f"{table.column_title(column)} has no samples; give it at least one, or list only the "
            "columns to play in columns"
        )
    return arms


def _from_log(table: RawTable, arm: int, reward: int) -> tuple[list[str], list[np.ndarray]]:
    """Arms that are numbers go in ascending order, and others in alphabetical order."""
    parts: dict[float | str, list[np.ndarray]] = {}
    names: dict[float | str, str] = {}
    for rows, _, values, cells in _cells(table, [reward]):
        if (blank := np.isnan(values)).any():
            raise _bad_cell(table, rows[blank.argmax()], reward, "blank")
        labels = cells.column(arm).cast(pa.large_string()).fill_null("").dictionary_encode()
        codes, texts = np.from_dlpack(labels.indices), labels.dictionary.to_pylist()
        groups = np.split(values[codes.argsort(kind="stable")], np.bincount(codes).cumsum()[:-1])
        for code, (text, group) in enumerate(zip(map(as_text, texts), groups, strict=True)):
            if text.casefold() in MISSING - {"none"}:
                found = f"is {brief(text)}, which is read as missing" if text else "is blank"
                raise table.error(
                    f"row {rows[(codes == code).argmax()]:,}, {table.column_title(arm)}, {found}, "
                    "so it names no arm; give the arm a name, or remove that row"
                )
            label: float | str = text
            if re.fullmatch(r"-?\d{1,15}(\.\d+)?", text):
                label, text = float(text), re.sub(r"\.0+$", "", text)
            if names.setdefault(label, text) != text:
                raise table.error(
                    f"{table.column_title(arm)} has {brief(names[label])} and {brief(text)}, which "
                    "are one number; write them alike for one arm, or add a letter for two arms"
                )
            parts.setdefault(label, []).append(group)
    order = sorted(parts, key=lambda x: (1, 0, x.casefold(), x) if isinstance(x, str) else (0, x))
    return [names[label] for label in order], [np.concatenate(parts[label]) for label in order]


def _cells(
    table: RawTable, columns: Sequence[int]
) -> Iterator[tuple[np.ndarray, int, np.ndarray, pa.RecordBatch]]:
    """For each chunk and column: row numbers, place, values with NaN for blanks, and the chunk."""
    indices = [
        c for c in range(table.width) if c not in columns and choose.is_round_index(table, c)
    ]
    ambiguity: Exception | None = None
    has_decimal_comma = False
    for chunk in _chunks(table):
        refuse_totals(table, chunk, indices)
        for place, column in enumerate(columns):
            cells = chunk.cells.column(column)
            values = as_numbers(cells)
            if len(odd := np.flatnonzero(~(np.abs(values) <= LARGEST))):
                texts = cells.take(odd).cast(pa.large_string()).fill_null("")
                blank = pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(texts)), pa.array(MISSING))
                if (first := pc.index(blank, False).as_py()) >= 0:
                    row = chunk.row_numbers[odd[first]]
                    raise _bad_cell(table, row, column, brief(as_text(texts[first].as_py())))
            if cells.type in (pa.string(), pa.large_string(), pa.string_view()):
                texts = cells.cast(pa.large_string())
                commas = pc.match_substring(texts, ",").true_count
                unclear = pc.match_substring_regex(texts, _THOUSANDS) if commas else None
                if unclear is not None and unclear.true_count and not ambiguity:
                    ambiguity = _unclear_comma(
                        table, chunk, column, pc.index(unclear, True).as_py()
                    )
                has_decimal_comma |= unclear is not None and commas > unclear.true_count
            yield chunk.row_numbers, place, values, chunk.cells
    if ambiguity and not has_decimal_comma:
        raise ambiguity


def _chunks(table: RawTable) -> Iterator[Chunk]:
    if table.matrix is None:
        yield from table.chunks
        return
    columns = np.ma.filled(table.matrix.astype(float), np.nan).T
    batch = pa.record_batch(list(columns), names=[""] * table.width)
    yield Chunk(np.arange(1, len(batch) + 1), batch)


def _bad_cell(table: RawTable, row: int, column: int, found: str) -> Exception:
    return table.error(
        f"row {row:,}, {table.column_title(column)}, is {found}; it should be a number no larger "
        "than 1e100. Correct or remove that sample, or list only the columns to play in columns"
    )


def _unclear_comma(table: RawTable, chunk: Chunk, column: int, row: int) -> Exception:
    return table.error(
        f"row {chunk.row_numbers[row]:,}, {table.column_title(column)}, is "
        f"{brief(chunk.cells.column(column)[row].as_py())}, where the comma could mark thousands "
        "or decimals; save the numbers with a decimal point and no separators"
    )
