"""Choosing the columns of a raw table that are played."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from regretlab.common.messages import brief, suggestion
from regretlab.inputs.raw import RawTable, as_number, folded, is_number

_DATE = re.compile(r"\d([-/.])\d\d?\1\d|\d:\d\d|^\d{4}-\d\d$|[A-Za-z]{3}.{0,12}\d{4}$")
INDEX_NAME = re.compile(
    r"|#|[tin]|id|no|nr|unnamed: 0|(row|round|step|index|time|trial|period|date|day|week)\w*"
)
_CHOICE_NAME = re.compile(r"(chosen[ _]?)?(arm|action)([ _]?(id|index))?|choice")


def named(table: RawTable, keys: Sequence[str | int]) -> list[int]:
    """The numbers of the columns that the user named."""
    places: dict[str, list[int]] = {}
    for column, name in enumerate(table.names):
        places.setdefault(folded(name), []).append(column)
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
    alike = places.get(folded(key), [])
    found = [column for column in alike if table.names[column] == key] or alike
    if not found:
        raise table.error(f"there is no column {brief(key)}; {suggestion(key, table.names)}")
    if len(found) > 1:
        raise table.error(f"columns {brief(found)} are all called {brief(key)}; pick by number")
    return found[0]


def playable(table: RawTable) -> list[int]:
    """Every column except the empty ones and those that hold the rounds' dates or numbers."""
    chosen = [k for k in range(table.width) if not (is_round_index(table, k) or is_empty(table, k))]
    refuse_unnamed(table, chosen)
    for column in chosen:
        if _has_index_name(table, column) and _rises([row[column] for row in table.head]):
            raise table.error(
                f"{table.column_title(column)} may number the rounds; list the columns to play "
                "in columns"
            )
    return chosen


def refuse_unnamed(table: RawTable, columns: Sequence[int]) -> None:
    for column in columns:
        if table.names and not table.names[column]:
            raise table.error(
                f"{table.column_title(column)} has no name; name it, or list the columns to play "
                "in columns. If the names are in another row, set header to that row's number"
            )


def default_arms(table: RawTable) -> list[int]:
    """The playable columns. They are refused if a name suggests that they are not arms."""
    chosen = playable(table)
    for column in chosen if table.names else ():
        name, title = table.names[column].casefold(), table.column_title(column)
        if _CHOICE_NAME.fullmatch(name):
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
    has_name = table.names and table.names[column]
    return table.matrix is None and not has_name and not any(row[column] for row in table.head)


def is_round_index(table: RawTable, column: int) -> bool:
    """Whether the column holds dates, or row numbers that rise past 1 and so cannot be rewards."""
    cells = [row[column] for row in table.head if any(map(str.isdigit, row[column]))]
    if 2 * len(cells) <= len(table.head):
        return False
    if all(map(_DATE.search, cells)):
        return True
    counts_rows = column == 0 and all(b == a + 1 for a, b in pairwise(map(as_number, cells)))
    is_numbering = counts_rows or _has_index_name(table, column)
    return is_numbering and _rises(cells) and as_number(cells[-1]) > 1


def _has_index_name(table: RawTable, column: int) -> bool:
    return bool(table.names and INDEX_NAME.fullmatch(table.names[column].casefold()))


def _rises(cells: Sequence[str]) -> bool:
    steps = pairwise(map(as_number, cells))
    return len(cells) > 1 and all(map(is_number, cells)) and all(a < b for a, b in steps)
