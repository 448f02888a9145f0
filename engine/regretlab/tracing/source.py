"""The cells of a sweep or of stored results, to be played again and checked against their rows."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Annotated, Any

import pyarrow as pa
from pydantic import Field

from regretlab.catalogue.cell import Cell
from regretlab.common.messages import brief
from regretlab.common.paths import expanded
from regretlab.errors import RegretlabError
from regretlab.store.folder import Folder
from regretlab.store.manifest import CellRecord, Manifest, records
from regretlab.store.stored import Labels, StoredRows, described_by, in_folder
from regretlab.sweep.grid import Grid
from regretlab.sweep.limits import MAX_RUNS
from regretlab.sweep.rebuilding import rebuild_cell
from regretlab.sweep.sweep import Sweep
from regretlab_kernels.parameters import Whole

RunNumber = Annotated[Whole, Field(ge=0, lt=MAX_RUNS)]


class Source:
    def __init__(self, given: Any, run_plugins: bool) -> None:
        self._run_plugins, self._cells = run_plugins, {}
        if isinstance(given, str | PathLike) and expanded(given).is_dir():
            given = in_folder(StoredRows, Folder(given))
        self.has_rows = isinstance(given, StoredRows)
        if not self.has_rows:
            cells = Grid(Sweep.of(given)).cells()
            self._cells = {(cell.instance_label, cell.policy_label): cell for cell in cells}
            given = described_by(StoredRows, Manifest("", tuple(records(cells))), {})
        self._results: StoredRows = given
        self.last_horizon = max((cell.horizons[-1] for cell in given.cells), default=0)

    def select(self, instance: Labels, policy: Labels, horizon: int | None) -> list[CellRecord]:
        """Each record keeps all its horizons, since a run depends on where it has stopped."""
        chosen = self._results.select(instance, policy, horizon).at_every_horizon().cells
        if not chosen:
            raise RegretlabError("these results hold no cells; run a sweep first")
        return list(chosen)

    def cell(self, record: CellRecord) -> Cell:
        if self.has_rows:
            return rebuild_cell(record, self._results.folder, self._run_plugins)
        return replace(self._cells[record.labels], per_arm=True)

    def refuse_unstored(self, record: CellRecord, runs: range) -> None:
        if not self.has_rows:
            return
        run = runs.start
        for block in self._results.blocks(record):
            run = block.runs.stop if run in block.runs else run
        if run < runs.stop:
            raise RegretlabError(
                f"run {run} of {record} is not stored; choose finished runs from 0 to "
                f"{max(record.runs) - 1}, or give the sweep itself"
            )

    def verify(
        self, record: CellRecord, runs: range, horizons: Sequence[int], replayed: pa.Table
    ) -> int:
        """Compare rows, ordered by horizon and run, with the stored ones, and count those."""
        count, places = 0, {horizon: place for place, horizon in enumerate(horizons)}
        blocks = self._results.blocks(record, replayed.column_names) if self.has_rows else ()
        for stored_runs, stored_horizons, read in blocks:
            both = range(max(runs.start, stored_runs.start), min(runs.stop, stored_runs.stop))
            if not both or places.keys().isdisjoint(stored_horizons):
                continue
            table = read()
            for place, horizon in enumerate(stored_horizons):
                if horizon in places:
                    stored = table.slice(
                        place * len(stored_runs) + stored_runs.index(both[0]), len(both)
                    )
                    played = replayed.slice(
                        places[horizon] * len(runs) + runs.index(both[0]), len(both)
                    )
                    _refuse_difference(record, both, horizon, stored, played)
                    count += len(both)
        return count


def _refuse_difference(
    record: CellRecord, runs: range, horizon: int, stored: pa.Table, played: pa.Table
) -> None:
    for name in played.column_names:
        if not stored[name].equals(played[name]):
            values = zip(runs, stored[name].to_pylist(), played[name].to_pylist(), strict=True)
            run, there, here = next(each for each in values if each[1] != each[2])
            made_by = ", ".join(f"{key} {text}" for key, text in record.libraries.items())
            raise RegretlabError(
                f"run {run} of {record} does not match its stored row: at T = {horizon:,}, "
                f"{name} is {brief(there)} there and {brief(here)} here. The rows or inputs were "
                f"changed, or this platform is not theirs ({made_by})"
            )
