"""Choosing the columns of a raw table that are played."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from regretlab.common.messages import brief, suggestion
from regretlab.inputs.raw import RawTable, as_number

_DATE = re.compile(r"\d([-/.])\d\d?\1\d|\d:\d\d|^\d{4}-\d\d$|[A-Za-z]{3}.{0,12}\d{4}$")
_INDEX_NAME = re.compile(
    r"|#|[tin]|id|no|nr|unnamed: 0|(row|round|step|index|time|trial|period|date|day|week)\w*"
)
_CHOICE_NAME = re.compile(r"(chosen[ _]?)?(arm|action)([ _]?(id|index))?|choice")


def named(table: RawTable, keys: Sequence[str | int]) -> list[int]:
    """The numbers of the columns that the user named."""
    places: dict[str, list[int]] = {}
    for column, name in enumerate(table.names):
        places.setdefault(name.casefold(), []).append(column)
    chosen = [_column(table, key, places) for key in keys]
    for column, count in Counter(chosen).most_common(1):
        if count > 1:
            raise table.error(f"{table.column_title(column)} is picked twice; pick it once")
    return chosen


def _column(table: RawTable, key: str | int, places: dict[str, list[int]]) -> int:
    if isinstance(key, int):
        if key >= table.width:
            raise table.error(f"there is no column {key}; count from 0 to {table.width - 1}")
        return key
    if not table.names:
        raise table.error(f"it has no header, so no column {brief(key)}; pick by number, from 0")
    alike = places.get(key.strip().casefold(), [])
    found = [column for column in alike if table.names[column] == key] or alike
    if not found:
        raise table.error(f"there is no column {brief(key)}; {suggestion(key, table.names)}")
    if len(found) > 1:
        raise table.error(f"columns {brief(found)} are all called {brief(key)}; pick by number")
    return found[0]


def playable(table: RawTable) -> list[int]:
    """Every column except the empty ones and those that hold the rounds' dates or numbers."""
    if table.matrix is not None:
        return list(range(table.width))
    chosen = []
    for column in range(table.width):
        cells = [row[column] for row in table.head]
        if is_round_index(table, column) or is_empty(table, column):
            continue
        if table.names and not table.names[column]:
            raise table.error(
                f"{table.column_title(column)} has no name; name it, or list the columns to play "
                "in columns. If the names are in another row, set header to that row's number"
            )
        if has_index_name(table, column) and _rises(cells) and len(cells) > 1:
            raise table.error(
                f"{table.column_title(column)} may number the rounds; list the columns to play "
                "in columns"
            )
        chosen.append(column)
    return chosen


def default_arms(table: RawTable) -> list[int]:
    """The playable columns. They are refused if a name suggests that they are not arms."""
    chosen = playable(table)
    for column in chosen if table.names else ():
        name, title = table.names[column].casefold(), table.column_title(column)
        if is_choice_name(name):
            raise table.error(
                f"{title} suggests a log of pulls, but a table needs every arm's reward in every "
                "round; give each arm a column, or list the columns to play in columns"
            )
        if name == "outcome":
            raise table.error(
                f'{title} suggests expert advice; set kind = "advice-table", or list the columns '
                "to play in columns"
            )
    return chosen


def is_empty(table: RawTable, column: int) -> bool:
    """Whether the column has no name, and nothing in its first rows."""
    return not (table.names and table.names[column]) and not any(row[column] for row in table.head)


def is_round_index(table: RawTable, column: int) -> bool:
    """Whether the column holds dates, or row numbers that rise past 1 and so cannot be rewards."""
    cells = _cells_with_digits(table, column)
    if holds_dates(table, column):
        return True
    if len(cells) < 2 or not _rises(cells) or as_number(cells[-1]) <= 1:
        return False
    return has_index_name(table, column) or (counts_rows(table, column) and column == 0)


def holds_dates(table: RawTable, column: int) -> bool:
    cells = _cells_with_digits(table, column)
    return bool(cells) and all(map(_DATE.search, cells))


def counts_rows(table: RawTable, column: int) -> bool:
    numbers = map(as_number, _cells_with_digits(table, column))
    return all(after == before + 1 for before, after in pairwise(numbers))


def _cells_with_digits(table: RawTable, column: int) -> list[str]:
    """There are none unless they are most of the column's first rows."""
    cells = [row[column] for row in table.head if any(map(str.isdigit, row[column]))]
    return cells if 2 * len(cells) > len(table.head) else []


def is_choice_name(name: str) -> bool:
    return bool(_CHOICE_NAME.fullmatch(name.casefold()))


def has_index_name(table: RawTable, column: int) -> bool:
    return bool(table.names) and is_index_name(table.names[column])


def is_index_name(name: str) -> bool:
    return bool(_INDEX_NAME.fullmatch(name.casefold()))


def _rises(cells: Sequence[str]) -> bool:
    return all(before < after for before, after in pairwise(map(as_number, cells)))
