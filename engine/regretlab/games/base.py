"""What every game provides. A game calls no kernel and reads no file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from regretlab.catalogue.cell import Cell
from regretlab.common.estimates import Indices, Matrix
from regretlab.store.manifest import CellRecord
from regretlab.tables import TableColumn
from regretlab.tables.table import Row
from regretlab_kernels.parameters import GameName

MEAN_REGRET = TableColumn("mean", "regret ± se", error="se")


class Totals(NamedTuple):
    """What a kernel records. Each array is shaped (checkpoint, run, arm)."""

    pulls: np.ndarray
    rewards: np.ndarray
    reports: np.ndarray  # the drawn means, every arm's total reward, or every expert's mistakes
    scores: np.ndarray  # the policy's scores in the last round, if they were asked for
    extras: np.ndarray = np.empty((0, 0, 0, 0))  # shaped (checkpoint, record, run, arm)


class LoadedBlock(NamedTuple):
    """Stored columns of a range of runs. Each has the shape (horizon, run), with NaN for null."""

    horizon_indices: Indices  # into the cell's horizons
    runs: range
    columns: dict[str, Matrix]  # a per-arm column has the arm as a third axis


Read = Callable[[Sequence[str]], Iterator[LoadedBlock]]  # It reads these columns of one cell.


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
    def summary_rows(self, cell: CellRecord, read: Read) -> list[Row]:
        """For each of the cell's horizons, the keys of the summary that are not about regret."""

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
