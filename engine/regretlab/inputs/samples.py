"""Reading samples of each arm's rewards: a column for each arm, or a log of arm and reward."""

import hashlib
import math
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa

from regretlab.common.messages import brief, some
from regretlab.inputs import columns as choose
from regretlab.inputs.raw import MISSING, RawTable, as_text, folded
from regretlab.inputs.reading import Keys, Rule, check_count, checked_chunks

_LOG = ("arm", "reward")
_TOTALS = ("total", "grand total", "sum", "mean", "average")
_NUMBER = "a number no larger than 1e100"
_REWARD = Rule(lambda x: abs(x) <= 1e100, _NUMBER, "Correct the cell, or remove that row")
_SAMPLE_OR_BLANK = Rule(
    lambda x: ~(abs(x) > 1e100),
    _NUMBER,
    "Correct or remove that sample, or list only the columns to play in columns",
)


@dataclass(frozen=True)
class Samples:
    values: np.ndarray = field(compare=False)  # arm by arm, each sorted so that order never matters
    starts: np.ndarray = field(compare=False)  # where each arm's values start, and the last's end
    digest: str
    names: tuple[str, ...]

    def of_each_arm(self) -> list[np.ndarray]:
        return [self.values[start:end] for start, end in pairwise(self.starts.tolist())]

    def means(self) -> tuple[float, ...]:
        """An arm that trails the best by no more than the samples' rounding gets the best mean."""
        arms = self.of_each_arm()
        # The clip keeps the mean of equal samples exactly their value.
        means = np.array([min(max(math.fsum(arm) / len(arm), arm[0]), arm[-1]) for arm in arms])
        errors = 1.5 * math.ulp(1.0) * np.array([abs(arm).mean() for arm in arms])
        best = means.argmax()
        means[means[best] - means <= errors + errors[best]] = means[best]
        return tuple(means.tolist())


def samples(table: RawTable, log: Keys, keys: Keys, *, is_by_arm: bool) -> Samples:
    """Read the layout that `log` or `keys` states. Any number can be a sample, so none is guessed.

    `is_by_arm` says that the source is a dict or an array, whose columns are arms by default.
    """
    picked = choose.named(table, keys) if keys and keys != "all" else None
    titles = {
        folded(table.names[column]) for column in picked or range(len(table.names)) if table.names
    }
    if log or (keys != "all" and titles.issuperset(_LOG)):
        names, arms = _from_log(table, *choose.named(table, log or _LOG))
    elif keys or is_by_arm:
        columns = picked or _all_columns(table)
        check_count(table, len(columns), 2, "arm")
        names = [table.names[column] for column in columns if table.names]
        arms = _from_columns(table, columns)
    else:
        shown = some([brief(name, 20) for name in table.names or range(table.width)], 8)
        raise table.error(
            f"its columns are {shown}, so say what they hold. For a log of pulls, set log = "
            '{ arm = …, reward = … }. For a column of samples for each arm, set columns = "all", '
            "or list the arms in columns"
            + ". If a data frame's index holds the arms, call reset_index()"
            * (not table.file)
        )
    values = np.concatenate([np.sort(arm) for arm in arms]) + 0.0  # This turns −0 into 0.
    starts = np.cumsum([0, *map(len, arms)])
    digest = hashlib.sha256(starts.tobytes() + values.tobytes()).hexdigest()
    return Samples(values, starts, digest, tuple(names))


def _all_columns(table: RawTable) -> list[int]:
    """Every column, except empty ones and the unnamed first ones in which pandas saves an index."""
    named = [k for k, name in enumerate(table.names) if not re.fullmatch(r"(Unnamed: .*)?", name)]
    columns = [
        k for k in range(min(named, default=0), table.width) if not choose.is_empty(table, k)
    ]
    choose.refuse_unnamed(table, columns)
    return columns


def _from_columns(table: RawTable, columns: list[int]) -> list[np.ndarray]:
    """A column may be shorter than the others, so blanks after its last sample are allowed."""
    parts = [(c.row_numbers, part) for c, part in checked_chunks(table, columns, _SAMPLE_OR_BLANK)]
    rows, values = map(np.concatenate, zip(*parts, strict=True))
    arms = []
    for column, cells in zip(columns, values.T, strict=True):
        arms.append(cells[: np.count_nonzero(~np.isnan(cells))])
        if not len(arms[-1]):
            raise table.error(
                f"{table.column_title(column)} has no samples; give it at least one, or list only "
                "the columns to play in columns"
            )
        for place in np.flatnonzero(np.isnan(arms[-1]))[:1]:
            raise _SAMPLE_OR_BLANK.error(table, rows[place], column, "blank or missing")
    return arms


def _from_log(table: RawTable, arm: int, reward: int) -> tuple[list[str], list[np.ndarray]]:
    """Arms that are numbers go in ascending order, and others in alphabetical order."""
    parts = defaultdict(list)
    for chunk, values in checked_chunks(table, [reward], _REWARD):
        labels = chunk.cells.column(arm).cast(pa.large_string()).fill_null("").dictionary_encode()
        codes = np.from_dlpack(labels.indices)
        groups = np.split(values[codes.argsort(kind="stable"), 0], np.bincount(codes).cumsum()[:-1])
        for code, text in enumerate(map(as_text, labels.dictionary.to_pylist())):
            if text.casefold() in MISSING - {"none"}:
                found = f"is {brief(text)}, which is read as missing" if text else "is blank"
                problem = f"{found}, so it names no arm; give the arm a name, or remove that row"
                raise table.cell_error(chunk.row_numbers[(codes == code).argmax()], arm, problem)
            name = re.sub(r"^(-?\d{1,15})\.0+$", r"\1", unicodedata.normalize("NFC", text))
            parts[name].append(groups[code])
    check_count(table, len(parts), 2, "arm")
    if folded(last := next(reversed(parts))) in _TOTALS and sum(map(len, parts[last])) == 1:
        raise table.error(f"the row of {brief(last)} may be a total; remove it, or rename that arm")
    names = sorted(parts, key=_meaning)
    for first, second in pairwise(names):
        if _meaning(first) == _meaning(second):
            raise table.error(
                f"{table.column_title(arm)} has {brief(first)} and {brief(second)}, which may be "
                "one arm; write them alike if they are, and otherwise rename one of them"
            )
    return names, [np.concatenate(parts[name]) for name in names]


def _meaning(name: str) -> tuple[float, str]:
    """A key for sorting, which is equal for two spellings of one number or of one name."""
    return (
        (float(name), "")
        if re.fullmatch(r"-?\d{1,15}(\.\d+)?", name)
        else (math.inf, folded(name).rstrip("."))
    )
