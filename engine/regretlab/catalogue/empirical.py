"""Arms that pay the user's own samples."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, Self

import numpy as np
from pydantic import Field, ValidationInfo, WrapValidator, model_validator

from regretlab.catalogue.stochastic_instances import FORMS, Stochastic
from regretlab.catalogue.user_tables import ColumnKey, TableOptions
from regretlab_kernels.families.empirical import Empirical
from regretlab_kernels.parameters import Parameters

if TYPE_CHECKING:  # The readers are imported only when a sweep has a table.
    from regretlab.inputs.samples import Samples

_READING = ("log", "header", "delimiter", "encoding")
_OF_THE_MEANS = (*FORMS, "best", "arms", "segments", "breaks", "drift", "schedule")


class LogColumns(Parameters):
    arm: ColumnKey = "arm"
    reward: ColumnKey = "reward"


class EmpiricalArms(TableOptions, Stochastic):
    """Each pull pays one of the arm's samples, drawn anew. `path` is a log with the columns arm and
    reward, or those that `log` names. With `columns`, a list or "all", each column is an arm.
    """

    kind = "empirical"
    family_class = Empirical
    family_parameters = ()
    derived_fields = _OF_THE_MEANS

    columns: Annotated[
        tuple[ColumnKey, ...] | None,
        Field(min_length=1, exclude=True),
        WrapValidator(lambda given, as_list: given if given == "all" else as_list(given)),
    ] = None
    log: LogColumns | None = None

    _samples: "Samples"
    _family: Empirical
    _scale: float

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_the_form(cls, given: dict[str, Any]) -> dict[str, Any]:
        return given

    @model_validator(mode="after")
    def _one_form(self, info: ValidationInfo) -> Self:
        """The table is the one form of means that this kind has."""
        from regretlab.inputs.samples import samples

        if self.log and self.columns:
            raise ValueError(
                "give log for a log of pulls, or columns for columns of samples; not both"
            )
        log = (self.log.arm, self.log.reward) if self.log else None
        with self._opened(self.path, info, unbounded=True) as table:
            is_by_arm = isinstance(self.path, Mapping) or not (table.file or table.names)
            self._samples = found = samples(table, log, self.columns, is_by_arm=is_by_arm)
        vars(self).update(path=table.file, means=found.means())
        ends = {"lowest": float(found.values.min()), "highest": float(found.values.max())}
        self._family = Empirical(samples=found.values, starts=found.starts.astype(float), **ends)
        self._scale = max(float(arm.std()) for arm in found.of_each_arm()) or 1.0
        return self

    @property
    def family(self) -> Empirical:
        return self._family

    @property
    def scale(self) -> float:
        return self._scale

    def identity(self) -> dict[str, Any]:
        kept = {key: value for key, value in super().identity().items() if key not in _READING}
        return kept | {"sha256": self._samples.digest, "names": list(self._samples.names) or None}

    def seeding(self) -> dict[str, Any]:
        """Only the values count, so samples give the same rows however they were saved."""
        return self.identity() | {"names": None}

    def attachments(self) -> dict[str, Any]:
        """The folder keeps only the samples, as a log, since a file may hold much else."""
        return {f"samples-{self._samples.digest[:16]}.parquet": self._write_log}

    def _write_log(self, file: BinaryIO) -> None:
        import pyarrow as pa
        import pyarrow.parquet

        arms = np.repeat(np.arange(self.size), np.diff(self._samples.starts))
        pyarrow.parquet.write_table(pa.table({"arm": arms, "reward": self._samples.values}), file)

    @classmethod
    def replayed(cls, settings: Mapping[str, Any], attachment: str) -> dict[str, Any]:
        kept = {k: v for k, v in settings.items() if k not in ("means", "sha256", "names")}
        return {"path": f"inputs/{attachment}"} | kept
