"""Instances that replay the user's own rewards or advice."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from regretlab.catalogue.adversarial_instances import Adversary
from regretlab.catalogue.entries import Instance
from regretlab_kernels.environments import adversaries
from regretlab_kernels.environments import advice as experts
from regretlab_kernels.parameters import Whole

if TYPE_CHECKING:  # The readers are imported only when a sweep has a table.
    from regretlab.inputs.raw import RawTable
    from regretlab.inputs.reading import Rounds
    from regretlab.inputs.sources import SourceFile

_FROM_MEMORY = "array"  # Copies with this prefix hold only the columns that are played.


def _name_or_number(column: Any) -> Any:
    if isinstance(column, str) or (type(column) is int and column >= 0):
        return column
    raise ValueError("it should be a column's name, or its number counted from 0")


def _one_character(delimiter: str) -> str:
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise ValueError('it should be one ASCII character, such as ";" or "\\t"')
    return delimiter


def _text_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("no encoding has this name; try utf-8, utf-16 or cp1252") from None
    return name


ColumnKey = Annotated[str | int, BeforeValidator(_name_or_number)]
RowNumber = Annotated[
    Whole, Field(ge=0), BeforeValidator(lambda x: int(x) if type(x) is bool else x)
]


class TableOptions(Instance):
    path: Annotated[Any, Field(exclude=True, repr=False)]  # a file, an array or a data frame
    columns: Annotated[tuple[ColumnKey, ...], Field(min_length=1)] | None = None
    header: RowNumber | None = None  # the number of the row with the names, or 0 for none
    delimiter: Annotated[str, AfterValidator(_one_character)] | None = None
    encoding: Annotated[str, AfterValidator(_text_encoding)] = "utf-8"

    def _opened(self, source: Any, info: ValidationInfo, unbounded: bool) -> Any:
        from regretlab.inputs.sources import CsvOptions, opened

        folder = (info.context or {}).get("folder") or Path()
        options = CsvOptions(self.header, self.delimiter, self.encoding)
        return opened(source, folder, options, unbounded)


class UserTable(TableOptions):
    source_field: ClassVar[str] = "path"

    _rounds: "Rounds"
    _file: "SourceFile | None"

    @model_validator(mode="after")
    def _load(self, info: ValidationInfo) -> Self:
        from regretlab.inputs.sources import SourceFile

        with self._opened(getattr(self, self.source_field), info, self.value_range[1] > 1) as table:
            self._rounds = self._read(table)
            self._file = SourceFile.of(table.file, table.suffix) if table.file else None
        # An array or a data frame is dropped, so that it is not pickled along with the rounds.
        vars(self)[self.source_field] = table.file
        return self

    @property
    def value_range(self) -> tuple[float, float]:
        return 0, 1

    def _read(self, table: "RawTable") -> "Rounds":
        from regretlab.inputs.reading import numbers_within

        return numbers_within(table, self.columns, *self.value_range)

    @property
    def size(self) -> int:
        return self.rounds.values.shape[1]

    @property
    def rounds(self) -> "Rounds":
        return self._rounds

    @property
    def last_round(self) -> int:
        return len(self.rounds.values)

    def refusal(self, horizons: Sequence[int]) -> str | None:
        if horizons[-1] <= self.last_round:
            return None
        return (
            f"the horizon {horizons[-1]:,} is past the table's last row: it has "
            f"{self.last_round:,} rounds; lower the horizon, or leave horizons out to play them all"
        )

    def identity(self) -> dict[str, Any]:
        content = {"rounds": self.last_round, "sha256": self.rounds.digest}
        return super().identity() | content | {"names": list(self.rounds.names) or None}

    def seeding(self) -> dict[str, Any]:
        """Only the values count, so a table gives the same rows in every file format."""
        return {"sha256": self.rounds.digest}

    def environment_values(self, horizon: int) -> dict[str, Any]:
        values = self.rounds.values.view()
        values.flags.writeable = False  # Some arrays are read-only, and one kernel must serve all.
        return dict(self) | {"table": values}

    def attachments(self) -> dict[str, Any]:
        """Name the copy after its content, so that instances with the same file share one copy."""
        if self._file:
            name = f"table-{self._file.sha256[:16]}{self._file.suffix}"
            return super().attachments() | {name: self._file.copy_to}
        name = f"{_FROM_MEMORY}-{self.rounds.digest[:16]}.npy"
        return super().attachments() | {name: partial(np.save, arr=self.rounds.values)}

    @classmethod
    def replayed(cls, settings: Mapping[str, Any], attachment: str) -> dict[str, Any]:
        dropped = ["rounds", "sha256", "names", cls.source_field]
        if attachment.startswith(_FROM_MEMORY):
            dropped += ["columns", "outcome"]
        if not attachment.endswith(".csv"):
            dropped += ["header", "delimiter", "encoding"]
        kept = {k: v for k, v in settings.items() if k not in dropped and v is not None}
        return {cls.source_field: f"inputs/{attachment}"} | kept


class RewardTable(UserTable, Adversary):
    """The user's rewards in [0, 1], from a CSV, Parquet or .npy file: a row per round and a column
    per arm. `columns` picks the arms, and `losses = true` reads 1 − x.
    """

    kind = "table"
    environment_class = adversaries.RewardTable
    scripted = True

    losses: Annotated[bool, Field(strict=True)] = False


class AdviceTable(UserTable):
    """The user's advice: a row per round, a column per expert and one named outcome, which in an
    array is the last. Cells are yes/no, y/n, true/false or 1/0. `columns` picks the experts.
    """

    kind = "advice-table"
    environment_class = experts.AdviceTable
    scripted = True
    game = "experts"

    outcome: ColumnKey | None = None

    def _read(self, table: "RawTable") -> "Rounds":
        from regretlab.inputs.reading import advice

        return advice(table, self.columns, self.outcome)

    @property
    def size(self) -> int:
        return self.rounds.values.shape[1] - 1
