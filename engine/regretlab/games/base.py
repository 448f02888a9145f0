"""What every game provides. A game calls no kernel and reads no file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.common.estimates import Indices, Matrix
from regretlab.store.manifest import CellRecord
from regretlab.tables import TableColumn
from regretlab.tables.table import Row
from regretlab_kernels.parameters import GameName

MEAN_REGRET = TableColumn("mean", "regret ± se", error="se")


class Totals(Protocol):
    """What a kernel returns. Each array has the shape (checkpoint, run, arm)."""

    @property
    def pulls(self) -> np.ndarray: ...

    @property
    def rewards(self) -> np.ndarray: ...

    @property
    def reports(self) -> np.ndarray:
        """The drawn means, every arm's total reward, or every expert's mistakes."""

    @property
    def scores(self) -> np.ndarray:
        """The policy's score for each arm in the last round, if that was asked for."""

    @property
    def extras(self) -> np.ndarray:
        """Further records, which `regretlab_kernels` numbers along an axis after the first."""


class LoadedBlock(NamedTuple):
    """Stored columns of a range of runs. Each has the shape (horizon, run), with NaN for null."""

    horizon_indices: Indices  # into the cell's horizons
    runs: range
    columns: dict[str, Matrix]  # a per-arm column has the arm as a third axis


class Accumulator(Protocol):
    """Computes some keys of a cell's summary, one block at a time."""

    columns: tuple[str, ...]  # the stored columns that it needs

    def add(self, block: LoadedBlock) -> None: ...

    def rows(self) -> list[Row]:
        """One row for each of the cell's horizons."""


class Constants(NamedTuple):
    """The constants that multiply ln T. Each is None where theory gives none."""

    limit: float | None = None  # the policy's own
    lai_robbins: float | None = None  # It does not hold for a policy that uses the features.
    complexity: float | None = None
    linear_bound: float | None = None


class Game(ABC):
    """A kind of problem, with all that the rest of the engine needs to know about it."""

    name: ClassVar[GameName]
    driver: ClassVar[Literal["step", "leap", "sample"]]  # "leap" steps until leaping is faster
    score: ClassVar[str] = "regret"  # the column by which policies are ranked; less is better
    definition: ClassVar[tuple[str, str]]  # a term and its meaning, for the report
    summary_columns: ClassVar[tuple[TableColumn | str, ...]]
    has_pulls: ClassVar[bool] = True
    has_regret_curve: ClassVar[bool] = True  # regret accumulates, so it has a slope
    has_log_asymptote: ClassVar[bool] = False  # a good policy's regret approaches a·ln T
    null_if_capped: ClassVar[str | None] = None  # a column, if the horizon can cut a run short

    @abstractmethod
    def columns(self, cell: Cell, totals: Totals) -> dict[str, Any]:
        """The game's own columns of the rows, regret among them, by horizon and run."""

    @abstractmethod
    def accumulators(self, cell: CellRecord) -> list[Accumulator]:
        """What computes the keys of the summary that are not about regret."""

    def summary_notes(self, cells: Sequence[CellRecord], rows: Sequence[Row]) -> list[str]:
        """What a reader must know about these cells' rows of the summary."""
        return []

    def notice(self, cell: Cell) -> str | None:
        """What the user should know before the cell is played."""
        return None

    def constants(self, cell: CellRecord) -> Constants:
        return Constants()

    def guaranteed_regret(self, cell: CellRecord, mean_of: Callable[[str], Matrix]) -> Any:
        """The policy's upper bound on its mean regret at each horizon, or None if it has none.

        `mean_of` gives a stored column's mean at each horizon.
        """
        return None

    @abstractmethod
    def trace_lines(self, cell: Cell, totals: Totals) -> Iterator[Row]:
        """The detailed lines of a trace, from one run's totals at consecutive checkpoints.

        A stepped run has a checkpoint before the first round that is shown, and one after each.
        """

    @abstractmethod
    def horizon_line(self, cell: Cell, row: Row) -> Row:
        """The line of a trace that shows a row of the results."""
