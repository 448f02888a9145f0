"""A `schedule` that is a table, with a row of means for each round."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar

from pydantic import Field

from regretlab.catalogue.changing import OwnMeans, largest_row
from regretlab.catalogue.stochastic_instances import Stochastic
from regretlab.catalogue.user_tables import UserTable
from regretlab.inputs.raw import RawTable
from regretlab.inputs.reading import Rounds
from regretlab_kernels.environments.changing import MeansTable

_NOT_SEEDING = ("columns", "header", "delimiter", "encoding", "names", "arms", "code")


class Tabled(OwnMeans, UserTable):
    option = source_field = "schedule"
    takes_arms = True

    path: ClassVar[None] = None  # type: ignore[misc]
    schedule: Annotated[Any, Field(exclude=True, repr=False)]

    @property
    def value_range(self) -> tuple[float, float]:
        return self.mean_range

    def _read(self, table: RawTable) -> Rounds:
        rounds = super()._read(table)
        if self.arms not in (None, arms := rounds.values.shape[1]):
            raise table.error(f"it has {arms:,} columns of means, not {self.arms:,}; remove arms")
        return rounds

    @property
    def size(self) -> int:
        return self.rounds.values.shape[1]

    @cached_property
    def fixed(self) -> Stochastic:
        return self.with_means(largest_row(self.rounds.values))

    @property
    def environment(self) -> Any:
        return MeansTable

    def refusal(self, horizons: Sequence[int]) -> str | None:
        return UserTable.refusal(self, horizons) or super().refusal(horizons)

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"schedule": "table"}

    def seeding(self) -> dict[str, Any]:
        """Only the table's values count, so every file format gives the same rows."""
        return {key: value for key, value in self.identity().items() if key not in _NOT_SEEDING}
